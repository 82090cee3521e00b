//! The waiter's row, and how the API shows it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::Tx;
use super::letter::{Failure, Output};
use super::listing::listing;
use super::outbox::CallbackView;
use crate::base::error::{Error, Result};
use crate::base::sql::{FAR, FromRow, Row, params};
use crate::base::time::format_date;
use crate::event::Path;
use crate::model::ids::{Kind, RowRef};
use crate::model::messages::endpoint::{Listed, RawJson, Window};
use crate::model::status::WaiterStatus;
use crate::model::target::Target;

pub struct Waiter {
    pub seq: i64,
    pub nonce: Vec<u8>,
    pub url_nonce: Option<Vec<u8>>,
    pub status: WaiterStatus,
    pub created_at: i64,
    pub expires_at: i64,
    pub settled_at: Option<i64>,
    pub delivery: Option<i64>,
    pub delivery_id: Option<String>,
    /// The filter in force, which may be the source's default.
    pub filter: Option<String>,
    pub targets: Vec<Attachment>,
    pub details: Details,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Attachment {
    pub target: Target,
    /// Set once the waiter has settled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub callback: Option<i64>,
}

/// What never changes and no query filters by, bar the tags.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Details {
    pub endpoint_id: String,
    pub expected: BTreeMap<Path, String>,
    pub written_match: Option<RawJson>,
    pub written_filter: Option<String>,
    pub tags: Vec<String>,
    pub context: Option<RawJson>,
    /// The last delivery committed before this waiter.
    pub after_delivery: i64,
}

impl FromRow for Waiter {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self {
            seq: row.take()?,
            nonce: row.take()?,
            url_nonce: row.take()?,
            status: row.take()?,
            created_at: row.take()?,
            expires_at: row.take()?,
            settled_at: row.take()?,
            delivery: row.take()?,
            delivery_id: row.take()?,
            filter: row.take()?,
            targets: row.json()?,
            details: row.json()?,
        })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct EndpointRef {
    pub id: String,
    pub declared_id: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary<'a> {
    id: String,
    status: WaiterStatus,
    endpoint: EndpointRef,
    r#match: Option<&'a RawValue>,
    filter: Option<&'a str>,
    tags: &'a [String],
    url: Option<String>,
    created_at: String,
    expires_at: String,
    settled_at: Option<String>,
    delivery_id: Option<&'a str>,
    callbacks: Vec<CallbackView>,
}

#[derive(Serialize)]
struct Whole<'a> {
    #[serde(flatten)]
    summary: Summary<'a>,
    context: Option<&'a RawValue>,
    result: Option<WaitResult<'a>>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum WaitResult<'a> {
    Resumed { ok: bool, output: Output<'a> },
    Erased { ok: bool, event_erased: bool, output: serde_json::Value },
    Failed { ok: bool, error: Failure },
}

macro_rules! has_status_and_tag {
    () => {
        "(?4 = '[]' OR +status IN (SELECT value FROM json_each(?4)))
         AND (?5 = '[]' OR EXISTS (SELECT 1 FROM json_each(details, '$.tags')
            WHERE value IN (SELECT value FROM json_each(?5))))"
    };
}

impl Tx<'_> {
    pub(super) fn waiter(&self, seq: i64) -> Result<Option<Waiter>> {
        self.db.first(
            "SELECT seq, nonce, url_nonce, status, created_at, expires_at, settled_at, delivery,
                delivery_id, filter, targets, details FROM waiters WHERE seq = ?",
            params![seq],
        )
    }

    pub(super) fn kept_waiter(&self, seq: i64) -> Result<Waiter> {
        self.waiter(seq)?.ok_or_else(|| Error::not_found("waiter"))
    }

    /// The waiter that an id names, timed out first if the alarm is late.
    pub(super) fn current_waiter(&mut self, id: &RowRef) -> Result<Waiter> {
        let waiter = self.waiter(id.seq)?.filter(|waiter| id.has_nonce(&waiter.nonce));
        self.time_out_if_due(waiter.ok_or_else(|| Error::not_found("waiter"))?)
    }

    /// Those whose time is up hold no slot, even if the alarm is late.
    pub(super) fn live_waiters(&self) -> Result<i64> {
        let mut live = self.state.counters.waiting;
        if self.state.next_expiry.is_some_and(|at| at <= self.now) {
            let overdue =
                "SELECT count(*) FROM waiters WHERE status = 'waiting' AND expires_at <= ?";
            live -= self.db.value(overdue, params![self.now])?.unwrap_or(0);
        }
        Ok(live)
    }

    pub(super) fn waiter_id(&self, waiter: &Waiter) -> Result<String> {
        self.id(Kind::Waiter, waiter.seq, &waiter.nonce)
    }

    pub(super) fn waiter_url(&self, waiter: &Waiter, origin: &str) -> Result<Option<String>> {
        waiter
            .url_nonce
            .as_ref()
            .map(|nonce| self.ingest_url(origin, waiter.seq, nonce))
            .transpose()
    }

    pub(super) fn endpoint_ref(&self, id: String) -> EndpointRef {
        EndpointRef { id, declared_id: self.config().declared_id.clone() }
    }

    pub(super) fn waiter_view(&self, waiter: &Waiter, origin: &str) -> Result<Vec<u8>> {
        let summary = self.waiter_summary(waiter, origin)?;
        let delivery = waiter.delivery.map(|seq| self.delivery(seq)).transpose()?.flatten();
        let event = delivery.as_ref().map(|delivery| self.event(delivery)).transpose()?;
        let result = match (waiter.status, &delivery, &waiter.delivery_id) {
            (WaiterStatus::Resumed, Some(delivery), Some(id)) => Some(WaitResult::Resumed {
                ok: true,
                output: Output::new(id, delivery, event.as_deref())?,
            }),
            (WaiterStatus::Resumed, ..) => Some(WaitResult::Erased {
                ok: true,
                event_erased: true,
                output: serde_json::json!({
                    "event": null,
                    "headers": {},
                    "deliveryId": waiter.delivery_id,
                    "endpoint": { "id": summary.endpoint.id, "declaredId": summary.endpoint.declared_id, "metadata": {} },
                }),
            }),
            (status, ..) => {
                Failure::of(status).map(|error| WaitResult::Failed { ok: false, error })
            }
        };
        Ok(crate::base::exact_alloc::to_vec(&Whole {
            summary,
            context: waiter.details.context.as_deref(),
            result,
        })?)
    }

    fn waiter_summary<'a>(&self, waiter: &'a Waiter, origin: &str) -> Result<Summary<'a>> {
        let details = &waiter.details;
        Ok(Summary {
            id: self.waiter_id(waiter)?,
            status: waiter.status,
            endpoint: self.endpoint_ref(details.endpoint_id.clone()),
            r#match: details.written_match.as_deref(),
            filter: details.written_filter.as_deref(),
            tags: &details.tags,
            url: self.waiter_url(waiter, origin)?,
            created_at: format_date(waiter.created_at),
            expires_at: format_date(waiter.expires_at),
            settled_at: waiter.settled_at.map(format_date),
            delivery_id: waiter.delivery_id.as_deref(),
            callbacks: self.callback_views_of(waiter)?,
        })
    }

    /// A waiter with any of the `tags` is listed.
    pub(super) fn list_waiters(
        &mut self,
        statuses: &[String],
        tags: &[String],
        window: Window,
        origin: &str,
    ) -> Result<Vec<Listed>> {
        self.expire()?;
        // Settled waiters far outnumber live ones, which are therefore found through their index.
        let listing = if statuses == [WaiterStatus::Waiting.as_str()] {
            listing!(
                Waiters,
                "status",
                concat!(
                    "seq IN (SELECT seq FROM waiters INDEXED BY waiters_by_expiry
                        WHERE status = 'waiting') AND ",
                    has_status_and_tag!()
                )
            )
        } else {
            listing!(Waiters, "status", has_status_and_tag!())
        };
        let filters = [serde_json::to_string(statuses)?, serde_json::to_string(tags)?];
        self.list(
            &listing,
            self.config().first_waiter..FAR,
            &filters,
            window,
            |seq, _: WaiterStatus| {
                Ok(to_raw_value(&self.waiter_summary(&self.kept_waiter(seq)?, origin)?)?)
            },
        )
    }
}
