//! Leasing the callbacks that are due at a destination, and packing them for one sender.

use std::collections::BTreeMap;
use std::ops::Range;

use super::body;
use super::capacity::{Capacity, OpenBatch};
use super::outcome::{self, Attempt};
use crate::base::codec::MessageWriter;
use crate::base::error::{Code, Result};
use crate::base::limits::{CALLBACK_LEASE_MS, JOBS_PER_SLOT, SEND_BATCH_BYTES, SMALL_EVENT_BYTES};
use crate::endpoint::ids;
use crate::endpoint::store::callbacks::{self, Callback};
use crate::endpoint::store::{Tx, deliveries};
use crate::model::messages::sender::{Job, SendBatch, Verdict};

/// How long a large event waits when others have taken the memory.
const CROWDED_WAIT_MS: i64 = 250;

#[derive(Default)]
struct BatchWriter {
    message: MessageWriter,
    jobs: Vec<Job>,
    callbacks: Vec<Option<i64>>,
    /// By delivery and whether its event is left out.
    closings: BTreeMap<(i64, bool), Range<usize>>,
    largest_body: usize,
}

impl BatchWriter {
    /// A sender holds the message, and a whole body for each slot.
    fn slots(&self, capacity: &Capacity) -> usize {
        let affordable =
            capacity.free_bytes.saturating_sub(self.message.size()) / self.largest_body.max(1);
        affordable.clamp(1, capacity.free_slots)
    }

    fn is_full(&self, capacity: &Capacity, depth: usize) -> bool {
        self.message.size() >= SEND_BATCH_BYTES + self.largest_body
            || self.jobs.len() >= self.slots(capacity) * depth
    }

    fn add(&mut self, tx: &Tx, callback: &Callback) -> Result<()> {
        let id = ids::callback(tx, callback)?;
        let opening = body::opening(tx, &callback.spec)?;
        let mut closing = None;
        if let Some(key) = callback.delivery.map(|delivery| (delivery, callback.spec.omit_event)) {
            if !self.closings.contains_key(&key) {
                self.closings.insert(key, self.message.push(body::closing(tx, key.0, key.1)?));
            }
            closing = self.closings.get(&key).cloned();
        }
        let body: Vec<_> =
            std::iter::once(self.message.push(opening.bytes)).chain(closing).collect();
        self.largest_body = self.largest_body.max(body.iter().map(Range::len).sum());
        let (waiter_id, target) = (opening.waiter_id.map(|id| id.0), callback.spec.target.clone());
        self.jobs.push(Job { id, waiter_id, target, body });
        self.callbacks.push(Some(callback.seq));
        Ok(())
    }

    fn finish(self, capacity: &Capacity, leased_until: i64) -> Result<(OpenBatch, Vec<u8>)> {
        let slots = self.slots(capacity).min(self.jobs.len());
        let batch = OpenBatch {
            destination: capacity.destination.clone(),
            sender: capacity.sender,
            slots,
            bytes: self.message.size() + slots * self.largest_body,
            leased_until,
            callbacks: self.callbacks,
            has_answered: false,
        };
        let header = SendBatch { slots, sender_slots: capacity.sender_slots, jobs: self.jobs };
        Ok((batch, self.message.finish(&header)?))
    }
}

/// The batch and its message. `None` if nothing at this destination can be sent after all.
pub fn lease(tx: &mut Tx, capacity: &Capacity) -> Result<Option<(OpenBatch, Vec<u8>)>> {
    let depth = if capacity.was_busy { 1 } else { queue_depth(tx, capacity)? };
    let wanted = capacity.free_slots * depth;
    let due = callbacks::due(tx.db, &capacity.destination, tx.now, wanted)?;
    let mut is_drained = due.rows < wanted;
    let leased_until = tx.now + CALLBACK_LEASE_MS;
    let mut batch = BatchWriter::default();
    for callback in due.records {
        if capacity.is_crowded && carries_large_event(tx, &callback)? {
            tx.state.next_due.insert(callback.destination, tx.now + CROWDED_WAIT_MS);
            is_drained = false;
            break;
        }
        if batch.is_full(capacity, depth) {
            is_drained = false;
            break;
        }
        callbacks::lease(tx.db, callback.seq, leased_until)?;
        // One callback whose body cannot be built must not stop those behind it.
        if let Err(error) = batch.add(tx, &callback) {
            let verdict = match error.code {
                Code::NotFound => Verdict::Final { error: "Its event was erased".into() },
                _ => Verdict::retry(error.message),
            };
            outcome::record(tx, &Attempt { callback: callback.seq, leased_until, verdict })?;
        }
    }
    if is_drained {
        match callbacks::next_due(tx.db, &capacity.destination, tx.now)? {
            Some(at) => tx.state.next_due.insert(capacity.destination.clone(), at),
            None => tx.state.next_due.remove(&capacity.destination),
        };
    }
    (!batch.jobs.is_empty()).then(|| batch.finish(capacity, leased_until)).transpose()
}

fn carries_large_event(tx: &Tx, callback: &Callback) -> Result<bool> {
    let carried = callback.delivery.filter(|_| !callback.spec.omit_event);
    let size = carried.map(|seq| deliveries::size(tx.db, seq)).transpose()?.flatten();
    Ok(size.is_some_and(|size| size > SMALL_EVENT_BYTES))
}

/// Jobs for each slot: more than one only when more are due than all the senders can start.
fn queue_depth(tx: &Tx, capacity: &Capacity) -> Result<usize> {
    let most = capacity.all_free_slots * JOBS_PER_SLOT;
    let due = callbacks::count_due(tx.db, &capacity.destination, tx.now, most)?;
    Ok(due.div_ceil(capacity.all_free_slots).max(1))
}
