//! Deleting lookback's keys: by age, and early when room is short.

use std::rc::Rc;

use crate::base::error::Result;
use crate::base::limits::{HOUR_MS, LOOKBACK_MS, LOOKBACK_SEARCH_MS, SLICE_ROWS};
use crate::endpoint::store::{State, Tx, lookback_keys};

/// When no search can reach the oldest hour any more.
pub fn next_expiry(state: &State) -> Option<i64> {
    state.oldest_lookback_hour.map(|began_at| began_at + HOUR_MS + LOOKBACK_MS + LOOKBACK_SEARCH_MS)
}

/// Deletes a slice of the oldest hour, if its time is up.
pub fn expire(tx: &mut Tx) -> Result<()> {
    let is_due = next_expiry(tx.state).is_some_and(|at| at <= tx.now);
    if let Some(hour) = tx.state.oldest_lookback_hour.filter(|_| is_due) {
        lookback_keys::delete_in_hour(tx.db, hour, SLICE_ROWS)?;
        tx.state.oldest_lookback_hour = lookback_keys::oldest_hour(tx.db)?;
    }
    Ok(())
}

/// Looks at the next `count` keys, oldest hour first, and deletes those whose delivery is gone.
/// A stored delivery keeps its keys, which are small beside it, so that it can always be found.
/// Says whether any keys are left to look at: after the last, it starts again.
pub fn drop_oldest(tx: &mut Tx, count: usize) -> Result<bool> {
    if tx.state.oldest_lookback_hour.is_none() {
        return Ok(false);
    }
    let keys = lookback_keys::following(tx.db, &tx.volatile.last_lookback_key, count)?;
    let last = keys.last().filter(|_| keys.len() == count).map(|(key, _)| key.clone());
    let mut latest = None;
    for (key, _) in keys.iter().filter(|(_, is_stored)| !is_stored) {
        lookback_keys::delete(tx.db, key)?;
        latest = latest.max(Some(key.at));
    }
    // Later than that, it was retention that took the delivery, and lookback knows of it.
    let forgotten_through = latest.min(tx.state.counters.evicted_through);
    if forgotten_through > tx.state.lookback.forgotten_through {
        Rc::make_mut(&mut tx.state.lookback).forgotten_through = forgotten_through;
        lookback_keys::save_coverage(tx.db, &tx.state.lookback)?;
    }
    let has_more = last.is_some();
    tx.volatile.last_lookback_key = last.unwrap_or_default();
    Ok(has_more)
}
