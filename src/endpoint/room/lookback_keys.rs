//! Deleting lookback's keys: by age, and early when room is short.
//!
//! Only stranded keys go early: those whose delivery is gone. A stored delivery keeps its keys,
//! which are small beside it, so that it can always be found.

use std::rc::Rc;

use crate::base::error::Result;
use crate::base::limits::{
    HOUR_MS, LOOKBACK_KEY_BYTES, LOOKBACK_KEYS_PERCENT, LOOKBACK_MS, LOOKBACK_SEARCH_MS,
    OLD_KEYS_LAST_PERCENT,
};
use crate::base::sql::FAR;
use crate::endpoint::store::lookback_keys::{self, Key};
use crate::endpoint::store::{State, Tx};

/// From the start of a key's hour until no search can reach any of that hour.
const KEPT_MS: i64 = HOUR_MS + LOOKBACK_MS + LOOKBACK_SEARCH_MS;
/// Keys that one slice looks at. They lie side by side, and SQLite does all of the work.
const SLICE_KEYS: i64 = 2_000;

pub fn next_expiry(state: &State) -> Option<i64> {
    state.oldest_lookback_hour.map(|began_at| began_at + KEPT_MS)
}

/// Deletes a slice of the oldest hour, if its time is up.
pub fn expire(tx: &mut Tx) -> Result<()> {
    let hour = tx.state.oldest_lookback_hour.filter(|began_at| began_at + KEPT_MS <= tx.now);
    let Some(hour) = hour else { return Ok(()) };
    let (start, end) = (Key::default(), Key::before_hour_of(hour + HOUR_MS));
    let last = lookback_keys::nth_after(tx.db, &start, SLICE_KEYS)?;
    let last = last.filter(|key| key.at < end.at).unwrap_or(end);
    delete_stranded(tx, &start, &last)?;
    lookback_keys::delete_through(tx.db, &last)?;
    tx.state.oldest_lookback_hour = lookback_keys::oldest_hour(tx.db)?;
    Ok(())
}

/// Counts the keys that a dropped delivery may have left. Its transaction saves the counters anyway.
pub(super) fn note_dropped(tx: &mut Tx, arrived_at: i64) {
    if tx.state.oldest_lookback_hour.is_some_and(|hour| hour <= arrived_at) {
        let keys = tx.state.lookback.shapes.len().max(1) as i64;
        tx.state.counters.stranded_keys += keys;
        tx.volatile.key_pass.stranded_since += keys;
    }
}

/// A slice of the stranded keys, oldest hour first, if they have more than their share of the room,
/// or if `is_all_that_is_left` and room is nearly gone. Says how many keys it looked at.
pub(super) fn drop_for_room(tx: &mut Tx, is_all_that_is_left: bool) -> Result<usize> {
    let stranded = tx.state.counters.stranded_keys;
    if !tx.volatile.room.is_short || stranded == 0 {
        return Ok(0);
    }
    let has_too_many = if is_all_that_is_left {
        tx.is_past(OLD_KEYS_LAST_PERCENT)?
    } else {
        stranded * LOOKBACK_KEY_BYTES > tx.storage_limit()? * LOOKBACK_KEYS_PERCENT / 100
    };
    if !has_too_many {
        return Ok(0);
    }
    let pass = &mut tx.volatile.key_pass;
    let start = pass.last.take().unwrap_or_else(|| {
        pass.stranded_since = 0;
        Key::default()
    });
    // A fraction at a time, so that a small endpoint does not forget them all at once.
    let count = (stranded / 8).clamp(SLICE_KEYS / 32, SLICE_KEYS);
    let last = lookback_keys::nth_after(tx.db, &start, count)?;
    let latest = delete_stranded(tx, &start, last.as_ref().unwrap_or(&Key::before_hour_of(FAR)))?;
    if last.is_none() {
        // The count was of keys that deliveries may have had. Those from before the pass are gone.
        let stranded = &mut tx.state.counters.stranded_keys;
        *stranded = tx.volatile.key_pass.stranded_since.min(*stranded);
    }
    tx.volatile.key_pass.last = last;
    // Later than that, it was retention that took the delivery, and lookback knows of it.
    let forgotten_through = latest.min(tx.state.counters.evicted_through);
    if forgotten_through > tx.state.lookback.forgotten_through {
        Rc::make_mut(&mut tx.state.lookback).forgotten_through = forgotten_through;
        lookback_keys::save_coverage(tx.db, &tx.state.lookback)?;
    }
    Ok(count as usize)
}

/// Says when the latest of their deliveries had arrived.
fn delete_stranded(tx: &mut Tx, after: &Key, last: &Key) -> Result<Option<i64>> {
    let (count, latest) = lookback_keys::delete_stranded(tx.db, after, last)?;
    tx.state.counters.stranded_keys = (tx.state.counters.stranded_keys - count).max(0);
    Ok(latest)
}
