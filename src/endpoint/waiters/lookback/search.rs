//! Taking one search further: through its candidates in the order of its `pick`, to the first
//! that matches. A stream's notes each match, and goes on to the one that would end it.

use super::budget::{Budget, PAGE_ROWS};
use super::index::{self, Lookup};
use crate::base::error::Result;
use crate::base::limits::STREAM_LOOKBACK_BYTES;
use crate::endpoint::store::Tx;
use crate::endpoint::store::config::checked_filter;
use crate::endpoint::store::lookback_keys::{self, Candidate};
use crate::endpoint::store::paging::Span;
use crate::endpoint::store::searches::Search;
use crate::endpoint::waiters::criteria::Criteria;
use crate::endpoint::waiters::take;
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::model::messages::endpoint::Pick;

/// What a search has come to, with every delivery so far taken into account.
pub enum Answer {
    Found(Box<WholeDelivery>),
    /// Its match arrived at this time, and was dropped for room.
    Evicted(i64),
    /// A stream's matches are more than one turn can give it.
    TooLarge,
    /// Nothing that is stored ends the wait.
    NoMatch,
}

/// `None` if the budget ran out first.
pub fn advance(tx: &mut Tx, search: &mut Search, budget: &mut Budget) -> Result<Option<Answer>> {
    take_in_arrivals(search, tx.state.last_delivery);
    search.has_answer = false;
    let first = search.left.front().map_or(search.last_delivery + 1, |seqs| seqs.start);
    let (key, unknown_through) = match index::prepare(tx, &search.expected, first, budget)? {
        Lookup::ByKey { key, unknown_through } => (Some(key), unknown_through),
        Lookup::Unindexed => (None, tx.state.counters.evicted_through),
        Lookup::NotYet => return Ok(None),
    };
    search.unknown_through = search.unknown_through.max(unknown_through);
    let answer = walk(tx, search, key.as_deref(), budget)?;
    search.has_answer = answer.is_some();
    Ok(answer)
}

fn take_in_arrivals(search: &mut Search, last_delivery: i64) {
    let new = search.last_delivery + 1..last_delivery + 1;
    search.last_delivery = last_delivery;
    match search.left.back_mut() {
        _ if new.is_empty() => {}
        Some(seqs) if seqs.end == new.start => seqs.end = new.end,
        _ => search.left.push_back(new),
    }
}

fn walk(
    tx: &Tx,
    search: &mut Search,
    key: Option<&str>,
    budget: &mut Budget,
) -> Result<Option<Answer>> {
    let Search {
        expected,
        filter,
        pick,
        stream,
        earlier,
        earlier_bytes,
        since,
        left,
        unknown_through,
        ..
    } = search;
    let filter = checked_filter(filter.as_deref())?;
    let criteria = Criteria { expected, filter: filter.as_ref() };
    let until = checked_filter(stream.as_ref().and_then(|it| it.until.as_deref()))?;
    let is_newest_first = *pick == Pick::Latest;
    // An erased delivery has no key, and one that retention took is outside every window.
    let was_evicted = |it: &Candidate| {
        key.is_some()
            && !it.is_searchable
            && it.arrived_at >= *since
            && Some(it.arrived_at) <= tx.state.counters.evicted_through
    };
    while let Some(seqs) = if is_newest_first { left.back_mut() } else { left.front_mut() } {
        if budget.is_spent() {
            return Ok(None);
        }
        let span = Span { seqs: seqs.clone(), is_newest_first, count: PAGE_ROWS };
        let page = match key {
            Some(key) => lookback_keys::with_key(tx.db, key, *since..=tx.now, &span)?,
            None => lookback_keys::all_deliveries(tx.db, &span)?,
        };
        for candidate in &page {
            if budget.is_spent() {
                return Ok(None);
            }
            match budget.read(tx, *candidate)? {
                Some(delivery) if criteria.are_met_by(&delivery.view()) => {
                    let n = earlier.len() as i64 + 1;
                    let ends = |end| take::is_last(end, until.as_ref(), n, &delivery.view());
                    if stream.as_ref().is_none_or(ends) {
                        return Ok(Some(Answer::Found(Box::new(delivery))));
                    }
                    if *earlier_bytes + delivery.event.len() > STREAM_LOOKBACK_BYTES {
                        return Ok(Some(Answer::TooLarge));
                    }
                    earlier.push(candidate.seq);
                    *earlier_bytes += delivery.event.len();
                }
                None if was_evicted(candidate) && filter.is_none() => {
                    return Ok(Some(Answer::Evicted(candidate.arrived_at)));
                }
                // Other runs' events can share a key, and only the filter could have told.
                None if was_evicted(candidate) => {
                    *unknown_through = Some(candidate.arrived_at).max(*unknown_through);
                }
                _ => {}
            }
            if is_newest_first {
                seqs.end = candidate.seq;
            } else {
                seqs.start = candidate.seq + 1;
            }
        }
        if page.len() < PAGE_ROWS {
            if is_newest_first {
                left.pop_back()
            } else {
                left.pop_front()
            };
        }
        budget.pay_for_page(&page);
    }
    Ok(Some(Answer::NoMatch))
}
