//! How the API shows deliveries. A status is read from the callbacks, and never stored.

use std::ops::Range;

use data_encoding::HEXLOWER;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::deliveries::{Delivery, Route, Routing};
use super::listing::{Table, listing};
use super::waiters::EndpointRef;
use super::{CallbackStatus, Tx};
use crate::base::error::{Error, Result};
use crate::base::http::Headers;
use crate::base::sql::params;
use crate::base::time::format_date;
use crate::model::ids::RowRef;
use crate::model::messages::endpoint::{Listed, Window};
use crate::model::status::DeliveryStatus;

macro_rules! status {
    () => {
        "(CASE WHEN outcome != 'routed' THEN outcome
            WHEN seq IN (SELECT delivery FROM callbacks INDEXED BY pending_callbacks WHERE status = 'pending')
                THEN iif(matched > 0, 'processing', 'pending')
            WHEN never_told > 0 THEN 'failed'
            WHEN seq IN (SELECT delivery FROM callbacks INDEXED BY failed_callbacks WHERE status = 'failed')
                THEN 'failed'
            ELSE 'succeeded' END)"
    };
}

macro_rules! has_status {
    () => {
        concat!(
            "size IS NOT NULL AND (?4 = '[]' OR ",
            status!(),
            " IN (SELECT value FROM json_each(?4)))"
        )
    };
}

/// Few deliveries have these, so a list of them starts from the callbacks and scans no other.
const RARE: [DeliveryStatus; 3] =
    [DeliveryStatus::Pending, DeliveryStatus::Processing, DeliveryStatus::Failed];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary<'a> {
    id: String,
    /// `None` once the endpoint has been deleted.
    endpoint: Option<EndpointRef>,
    status: DeliveryStatus,
    external_delivery_id: &'a str,
    is_test: bool,
    copies: i64,
    replayed_from: Option<&'a str>,
    waiter_id: Option<&'a str>,
    created_at: String,
    processed_at: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Whole<'a> {
    #[serde(flatten)]
    summary: Summary<'a>,
    idempotency_key: String,
    event: &'a RawValue,
    headers: &'a Headers,
    raw_body_hash: &'a str,
    error: Option<String>,
    filter_reason: Option<String>,
    targets: Vec<TargetRow>,
    updated_at: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TargetRow {
    id: String,
    r#type: &'static str,
    status: DeliveryStatus,
    reason: Option<String>,
    error: Option<String>,
    /// Always null: they name Trigger.dev's runs, and its SDK requires the fields.
    run_id: (),
    session_id: (),
    waiters: Option<WaiterCounts>,
}

#[derive(Serialize)]
struct WaiterCounts {
    matched: i64,
    resumed: i64,
    failed: i64,
}

impl TargetRow {
    fn subscriber(id: &str, status: DeliveryStatus) -> Self {
        Self {
            id: id.into(),
            r#type: "task",
            status,
            reason: None,
            error: None,
            run_id: (),
            session_id: (),
            waiters: None,
        }
    }
}

impl Tx<'_> {
    pub(super) fn list_deliveries(
        &self,
        statuses: &[String],
        period: Range<i64>,
        window: Window,
    ) -> Result<Vec<Listed>> {
        if !self.config().exists() {
            return Ok(Vec::new());
        }
        let is_rare = |status: &String| RARE.iter().any(|rare| rare.as_str() == status);
        let listing = if !statuses.is_empty() && statuses.iter().all(is_rare) {
            listing!(
                Deliveries,
                status!(),
                concat!(
                    "seq IN (SELECT delivery FROM callbacks INDEXED BY pending_callbacks WHERE status = 'pending'
                        UNION ALL SELECT delivery FROM callbacks INDEXED BY failed_callbacks WHERE status = 'failed'
                        UNION ALL SELECT seq FROM deliveries INDEXED BY deliveries_never_told WHERE never_told > 0)
                     AND ",
                    has_status!()
                )
            )
        } else {
            listing!(Deliveries, status!(), has_status!())
        };
        let first = self.config().first_delivery.max(self.state.counters.first_kept);
        let from = self.first_since(Table::Deliveries, period.start)?.max(first);
        let seqs = from..self.first_since(Table::Deliveries, period.end)?;
        self.list(&listing, seqs, &[serde_json::to_string(statuses)?], window, |seq, status| {
            Ok(to_raw_value(&self.delivery_summary(&self.kept_delivery(seq)?, status)?)?)
        })
    }

    pub(super) fn delivery_view(&self, id: &RowRef) -> Result<Vec<u8>> {
        let delivery = self.delivery_by_id(id)?;
        let status = concat!("SELECT ", status!(), " FROM deliveries WHERE seq = ?");
        let status = self
            .db
            .value(status, params![delivery.seq])?
            .ok_or_else(|| Error::not_found("delivery"))?;
        let details = &delivery.details;
        let mut targets = details
            .routes
            .iter()
            .map(|route| self.subscriber_row(route))
            .collect::<Result<Vec<_>>>()?;
        if delivery.matched > 0 {
            targets.push(self.waiting_runs_row(&delivery)?);
        }
        let failed = targets.iter().find(|row| row.status == DeliveryStatus::Failed);
        let event = self.event(&delivery)?;
        Ok(crate::base::exact_alloc::to_vec(&Whole {
            summary: self.delivery_summary(&delivery, status)?,
            idempotency_key: details.external_id.clone().unwrap_or_else(|| {
                delivery
                    .dedupe_key
                    .as_ref()
                    .map_or_else(|| details.body_hash.clone(), |key| HEXLOWER.encode(key))
            }),
            event: serde_json::from_str(&event)?,
            headers: &details.headers,
            raw_body_hash: &details.body_hash,
            error: failed
                .map(|row| format!("{}: {}", row.id, row.error.as_deref().unwrap_or("failed"))),
            filter_reason: (delivery.outcome == Routing::Filtered).then(|| {
                let reason = targets.iter().find_map(|row| row.reason.clone());
                reason.unwrap_or_else(|| {
                    "No waiter was live, and the endpoint has no subscribers.".into()
                })
            }),
            targets,
            updated_at: format_date(delivery.created_at),
        })?)
    }

    fn delivery_summary<'a>(
        &self,
        delivery: &'a Delivery,
        status: DeliveryStatus,
    ) -> Result<Summary<'a>> {
        let details = &delivery.details;
        let is_current = self.config().exists() && delivery.seq >= self.config().first_delivery;
        let is_open = matches!(status, DeliveryStatus::Pending | DeliveryStatus::Processing);
        Ok(Summary {
            id: self.delivery_id(delivery)?,
            endpoint: is_current.then(|| self.endpoint_ref(details.endpoint.id.clone())),
            status,
            external_delivery_id: details.external_id.as_ref().unwrap_or(&details.body_hash),
            is_test: false,
            copies: delivery.copies,
            replayed_from: details.replayed_from.as_deref(),
            waiter_id: details.waiter_id.as_deref(),
            created_at: format_date(delivery.created_at),
            processed_at: (!is_open).then(|| format_date(delivery.created_at)),
        })
    }

    fn subscriber_row(&self, route: &Route) -> Result<TargetRow> {
        match route {
            Route::Filtered { subscriber, reason } => Ok(TargetRow {
                reason: Some(reason.clone()),
                ..TargetRow::subscriber(subscriber, DeliveryStatus::Filtered)
            }),
            Route::Queued { subscriber, callback } => {
                let callback =
                    self.callback(*callback)?.ok_or_else(|| Error::not_found("callback"))?;
                let (status, error) = match callback.status {
                    CallbackStatus::Pending => (DeliveryStatus::Pending, callback.round.last_error),
                    CallbackStatus::Accepted => (DeliveryStatus::Succeeded, None),
                    CallbackStatus::Failed => (DeliveryStatus::Failed, callback.round.last_error),
                };
                Ok(TargetRow { error, ..TargetRow::subscriber(subscriber, status) })
            }
        }
    }

    /// A waiter counts as resumed once every callback is accepted, and as failed if any failed.
    fn waiting_runs_row(&self, delivery: &Delivery) -> Result<TargetRow> {
        let counts = self.db.first(
            "SELECT count(*), coalesce(sum(has_failed), 0), max(error) FROM (
                SELECT max(callbacks.status = 'failed') AS has_failed, max(last_error) AS error
                FROM waiters, json_each(targets) AS attachment
                JOIN callbacks ON callbacks.seq = json_extract(attachment.value, '$.callback')
                WHERE waiters.delivery = ? AND callbacks.status != 'accepted' GROUP BY waiters.seq)",
            params![delivery.seq],
        )?;
        let (unaccepted, failed, error): (i64, i64, Option<String>) = counts.unwrap_or_default();
        let erased = "SELECT never_told FROM deliveries WHERE seq = ?";
        let erased: i64 = self.db.value(erased, params![delivery.seq])?.unwrap_or(0);
        let (unaccepted, failed) = (unaccepted + erased, failed + erased);
        let status = match (unaccepted - failed, failed) {
            (0, 0) => DeliveryStatus::Succeeded,
            (0, _) => DeliveryStatus::Failed,
            _ => DeliveryStatus::Pending,
        };
        let waiters = WaiterCounts {
            matched: delivery.matched,
            resumed: delivery.matched - unaccepted,
            failed,
        };
        Ok(TargetRow {
            r#type: "waiter",
            error,
            waiters: Some(waiters),
            ..TargetRow::subscriber("waiters", status)
        })
    }
}
