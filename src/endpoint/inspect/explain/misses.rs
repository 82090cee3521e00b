//! From the deliveries that a search found to the causes that they show, and each one's cures.

use std::mem::discriminant;

use super::compare::{Fit, Near, Timing};
use super::search::Search;
use crate::base::error::Result;
use crate::base::limits::{LOOKBACK_MS, MINUTE_MS};
use crate::base::sql::FAR;
use crate::base::time::format_duration;
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::store::{Tx, first_resumed, unless_unreadable};
use crate::event::shorten;
use crate::model::api::{Cause, Cure, DeliveryCause, ElsewhereCause, PathCheck, PlainCause};
use crate::model::partition::Partitioning;

/// How many of the waits that ended after a delivery are asked whether a path works.
const WITNESSES: usize = 50;

/// What the nearest delivery shows, and what others as near add to that.
pub fn causes(tx: &Tx, waiter: &Waiter, search: &Search) -> Result<Vec<Cause>> {
    let best = search.nearest.first().filter(|near| near.is_fault()).map(|near| near.fit);
    let mut causes: Vec<Cause> = Vec::new();
    for near in search.nearest.iter().filter(|near| Some(near.fit) == best) {
        let does_path_work = does_path_work(tx, near)?;
        let miss = Miss { tx, waiter, near, does_path_work, has_events: search.has_taken_some };
        let mut more = miss.causes();
        more.retain(|new| causes.iter().all(|known| discriminant(known) != discriminant(new)));
        causes.extend(more);
    }
    Ok(causes)
}

/// For a search that has looked everywhere, and found no fault.
pub fn never_came(waiter: &Waiter, search: &Search, has_any_elsewhere: bool) -> Cause {
    let near = search.nearest.first();
    if near.is_none() && !has_any_elsewhere {
        let message = "No delivery has reached this waiter's URL since it was created. Check that \
                       the provider has the URL and sends this kind of event.";
        return Cause::NoDeliveries(PlainCause { message: message.into() });
    }
    let state = if waiter.is_waiting() { "has not come yet" } else { "never came" };
    let others = match near
        .filter(|it| it.shown.is_own)
        .and_then(|it| Some((it, why_not_awaited(it)?)))
    {
        Some((near, why)) => format!("The nearest delivery, {}, {why}.", near.shown.delivery_id),
        None => "The deliveries that came are for other runs.".into(),
    };
    let message = format!("Its event {state}, and nothing points to a fault. {others}");
    Cause::NotYet(PlainCause { message })
}

fn why_not_awaited(near: &Near) -> Option<String> {
    let differs = near.shown.paths.iter().find(|it| !it.matches).map(difference);
    let fails = near.filter_miss.as_ref().map(|miss| format!("fails the filter: {miss}"));
    near.was_used.then(|| "served an earlier wait".into()).or(fails).or(differs)
}

fn difference(PathCheck { path, expected, actual, .. }: &PathCheck) -> String {
    let has = actual.as_ref().map_or(format!("no {path}"), |it| format!("{path} = {it:?}"));
    format!("has {has}; the waiter expects {:?}", shorten(expected))
}

/// Whether later deliveries have resumed waiters by the paths that this one seems to show are wrong.
fn does_path_work(tx: &Tx, near: &Near) -> Result<bool> {
    let Some(path) = near.moved.keys().next() else { return Ok(false) };
    let indexed = waiters::settled(tx.db, (near.shown.created_at.0 - 1, FAR), WITNESSES)?;
    let mut witnesses = first_resumed::after(tx.db, near.seq, WITNESSES)?;
    if witnesses.len() < WITNESSES {
        // Other traffic may lie between it and the next that resumed anybody.
        witnesses.extend(waiters::resumed_on(tx.db, path, WITNESSES)?);
    }
    for seq in witnesses.into_iter().chain(indexed.into_iter().map(|(_, seq)| seq)) {
        if let Some(other) = unless_unreadable(waiters::find(tx.db, seq))?.flatten()
            && other.delivery > Some(near.seq)
            && other.details.resolved_by.is_none()
            && near.moved.keys().all(|path| other.details.expected.contains_key(path))
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A delivery of the waiter's own that did not resume it.
struct Miss<'a, 'tx> {
    tx: &'a Tx<'tx>,
    waiter: &'a Waiter,
    near: &'a Near,
    does_path_work: bool,
    /// The waiter is a stream that has events, so nothing can be put ahead of them.
    has_events: bool,
}

impl Miss<'_, '_> {
    fn causes(&self) -> Vec<Cause> {
        match (self.near.fit, self.near.timing) {
            (Fit::Matches, _) => self.of_timing(),
            (Fit::FailsFilter, Timing::After) => {
                let what = "came after the waiter had ended, and would not have matched it.";
                vec![Cause::ArrivedAfterWaiter(self.about(what))]
            }
            _ => {
                let of_paths = self.near.shown.paths.iter().filter_map(|it| self.of_path(it));
                let of_filter = self.near.filter_miss.iter().map(|miss| {
                    let why = if miss.actual.is_none() { self.why_unread() } else { "" };
                    Cause::FilterFailed(self.about(&format!("failed the filter: {miss}.{why}")))
                });
                of_paths.chain(of_filter).collect()
            }
        }
    }

    fn of_timing(&self) -> Vec<Cause> {
        let mistimed = match self.near.timing {
            Timing::Before if self.near.was_used => None,
            Timing::Before => Some(Cause::ArrivedBeforeWaiter(self.about(&format!(
                "matches, but came {} before the waiter. Create the waiter before the call that \
                 causes the webhook, or give it a lookback.",
                format_duration(self.early_ms())
            )))),
            // Had it come in time, it would have resumed the waiter.
            Timing::After | Timing::During => Some(Cause::ArrivedAfterWaiter(
                self.about("matches, but came after the waiter had ended."),
            )),
            Timing::AtAnotherUrl => Some(Cause::WrongUrl(self.about(
                "matches, but came to another waiter's own URL, which resumes only that waiter.",
            ))),
        };
        let dropped = self.near.was_sent_again.then(|| {
            Cause::DuplicateDropped(self.about(
                "was sent again after the waiter was created. That copy would have matched, but \
                 was dropped as a duplicate.",
            ))
        });
        mistimed.into_iter().chain(dropped).collect()
    }

    fn of_path(&self, check: &PathCheck) -> Option<Cause> {
        let PathCheck { path, expected, found_at, .. } = check;
        let when = match self.near.timing {
            Timing::Before => {
                format!(" It also came {} before the waiter.", format_duration(self.early_ms()))
            }
            Timing::After => " It also came after the waiter had ended.".into(),
            Timing::During | Timing::AtAnotherUrl => String::new(),
        };
        if self.near.misspelt.contains(path) {
            let what = format!("{}. Case and spaces count.{when}", difference(check));
            return Some(Cause::ValueMismatch(self.about(&what)));
        }
        let Some(found_at) = self.near.moved.get(path).cloned() else {
            let what = format!(
                "{}. That is at {}, but in another spelling, or where no path can read it.{}{when}",
                difference(check),
                found_at.as_ref()?,
                self.why_unread()
            );
            return Some(Cause::PathMissing(self.about(&what)));
        };
        let doubt = match self.does_path_work {
            true => " That path has resumed other waiters since, so its own event may yet follow.",
            false => "",
        };
        let DeliveryCause { message, delivery_id, cures } = self.about(&format!(
            "has {:?} at {found_at}, but the waiter looks for it at {path}.{when}{doubt}",
            shorten(expected)
        ));
        let path = path.clone();
        Some(Cause::ValueElsewhere(ElsewhereCause { message, delivery_id, path, found_at, cures }))
    }

    fn why_unread(&self) -> &'static str {
        let why = " Its body is plain text: not valid JSON, not sent as a form, and not well-formed \
                   XML without a DTD.";
        if self.near.is_plain_text { why } else { "" }
    }

    fn about(&self, what: &str) -> DeliveryCause {
        let delivery_id = self.near.shown.delivery_id.clone();
        let partitioning = self.tx.config().definition.partition.as_ref();
        let (astray, cures) = match partitioning.filter(|_| self.waiter.seq == FAR) {
            Some(Partitioning { by, .. }) => {
                let advice = format!(
                    " The endpoint is partitioned by {by}, so it is in another partition than the \
                     waiter, which can only be resolved with a copy of its event."
                );
                (advice, Vec::new())
            }
            None => (String::new(), self.cures()),
        };
        DeliveryCause {
            message: format!("Delivery {delivery_id} {what}{astray}"),
            delivery_id,
            cures,
        }
    }

    /// A wrong path is in the code of many runs, whereas an early event is one run's bad luck.
    fn cures(&self) -> Vec<Cure> {
        let Self { waiter, near, .. } = *self;
        if !waiter.is_waiting() || near.was_used || self.has_events {
            return Vec::new();
        }
        // Resolving a stream would end it.
        let delivery_id = near.shown.delivery_id.clone();
        let resolve = waiter.stream.is_none().then_some(Cure::Resolve { delivery_id });
        let mut cures = Vec::from_iter(resolve.into_iter().chain(self.rematch()));
        if near.fit == Fit::Moved {
            cures.reverse();
        }
        cures
    }

    /// Only a rematch that would give the waiter this delivery, and spoil no path that works.
    fn rematch(&self) -> Option<Cure> {
        let (near, expected) = (self.near, &self.waiter.details.expected);
        let is_early = near.timing == Timing::Before;
        let is_in_reach = match near.timing {
            Timing::During => near.fit == Fit::Moved,
            Timing::Before => near.fit <= Fit::Moved && self.early_ms() < LOOKBACK_MS,
            Timing::After | Timing::AtAnotherUrl => false,
        };
        let mut paths = Vec::from_iter(expected.keys().chain(near.moved.values()));
        paths.sort();
        let partitioning = self.tx.config().definition.partition.as_ref();
        let is_sound = partitioning.is_none_or(|it| !near.moved.contains_key(&it.by))
            && paths.is_sorted_by(|one, next| one != next)
            && near.misspelt.is_empty()
            && near.filter_miss.is_none()
            && !self.does_path_work;
        (is_in_reach && is_sound).then(|| Cure::Rematch {
            endpoint: self.tx.config().declared_id.clone(),
            rename: Some(near.moved.clone()).filter(|rename| !rename.is_empty()),
            since: is_early.then(|| format_duration((self.early_ms() / MINUTE_MS + 1) * MINUTE_MS)),
        })
    }

    fn early_ms(&self) -> i64 {
        (self.waiter.created_at - self.near.shown.created_at.0).max(1)
    }
}
