//! The route that erases every record which holds a value or passes a filter.

use serde::Deserialize;

use crate::base::codec::RawJson;
use crate::base::error::{Code, Error, Result};
use crate::base::input::Texts;
use crate::base::limits::MATCH_VALUE_BYTES;
use crate::edge::api::body::read_body;
use crate::edge::api::bulk;
use crate::edge::api::lookup::ENDPOINT;
use crate::edge::api::route::{Args, Reply};
use crate::edge::api::selection::{Selection, TENANT};
use crate::edge::context::RequestContext;
use crate::edge::runtime::EdgeRuntime;
use crate::event::Json;
use crate::model::api::{Erasure, Pagination};
use crate::model::checks;
use crate::model::messages::directory::Need;
use crate::model::messages::endpoint::{Command, ErasureCounts, ErasureSlice, Selector};

/// Which records to erase. It takes either `value` or `filter`.
#[derive(Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ErasureRequest {
    /// A whole string or number, anywhere in a delivery or a waiter. Case counts, but for an email.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(extend("type" = ["string", "number"])))]
    value: Option<RawJson>,
    /// Takes the deliveries that pass it, and the waiters whose `match` does.
    filter: Option<String>,
    /// Only on these endpoints: declared or `wh_` ids.
    endpoint: Option<Texts>,
    /// Only on this tenant's endpoints.
    tenant_id: Option<String>,
    /// Counts the records, and erases none.
    #[serde(default)]
    dry_run: bool,
}

pub async fn erase(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    Args { mut query, .. }: Args,
) -> Reply {
    let ErasureRequest { value, filter, endpoint, tenant_id, dry_run } = read_body(cx).await?;
    let selector = selector(value, filter)?;
    endpoint.into_iter().for_each(|names| query.extend(&ENDPOINT, names.into_vec()));
    tenant_id.into_iter().for_each(|id| query.extend(&TENANT, [id]));
    query.refuse_blanks()?;
    let command = |left| {
        Command::EraseMatching(ErasureSlice {
            selector: selector.clone(),
            is_dry_run: dry_run,
            left,
        })
    };
    let (ErasureCounts { erased, still_needed, near_matches }, next) =
        bulk::change(cx, &Selection::of(cx, &query)?, &query, Need::All, command).await?;
    let pagination = Pagination { next, previous: None };
    Ok(serde_json::to_vec(&Erasure { erased, still_needed, near_matches, pagination })?)
}

fn selector(value: Option<RawJson>, filter: Option<String>) -> Result<Selector> {
    match (value, filter) {
        (Some(value), None) => whole_value(Json::trusted(value.get())).map(Selector::Value),
        (None, Some(filter)) => checks::filter("filter", &filter).map(|_| Selector::Filter(filter)),
        (None, None) => Err(Code::InvalidRequest.error("Give a `value` to erase, or a `filter`.")),
        (Some(_), Some(_)) => Err(Error::invalid("filter", "cannot be given with `value`")),
    }
}

/// A blank is often an unset variable, and is in nearly every record, as `true` and `false` are.
fn whole_value(json: Json) -> Result<String> {
    let text = json.scalar().filter(|_| !matches!(json.text(), "true" | "false"));
    let text = text.filter(|text| !text.trim().is_empty() && text.len() <= MATCH_VALUE_BYTES);
    text.map(String::from).ok_or_else(|| {
        let problem = format!(
            "must be a number, or a string of 1 to {MATCH_VALUE_BYTES} bytes that is not blank"
        );
        Error::invalid("value", problem)
    })
}
