//! Erasing every record that holds a value or passes a filter, a slice at a time.
//!
//! Deliveries go first and then waiters, each from the newest, so that new records do not make the
//! work longer. Each is judged by itself: a replay has its original's content, and so is found too.

use std::ops::Range;

use serde_json::{Map, Value};

use super::erase;
use crate::base::error::{Code, Result};
use crate::base::http::Headers;
use crate::endpoint::scan::{self, Budget, Scanned, numbering, sightings};
use crate::endpoint::store::paging::Span;
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::store::{Table, Tx, unless_unreadable};
use crate::endpoint::tally;
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::event::filter::Filter;
use crate::event::search::{Likeness, Sieve, Sighting, Term};
use crate::event::{EventView, Json, Webhook};
use crate::model::checks;
use crate::model::messages::endpoint::{Changed, ErasureCounts, ErasureSlice, Selector};

/// The plain records that one slice erases. Each takes about ten statements.
const SLICE_RECORDS: usize = 150;

enum Test {
    /// A term, and the furthest likeness to it that counts.
    Value(Box<Term>, Likeness),
    Filter(Filter),
}

/// How a record that a scan has found stands to the selector.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Held {
    Wholly,
    /// A search for the value lists it, but it may be someone else's.
    Nearly,
}

pub fn slice(tx: &mut Tx, request: &ErasureSlice) -> Result<Changed<ErasureCounts>> {
    let test = Test::of(&request.selector)?;
    let mut counts = ErasureCounts::default();
    let (mut budget, mut work) = (Budget::slice(), 0);
    for table in [Table::Deliveries, Table::Waiters] {
        let seqs = numbering::rows(table, &request.left);
        let scanned = test.scan(tx, table, seqs, &mut budget)?;
        // One that cannot be read cannot be cleared of holding the value.
        counts.still_needed += scanned.unreadable;
        let mut rest = scanned.rest;
        for (place, held) in scanned.found {
            if held == Held::Nearly {
                counts.near_matches += 1;
                continue;
            }
            if work >= SLICE_RECORDS || !(request.is_dry_run || is_tallied(tx, table)?) {
                rest = Some(place);
                break;
            }
            match unless_unreadable(record(tx, table, place.seq, request.is_dry_run)) {
                Ok(Some(rows)) => (counts.erased, work) = (counts.erased + 1, work + rows),
                Err(error) if error.code != Code::StillNeeded => return Err(error),
                _ => (counts.still_needed, work) = (counts.still_needed + 1, work + 1),
            }
        }
        if let Some(rest) = rest {
            let left = request.left.start..numbering::of(table, rest.seq) + 1;
            return Ok(Changed::Some { count: counts, left });
        }
    }
    Ok(Changed::All(counts))
}

/// Removing a delivery tallies all that came before it, which may be more than a turn can take.
fn is_tallied(tx: &mut Tx, table: Table) -> Result<bool> {
    if table != Table::Deliveries || !tally::is_behind(tx.state) {
        return Ok(true);
    }
    tally::catch_up(tx).map(|()| false)
}

/// Says how many plain records it was the work of. It is an error if the record is still needed.
fn record(tx: &mut Tx, table: Table, seq: i64, is_dry_run: bool) -> Result<usize> {
    if table == Table::Deliveries {
        let Some(unneeded) = erase::unneeded_delivery(tx, seq)? else { return Ok(1) };
        return if is_dry_run { Ok(unneeded.weight) } else { erase::remove_delivery(tx, unneeded) };
    }
    let waiter = waiters::get(tx.db, seq)?;
    if is_dry_run {
        erase::callbacks_of_unneeded(tx, &waiter)?;
    } else {
        erase::waiter(tx, &waiter)?;
    }
    // A stream may have a thousand events, each with its callbacks.
    Ok(if waiter.stream.is_some() { SLICE_RECORDS / 5 } else { 1 })
}

impl Test {
    fn of(selector: &Selector) -> Result<Self> {
        Ok(match selector {
            Selector::Value(value) => {
                // Two ids may differ only in case, but two spellings of an address are one person.
                let furthest = if is_email(value) { Likeness::Alike } else { Likeness::SameName };
                Self::Value(Box::new(Term::new(value)), furthest)
            }
            Selector::Filter(filter) => Self::Filter(checks::filter("filter", filter)?),
        })
    }

    fn scan(
        &self,
        tx: &Tx,
        table: Table,
        seqs: Range<i64>,
        budget: &mut Budget,
    ) -> Result<Scanned<Held>> {
        let span = Span { seqs, is_newest_first: true, count: SLICE_RECORDS };
        let sieve = match self {
            Self::Value(term, _) => Sieve::all(std::slice::from_ref(term)),
            Self::Filter(filter) => Sieve::of_filter(filter),
        };
        if table == Table::Deliveries {
            scan::deliveries(tx, &span, &sieve, budget, |it, view| Ok(self.in_delivery(it, view)))
        } else {
            scan::waiters(tx, &span, &sieve, budget, |it| Ok(self.in_waiter(tx, it)))
        }
    }

    fn in_delivery(&self, delivery: &WholeDelivery, view: &EventView) -> Option<Held> {
        match self {
            Self::Value(term, furthest) => {
                sightings::in_delivery(term, delivery, view).map(|it| held(&it, *furthest))
            }
            Self::Filter(filter) => filter.passes(view).then_some(Held::Wholly),
        }
    }

    fn in_waiter(&self, tx: &Tx, waiter: &Waiter) -> Option<Held> {
        match self {
            Self::Value(term, furthest) => {
                sightings::in_waiter(term, waiter).map(|it| held(&it, *furthest))
            }
            Self::Filter(filter) => match_passes(tx, waiter, filter).then_some(Held::Wholly),
        }
    }
}

fn held(closest: &Sighting, furthest: Likeness) -> Held {
    if closest.likeness <= furthest { Held::Wholly } else { Held::Nearly }
}

fn is_email(value: &str) -> bool {
    value.split_once('@').is_some_and(|(name, host)| !name.is_empty() && host.contains('.'))
}

/// Whether the filter reads some path of the waiter's `match`, and passes a delivery that has only
/// those values.
fn match_passes(tx: &Tx, waiter: &Waiter, filter: &Filter) -> bool {
    let expected = &waiter.details.expected;
    if !filter.paths().iter().any(|path| expected.contains_key(path)) {
        return false;
    }
    let (mut event, mut query, mut headers) = (Map::new(), Map::new(), Headers::new());
    for (path, value) in expected {
        headers.extend(path.header_name().map(|name| (name.to_owned(), value.clone())));
        path.event_keys().into_iter().for_each(|keys| insert(&mut event, keys, value));
        path.query_keys().into_iter().for_each(|keys| insert(&mut query, keys, value));
    }
    let [event, query] = [event, query].map(|fields| Value::Object(fields).to_string());
    let config = tx.config();
    let webhook = Webhook {
        id: &config.declared_id,
        source: "",
        delivery_id: "",
        tenant_id: config.definition.tenant_id.as_deref(),
        external_ref: config.definition.external_ref.as_deref(),
    };
    let view = EventView::new(Json::trusted(&event), &headers, webhook);
    filter.passes(&view.with_query(Some(Json::trusted(&query))))
}

/// Puts a value at keys joined by dots.
fn insert(object: &mut Map<String, Value>, keys: &str, value: &str) {
    match keys.split_once('.') {
        None => drop(object.insert(keys.to_owned(), value.into())),
        Some((key, rest)) => {
            if let Value::Object(inner) = object.entry(key).or_insert_with(|| Map::new().into()) {
                insert(inner, rest, value);
            }
        }
    }
}
