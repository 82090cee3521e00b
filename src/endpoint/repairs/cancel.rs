//! Cancelling every live waiter that has a tag.

use std::ops::{ControlFlow, Range};

use super::live;
use crate::base::error::Result;
use crate::endpoint::deliveries::budget::Cost;
use crate::endpoint::groups::outcome;
use crate::endpoint::store::{Tx, groups};
use crate::endpoint::waiters::settle::Settlement;
use crate::model::api::CancelledWaiters;
use crate::model::messages::endpoint::Sliced;
use crate::model::status::WaiterStatus;

/// One slice of it. `seqs` are the rows that earlier slices left.
pub fn tagged(
    tx: &mut Tx,
    tag: &str,
    is_dry_run: bool,
    seqs: Option<Range<i64>>,
) -> Result<Sliced<CancelledWaiters, Range<i64>>> {
    let seqs = seqs.map_or_else(|| live::so_far(tx), |seqs| live::within(tx, seqs));
    let (mut settlement, mut cancelled) = (Settlement::new(WaiterStatus::Cancelled, None), 0);
    let rest = live::slice(tx, seqs, Some(tag), |tx, waiter, budget| {
        cancelled += 1;
        if is_dry_run {
            return Ok(ControlFlow::Continue(()));
        }
        budget.spend(Cost::Rows(1 + waiter.targets.len() as i64));
        if waiter.is_group() {
            budget.spend(Cost::Rows(groups::get(tx.db, waiter.seq)?.size as i64));
            outcome::cancel(tx, waiter)?;
        } else {
            settlement.settle(tx, waiter.as_live())?;
        }
        Ok(ControlFlow::Continue(()))
    })?;
    settlement.finish(tx)?;
    Ok(Sliced { done: CancelledWaiters { cancelled, pagination: None }, rest })
}
