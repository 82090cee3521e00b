//! Mending live waiters' paths, and resuming those whose event is stored.
//!
//! The stored deliveries are offered first. A waiter that none of them resumes gets its new paths
//! only in a slice that has offered every delivery so far, so that no event falls between the two,
//! and a stream gets its events in order. Each slice leaves every waiter whole, and a rematch that
//! is given up midway can be begun again.

use std::ops::ControlFlow;

use data_encoding::BASE64URL_NOPAD;

use super::live;
use super::offers::{self, Offers};
use super::rename::{self, Renamed};
use crate::base::error::{Error, Result};
use crate::base::limits::REMATCH_PREVIEWS;
use crate::endpoint::deliveries::budget::{Budget, Cost};
use crate::endpoint::ids;
use crate::endpoint::room::remove;
use crate::endpoint::store::Tx;
use crate::endpoint::store::previews::Preview;
use crate::endpoint::store::waiters::{self, Waiter};
use crate::model::api::{Date, Rematched};
use crate::model::messages::endpoint::{Offer, Rematch, RematchPlace, Sliced};

/// One slice's work.
struct Slice<'a> {
    request: &'a Rematch,
    place: RematchPlace,
    preview: Option<Preview>,
    has_caught_up: bool,
    done: Rematched,
}

/// Does one slice, starting where the last one left off.
pub fn rematch(
    tx: &mut Tx,
    request: &Rematch,
    from: Option<RematchPlace>,
) -> Result<Sliced<Rematched, RematchPlace>> {
    let mut place = match from {
        Some(place) => checked(tx, request, place)?,
        None => begin(tx, request)?,
    };
    let preview = request.is_dry_run.then(|| take_preview(tx, &mut place));
    let seqs = place.waiters.clone();
    let mut slice =
        Slice { request, place, preview, has_caught_up: false, done: Rematched::default() };
    let left = live::slice(tx, seqs, request.tag.as_deref(), |tx, waiter, budget| {
        slice.visit(tx, waiter, budget)
    })?;
    let Slice { place, preview, done, .. } = slice;
    let Some(waiters) = left else {
        remove::unused_shapes(tx)?;
        return Ok(Sliced { done, rest: None });
    };
    if let Some(preview) = preview {
        tx.volatile.previews.truncate(REMATCH_PREVIEWS - 1);
        tx.volatile.previews.push_front(Preview { next: place.offer, ..preview });
    }
    Ok(Sliced { done, rest: Some(RematchPlace { waiters, ..place }) })
}

fn begin(tx: &mut Tx, request: &Rematch) -> Result<RematchPlace> {
    rename::check(tx, request)?;
    let (began_at, waiters, offer) = (tx.now, live::so_far(tx), Offer::default());
    Ok(RematchPlace { began_at, name: name(tx, request, began_at)?, waiters, offer })
}

/// Another request's place, a preview's above all, would pass over deliveries unoffered.
fn checked(tx: &Tx, request: &Rematch, place: RematchPlace) -> Result<RematchPlace> {
    if place.name != name(tx, request, place.began_at)? {
        return Err(Error::invalid(
            "page[after]",
            "is from a rematch with another body or endpoint",
        ));
    }
    Ok(RematchPlace { waiters: live::within(tx, place.waiters), ..place })
}

fn name(tx: &Tx, request: &Rematch, began_at: i64) -> Result<String> {
    Ok(BASE64URL_NOPAD.encode(&ids::scoped_key(tx, began_at, &serde_json::to_string(request)?)))
}

/// If what the dry run had found is no longer in memory, it offers the deliveries again.
fn take_preview(tx: &mut Tx, place: &mut RematchPlace) -> Preview {
    let previews = &mut tx.volatile.previews;
    let kept =
        previews.iter().position(|it| it.name == place.name).and_then(|at| previews.remove(at));
    let preview =
        kept.unwrap_or_else(|| Preview { name: place.name.clone(), ..Preview::default() });
    place.offer = preview.next;
    preview
}

impl Slice<'_> {
    fn visit(
        &mut self,
        tx: &mut Tx,
        mut waiter: Waiter,
        budget: &mut Budget,
    ) -> Result<ControlFlow<()>> {
        let paths = match rename::of(self.request, waiter.details.expected.keys()) {
            Renamed::To(paths) => paths,
            Renamed::NotMeant => return Ok(ControlFlow::Continue(())),
            Renamed::Clashes => {
                *self.done.skipped.get_or_insert(0) += 1;
                return Ok(ControlFlow::Continue(()));
            }
        };
        if !self.has_caught_up {
            if !self.catch_up(tx, &waiter)? {
                return Ok(ControlFlow::Break(()));
            }
            waiter = waiters::get(tx.db, waiter.seq)?;
        }
        if let Some(preview) = &self.preview {
            let taken = preview.by_waiter.get(&waiter.seq);
            self.done.waiters += 1;
            self.done.resumed += usize::from(taken.is_some_and(|it| it.has_ended));
        } else if waiter.is_waiting() {
            self.done.waiters += 1;
            budget.spend(Cost::Rows(2));
            rename::apply(tx, self.request, waiter, &paths)?;
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Offers deliveries to `oldest` and the waiters after it, and says whether they have had all.
    fn catch_up(&mut self, tx: &mut Tx, oldest: &Waiter) -> Result<bool> {
        let gone_through = tx.state.counters.dropped_through.max(tx.state.counters.evicted_through);
        let missed = gone_through.filter(|at| *at >= offers::reach(self.request, oldest));
        self.done.searched_since = missed.map(|at| Date(at + 1));
        let mut offers = Offers {
            request: self.request,
            waiters: oldest.seq..self.place.waiters.end,
            next: &mut self.place.offer,
            preview: self.preview.as_mut(),
            budget: Budget::slice(tx.host),
            resumed: 0,
        };
        self.has_caught_up = offers.catch_up(tx, oldest)?;
        self.done.waiters += offers.resumed;
        self.done.resumed += offers.resumed;
        Ok(self.has_caught_up)
    }
}
