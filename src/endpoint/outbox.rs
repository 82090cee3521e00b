//! The callback's row: queued, shown and redelivered. `dispatch` sends it.

use serde::Serialize;
use serde_json::value::to_raw_value;

use super::Tx;
use super::letter::Letter;
use super::listing::listing;
use super::retry::Round;
use super::settle::Cause;
use super::waiters::{EndpointRef, Waiter};
use crate::base::error::{Error, Result};
use crate::base::sql::{FAR, FromRow, Row, params};
use crate::base::time::format_date;
use crate::model::ids::{Kind, RowRef};
use crate::model::messages::endpoint::{CallbackFilter, CallbackStats, Listed, Window};
use crate::model::status::CallbackStatus;

pub struct Callback {
    pub seq: i64,
    pub nonce: Vec<u8>,
    pub status: CallbackStatus,
    pub destination: String,
    pub delivery: Option<i64>,
    pub created_at: i64,
    pub updated_at: i64,
    pub due_at: i64,
    pub leased_until: i64,
    pub attempts: i64,
    pub round: Round,
    pub letter: Letter,
}

/// Selects whole callbacks.
macro_rules! callbacks {
    ($rest:literal) => {
        concat!(
            "SELECT seq, nonce, status, destination, delivery, created_at, updated_at, due_at,
                leased_until, attempts, round_from, failures, last_error, letter FROM callbacks ",
            $rest
        )
    };
}
pub(super) use callbacks;

impl FromRow for Callback {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self {
            seq: row.take()?,
            nonce: row.take()?,
            status: row.take()?,
            destination: row.take()?,
            delivery: row.take()?,
            created_at: row.take()?,
            updated_at: row.take()?,
            due_at: row.take()?,
            leased_until: row.take()?,
            attempts: row.take()?,
            round: Round {
                started_at: row.take()?,
                failures: row.take()?,
                last_error: row.take()?,
            },
            letter: row.json()?,
        })
    }
}

/// Starts the schedule again, under the same id and with the same body. An attempt that is under
/// way keeps its lease.
macro_rules! redeliver {
    ($condition:literal) => {
        concat!(
            "UPDATE callbacks SET status = 'pending', due_at = ?1, round_from = ?1, updated_at = ?1,
                failures = 0 WHERE ",
            $condition
        )
    };
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CallbackView {
    /// `None` for a target whose waiter is still waiting.
    id: Option<String>,
    endpoint: EndpointRef,
    r#type: Option<String>,
    destination: String,
    status: CallbackStatus,
    attempts: i64,
    last_error: Option<String>,
    next_attempt_at: Option<String>,
    created_at: Option<String>,
    waiter_id: Option<String>,
    waiter_count: usize,
    subscriber_id: Option<String>,
    delivery_id: Option<String>,
}

impl Waiter {
    pub fn callbacks(&self) -> Vec<i64> {
        self.targets.iter().filter_map(|attachment| attachment.callback).collect()
    }
}

impl Tx<'_> {
    pub(super) fn next_callback(&mut self) -> i64 {
        self.state.last_callback += 1;
        self.state.last_callback
    }

    pub(super) fn queue(&mut self, seq: i64, letter: &Letter, cause: Option<&Cause>) -> Result<()> {
        let destination = letter.target.destination();
        self.db.write(
            "INSERT INTO callbacks (seq, nonce, destination, delivery, letter, created_at, updated_at,
                due_at, round_from) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, ?6, ?6)",
            params![
                seq,
                Kind::Callback.nonce(self.host),
                destination,
                cause.map(|cause| cause.seq),
                serde_json::to_string(letter)?,
                self.now,
            ],
        )?;
        self.state.note_due(&destination, self.now);
        Ok(())
    }

    pub(super) fn callback(&self, seq: i64) -> Result<Option<Callback>> {
        self.db.first(callbacks!("WHERE seq = ?"), params![seq])
    }

    pub(super) fn callbacks(&self, seqs: &[i64]) -> Result<Vec<Callback>> {
        seqs.iter().filter_map(|seq| self.callback(*seq).transpose()).collect()
    }

    pub(super) fn delete_callback(&self, seq: i64) -> Result<()> {
        self.db.write("DELETE FROM callbacks WHERE seq = ?", params![seq])
    }

    /// One for each target.
    pub(super) fn callback_views_of(&self, waiter: &Waiter) -> Result<Vec<CallbackView>> {
        if waiter.settled_at.is_some() {
            let callbacks = self.callbacks(&waiter.callbacks())?;
            return callbacks.into_iter().map(|callback| self.callback_view(callback)).collect();
        }
        let waiter_id = self.waiter_id(waiter)?;
        let unsent = waiter.targets.iter().map(|attachment| CallbackView {
            id: None,
            endpoint: self.endpoint_ref(waiter.details.endpoint_id.clone()),
            r#type: None,
            destination: attachment.target.destination(),
            status: CallbackStatus::Pending,
            attempts: 0,
            last_error: None,
            next_attempt_at: None,
            created_at: None,
            waiter_id: Some(waiter_id.clone()),
            waiter_count: 1,
            subscriber_id: None,
            delivery_id: None,
        });
        Ok(unsent.collect())
    }

    fn callback_view(&self, callback: Callback) -> Result<CallbackView> {
        let subject = &callback.letter.subject;
        let first = subject.waiters().first().map(|seq| self.kept_waiter(*seq)).transpose()?;
        let is_pending = callback.status == CallbackStatus::Pending;
        Ok(CallbackView {
            id: Some(self.id(Kind::Callback, callback.seq, &callback.nonce)?),
            endpoint: self.endpoint_ref(self.endpoint_id()?),
            r#type: Some(subject.type_name()),
            destination: callback.destination,
            status: callback.status,
            attempts: callback.attempts,
            last_error: callback.round.last_error,
            next_attempt_at: is_pending.then(|| format_date(callback.due_at)),
            created_at: Some(format_date(callback.created_at)),
            waiter_id: first.map(|waiter| self.waiter_id(&waiter)).transpose()?,
            waiter_count: subject.waiters().len(),
            subscriber_id: subject.subscriber().map(str::to_owned),
            delivery_id: callback.letter.delivery_id,
        })
    }

    pub(super) fn list_callbacks(
        &self,
        filter: &CallbackFilter,
        window: Window,
    ) -> Result<Vec<Listed>> {
        let is_accepted = |status: &String| status == CallbackStatus::Accepted.as_str();
        // Nearly every row is accepted, so the few that are not are found through their indexes.
        let listing = if filter.statuses.is_empty() || filter.statuses.iter().any(is_accepted) {
            listing!(
                Callbacks,
                "status",
                "(?4 = '[]' OR status IN (SELECT value FROM json_each(?4)))
                 AND (?5 = '[]' OR destination IN (SELECT value FROM json_each(?5)))"
            )
        } else {
            listing!(Callbacks,
                "status",
                "seq IN (SELECT seq FROM callbacks INDEXED BY pending_callbacks WHERE status = 'pending'
                    UNION ALL SELECT seq FROM callbacks INDEXED BY failed_callbacks WHERE status = 'failed')
                 AND status IN (SELECT value FROM json_each(?4))
                 AND (?5 = '[]' OR destination IN (SELECT value FROM json_each(?5)))"
            )
        };
        let filters = [
            serde_json::to_string(&filter.statuses)?,
            serde_json::to_string(&filter.destinations)?,
        ];
        self.list(&listing, 0..FAR, &filters, window, |seq, _: CallbackStatus| {
            let callback = self.callback(seq)?.ok_or_else(|| Error::not_found("callback"))?;
            Ok(to_raw_value(&self.callback_view(callback)?)?)
        })
    }

    pub(super) fn callback_stats(&self) -> Result<CallbackStats> {
        let pending = "SELECT count(*), min(created_at) FROM callbacks INDEXED BY pending_callbacks
                       WHERE status = 'pending'";
        let (pending, oldest): (i64, Option<i64>) =
            self.db.first(pending, &[])?.unwrap_or_default();
        let failed =
            self.db.value("SELECT count(*) FROM callbacks WHERE status = 'failed'", &[])?;
        Ok(CallbackStats {
            pending,
            failed: failed.unwrap_or(0),
            oldest_pending_at: oldest.map(format_date),
        })
    }

    /// Failed and pending callbacks go now. Returns how many.
    pub(super) fn redeliver(&mut self, filter: &CallbackFilter) -> Result<i64> {
        // Pending ones come first, so that a failed one is not counted again once it is pending.
        let groups: Vec<(CallbackStatus, String, i64)> = self.db.all(
            "SELECT status, destination, count(*) FROM callbacks WHERE status = 'pending' GROUP BY destination
             UNION ALL
             SELECT status, destination, count(*) FROM callbacks WHERE status = 'failed' GROUP BY destination",
            &[],
        )?;
        let admits = |allowed: &[String], value: &str| {
            allowed.is_empty() || allowed.iter().any(|it| it == value)
        };
        let mut total = 0;
        for (status, destination, count) in groups {
            if admits(&filter.statuses, status.as_str())
                && admits(&filter.destinations, &destination)
            {
                let statement = match status {
                    CallbackStatus::Pending => {
                        redeliver!("status = 'pending' AND destination = ?2")
                    }
                    _ => redeliver!("status = 'failed' AND destination = ?2"),
                };
                self.db.write(statement, params![self.now, destination])?;
                self.state.note_due(&destination, self.now);
                total += count;
            }
        }
        Ok(total)
    }

    /// All of one waiter's callbacks, accepted ones too.
    pub(super) fn redeliver_waiter(&mut self, id: &RowRef) -> Result<serde_json::Value> {
        let waiter = self.current_waiter(id)?;
        if let Some(delivery) = waiter.delivery {
            self.delivery(delivery)?.ok_or_else(|| Error::not_found("event for this waiter"))?;
        }
        let callbacks = self.callbacks(&waiter.callbacks())?;
        for callback in &callbacks {
            self.db.write(redeliver!("seq = ?2"), params![self.now, callback.seq])?;
            self.state.note_due(&callback.destination, self.now);
        }
        Ok(serde_json::json!({ "redelivered": callbacks.len() }))
    }
}
