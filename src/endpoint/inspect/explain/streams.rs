//! What explain says of a stream: how far it has come, and why its latest event did not end it.

use crate::base::error::Result;
use crate::base::limits::TARGETS;
use crate::endpoint::store::waiters::Waiter;
use crate::endpoint::store::{Tx, stream_events};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::model::api::{Cause, DeliveryCause};

/// A sentence for the summary, if the waiter is a stream.
pub fn progress(tx: &Tx, waiter: &Waiter) -> Result<Option<String>> {
    let Some(stream) = &waiter.stream else { return Ok(None) };
    let (count, most) = (stream_events::count(tx.db, waiter.seq)?, stream.end.max_events);
    let verb = if waiter.is_waiting() { "has taken" } else { "took" };
    let events = if count == 1 { "event" } else { "events" };
    Ok(Some(format!("It is a stream, and {verb} {count} {events} of at most {most}.")))
}

/// For a waiter that has not resumed.
pub fn until_not_met(tx: &Tx, waiter: &Waiter) -> Result<Option<Cause>> {
    let Some(stream) = &waiter.stream else { return Ok(None) };
    let until = stream.parsed_until(tx.db, waiter.seq)?;
    let (Some(until), Some(event)) = (until, stream_events::latest_stored(tx.db, waiter.seq)?)
    else {
        return Ok(None);
    };
    let miss = until.check(&WholeDelivery::get(tx, event.delivery)?.view()).err();
    Ok(miss.map(|miss| {
        let (n, delivery_id) = (event.n, event.delivery_id);
        let message = format!("Delivery {delivery_id}, its event {n}, did not pass until: {miss}.");
        Cause::UntilNotMet(DeliveryCause { message, delivery_id, cures: Vec::new() })
    }))
}

/// The row numbers of the `waiter.event` callbacks worth naming: one for each destination.
pub fn failing_callbacks(tx: &Tx, waiter: &Waiter) -> Result<Vec<i64>> {
    stream_events::failing_callbacks(tx.db, waiter.seq, TARGETS)
}
