//! Letting go of an ended group's members, once its run has no more use for them.
//!
//! A run reads the members after it has the group's result. So they are released a while after that
//! is handed over, or when the group is removed.

use super::{outcome, tell};
use crate::base::error::Result;
use crate::base::limits::{MEMBERS_GRACE_MS, MINUTE_MS, SLICE_ROWS};
use crate::endpoint::room::{members, results};
use crate::endpoint::store::groups::{self, Group, Phase};
use crate::endpoint::store::{Tx, callbacks, unless_unreadable, waiters};
use crate::model::messages::endpoint::News;

/// By then no copy of a `Join` is still on its way, to keep a member for good.
const JOINS_ARRIVE_MS: i64 = MINUTE_MS;

/// Checks one slice of the groups that are due.
pub fn slice(tx: &mut Tx) -> Result<()> {
    let mut work = 0;
    loop {
        let next = groups::next_check(tx.db)?;
        let Some((_, seq)) = next.filter(|(at, _)| *at <= tx.now && work < SLICE_ROWS) else {
            tx.state.counters.groups.next_check = next.map(|(at, _)| at);
            return Ok(());
        };
        let group = groups::get(tx.db, seq)?;
        work += group.size;
        groups::save_check(tx.db, seq, None)?;
        let again = unless_unreadable(check(tx, seq, group))?;
        if let Some(at) = again.unwrap_or(Some(tx.now + MEMBERS_GRACE_MS)) {
            members::check_group_at(tx, seq, at)?;
        }
    }
}

/// When to check it again, if that is needed.
fn check(tx: &mut Tx, seq: i64, group: Group) -> Result<Option<i64>> {
    let waiter = waiters::find(tx.db, seq)?;
    if let Some(waiter) = &waiter {
        let Some(settled_at) = waiter.settled_at else {
            return outcome::end_if_decided(tx, seq, &group).map(|_| None);
        };
        let its_callbacks = callbacks::among(tx.db, &waiter.callbacks())?;
        if !results::is_handed_over(waiter, &its_callbacks, &Default::default())
            || members::is_needed(tx, seq)?
        {
            return Ok(Some(tx.now + MEMBERS_GRACE_MS.max((tx.now - settled_at) / 4)));
        }
        if group.phase == Phase::Needed {
            groups::save(tx.db, seq, &Group { phase: Phase::HandedOver, ..group })?;
            return Ok(Some(tx.now + MEMBERS_GRACE_MS));
        }
    }
    if group.unheard > 0 || group.joined_at.is_some_and(|at| tx.now < at + JOINS_ARRIVE_MS) {
        return Ok(Some(tx.now + JOINS_ARRIVE_MS));
    }
    if group.phase != Phase::Released {
        let seats = groups::members(tx.db, seq)?.into_iter().map(|it| it.seat);
        tell::members(tx, &group.id, seats, News::Release)?;
    }
    if waiter.is_some() {
        groups::save(tx.db, seq, &Group { phase: Phase::Released, ..group })?;
    } else {
        groups::delete(tx.db, seq)?;
        tx.state.counters.groups.stored -= 1;
    }
    Ok(None)
}
