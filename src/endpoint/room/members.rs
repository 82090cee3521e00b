//! What groups mean for room: a member stays while its group needs it.

use crate::base::error::Result;
use crate::base::limits::JOINING_MS;
use crate::base::sql::FAR;
use crate::base::time::earliest;
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::store::{Tx, groups, memberships};

/// Whether some group needs this waiter, and so its event, to be kept.
pub fn is_needed(tx: &Tx, waiter: i64) -> Result<bool> {
    Ok(tx.state.counters.groups.has_had_members && memberships::is_needed(tx.db, waiter)?)
}

/// Keeps a waiter through the making of a group: until the notice to join it has arrived, and for
/// as long as the edge may repeat the create.
pub fn keep_while_joining(tx: &mut Tx, waiter: i64) -> Result<()> {
    tx.state.counters.groups.has_had_members = true;
    waiters::keep_until(tx.db, waiter, tx.now + JOINING_MS)
}

/// Until when groups have the waiter kept, if they do. One that is needed is looked at again when
/// its group releases it.
pub(super) fn held_until(tx: &Tx, waiter: i64) -> Result<Option<i64>> {
    if !tx.state.counters.groups.has_had_members {
        return Ok(None);
    }
    if is_needed(tx, waiter)? {
        return Ok(Some(FAR));
    }
    Ok(waiters::kept_until(tx.db, waiter)?.filter(|until| *until > tx.now))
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
