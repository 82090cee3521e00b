//! Draining the outbox: which batch goes next, and what became of those that went.

use super::batch;
use super::capacity::{BatchId, OpenBatches};
use super::outcome::{self, Attempt};
use crate::base::limits::{FAILURE_PAUSE_MS, FETCHES_IN_FLIGHT};
use crate::base::runtime::Host;
use crate::endpoint::store::Store;
use crate::model::messages::sender::{Outcome, Verdict};
use crate::model::settings::Settings;

/// A batch whose leases are committed, ready to hand over.
pub struct Handover {
    pub id: BatchId,
    /// The name of the sender's object.
    pub sender: String,
    pub message: Vec<u8>,
    pub leased_until: i64,
}

/// The sending side of one endpoint. It is only memory: the leases in storage keep the promises.
#[derive(Default)]
pub struct Dispatcher {
    open: OpenBatches,
    /// Ended, but still leased in storage.
    unrecorded: Vec<Attempt>,
    paused_until: i64,
}

/// A bad setting must not strand callbacks, so it leaves one sender.
fn concurrency(settings: &Settings) -> usize {
    let setting = settings.callback_concurrency.get().ok();
    setting.and_then(|it| usize::try_from(*it).ok()).unwrap_or(FETCHES_IN_FLIGHT)
}

impl Dispatcher {
    /// Leases the next batch, if any is due and a sender has room for it.
    pub fn next_batch(&mut self, store: &mut Store, host: &dyn Host) -> Option<Handover> {
        let concurrency = concurrency(&store.settings);
        while host.now() >= self.paused_until {
            let state = store.cached_state()?;
            let now = state.clock.max(host.now());
            let capacity = self.open.next_capacity(&state.next_due, concurrency, now)?;
            match store.transact(host, |tx| batch::lease(tx, &capacity)) {
                Ok(Some((batch, message))) => {
                    let sender = format!("{} {}", batch.destination, batch.sender);
                    let leased_until = batch.leased_until;
                    return Some(Handover {
                        id: self.open.add(batch),
                        sender,
                        message,
                        leased_until,
                    });
                }
                Ok(None) => {}
                Err(error) => {
                    store.volatile.logs.error(host, "internal_error", &error);
                    self.paused_until = host.now() + FAILURE_PAUSE_MS;
                }
            }
        }
        None
    }

    /// When sending could next go on, if no outcome comes first.
    pub fn next_wake(&self, store: &Store, now: i64) -> Option<i64> {
        let due = &store.cached_state()?.next_due;
        Some(self.open.next_wake(due, concurrency(&store.settings), now)?.max(self.paused_until))
    }

    /// The sender has taken the batch.
    pub fn on_accepted(&mut self, id: BatchId) {
        self.open.note_accepted(id);
    }

    pub fn on_outcomes(&mut self, id: BatchId, outcomes: Vec<Outcome>) {
        let Some(batch) = self.open.get(id) else { return };
        self.unrecorded.extend(outcomes.into_iter().filter_map(|Outcome { job, verdict }| {
            let callback = batch.callbacks.get_mut(job)?.take()?;
            Some(Attempt { callback, leased_until: batch.leased_until, verdict })
        }));
    }

    /// `rest` is what became of the jobs that have had no outcome.
    pub fn on_ended(&mut self, id: BatchId, rest: &Verdict, now: i64) {
        let Some(batch) = self.open.remove(id) else { return };
        if *rest == Verdict::Skipped {
            self.open.back_off(&batch, now);
        }
        let leased_until = batch.leased_until;
        let attempt = |callback| Attempt { callback, leased_until, verdict: rest.clone() };
        self.unrecorded.extend(batch.callbacks.into_iter().flatten().map(attempt));
    }

    /// If this fails, the leases run out and the attempts are repeated.
    pub fn record_outcomes(&mut self, store: &mut Store, host: &dyn Host) {
        let attempts = std::mem::take(&mut self.unrecorded);
        if attempts.is_empty() {
            return;
        }
        let recorded =
            store.transact(host, |tx| attempts.iter().try_for_each(|it| outcome::record(tx, it)));
        if let Err(error) = recorded {
            store.volatile.logs.error(host, "internal_error", &error);
        }
    }
}
