//! The outbox's queue for `ALERT_URL`. A sender signs and posts each alert as it does a callback, and
//! it is retried on the same schedule.
//!
//! An alert is no row of `callbacks`: it must need no room, must not overtake the one that it
//! resolves, and its own failure must cause no other. The URL is read at each attempt.
//!
//! Only an endpoint's first partition posts alerts. The others send theirs to it, by this same queue.

use data_encoding::HEXLOWER;
use serde_json::json;

use super::retry;
use crate::base::codec::MessageWriter;
use crate::base::error::Result;
use crate::base::limits::{CALLBACK_LEASE_MS, FETCHES_IN_FLIGHT, RETRY_WINDOW_MS};
use crate::base::runtime::{Host, random};
use crate::endpoint::store::alerts::{Alerts, Unsent};
use crate::endpoint::store::{Store, Tx};
use crate::model::api::{Alert, AlertKind, AlertState};
use crate::model::ids::ObjectName;
use crate::model::messages::endpoint::{Command, Message, PartitionAlert};
use crate::model::messages::sender::{Job, SendBatch, Verdict};
use crate::model::target::Target;

/// Alerts have a sender of their own, since a destination that hangs may be on the same host.
pub const SENDER: &str = "alerts";
/// The furthest that a busy sender moves an alert along the schedule: to a wait of a minute.
const BUSY_FAILURES: usize = 4;

/// Records that a kind is firing or resolved, and queues the alert that says so. A new firing takes
/// the place of any that are still unsent, so a dead URL costs no room.
pub fn queue(tx: &mut Tx, kind: AlertKind, state: AlertState, text: &str) -> Result<()> {
    let endpoint = &tx.config().declared_id;
    let is_firing = state == AlertState::Firing;
    let body = match tx.config().kin.partition {
        0 => serde_json::to_string(&Alert { r#type: "alert", kind, endpoint, state, text }),
        partition => serde_json::to_string(&PartitionAlert {
            partition,
            kind,
            is_firing,
            at: tx.now,
            text: text.into(),
        }),
    }?;
    let id = format!("alert_{}", HEXLOWER.encode(&random::<16>(tx.host)));
    let first_partition = (tx.config().kin.partition > 0).then(|| tx.state.parsed.first_object());
    let Some(alerts) = &mut tx.volatile.alerts else { return Ok(()) };
    let fired = alerts.record.fired.entry(kind).or_default();
    fired.is_firing = is_firing;
    if fired.is_firing {
        fired.at = tx.now;
        fired.unsent.clear();
    }
    fired.unsent.push_back(Unsent {
        id,
        body,
        queued_at: tx.now,
        due_at: tx.now,
        failures: 0,
        first_partition,
    });
    Ok(())
}

/// An alert that is due.
pub struct Outgoing {
    pub id: String,
    /// The first partition, if the message is for that and not for [`SENDER`].
    pub to: Option<ObjectName>,
    pub message: Vec<u8>,
}

/// Sends an endpoint's alerts, one at a time. It is only memory.
#[derive(Default)]
pub struct AlertPoster {
    /// When the attempt that is under way will surely have ended.
    busy_until: Option<i64>,
}

fn for_sender(alert: &Unsent, url: &str) -> Result<Vec<u8>> {
    let target = Target::Url { url: url.into(), omit_event: false };
    let mut message = MessageWriter::default();
    let body = vec![message.push(alert.body.clone().into_bytes())];
    let jobs = vec![Job { id: alert.id.clone(), waiter_id: None, target, body }];
    message.finish(&SendBatch {
        slots: 1,
        sender_slots: FETCHES_IN_FLIGHT,
        jobs,
        relayed: None,
        news: None,
    })
}

fn for_first_partition(alert: &Unsent) -> Result<Vec<u8>> {
    let command = Command::PartitionAlert(serde_json::from_str(&alert.body)?);
    MessageWriter::default().finish(&Message::between_objects(command))
}

/// The alert that is due soonest, of those that are first in their kind's queue.
fn next(store: &Store) -> Option<&Unsent> {
    let kinds = store.volatile.alerts.as_ref()?.record.fired.values();
    kinds.filter_map(|fired| fired.unsent.front()).min_by_key(|alert| alert.due_at)
}

impl AlertPoster {
    /// How many of the endpoint's fetches it has.
    pub fn in_flight(&self) -> usize {
        self.busy_until.iter().len()
    }

    /// When there may next be something to send. Without `has_free_fetch`, only a death matters.
    pub fn next_wake(&self, store: &Store, has_free_fetch: bool) -> Option<i64> {
        self.busy_until.or_else(|| next(store).filter(|_| has_free_fetch).map(|it| it.due_at))
    }

    /// An alert that is due, which must be answered with [`AlertPoster::finish`].
    pub fn next_message(&mut self, store: &Store, now: i64) -> Option<Outgoing> {
        let alert = next(store).filter(|it| it.due_at <= now && self.busy_until.is_none())?;
        let to = alert.first_partition;
        let message = match to {
            Some(_) => for_first_partition(alert),
            None => for_sender(alert, store.settings.alerts_go_to()?),
        };
        self.busy_until = message.is_ok().then_some(now + CALLBACK_LEASE_MS);
        Some(Outgoing { id: alert.id.clone(), to, message: message.ok()? })
    }

    /// Drops the alert, or sets its next attempt.
    pub fn finish(&mut self, store: &mut Store, host: &dyn Host, id: &str, verdict: &Verdict) {
        self.busy_until = None;
        if let Some(alerts) = &mut store.volatile.alerts {
            record(alerts, host, id, verdict);
        }
        let saved = store.transact(host, |tx| {
            if let Verdict::Retry { error, .. } | Verdict::Final { error } = verdict {
                tx.warn("alerts_failing", 1, json!({ "error": error }));
            }
            tx.volatile.alerts.iter_mut().try_for_each(|alerts| alerts.save(tx.db))
        });
        if let Err(error) = saved {
            store.volatile.logs.error(host, "internal_error", &error);
        }
    }
}

fn record(alerts: &mut Alerts, host: &dyn Host, id: &str, verdict: &Verdict) {
    for queue in alerts.record.fired.values_mut().map(|fired| &mut fired.unsent) {
        let is_first = queue.front().is_some_and(|alert| alert.id == id);
        let Some(alert) = is_first.then(|| queue.pop_front()).flatten() else { continue };
        let not_before_ms = match verdict {
            Verdict::Accepted | Verdict::Final { .. } => return,
            Verdict::Retry { not_before_ms, .. } => *not_before_ms,
            Verdict::NoSuchRun { .. } | Verdict::Skipped | Verdict::Unheard { .. } => 0,
        };
        let (left, [jitter]) = (host.now()..alert.queued_at + RETRY_WINDOW_MS, random(host));
        // A sender that is busy with other endpoints' alerts is soon free, however often it was not.
        let failures = match verdict {
            Verdict::Skipped => (alert.failures + 1).min(BUSY_FAILURES).max(alert.failures),
            _ => alert.failures + 1,
        };
        if let Some(due_at) = retry::within(left, alert.failures, not_before_ms, jitter) {
            queue.push_front(Unsent { due_at, failures, ..alert });
        }
    }
}
