//! The routes that create, read, wait on and end waiters.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::new_waiter::WaiterRequest;
use crate::base::error::{Code, Error, Result};
use crate::base::limits::{LONG_POLL_MS, LONG_POLLS, SECOND_MS};
use crate::base::runtime::random;
use crate::base::time::parse_duration;
use crate::edge::api::body::read_body;
use crate::edge::api::lookup::{endpoint, relay_about};
use crate::edge::api::merge::{self, List};
use crate::edge::api::query::{Parameter, Query};
use crate::edge::api::quota::request_grant;
use crate::edge::api::route::{Args, Reply};
use crate::edge::api::selection::Selection;
use crate::edge::api::{auth, members, targets};
use crate::edge::context::RequestContext;
use crate::edge::objects::{Addressee, ask};
use crate::edge::runtime::EdgeRuntime;
use crate::model::api::Role;
use crate::model::ids::{Kind, RowRef};
use crate::model::messages::directory::{Records, Survey};
use crate::model::messages::endpoint::{Command, Created, NewWaiter};
use crate::model::status::WaiterStatus;
use crate::model::target::TargetRequest;

pub const TAG: Parameter =
    Parameter::text("filter[tag]", "Tags, comma-separated. A waiter with any of them is listed.");
pub const WAIT: Parameter = Parameter::duration(
    "wait",
    "Hold the request until the waiter settles, for 60 seconds at most.",
);
pub const ENDED: Parameter = Parameter::text(
    "ended",
    "For a group, with `wait`: also answer once more than this many of its members have ended.",
);
pub const PEEK: Parameter = Parameter::text(
    "peek",
    "`true` if you are not the waiter's run. Its result then still counts as unread, and is kept.",
);
pub const AFTER_EVENT: Parameter =
    Parameter::text("after", "The `n` of the last event that you have. 0 by default.");
pub const WAIT_FOR_EVENT: Parameter = Parameter::duration(
    "wait",
    "Hold the request until there is such an event or the stream ends, for 60 seconds at most.",
);

/// Near the limit grants are small, and concurrent creates can use one up before we return.
const CREATE_ROUNDS: i64 = 50;
/// One to forget a deleted namesake's partitions, one to learn the new ones, and one to spare.
const ROUTINGS: usize = 3;
/// How often a create asks after its lookback: for nine minutes or so, within a request's calls.
const SEARCH_POLLS: usize = 600;

/// One more target for a waiter.
#[derive(Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct AttachRequest {
    /// Whom to call when it ends.
    resume: TargetRequest,
    /// A target that `resume` takes the place of, if the waiter is live and has it.
    replaces: Option<TargetRequest>,
}

pub async fn create(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let endpoint = endpoint(cx, &args.id)?;
    let mut request = read_body::<WaiterRequest>(cx).await?;
    if let Some(target) = request.check_resume.take() {
        targets::check(cx, &target.vetted("checkResume", cx.settings)?)?;
    }
    let mut waiter = Box::new(request.checked(cx.settings, endpoint.object)?);
    waiter.resume.iter().try_for_each(|target| targets::check(cx, target))?;
    let (mut grant, mut rounds, mut pauses) = (None, 0..CREATE_ROUNDS, search_pauses());
    let (mut to, mut routings) = (partition_for(cx, &endpoint, &waiter), 0..ROUTINGS);
    loop {
        let created = match ask(cx, &to, Command::create(waiter.clone(), grant)).await {
            Err(error) if is_astray(&error, &to) => {
                cx.whereabouts.learn(endpoint.object, error.partitions.as_deref());
                routings
                    .next()
                    .ok_or_else(|| Error::unavailable("The endpoint is being created"))?;
                // A grant, and a search, are one partition's.
                (to, grant, waiter.began_at) = (partition_for(cx, &endpoint, &waiter), None, None);
                continue;
            }
            created => created?,
        };
        match created {
            Created::Waiter(waiter) => return Ok(waiter.get().into()),
            Created::NeedsQuota { declared_id, live } => {
                let problem = "Too many creates are competing for the environment's last slots";
                let round = rounds.next().ok_or_else(|| Error::unavailable(problem))?;
                grant = Some(request_grant(cx, &declared_id, live, round).await?)
            }
            Created::Searching { began_at } => {
                let problem = "The lookback is still under way, and a repeat will take it up";
                cx.runtime.sleep(pauses.next().ok_or_else(|| Error::unavailable(problem))?).await;
                waiter.began_at = Some(began_at);
                auth::confirm(cx).await?;
            }
        }
    }
}

/// Where a waiter belongs, as far as this isolate knows. The object refuses one that does not.
fn partition_for(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    endpoint: &Addressee,
    waiter: &NewWaiter,
) -> Addressee {
    let Some(known) = cx.whereabouts.partitioning(endpoint.object) else { return endpoint.clone() };
    let partition = known.of_waiter(&waiter.expected, waiter.idempotency_key.as_deref());
    let any = || known.of_number(u32::from_le_bytes(random(cx.runtime)));
    endpoint.partition(partition.ok().flatten().unwrap_or_else(any))
}

/// Only the first partition can say that there is no such endpoint.
fn is_astray(error: &Error, to: &Addressee) -> bool {
    error.partitions.is_some()
        || error.code == Code::WebhookEndpointNotFound && to.partition_number() > 0
}

/// Each is a quarter longer than the last, so a search is answered soon after it ends.
pub fn search_pauses() -> impl Iterator<Item = i64> {
    std::iter::successors(Some(8), |ms| Some((ms + ms / 4).min(SECOND_MS))).take(SEARCH_POLLS)
}

pub async fn list_all(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    listed(cx, &Selection::of(cx, &args.query)?, &args.query, true).await
}

pub async fn list(cx: &RequestContext<'_, impl EdgeRuntime>, Args { id, query }: Args) -> Reply {
    listed(cx, &Selection::only(endpoint(cx, &id)?, &query)?, &query, false).await
}

async fn listed(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    selection: &Selection,
    query: &Query,
    even_if_deleted: bool,
) -> Reply {
    let statuses = query.statuses(WaiterStatus::NAMES)?;
    // A tag may itself hold a comma.
    let tags = [query.whole(&TAG), &query.list(&TAG)].concat();
    let command = |window| Command::Waiters {
        statuses: statuses.clone(),
        tags: tags.clone(),
        window,
        even_if_deleted,
    };
    let is_live = statuses == [WaiterStatus::Waiting.as_str()];
    let list = List::of(if is_live { Records::LiveWaiters } else { Records::Waiters });
    let mut page = merge::page(cx, selection, query, list, command).await?;
    if is_live && tags.is_empty() {
        let count = |survey: &Survey| survey.totals.live_waiters + survey.live_groups;
        merge::add_total(cx, selection, query, &mut page, count).await;
    }
    Ok(serde_json::to_vec(&page)?)
}

pub async fn get(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let ended = args.query.parsed(&ENDED, "a number of members", |text| text.parse().ok())?;
    let command = |waiter, hold_ms, is_peek| Command::Waiter { waiter, hold_ms, ended, is_peek };
    let waiter = read(cx, &args, ended, command).await?;
    // Boxed, so that a held poll does not carry its state.
    Box::pin(members::refreshed(cx, &args.id, waiter)).await
}

pub async fn events(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let number = |text: &str| text.parse::<u32>().ok().map(i64::from);
    let after = args.query.parsed(&AFTER_EVENT, "an event's n, or 0", number)?.unwrap_or(0);
    let command = |waiter, hold_ms, is_peek| Command::Events { waiter, after, hold_ms, is_peek };
    read(cx, &args, None, command).await
}

/// A read that takes `wait` and `peek`. `command` is given the waiter, and what they come to.
///
/// An issued key's poll is held a few seconds at a time, so that it ends if the key is deleted.
async fn read(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    args: &Args,
    ended: Option<usize>,
    command: impl Fn(RowRef, i64, bool) -> Command,
) -> Reply {
    let asked_ms = hold_ms(&args.query)?;
    let held = (asked_ms > 0).then(|| cx.runtime.long_polls().take(1, LONG_POLLS)).flatten();
    let until = cx.runtime.now() + if held.is_some() { asked_ms } else { 0 };
    let is_peek = args.query.flag(&PEEK)? || cx.role() == Some(Role::Read);
    loop {
        let trusted_ms = auth::confirm(cx).await?;
        let began_at = cx.runtime.now();
        let hold_ms = (until - began_at).clamp(0, trusted_ms);
        let command = |waiter| command(waiter, hold_ms, is_peek);
        let answer = relay_about(cx, Kind::Waiter, &args.id, command).await?;
        // An object that holds all the polls that it may answers at once.
        let was_held = cx.runtime.now() - began_at >= hold_ms / 2;
        if began_at + hold_ms >= until || !was_held || has_news(&answer, ended)? {
            return Ok(answer);
        }
    }
}

/// Whether a waiter, or a page of a stream, has what a poll waits for.
fn has_news(answer: &[u8], ended: Option<usize>) -> Result<bool> {
    #[derive(Deserialize)]
    struct Progress {
        status: WaiterStatus,
        #[serde(default)]
        data: Vec<IgnoredAny>,
        group: Option<Group>,
    }
    #[derive(Deserialize)]
    struct Group {
        ended: usize,
    }

    let Progress { status, data, group } = serde_json::from_slice(answer)?;
    let has_ending = group.zip(ended).is_some_and(|(group, known)| group.ended > known);
    Ok(status != WaiterStatus::Waiting || !data.is_empty() || has_ending)
}

pub async fn attach(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let is_held = hold_ms(&args.query)? > 0;
    let AttachRequest { resume, replaces } = read_body(cx).await?;
    let target = Box::new(resume.vetted("resume", cx.settings)?);
    targets::check(cx, &target)?;
    let replaces =
        replaces.map(|it| it.vetted("replaces", cx.settings).map(Box::new)).transpose()?;
    let attach =
        |waiter| Command::Attach { waiter, target: target.clone(), replaces: replaces.clone() };
    let waiter = relay_about(cx, Kind::Waiter, &args.id, attach).await?;
    if !is_held {
        return members::refreshed(cx, &args.id, waiter).await;
    }
    drop(waiter);
    get(cx, args).await
}

pub async fn cancel(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    relay_about(cx, Kind::Waiter, &args.id, Command::Cancel).await
}

pub async fn erase(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    relay_about(cx, Kind::Waiter, &args.id, Command::EraseWaiter).await
}

fn hold_ms(query: &Query) -> Result<i64> {
    let within_limit = |text: &str| parse_duration(text).filter(|ms| *ms <= LONG_POLL_MS);
    Ok(query.parsed(&WAIT, "a duration of at most 60s", within_limit)?.unwrap_or(0))
}
