//! Changing records in bulk: a bounded share in each request, over any number of endpoints.
//!
//! Endpoints are taken a few at a time, and the next few only once those are finished. So a cursor
//! stays short: it names those few, and where the rest begin. An endpoint that is named keeps its
//! place among the few while its partitions are taken, one after another.

use std::collections::VecDeque;
use std::ops::{AddAssign, Range};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::paging::{AFTER, cursor, encode_cursor};
use super::query::Query;
use super::selection::Selection;
use crate::base::error::{Error, Result};
use crate::base::limits::{
    BETWEEN_SLICES_MS, ENDPOINTS_PER_REQUEST, FETCHES_IN_FLIGHT, SLICES_PER_REQUEST,
};
use crate::base::sql::FAR;
use crate::edge::context::RequestContext;
use crate::edge::objects::pooled;
use crate::edge::runtime::EdgeRuntime;
use crate::model::ids::ObjectName;
use crate::model::messages::directory::Need;
use crate::model::messages::endpoint::{Changed, Command};

/// Each string is the name of the first endpoint that has not been asked.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Cursor {
    From(String),
    Midway { unfinished: Vec<(ObjectName, Left)>, then: Option<String> },
}

/// What is left to do at an object.
#[derive(Serialize, Deserialize)]
struct Left {
    seqs: Range<i64>,
    /// The last partition to go on to from there.
    last: u8,
}

/// Sends `command`, with the rows that are left, to the selected endpoints that may have what is
/// needed. Gives the sum of what they count, and the cursor to the rest.
pub async fn change<T: Default + AddAssign + DeserializeOwned>(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    selection: &Selection,
    query: &Query,
    need: Need,
    command: impl Fn(Range<i64>) -> Command,
) -> Result<(T, Option<String>)> {
    let (unfinished, from) = match cursor(query, &AFTER)? {
        None => (Vec::new(), Some(String::new())),
        Some(Cursor::From(from)) => (Vec::new(), Some(from)),
        Some(Cursor::Midway { unfinished, then }) => (unfinished, then),
    };
    let reopened = |(object, left)| Some((selection.including(object)?, left));
    let mut open: Vec<_> = unfinished.into_iter().filter_map(reopened).collect();
    let (mut unasked, beyond) = match from {
        Some(from) => {
            let batch = selection.batch(cx, need, &from, ENDPOINTS_PER_REQUEST).await?;
            (VecDeque::from(batch.endpoints), batch.next)
        }
        None => Default::default(),
    };
    let (mut total, mut full_slices) = (T::default(), 0);
    while full_slices < SLICES_PER_REQUEST && !(open.is_empty() && unasked.is_empty()) {
        if open.is_empty() {
            let few = unasked.drain(..unasked.len().min(FETCHES_IN_FLIGHT));
            open = few.map(|endpoint| (endpoint, Left { seqs: 0..FAR, last: 0 })).collect();
        } else {
            cx.runtime.sleep(BETWEEN_SLICES_MS).await;
        }
        let answers =
            pooled(open.iter().map(|(to, left)| selection.ask(cx, to, command(left.seqs.clone()))))
                .await;
        for ((endpoint, Left { last, .. }), answer) in
            std::mem::take(&mut open).into_iter().zip(answers)
        {
            let next = endpoint.partition_number().checked_add(1).filter(|next| *next <= last);
            let next = next.map(|next| (endpoint.partition(next), Left { seqs: 0..FAR, last }));
            let rest = match answer {
                Err(Error { partitions: Some(partitions), .. }) => {
                    Some((endpoint.partition(0), Left { seqs: 0..FAR, last: partitions.last_ever }))
                }
                Err(error) => return Err(error),
                Ok(None) => next,
                Ok(Some(Changed::All(count))) => {
                    total += count;
                    next
                }
                Ok(Some(Changed::Some { count, left })) => {
                    total += count;
                    Some((endpoint, Left { seqs: left, last }))
                }
            };
            full_slices += usize::from(rest.is_some());
            open.extend(rest);
        }
    }
    let then = unasked.pop_front().map(|endpoint| endpoint.name().to_owned()).or(beyond);
    let next = if open.is_empty() {
        then.map(Cursor::From)
    } else {
        let unfinished = open.into_iter().map(|(endpoint, left)| (endpoint.object, left)).collect();
        Some(Cursor::Midway { unfinished, then })
    };
    Ok((total, next.as_ref().map(encode_cursor)))
}
