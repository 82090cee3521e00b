//! How one delivery fits what a waiter wants, and whether it is that waiter's at all.
//!
//! Having some of the values shows nothing, since every order's event has the same type. A delivery
//! points to a fault only if each of the match's values is accounted for.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::error::Result;
use crate::base::limits::MATCH_PATHS;
use crate::endpoint::store::waiters::Waiter;
use crate::endpoint::store::{Tx, stream_events};
use crate::endpoint::waiters::criteria::{has_value, text_at};
use crate::endpoint::waiters::elsewhere::{self, Moved, looks_like_an_id};
use crate::endpoint::waiters::take;
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::event::filter::{Filter, Miss};
use crate::event::search::{Likeness, Places, Sieve, Sightings, Term};
use crate::event::{EventView, Path};
use crate::model::api::{Date, FilterMiss, NearDelivery, PathCheck};

/// How a delivery fits, the nearest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Matches,
    /// Some values are at other paths.
    Moved,
    /// Some values differ in case or spacing.
    Misspelt,
    /// It has the waiter's id, but not as a value that another path would match.
    Unmatchable,
    FailsFilter,
    /// It is about the same thing, and is not the event that is awaited.
    Related,
    /// It is another run's, and refers to this one's id.
    Refers,
    Unrelated,
}

/// When a delivery came, as the waiter sees it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timing {
    During,
    After,
    Before,
    AtAnotherUrl,
}

/// One delivery, compared with what the waiter wants.
pub struct Near {
    pub seq: i64,
    pub shown: NearDelivery,
    pub fit: Fit,
    pub timing: Timing,
    pub moved: Moved,
    pub misspelt: Vec<Path>,
    pub filter_miss: Option<Miss>,
    /// It is its own, with a body that no path can go into.
    pub is_plain_text: bool,
    /// It came before the waiter, and served a wait that was over by then.
    pub was_used: bool,
    /// It came before the waiter, and a copy came after.
    pub was_sent_again: bool,
}

/// What one waiter wants.
pub struct Wanted<'w> {
    pub waiter: &'w Waiter,
    filter: Option<Filter>,
    /// A delivery of its own has all the ids of one of these lists, somewhere.
    ids: Vec<Vec<String>>,
    /// The rows of a stream's events, in order.
    taken: Vec<i64>,
}

impl Near {
    pub fn is_fault(&self) -> bool {
        self.fit <= Fit::FailsFilter
    }

    /// Lowest for the nearest. Of deliveries that could resume the waiter, that is the one which a
    /// rematch would take. Of the others it is the latest.
    pub fn rank(&self) -> (Fit, Timing, i64) {
        let is_earliest_best = self.timing != Timing::Before && self.fit < Fit::FailsFilter;
        (self.fit, self.timing, if is_earliest_best { self.seq } else { -self.seq })
    }
}

impl<'w> Wanted<'w> {
    pub fn by(tx: &Tx, waiter: &'w Waiter) -> Result<Self> {
        let filter = waiter.parsed_filter(tx.db)?;
        let in_match = ids_among(&waiter.details.expected);
        let ids = match &filter {
            // A match on the event's type alone leaves it to the filter to name the order.
            Some(filter) if in_match.is_empty() && waiter.url_nonce.is_none() => {
                filter.required_values().into_iter().map(ids_among).collect()
            }
            _ => vec![in_match],
        };
        let events = stream_events::after(tx.db, waiter.seq, 0)?;
        Ok(Self { waiter, filter, ids, taken: events.iter().map(|it| it.delivery).collect() })
    }

    /// Whether it is a stream that has events, which show that its match is right.
    pub fn has_taken_some(&self) -> bool {
        !self.taken.is_empty()
    }

    /// Passes every delivery that could be more than [`Fit::Unrelated`].
    pub fn sieve(&self) -> Sieve {
        let sent = self.waiter.details.expected.iter().filter(|(path, _)| !path.is_of_webhook());
        let values: Vec<_> = sent.map(|(_, value)| value.clone()).collect();
        let terms = |ids: &Vec<String>| {
            let required = if ids.is_empty() { &values } else { ids };
            required.iter().map(|value| Term::new(value)).collect()
        };
        Sieve::ways(self.ids.iter().map(terms).collect())
    }

    pub fn compare(&self, tx: &Tx, delivery: &WholeDelivery, view: &EventView) -> Result<Near> {
        let (waiter, row) = (self.waiter, &delivery.row);
        let timing = self.timing(delivery);
        let is_early = timing == Timing::Before;
        let paths = waiter.details.expected.iter().map(|(path, expected)| {
            let (actual, matches) = (view.describe(path), has_value(view, path, expected));
            let (path, expected) = (path.clone(), expected.clone());
            PathCheck { path, expected, missing: actual.is_none(), actual, matches, found_at: None }
        });
        let mut near = Near {
            seq: row.seq,
            shown: NearDelivery {
                delivery_id: delivery.id.clone(),
                created_at: Date(row.created_at),
                is_own: false,
                paths: paths.collect(),
                filter: None,
            },
            fit: Fit::Unrelated,
            timing,
            moved: Moved::new(),
            misspelt: Vec::new(),
            filter_miss: None,
            is_plain_text: false,
            was_used: is_early && take::was_used_before(tx, row, waiter)?,
            was_sent_again: is_early && row.copied_after.is_some_and(|last| last >= waiter.seq),
        };
        let could_be_missed = row.replay_of.is_none()
            && row.details.written_by.is_none()
            && self.taken.binary_search(&row.seq).is_err();
        if could_be_missed && let Some(places) = self.places_if_own(view) {
            near.is_plain_text = view.plain_text().is_some_and(|text| !text.is_empty());
            near.fit = self.account_for_values(&mut near, view, &places);
            near.fit = self.in_context(&near, row.matched > 0);
        }
        near.shown.is_own = near.fit <= Fit::Related;
        let miss = near.filter_miss.clone().filter(|_| near.shown.is_own);
        near.shown.filter = miss.map(|Miss { clause, actual }| FilterMiss { clause, actual });
        Ok(near)
    }

    fn timing(&self, WholeDelivery { row, .. }: &WholeDelivery) -> Timing {
        let waiter = self.waiter;
        if row.own_url_of.is_some_and(|owner| owner != waiter.seq) {
            Timing::AtAnotherUrl
        } else if row.seq <= waiter.details.after_delivery {
            Timing::Before
        } else if waiter.settled_at.is_some_and(|at| row.created_at > at.min(waiter.expires_at)) {
            Timing::After
        } else {
            Timing::During
        }
    }

    /// Where the delivery has the waiter's values. `None` if it lacks the ids.
    fn places_if_own<'v, 'e>(&'v self, view: &'v EventView<'e>) -> Option<Places<'v, 'e>> {
        let paths = self.filter.iter().flat_map(Filter::paths);
        let paths = BTreeSet::from_iter(paths.chain(self.waiter.details.expected.keys()));
        let in_place = BTreeSet::from_iter(paths.iter().filter_map(|it| view.equality_key(it)));
        let is_in_place = |id: &String| in_place.contains(id.as_str());
        // Each is compared with all that the event has, and a filter can list hundreds of ids.
        let sought = self.ids.iter().flatten().filter(|id| !is_in_place(id)).take(MATCH_PATHS);
        let places = Places::new(view, sought.chain(self.waiter.details.expected.values()));
        let has = |id: &String| is_in_place(id) || !places.of(id).is_empty();
        self.ids.iter().any(|ids| ids.iter().all(has)).then_some(places)
    }

    /// Notes what became of each value that is not at its path, and says what that comes to.
    fn account_for_values(&self, near: &mut Near, view: &EventView, places: &Places) -> Fit {
        let expected = &self.waiter.details.expected;
        let mut others = BTreeMap::new();
        for (path, value) in expected {
            if is_misspelt(view, path, value) {
                near.misspelt.push(path.clone());
            } else {
                others.insert(path.clone(), value.clone());
            }
        }
        near.filter_miss = self.filter.as_ref().and_then(|filter| filter.check(view).err());
        near.moved = elsewhere::moved(&others, view, places).unwrap_or_default();
        let checks = near.shown.paths.iter_mut();
        let mut absent: Vec<_> =
            checks.filter(|it| !it.matches && others.contains_key(&it.path)).collect();
        for check in &mut absent {
            check.found_at = match near.moved.get(&check.path) {
                Some(path) => Some(path.to_string()),
                None if is_id(&check.path, &check.expected) => {
                    places.of(&check.expected).first().map(|it| it.at.clone())
                }
                None => None,
            };
        }
        match absent.as_slice() {
            [] if !near.misspelt.is_empty() => Fit::Misspelt,
            [] if near.filter_miss.is_some() => Fit::FailsFilter,
            [] => Fit::Matches,
            _ if !near.moved.is_empty() => Fit::Moved,
            _ if ids_among(expected).is_empty() => Fit::Unrelated,
            [only] if only.missing && only.found_at.is_some() => Fit::Unmatchable,
            _ if absent.iter().all(|it| it.found_at.is_none()) => Fit::Related,
            _ if near.is_plain_text => Fit::Unmatchable,
            _ => Fit::Refers,
        }
    }

    /// The fit, less what the delivery's circumstances show to be no fault.
    fn in_context(&self, near: &Near, was_taken: bool) -> Fit {
        let is_other_kind = near.filter_miss.as_ref().is_some_and(|miss| miss.actual.is_some());
        let has_other_value = |it: &PathCheck| it.found_at.is_some() && !it.missing;
        match near.fit {
            Fit::Matches if !near.was_used || near.was_sent_again => Fit::Matches,
            _ if near.timing == Timing::AtAnotherUrl => Fit::Unrelated,
            _ if !near.is_fault() => near.fit,
            Fit::Moved if was_taken && near.shown.paths.iter().any(has_other_value) => Fit::Refers,
            _ if near.was_used => Fit::Related,
            Fit::Moved | Fit::Unmatchable if is_other_kind => Fit::Related,
            Fit::Moved | Fit::Unmatchable | Fit::Misspelt if self.has_taken_some() => Fit::Related,
            Fit::FailsFilter if near.timing == Timing::Before => Fit::Related,
            fit => fit,
        }
    }
}

fn is_id(path: &Path, value: &str) -> bool {
    !path.is_of_webhook() && looks_like_an_id(value)
}

fn ids_among<'p>(values: impl IntoIterator<Item = (&'p Path, impl AsRef<str>)>) -> Vec<String> {
    let ids = values.into_iter().filter(|(path, value)| is_id(path, value.as_ref()));
    ids.map(|(_, id)| id.as_ref().to_owned()).collect()
}

fn is_misspelt(view: &EventView, path: &Path, expected: &str) -> bool {
    let Some(actual) = text_at(view, path) else { return false };
    let term = Term::new(expected);
    let mut sightings = Sightings::of(&term);
    sightings.in_text(path, &actual);
    sightings.closest_first().iter().any(|it| it.likeness == Likeness::Alike)
}
