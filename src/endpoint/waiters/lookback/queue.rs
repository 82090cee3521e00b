//! Sharing the endpoint's time among searches. A create does a little of its own, which is nearly
//! always all of it. The alarm does the rest, one slice at a time however many are waiting.

use super::budget::Budget;
use super::search::{self, Answer};
use super::window;
use crate::base::error::{Code, Error, Result};
use crate::base::limits::{
    LOOKBACK_CREATE_BYTES, LOOKBACK_SEARCH_MS, LOOKBACK_SEARCHES, LOOKBACK_SLICE_BYTES, MIB,
    MINUTE_MS, STREAM_LOOKBACK_BYTES,
};
use crate::base::time::format_date;
use crate::endpoint::ids;
use crate::endpoint::store::searches::Search;
use crate::endpoint::store::volatile::Volatile;
use crate::endpoint::store::{State, Tx, deliveries};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::model::messages::endpoint::{Lookback, NewWaiter};

/// A search is given up when its create has not come for this long: past a client's retries.
const ABANDONED_MS: i64 = 2 * MINUTE_MS;
/// A new create's share of its budget while other searches are under way: a few events.
const BUSY_DIVISOR: usize = 16;

/// How a create's lookback stands.
pub enum Progress {
    /// The create must come again, and say when it first came.
    Searching {
        began_at: i64,
    },
    Done(Box<Searched>),
}

/// The end of a search, which holds only for the open transaction.
#[derive(Default)]
pub struct Searched {
    /// The match that ends the wait.
    pub found: Option<Box<WholeDelivery>>,
    /// A stream's other matches, which came before that, oldest first.
    pub earlier: Vec<i64>,
    /// Set if the window could not be searched from its start.
    pub since: Option<i64>,
    /// A search of many turns, which the caller puts back if its create is to come again.
    pub long_search: Option<Search>,
}

/// Starts this create's search, or sees how it stands.
pub fn ask(tx: &mut Tx, new: &NewWaiter, lookback: &Lookback) -> Result<Progress> {
    drop_abandoned(tx);
    let began_at = new.began_at.unwrap_or(tx.now).clamp(tx.now - LOOKBACK_SEARCH_MS, tx.now);
    let name = name(tx, new, lookback, began_at)?;
    let searches = &mut tx.volatile.searches;
    let place = searches.iter().position(|it| it.name == name);
    if let Some(search) = place.and_then(|place| searches.get_mut(place))
        && !search.has_answer
    {
        search.asked_at = tx.now;
        return Ok(Progress::Searching { began_at: search.began_at });
    }
    let is_busy = place.is_none() && searches.iter().any(|it| !it.has_answer);
    let mut search = match place.and_then(|place| searches.remove(place)) {
        Some(search) if deliveries::are_stored(tx.db, &search.earlier)? => {
            Search { asked_at: tx.now, ..search }
        }
        // What a stream's search had found has since been erased or dropped.
        Some(search) => begin(tx, name, new, lookback, search.began_at)?,
        None => begin(tx, name, new, lookback, began_at)?,
    };
    window::check_retained(tx, &lookback.reach, search.since)?;
    let mut budget = Budget(LOOKBACK_CREATE_BYTES / if is_busy { BUSY_DIVISOR } else { 1 });
    let found = match search::advance(tx, &mut search, &mut budget)? {
        Some(Answer::Found(delivery)) => Some(delivery),
        Some(Answer::NoMatch) => None,
        Some(Answer::Evicted(at)) => {
            return Err(Code::ResultExpired.error(format!(
                "A matching delivery arrived at {}, and has since been dropped for room \
                 (WEBHOOK_STORAGE_LIMIT). A waiter would wait for it in vain.",
                format_date(at)
            )));
        }
        Some(Answer::TooLarge) => {
            let problem = format!(
                "a stream can begin with {} MiB of stored events, and more match. Look back less \
                 far, or lower maxEvents and go on with after",
                STREAM_LOOKBACK_BYTES / MIB
            );
            return Err(Error::invalid("lookback", problem));
        }
        None => {
            let began_at = search.began_at;
            keep(tx, search);
            return Ok(Progress::Searching { began_at });
        }
    };
    let since = search.unknown_through.filter(|at| *at >= search.since).map(|at| at + 1);
    let earlier = search.earlier.clone();
    let long_search = place.map(|_| search);
    Ok(Progress::Done(Box::new(Searched { found, earlier, since, long_search })))
}

/// Leaves a search to the alarm. If too many are there, its create asks until there is a place.
pub fn keep(tx: &mut Tx, search: Search) {
    if tx.volatile.searches.len() < LOOKBACK_SEARCHES {
        tx.volatile.searches.push_back(search);
    }
}

/// One with an answer still follows new arrivals, so that little is left when its create is back.
pub fn is_due(state: &State, volatile: &Volatile) -> bool {
    volatile.searches.iter().any(|search| search.is_behind(state.last_delivery))
}

/// One slice, for the searches that have waited longest.
pub fn slice(tx: &mut Tx) -> Result<()> {
    drop_abandoned(tx);
    let mut budget = Budget(LOOKBACK_SLICE_BYTES);
    for _ in 0..tx.volatile.searches.len() {
        let Some(mut search) = tx.volatile.searches.pop_front() else { break };
        let advanced = search
            .is_behind(tx.state.last_delivery)
            .then(|| search::advance(tx, &mut search, &mut budget));
        tx.volatile.searches.push_back(search);
        advanced.transpose()?;
        if budget.is_spent() {
            break;
        }
    }
    Ok(())
}

fn drop_abandoned(tx: &mut Tx) {
    let now = tx.now;
    tx.volatile.searches.retain(|search| {
        now - search.asked_at < ABANDONED_MS && now - search.began_at <= LOOKBACK_SEARCH_MS
    });
}

/// With an idempotency key, a client that gave up and tries again takes over its earlier search.
fn name(tx: &Tx, new: &NewWaiter, lookback: &Lookback, began_at: i64) -> Result<Vec<u8>> {
    let first = window::first_searchable(tx);
    let request = (&new.idempotency_key, &new.expected, &new.filter, &new.stream, lookback, first);
    let scope = if new.idempotency_key.is_some() { 0 } else { began_at };
    Ok(ids::scoped_key(tx, scope, &serde_json::to_string(&request)?))
}

fn begin(
    tx: &Tx,
    name: Vec<u8>,
    new: &NewWaiter,
    lookback: &Lookback,
    began_at: i64,
) -> Result<Search> {
    let window = window::of(tx, &lookback.reach, began_at)?;
    Ok(Search {
        name,
        expected: new.expected.clone(),
        filter: new.filter.clone(),
        pick: lookback.pick,
        stream: new.stream.clone(),
        earlier: Vec::new(),
        earlier_bytes: 0,
        began_at,
        asked_at: tx.now,
        since: window.since,
        left: Default::default(),
        last_delivery: window.first - 1,
        has_answer: false,
        unknown_through: window.unknown_through,
    })
}
