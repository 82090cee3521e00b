//! Going through an endpoint's live waiters, oldest first, a slice at a time.

use std::ops::{ControlFlow, Range};

use crate::base::error::Result;
use crate::base::limits::SLICE_ROWS;
use crate::endpoint::deliveries::budget::{Budget, Cost};
use crate::endpoint::store::paging::Span;
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::store::{Tx, unless_unreadable};
use crate::endpoint::waiters::end;
use crate::model::status::WaiterStatus;

/// The rows of the waiters that there are now. Later ones are left alone, so that work has an end.
pub fn so_far(tx: &Tx) -> Range<i64> {
    tx.config().first_waiter..tx.state.counters.last_waiter + 1
}

/// The part of a range from a caller's cursor that can hold waiters.
pub fn within(tx: &Tx, seqs: Range<i64>) -> Range<i64> {
    let all = so_far(tx);
    let clamped = |seq: i64| seq.max(all.start).min(all.end);
    clamped(seqs.start)..clamped(seqs.end)
}

/// The waiter in this row, if it has the tag and is still live once it is brought up to date.
pub fn with_tag(tx: &mut Tx, seq: i64, tag: Option<&str>) -> Result<Option<Waiter>> {
    let has_tag = |it: &Waiter| tag.is_none_or(|tag| it.details.tags.iter().any(|it| it == tag));
    let tagged = unless_unreadable(waiters::find(tx.db, seq))?.flatten().filter(has_tag);
    let Some(waiter) = tagged else { return Ok(None) };
    Ok(unless_unreadable(end::up_to_date(tx, waiter))?.filter(Waiter::is_waiting))
}

/// Visits a slice of the live waiters among `seqs` that have the tag, and gives the rows that are
/// left. A waiter at which `visit` breaks is among them.
pub fn slice(
    tx: &mut Tx,
    seqs: Range<i64>,
    tag: Option<&str>,
    mut visit: impl FnMut(&mut Tx, Waiter, &mut Budget) -> Result<ControlFlow<()>>,
) -> Result<Option<Range<i64>>> {
    let (end, mut budget) = (seqs.end, Budget::slice(tx.host));
    let span = Span { seqs, is_newest_first: false, count: SLICE_ROWS };
    let found = waiters::page(tx.db, &span, &[WaiterStatus::Waiting.as_str().into()], &[])?;
    for place in found.places {
        if budget.is_spent() {
            return Ok(Some(place.seq..end));
        }
        budget.spend(Cost::Element);
        if let Some(waiter) = with_tag(tx, place.seq, tag)?
            && visit(tx, waiter, &mut budget)?.is_break()
        {
            return Ok(Some(place.seq..end));
        }
    }
    Ok(found.rest.map(|place| place.seq..end))
}
