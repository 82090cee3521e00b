//! The routes that list callbacks, send them again and cancel them.

use serde::Deserialize;

use crate::base::error::Result;
use crate::base::input::Texts;
use crate::base::sql::FAR;
use crate::edge::api::body::read_body;
use crate::edge::api::bulk;
use crate::edge::api::lookup::{ENDPOINT, relay_about};
use crate::edge::api::merge::{self, List};
use crate::edge::api::paging::{AFTER, cursor, encode_cursor};
use crate::edge::api::query::{Parameter, Query, STATUS};
use crate::edge::api::route::{Args, Reply};
use crate::edge::api::selection::{Selection, TENANT};
use crate::edge::context::RequestContext;
use crate::edge::runtime::EdgeRuntime;
use crate::model::api::{CancelledCallbacks, Pagination, Redelivered};
use crate::model::ids::Kind;
use crate::model::messages::directory::{Need, RecordFilter, Records, Survey};
use crate::model::messages::endpoint::{CallbackFilter, CallbackSelection, Changed, Command};
use crate::model::status::CallbackStatus;

pub const DESTINATION: Parameter = Parameter::text(
    "filter[destination]",
    "A URL's origin, an engine's name, or `relay:` and a relay's.",
);

pub const DRY_RUN: Parameter =
    Parameter::text("dryRun", "`true` counts the callbacks, and changes nothing.");

/// Which callbacks to send again or cancel, besides those that the query names.
#[derive(Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RedeliverRequest {
    /// `pending`, `failed` or both.
    status: Option<Texts>,
    /// Declared or `wh_` ids.
    endpoint: Option<Texts>,
    /// Only the endpoints that have this `tenantId`.
    tenant_id: Option<String>,
    /// URLs' origins, or engines' names.
    destination: Option<Texts>,
    /// Count the callbacks, and change nothing.
    dry_run: Option<bool>,
}

/// A change to callbacks in bulk.
struct Change {
    /// Those that its filter may name.
    statuses: &'static [CallbackStatus],
    command: fn(CallbackSelection) -> Command,
    /// A command of its own, since an older object would ignore a flag and make the change.
    dry_run: fn(CallbackSelection) -> Command,
}

pub async fn list(cx: &RequestContext<'_, impl EdgeRuntime>, Args { query, .. }: Args) -> Reply {
    let filter = callback_filter(&query, CallbackStatus::NAMES)?;
    let command = |window| Command::Callbacks { filter: filter.clone(), window };
    let wants = |status: CallbackStatus| filter.statuses.iter().any(|it| it == status.as_str());
    let is_unaccepted = !filter.statuses.is_empty() && !wants(CallbackStatus::Accepted);
    let list =
        List::of(if is_unaccepted { Records::UnacceptedCallbacks } else { Records::Callbacks });
    let selection = Selection::of(cx, &query)?;
    let mut page = merge::page(cx, &selection, &query, list, command).await?;
    if is_unaccepted && filter.destinations.is_empty() {
        let count = |survey: &Survey| {
            let counts = [
                (CallbackStatus::Pending, survey.totals.pending_callbacks),
                (CallbackStatus::Failed, survey.totals.failed_callbacks),
                (CallbackStatus::Cancelled, survey.cancelled_callbacks),
            ];
            counts.into_iter().filter(|(status, _)| wants(*status)).map(|(_, count)| count).sum()
        };
        merge::add_total(cx, &selection, &query, &mut page, count).await;
    }
    Ok(serde_json::to_vec(&page)?)
}

/// Cancelled ones go again only if the filter names them.
const REDELIVER: Change = Change {
    statuses: &[CallbackStatus::Pending, CallbackStatus::Failed, CallbackStatus::Cancelled],
    command: Command::Redeliver,
    dry_run: Command::CountRedeliverable,
};

const CANCEL: Change = Change {
    statuses: &CallbackFilter::UNSENT,
    command: Command::CancelCallbacks,
    dry_run: Command::CountCancellable,
};

pub async fn redeliver(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let (redelivered, next) = change(cx, args.query, &REDELIVER).await?;
    Ok(serde_json::to_vec(&Redelivered::new(redelivered, next))?)
}

pub async fn cancel(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let (cancelled, next) = change(cx, args.query, &CANCEL).await?;
    let pagination = next.map(Pagination::onwards);
    Ok(serde_json::to_vec(&CancelledCallbacks { cancelled, pagination })?)
}

async fn change(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    mut query: Query,
    Change { statuses, command, dry_run: count }: &Change,
) -> Result<(usize, Option<String>)> {
    let RedeliverRequest { status, endpoint, tenant_id, destination, dry_run } =
        read_body(cx).await?;
    for (parameter, values) in
        [(&STATUS, status), (&ENDPOINT, endpoint), (&DESTINATION, destination)]
    {
        values.into_iter().for_each(|values| query.extend(parameter, values.into_vec()));
    }
    tenant_id.into_iter().for_each(|id| query.extend(&TENANT, [id]));
    query.refuse_blanks()?;
    let is_dry_run = query.flag(&DRY_RUN)? || dry_run == Some(true);
    let command = if is_dry_run { count } else { command };
    let filter = callback_filter(&query, &Vec::from_iter(statuses.iter().map(|it| it.as_str())))?;
    let selection = |seqs| CallbackSelection { filter: filter.clone(), seqs: Some(seqs) };
    let need = Need::Holding(RecordFilter::all(Records::UnacceptedCallbacks));
    bulk::change(cx, &Selection::of(cx, &query)?, &query, need, |seqs| command(selection(seqs)))
        .await
}

pub async fn redeliver_waiter(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    relay_about(cx, Kind::Waiter, &args.id, Command::RedeliverWaiter).await
}

pub async fn redeliver_delivery(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let from = cursor(&args.query, &AFTER)?.unwrap_or(0);
    let command = |delivery| Command::RedeliverDelivery { delivery, seqs: from..FAR };
    let answer = relay_about(cx, Kind::Delivery, &args.id, command).await?;
    Ok(serde_json::to_vec(&match serde_json::from_slice(&answer)? {
        Changed::All(count) => Redelivered::new(count, None),
        Changed::Some { count, left } => Redelivered::new(count, Some(encode_cursor(&left.start))),
    })?)
}

fn callback_filter(query: &Query, statuses: &[&str]) -> Result<CallbackFilter> {
    // A whole URL stands for its origin.
    let destination = |text: String| match url::Url::parse(&text) {
        Ok(url) if url.has_host() => url.origin().ascii_serialization(),
        _ => text,
    };
    Ok(CallbackFilter {
        statuses: query.statuses(statuses)?,
        destinations: query.list(&DESTINATION).into_iter().map(destination).collect(),
    })
}
