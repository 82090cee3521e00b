//! The members that hold a group up or made it fail, and the group that cancelled a member.

use crate::base::error::Result;
use crate::base::limits::GROUPS_PER_MEMBER;
use crate::endpoint::inspect::waiters::may_name;
use crate::endpoint::store::Tx;
use crate::endpoint::store::groups::{self, Member};
use crate::endpoint::store::memberships::{self, Membership};
use crate::endpoint::store::waiters::Waiter;
use crate::model::api::{Cause, MemberStatus, PlainCause, WaiterCause};
use crate::model::status::WaiterStatus;

/// The most members that are named. The edge asks each of them why.
const NAMED: usize = 5;

/// How far a group has got, as a sentence.
pub fn progress(tx: &Tx, waiter: &Waiter) -> Result<String> {
    let group = groups::get(tx.db, waiter.seq)?;
    let size = group.size;
    Ok(match group.wait_for.needed(size) {
        Some(needed) => {
            format!("Members resumed: {} of {size}, with {needed} needed.", group.resumed)
        }
        None => format!("Members ended: {} of {size}.", group.ended),
    })
}

/// Of a group that has not resumed. Members that have yet to report come first.
pub fn member_causes(tx: &Tx, waiter: &Waiter) -> Result<Vec<Cause>> {
    let mut members = groups::members(tx.db, waiter.seq)?;
    members.sort_by_key(|it| (it.status.is_some(), it.status != Some(MemberStatus::TimedOut)));
    let cause = |Member { seat, status }| {
        let (kind, what): (fn(WaiterCause) -> Cause, _) = match (waiter.is_waiting(), status) {
            (true, None) => (
                Cause::MemberUnheard,
                "has not reported, and the group cannot end until it has. Its endpoint is asked \
                 again until it answers.",
            ),
            (true, Some(MemberStatus::Waiting)) => (Cause::MemberWaiting, "holds the group up."),
            (false, Some(MemberStatus::TimedOut | MemberStatus::Cancelled)) => {
                (Cause::MemberFailed, "did not resume.")
            }
            (false, Some(MemberStatus::Gone)) => (Cause::MemberFailed, "was erased or purged."),
            _ => return None,
        };
        Some(kind(WaiterCause { message: format!("Member {} {what}", seat.1), waiter_id: seat.1 }))
    };
    Ok(members.into_iter().filter_map(cause).take(NAMED).collect())
}

pub fn cancelled_by_group(tx: &Tx, waiter: &Waiter) -> Result<Option<Cause>> {
    if waiter.status != WaiterStatus::Cancelled {
        return Ok(None);
    }
    let all = memberships::of_waiter(tx.db, waiter.seq, GROUPS_PER_MEMBER)?;
    let Some(Membership { group, .. }) = all.into_iter().find(|it| it.has_cancelled) else {
        return Ok(None);
    };
    let rest = "ended first. To let members go on waiting, give a group rest: \"keep\".";
    Ok(Some(match may_name(tx, &group)? {
        true => {
            let message = format!("Its group {group} {rest}");
            Cause::GroupEnded(WaiterCause { message, waiter_id: group })
        }
        false => Cause::Cancelled(PlainCause { message: format!("A group that it was in {rest}") }),
    }))
}
