//! One slice of the search for a waiter's own values: forwards from its creation, where its event is
//! likeliest to be, and then backwards through all that came before.

use std::ops::Range;

use super::compare::{Fit, Near, Wanted};
use crate::base::error::{Error, Result};
use crate::base::limits::{EXPLAIN_DELIVERIES, SCAN_ROWS};
use crate::endpoint::scan::{self, Budget};
use crate::endpoint::store::paging::{self, Span};
use crate::endpoint::store::waiters::Waiter;
use crate::endpoint::store::{Table, Tx, deliveries};
use crate::event::search::Sieve;
use crate::model::api::Searched;
use crate::model::messages::endpoint::ExplainPlace;

/// The deliveries that one slice keeps, before it picks the nearest.
const FOUND_ROWS: usize = 500;

/// What the slices so far have found.
#[derive(Default)]
pub struct Search {
    /// The nearest first.
    pub nearest: Vec<Near>,
    /// The waiter is a stream that has events. They are no misses, so they are not in `nearest`.
    pub has_taken_some: bool,
    place: ExplainPlace,
}

impl Search {
    pub fn searched(&self) -> Searched {
        let ExplainPlace { searched: deliveries, missing, .. } = self.place;
        Searched { complete: self.is_finished() && missing == 0, deliveries, missing }
    }

    pub fn is_finished(&self) -> bool {
        self.place.since.is_empty() && self.place.before.is_empty()
    }

    /// Where the next slice starts, if one is needed.
    pub fn rest(&self) -> Option<ExplainPlace> {
        (!self.is_finished()).then(|| self.place())
    }

    pub fn place(&self) -> ExplainPlace {
        let nearest = self.nearest.iter().map(|near| near.seq).collect();
        ExplainPlace { nearest, ..self.place.clone() }
    }

    /// Whether it has found the waiter's event.
    pub fn has_fault(&self) -> bool {
        self.nearest.first().is_some_and(Near::is_fault)
    }
}

/// One slice's work.
struct Slice<'a> {
    wanted: Wanted<'a>,
    sieve: Sieve,
    budget: Budget,
    search: Search,
}

pub fn slice(tx: &Tx, waiter: &Waiter, from: Option<ExplainPlace>) -> Result<Search> {
    let (wanted, all) = (Wanted::by(tx, waiter)?, everything(tx, waiter));
    let place = from.map_or_else(|| Ok(all.clone()), |place| within(&all, place))?;
    let search = Search { nearest: Vec::new(), has_taken_some: wanted.has_taken_some(), place };
    let mut slice = Slice { sieve: wanted.sieve(), wanted, budget: Budget::slice(), search };
    slice.recall(tx)?;
    slice.forwards(tx)?;
    if slice.search.place.since.is_empty() && !slice.budget.is_spent() {
        let seqs = slice.search.place.before.clone();
        slice.search.place.before = slice.scan(tx, seqs, true)?;
    }
    let Slice { wanted, mut search, .. } = slice;
    if search.is_finished() && search.nearest.is_empty() && !search.has_taken_some {
        // It shows what the provider's events look like.
        let newest = Span { seqs: all.since, is_newest_first: true, count: 1 };
        for seq in deliveries::to_url(tx.db, &newest, own_url(waiter))? {
            search.nearest.extend(compared(tx, &wanted, seq, &mut Budget::slice())?);
        }
    }
    Ok(search)
}

/// The deliveries that could have been this waiter's, and that the caller may see.
fn everything(tx: &Tx, waiter: &Waiter) -> ExplainPlace {
    let (config, visible) = (tx.config(), tx.view.first(Table::Deliveries));
    let created = (waiter.details.after_delivery + 1).max(visible);
    let is_current = waiter.seq >= config.first_waiter;
    let end = if is_current { tx.state.last_delivery + 1 } else { config.first_delivery };
    let first = match own_url(waiter) {
        None if is_current => config.first_delivery_for(waiter.seq).max(visible),
        _ => created,
    };
    let (since, before) = (created..end, first..created);
    ExplainPlace { waiter: waiter.seq, since, before, ..ExplainPlace::default() }
}

/// A cursor is the caller's word, and so reaches no further than a first slice could.
fn within(all: &ExplainPlace, mut place: ExplainPlace) -> Result<ExplainPlace> {
    if place.waiter != all.waiter {
        return Err(Error::invalid("page[after]", "is from another waiter's explanation"));
    }
    for (left, all) in [(&mut place.since, &all.since), (&mut place.before, &all.before)] {
        *left = left.start.max(all.start)..left.end.min(all.end);
    }
    place.nearest.retain(|seq| all.since.contains(seq) || all.before.contains(seq));
    place.nearest.truncate(EXPLAIN_DELIVERIES);
    Ok(place)
}

fn own_url(waiter: &Waiter) -> Option<i64> {
    waiter.url_nonce.as_ref().map(|_| waiter.seq)
}

/// By way of the scan, which hides from a `read` key what it may not see.
fn compared(tx: &Tx, wanted: &Wanted, seq: i64, budget: &mut Budget) -> Result<Option<Near>> {
    let span = Span { seqs: seq..seq + 1, is_newest_first: false, count: 1 };
    let scanned = scan::deliveries(tx, &span, &Sieve::all(&[]), budget, |delivery, view| {
        wanted.compare(tx, delivery, view).map(Some)
    })?;
    Ok(scanned.found.into_iter().next().map(|(_, near)| near))
}

impl Slice<'_> {
    /// Reads again what earlier slices found, since the cursor holds nothing of an event. If they
    /// are large, the furthest are let go.
    fn recall(&mut self, tx: &Tx) -> Result<()> {
        let mut budget = Budget::slice();
        for seq in std::mem::take(&mut self.search.place.nearest) {
            if !budget.is_spent() {
                self.keep(compared(tx, &self.wanted, seq, &mut budget)?);
            }
        }
        Ok(())
    }

    fn forwards(&mut self, tx: &Tx) -> Result<()> {
        let seqs = self.search.place.since.clone();
        if seqs.is_empty() {
            return Ok(());
        }
        let left = match own_url(self.wanted.waiter) {
            Some(owner) => self.at_own_url(tx, owner, seqs.clone())?,
            None => self.scan(tx, seqs.clone(), false)?,
        };
        let passed = seqs.start..if left.is_empty() { seqs.end } else { left.start };
        let gone = passed.end - passed.start - deliveries::count_kept(tx.db, passed)?;
        let place = &mut self.search.place;
        (place.since, place.missing) = (left, place.missing.saturating_add(gone));
        Ok(())
    }

    /// A column says which deliveries came there, so the others need not be read. Gives the rest.
    fn at_own_url(&mut self, tx: &Tx, owner: i64, seqs: Range<i64>) -> Result<Range<i64>> {
        let first = paging::first_from(tx.db, Table::Deliveries, seqs.start)?;
        let start = first.map_or(seqs.end, |it| it.seq);
        let end = seqs.end.min(start + SCAN_ROWS as i64);
        let span = Span { seqs: start..end, is_newest_first: false, count: SCAN_ROWS };
        for seq in deliveries::to_url(tx.db, &span, Some(owner))? {
            if self.budget.is_spent() {
                return Ok(seq..seqs.end);
            }
            self.scan(tx, seq..seq + 1, false)?;
        }
        Ok(end..seqs.end)
    }

    /// Gives the rows that are left.
    fn scan(&mut self, tx: &Tx, seqs: Range<i64>, is_newest_first: bool) -> Result<Range<i64>> {
        if seqs.is_empty() {
            return Ok(seqs);
        }
        let span = Span { seqs, is_newest_first, count: FOUND_ROWS };
        let scanned = scan::deliveries(tx, &span, &self.sieve, &mut self.budget, |it, view| {
            Ok(Some(self.wanted.compare(tx, it, view)?).filter(|near| near.fit != Fit::Unrelated))
        })?;
        let place = &mut self.search.place;
        place.searched = place.searched.saturating_add(scanned.records);
        place.missing = place.missing.saturating_add(scanned.unreadable as i64);
        scanned.found.into_iter().for_each(|(_, near)| self.keep(Some(near)));
        Ok(scanned.rest.map_or(0..0, |rest| span.left_from(rest)))
    }

    fn keep(&mut self, near: Option<Near>) {
        let nearest = &mut self.search.nearest;
        nearest.extend(near.filter(|near| near.fit != Fit::Unrelated));
        nearest.sort_by_key(Near::rank);
        nearest.truncate(EXPLAIN_DELIVERIES);
    }
}
