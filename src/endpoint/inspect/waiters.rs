//! How the API shows waiters.

use super::{callbacks, page, streams};
use crate::base::error::Result;
use crate::base::exact_alloc;
use crate::base::limits::GROUPS_PER_MEMBER;
use crate::base::sql::FAR;
use crate::endpoint::ids;
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::store::{Table, Tx, groups, memberships, unless_unreadable};
use crate::endpoint::waiters::end;
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::model::access::Scope;
use crate::model::api::{
    self, Always, AnyResult, Date, GroupOutput, GroupResult, GroupSummary, Member, MemberStatus,
    Output, WaitResult, WaiterError, WaiterSummary,
};
use crate::model::messages::endpoint::{Listed, Window};
use crate::model::status::WaiterStatus;

/// The waiter with its result, as JSON.
pub fn whole(tx: &Tx, waiter: Waiter, origin: &str) -> Result<Vec<u8>> {
    let summary = summary(tx, &waiter, origin)?;
    let delivery = waiter.delivery.map(|seq| WholeDelivery::find(tx, seq)).transpose()?.flatten();
    let result = match (&delivery, waiter.delivery_id.clone()) {
        (Some(delivery), _) => {
            let output = Output { resolved_by: waiter.details.resolved_by, ..delivery.output()? };
            Some(WaitResult::Resumed { ok: Always, output })
        }
        (None, Some(id)) => Some(WaitResult::erased(id, summary.endpoint.clone())),
        (None, None) => {
            WaiterError::of(waiter.status).map(|error| WaitResult::Failed { ok: Always, error })
        }
    };
    let result = result.map(AnyResult::Plain).or(group_result(tx, &waiter)?.map(AnyResult::Group));
    let (members, member_of) = (members(tx, &waiter)?, member_of(tx, &waiter)?);
    let context = waiter.details.context;
    Ok(exact_alloc::to_vec(&api::Waiter { summary, context, result, members, member_of })?)
}

fn group_result(tx: &Tx, waiter: &Waiter) -> Result<Option<GroupResult>> {
    let has_one = waiter.is_group() && waiter.status == WaiterStatus::Resumed;
    let resumed = has_one.then(|| groups::output(tx.db, waiter.seq)).transpose()?;
    Ok(resumed.map(|resumed| GroupResult { ok: Always, output: GroupOutput { resumed } }))
}

fn members(tx: &Tx, waiter: &Waiter) -> Result<Option<Vec<Member>>> {
    let shown = |groups::Member { seat, status }| Member {
        id: seat.1,
        status: status.unwrap_or(MemberStatus::Waiting),
    };
    let members = waiter.is_group().then(|| groups::members(tx.db, waiter.seq)).transpose()?;
    Ok(members.map(|all| all.into_iter().map(shown).collect()))
}

fn member_of(tx: &Tx, waiter: &Waiter) -> Result<Option<Vec<api::WaiterId>>> {
    if !tx.state.counters.groups.has_had_members {
        return Ok(None);
    }
    let mut seen = Vec::new();
    for membership in memberships::of_waiter(tx.db, waiter.seq, GROUPS_PER_MEMBER)? {
        seen.extend(may_name(tx, &membership.group)?.then_some(membership.group));
    }
    Ok((!seen.is_empty()).then_some(seen))
}

/// Whether the group is known to be in the caller's scope. Only a group's own endpoint can know.
pub(super) fn may_name(tx: &Tx, group: &api::WaiterId) -> Result<bool> {
    if tx.view.access.scope == Scope::All {
        return Ok(true);
    }
    let (home, row) = tx.settings.id_key.get()?.open_waiter(&group.0)?;
    if home != tx.state.parsed.object {
        return Ok(false);
    }
    let found = unless_unreadable(waiters::find(tx.db, row.seq))?.flatten();
    Ok(found.is_some_and(|it| row.has_nonce(&it.nonce) && tx.view.sees(&it)))
}

/// A waiter with any of the `tags` is listed, from row `first` on.
pub fn list(
    tx: &mut Tx,
    first: i64,
    statuses: &[String],
    tags: &[String],
    window: Window,
    origin: &str,
) -> Result<Vec<Listed>> {
    end::expire(tx)?;
    let span = page::span(tx, Table::Waiters, first..FAR, window)?;
    let found = waiters::page(tx.db, &span, statuses, tags)?;
    page::listed(tx, found, window, |seq| {
        let waiter = waiters::get(tx.db, seq)?;
        tx.view.sees(&waiter).then(|| summary(tx, &waiter, origin)).transpose()
    })
}

fn summary(tx: &Tx, waiter: &Waiter, origin: &str) -> Result<WaiterSummary> {
    let details = &waiter.details;
    let group = waiter.is_group().then(|| groups::get(tx.db, waiter.seq)).transpose()?;
    Ok(WaiterSummary {
        id: ids::waiter(tx, waiter)?,
        status: waiter.status,
        endpoint: ids::endpoint_ref(tx, details.endpoint_id.clone()),
        r#match: details.written_match.clone(),
        filter: details.written_filter.clone(),
        stream: streams::summary(tx, waiter)?,
        approval: details.approval.clone(),
        tags: details.tags.clone(),
        url: ids::waiter_url(tx, waiter, origin)?,
        created_at: Date(waiter.created_at),
        expires_at: Date(group.as_ref().map_or(waiter.expires_at, |it| it.expires_at)),
        settled_at: waiter.settled_at.map(Date),
        delivery_id: waiter.delivery_id.clone(),
        callbacks: callbacks::of_waiter(tx, waiter)?,
        group: group.map(|groups::Group { wait_for, rest, size, ended, resumed, .. }| {
            GroupSummary { wait_for, rest, size, ended, resumed }
        }),
    })
}
