//! Offering the stored deliveries, oldest first, to the waiters of a rematch.
//!
//! The waiters still have their old match keys. A delivery's values at the new paths, hashed as if
//! they were at the old ones, give the key of the waiters that it would resume. So one pass over
//! the deliveries serves any number of waiters, and needs no index of its own.

use std::ops::Range;
use std::rc::Rc;

use super::live;
use super::rename::{self, Renamed};
use crate::base::error::Result;
use crate::endpoint::deliveries::budget::{Budget, Cost};
use crate::endpoint::deliveries::matching;
use crate::endpoint::store::paging::Span;
use crate::endpoint::store::previews::{Preview, WouldTake};
use crate::endpoint::store::waiters::{self, Candidate, Waiter};
use crate::endpoint::store::{
    Table, Tx, deliveries, lookback_keys, stream_events, unless_unreadable,
};
use crate::endpoint::waiters::criteria::Criteria;
use crate::endpoint::waiters::match_keys;
use crate::endpoint::waiters::take::{self, Left, Taking};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::event::{EventView, Path};
use crate::model::messages::endpoint::{Offer, Rematch, Since};
use crate::model::status::WaiterStatus;

/// Deliveries, or waiters of one key, that one query lists.
const PAGE_ROWS: usize = 64;

/// One slice of the pass.
pub struct Offers<'a> {
    pub request: &'a Rematch,
    pub waiters: Range<i64>,
    pub next: &'a mut Offer,
    /// In a dry run, this takes what the waiters would.
    pub preview: Option<&'a mut Preview>,
    pub budget: Budget,
    /// How many waiters it has really resumed.
    pub resumed: usize,
}

/// One delivery on its way to the waiters.
struct Offered<'a> {
    delivery: &'a WholeDelivery,
    view: EventView<'a>,
    taking: Taking<'a>,
}

/// The time that a rematch looks back to, for this waiter.
pub fn reach(request: &Rematch, waiter: &Waiter) -> i64 {
    match request.since {
        None => waiter.created_at,
        Some(Since::Before(ms)) => waiter.created_at.saturating_sub(ms),
        Some(Since::At(time)) => time.min(waiter.created_at),
    }
}

impl Offers<'_> {
    /// Says whether every delivery so far has been offered. `oldest` is the first of the waiters.
    pub fn catch_up(&mut self, tx: &mut Tx, oldest: &Waiter) -> Result<bool> {
        let first = match self.request.since {
            Some(_) => tx.first_since(Table::Deliveries, reach(self.request, oldest))?,
            None => oldest.details.after_delivery + 1,
        };
        self.skip_to(first.max(tx.config().first_delivery));
        loop {
            let seqs = self.next.delivery..tx.state.last_delivery + 1;
            let span = Span { seqs, is_newest_first: false, count: PAGE_ROWS };
            let page = lookback_keys::all_deliveries(tx.db, &span)?;
            if page.is_empty() {
                return Ok(true);
            }
            for row in page {
                self.skip_to(row.seq);
                if self.budget.is_spent() || (row.is_searchable && !self.offer(tx, row.seq)?) {
                    return Ok(false);
                }
                self.budget.spend(Cost::Element);
                self.skip_to(row.seq + 1);
            }
        }
    }

    fn skip_to(&mut self, delivery: i64) {
        if delivery > self.next.delivery {
            *self.next = Offer { delivery, ..Offer::default() };
        }
    }

    /// Says whether all the waiters have had it.
    fn offer(&mut self, tx: &mut Tx, seq: i64) -> Result<bool> {
        let Some(delivery) = unless_unreadable(WholeDelivery::find(tx, seq))?.flatten() else {
            return Ok(true);
        };
        let mut offered =
            Offered { delivery: &delivery, view: delivery.view(), taking: Taking::of(&delivery) };
        let is_finished = self.offer_by_shape(tx, &mut offered)?;
        self.budget.spend(Cost::Bytes(delivery.event.len()));
        self.budget.spend(Cost::FilterSteps(offered.view.take_parsing_steps()));
        let takers = offered.taking.finish(tx)?;
        if takers > 0 {
            deliveries::count_late_matches(tx.db, seq, takers)?;
        }
        Ok(is_finished)
    }

    fn offer_by_shape(&mut self, tx: &mut Tx, offered: &mut Offered) -> Result<bool> {
        for shape in Rc::clone(&tx.state.shapes).iter() {
            let Renamed::To(paths) = rename::of(self.request, shape.paths.iter()) else { continue };
            if shape.id < self.next.shape {
                continue;
            }
            if shape.id > self.next.shape {
                (self.next.shape, self.next.after_waiter) = (shape.id, 0);
            }
            self.budget.spend(Cost::Keys(1));
            if let Some(key) = match_keys::read_at(shape, &paths, &offered.view)
                && !self.offer_by_key(tx, offered, &key, &paths)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn offer_by_key(
        &mut self,
        tx: &mut Tx,
        offered: &mut Offered,
        key: &str,
        paths: &[Path],
    ) -> Result<bool> {
        loop {
            let after = self.next.after_waiter.max(self.waiters.start - 1);
            let page = waiters::candidates(tx.db, key, after, PAGE_ROWS)?;
            self.budget.spend(Cost::Page(page.rows));
            for candidate in page.records {
                if candidate.waiter.seq >= self.waiters.end {
                    return Ok(true);
                }
                self.next.after_waiter = candidate.waiter.seq;
                unless_unreadable(self.offer_to_waiter(tx, offered, &candidate, paths))?;
                if self.budget.is_spent() {
                    return Ok(false);
                }
            }
            match page.last_seq.filter(|_| page.rows == PAGE_ROWS) {
                Some(last) => self.next.after_waiter = last,
                None => return Ok(true),
            }
        }
    }

    fn offer_to_waiter(
        &mut self,
        tx: &mut Tx,
        Offered { delivery, view, taking }: &mut Offered,
        candidate: &Candidate,
        paths: &[Path],
    ) -> Result<()> {
        let filter = candidate.parsed_filter(tx.db)?;
        let passes = Criteria::beyond_match_key(filter.as_ref()).are_met_by(view);
        self.budget.spend(Cost::FilterText(candidate.filter.as_ref().map_or(0, String::len)));
        self.budget.spend(Cost::FilterSteps(view.take_steps()));
        if !passes {
            return Ok(());
        }
        self.budget.spend(Cost::Element);
        let waiter = live::with_tag(tx, candidate.waiter.seq, self.request.tag.as_deref())?;
        let Some(waiter) = waiter else { return Ok(()) };
        if !self.is_in_reach(tx, &waiter, delivery)? {
            return Ok(());
        }
        if let Some(preview) = &mut self.preview {
            return note(tx, preview, &waiter, delivery, view);
        }
        let (live, stream) = (waiter.as_live(), waiter.stream.as_ref());
        if matching::give(tx, taking, live, stream, view, &mut self.budget)? == Left::Ended {
            self.resumed += 1;
            self.budget.spend(Cost::Rows(1));
            let resumed = Waiter { status: WaiterStatus::Resumed, ..waiter };
            rename::apply(tx, self.request, resumed, paths)?;
        }
        Ok(())
    }

    /// A run that waits again and again on one match must not be given its last event twice.
    fn is_in_reach(&self, tx: &Tx, waiter: &Waiter, delivery: &WholeDelivery) -> Result<bool> {
        let row = &delivery.row;
        Ok(row.seq > waiter.details.after_delivery
            || self.request.since.is_some()
                && row.seq >= tx.config().first_delivery_for(waiter.seq)
                && row.created_at >= reach(self.request, waiter)
                && !take::was_used_before(tx, row, waiter)?)
    }
}

/// Counts a delivery as the waiter would have taken it.
fn note(
    tx: &Tx,
    preview: &mut Preview,
    waiter: &Waiter,
    delivery: &WholeDelivery,
    view: &EventView,
) -> Result<()> {
    let mut taken = preview.by_waiter.get(&waiter.seq).copied().unwrap_or_default();
    let seq = delivery.row.seq;
    match &waiter.stream {
        _ if taken.has_ended => {}
        None => taken.has_ended = true,
        Some(stream) => {
            let latest = stream_events::latest(tx.db, waiter.seq)?;
            if latest.as_ref().is_some_and(|it| it.delivery >= seq) {
                return Ok(());
            }
            let events = taken.events + 1;
            let n = latest.map_or(0, |it| it.n) + events;
            let until = stream.parsed_until(tx.db, waiter.seq)?;
            let has_ended = take::is_last(&stream.end, until.as_ref(), n, view);
            taken = WouldTake { events, has_ended };
        }
    }
    preview.by_waiter.insert(waiter.seq, taken);
    Ok(())
}
