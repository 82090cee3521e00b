//! A member's side: joining a group, saying how it is doing, and leaving.

use super::outcome;
use crate::base::error::Result;
use crate::base::limits::GROUPS_PER_MEMBER;
use crate::endpoint::room::{evictor, members, results};
use crate::endpoint::store::memberships::{self, Membership};
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::store::{Tx, groups, unless_unreadable, view};
use crate::endpoint::waiters::end;
use crate::model::access::Extent;
use crate::model::api::{MemberStatus, Rest, WaiterId};
use crate::model::messages::endpoint::{MemberState, MemberStates, Seat};
use crate::model::status::WaiterStatus;

/// The waiter as it is now. One that cannot be read is gone too, or it would hold up its group.
fn find(tx: &mut Tx, Seat(_, id): &Seat) -> Result<Option<Waiter>> {
    let (_, row) = tx.settings.id_key.get()?.open_waiter(&id.0)?;
    let found = unless_unreadable(waiters::find(tx.db, row.seq))?.flatten();
    let Some(waiter) = found.filter(|it| row.has_nonce(&it.nonce)) else { return Ok(None) };
    unless_unreadable(end::up_to_date(tx, waiter))
}

fn state(tx: &Tx, position: usize, waiter: Option<&Waiter>) -> Result<MemberState> {
    let gone =
        MemberState { position, status: MemberStatus::Gone, ended_at: 0, expires_at: 0, groups: 0 };
    let Some(waiter) = waiter else { return Ok(gone) };
    let expires_at = match waiter.is_group() {
        true => groups::get(tx.db, waiter.seq)?.expires_at,
        false => waiter.expires_at,
    };
    let ended_at = waiter.settled_at.unwrap_or(0);
    Ok(MemberState { status: waiter.status.into(), ended_at, expires_at, ..gone })
}

/// How each is doing, for the edge. It hands no result over. One that `is_joining` a group is kept
/// until it has: dropped before that, it would count as cancelled though it resumed.
pub fn states(tx: &mut Tx, seats: &[Seat], is_joining: bool) -> Result<MemberStates> {
    let mut extents = Vec::new();
    let state_of = |seat: &Seat| {
        let waiter = find(tx, seat)?.filter(|it| tx.view.sees(it));
        if let Some(waiter) = waiter.as_ref().filter(|_| is_joining) {
            members::keep_while_joining(tx, waiter.seq)?;
        }
        extents.extend(waiter.iter().map(|it| view::extent_of(it, tx.config())));
        let live = waiter.as_ref().filter(|it| it.is_waiting());
        let groups = live.map(|it| memberships::of_waiter(tx.db, it.seq, GROUPS_PER_MEMBER));
        let groups = groups.transpose()?.map_or(0, |it| it.len());
        Ok(MemberState { groups, ..state(tx, seat.0, waiter.as_ref())? })
    };
    let states = seats.iter().map(state_of).collect::<Result<_>>()?;
    Ok(MemberStates { states, extent: Extent::of_all(extents) })
}

/// Gives the first report, in the order in which the members ended.
pub fn join(tx: &mut Tx, group: &WaiterId, seats: &[Seat]) -> Result<Vec<MemberState>> {
    let (home, _) = tx.settings.id_key.get()?.open_waiter(&group.0)?;
    let mut states = Vec::new();
    for seat @ Seat(position, _) in seats {
        let waiter = find(tx, seat)?;
        if let Some(waiter) = &waiter {
            let (group, position) = (group.clone(), *position);
            let membership = Membership { group, home, position, has_cancelled: false };
            memberships::add(tx.db, waiter.seq, &membership)?;
            tx.state.counters.groups.has_had_members = true;
        }
        // Within a millisecond, the order of their deliveries is the order of commits.
        let order = waiter.as_ref().map(|it| (it.settled_at, it.delivery, it.seq));
        states.push((order, state(tx, *position, waiter.as_ref())?));
    }
    states.sort_by_key(|(order, _)| *order);
    Ok(states.into_iter().map(|(_, state)| state).collect())
}

/// The group has ended: a member that still waits is cancelled, or else leaves it. Says how many
/// members' worth of work it took to cancel those that are groups themselves.
pub fn leave(tx: &mut Tx, group: &WaiterId, seats: &[Seat], rest: Rest) -> Result<usize> {
    let mut work = 0;
    for seat in seats {
        let Some(waiter) = find(tx, seat)?.filter(Waiter::is_waiting) else { continue };
        let seq = waiter.seq;
        if rest == Rest::Keep {
            memberships::remove(tx.db, seq, group)?;
            continue;
        }
        if waiter.is_group() {
            work += groups::get(tx.db, seq)?.size;
        }
        outcome::cancel(tx, waiter)?;
        memberships::note_cancelled(tx.db, seq, group)?;
        // The group's run knows what became of it, and will never come to read it.
        results::note_read(tx, &waiters::get(tx.db, seq)?)?;
    }
    Ok(work)
}

/// The group's run is done with these. It has learned of any failure from the group itself.
pub fn release(tx: &mut Tx, group: &WaiterId, seats: &[Seat]) -> Result<()> {
    for seat in seats {
        let Some(waiter) = find(tx, seat)? else { continue };
        if memberships::remove(tx.db, waiter.seq, group)? {
            evictor::note_hold_ended(tx);
            if waiter.status != WaiterStatus::Resumed && waiter.targets.is_empty() {
                results::note_read(tx, &waiter)?;
            }
        }
    }
    Ok(())
}
