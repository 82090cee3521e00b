//! Changing callbacks in bulk: a bounded share in each request, over any number of endpoints.
//!
//! Endpoints are taken a few at a time, and the next few only once those are finished. So a cursor
//! stays short: it names those few, and where the rest begin.

use std::collections::VecDeque;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::lookup::{ENDPOINT, endpoints_in};
use super::paging::{AFTER, cursor, encode_cursor, registrations_and_next};
use super::query::Query;
use crate::base::error::Result;
use crate::base::limits::{
    BETWEEN_SLICES_MS, ENDPOINTS_PER_REQUEST, FETCHES_IN_FLIGHT, SLICES_PER_REQUEST,
};
use crate::base::sql::FAR;
use crate::edge::context::RequestContext;
use crate::edge::objects::{Addressee, ask, pooled};
use crate::edge::runtime::EdgeRuntime;
use crate::model::ids::ObjectName;
use crate::model::messages::endpoint::{Changed, Command};

/// The first endpoint that has not been asked.
#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Unasked {
    /// By its declared id, in the registry.
    Listed(String),
    /// By its place among those that the request names.
    Named(usize),
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Cursor {
    From(Unasked),
    Midway { unfinished: Vec<(ObjectName, Range<i64>)>, then: Option<Unasked> },
}

/// Sends `command`, with the rows that are left, to the endpoints that `query` selects. Gives how
/// many callbacks were changed, and the cursor to the rest.
pub async fn change(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    query: &Query,
    command: impl Fn(Range<i64>) -> Command,
) -> Result<(usize, Option<String>)> {
    let (unfinished, from) = match cursor(query, &AFTER)? {
        None => (Vec::new(), Some(Unasked::Named(0))),
        Some(Cursor::From(from)) => (Vec::new(), Some(from)),
        Some(Cursor::Midway { unfinished, then }) => (unfinished, then),
    };
    let mut open: Vec<_> =
        unfinished.into_iter().map(|(object, left)| (Addressee::among_all(object), left)).collect();
    let (mut unasked, beyond) = endpoints_from(cx, query, from).await?;
    let (mut total, mut full_slices) = (0, 0);
    while full_slices < SLICES_PER_REQUEST && !(open.is_empty() && unasked.is_empty()) {
        if open.is_empty() {
            let few = unasked.drain(..unasked.len().min(FETCHES_IN_FLIGHT));
            open = few.map(|(_, endpoint)| (endpoint, 0..FAR)).collect();
        } else {
            cx.runtime.sleep(BETWEEN_SLICES_MS).await;
        }
        let answers =
            pooled(open.iter().map(|(to, left)| ask(cx, to, command(left.clone())))).await;
        for ((endpoint, _), answer) in std::mem::take(&mut open).into_iter().zip(answers) {
            match answer? {
                Changed::All(count) => total += count,
                Changed::Some { count, left } => {
                    total += count;
                    full_slices += 1;
                    open.push((endpoint, left));
                }
            }
        }
    }
    let then = unasked.pop_front().map(|(place, _)| place).or(beyond);
    let next = if open.is_empty() {
        then.map(Cursor::From)
    } else {
        let unfinished = open.into_iter().map(|(endpoint, left)| (endpoint.object, left)).collect();
        Some(Cursor::Midway { unfinished, then })
    };
    Ok((total, next.as_ref().map(encode_cursor)))
}

/// The endpoints that one request may ask, each with its place, and the place of the next.
async fn endpoints_from(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    query: &Query,
    from: Option<Unasked>,
) -> Result<(VecDeque<(Unasked, Addressee)>, Option<Unasked>)> {
    let (declared_id, skipped) = match from {
        None => return Ok(Default::default()),
        Some(Unasked::Listed(declared_id)) => (declared_id, 0),
        Some(Unasked::Named(place)) => (String::new(), place),
    };
    if !query.whole(&ENDPOINT).is_empty() {
        let named = endpoints_in(cx, query, ENDPOINTS_PER_REQUEST).await?.into_iter().enumerate();
        let named = named.skip(skipped).map(|(place, endpoint)| (Unasked::Named(place), endpoint));
        return Ok((named.collect(), None));
    }
    let (entries, next) = registrations_and_next(cx, &declared_id, ENDPOINTS_PER_REQUEST).await?;
    let listed =
        entries.iter().map(|it| (Unasked::Listed(it.declared_id.clone()), Addressee::listed(it)));
    Ok((listed.collect(), next.map(Unasked::Listed)))
}
