//! The route that creates a group. Every other route takes a group's id as a waiter's.

use std::collections::BTreeSet;

use data_encoding::HEXLOWER;
use serde::Deserialize;

use super::new_waiter::{check_labels, tags};
use super::waiters::search_pauses;
use crate::base::error::{Code, Error, Result};
use crate::base::input::Texts;
use crate::base::limits::{GROUP_MEMBERS, GROUPS_PER_MEMBER, MEMBER_ENDPOINTS, TIMEOUT_MAX_MS};
#[cfg(not(target_arch = "wasm32"))]
use crate::base::limits::{IDEMPOTENCY_KEY_CHARS, TAGS};
use crate::base::runtime::random;
use crate::edge::api::body::read_body;
use crate::edge::api::route::{Args, Reply};
use crate::edge::api::{members, targets};
use crate::edge::context::RequestContext;
use crate::edge::objects::{Addressee, ask, relay_listed};
use crate::edge::runtime::EdgeRuntime;
use crate::model::access::{Extent, Scope};
use crate::model::api::{CreatedWaiter, Date, MemberStatus, Rest, WaitFor, WaiterId};
use crate::model::ids::{IdKey, Kind};
use crate::model::messages::endpoint::{
    Command, CreatedGroup, MemberState, MemberStates, NewGroup, RawJson, Seat,
};
use crate::model::status::WaiterStatus;
use crate::model::target::TargetRequest;

/// How often a create asks whether every member has reported: for three seconds or so.
const FORMING_POLLS: usize = 22;

/// Which waiters to wait for, how many of them, and whom to tell.
#[derive(Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GroupRequest {
    /// Its members, on any endpoints. They may have ended, and may be groups.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(length(min = 1, max = GROUP_MEMBERS)))]
    waiters: Vec<WaiterId>,
    /// When it resumes.
    wait_for: WaitFor,
    /// `keep` leaves members waiting when the group ends. By default they are cancelled.
    rest: Option<Rest>,
    /// Whom to call when it ends. No endpoint's `resume` applies.
    resume: Option<TargetRequest>,
    /// Any JSON up to 4 KiB, echoed in the callback.
    context: Option<RawJson>,
    /// Words to find it by, which its callbacks carry.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(extend("maxItems" = TAGS)))]
    tags: Option<Texts>,
    /// A create that repeats this key answers the group that the first one made.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(length(max = IDEMPOTENCY_KEY_CHARS)))]
    idempotency_key: Option<String>,
}

pub async fn create(cx: &RequestContext<'_, impl EdgeRuntime>, _: Args) -> Reply {
    let mut group = read_body::<GroupRequest>(cx).await?.checked(cx)?;
    let seats = group.members.iter().enumerate().map(|(at, id)| Seat(at, id.clone()));
    let MemberStates { states, extent } =
        members::states(cx, seats, Command::FutureMembers).await?;
    group.refusal = states.iter().find_map(refusal);
    if states.len() == group.members.len() {
        group.expires_at = states.iter().map(|it| it.expires_at).max().unwrap_or(0);
        group.extent = extent;
    } else {
        group.expires_at = cx.runtime.now() + TIMEOUT_MAX_MS;
        group.refusal = group.refusal.or(refusal_of_unread(cx, &group.members, states.len())?);
    }
    let id_key = cx.settings.id_key.get()?;
    let home =
        Addressee::object(id_key.open_waiter(group.members.first().map_or("", |id| &id.0))?.0);
    let command = || Command::CreateGroup(Box::new(group.clone()));
    let mut created: CreatedGroup =
        serde_json::from_slice(&relay_listed(cx, home.clone(), command).await?)?;
    let is_cached = created.is_cached && !group.is_key_brief;
    // Members that have ended may have decided it, as its endpoint is about to learn.
    let may_be_decided = states.iter().any(|it| it.status != MemberStatus::Waiting);
    for ms in search_pauses().take(FORMING_POLLS) {
        if created.is_formed || created.status != WaiterStatus::Waiting || !may_be_decided {
            break;
        }
        cx.runtime.sleep(ms).await;
        let progress = Command::GroupProgress(id_key.open_waiter(&created.id.0)?.1);
        // The group exists, whether or not it can be asked again.
        created = ask(cx, &home, progress).await.unwrap_or(created);
    }
    let CreatedGroup { id, expires_at, status, .. } = created;
    let expires_at = Date(expires_at);
    let created =
        CreatedWaiter { id, url: None, expires_at, is_cached, status, searched_since: None };
    Ok(serde_json::to_vec(&created)?)
}

impl GroupRequest {
    fn checked(self, cx: &RequestContext<'_, impl EdgeRuntime>) -> Result<NewGroup> {
        let members = checked_members(cx.settings.id_key.get()?, &self.waiters)?;
        let size = members.len();
        if self.wait_for.needed(size).is_some_and(|needed| !(1..=size).contains(&needed)) {
            let problem = format!("must be from 1 to the number of waiters, which is {size}");
            return Err(Error::invalid("waitFor", problem));
        }
        check_labels(self.context.as_deref(), self.idempotency_key.as_deref())?;
        let resume = self.resume.map(|it| it.vetted("resume", cx.settings)).transpose()?;
        resume.iter().try_for_each(|target| targets::check(cx, target))?;
        Ok(NewGroup {
            members,
            wait_for: self.wait_for,
            rest: self.rest.unwrap_or_default(),
            tags: tags(self.tags.map(Texts::into_vec).unwrap_or_default())?,
            context: self.context,
            resume,
            is_key_brief: self.idempotency_key.is_none(),
            key: self.idempotency_key.unwrap_or_else(|| HEXLOWER.encode(&random::<16>(cx.runtime))),
            expires_at: 0,
            extent: Extent::default(),
            refusal: None,
        })
    }
}

fn checked_members(key: &IdKey, given: &[WaiterId]) -> Result<Vec<WaiterId>> {
    if !(1..=GROUP_MEMBERS).contains(&given.len()) {
        return Err(Error::invalid("waiters", format!("must have 1 to {GROUP_MEMBERS} ids")));
    }
    let mut seen = BTreeSet::new();
    let checked = |(position, id): (usize, &WaiterId)| {
        key.open(Kind::Waiter, &id.0).ok_or_else(|| missing(position))?;
        // An id opens in either case.
        let id = id.0.to_ascii_lowercase();
        match seen.insert(id.clone()) {
            true => Ok(WaiterId(id)),
            false => Err(Error::invalid(&format!("waiters[{position}]"), "is given twice")),
        }
    };
    given.iter().enumerate().map(checked).collect()
}

/// A member that could not be read is not being kept, and may be out of the key's scope. Only those
/// past the endpoints that one request can ask are taken on trust.
fn refusal_of_unread(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    members: &[WaiterId],
    read: usize,
) -> Result<Option<Error>> {
    let seats = members.iter().map(|id| Seat(0, id.clone()));
    let by_endpoint = Seat::by_endpoint(cx.settings.id_key.get()?, seats)?;
    if read < by_endpoint.values().take(MEMBER_ENDPOINTS).map(Vec::len).sum() {
        return Ok(Some(Error::unavailable("The endpoint of one of the waiters did not answer")));
    }
    let problem =
        format!("a key with a scope can group those of {MEMBER_ENDPOINTS} endpoints at most");
    Ok((*cx.scope() != Scope::All).then(|| Error::invalid("waiters", problem)))
}

fn missing(position: usize) -> Error {
    let error = Error::not_found("waiter");
    Error { message: format!("waiters[{position}]: {error}"), ..error }
}

fn refusal(&MemberState { position, status, groups, .. }: &MemberState) -> Option<Error> {
    if status == MemberStatus::Gone {
        return Some(missing(position));
    }
    (groups >= GROUPS_PER_MEMBER).then(|| {
        Code::TooManyTargets.error(format!(
            "waiters[{position}]: is in {GROUPS_PER_MEMBER} live groups already. Cancel some."
        ))
    })
}
