//! How the API shows deliveries.

use std::ops::Range;

use data_encoding::HEXLOWER;

use super::page::{self, Row};
use crate::base::error::Result;
use crate::base::exact_alloc;
use crate::base::limits::SLICE_ROWS;
use crate::endpoint::ids;
use crate::endpoint::store::deliveries::{self, Delivery, Fate, SubscriberFate};
use crate::endpoint::store::delivery_status::{self, Progress, Untold};
use crate::endpoint::store::paging::Span;
use crate::endpoint::store::{Table, Tx, callbacks};
use crate::model::api::{
    self, Date, DeliverySummary, DeliveryTarget, DeliveryTargetStatus, WaiterCounts,
};
use crate::model::ids::RowRef;
use crate::model::messages::endpoint::{Listed, Window};
use crate::model::status::CallbackStatus;

/// Rows that SQLite reads in the time that it takes to show one delivery.
const ROWS_PER_DELIVERY: i64 = 25;

pub fn list(
    tx: &Tx,
    statuses: &[String],
    period: Range<i64>,
    window: Window,
) -> Result<Vec<Listed>> {
    if !tx.config().exists() {
        return Ok(Vec::new());
    }
    let first = tx.config().first_delivery.max(tx.state.counters.first_kept);
    let from = tx.first_since(Table::Deliveries, period.start)?.max(first);
    let seqs = from..tx.first_since(Table::Deliveries, period.end)?;
    let span = page::span(tx, Table::Deliveries, seqs, window)?;
    let span = if statuses.is_empty() { span } else { Span { count: SLICE_ROWS, ..span } };
    page::sifted(tx, delivery_status::candidates(tx.db, &span, statuses)?, window, |seq| {
        let delivery = deliveries::get(tx.db, seq)?;
        let progress = delivery_status::of(tx.db, &delivery)?;
        let is_wanted =
            statuses.is_empty() || statuses.iter().any(|it| it == progress.status.as_str());
        Ok(Row {
            item: is_wanted.then(|| summary(tx, &delivery, &progress)).transpose()?,
            weight: usize::try_from(1 + progress.rows_read / ROWS_PER_DELIVERY)
                .unwrap_or(SLICE_ROWS),
        })
    })
}

/// The delivery with its event, as JSON.
pub fn whole(tx: &Tx, id: &RowRef) -> Result<Vec<u8>> {
    let delivery = deliveries::by_id(tx.db, id)?;
    let progress = delivery_status::of(tx.db, &delivery)?;
    let subscribers = delivery.details.subscribers.iter().map(|fate| subscriber_target(tx, fate));
    let waiters = (delivery.matched > 0).then(|| Ok(waiters_target(&delivery, &progress.untold)));
    let targets = subscribers.chain(waiters).collect::<Result<Vec<_>>>()?;
    let failed = targets.iter().find(|target| target.status == DeliveryTargetStatus::Failed);
    let error = failed.map(|it| format!("{}: {}", it.id, it.error.as_deref().unwrap_or("failed")));
    let filter_reason = (delivery.fate == Fate::Filtered).then(|| {
        let reason = targets.iter().find_map(|target| target.reason.clone());
        reason.unwrap_or_else(|| "No waiter was live, and the endpoint has no subscribers.".into())
    });
    let (summary, event) =
        (summary(tx, &delivery, &progress)?, deliveries::event(tx.db, &delivery)?);
    let Delivery { details, dedupe_key, created_at, .. } = delivery;
    let dedupe_key = dedupe_key.filter(|key| !key.starts_with(deliveries::REQUEST_KEY_PREFIX));
    let key = details.external_id.or_else(|| dedupe_key.map(|key| HEXLOWER.encode(&key)));
    Ok(exact_alloc::to_vec(&api::Delivery {
        summary,
        idempotency_key: key.unwrap_or_else(|| details.body_hash.clone()),
        event: serde_json::from_str(&event)?,
        headers: details.headers,
        raw_body_hash: details.body_hash,
        error,
        filter_reason,
        targets,
        updated_at: Date(created_at),
    })?)
}

fn summary(tx: &Tx, delivery: &Delivery, progress: &Progress) -> Result<DeliverySummary> {
    let details = &delivery.details;
    let is_current = tx.config().exists() && delivery.seq >= tx.config().first_delivery;
    Ok(DeliverySummary {
        id: ids::delivery(tx, delivery.seq, &delivery.nonce)?,
        endpoint: is_current.then(|| ids::endpoint_ref(tx, details.endpoint.id.clone())),
        status: progress.status,
        external_delivery_id: details.external_id.as_ref().unwrap_or(&details.body_hash).clone(),
        is_test: false,
        copies: delivery.copies,
        replayed_from: details.replayed_from.clone(),
        waiter_id: details.waiter_id.clone(),
        created_at: Date(delivery.created_at),
        processed_at: (!progress.is_open()).then_some(Date(delivery.created_at)),
    })
}

fn subscriber_target(tx: &Tx, fate: &SubscriberFate) -> Result<DeliveryTarget> {
    match fate {
        SubscriberFate::Filtered { subscriber, reason } => Ok(DeliveryTarget {
            reason: Some(reason.clone()),
            ..DeliveryTarget::subscriber(subscriber, DeliveryTargetStatus::Filtered)
        }),
        SubscriberFate::Queued { subscriber, callback } => {
            let callback = callbacks::get(tx.db, *callback)?;
            let status = match callback.status {
                CallbackStatus::Pending => DeliveryTargetStatus::Pending,
                CallbackStatus::Accepted => DeliveryTargetStatus::Succeeded,
                CallbackStatus::Failed | CallbackStatus::Cancelled => DeliveryTargetStatus::Failed,
            };
            let error = callback.round.last_error;
            Ok(DeliveryTarget { error, ..DeliveryTarget::subscriber(subscriber, status) })
        }
    }
}

fn waiters_target(delivery: &Delivery, untold: &Untold) -> DeliveryTarget {
    let (error, failed, untold) = (untold.an_error.clone(), untold.failed, untold.waiters);
    let status = match (untold - failed, failed) {
        (0, 0) => DeliveryTargetStatus::Succeeded,
        (0, _) => DeliveryTargetStatus::Failed,
        _ => DeliveryTargetStatus::Pending,
    };
    let matched = delivery.matched;
    let counts = WaiterCounts { matched, resumed: matched - untold, failed };
    DeliveryTarget { error, ..DeliveryTarget::waiters(counts, status) }
}
