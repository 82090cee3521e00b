//! Finding the stored deliveries that come nearest to what a waiter wants, in bounded work.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::base::error::Result;
use crate::base::limits::{EXPLAIN_BYTES, EXPLAIN_DELIVERIES, LOOKBACK_MS, SCAN_ROWS};
use crate::endpoint::store::deliveries::{self, Sample};
use crate::endpoint::store::waiters::Waiter;
use crate::endpoint::store::{Table, Tx, stream_events, unless_unreadable};
use crate::endpoint::waiters::criteria::{Criteria, has_value};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::event::Path;
use crate::event::filter::Miss;
use crate::model::api::{Date, FilterMiss, NearDelivery, PathCheck};

/// When a delivery came, as the waiter sees it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timing {
    AtAnotherUrl,
    Before,
    After,
    During,
}

/// One delivery, compared with what the waiter wants.
pub struct Near {
    pub shown: NearDelivery,
    pub is_match: bool,
    /// Checked only when every path matches, as it is for a real delivery.
    pub filter_miss: Option<Miss>,
    pub timing: Timing,
    pub was_sent_again: bool,
}

impl Near {
    /// It has some of what is wanted.
    pub fn is_close(&self) -> bool {
        self.shown.paths.is_empty() || self.shown.paths.iter().any(|path| path.matches)
    }
}

pub struct Search {
    /// The nearest first.
    pub nearest: Vec<Near>,
    pub searched: usize,
    /// Every delivery since the waiter was created has been looked at.
    pub is_complete: bool,
    /// The waiter is a stream that has events. They are no misses, so they are not in `nearest`.
    pub has_taken_some: bool,
}

impl Search {
    pub fn best_in_time(&self) -> Option<&Near> {
        self.nearest.iter().find(|near| near.timing == Timing::During)
    }

    pub fn nothing() -> Self {
        Self { nearest: Vec::new(), searched: 0, is_complete: true, has_taken_some: false }
    }
}

pub fn search(tx: &Tx, waiter: &Waiter) -> Result<Search> {
    let (seqs, mut is_complete) = candidates(tx, waiter)?;
    let filter = waiter.parsed_filter(tx.db)?;
    let criteria = Criteria { expected: &waiter.details.expected, filter: filter.as_ref() };
    let mut nearest = Vec::new();
    let taken = stream_events::after(tx.db, waiter.seq, 0)?;
    let is_taken = |seq: &i64| taken.binary_search_by_key(seq, |event| event.delivery).is_ok();
    for seq in seqs.iter().rev().filter(|seq| !is_taken(seq)) {
        let delivery = unless_unreadable(WholeDelivery::find(tx, *seq))?.flatten();
        is_complete &= delivery.is_some();
        nearest.extend(delivery.map(|delivery| compare(waiter, criteria, &delivery)));
    }
    // A delivery from another time or URL says something only if it has part of what is wanted.
    nearest.retain(|near| near.timing == Timing::During || near.is_close());
    rank(&mut nearest);
    Ok(Search { nearest, searched: seqs.len(), is_complete, has_taken_some: !taken.is_empty() })
}

/// Looks just after the waiter was created, at the latest, just before, and at duplicates.
fn candidates(tx: &Tx, waiter: &Waiter) -> Result<(BTreeSet<i64>, bool)> {
    let (created, end) = (waiter.details.after_delivery + 1, tx.state.last_delivery + 1);
    let own = waiter.url_nonce.as_ref().map(|_| waiter.seq);
    let mut seqs = BTreeSet::new();
    let mut take = |sample| -> Result<bool> {
        let rows = deliveries::sample(tx.db, sample, own, EXPLAIN_DELIVERIES + 1)?;
        let mut bytes = 0;
        let affordable = rows.iter().take(EXPLAIN_DELIVERIES).take_while(|(_, size)| {
            let has_room = bytes < EXPLAIN_BYTES;
            bytes += size;
            has_room
        });
        let taken: Vec<_> = affordable.map(|(seq, _)| *seq).collect();
        let took_all = taken.len() == rows.len();
        seqs.extend(taken);
        Ok(took_all)
    };
    let saw_all = take(Sample::Oldest(created..end))? && end - created <= SCAN_ROWS as i64;
    if !saw_all {
        take(Sample::Newest(created..end))?;
    }
    let first = tx.config().first_delivery.max(tx.view.first(Table::Deliveries));
    if own.is_none() && waiter.seq >= tx.config().first_waiter {
        let day_before = tx.first_since(Table::Deliveries, waiter.created_at - LOOKBACK_MS)?;
        take(Sample::Newest(day_before.max(first)..created))?;
        take(Sample::CopiedAfter { waiter: waiter.seq, first })?;
    }
    let is_complete = saw_all && deliveries::count_kept(tx.db, created)? == end - created;
    Ok((seqs, is_complete))
}

fn compare(waiter: &Waiter, criteria: Criteria, delivery: &WholeDelivery) -> Near {
    let (view, row) = (delivery.view(), &delivery.row);
    let paths = criteria.expected.iter().map(|(path, expected)| {
        let (actual, matches) = (view.describe(path), has_value(&view, path, expected));
        let (path, expected) = (path.clone(), expected.clone());
        PathCheck { path, expected, missing: actual.is_none(), actual, matches }
    });
    let is_match = criteria.are_met_by(&view);
    let filter = criteria.filter.filter(|_| !is_match && criteria.has_values(&view));
    let filter_miss = filter.and_then(|filter| filter.check(&view).err());
    let ended_at = waiter.settled_at.map(|at| at.min(waiter.expires_at));
    let timing = if row.own_url_of.is_some_and(|owner| owner != waiter.seq) {
        Timing::AtAnotherUrl
    } else if row.seq <= waiter.details.after_delivery {
        Timing::Before
    } else if is_match || ended_at.is_some_and(|at| row.created_at > at) {
        // A match that had come in time would have resumed it.
        Timing::After
    } else {
        Timing::During
    };
    Near {
        shown: NearDelivery {
            delivery_id: delivery.id.clone(),
            created_at: Date(row.created_at),
            paths: paths.collect(),
            filter: filter_miss
                .clone()
                .map(|Miss { clause, actual }| FilterMiss { clause, actual }),
        },
        is_match,
        filter_miss,
        timing,
        was_sent_again: timing == Timing::Before
            && row.copied_after.is_some_and(|last| last >= waiter.seq),
    }
}

/// A value that few deliveries have, such as the order's id, says more than one that many share,
/// such as the event's type. Failing that, a missing path or a near spelling is the likelier slip.
fn rank(nearest: &mut [Near]) {
    let mut holders: BTreeMap<Path, usize> = BTreeMap::new();
    for path in nearest.iter().flat_map(|near| &near.shown.paths).filter(|path| path.matches) {
        *holders.entry(path.path.clone()).or_default() += 1;
    }
    nearest.sort_by_cached_key(|near| {
        let matched: Vec<_> = near.shown.paths.iter().filter(|path| path.matches).collect();
        let commonness: usize = matched.iter().filter_map(|path| holders.get(&path.path)).sum();
        let is_slip = |path: &&PathCheck| {
            path.actual
                .as_ref()
                .is_none_or(|it| it.trim().eq_ignore_ascii_case(path.expected.trim()))
        };
        let slips = near.shown.paths.iter().filter(is_slip).count();
        (Reverse((near.is_match, matched.len())), commonness, Reverse((near.timing, slips)))
    });
}
