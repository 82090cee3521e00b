//! A group's side: recording its members' reports, and ending it, exactly once.

use super::tell;
use crate::base::error::Result;
use crate::base::limits::MEMBERS_GRACE_MS;
use crate::endpoint::room::members;
use crate::endpoint::store::groups::{self, Group};
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::store::{Tx, unless_unreadable};
use crate::endpoint::waiters::end;
use crate::endpoint::waiters::settle::Settlement;
use crate::model::api::{Cancellation, MemberStatus, WaiterId};
use crate::model::messages::endpoint::{MemberState, News};
use crate::model::status::WaiterStatus;

/// A member's first ending stands. Says how many members' worth of work ending the group took.
pub fn record(tx: &mut Tx, id: &WaiterId, states: &[MemberState]) -> Result<usize> {
    let seq = tx.settings.id_key.get()?.open_waiter(&id.0)?.1.seq;
    let Some(mut group) = groups::find(tx.db, seq)?.filter(|it| it.id == *id) else { return Ok(0) };
    let positions: Vec<_> = states.iter().map(|it| it.position).collect();
    let mut open = groups::open_among(tx.db, seq, &positions)?;
    for state in states {
        group.expires_at = group.expires_at.max(state.expires_at);
        let Some(was_heard) = open.remove(&state.position) else { continue };
        if !was_heard {
            group.unheard = group.unheard.saturating_sub(1);
            group.joined_at = group.joined_at.map(|_| tx.now);
        }
        group.ended += usize::from(state.status != MemberStatus::Waiting);
        group.resumed += usize::from(state.status == MemberStatus::Resumed);
        group.timed_out += usize::from(state.status == MemberStatus::TimedOut);
        groups::save_member(tx.db, seq, state, group.ended)?;
    }
    groups::save(tx.db, seq, &group)?;
    tx.volatile.settled.push(seq);
    end_if_decided(tx, seq, &group)
}

/// Says how many members' worth of work it took.
pub fn end_if_decided(tx: &mut Tx, seq: i64, group: &Group) -> Result<usize> {
    let Some(status) = verdict(group) else { return Ok(0) };
    match unless_unreadable(waiters::find(tx.db, seq))? {
        Some(Some(waiter)) if waiter.is_waiting() => {
            finish(tx, &waiter, group, status).map(|()| group.size)
        }
        Some(_) => Ok(0),
        // It is set aside until a release that can read it is deployed.
        None => members::check_group_at(tx, seq, tx.now + MEMBERS_GRACE_MS).map(|()| 0),
    }
}

/// None until every member has reported, since one that has not may have been the first to end.
fn verdict(group: &Group) -> Option<WaiterStatus> {
    let waiting = group.size.saturating_sub(group.ended);
    match group.wait_for.needed(group.size) {
        _ if group.unheard > 0 => None,
        None => (waiting == 0).then_some(WaiterStatus::Resumed),
        Some(needed) if group.resumed >= needed => Some(WaiterStatus::Resumed),
        Some(needed) if group.resumed + waiting >= needed => None,
        Some(_) if group.timed_out > 0 => Some(WaiterStatus::TimedOut),
        Some(_) => Some(WaiterStatus::Cancelled),
    }
}

/// Cancels a waiter of either kind.
pub fn cancel(tx: &mut Tx, waiter: Waiter) -> Result<Cancellation> {
    if !(waiter.is_group() && waiter.is_waiting()) {
        return end::cancel(tx, waiter);
    }
    let group = groups::get(tx.db, waiter.seq)?;
    finish(tx, &waiter, &group, WaiterStatus::Cancelled).map(|()| Cancellation::CANCELLED)
}

fn finish(tx: &mut Tx, waiter: &Waiter, group: &Group, status: WaiterStatus) -> Result<()> {
    if status == WaiterStatus::Resumed {
        let count = group.wait_for.needed(group.size).unwrap_or(group.size);
        groups::fix_output(tx.db, waiter.seq, count)?;
    }
    Settlement::of_group(status).settle_one(tx, waiter.as_live())?;
    groups::save_deadline(tx.db, waiter.seq, group.expires_at)?;
    let rest = groups::members(tx.db, waiter.seq)?.into_iter().filter(|it| it.may_be_waiting());
    tell::members(tx, &group.id, rest.map(|it| it.seat), |seats| News::End(seats, group.rest))?;
    members::check_group_at(tx, waiter.seq, tx.now + MEMBERS_GRACE_MS)
}
