//! How the API shows deliveries.

use std::ops::Range;

use data_encoding::HEXLOWER;

use super::callbacks::show;
use super::page::{self, Row};
use crate::base::digest::sha256;
use crate::base::error::Result;
use crate::base::exact_alloc;
use crate::base::limits::{DELIVERY_LINKS, INDEX_ROWS, KIB, SLICE_ROWS, SMALL_EVENT_BYTES};
use crate::endpoint::deliveries::replay;
use crate::endpoint::ids;
use crate::endpoint::outbox::unheard;
use crate::endpoint::scan::{self, Budget};
use crate::endpoint::store::deliveries::{self, Delivery, Fate, SubscriberFate};
use crate::endpoint::store::delivery_status::{self, Progress, Untold};
use crate::endpoint::store::paging::{Place, Span};
use crate::endpoint::store::{Table, Tx, callbacks, delivery_links, unless_unreadable};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::event::Json;
use crate::event::search::Sieve;
use crate::model::api::{
    self, Date, DeliveryId, DeliverySummary, DeliveryTarget, DeliveryTargetStatus, WaiterCounts,
    WaiterId,
};
use crate::model::checks;
use crate::model::ids::RowRef;
use crate::model::messages::endpoint::{Listed, Position, Window};
use crate::model::status::CallbackStatus;
use crate::source::event_type;

/// Rows that SQLite reads in the time that it takes to show one delivery.
const ROWS_PER_DELIVERY: i64 = 25;
/// The same in bytes of an event.
const BYTES_PER_DELIVERY: usize = 16 * KIB;
/// A list reads this many of a delivery's waiters for its time. Theirs are the last callbacks sent.
const LISTED_WAITERS: usize = 25;

/// The deliveries from row `first` on.
pub fn list(
    tx: &Tx,
    first: i64,
    statuses: &[String],
    period: Range<i64>,
    window: Window,
) -> Result<Vec<Listed>> {
    let span = span(tx, first, period, window)?;
    let span = if statuses.is_empty() { span } else { Span { count: SLICE_ROWS, ..span } };
    page::sifted(tx, delivery_status::candidates(tx.db, &span, statuses)?, window, |seq| {
        let delivery = deliveries::get(tx.db, seq)?;
        let progress = delivery_status::of(tx.db, &delivery)?;
        let is_wanted = is_among(&progress, statuses);
        let is_read = is_wanted && delivery.size <= SMALL_EVENT_BYTES;
        let event = is_read.then(|| deliveries::event(tx.db, &delivery)).transpose()?;
        let shown = || summary(tx, &delivery, event.as_deref(), &progress, LISTED_WAITERS);
        Ok(Row {
            item: is_wanted.then(shown).transpose()?,
            weight: usize::try_from(1 + progress.rows_read / ROWS_PER_DELIVERY)
                .unwrap_or(SLICE_ROWS)
                + event.map_or(0, |event| event.len() / BYTES_PER_DELIVERY),
        })
    })
}

/// As [`list`], of those that pass a filter.
pub fn list_where(
    tx: &Tx,
    first: i64,
    filter: &str,
    statuses: &[String],
    period: Range<i64>,
    window: Window,
) -> Result<Vec<Listed>> {
    let filter = checks::filter("filter[where]", filter)?;
    let (span, sieve) = (span(tx, first, period, window)?, Sieve::of_filter(&filter));
    let scanned = scan::deliveries(tx, &span, &sieve, &mut Budget::slice(), |delivery, view| {
        if !filter.passes(view) {
            return Ok(None);
        }
        let progress = delivery_status::of(tx.db, &delivery.row)?;
        let shown = || summary(tx, &delivery.row, Some(&delivery.event), &progress, LISTED_WAITERS);
        is_among(&progress, statuses).then(shown).transpose()
    })?;
    let object = tx.state.parsed.object;
    page::scanned(scanned, |Place { seq, created_at }| Position { created_at, object, seq })
}

fn span(tx: &Tx, first: i64, period: Range<i64>, window: Window) -> Result<Span> {
    let first = first.max(tx.state.counters.first_kept);
    let from = tx.first_since(Table::Deliveries, period.start)?.max(first);
    page::span(tx, Table::Deliveries, from..tx.first_since(Table::Deliveries, period.end)?, window)
}

fn is_among(progress: &Progress, statuses: &[String]) -> bool {
    statuses.is_empty() || statuses.iter().any(|it| it == progress.status.as_str())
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
        let nobody = match delivery.replay_of {
            Some(_) => "A replay goes only to subscribers, and the endpoint had none.",
            None => "No waiter was live, and the endpoint has no subscribers.",
        };
        reason.unwrap_or_else(|| nobody.into())
    });
    let whole = WholeDelivery::of(tx, delivery)?;
    let replay_targets = replay::targets(tx, &whole)?;
    let WholeDelivery { row: delivery, event, .. } = whole;
    let summary = summary(tx, &delivery, Some(&event), &progress, INDEX_ROWS)?;
    let callbacks = its_callbacks(tx, &delivery)?;
    let Delivery { seq, details, dedupe_key, created_at, .. } = delivery;
    let dedupe_key = dedupe_key.filter(|key| !key.starts_with(deliveries::REQUEST_KEY_PREFIX));
    let key = details.external_id.or_else(|| dedupe_key.map(|key| HEXLOWER.encode(&key)));
    let body_hash = match details.body_hash.is_empty() {
        true => HEXLOWER.encode(&sha256(&[event.as_bytes()])),
        false => details.body_hash,
    };
    Ok(exact_alloc::to_vec(&api::Delivery {
        summary,
        idempotency_key: key.unwrap_or_else(|| body_hash.clone()),
        event: serde_json::from_str(&event)?,
        headers: details.headers,
        query: details.query,
        raw_body_hash: body_hash,
        error,
        filter_reason,
        targets,
        waiter_ids: waiter_ids(tx, seq)?,
        callbacks,
        replay_ids: replay_ids(tx, seq)?,
        replay_targets,
        updated_at: Date(created_at),
    })?)
}

fn waiter_ids(tx: &Tx, delivery: i64) -> Result<Vec<WaiterId>> {
    let waiters = delivery_links::waiters(tx.db, delivery, DELIVERY_LINKS)?;
    let seen = waiters.iter().filter(|(seq, _)| *seq >= tx.view.first(Table::Waiters));
    seen.map(|(seq, nonce)| ids::waiter_at(tx, *seq, nonce)).collect()
}

fn its_callbacks(tx: &Tx, delivery: &Delivery) -> Result<Vec<api::Callback>> {
    let shown = |seq| unless_unreadable(callbacks::get(tx.db, seq).and_then(|it| show(tx, it)));
    let seqs = delivery_links::callbacks(tx.db, delivery, DELIVERY_LINKS)?;
    seqs.into_iter().filter_map(|seq| shown(seq).map(Option::flatten).transpose()).collect()
}

fn replay_ids(tx: &Tx, original: i64) -> Result<Vec<DeliveryId>> {
    let mut replays = Vec::new();
    for seq in deliveries::replays_of(tx.db, original, DELIVERY_LINKS)? {
        if let Some((nonce, _)) = deliveries::nonce_and_arrival(tx.db, seq)? {
            replays.push(ids::delivery(tx, seq, &nonce)?);
        }
    }
    Ok(replays)
}

/// When the last of its callbacks ended, going by its last `waiters`.
fn processed_at(tx: &Tx, delivery: &Delivery, waiters: usize) -> Result<Date> {
    let last_change = match delivery.fate {
        Fate::Routed => delivery_links::last_change(tx.db, delivery, waiters)?,
        Fate::Unmatched | Fate::Filtered => None,
    };
    Ok(Date(last_change.unwrap_or(delivery.created_at)))
}

/// With no `event`, only the headers can name its type.
fn summary(
    tx: &Tx,
    delivery: &Delivery,
    event: Option<&str>,
    progress: &Progress,
    waiters: usize,
) -> Result<DeliverySummary> {
    let details = &delivery.details;
    let is_current = tx.config().exists() && delivery.seq >= tx.config().first_delivery;
    Ok(DeliverySummary {
        id: ids::delivery(tx, delivery.seq, &delivery.nonce)?,
        endpoint: is_current.then(|| ids::endpoint_ref(tx, details.endpoint.id.clone())),
        declared_id: details.endpoint.declared_id.clone(),
        status: progress.status,
        event_type: event_type(&details.headers, event.map(Json::trusted)),
        provider_event_id: details.external_id.clone(),
        external_delivery_id: details.external_id.as_ref().unwrap_or(&details.body_hash).clone(),
        is_test: false,
        copies: delivery.copies,
        replayed_from: details.replayed_from.clone(),
        waiter_id: details.waiter_id.clone(),
        written_by: details.written_by,
        created_at: Date(delivery.created_at),
        processed_at: (!progress.is_open())
            .then(|| processed_at(tx, delivery, waiters))
            .transpose()?,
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
            let error = unheard::error(tx, &callback)?.or(callback.round.last_error);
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
