//! One slice of a walk through the history: ended waiters and deliveries together, oldest first.

use super::holds::{Rules, Ruling};
use super::retention::Retention;
use super::{limit, lookback_keys, members, remove, results};
use crate::base::error::Result;
use crate::base::limits::{
    EVICTION_BYTES, EVICTION_RECORDS, OLD_KEYS_LAST_PERCENT, VERY_SHORT_PERCENT,
};
use crate::base::sql::FAR;
use crate::endpoint::store::eviction::Cursor;
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::store::{
    Tx, callbacks, deliveries, old_keys, stream_events, unless_unreadable,
};

/// The work of one record, as the bytes that would take as long to remove.
const RECORD_BYTES: usize = EVICTION_BYTES / EVICTION_RECORDS;
/// The work of one callback.
const CALLBACK_BYTES: usize = RECORD_BYTES / 4;
/// The work of a row that SQLite only passes over.
const SCANNED_BYTES: usize = RECORD_BYTES / 32;

/// A record's place in the history. Of one moment, waiters come first: they hold their deliveries.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Record {
    time: i64,
    kind: Kind,
    seq: i64,
    /// The waiter that a delivery names. No index leads to it, so it is met here, just before.
    first_resumed: Option<i64>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Waiter,
    Delivery,
}

/// What a slice came to.
#[derive(Default)]
pub struct Walked {
    pub removed: usize,
    /// Of those, how many before their retention was over.
    pub early: i64,
    pub held: i64,
    /// The time of the record that it stopped at. `None`: there is none left.
    pub next: Option<i64>,
    visited: usize,
    bytes: usize,
}

/// Where a walk ends.
#[derive(Clone, Copy)]
pub enum End {
    /// At the first record that neither age nor a shortage of room reaches.
    Cutoff,
    At(Cursor),
}

pub fn slice(tx: &mut Tx, cursor: &mut Cursor, end: End) -> Result<Walked> {
    let retention = Retention::of(tx.settings);
    // A second walk that age calls for must see the young records too, to learn when they are due.
    let is_finishing =
        matches!(end, End::At(_)) && tx.state.counters.eviction.is_overdue(tx.now, retention.ms);
    // The oldest are behind the front, which therefore joins in only if the second walk lags.
    let very_short_percent = match end {
        End::At(_) => VERY_SHORT_PERCENT,
        End::Cutoff => OLD_KEYS_LAST_PERCENT,
    };
    let mut walked = Walked::default();
    for record in upcoming(tx, *cursor, end)? {
        let is_short_of_room = limit::is_still_short(tx)?;
        let is_very_short = is_short_of_room && tx.is_past(very_short_percent)?;
        let rules = Rules { retention, now: tx.now, is_short_of_room, is_very_short };
        let is_in_reach = rules.is_short_of_room || record.time <= retention.cutoff(tx.now);
        if walked.visited >= EVICTION_RECORDS
            || walked.bytes >= EVICTION_BYTES
            || !(is_in_reach || is_finishing)
        {
            walked.next = Some(record.time);
            break;
        }
        let (waiter, delivery, place) = match record.kind {
            Kind::Waiter => (Some(record.seq), None, (record.time, record.seq)),
            // It has no place among its moment's other waiters, which have all been passed.
            Kind::Delivery => (record.first_resumed, Some(record.seq), (record.time, 0)),
        };
        if let Some(seq) = waiter {
            (cursor.settled_at, cursor.waiter) = place.max((cursor.settled_at, cursor.waiter));
            let passed = cursor.delivery.max(tx.state.counters.eviction.front.delivery);
            let held_until = evict_waiter(tx, seq, passed, rules, &mut walked);
            note_visit(tx, held_until, retention, &mut walked)?;
        }
        if let Some(seq) = delivery {
            cursor.delivery = seq;
            let held_until = evict_delivery(tx, seq, rules, &mut walked);
            note_visit(tx, held_until, retention, &mut walked)?;
        }
    }
    Ok(walked)
}

fn note_visit(
    tx: &mut Tx,
    held_until: Result<Option<i64>>,
    retention: Retention,
    walked: &mut Walked,
) -> Result<()> {
    walked.visited += 1;
    // What a record that cannot be read needs is unknown, so it stays until another release.
    if let Some(until) = unless_unreadable(held_until)?.unwrap_or(Some(FAR)) {
        walked.held += 1;
        note_held(tx, until, retention);
    }
    Ok(())
}

fn note_held(tx: &mut Tx, until: i64, retention: Retention) {
    if until < FAR {
        tx.state.counters.eviction.note_released(retention.soon(tx.now).max(until - retention.ms));
    }
}

/// One more than a slice takes, so that it knows what comes next.
fn upcoming(tx: &Tx, after: Cursor, end: End) -> Result<Vec<Record>> {
    let count = EVICTION_RECORDS + 1;
    let last = match end {
        End::Cutoff => Cursor { settled_at: FAR, waiter: FAR, delivery: FAR },
        End::At(cursor) => cursor,
    };
    let waiters = waiters::settled(tx.db, (after.settled_at, after.waiter), count)?.into_iter();
    let waiters = waiters.filter(|place| *place <= (last.settled_at, last.waiter));
    let deliveries = deliveries::places(tx.db, after.delivery + 1..last.delivery + 1, count)?;
    let waiter = |(time, seq)| Record { time, kind: Kind::Waiter, seq, first_resumed: None };
    let delivery =
        |(time, seq, first_resumed)| Record { time, kind: Kind::Delivery, seq, first_resumed };
    let mut records: Vec<_> =
        waiters.map(waiter).chain(deliveries.into_iter().map(delivery)).collect();
    records.sort_unstable();
    Ok(records)
}

/// Until when it is held, or `None` if it is gone, as for the next. Its deliveries are tried too,
/// if they are among those which have been `passed`.
fn evict_waiter(
    tx: &mut Tx,
    seq: i64,
    passed: i64,
    rules: Rules,
    walked: &mut Walked,
) -> Result<Option<i64>> {
    if let Some(until) = members::held_until(tx, seq)? {
        return Ok(Some(until));
    }
    let waiter = waiters::get(tx.db, seq)?;
    let its_callbacks = callbacks::among(tx.db, &waiter.callbacks())?;
    let settled_at = waiter.settled_at.unwrap_or(tx.now);
    let (taken, events) = (taken_by(tx, &waiter)?, results::event_callbacks(tx, &waiter)?);
    walked.bytes += (taken.len().saturating_sub(1) + events.count) * SCANNED_BYTES;
    match rules.for_waiter(&waiter, &its_callbacks, &events) {
        Ruling::HeldUntil(until) => return Ok(Some(until)),
        Ruling::Aged => {}
        Ruling::Early => {
            walked.early += 1;
            // For as long as the waiter would have stayed, so that a retried run is told.
            let until = (settled_at + rules.retention.ms).min(FAR);
            if old_keys::keep_of_waiter(tx.db, seq, tx.now, until)? {
                tx.state.counters.eviction.note_key(until);
            }
        }
    }
    remove::waiter(tx, &waiter, its_callbacks)?;
    tx.state.counters.eviction.note_dropped(settled_at);
    walked.removed += 1;
    walked.bytes += events.count * CALLBACK_BYTES;
    for (count, seq) in taken.into_iter().take_while(|seq| *seq <= passed).enumerate() {
        if count > 0 && walked.bytes >= EVICTION_BYTES {
            leave_to_second_walk(tx, rules);
            break;
        }
        if let Some(until) = unless_unreadable(evict_delivery(tx, seq, rules, walked))?.flatten() {
            note_held(tx, until, rules.retention);
        }
        walked.bytes += count.min(1) * RECORD_BYTES;
    }
    Ok(None)
}

/// The deliveries that a waiter holds, oldest first.
fn taken_by(tx: &Tx, waiter: &Waiter) -> Result<Vec<i64>> {
    if waiter.stream.is_none() {
        return Ok(Vec::from_iter(waiter.delivery));
    }
    Ok(stream_events::after(tx.db, waiter.seq, 0)?.iter().map(|event| event.delivery).collect())
}

/// For the deliveries of a stream that has more than a slice takes. If room is short, it is due now.
fn leave_to_second_walk(tx: &mut Tx, Rules { retention, now, is_short_of_room, .. }: Rules) {
    let since = if is_short_of_room { now - retention.ms } else { retention.soon(now) };
    tx.state.counters.eviction.note_released(since);
}

fn evict_delivery(tx: &mut Tx, seq: i64, rules: Rules, walked: &mut Walked) -> Result<Option<i64>> {
    if tx.state.is_fanning_out(seq) {
        return Ok(Some(tx.now));
    }
    let Some(delivery) = deliveries::find(tx.db, seq)? else { return Ok(None) };
    let has_waiter = delivery.matched > 0 && waiters::any_has_taken(tx.db, seq)?;
    let its_callbacks = callbacks::among(tx.db, &delivery.details.callbacks())?;
    let counters = &mut tx.state.counters;
    let lookback_lacks = match rules.for_delivery(&delivery, &its_callbacks, has_waiter) {
        Ruling::HeldUntil(until) => return Ok(Some(until)),
        Ruling::Aged => &mut counters.dropped_through,
        Ruling::Early => {
            walked.early += 1;
            &mut counters.evicted_through
        }
    };
    let is_arrival = delivery.own_url_of.is_none() && delivery.replay_of.is_none();
    if is_arrival && seq >= tx.state.parsed.config.first_delivery {
        *lookback_lacks = Some(delivery.created_at).max(*lookback_lacks);
    }
    counters.eviction.note_dropped(delivery.created_at);
    lookback_keys::note_dropped(tx, delivery.created_at);
    remove::delivery(tx, &delivery)?;
    walked.removed += 1;
    walked.bytes += delivery.size + its_callbacks.len() * CALLBACK_BYTES;
    Ok(None)
}
