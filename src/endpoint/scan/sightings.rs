//! Which parts of a record a search or an erasure looks in, and what each is called.

use crate::endpoint::store::waiters::Waiter;
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::event::filter::Filter;
use crate::event::search::{Sighting, Sightings, Term};
use crate::event::{EventView, Json};

/// Where the term is most nearly in a delivery's event, headers or query, or the provider's id for it.
pub fn in_delivery(term: &Term, delivery: &WholeDelivery, view: &EventView) -> Option<Sighting> {
    let mut sightings = Sightings::of(term);
    sightings.in_delivery(view);
    if let Some(id) = &delivery.row.details.external_id {
        sightings.in_text(&"externalDeliveryId", id);
    }
    sightings.closest_first().into_iter().next()
}

/// Where it is most nearly in what a waiter was created with, its targets aside.
pub fn in_waiter(term: &Term, waiter: &Waiter) -> Option<Sighting> {
    let (details, mut sightings) = (&waiter.details, Sightings::of(term));
    for (path, value) in &details.expected {
        sightings.in_text(&format_args!("match.{path}"), value);
    }
    for (index, tag) in details.tags.iter().enumerate() {
        sightings.in_text(&format_args!("tags.{index}"), tag);
    }
    if let Some(context) = &details.context {
        sightings.in_json("context", Json::trusted(context.get()));
    }
    let until = waiter.stream.as_ref().and_then(|stream| stream.end.until.as_ref());
    for (field, written) in [("filter", details.written_filter.as_ref()), ("until", until)] {
        if let Some(filter) = written.and_then(|written| Filter::parse(written).ok()) {
            filter.values().iter().for_each(|value| sightings.in_text(&field, value));
        }
    }
    if let Some(approval) = &details.approval {
        sightings.in_text(&"approval.title", &approval.title);
        approval.description.iter().for_each(|it| sightings.in_text(&"approval.description", it));
    }
    sightings.closest_first().into_iter().next()
}
