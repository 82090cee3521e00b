//! Pages of a list. There is no global index: each endpoint is asked for a page, and the pages are
//! merged here.

use data_encoding::BASE64URL_NOPAD;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::lookup::registrations;
use super::query::{Parameter, ParameterKind, Query};
use crate::base::error::{Error, Result};
use crate::base::limits::{ENDPOINTS_PER_REQUEST, PAGE_DEFAULT, PAGE_MAX};
use crate::edge::context::RequestContext;
use crate::edge::objects::{Addressee, ask_each};
use crate::edge::runtime::EdgeRuntime;
use crate::model::api::{Page, Pagination};
use crate::model::messages::endpoint::{Command, Listed, RawJson, Start, Window};
use crate::model::messages::registry::Registration;

pub const SIZE: Parameter = Parameter {
    label: "page[size]",
    kind: ParameterKind::CountUpTo(PAGE_MAX),
    description: "25 by default.",
};
/// [`SIZE`], for a page of endpoints.
pub const ENDPOINTS_SIZE: Parameter = Parameter {
    kind: ParameterKind::CountUpTo(ENDPOINTS_PER_REQUEST),
    description: "500 by default.",
    ..SIZE
};
pub const AFTER: Parameter = Parameter::text("page[after]", "An earlier answer's `next`.");
pub const BEFORE: Parameter = Parameter::text("page[before]", "An earlier answer's `previous`.");

/// The page that `query` asks for, of the items that `command` lists at each of the `endpoints`.
pub async fn merged_page(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    endpoints: &[Addressee],
    query: &Query,
    command: impl Fn(Window) -> Command,
) -> Result<Vec<u8>> {
    let size = page_size(query, PAGE_MAX)?.unwrap_or(PAGE_DEFAULT);
    let start = match (cursor(query, &AFTER)?, cursor(query, &BEFORE)?) {
        (None, None) => Start::Newest,
        (Some(position), None) => Start::OlderThan(position),
        (None, Some(position)) => Start::NewerThan(position),
        (Some(_), Some(_)) => {
            return Err(Error::invalid(BEFORE.label, "cannot be given with page[after]"));
        }
    };
    let pages: Vec<Vec<Listed>> =
        ask_each(cx, endpoints, || command(Window { start, count: size + 1 })).await?;
    Ok(serde_json::to_vec(&merge(pages.into_iter().flatten().collect(), start, size))?)
}

/// A page of the registry's endpoints, and the cursor to the next.
pub async fn registration_page(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    query: &Query,
) -> Result<(Vec<Registration>, Option<String>)> {
    let size = page_size(query, ENDPOINTS_PER_REQUEST)?.unwrap_or(ENDPOINTS_PER_REQUEST);
    let from: Option<String> = cursor(query, &AFTER)?;
    let mut entries = registrations(cx, &from.unwrap_or_default(), size + 1).await?;
    let next = entries.get(size).map(|entry| encode_cursor(&entry.declared_id));
    entries.truncate(size);
    Ok((entries, next))
}

/// One more than the page is asked for, to learn whether there is another.
fn merge(mut items: Vec<Listed>, start: Start, size: usize) -> Page<RawJson> {
    let is_backwards = matches!(start, Start::NewerThan(_));
    items.sort_by_key(|listed| listed.position);
    if !is_backwards {
        items.reverse();
    }
    let has_more = items.len() > size;
    items.truncate(size);
    let (has_older, has_newer) = match start {
        Start::Newest => (has_more, false),
        Start::OlderThan(_) => (has_more, true),
        Start::NewerThan(_) => (true, has_more),
    };
    if is_backwards {
        items.reverse();
    }
    let pagination = Pagination {
        next: items.last().filter(|_| has_older).map(|last| encode_cursor(&last.position)),
        previous: items.first().filter(|_| has_newer).map(|first| encode_cursor(&first.position)),
    };
    Page { data: items.into_iter().map(|listed| listed.item).collect(), pagination }
}

/// A place in some order, as the text that `page[after]` takes.
pub fn encode_cursor(place: &impl Serialize) -> String {
    BASE64URL_NOPAD.encode(&serde_json::to_vec(place).unwrap_or_default())
}

/// The place that a parameter names, if it is given.
pub fn cursor<T: DeserializeOwned>(query: &Query, parameter: &Parameter) -> Result<Option<T>> {
    query.parsed(parameter, "a cursor from an earlier page of this list", |text| {
        serde_json::from_slice(&BASE64URL_NOPAD.decode(text.as_bytes()).ok()?).ok()
    })
}

fn page_size(query: &Query, most: usize) -> Result<Option<usize>> {
    query.parsed(&SIZE, &format!("from 1 to {most}"), |text| {
        text.parse().ok().filter(|size| (1..=most).contains(size))
    })
}
