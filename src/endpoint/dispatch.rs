//! Draining the outbox: lease what is due, hand it to a sender, record what came of it.
//!
//! A lease is committed before anything is sent. If the sender or this object dies, the lease runs
//! out and the callback is due again. An outcome counts only under the lease that it was sent with.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::json;

use super::lanes::{Flight, FlightId, Vacancy};
use super::outbox::{Callback, callbacks};
use super::{CallbackStatus, Endpoint, FAILURE_PAUSE_MS, Tx};
use crate::base::codec::MessageWriter;
use crate::base::error::{Code, Result};
use crate::base::limits::{CALLBACK_LEASE_MS, JOBS_PER_SLOT, SEND_BATCH_BYTES, SMALL_EVENT_BYTES};
use crate::base::runtime::{Host, random};
use crate::base::sql::params;
use crate::model::ids::Kind;
use crate::model::messages::sender::Verdict;
use crate::model::messages::sender::{Job, Outcome, SendBatch};

/// How long a large event waits when others have taken the memory.
const CROWDED_WAIT_MS: i64 = 250;

pub struct Departure {
    pub id: FlightId,
    pub sender: String,
    pub frame: Vec<u8>,
    pub leased_until: i64,
}

pub struct Attempt {
    callback: i64,
    leased_until: i64,
    verdict: Verdict,
}

/// A flight being loaded.
#[derive(Default)]
struct Cargo {
    frame: MessageWriter,
    jobs: Vec<Job>,
    callbacks: Vec<Option<i64>>,
    /// By delivery and whether its event is left out.
    closings: BTreeMap<(i64, bool), Range<usize>>,
    largest_body: usize,
}

impl Cargo {
    /// A sender holds the frame, and a whole body for each slot.
    fn slots(&self, vacancy: &Vacancy) -> usize {
        let affordable =
            vacancy.free_bytes.saturating_sub(self.frame.size()) / self.largest_body.max(1);
        affordable.clamp(1, vacancy.free_slots)
    }
}

impl Endpoint {
    pub(super) fn next_departure(&mut self, host: &dyn Host) -> Option<Departure> {
        let concurrency = self.concurrency();
        while host.now() >= self.scratch.sending_paused_until {
            let state = self.state.as_ref()?;
            let vacancy = self.scratch.lanes.next_vacancy(
                &state.next_due,
                concurrency,
                state.clock.max(host.now()),
            )?;
            match self.transact(host, |tx| tx.lease(&vacancy)) {
                Ok(Some((flight, frame))) => {
                    let sender = format!("{} {}", flight.destination, flight.lane);
                    let leased_until = flight.leased_until;
                    let id = self.scratch.lanes.add(flight);
                    return Some(Departure { id, sender, frame, leased_until });
                }
                Ok(None) => {}
                Err(error) => {
                    self.scratch.logs.error(host, "internal_error", &error);
                    self.scratch.sending_paused_until = host.now() + FAILURE_PAUSE_MS;
                }
            }
        }
        None
    }

    pub(super) fn on_outcomes(&mut self, id: FlightId, outcomes: Vec<Outcome>) {
        let Some(flight) = self.scratch.lanes.get(id) else { return };
        self.scratch.unrecorded.extend(outcomes.into_iter().filter_map(
            |Outcome { job, verdict }| {
                let callback = flight.callbacks.get_mut(job)?.take()?;
                Some(Attempt { callback, leased_until: flight.leased_until, verdict })
            },
        ));
    }

    /// `rest` is what became of the jobs that have had no outcome.
    pub(super) fn on_ended(&mut self, id: FlightId, rest: &Verdict, now: i64) {
        let Some(flight) = self.scratch.lanes.remove(id) else { return };
        if *rest == Verdict::Skipped {
            self.scratch.lanes.rest(&flight, now);
        }
        let leased_until = flight.leased_until;
        let attempt = |callback| Attempt { callback, leased_until, verdict: rest.clone() };
        self.scratch.unrecorded.extend(flight.callbacks.into_iter().flatten().map(attempt));
    }

    /// If this fails, the leases run out and the attempts are repeated.
    pub(super) fn record_outcomes(&mut self, host: &dyn Host) {
        let attempts = std::mem::take(&mut self.scratch.unrecorded);
        if attempts.is_empty() {
            return;
        }
        let recorded = self.transact(host, |tx| {
            attempts.iter().try_for_each(|it| tx.record(it.callback, it.leased_until, &it.verdict))
        });
        if let Err(error) = recorded {
            self.scratch.logs.error(host, "internal_error", &error);
        }
    }
}

impl Tx<'_> {
    /// `None` if nothing at this destination can be sent after all.
    fn lease(&mut self, vacancy: &Vacancy) -> Result<Option<(Flight, Vec<u8>)>> {
        let depth = if vacancy.was_busy { 1 } else { self.queue_depth(vacancy)? };
        let wanted = vacancy.free_slots * depth;
        let due: Vec<Callback> = self.db.all(
            callbacks!(
                "WHERE status = 'pending' AND destination = ?1 AND due_at <= ?2 AND leased_until <= ?2
                 ORDER BY due_at LIMIT ?3"
            ),
            params![vacancy.destination, self.now, wanted],
        )?;
        let mut is_drained = due.len() < wanted;
        let leased_until = self.now + CALLBACK_LEASE_MS;
        let mut cargo = Cargo::default();
        for callback in due {
            if vacancy.is_crowded && self.carries_large_event(&callback)? {
                self.state.next_due.insert(callback.destination, self.now + CROWDED_WAIT_MS);
                is_drained = false;
                break;
            }
            if cargo.frame.size() >= SEND_BATCH_BYTES + cargo.largest_body
                || cargo.jobs.len() >= cargo.slots(vacancy) * depth
            {
                is_drained = false;
                break;
            }
            self.db.write(
                "UPDATE callbacks SET leased_until = ?, attempts = attempts + 1 WHERE seq = ?",
                params![leased_until, callback.seq],
            )?;
            // One callback whose body cannot be built must not stop those behind it.
            if let Err(error) = self.load(&mut cargo, &callback) {
                let verdict = match error.code {
                    Code::NotFound => Verdict::Final { error: "Its event was erased".into() },
                    _ => Verdict::retry(error.message),
                };
                self.record(callback.seq, leased_until, &verdict)?;
            }
        }
        if is_drained {
            self.find_next_due(&vacancy.destination)?;
        }
        if cargo.jobs.is_empty() {
            return Ok(None);
        }
        let slots = cargo.slots(vacancy).min(cargo.jobs.len());
        let flight = Flight {
            destination: vacancy.destination.clone(),
            lane: vacancy.lane,
            slots,
            bytes: cargo.frame.size() + slots * cargo.largest_body,
            leased_until,
            callbacks: cargo.callbacks,
            has_answered: false,
        };
        let manifest = SendBatch { slots, sender_slots: vacancy.lane_slots, jobs: cargo.jobs };
        Ok(Some((flight, cargo.frame.finish(&manifest)?)))
    }

    fn carries_large_event(&self, callback: &Callback) -> Result<bool> {
        let delivery = callback.delivery.filter(|_| !callback.letter.omit_event);
        let size = self
            .db
            .value::<usize>("SELECT size FROM deliveries WHERE seq = ?", params![delivery])?;
        Ok(size.is_some_and(|size| size > SMALL_EVENT_BYTES))
    }

    /// Jobs for each slot: more than one only when more are due than all the lanes can start.
    fn queue_depth(&self, vacancy: &Vacancy) -> Result<usize> {
        let due: Option<usize> = self.db.value(
            "SELECT count(*) FROM (SELECT 1 FROM callbacks
                WHERE status = 'pending' AND destination = ?1 AND due_at <= ?2 AND leased_until <= ?2 LIMIT ?3)",
            params![vacancy.destination, self.now, vacancy.all_free_slots * JOBS_PER_SLOT],
        )?;
        Ok(due.unwrap_or(0).div_ceil(vacancy.all_free_slots).max(1))
    }

    fn load(&self, cargo: &mut Cargo, callback: &Callback) -> Result<()> {
        let id = self.id(Kind::Callback, callback.seq, &callback.nonce)?;
        let opening = self.opening(&callback.letter)?;
        let mut closing = None;
        if let Some(key) = callback.delivery.map(|delivery| (delivery, callback.letter.omit_event))
        {
            if !cargo.closings.contains_key(&key) {
                cargo.closings.insert(key, cargo.frame.push(self.closing(key.0, key.1)?));
            }
            closing = cargo.closings.get(&key).cloned();
        }
        let body: Vec<_> =
            std::iter::once(cargo.frame.push(opening.bytes)).chain(closing).collect();
        cargo.largest_body = cargo.largest_body.max(body.iter().map(Range::len).sum());
        cargo.jobs.push(Job {
            id,
            waiter_id: opening.waiter_id,
            target: callback.letter.target.clone(),
            body,
        });
        cargo.callbacks.push(Some(callback.seq));
        Ok(())
    }

    /// Called when nothing is sendable now, so whatever is due is under a lease.
    fn find_next_due(&mut self, destination: &str) -> Result<()> {
        let next = self.db.value(
            "SELECT min(at) FROM (
                SELECT min(due_at) AS at FROM callbacks
                WHERE status = 'pending' AND destination = ?1 AND due_at > ?2
                UNION ALL
                SELECT min(leased_until) FROM callbacks
                WHERE status = 'pending' AND destination = ?1 AND due_at <= ?2)",
            params![destination, self.now],
        )?;
        match next {
            Some(at) => self.state.next_due.insert(destination.to_owned(), at),
            None => self.state.next_due.remove(destination),
        };
        Ok(())
    }

    fn record(&mut self, seq: i64, leased_until: i64, verdict: &Verdict) -> Result<()> {
        let error = match verdict {
            Verdict::Accepted => {
                return self.db.write(
                    "UPDATE callbacks SET status = 'accepted', leased_until = 0, updated_at = ?, last_error = NULL
                     WHERE seq = ? AND leased_until = ?",
                    params![self.now, seq, leased_until],
                );
            }
            Verdict::Skipped => None,
            Verdict::Retry { error, .. }
            | Verdict::NoSuchRun { error }
            | Verdict::Final { error } => Some(error),
        };
        let Some(callback) = self.callback(seq)?.filter(|it| it.leased_until == leased_until)
        else {
            return Ok(());
        };
        let Some(error) = error else {
            self.state.note_due(&callback.destination, callback.due_at);
            let unlease =
                "UPDATE callbacks SET leased_until = 0, attempts = attempts - 1 WHERE seq = ?";
            return self.db.write(unlease, params![seq]);
        };
        let [jitter] = random(self.host);
        let next_attempt = callback.round.next_attempt(verdict, self.now, jitter);
        let (status, event) = match next_attempt {
            Some(_) => (CallbackStatus::Pending, "callbacks_retrying"),
            None => (CallbackStatus::Failed, "callbacks_failed"),
        };
        self.db.write(
            "UPDATE callbacks SET status = ?, due_at = ?, leased_until = 0, updated_at = ?,
                failures = failures + 1, last_error = ? WHERE seq = ?",
            params![status, next_attempt.unwrap_or(self.now), self.now, error, seq],
        )?;
        if let Some(at) = next_attempt {
            self.state.note_due(&callback.destination, at);
        }
        self.warn(event, 1, json!({ "destination": callback.destination, "error": error }));
        Ok(())
    }
}
