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
use crate::model::messages::endpoint::{Command, Listed, Position, RawJson, Start, Window};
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
    let pages: Vec<Vec<Listed>> = ask_each(cx, endpoints, || {
        command(Window { start, count: size + 1, may_stop_short: true })
    })
    .await?;
    Ok(serde_json::to_vec(&merge(pages.into_iter().flatten().collect(), start, size))?)
}

/// A page of the registry's endpoints, and the cursor to the next.
pub async fn registration_page(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    query: &Query,
) -> Result<(Vec<Registration>, Option<String>)> {
    let size = page_size(query, ENDPOINTS_PER_REQUEST)?.unwrap_or(ENDPOINTS_PER_REQUEST);
    let from: Option<String> = cursor(query, &AFTER)?;
    let (entries, next) = registrations_and_next(cx, &from.unwrap_or_default(), size).await?;
    Ok((entries, next.as_ref().map(encode_cursor)))
}

/// Up to `size` of the registry's endpoints starting at `from`, and the id of the one after them.
pub async fn registrations_and_next(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    from: &str,
    size: usize,
) -> Result<(Vec<Registration>, Option<String>)> {
    let mut entries = registrations(cx, from, size + 1).await?;
    let next = entries.get(size).map(|entry| entry.declared_id.clone());
    entries.truncate(size);
    Ok((entries, next))
}

/// One more than the page is asked for, to learn whether there is another. The page ends where any
/// endpoint's search stopped, since an item from beyond there could skip some of that endpoint's.
fn merge(mut entries: Vec<Listed>, start: Start, size: usize) -> Page<RawJson> {
    let is_backwards = matches!(start, Start::NewerThan(_));
    entries.sort_by_key(|listed| listed.position);
    if !is_backwards {
        entries.reverse();
    }
    let (mut positions, mut data, mut far_end) = (Vec::new(), Vec::new(), None);
    // Cursors leave out their own place. This one is just nearer, so as to take `place` in.
    let step = if is_backwards { -1 } else { 1 };
    let shifted = |place: Position, by| Position { seq: place.seq.saturating_add(by), ..place };
    for Listed { position, item } in entries {
        match item {
            Some(item) if data.len() < size => {
                positions.push(position);
                data.push(item);
                continue;
            }
            Some(_) => far_end = positions.last().copied(),
            None => far_end = Some(shifted(position, step)),
        }
        break;
    }
    let near_end = match start {
        Start::Newest => None,
        Start::OlderThan(from) | Start::NewerThan(from) => {
            Some(positions.first().copied().unwrap_or(shifted(from, -step)))
        }
    };
    let (mut next, mut previous) =
        (far_end.as_ref().map(encode_cursor), near_end.as_ref().map(encode_cursor));
    if is_backwards {
        data.reverse();
        std::mem::swap(&mut next, &mut previous);
    }
    Page { data, pagination: Pagination { next, previous } }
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

/// The size that `query` asks for, which may be up to `most`.
pub fn page_size(query: &Query, most: usize) -> Result<Option<usize>> {
    query.parsed(&SIZE, &format!("from 1 to {most}"), |text| {
        text.parse().ok().filter(|size| (1..=most).contains(size))
    })
}
