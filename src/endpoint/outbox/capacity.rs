//! The batches that an endpoint has open with senders, and so where there is room for another.
//!
//! Each destination has its own senders, numbered from 0, so one that hangs fills only those. This
//! is bookkeeping to avoid refusals: the senders enforce the limits.

use std::collections::BTreeMap;

use crate::base::limits::{ALL_DESTINATIONS_BYTES, DESTINATION_BYTES, FETCHES_IN_FLIGHT};
use crate::base::time::earliest;

/// How long to leave a sender alone after it refused, being busy for other endpoints. Each offer
/// writes its leases twice, so the backoff doubles while the refusals go on.
const FIRST_BACKOFF_MS: i64 = 200;
const LONGEST_BACKOFF_MS: i64 = 3_200;
/// More senders than this would gain nothing: one object cannot feed them.
const SENDERS: usize = 256;

pub type BatchId = u64;

/// A batch that has been handed to a sender, and has yet to end.
pub struct OpenBatch {
    pub destination: String,
    /// Which of the destination's senders.
    pub sender: usize,
    pub slots: usize,
    /// What it may hold in a sender's memory at once.
    pub bytes: usize,
    pub leased_until: i64,
    /// Each job's callback, until its outcome has come.
    pub callbacks: Vec<Option<i64>>,
    /// Until then it is one of the endpoint's own six fetches.
    pub has_answered: bool,
}

impl OpenBatch {
    fn busy_slots(&self) -> usize {
        self.slots.min(self.callbacks.iter().flatten().count())
    }
}

/// Room for a batch.
pub struct Capacity {
    pub destination: String,
    /// Which of the destination's senders.
    pub sender: usize,
    pub sender_slots: usize,
    pub free_slots: usize,
    /// Over all of the destination's senders.
    pub all_free_slots: usize,
    pub free_bytes: usize,
    /// Batches to all destinations together hold as much memory as they may.
    pub is_crowded: bool,
    /// The sender refused the last batch, and may well refuse this one.
    pub was_busy: bool,
}

/// Kept for a while after its end, so that the next one can be longer.
struct Backoff {
    until: i64,
    ms: i64,
}

#[derive(Default)]
pub struct OpenBatches {
    batches: BTreeMap<BatchId, OpenBatch>,
    last_id: BatchId,
    backoffs: BTreeMap<(String, usize), Backoff>,
}

impl OpenBatches {
    pub fn add(&mut self, batch: OpenBatch) -> BatchId {
        self.last_id += 1;
        self.batches.insert(self.last_id, batch);
        self.last_id
    }

    pub fn get(&mut self, id: BatchId) -> Option<&mut OpenBatch> {
        self.batches.get_mut(&id)
    }

    pub fn remove(&mut self, id: BatchId) -> Option<OpenBatch> {
        self.batches.remove(&id)
    }

    pub fn back_off(&mut self, batch: &OpenBatch, now: i64) {
        let sender = (batch.destination.clone(), batch.sender);
        let ms = self
            .backoffs
            .get(&sender)
            .map_or(FIRST_BACKOFF_MS, |last| LONGEST_BACKOFF_MS.min(2 * last.ms));
        self.backoffs.insert(sender, Backoff { until: now + ms, ms });
    }

    pub fn note_accepted(&mut self, id: BatchId) {
        if let Some(batch) = self.batches.get_mut(&id) {
            batch.has_answered = true;
            self.backoffs.remove(&(batch.destination.clone(), batch.sender));
        }
    }

    /// Room for the destination that has been due for longest, of those that have any.
    pub fn next_capacity(
        &mut self,
        due: &BTreeMap<String, i64>,
        concurrency: usize,
        now: i64,
    ) -> Option<Capacity> {
        // A batch past its lease is lost: its callbacks are due again, and its outcomes ignored.
        self.batches.retain(|_, batch| batch.leased_until > now);
        self.backoffs.retain(|_, backoff| backoff.until + LONGEST_BACKOFF_MS > now);
        let mut ready: Vec<_> = due.iter().filter(|(_, at)| **at <= now).collect();
        ready.sort_by_key(|(_, at)| **at);
        ready.into_iter().find_map(|(destination, _)| self.capacity(destination, concurrency, now))
    }

    /// When sending could next go on, if no outcome comes first.
    pub fn next_wake(
        &self,
        due: &BTreeMap<String, i64>,
        concurrency: usize,
        now: i64,
    ) -> Option<i64> {
        let sendable = due.iter().filter(|(destination, at)| {
            **at > now || self.capacity(destination, concurrency, now).is_some()
        });
        earliest([
            sendable.map(|(_, at)| *at).min(),
            self.batches.values().map(|batch| batch.leased_until).min(),
            self.backoffs.values().map(|backoff| backoff.until).filter(|until| *until > now).min(),
        ])
    }

    /// The lowest sender with room, so that light traffic keeps one sender warm.
    fn capacity(&self, destination: &str, concurrency: usize, now: i64) -> Option<Capacity> {
        if self.batches.values().filter(|batch| !batch.has_answered).count() >= FETCHES_IN_FLIGHT {
            return None;
        }
        let sender_slots =
            |sender: usize| (concurrency - sender * FETCHES_IN_FLIGHT).min(FETCHES_IN_FLIGHT);
        let mut free: Vec<_> =
            (0..concurrency.div_ceil(FETCHES_IN_FLIGHT).min(SENDERS)).map(sender_slots).collect();
        let mut take = |sender: usize, slots: usize| {
            if let Some(free) = free.get_mut(sender) {
                *free = free.saturating_sub(slots);
            }
        };
        let mut free_bytes = DESTINATION_BYTES;
        for batch in self.batches.values().filter(|batch| batch.destination == destination) {
            take(batch.sender, batch.busy_slots());
            free_bytes = free_bytes.saturating_sub(batch.bytes);
        }
        let backoffs = self.backoffs.iter().filter(|((to, _), _)| to == destination);
        for ((_, sender), _) in backoffs.clone().filter(|(_, backoff)| backoff.until > now) {
            take(*sender, FETCHES_IN_FLIGHT);
        }
        let (sender, free_slots) =
            free.iter().copied().enumerate().find(|(_, slots)| *slots > 0)?;
        (free_bytes > 0).then(|| Capacity {
            destination: destination.to_owned(),
            sender,
            sender_slots: sender_slots(sender),
            free_slots,
            all_free_slots: free.iter().sum(),
            free_bytes,
            is_crowded: self.batches.values().map(|it| it.bytes).sum::<usize>()
                >= ALL_DESTINATIONS_BYTES,
            was_busy: backoffs.clone().any(|((_, busy), _)| *busy == sender),
        })
    }
}
