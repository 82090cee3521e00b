//! The routes by which an operator mends waits: resolving one, and rematching or cancelling many.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::base::error::{Code, Error, Result};
use crate::base::input;
use crate::base::limits::{API_BODY_BYTES, NAME_CHARS};
use crate::base::time::{parse_date, parse_duration};
use crate::edge::api::body::read_body;
use crate::edge::api::lookup::{delivery_of, endpoint, relay_about};
use crate::edge::api::route::{Args, Reply};
use crate::edge::api::slices;
use crate::edge::context::RequestContext;
use crate::edge::runtime::EdgeRuntime;
use crate::event::Path;
#[cfg(not(target_arch = "wasm32"))]
use crate::model::api::DeliveryId;
use crate::model::api::{CancelledWaiters, Rematched};
use crate::model::checks;
use crate::model::ids::Kind;
use crate::model::messages::endpoint::{Command, RawJson, Rematch, Resolution, Since};

/// What to resume a waiter with. Give one of the two.
#[derive(Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ResolveRequest {
    /// A stored delivery of the waiter's endpoint. It need not match.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "Option<DeliveryId>"))]
    delivery_id: Option<String>,
    /// Any JSON. For an approval, its `choice` and perhaps a `comment`.
    event: Option<RawJson>,
}

/// Which live waiters to offer the stored deliveries again, and how to mend them first.
#[derive(Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RematchRequest {
    /// By a path of `match`, the one to put in its place. Only waiters with such a path are meant.
    rename: Option<BTreeMap<String, String>>,
    /// Only waiters with this tag are meant.
    tag: Option<String>,
    /// Also look this long before each waiter was created, or back to this ISO date.
    since: Option<String>,
    /// Count what it would do, and change nothing.
    dry_run: Option<bool>,
}

/// Which live waiters to cancel.
#[derive(Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CancelWaitersRequest {
    /// Those with this tag. They all have `webhook:<declared id>`.
    tag: String,
    /// Count them, and change nothing.
    dry_run: Option<bool>,
}

pub async fn resolve(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let request = read_body(cx).await?;
    let opened = cx.settings.id_key.get()?.open(Kind::Waiter, &args.id);
    let (object, _) = opened.ok_or_else(|| Error::not_found("waiter"))?;
    let with = match request {
        ResolveRequest { delivery_id: Some(id), event: None } => {
            let (0, delivery) = delivery_of(cx.settings, object, "deliveryId", &id)? else {
                let problem = "is in another partition than this waiter. Read the delivery, and give its `event`";
                return Err(Error::invalid("deliveryId", problem));
            };
            Resolution::Delivery(delivery)
        }
        ResolveRequest { delivery_id: None, event: Some(event) } => {
            checks::check_json_size("event", &event, API_BODY_BYTES)?;
            Resolution::Event(event)
        }
        ResolveRequest { delivery_id: Some(_), event: Some(_) } => {
            return Err(Error::invalid("event", "cannot be given with `deliveryId`"));
        }
        ResolveRequest { delivery_id: None, event: None } => {
            let advice = "Give a `deliveryId`, or an `event` that is not null.";
            return Err(Code::InvalidRequest.error(advice));
        }
    };
    relay_about(cx, Kind::Waiter, &args.id, |waiter| Command::Resolve {
        waiter,
        with: with.clone(),
    })
    .await
}

pub async fn rematch(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let endpoint = endpoint(cx, &args.id)?;
    let request = Box::new(read_body::<RematchRequest>(cx).await?.checked()?);
    let command = |from| Command::Rematch { request: request.clone(), from };
    let mut total = Rematched::default();
    let add = |slice: Rematched| {
        total.waiters += slice.waiters;
        total.resumed += slice.resumed;
        total.skipped = [total.skipped, slice.skipped].into_iter().flatten().reduce(|a, b| a + b);
        total.searched_since = slice.searched_since.max(total.searched_since);
    };
    let pagination = slices::at_endpoint(cx, &endpoint, &args.query, command, add).await?;
    Ok(serde_json::to_vec(&Rematched { pagination, ..total })?)
}

pub async fn cancel(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let endpoint = endpoint(cx, &args.id)?;
    let CancelWaitersRequest { tag, dry_run } = read_body(cx).await?;
    check_tag(&tag)?;
    let is_dry_run = dry_run == Some(true);
    let command = |seqs| Command::CancelTagged { tag: tag.clone(), is_dry_run, seqs };
    let mut cancelled = 0;
    let add = |slice: CancelledWaiters| cancelled += slice.cancelled;
    let pagination = slices::at_endpoint(cx, &endpoint, &args.query, command, add).await?;
    Ok(serde_json::to_vec(&CancelledWaiters { cancelled, pagination })?)
}

impl RematchRequest {
    fn checked(self) -> Result<Rematch> {
        self.tag.as_deref().map(check_tag).transpose()?;
        Ok(Rematch {
            rename: self.rename.map(renamed_paths).transpose()?.unwrap_or_default(),
            tag: self.tag,
            since: self.since.as_deref().map(since).transpose()?,
            is_dry_run: self.dry_run == Some(true),
        })
    }
}

fn renamed_paths(written: BTreeMap<String, String>) -> Result<BTreeMap<Path, Path>> {
    let invalid =
        |path: &str, problem: &str| Error::invalid("rename", format!("{path:?}: {problem}"));
    let parse = |path: &str| Path::parse(path).map_err(|it| invalid(path, &it.to_string()));
    let mut rename = BTreeMap::new();
    for (old, new) in written {
        if rename.insert(parse(&old)?, parse(&new)?).is_some() {
            return Err(invalid(&old, "this path is given twice"));
        }
    }
    // A slice that is repeated would rename its waiters again.
    let is_chained = |(old, new): &(&Path, &Path)| old != new && rename.contains_key(new);
    if let Some((_, new)) = rename.iter().find(is_chained) {
        let problem = "is both a new path and an old one. Rename in two steps";
        return Err(invalid(&new.to_string(), problem));
    }
    Ok(rename)
}

fn since(text: &str) -> Result<Since> {
    let since = parse_duration(text).map(Since::Before).or_else(|| parse_date(text).map(Since::At));
    since.ok_or_else(|| {
        Error::invalid("since", "must be a duration such as 2h, or an ISO 8601 date with an offset")
    })
}

/// The tag that every waiter has is longer than any that a caller may give one.
fn check_tag(tag: &str) -> Result<()> {
    input::check_length("tag", tag, "webhook:".len() + NAME_CHARS)
}
