//! The batches that an endpoint has open with senders, and so where there is room for another.
//!
//! Each destination has its own senders, numbered from 0, so one that hangs fills only those. This
//! is bookkeeping to avoid refusals: the senders enforce the limits. A relay's one object
//! stands for all of its senders.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::base::limits::{
    ALL_DESTINATIONS_BYTES, CALLBACK_LEASE_MS, DESTINATION_BYTES, FETCHES_IN_FLIGHT, JOBS_PER_SLOT,
    QUEUED_JOBS_MS, SECOND_MS, SEND_BATCH_BYTES, SMALL_BODY_BYTES,
};
use crate::base::time::earliest;
use crate::endpoint::store::due_times::DueTimes;

/// How long to leave a sender alone after it refused, being busy for other endpoints. Each offer
/// writes its leases twice, so the backoff doubles while the refusals go on.
const FIRST_BACKOFF_MS: i64 = 200;
const LONGEST_BACKOFF_MS: i64 = 3_200;
/// More senders than this would gain nothing: one object cannot feed them.
const SENDERS: usize = 256;
/// A batch that has been open this long is slow.
const SLOW_MS: i64 = SECOND_MS;
/// When memory is short, a destination may have one part in this many of what is left.
const SHARES: usize = 8;
/// Destinations whose speed is remembered.
const QUICK_DESTINATIONS: usize = 8;

pub type BatchId = u64;

/// A callback in a batch.
#[derive(Clone, Copy)]
pub struct Leased {
    pub callback: i64,
    pub route: i64,
    /// When its lease ends. An outcome counts only under the lease that it was sent with.
    pub until: i64,
}

/// A batch that has been handed to a sender, and has yet to end.
pub struct OpenBatch {
    pub destination: String,
    /// Which of the destination's senders.
    pub sender: usize,
    pub slots: usize,
    /// What it may hold in a sender's memory at once.
    pub bytes: usize,
    /// When the first of its callbacks' leases ends.
    pub leased_until: i64,
    /// When it was handed over or, if its sender says so at once, when that took it. A hand-over takes
    /// no longer for a deeper batch, so it is best left out of the destination's speed.
    pub started_at: i64,
    /// Each job's callback, until its outcome has come.
    pub callbacks: Vec<Option<Leased>>,
}

impl OpenBatch {
    fn busy_slots(&self) -> usize {
        self.slots.min(self.callbacks.iter().flatten().count())
    }

    fn slow_at(&self) -> i64 {
        self.leased_until - CALLBACK_LEASE_MS + SLOW_MS
    }
}

/// Room for a batch.
pub struct Capacity {
    pub destination: String,
    /// Which of the destination's senders.
    pub sender: usize,
    pub sender_slots: usize,
    /// Those of all the destination's senders together.
    pub all_slots: usize,
    pub free_slots: usize,
    /// Those of them that deferred callbacks may take, which leave some for the queue.
    pub deferred_slots: usize,
    /// Over all of the destination's senders.
    pub all_free_slots: usize,
    /// At least half of the destination's slots are taken.
    pub is_busy: bool,
    /// The route whose slow attempts have taken the destination's room.
    pub slow_route: Option<i64>,
    pub free_bytes: usize,
    /// What the destination's open batches hold.
    pub own_bytes: usize,
    /// What every destination's hold.
    pub all_bytes: usize,
    /// How many jobs a slot can get through in no time to speak of, going by the last batch.
    pub quick_depth: usize,
    /// The sender refused the last batch, and may well refuse this one.
    pub was_busy: bool,
}

impl Capacity {
    /// The room for large events, which a batch's first may pass. The first half of the memory goes
    /// to whoever asks. The second goes in small shares, and not to a destination that `hangs`.
    pub fn large_event_bytes(&self, hangs: bool) -> usize {
        let left = ALL_DESTINATIONS_BYTES.saturating_sub(self.all_bytes);
        let share = if hangs { 0 } else { left.div_ceil(SHARES).saturating_sub(self.own_bytes) };
        DESTINATION_BYTES.saturating_sub(self.all_bytes).max(share).min(self.free_bytes)
    }
}

/// Kept for a while after its end, so that the next one can be longer.
struct Backoff {
    until: i64,
    ms: i64,
}

#[derive(Default)]
pub struct OpenBatches {
    /// In the order in which their leases end.
    batches: BTreeMap<BatchId, OpenBatch>,
    by_destination: BTreeMap<String, BTreeSet<BatchId>>,
    /// Each of these is one of the endpoint's own six fetches.
    unanswered: BTreeSet<BatchId>,
    /// So is the batch whose answer is to come whole, even once its lease has ended.
    whole: Option<BatchId>,
    /// So is each alert, and each message of notices, that is on its way.
    pub other_fetches: usize,
    /// Callbacks wait for the room that these hold.
    awaited: BTreeSet<BatchId>,
    bytes: usize,
    last_id: BatchId,
    backoffs: BTreeMap<(String, usize), Backoff>,
    /// The latest destinations whose last batch was quick, each with its [`Capacity::quick_depth`].
    quick: VecDeque<(String, usize)>,
}

impl OpenBatches {
    pub fn add(&mut self, batch: OpenBatch) -> BatchId {
        self.last_id += 1;
        self.bytes += batch.bytes;
        self.by_destination.entry(batch.destination.clone()).or_default().insert(self.last_id);
        if batch.callbacks.len() == 1 && batch.bytes <= SMALL_BODY_BYTES && self.whole.is_none() {
            self.whole = Some(self.last_id);
        } else {
            self.unanswered.insert(self.last_id);
        }
        self.batches.insert(self.last_id, batch);
        self.last_id
    }

    /// Whether its sender is to answer only once it has ended. One small job has no outcome
    /// before that, and needs no stream. Its fetch is taken for as long, so one at a time does this.
    pub fn is_answered_whole(&self, id: BatchId) -> bool {
        self.whole == Some(id)
    }

    pub fn get(&mut self, id: BatchId) -> Option<&mut OpenBatch> {
        self.batches.get_mut(&id)
    }

    pub fn remove(&mut self, id: BatchId) -> Option<OpenBatch> {
        self.whole.take_if(|whole| *whole == id);
        self.forget(id)
    }

    fn forget(&mut self, id: BatchId) -> Option<OpenBatch> {
        let batch = self.batches.remove(&id)?;
        self.bytes -= batch.bytes;
        self.unanswered.remove(&id);
        self.awaited.remove(&id);
        let ids = self.by_destination.get_mut(&batch.destination);
        if ids.is_some_and(|ids| ids.remove(&id) && ids.is_empty()) {
            self.by_destination.remove(&batch.destination);
        }
        Some(batch)
    }

    /// The destination has callbacks that can go when one of its batches ends.
    pub fn note_awaited(&mut self, destination: &str) {
        self.awaited.extend(self.by_destination.get(destination).into_iter().flatten());
    }

    pub fn is_awaited(&self, id: BatchId) -> bool {
        self.awaited.contains(&id)
    }

    pub fn back_off(&mut self, batch: &OpenBatch, now: i64) {
        let sender = (batch.destination.clone(), batch.sender);
        let ms = self
            .backoffs
            .get(&sender)
            .map_or(FIRST_BACKOFF_MS, |last| LONGEST_BACKOFF_MS.min(2 * last.ms));
        self.backoffs.insert(sender, Backoff { until: now + ms, ms });
    }

    /// Notes how long the batch took, if every one of its jobs was attempted.
    pub fn note_speed(&mut self, batch: &OpenBatch, now: i64) {
        self.quick.retain(|(destination, _)| *destination != batch.destination);
        let depth = batch.callbacks.len().div_ceil(batch.slots.max(1)) as i64;
        let ms = (now - batch.started_at).max(1);
        let quick_depth = ((QUEUED_JOBS_MS * depth / ms) as usize).min(JOBS_PER_SLOT);
        if quick_depth > 1 && batch.callbacks.iter().all(Option::is_none) {
            self.quick.push_front((batch.destination.clone(), quick_depth));
            self.quick.truncate(QUICK_DESTINATIONS);
        }
    }

    pub fn note_accepted(&mut self, id: BatchId, now: i64) {
        let was_unanswered = self.unanswered.remove(&id);
        if let Some(batch) = self.batches.get_mut(&id) {
            if was_unanswered {
                batch.started_at = now;
            }
            self.backoffs.remove(&(batch.destination.clone(), batch.sender));
        }
    }

    /// Room for the destination that has been due for longest, of those that have any.
    pub fn next_capacity(
        &mut self,
        due: &DueTimes,
        concurrency: usize,
        now: i64,
    ) -> Option<Capacity> {
        // A batch past its lease is lost: its callbacks are due again, and its outcomes ignored.
        while let Some((&id, batch)) = self.batches.first_key_value()
            && batch.leased_until <= now
        {
            self.forget(id);
        }
        self.backoffs.retain(|_, backoff| backoff.until + LONGEST_BACKOFF_MS > now);
        if !self.has_free_fetch() {
            return None;
        }
        let mut ready = due.iter().take_while(|(at, _)| *at <= now);
        ready.find_map(|(_, destination)| self.capacity(destination, concurrency, now))
    }

    /// When sending could next go on, if no outcome comes first.
    pub fn next_wake(&self, due: &DueTimes, concurrency: usize, now: i64) -> Option<i64> {
        let mut wake = earliest([
            self.batches.values().next().map(|batch| batch.leased_until),
            self.backoffs.values().map(|backoff| backoff.until).filter(|until| *until > now).min(),
        ]);
        // Nothing can go until a sender answers, and then this is asked again.
        if !self.has_free_fetch() {
            return wake;
        }
        for (at, destination) in due.iter() {
            if at > now || self.capacity(destination, concurrency, now).is_some() {
                return earliest([wake, Some(at)]);
            }
            let slow_at = self.open_at(destination).map(OpenBatch::slow_at).find(|at| *at > now);
            wake = earliest([wake, slow_at]);
        }
        wake
    }

    pub fn has_free_fetch(&self) -> bool {
        self.unanswered.len() + usize::from(self.whole.is_some()) + self.other_fetches
            < FETCHES_IN_FLIGHT
    }

    fn open_at(&self, destination: &str) -> impl Iterator<Item = &OpenBatch> {
        let ids = self.by_destination.get(destination).into_iter().flatten();
        ids.filter_map(|id| self.batches.get(id))
    }

    /// The route that has most of the destination's unfinished jobs, counting only its slow ones.
    fn slow_route(&self, destination: &str, now: i64) -> Option<i64> {
        let (mut slow, mut all) = (BTreeMap::<i64, usize>::new(), 0);
        for batch in self.open_at(destination) {
            for job in batch.callbacks.iter().flatten() {
                all += 1;
                *slow.entry(job.route).or_default() += usize::from(batch.slow_at() <= now);
            }
        }
        slow.into_iter().find(|(_, jobs)| 2 * jobs > all).map(|(route, _)| route)
    }

    /// The lowest sender with room, so that light traffic keeps one sender warm. While a slow route
    /// has taken the room, the other routes have one more sender.
    fn capacity(&self, destination: &str, concurrency: usize, now: i64) -> Option<Capacity> {
        let senders = concurrency.div_ceil(FETCHES_IN_FLIGHT).min(SENDERS);
        let spare_slots = (concurrency / 16).min(FETCHES_IN_FLIGHT);
        let sender_slots = |sender: usize| {
            let left = concurrency.saturating_sub(sender * FETCHES_IN_FLIGHT);
            if sender == senders { spare_slots } else { left.min(FETCHES_IN_FLIGHT) }
        };
        let mut free: Vec<_> = (0..=senders).map(sender_slots).collect();
        let mut take = |sender: usize, slots: usize| {
            if let Some(free) = free.get_mut(sender) {
                *free = free.saturating_sub(slots);
            }
        };
        let mut own_bytes = 0;
        for batch in self.open_at(destination) {
            take(batch.sender, batch.busy_slots());
            own_bytes += batch.bytes;
        }
        let backoffs =
            self.backoffs.range((destination.to_owned(), 0)..=(destination.to_owned(), senders));
        for ((_, sender), _) in backoffs.clone().filter(|(_, backoff)| backoff.until > now) {
            take(*sender, FETCHES_IN_FLIGHT);
        }
        let all_free_slots: usize = free.iter().take(senders).sum();
        let is_short = all_free_slots <= spare_slots || own_bytes >= DESTINATION_BYTES;
        let slow_route = is_short.then(|| self.slow_route(destination, now)).flatten();
        let (usable, bytes) = match slow_route {
            Some(_) => (senders + 1, DESTINATION_BYTES + SEND_BATCH_BYTES),
            None => (senders, DESTINATION_BYTES),
        };
        let (sender, free_slots) =
            free.into_iter().take(usable).enumerate().find(|(_, slots)| *slots > 0)?;
        let quick = self.quick.iter().find(|(it, _)| it == destination);
        let has_slow_batch = self.open_at(destination).any(|batch| batch.slow_at() <= now);
        (own_bytes < bytes).then(|| Capacity {
            destination: destination.to_owned(),
            sender,
            sender_slots: sender_slots(sender),
            all_slots: (0..=senders).map(sender_slots).sum(),
            free_slots,
            deferred_slots: if is_short { 0 } else { free_slots.min(all_free_slots - spare_slots) },
            all_free_slots: all_free_slots.max(free_slots),
            is_busy: 2 * all_free_slots <= concurrency.min(senders * FETCHES_IN_FLIGHT),
            slow_route,
            free_bytes: bytes - own_bytes,
            own_bytes,
            all_bytes: self.bytes,
            quick_depth: quick.filter(|_| !has_slow_batch).map_or(1, |(_, depth)| *depth),
            was_busy: backoffs.clone().any(|((_, busy), _)| *busy == sender),
        })
    }
}
