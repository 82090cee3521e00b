//! What a matching delivery does to a live waiter. It resumes a plain one. A stream numbers it as
//! its next event, and is resumed only by its last.

use super::settle::Settlement;
use crate::base::error::Result;
use crate::endpoint::outbox::queue;
use crate::endpoint::store::callbacks::Recipient;
use crate::endpoint::store::deliveries::Delivery;
use crate::endpoint::store::stream_events::{self, StreamEvent};
use crate::endpoint::store::waiters::{self, Live, Stream, Waiter};
use crate::endpoint::store::{Tx, deliveries};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::event::EventView;
use crate::event::filter::Filter;
use crate::model::messages::endpoint::StreamEnd;
use crate::model::target::Target;

/// One delivery, being given to waiters that it matches.
#[must_use = "batched callbacks are queued by `finish`"]
pub struct Taking<'a> {
    delivery: &'a WholeDelivery,
    settlement: Settlement<'a>,
    streams_left_waiting: i64,
}

/// How a waiter stands once it has been given a delivery.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Left {
    Ended,
    Waiting,
}

/// Whether a match that would be a stream's `n`th event is its last. `until` is its own, parsed.
pub fn is_last(end: &StreamEnd, until: Option<&Filter>, n: i64, view: &EventView) -> bool {
    n >= end.max_events || until.is_some_and(|until| until.passes(view))
}

impl<'a> Taking<'a> {
    pub fn of(delivery: &'a WholeDelivery) -> Self {
        Self { delivery, settlement: Settlement::resumed_by(delivery), streams_left_waiting: 0 }
    }

    /// `view` is the delivery's.
    pub fn give_to(
        &mut self,
        tx: &mut Tx,
        waiter: Live,
        stream: Option<&Stream>,
        view: &EventView,
    ) -> Result<Left> {
        if let Some(stream) = stream
            && self.append(tx, &waiter, stream, view)? == Left::Waiting
        {
            return Ok(Left::Waiting);
        }
        self.settlement.settle(tx, waiter).map(|()| Left::Ended)
    }

    /// Whether some batched callback has room for more waiters.
    pub fn has_open_batch(&self) -> bool {
        self.settlement.has_open_batch()
    }

    /// Says how many waiters took the delivery.
    pub fn finish(self, tx: &mut Tx) -> Result<i64> {
        Ok(self.settlement.finish(tx)? + self.streams_left_waiting)
    }

    fn append(
        &mut self,
        tx: &mut Tx,
        waiter: &Live,
        stream: &Stream,
        view: &EventView,
    ) -> Result<Left> {
        let WholeDelivery { row, id, .. } = self.delivery;
        let latest = stream_events::latest(tx.db, waiter.seq)?;
        // A read takes a delivery ahead of its fan-out, which then comes to the stream as well.
        if latest.as_ref().is_some_and(|latest| latest.delivery >= row.seq) {
            return Ok(Left::Waiting);
        }
        let n = latest.map_or(1, |latest| latest.n + 1);
        let event = StreamEvent { n, delivery: row.seq, delivery_id: id.clone() };
        let until = stream.parsed_until(tx.db, waiter.seq)?;
        if is_last(&stream.end, until.as_ref(), n, view) {
            return stream_events::insert(tx.db, waiter.seq, &event, &[]).map(|()| Left::Ended);
        }
        let told = waiter.targets.iter().filter(|it| !it.target.takes_one_call());
        let calls = told.map(|it| call(tx, waiter.seq, &it.target, self.delivery));
        let callbacks = calls.collect::<Result<Vec<_>>>()?;
        stream_events::insert(tx.db, waiter.seq, &event, &callbacks)?;
        tx.volatile.settled.push(waiter.seq);
        self.streams_left_waiting += 1;
        Ok(Left::Waiting)
    }
}

/// Gives one waiter a delivery that is already stored.
pub fn stored(tx: &mut Tx, waiter: &Waiter, delivery: &WholeDelivery) -> Result<Left> {
    let mut taking = Taking::of(delivery);
    let left = taking.give_to(tx, waiter.as_live(), waiter.stream.as_ref(), &delivery.view())?;
    if taking.finish(tx)? > 0 {
        deliveries::count_late_matches(tx.db, delivery.row.seq, 1)?;
    }
    Ok(left)
}

/// Whether a delivery had served a wait that was over by the time this waiter was created.
pub fn was_used_before(tx: &Tx, delivery: &Delivery, waiter: &Waiter) -> Result<bool> {
    Ok(delivery.matched > 0
        && waiters::first_taker_ended_at(tx.db, delivery.seq)? <= Some(waiter.created_at))
}

/// Tells a live stream's new target of its latest event. The run behind it would otherwise sleep
/// on whatever came since it last read, and the event's `n` shows it how much that is.
pub fn call_for_latest(tx: &mut Tx, stream: i64, target: &Target) -> Result<()> {
    let Some(event) = stream_events::latest_stored(tx.db, stream)? else { return Ok(()) };
    let delivery = WholeDelivery::get(tx, event.delivery)?;
    let callback = call(tx, stream, target, &delivery)?;
    stream_events::add_callback(tx.db, stream, event.n, callback)
}

/// Queues a `waiter.event`. It is for one stream, though in a batch's form if its target takes that.
fn call(tx: &mut Tx, stream: i64, target: &Target, delivery: &WholeDelivery) -> Result<i64> {
    let batch = target.orchestrator(tx.settings).is_some_and(|orchestrator| orchestrator.batch);
    let callback = queue::reserve(tx);
    queue::add(tx, callback, target, Recipient::stream(stream, batch), Some(delivery))?;
    Ok(callback)
}
