//! How the API shows deliveries.

use std::ops::Range;

use data_encoding::HEXLOWER;

use super::page;
use crate::base::error::Result;
use crate::base::exact_alloc;
use crate::endpoint::ids;
use crate::endpoint::store::deliveries::{self, Delivery, Fate, SubscriberFate};
use crate::endpoint::store::delivery_status::{self, Untold};
use crate::endpoint::store::{Table, Tx, callbacks};
use crate::model::api::{
    self, Date, DeliverySummary, DeliveryTarget, DeliveryTargetStatus, WaiterCounts,
};
use crate::model::ids::RowRef;
use crate::model::messages::endpoint::{Listed, Window};
use crate::model::status::{CallbackStatus, DeliveryStatus};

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
    let places = delivery_status::page(tx.db, &span, statuses)?;
    page::listed(tx, places, |seq| summary(tx, &deliveries::get(tx.db, seq)?))
}

/// The delivery with its event, as JSON.
pub fn whole(tx: &Tx, id: &RowRef) -> Result<Vec<u8>> {
    let delivery = deliveries::by_id(tx.db, id)?;
    let subscribers = delivery.details.subscribers.iter().map(|fate| subscriber_target(tx, fate));
    let waiters = (delivery.matched > 0).then(|| waiters_target(tx, &delivery));
    let targets = subscribers.chain(waiters).collect::<Result<Vec<_>>>()?;
    let failed = targets.iter().find(|target| target.status == DeliveryTargetStatus::Failed);
    let error = failed.map(|it| format!("{}: {}", it.id, it.error.as_deref().unwrap_or("failed")));
    let filter_reason = (delivery.fate == Fate::Filtered).then(|| {
        let reason = targets.iter().find_map(|target| target.reason.clone());
        reason.unwrap_or_else(|| "No waiter was live, and the endpoint has no subscribers.".into())
    });
    let (summary, event) = (summary(tx, &delivery)?, deliveries::event(tx.db, &delivery)?);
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

fn summary(tx: &Tx, delivery: &Delivery) -> Result<DeliverySummary> {
    let details = &delivery.details;
    let status = delivery_status::of(tx.db, delivery.seq)?;
    let is_current = tx.config().exists() && delivery.seq >= tx.config().first_delivery;
    let is_open = matches!(status, DeliveryStatus::Pending | DeliveryStatus::Processing);
    Ok(DeliverySummary {
        id: ids::delivery(tx, delivery.seq, &delivery.nonce)?,
        endpoint: is_current.then(|| ids::endpoint_ref(tx, details.endpoint.id.clone())),
        status,
        external_delivery_id: details.external_id.as_ref().unwrap_or(&details.body_hash).clone(),
        is_test: false,
        copies: delivery.copies,
        replayed_from: details.replayed_from.clone(),
        waiter_id: details.waiter_id.clone(),
        created_at: Date(delivery.created_at),
        processed_at: (!is_open).then_some(Date(delivery.created_at)),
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

fn waiters_target(tx: &Tx, delivery: &Delivery) -> Result<DeliveryTarget> {
    let Untold { waiters: untold, failed, an_error } =
        delivery_status::untold(tx.db, delivery.seq)?;
    let status = match (untold - failed, failed) {
        (0, 0) => DeliveryTargetStatus::Succeeded,
        (0, _) => DeliveryTargetStatus::Failed,
        _ => DeliveryTargetStatus::Pending,
    };
    let matched = delivery.matched;
    let counts = WaiterCounts { matched, resumed: matched - untold, failed };
    Ok(DeliveryTarget { error: an_error, ..DeliveryTarget::waiters(counts, status) })
}
