//! An event that lacks its waiter's value at the `by` path has gone to any partition at all. So when
//! the waiter's own shows no fault, the others do the same search, for a copy of the waiter.

use super::misses;
use super::search::{self, Search};
use crate::base::error::Result;
use crate::base::sql::FAR;
use crate::endpoint::ids;
use crate::endpoint::store::waiters::{Details, Waiter};
use crate::endpoint::store::{Table, Tx, paging};
use crate::model::messages::endpoint::{
    Coverage, Elsewhere, ExplainPlace, Inquiry, Sliced, Stranger,
};

/// What to ask the other partitions once this one's search has ended. `None` if there are none.
pub fn inquiry(tx: &Tx, waiter: &Waiter, search: &Search) -> Option<Inquiry> {
    let config = tx.config();
    if config.last_partition() == 0 || waiter.seq < config.first_waiter {
        return None;
    }
    let may_be_elsewhere =
        waiter.url_nonce.is_none() && !search.has_taken_some && !search.has_fault();
    let Waiter { status, created_at, expires_at, settled_at, .. } = *waiter;
    let (expected, filter) = (waiter.details.expected.clone(), waiter.filter.clone());
    Some(Inquiry {
        waiter: Stranger { expected, filter, status, created_at, expires_at, settled_at },
        partition: config.kin.partition,
        search_through: may_be_elsewhere.then(|| config.last_partition()),
        own: search.place(),
    })
}

/// One slice of the search for another partition's waiter.
pub fn search_for_stranger(
    tx: &Tx,
    Stranger { expected, filter, status, created_at, expires_at, settled_at }: Stranger,
    from: Option<ExplainPlace>,
) -> Result<Sliced<Elsewhere, ExplainPlace>> {
    let after_delivery = first_since(tx, created_at)? - 1;
    let waiter = Waiter {
        // No row has it, so it has no stream's events, and no copy of an event came after it.
        seq: FAR,
        nonce: Vec::new(),
        url_nonce: None,
        status,
        created_at,
        expires_at,
        settled_at,
        delivery: None,
        delivery_id: None,
        filter,
        targets: Vec::new(),
        details: Details { expected, after_delivery, ..Details::bare(ids::endpoint(tx)?) },
        reads: 0,
        stream: None,
    };
    let search = search::slice(tx, &waiter, from)?;
    let (searched, rest) = (search.searched(), search.rest());
    let coverage = Coverage {
        deliveries: searched.deliveries,
        missing: searched.missing,
        has_any: !search.nearest.is_empty(),
        is_finished: search.is_finished(),
    };
    let misses = misses::causes(tx, &waiter, &search)?;
    let nearest = search.nearest.into_iter().map(|near| near.shown).collect();
    Ok(Sliced { done: Elsewhere { misses, nearest, refusals: Vec::new(), coverage }, rest })
}

/// The first delivery that may have come since then. Those that are gone from there on count as
/// missing, so it leaves out those that are known to have come earlier.
fn first_since(tx: &Tx, time: i64) -> Result<i64> {
    let first = tx.first_since(Table::Deliveries, time)?.max(tx.config().first_delivery);
    let counters = &tx.state.counters;
    if counters.dropped_through.max(counters.evicted_through) >= Some(time) {
        return Ok(first);
    }
    let stored = paging::first_from(tx.db, Table::Deliveries, first)?;
    Ok(stored.map_or(tx.state.last_delivery + 1, |it| it.seq))
}
