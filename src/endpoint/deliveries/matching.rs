//! Offering a delivery to the waiters that have one of its match keys, in the order of their
//! creation and for as long as the budget lasts. Each takes it if its filter passes.

use super::budget::{Budget, Cost};
use super::passed_over::PassedOver;
use crate::base::error::Result;
use crate::base::limits::SLICE_ROWS;
use crate::endpoint::store::fan_outs::FanOut;
use crate::endpoint::store::waiters::{self, Candidate, Live, Stream};
use crate::endpoint::store::{Tx, unless_unreadable};
use crate::endpoint::waiters::criteria::Criteria;
use crate::endpoint::waiters::take::{Left, Taking};
use crate::event::EventView;
use crate::event::filter::Filter;

/// What one slice has to work with.
pub struct Work<'a> {
    pub budget: Budget,
    pub passed_over: &'a mut PassedOver,
    /// More deliveries follow, so it pays to keep the waiters that this one passes over.
    pub is_batch: bool,
}

/// The waiters worth testing in a run of them that ends at `through`.
struct Page {
    candidates: Vec<Candidate>,
    through: i64,
}

/// Whether a waiter is worth offering the next delivery to, and with what filter.
enum Offered {
    Gone,
    StillWaiting(Option<Filter>),
}

/// Moves `fan_out` on, to its end if the budget allows.
pub fn resume_by_key(
    tx: &mut Tx,
    fan_out: &mut FanOut,
    view: &EventView,
    taking: &mut Taking,
    work: &mut Work,
) -> Result<()> {
    while !fan_out.is_finished() && !must_stop(&work.budget, taking) {
        // A waiter that is put back has an old row number, which the index would have passed.
        let mut is_keeping = work.is_batch
            && !tx.state.may_put_back
            && work.passed_over.through(&fan_out.match_key) == fan_out.after;
        let Page { mut candidates, through } = next_page(tx, fan_out, view, work)?;
        candidates.retain(|it| it.waiter.seq <= fan_out.last_waiter);
        candidates.retain(|it| it.expires_at > fan_out.arrived_at);
        fan_out.after = through.min(fan_out.last_waiter);
        let mut rest = candidates.into_iter();
        while let Some(candidate) = rest.next() {
            let seq = candidate.waiter.seq;
            if let Offered::StillWaiting(filter) =
                offer(tx, candidate, view, taking, &mut work.budget)?
            {
                is_keeping = is_keeping
                    && work.passed_over.keep(&fan_out.match_key, seq, filter, &mut work.budget);
            }
            if rest.len() > 0 && must_stop(&work.budget, taking) {
                fan_out.after = seq;
                break;
            }
        }
        if is_keeping {
            work.passed_over.skip_to(&fan_out.match_key, fan_out.after);
        }
    }
    Ok(())
}

/// A slice's batched callbacks close with it, so it runs over a little to fill them.
fn must_stop(budget: &Budget, taking: &Taking) -> bool {
    if taking.has_open_batch() { budget.is_overdrawn() } else { budget.is_spent() }
}

fn next_page(tx: &Tx, fan_out: &FanOut, view: &EventView, work: &mut Work) -> Result<Page> {
    let FanOut { match_key, after, last_waiter, .. } = fan_out;
    let Some(shortlist) = work.passed_over.shortlist(match_key, *after, view, &mut work.budget)
    else {
        let slice = waiters::candidates(tx.db, match_key, *after, SLICE_ROWS)?;
        work.budget.spend(Cost::Page(slice.rows));
        let through = slice.last_seq.filter(|_| slice.rows == SLICE_ROWS).unwrap_or(*last_waiter);
        return Ok(Page { candidates: slice.records, through });
    };
    let (mut listed, mut candidates) = (shortlist.waiters, Vec::new());
    if !listed.is_empty() {
        candidates = waiters::candidates_among(tx.db, &listed)?;
        work.budget.spend(Cost::Page(listed.len()));
        listed.retain(|seq| candidates.binary_search_by_key(seq, |it| it.waiter.seq).is_err());
    }
    if !listed.is_empty() {
        work.passed_over.forget(match_key, &listed, view);
    }
    Ok(Page { candidates, through: shortlist.through })
}

fn offer(
    tx: &mut Tx,
    candidate: Candidate,
    view: &EventView,
    taking: &mut Taking,
    budget: &mut Budget,
) -> Result<Offered> {
    let Some(filter) = unless_unreadable(candidate.parsed_filter(tx.db))? else {
        return Ok(Offered::Gone);
    };
    let is_met = Criteria::beyond_match_key(filter.as_ref()).are_met_by(view);
    if let Some(text) = &candidate.filter {
        budget.spend(Cost::FilterText(text.len()));
        budget.spend(Cost::FilterSteps(view.take_steps()));
    }
    if !is_met {
        return Ok(Offered::StillWaiting(filter));
    }
    let Candidate { waiter, stream, .. } = candidate;
    Ok(match unless_unreadable(give(tx, taking, waiter, stream.as_ref(), view, budget))? {
        Some(Left::Waiting) => Offered::StillWaiting(filter),
        Some(Left::Ended) | None => Offered::Gone,
    })
}

/// Gives the delivery to a waiter that it matches, and pays for that.
pub fn give(
    tx: &mut Tx,
    taking: &mut Taking,
    waiter: Live,
    stream: Option<&Stream>,
    view: &EventView,
    budget: &mut Budget,
) -> Result<Left> {
    let callbacks_before = tx.state.last_callback;
    let left = taking.give_to(tx, waiter, stream, view)?;
    budget.spend(Cost::Rows(1 + tx.state.last_callback - callbacks_before));
    if let Some(stream) = stream {
        budget.spend(Cost::Rows(1));
        budget.spend(Cost::FilterText(stream.end.until.as_ref().map_or(0, String::len)));
        budget.spend(Cost::FilterSteps(view.take_steps()));
    }
    Ok(left)
}
