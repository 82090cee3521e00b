//! The routes that list callbacks, send them again and cancel them.

use serde::Deserialize;

use crate::base::error::Result;
use crate::base::input::Texts;
use crate::base::limits::MERGED_ENDPOINTS;
use crate::edge::api::body::read_body;
use crate::edge::api::bulk;
use crate::edge::api::lookup::{ENDPOINT, endpoints_in, relay_about};
use crate::edge::api::paging::merged_page;
use crate::edge::api::query::{Parameter, Query, STATUS};
use crate::edge::api::route::{Args, Reply};
use crate::edge::context::RequestContext;
use crate::edge::runtime::EdgeRuntime;
use crate::model::api::{CancelledCallbacks, Pagination, Redelivered};
use crate::model::ids::Kind;
use crate::model::messages::endpoint::{CallbackFilter, CallbackSelection, Command};
use crate::model::status::CallbackStatus;

pub const DESTINATION: Parameter =
    Parameter::text("filter[destination]", "A URL's origin, or an orchestrator's name.");

/// Which callbacks to send again or cancel, besides those that the query names.
#[derive(Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct RedeliverRequest {
    /// `pending`, `failed` or both.
    status: Option<Texts>,
    /// Declared or `wh_` ids.
    endpoint: Option<Texts>,
    /// URLs' origins, or orchestrators' names.
    destination: Option<Texts>,
}

pub async fn list(cx: &RequestContext<'_, impl EdgeRuntime>, Args { query, .. }: Args) -> Reply {
    let filter = callback_filter(&query, CallbackStatus::NAMES)?;
    let command = |window| Command::Callbacks { filter: filter.clone(), window };
    merged_page(cx, &endpoints_in(cx, &query, MERGED_ENDPOINTS).await?, &query, command).await
}

/// Cancelled ones go again only if the filter names them.
const REDELIVERABLE: [CallbackStatus; 3] =
    [CallbackStatus::Pending, CallbackStatus::Failed, CallbackStatus::Cancelled];

pub async fn redeliver(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let (redelivered, next) = change(cx, args.query, &REDELIVERABLE, Command::Redeliver).await?;
    Ok(serde_json::to_vec(&Redelivered::new(redelivered, next))?)
}

pub async fn cancel(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let (cancelled, next) =
        change(cx, args.query, &CallbackFilter::UNSENT, Command::CancelCallbacks).await?;
    let pagination = next.map(Pagination::onwards);
    Ok(serde_json::to_vec(&CancelledCallbacks { cancelled, pagination })?)
}

async fn change(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    mut query: Query,
    statuses: &[CallbackStatus],
    command: fn(CallbackSelection) -> Command,
) -> Result<(usize, Option<String>)> {
    let RedeliverRequest { status, endpoint, destination } = read_body(cx).await?;
    for (parameter, values) in
        [(&STATUS, status), (&ENDPOINT, endpoint), (&DESTINATION, destination)]
    {
        values.into_iter().for_each(|values| query.extend(parameter, values.into_vec()));
    }
    query.refuse_blanks()?;
    let filter = callback_filter(&query, &Vec::from_iter(statuses.iter().map(|it| it.as_str())))?;
    let selection = |seqs| CallbackSelection { filter: filter.clone(), seqs: Some(seqs) };
    bulk::change(cx, &query, |seqs| command(selection(seqs))).await
}

pub async fn redeliver_waiter(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    relay_about(cx, Kind::Waiter, &args.id, Command::RedeliverWaiter).await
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
