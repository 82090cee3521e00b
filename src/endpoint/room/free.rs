//! Freeing the database of a deleted endpoint, once its last record has gone.

use crate::base::error::Result;
use crate::base::limits::HOUR_MS;
use crate::endpoint::store::config::Status;
use crate::endpoint::store::{State, Store, Table, Tx, paging};

/// The config remembers which tickets the registry has forgotten. By then no message that has one
/// of them is still on its way here.
const QUIET_MS: i64 = HOUR_MS;

pub fn due(state: &State, _: &Store) -> Option<i64> {
    let (config, counters) = (&state.parsed.config, &state.counters);
    let is_empty = counters.unswept_since.is_none()
        && counters.eviction.released_since.is_none()
        && counters.set_aside == 0
        // A first partition is how the others' records are found by name, so it stays.
        && config.kin.last_ever == 0
        && !has_group_work(state)
        && state.backfills.is_empty()
        && counters.reporting.is_none_or(|it| it.due_at.is_none());
    (config.status == Status::Absent && is_empty).then_some(quiet_from(state))
}

/// Nor is a summary still on its way to the registry, which would take it that the endpoint reports.
fn quiet_from(state: &State) -> i64 {
    let summarized_at = state.counters.reporting.map_or(0, |it| it.as_of);
    state.parsed.config.updated_at.max(summarized_at) + QUIET_MS
}

/// A group outlives its endpoint's deletion, and so does a member's report to one elsewhere.
fn has_group_work(state: &State) -> bool {
    state.counters.groups.stored > 0 || !state.owed_notices.is_empty()
}

/// The counters only say when to look. Nothing is freed unless the tables themselves are empty.
pub fn slice(tx: &mut Tx) -> Result<()> {
    let is_quiet = quiet_from(tx.state) <= tx.now && !has_group_work(tx.state);
    if tx.config().status != Status::Absent || !is_quiet {
        return Ok(());
    }
    for table in [Table::Waiters, Table::Deliveries, Table::Callbacks] {
        if paging::first_from(tx.db, table, 0)?.is_some() {
            tx.state.counters.eviction.note_released(tx.now);
            return Ok(());
        }
    }
    tx.state.is_to_be_freed = true;
    Ok(())
}
