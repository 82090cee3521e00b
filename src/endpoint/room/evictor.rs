//! When the history is walked, and when old keys go.
//!
//! The front cursor only moves forwards, so a record costs one visit however much is stored. What
//! it has to leave is found by a second walk behind it, made when one of those records may be due,
//! and now and then while room is short.

use serde_json::json;

use super::retention::Retention;
use super::walk::{self, End};
use super::{limit, lookback_keys, remove};
use crate::base::error::Result;
use crate::base::limits::{
    EVICTION_RECORDS, FULL_PERCENT, MINUTE_MS, OLD_KEY_BYTES, OLD_KEYS_LAST_PERCENT,
    OLD_KEYS_PERCENT, SECOND_MS, SHORT_PERCENT, SLICE_ROWS,
};
use crate::base::runtime::Host;
use crate::base::sql::FAR;
use crate::base::time::earliest;
use crate::endpoint::store::eviction::SecondWalk;
use crate::endpoint::store::{State, Store, Tx, old_keys};

/// How long the evictor rests when room is short and it has found nothing more to take.
const STUCK_REST_MS: i64 = SECOND_MS;
/// A little short of full, since a request may write something before it is checked for room.
const CATCH_UP_PERCENT: i64 = FULL_PERCENT - 2;
/// Early events and retried reads need about this much history. Old keys halve their share for it.
const RECENT_HISTORY_MS: i64 = 10 * MINUTE_MS;
/// On a full endpoint, a second walk is due once so small a part of what it left may be free.
const HELD_PER_ENDED_CALLBACK: i64 = 100;
/// A second walk rests a millisecond for so many records that it left: a tenth of the time, or so.
const HELD_PER_MS_OF_REST: i64 = 2;

/// A waiter was erased, or released by its group. That may free a record behind the front.
pub fn note_hold_ended(tx: &mut Tx) {
    let eviction = &mut tx.state.counters.eviction;
    if eviction.held > 0 {
        eviction.note_released(Retention::of(tx.settings).soon(tx.now));
    }
}

/// Called for callbacks that are no longer pending, and so may have been holding records.
pub fn note_ended_callbacks(tx: &mut Tx, count: usize) -> Result<()> {
    let held = tx.state.counters.eviction.held;
    if held > 0 && tx.volatile.room.is_short && tx.is_past(FULL_PERCENT)? {
        let room = &mut tx.volatile.room;
        room.ended_callbacks += count as i64;
        if room.ended_callbacks * HELD_PER_ENDED_CALLBACK >= held {
            (room.ended_callbacks, room.second_walk_rests_until) = (0, 0);
        }
    }
    Ok(())
}

/// When the next slice is due.
pub fn due(state: &State, store: &Store) -> Option<i64> {
    let (retention, eviction) = (Retention::of(&store.settings), &state.counters.eviction);
    let oldest = earliest([state.counters.unswept_since, eviction.released_since]);
    let keys_expire = eviction.keys_expire_at.map(|at| at + retention.rest_ms());
    let keys_are_useless = eviction.keys_expire_at.filter(|_| !state.parsed.config.exists());
    let due = earliest([
        oldest.map(|since| since + retention.ms),
        keys_expire,
        keys_are_useless.map(|_| 0),
        due_for_room(state, store),
    ]);
    due.filter(|at| *at < FAR)
}

fn due_for_room(state: &State, store: &Store) -> Option<i64> {
    let room = &store.volatile.room;
    if !room.is_short && !store.is_past(SHORT_PERCENT).unwrap_or(false) {
        return None;
    }
    let Some(stuck) = room.stuck else { return Some(0) };
    let eviction = &state.counters.eviction;
    // Only a write can add to what may go, or release what was held. An idle endpoint sleeps.
    let front =
        store.volatile.has_written_since(stuck.transaction).then_some(stuck.at + STUCK_REST_MS);
    let behind = match eviction.second_walk {
        Some(_) => Some(0),
        None => (eviction.held > 0 && store.volatile.has_written_since(room.second_walk_began_in))
            .then_some(room.second_walk_rests_until),
    };
    earliest([front, behind])
}

/// One slice, for the alarm.
pub fn slice(tx: &mut Tx) -> Result<()> {
    limit::begin_slice(tx)?;
    // What is behind the front is older, so the front waits for as long as that yields enough.
    if walk_behind(tx)? < EVICTION_RECORDS / 2 {
        walk_front(tx)?;
    }
    Ok(())
}

/// A slice in a request's own time. It is needed only if the alarm has fallen so far behind that
/// the request would be refused while there is history to drop.
pub fn catch_up(store: &mut Store, host: &dyn Host) {
    let stuck = store.volatile.room.stuck;
    let may_help = stuck.is_none_or(|it| store.volatile.has_written_since(it.transaction));
    if may_help && store.is_past(CATCH_UP_PERCENT) == Ok(true) {
        let walked =
            store.transact(host, |tx| limit::begin_slice(tx).and_then(|()| walk_front(tx)));
        // The request goes on all the same: it may resume a waiter, and need no more room.
        if let Err(error) = walked {
            store.volatile.logs.error(host, "internal_error", &error);
        }
    }
}

/// How many records it removed.
fn walk_behind(tx: &mut Tx) -> Result<usize> {
    let (eviction, room) = (&mut tx.state.counters.eviction, &mut tx.volatile.room);
    let is_for_room = room.is_short
        && eviction.held > 0
        && (eviction.second_walk.is_some() || tx.now >= room.second_walk_rests_until);
    if !is_for_room && !eviction.is_overdue(tx.now, Retention::of(tx.settings).ms) {
        return Ok(0);
    }
    if eviction.second_walk.is_none() {
        room.second_walk_began_in = tx.volatile.transactions;
    }
    let mut cursor = eviction.second_walk.get_or_insert_with(SecondWalk::default).cursor;
    let front = eviction.front;
    let walked = walk::slice(tx, &mut cursor, End::At(front))?;
    let eviction = &mut tx.state.counters.eviction;
    let so_far = eviction.second_walk.take().unwrap_or_default();
    let so_far = SecondWalk { cursor, held: so_far.held + walked.held, ..so_far };
    if walked.next.is_some() {
        eviction.second_walk = Some(so_far);
    } else {
        (eviction.held, eviction.released_since) = (so_far.held, so_far.released_since);
        let rest_ms = STUCK_REST_MS.max(so_far.held / HELD_PER_MS_OF_REST);
        tx.volatile.room.second_walk_rests_until = tx.now + rest_ms;
    }
    report(tx, walked.early);
    Ok(walked.removed)
}

fn walk_front(tx: &mut Tx) -> Result<()> {
    let is_for_age_alone = !tx.volatile.room.is_short;
    let mut dropped_keys = drop_old_keys(tx, false)?;
    let mut lookback_keys_seen = lookback_keys::drop_for_room(tx, false)?;
    let mut front = tx.state.counters.eviction.front;
    let walked = walk::slice(tx, &mut front, End::Cutoff)?;
    let counters = &mut tx.state.counters;
    (counters.eviction.front, counters.unswept_since) = (front, walked.next);
    counters.eviction.held += walked.held;
    report(tx, walked.early);
    if walked.next.is_none() {
        lookback_keys_seen += lookback_keys::drop_for_room(tx, true)?;
        dropped_keys += drop_old_keys(tx, true)?;
    }
    let has_more = dropped_keys + lookback_keys_seen > 0 || walked.next.is_some();
    limit::note_progress(tx, has_more, dropped_keys + walked.removed > 0)?;
    let cutoff = Retention::of(tx.settings).cutoff(tx.now);
    // An only shape slows nothing, and stays for the next wait.
    if is_for_age_alone && walked.next.is_none_or(|time| time > cutoff) && tx.state.shapes.len() > 1
    {
        remove::unused_shapes(tx)?;
    }
    Ok(())
}

/// Those that have expired go, and others only for room: when they have more than their share of
/// it, so that some history always stays, or when `is_all_that_is_left` and room is nearly gone.
fn drop_old_keys(tx: &mut Tx, is_all_that_is_left: bool) -> Result<usize> {
    let Some(expire_at) = tx.state.counters.eviction.keys_expire_at else { return Ok(0) };
    let for_room = if !tx.volatile.room.is_short {
        0
    } else if is_all_that_is_left {
        let excess = tx.db.used_bytes() - tx.storage_limit()? * OLD_KEYS_LAST_PERCENT / 100;
        (excess + OLD_KEY_BYTES - 1) / OLD_KEY_BYTES
    } else {
        let oldest = tx.state.counters.unswept_since.unwrap_or(tx.now);
        let is_history_short = oldest > tx.now - RECENT_HISTORY_MS;
        let share = if is_history_short { OLD_KEYS_PERCENT / 2 } else { OLD_KEYS_PERCENT };
        old_keys::count(tx.db)? - tx.storage_limit()? * share / 100 / OLD_KEY_BYTES
    };
    // A key is scoped to its endpoint, and means nothing to a later one.
    let expired_by = if tx.config().exists() { tx.now } else { FAR };
    if for_room <= 0 && expire_at > expired_by {
        return Ok(0);
    }
    let oldest = old_keys::oldest(tx.db, SLICE_ROWS + 1)?;
    let goes = |(count, (_, until)): &(i64, &(i64, i64))| *count < for_room || *until <= expired_by;
    let going: Vec<_> = (0..).zip(&oldest).take(SLICE_ROWS).take_while(goes).collect();
    if let Some((_, (last, _))) = going.last() {
        old_keys::delete_through(tx.db, *last)?;
    }
    tx.state.counters.eviction.keys_expire_at = oldest.get(going.len()).map(|(_, until)| *until);
    let early = going.iter().filter(|(_, (_, until))| *until > expired_by).count();
    if early > 0 {
        tx.warn("keys_shed", early as i64, json!({}));
    }
    Ok(going.len())
}

fn report(tx: &mut Tx, early: i64) {
    if early > 0 {
        tx.warn("deliveries_shed", early, json!({}));
    }
}
