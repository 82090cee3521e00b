//! Asking a group's members how they are doing, on whatever endpoints they are.

use std::collections::BTreeMap;

use serde_json::value::to_raw_value;

use crate::base::codec::RawJson;
use crate::base::error::Result;
use crate::base::limits::MEMBER_ENDPOINTS;
use crate::edge::context::RequestContext;
use crate::edge::objects::{Addressee, ask, pooled};
use crate::edge::runtime::EdgeRuntime;
use crate::model::access::Extent;
use crate::model::api::{Member, MemberStatus};
use crate::model::ids::is_group_nonce;
use crate::model::messages::endpoint::{Command, MemberStates, Seat};

/// Leaves out those whose endpoints do not answer, or are more than one request may ask.
pub async fn states(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    seats: impl IntoIterator<Item = Seat>,
    command: fn(Vec<Seat>) -> Command,
) -> Result<MemberStates> {
    let by_endpoint = Seat::by_endpoint(cx.settings.id_key.get()?, seats)?;
    let asked = by_endpoint.into_iter().take(MEMBER_ENDPOINTS).map(async |(object, seats)| {
        ask::<MemberStates>(cx, &Addressee::object(object), command(seats)).await
    });
    let answers = pooled(asked).await.into_iter().flatten();
    let (states, extents): (Vec<_>, Vec<_>) = answers.map(|it| (it.states, it.extent)).unzip();
    Ok(MemberStates { states: states.concat(), extent: Extent::of_all(extents) })
}

fn is_group(cx: &RequestContext<'_, impl EdgeRuntime>, id: &str) -> Result<bool> {
    Ok(is_group_nonce(&cx.settings.id_key.get()?.open_waiter(id)?.1.nonce))
}

/// A waiter as its object showed it, but with a group's `members` as they are now. Those that
/// outlast their group no longer report to it.
pub async fn refreshed(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    id: &str,
    waiter: Vec<u8>,
) -> Result<Vec<u8>> {
    if !is_group(cx, id)? {
        return Ok(waiter);
    }
    let mut fields: BTreeMap<String, RawJson> = serde_json::from_slice(&waiter)?;
    let has_ended = fields.get("settledAt").is_some_and(|at| at.get() != "null");
    let Some(field) = fields.get_mut("members").filter(|_| has_ended) else { return Ok(waiter) };
    let mut members: Vec<Member> = serde_json::from_str(field.get())?;
    let waiting = members.iter().enumerate().filter(|(_, it)| it.status == MemberStatus::Waiting);
    let seats: Vec<_> = waiting.map(|(position, it)| Seat(position, it.id.clone())).collect();
    for state in states(cx, seats, Command::Members).await?.states {
        if let Some(member) = members.get_mut(state.position) {
            member.status = state.status;
        }
    }
    *field = to_raw_value(&members)?;
    Ok(serde_json::to_vec(&fields)?)
}
