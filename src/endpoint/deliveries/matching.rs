//! Resuming the waiters that have a delivery's match key, once each one's filter has passed.

use std::collections::BTreeMap;

use crate::base::error::Result;
use crate::base::limits::{MIB, SLICE_ROWS};
use crate::endpoint::store::Tx;
use crate::endpoint::store::waiters::{self, Candidate};
use crate::endpoint::waiters::criteria::Criteria;
use crate::endpoint::waiters::settle::Settlement;
use crate::event::EventView;

/// Filter text that one request keeps parsed: 10,000 filters of 200 bytes.
const KEPT_FILTER_BYTES: usize = 2 * MIB;

/// By match key, the waiters whose filters failed an earlier element of this request's batch.
/// Without it, each element would read and parse them all again.
#[derive(Default)]
pub struct PassedOver {
    by_key: BTreeMap<String, Vec<Candidate>>,
    filter_bytes: usize,
}

pub fn resume_by_key(
    tx: &mut Tx,
    match_key: String,
    view: &EventView,
    settlement: &mut Settlement,
    passed_over: &mut PassedOver,
) -> Result<()> {
    let is_met = |it: &Candidate| Criteria::beyond_match_key(it.filter.as_ref()).are_met_by(view);
    if let Some(candidates) = passed_over.by_key.get_mut(&match_key) {
        let mut met = candidates.extract_if(.., |it| is_met(it));
        return met.try_for_each(|it| settlement.settle(tx, it.waiter));
    }
    let mut left = Some(Vec::new());
    let mut after = Some(0);
    while let Some(seq) = after {
        let slice = waiters::candidates(tx.db, &match_key, seq, tx.now, SLICE_ROWS)?;
        after = slice.last_seq.filter(|_| slice.rows == SLICE_ROWS);
        for candidate in slice.records {
            if is_met(&candidate) {
                settlement.settle(tx, candidate.waiter)?;
                continue;
            }
            passed_over.filter_bytes =
                passed_over.filter_bytes.saturating_add(candidate.filter_bytes);
            left = left.filter(|_| passed_over.filter_bytes <= KEPT_FILTER_BYTES);
            if let Some(left) = &mut left {
                left.push(candidate);
            }
        }
    }
    passed_over.by_key.extend(left.map(|left| (match_key, left)));
    Ok(())
}
