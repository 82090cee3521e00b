//! What groups mean for room: a member stays while its group needs it.

use crate::base::error::Result;
use crate::base::time::earliest;
use crate::endpoint::store::waiters::Waiter;
use crate::endpoint::store::{Tx, groups, memberships};

/// Whether some group needs this waiter, and so its event, to be kept.
pub fn is_needed(tx: &Tx, waiter: i64) -> Result<bool> {
    Ok(tx.state.counters.groups.has_had_members && memberships::is_needed(tx.db, waiter)?)
}

/// Sets when to see whether a group's members can be released.
pub fn check_group_at(tx: &mut Tx, group: i64, at: i64) -> Result<()> {
    let next = &mut tx.state.counters.groups.next_check;
    *next = earliest([*next, Some(at)]);
    groups::save_check(tx.db, group, Some(at))
}

/// The waiter is going. If it is a group, the alarm releases its members.
pub(super) fn note_removed(tx: &mut Tx, waiter: &Waiter) -> Result<()> {
    if tx.state.counters.groups.has_had_members {
        memberships::remove_all(tx.db, waiter.seq)?;
    }
    if waiter.is_group() { check_group_at(tx, waiter.seq, tx.now) } else { Ok(()) }
}
