//! Draining the outbox: which batch goes next, and what became of those that went.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::batch;
use super::capacity::{BatchId, OpenBatches};
use super::outcome::{self, Attempt};
use crate::base::error::Result;
use crate::base::limits::{FAILURE_PAUSE_MS, FETCHES_IN_FLIGHT};
use crate::base::runtime::Host;
use crate::endpoint::store::config::Config;
use crate::endpoint::store::{Store, Tx};
use crate::model::messages::sender::{Outcome, Verdict};
use crate::model::relay;
use crate::model::settings::Settings;

/// Looks for a batch, before other work has a turn. Each may write a slice of rows and find none.
const LOOKS_PER_TURN: usize = 16;

/// A batch whose leases are committed, ready to hand over.
pub struct Handover {
    pub id: BatchId,
    /// The name of the sender's object.
    pub sender: String,
    pub message: Vec<u8>,
    /// Its sender is to answer once, when it has ended.
    pub is_answered_whole: bool,
    pub leased_until: i64,
    /// The callbacks or waiters that were read to build it, whichever are more.
    pub records: usize,
}

/// The sending side of one endpoint. It is only memory: the leases in storage keep the promises.
#[derive(Default)]
pub struct Dispatcher {
    open: OpenBatches,
    /// By destination.
    unrecorded: BTreeMap<String, Unrecorded>,
    paused_until: i64,
}

#[derive(Default)]
struct Unrecorded {
    /// Ended, but still leased in storage.
    attempts: Vec<Attempt>,
    /// A batch has ended whose room was wanted.
    made_room: bool,
}

/// Reads another slice of the destinations that are owed callbacks, if one is due to be read.
pub fn find_destinations(tx: &mut Tx) -> Result<()> {
    if tx.state.next_due.next_scan(tx.now).is_some_and(|at| at <= tx.now) {
        tx.state.next_due.scan(tx.db)?;
    }
    Ok(())
}

/// A bad setting must not strand callbacks, so it leaves one sender.
fn concurrency(settings: &Settings) -> usize {
    let setting = settings.callback_concurrency.get().ok();
    setting.and_then(|it| usize::try_from(*it).ok()).unwrap_or(FETCHES_IN_FLIGHT)
}

/// Partitions share a destination's senders, and so its limit. Each counts those that have all six
/// slots from a place of its own, or all would crowd the first and be refused.
fn rotated(sender: usize, config: &Config, concurrency: usize) -> usize {
    let (whole, count) =
        (concurrency / FETCHES_IN_FLIGHT, usize::from(config.last_partition()) + 1);
    let first = usize::from(config.kin.partition) * (whole / count).max(1);
    if sender < whole { (first + sender) % whole } else { sender }
}

impl Dispatcher {
    /// Leases the next batch, if any is due and a sender has room for it.
    pub fn next_batch(&mut self, store: &mut Store, host: &dyn Host) -> Option<Handover> {
        let concurrency = concurrency(&store.settings);
        for _ in 0..LOOKS_PER_TURN {
            if host.now() < self.paused_until {
                break;
            }
            let state = store.cached_state()?;
            let (now, parsed) = (state.clock.max(host.now()), Rc::clone(&state.parsed));
            let capacity = self.open.next_capacity(&state.next_due, concurrency, now)?;
            let lease = store.transact(host, |tx| batch::lease(tx, &capacity));
            if lease.as_ref().is_ok_and(|lease| lease.lacks_room) {
                self.open.note_awaited(&capacity.destination);
            }
            match lease.map(|lease| (lease.batch, lease.records)) {
                Ok((Some((batch, message)), records)) => {
                    let sender = match store.settings.relay_for(&batch.destination) {
                        Some(name) => relay::destination(name),
                        None => format!(
                            "{} {}",
                            batch.destination,
                            rotated(batch.sender, &parsed.config, concurrency)
                        ),
                    };
                    let leased_until = batch.leased_until;
                    let id = self.open.add(batch);
                    return Some(Handover {
                        id,
                        is_answered_whole: self.open.is_answered_whole(id),
                        sender,
                        message,
                        leased_until,
                        records,
                    });
                }
                Ok((None, _)) => {}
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

    /// Whether the endpoint may start one more fetch.
    pub fn has_free_fetch(&self) -> bool {
        self.open.has_free_fetch()
    }

    /// Leaves this many of the endpoint's fetches to notices, alerts and the registry.
    pub fn leave_fetches(&mut self, count: usize) {
        self.open.other_fetches = count;
    }

    /// The sender has taken the batch.
    pub fn on_accepted(&mut self, id: BatchId, now: i64) {
        self.open.note_accepted(id, now);
    }

    pub fn on_outcomes(&mut self, id: BatchId, outcomes: Vec<Outcome>) {
        let Some(batch) = self.open.get(id) else { return };
        let attempts = &mut self.unrecorded.entry(batch.destination.clone()).or_default().attempts;
        attempts.extend(outcomes.into_iter().filter_map(|Outcome { job, verdict }| {
            Some(Attempt { leased: batch.callbacks.get_mut(job)?.take()?, verdict })
        }));
    }

    /// `rest` is what became of the jobs that have had no outcome.
    pub fn on_ended(&mut self, id: BatchId, rest: &Verdict, now: i64) {
        let made_room = self.open.is_awaited(id);
        let Some(batch) = self.open.remove(id) else { return };
        self.open.note_speed(&batch, now);
        if *rest == Verdict::Skipped {
            self.open.back_off(&batch, now);
        }
        let attempt = |leased| Attempt { leased, verdict: rest.clone() };
        let unrecorded = self.unrecorded.entry(batch.destination).or_default();
        unrecorded.attempts.extend(batch.callbacks.into_iter().flatten().map(attempt));
        unrecorded.made_room |= made_room;
    }

    /// If this fails, the leases run out and the attempts are repeated.
    pub fn record_outcomes(&mut self, store: &mut Store, host: &dyn Host) {
        let mut unrecorded = std::mem::take(&mut self.unrecorded);
        unrecorded.retain(|_, it| it.made_room || !it.attempts.is_empty());
        if unrecorded.is_empty() {
            return;
        }
        let recorded = store.transact(host, |tx| {
            unrecorded.iter().try_for_each(|(destination, it)| {
                if it.made_room {
                    tx.state.note_due(destination, tx.now);
                }
                outcome::record_all(tx, destination, &it.attempts)
            })
        });
        if let Err(error) = recorded {
            store.volatile.logs.error(host, "internal_error", &error);
        }
    }
}
