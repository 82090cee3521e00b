//! Leasing the callbacks that are due at a destination, and packing them for one sender.

use std::collections::BTreeMap;
use std::ops::Range;

use super::capacity::{Capacity, Leased, OpenBatch};
use super::outage::{self, Outage};
use super::outcome::{self, Attempt};
use super::{body, first_attempts, subscribers, unheard};
use crate::base::codec::MessageWriter;
use crate::base::error::{Code, Result};
use crate::base::limits::{
    CALLBACK_LEASE_MS, JOBS_PER_SLOT, SECOND_MS, SEND_BATCH_BYTES, SLICE_ROWS, SMALL_EVENT_BYTES,
};
use crate::base::time::earliest;
use crate::endpoint::ids;
use crate::endpoint::sealing;
use crate::endpoint::store::callbacks::{self, Callback};
use crate::endpoint::store::deferred::{self, Deferral, IN_LINE};
use crate::endpoint::store::volatile::FirstAttempt;
use crate::endpoint::store::{Tx, deliveries, unless_unreadable};
use crate::model::messages::sender::{Job, Relayed, SendBatch, Verdict};

/// Why a callback has failed for good, whatever its last attempt came to.
pub const EVENT_ERASED: &str = "Its event was erased";
/// How long a large event waits when other destinations have taken the memory.
const CROWDED_WAIT_MS: i64 = 250;
/// How long callbacks wait for their own destination's batches to end, before they look again.
const BUSY_WAIT_MS: i64 = 2 * SECOND_MS;
/// After this many failures, a callback gives way to the others at a busy destination.
const PERSISTENT_FAILURES: usize = 4;

/// What came of looking for a batch.
pub struct Lease {
    /// The batch and its message. `None` if nothing at this destination can be sent after all.
    pub batch: Option<(OpenBatch, Vec<u8>)>,
    /// Callbacks are due that there was no room for.
    pub lacks_room: bool,
    pub records: usize,
}

struct BatchWriter<'a> {
    capacity: &'a Capacity,
    leased_until: i64,
    /// The most slots that it may take, and the most jobs for each.
    free_slots: usize,
    depth: usize,
    large_event_bytes: usize,
    message: MessageWriter,
    jobs: Vec<Job>,
    callbacks: Vec<Leased>,
    /// By delivery and whether its event is left out.
    closings: BTreeMap<(i64, bool), Range<usize>>,
    largest_body: usize,
    waiters: usize,
    has_large_event: bool,
    lacks_room: bool,
}

impl<'a> BatchWriter<'a> {
    fn new(capacity: &'a Capacity, hangs: bool, now: i64) -> Self {
        Self {
            capacity,
            leased_until: now + CALLBACK_LEASE_MS,
            free_slots: capacity.free_slots,
            depth: 1,
            large_event_bytes: capacity.large_event_bytes(hangs),
            message: MessageWriter::default(),
            jobs: Vec::new(),
            callbacks: Vec::new(),
            closings: BTreeMap::new(),
            largest_body: 0,
            waiters: 0,
            has_large_event: false,
            lacks_room: false,
        }
    }

    /// Takes more than one job for each slot when more are `due` than all the senders can start, or
    /// when the destination is so quick that another hand-over would cost more than the wait.
    fn deepen(&mut self, due: usize) {
        let Capacity { all_free_slots, quick_depth, was_busy, .. } = *self.capacity;
        let in_one_batch =
            due.div_ceil(self.free_slots).min(if was_busy { 1 } else { quick_depth });
        self.depth = due.div_ceil(all_free_slots).max(in_one_batch).max(1);
    }

    /// A sender holds the message, and a whole body for each slot.
    fn slots(&self) -> usize {
        let room =
            if self.has_large_event { self.large_event_bytes } else { self.capacity.free_bytes };
        let affordable = room.saturating_sub(self.message.size()) / self.largest_body.max(1);
        affordable.clamp(1, self.free_slots)
    }

    fn is_full(&self, next_route: i64) -> bool {
        // A job that is queued behind another route's would wait for as long as that one hangs.
        let is_behind_one_route = self.jobs.len() >= self.slots().max(2)
            && self.callbacks.first().is_some_and(|first| {
                first.route != next_route && self.callbacks.iter().all(|it| it.route == first.route)
            });
        is_behind_one_route
            || self.message.size() >= SEND_BATCH_BYTES + self.largest_body
            || self.jobs.len() >= self.slots() * self.depth
            || self.waiters >= SLICE_ROWS
    }

    /// Leases the callback, unless its subscriber has left its target. False if there is no room.
    fn take(&mut self, tx: &mut Tx, callback: &Callback, route: i64) -> Result<bool> {
        if subscribers::follow(tx, callback)? {
            return Ok(true);
        }
        if self.is_full(route) {
            return Ok(false);
        }
        if let Some(size) = self.new_large_event(tx, callback)? {
            let needed = if self.jobs.is_empty() { 1 } else { self.message.size() + 2 * size };
            if needed > self.large_event_bytes {
                self.lacks_room = self.jobs.is_empty();
                return Ok(false);
            }
            self.has_large_event = true;
        }
        if callback.due_at == deferred::DEFERRED {
            deferred::remove(tx.db, callback.seq, tx.now)?;
        }
        callbacks::lease(tx.db, callback.seq, self.leased_until)?;
        let leased = Leased { callback: callback.seq, route, until: self.leased_until };
        self.add_or_fail(tx, callback, leased, None).map(|()| true)
    }

    /// The same for one that has its lease already.
    fn take_first(&mut self, tx: &mut Tx, first: &FirstAttempt) -> Result<bool> {
        let FirstAttempt { callback, closing } = first;
        let route = outage::route(&callback.spec.target)?;
        if subscribers::follow(tx, callback)? {
            return Ok(true);
        }
        if self.is_full(route) {
            return Ok(false);
        }
        let leased = Leased { callback: callback.seq, route, until: callback.leased_until };
        self.add_or_fail(tx, callback, leased, closing.as_deref()).map(|()| true)
    }

    /// One callback whose body cannot be built must not stop those behind it.
    fn add_or_fail(
        &mut self,
        tx: &mut Tx,
        callback: &Callback,
        leased: Leased,
        known_closing: Option<&[u8]>,
    ) -> Result<()> {
        let Err(error) = self.add(tx, callback, known_closing) else {
            self.callbacks.push(leased);
            return Ok(());
        };
        let verdict = match error.code {
            Code::NotFound => Verdict::Final { error: EVENT_ERASED.into() },
            _ => Verdict::retry(error.message),
        };
        outcome::record(tx, &Attempt { leased, verdict }, None)
    }

    /// The size of the callback's event, if it is large and not in the message yet.
    fn new_large_event(&self, tx: &Tx, callback: &Callback) -> Result<Option<usize>> {
        let is_new = |seq: &i64| !self.closings.contains_key(&(*seq, false));
        let carried = callback.delivery.filter(|seq| !callback.spec.omit_event && is_new(seq));
        let size = carried.map(|seq| deliveries::size(tx.db, seq)).transpose()?.flatten();
        Ok(size.filter(|size| *size > SMALL_EVENT_BYTES))
    }

    fn add(&mut self, tx: &Tx, callback: &Callback, known_closing: Option<&[u8]>) -> Result<()> {
        let id = ids::callback(tx, callback)?;
        let opening = body::opening(tx, callback)?;
        let mut closing = None;
        if let Some(key) = callback.delivery.map(|delivery| (delivery, callback.spec.omit_event)) {
            if !self.closings.contains_key(&key) {
                let stored = || body::closing(tx, key.0, key.1);
                let bytes = known_closing.map_or_else(stored, |it| Ok(it.to_vec()))?;
                self.closings.insert(key, self.message.push(bytes));
            }
            closing = self.closings.get(&key).cloned();
        }
        let body: Vec<_> =
            std::iter::once(self.message.push(opening.bytes)).chain(closing).collect();
        self.largest_body = self.largest_body.max(body.iter().map(Range::len).sum());
        // One that does not open goes sealed, and the sender fails it as it does any bad setting.
        let stored = &callback.spec.target;
        let target = sealing::open(tx, stored).unwrap_or_else(|_| stored.clone());
        let waiter_id = opening.waiter_id.map(|id| id.0);
        self.jobs.push(Job { id, waiter_id, target, body });
        self.waiters += callback.spec.recipient.waiters().len();
        Ok(())
    }

    fn finish(self, tx: &Tx) -> Result<(OpenBatch, Vec<u8>)> {
        let (capacity, slots) = (self.capacity, self.slots().min(self.jobs.len()));
        let batch = OpenBatch {
            destination: capacity.destination.clone(),
            sender: capacity.sender,
            slots,
            bytes: self.message.size() + slots * self.largest_body,
            leased_until: self
                .callbacks
                .iter()
                .map(|it| it.until)
                .fold(self.leased_until, i64::min),
            started_at: tx.now,
            callbacks: self.callbacks.into_iter().map(Some).collect(),
        };
        let relayed = tx.settings.relay_for(&batch.destination).map(|relay| Relayed {
            relay: relay.to_owned(),
            endpoint: Some(tx.state.parsed.object),
            destination: batch.destination.clone(),
            all_slots: capacity.all_slots,
            bytes: batch.bytes,
        });
        let header = SendBatch {
            slots,
            sender_slots: capacity.sender_slots,
            jobs: self.jobs,
            relayed,
            news: None,
        };
        Ok((batch, self.message.finish(&header)?))
    }
}

/// Fills a batch from the destination's queue or, if that has nothing due, from its deferred
/// callbacks. Then notes when the destination next has something to do.
pub fn lease(tx: &mut Tx, capacity: &Capacity) -> Result<Lease> {
    let destination = &capacity.destination;
    let mut outage = Outage::at(tx, destination)?;
    if unheard::lasts(tx, destination, &mut outage) {
        unheard::wait(tx, destination)?;
        return outage.save(tx).map(|()| Lease { batch: None, lacks_room: false, records: 0 });
    }
    let upcoming = outage.tend(tx)?;
    let mut batch = BatchWriter::new(capacity, outage.hangs(), tx.now);
    // Jobs that never start are leased for nothing.
    let is_shallow = capacity.was_busy || outage.hangs() || capacity.slow_route.is_some();
    let most = capacity.all_free_slots * if is_shallow { 1 } else { JOBS_PER_SLOT };

    let queue = take_queued(tx, &mut batch, most)?;
    let wait_ms = if capacity.own_bytes == 0 { CROWDED_WAIT_MS } else { BUSY_WAIT_MS };
    let mut in_line_at = if queue.deferred_some { Some(tx.now) } else { upcoming.in_line_at };
    let queued_at = match (queue.is_drained, batch.lacks_room) {
        (true, _) => callbacks::next_due(tx.db, destination, tx.now)?,
        (false, true) => Some(tx.now + wait_ms),
        (false, false) => Some(tx.now),
    };
    if batch.jobs.is_empty() && in_line_at.is_some_and(|at| at <= tx.now) {
        if queue.is_drained {
            take_deferred(tx, &mut batch, most)?;
        }
        if batch.lacks_room {
            in_line_at = Some(tx.now + wait_ms);
        }
    }
    // A callback that was leased from the line is due again when its lease ends.
    let leased_until = batch.callbacks.iter().map(|it| it.until).min();
    let next = earliest([queued_at, in_line_at, upcoming.tend_at, leased_until]);
    tx.state.next_due.set(destination, next.map(|at| at.max(tx.now)));
    outage.save(tx)?;
    let (lacks_room, records) = (batch.lacks_room, batch.waiters.max(batch.jobs.len()));
    Ok(Lease { batch: leased_until.map(|_| batch.finish(tx)).transpose()?, lacks_room, records })
}

/// What a batch left of its destination's queue.
struct Queue {
    /// All that was due is leased or deferred.
    is_drained: bool,
    deferred_some: bool,
}

/// Defers those that others should not wait behind. `most` is as many as all the senders may take.
fn take_queued(tx: &mut Tx, batch: &mut BatchWriter, most: usize) -> Result<Queue> {
    let Capacity { destination, slow_route, is_busy, free_slots, .. } = batch.capacity;
    let mut queued = callbacks::count_due(tx.db, destination, tx.now, most)?;
    let was_kept = tx.volatile.first_attempts.len();
    let firsts = first_attempts::take(tx, destination, queued > 0 || slow_route.is_some())?;
    if !firsts.is_empty() {
        return take_firsts(tx, batch, firsts, most);
    }
    if tx.volatile.first_attempts.len() < was_kept {
        queued = callbacks::count_due(tx.db, destination, tx.now, most)?;
    }
    batch.deepen(queued);
    let wanted = free_slots * if slow_route.is_some() { JOBS_PER_SLOT } else { batch.depth };
    let due = callbacks::due(tx.db, destination, tx.now, wanted)?;
    let mut queue = Queue { is_drained: due.rows < wanted, deferred_some: false };
    for callback in due.records {
        let route = outage::route(&callback.spec.target)?;
        let is_persistent = callback.round.failures >= PERSISTENT_FAILURES;
        if *slow_route == Some(route) || (*is_busy && is_persistent) {
            let due_at = callback.due_at;
            let deferral = Deferral { hold: IN_LINE, route, not_before: due_at, due_at };
            deferred::add(tx.db, callback.seq, destination, &deferral)?;
            queue.deferred_some = true;
        } else if !batch.take(tx, &callback, route)? {
            queue.is_drained = false;
            break;
        }
    }
    Ok(queue)
}

fn take_firsts(
    tx: &mut Tx,
    batch: &mut BatchWriter,
    firsts: Vec<FirstAttempt>,
    most: usize,
) -> Result<Queue> {
    batch.deepen(firsts.len().min(most));
    let mut firsts = firsts.into_iter().peekable();
    while let Some(first) = firsts.peek()
        && batch.take_first(tx, first)?
    {
        firsts.next();
    }
    let is_drained = firsts.peek().is_none();
    tx.volatile.first_attempts.extend(firsts);
    Ok(Queue { is_drained, deferred_some: false })
}

fn take_deferred(tx: &mut Tx, batch: &mut BatchWriter, most: usize) -> Result<()> {
    let Capacity { destination, deferred_slots, .. } = batch.capacity;
    if *deferred_slots == 0 {
        batch.lacks_room = true;
        return Ok(());
    }
    let due = deferred::due(tx.db, destination, tx.now, most)?;
    batch.free_slots = *deferred_slots;
    batch.deepen(due.len());
    for seq in due.into_iter().take(deferred_slots * batch.depth) {
        let Some(callback) = unless_unreadable(callbacks::find(tx.db, seq))?.flatten() else {
            continue;
        };
        if !batch.take(tx, &callback, outage::route(&callback.spec.target)?)? {
            break;
        }
    }
    Ok(())
}
