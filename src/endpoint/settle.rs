//! How a waiter ends. Delivery, timeout and cancel all pass through [`Tx::settle`], which changes
//! the status and queues the callbacks in the same transaction. The first one wins for good.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::deliveries::DeliveryDetails;
use super::letter::{Letter, Subject};
use super::state::next_expiry;
use super::waiters::{Attachment, Waiter};
use super::{Tx, WaiterStatus};
use crate::base::error::{Code, Error, Result};
use crate::base::limits::{BATCH_WAITERS, KIB, SLICE_ROWS, TARGETS};
use crate::base::sql::{Stored, params};
use crate::event::Json;
use crate::model::engine::Engine;
use crate::model::ids::RowRef;
use crate::model::settings::Settings;
use crate::model::target::Target;

/// Room for all of a callback but its output: the tags, the context and the engine's wrapping.
const ENVELOPE_BYTES: usize = 32 * KIB;

/// The delivery that a callback carries.
pub struct Cause<'a> {
    pub seq: i64,
    pub id: &'a str,
    details: &'a DeliveryDetails,
    event: &'a str,
    details_bytes: OnceCell<usize>,
    has_unsafe_integer: OnceCell<bool>,
}

impl<'a> Cause<'a> {
    pub fn new(seq: i64, id: &'a str, details: &'a DeliveryDetails, event: &'a str) -> Self {
        Self {
            seq,
            id,
            details,
            event,
            details_bytes: OnceCell::new(),
            has_unsafe_integer: OnceCell::new(),
        }
    }

    /// Decided once, when the callback is queued, so that every attempt sends the same body.
    pub fn is_omitted_for(&self, target: &Target, settings: &Settings) -> bool {
        let engine = target.engine();
        let limit = target.orchestrator(settings).and_then(|entry| entry.max_event_bytes);
        let is_too_large =
            limit.map_or_else(|| self.is_over_cap(engine), |limit| self.event.len() > limit);
        // The Workflows binding takes a JavaScript value, in which such a number would be rounded.
        let would_round = engine == Engine::Workflow
            && *self
                .has_unsafe_integer
                .get_or_init(|| Json::trusted(self.event).has_unsafe_integer());
        target.omit_event() || is_too_large || would_round
    }

    fn is_over_cap(&self, engine: Engine) -> bool {
        let details = || serde_json::to_vec(self.details).map_or(0, |json| json.len());
        engine.payload_bytes().is_some_and(|cap| {
            self.event.len() + self.details_bytes.get_or_init(details) + ENVELOPE_BYTES > cap
        })
    }
}

/// Waiters that end together for one reason, and so can share batched callbacks.
pub struct Settlement<'a> {
    status: WaiterStatus,
    cause: Option<&'a Cause<'a>>,
    open_batches: BTreeMap<Target, (i64, Vec<i64>)>,
    pub count: i64,
}

impl<'a> Settlement<'a> {
    pub fn resumed(cause: &'a Cause<'a>) -> Self {
        Self { cause: Some(cause), ..Self::new(WaiterStatus::Resumed) }
    }

    fn new(status: WaiterStatus) -> Self {
        Self { status, cause: None, open_batches: BTreeMap::new(), count: 0 }
    }
}

impl Tx<'_> {
    /// The caller has seen that the waiter is waiting, and must [`Tx::finish`] the settlement.
    pub(super) fn settle(
        &mut self,
        seq: i64,
        mut targets: Vec<Attachment>,
        settlement: &mut Settlement,
    ) -> Result<()> {
        for attachment in &mut targets {
            attachment.callback = Some(self.call_back(seq, &attachment.target, settlement)?);
        }
        self.db.write(
            "UPDATE waiters SET status = ?, settled_at = ?, delivery = ?, delivery_id = ?, targets = ?
             WHERE seq = ?",
            params![
                settlement.status,
                self.now,
                settlement.cause.map(|cause| cause.seq),
                settlement.cause.map(|cause| cause.id),
                serde_json::to_string(&targets)?,
                seq,
            ],
        )?;
        settlement.count += 1;
        self.state.counters.waiting -= 1;
        if self.state.counters.waiting == 0 {
            self.state.next_expiry = None;
        }
        self.keep_until_swept();
        self.scratch.settled.push(seq);
        Ok(())
    }

    /// Queues the batches that are still open.
    pub(super) fn finish(&mut self, mut settlement: Settlement) -> Result<()> {
        while let Some((target, (callback, waiters))) = settlement.open_batches.pop_first() {
            self.queue_for_waiters(callback, &target, waiters, true, &settlement)?;
        }
        Ok(())
    }

    pub(super) fn settle_one(
        &mut self,
        seq: i64,
        targets: Vec<Attachment>,
        mut settlement: Settlement,
    ) -> Result<()> {
        self.settle(seq, targets, &mut settlement)?;
        self.finish(settlement)
    }

    /// Returns the callback's row number.
    fn call_back(
        &mut self,
        waiter: i64,
        target: &Target,
        settlement: &mut Settlement,
    ) -> Result<i64> {
        if !target.orchestrator(self.settings).is_some_and(|entry| entry.batch) {
            let callback = self.next_callback();
            self.queue_for_waiters(callback, target, vec![waiter], false, settlement)?;
            return Ok(callback);
        }
        let open = settlement.open_batches.remove(target);
        let (callback, mut waiters) = open.unwrap_or_else(|| (self.next_callback(), Vec::new()));
        waiters.push(waiter);
        if waiters.len() < BATCH_WAITERS {
            settlement.open_batches.insert(target.clone(), (callback, waiters));
        } else {
            self.queue_for_waiters(callback, target, waiters, true, settlement)?;
        }
        Ok(callback)
    }

    fn queue_for_waiters(
        &mut self,
        callback: i64,
        target: &Target,
        waiters: Vec<i64>,
        batch: bool,
        settlement: &Settlement,
    ) -> Result<()> {
        let subject = Subject::Waiters { status: settlement.status, waiters, batch };
        self.queue(
            callback,
            &Letter::new(target, subject, settlement.cause, self.settings),
            settlement.cause,
        )
    }

    /// One slice of the waiters whose time is up.
    pub(super) fn expire(&mut self) -> Result<()> {
        if self.state.next_expiry.is_none_or(|at| at > self.now) {
            return Ok(());
        }
        self.end_waiters(WaiterStatus::TimedOut, self.now)
    }

    /// Ends one slice of the waiters that expire by `until`.
    pub(super) fn end_waiters(&mut self, status: WaiterStatus, until: i64) -> Result<()> {
        let waiters: Vec<(i64, Stored<Vec<Attachment>>)> = self.db.all(
            "SELECT seq, targets FROM waiters WHERE status = 'waiting' AND expires_at <= ?
             ORDER BY expires_at LIMIT ?",
            params![until, SLICE_ROWS],
        )?;
        let mut settlement = Settlement::new(status);
        for (seq, Stored(targets)) in waiters {
            self.settle(seq, targets, &mut settlement)?;
        }
        self.state.next_expiry = next_expiry(self.db)?;
        self.finish(settlement)
    }

    pub(super) fn time_out_if_due(&mut self, waiter: Waiter) -> Result<Waiter> {
        if waiter.status != WaiterStatus::Waiting || waiter.expires_at > self.now {
            return Ok(waiter);
        }
        self.settle_one(waiter.seq, waiter.targets, Settlement::new(WaiterStatus::TimedOut))?;
        self.kept_waiter(waiter.seq)
    }

    pub(super) fn cancel(&mut self, id: &RowRef) -> Result<Value> {
        let waiter = self.current_waiter(id)?;
        match waiter.status {
            WaiterStatus::Waiting => {
                self.settle_one(
                    waiter.seq,
                    waiter.targets,
                    Settlement::new(WaiterStatus::Cancelled),
                )?;
                Ok(json!({ "cancelled": true }))
            }
            WaiterStatus::Cancelled => Ok(json!({ "cancelled": true })),
            WaiterStatus::TimedOut => Ok(json!({ "cancelled": false, "reason": "too_late" })),
            WaiterStatus::Resumed => Ok(
                json!({ "cancelled": false, "reason": "too_late", "deliveryId": waiter.delivery_id }),
            ),
        }
    }

    /// Adds a target, and calls it now if the waiter has settled.
    pub(super) fn attach(&mut self, waiter: &mut Waiter, target: Target) -> Result<()> {
        if waiter.targets.iter().any(|attached| attached.target == target) {
            return Ok(());
        }
        if waiter.targets.len() >= TARGETS {
            return Err(Code::TooManyTargets
                .error(format!("resume: a waiter takes up to {TARGETS} targets.")));
        }
        let is_settled = waiter.status != WaiterStatus::Waiting;
        let callback = is_settled.then(|| self.call_back_late(waiter, &target)).transpose()?;
        waiter.targets.push(Attachment { target, callback });
        self.db.write(
            "UPDATE waiters SET targets = ? WHERE seq = ?",
            params![serde_json::to_string(&waiter.targets)?, waiter.seq],
        )
    }

    fn call_back_late(&mut self, waiter: &Waiter, target: &Target) -> Result<i64> {
        let content = waiter.delivery.map(|seq| {
            let delivery =
                self.delivery(seq)?.ok_or_else(|| Error::not_found("event for this waiter"))?;
            Ok::<_, Error>((self.delivery_id(&delivery)?, self.event(&delivery)?, delivery))
        });
        let content = content.transpose()?;
        let cause = content
            .as_ref()
            .map(|(id, event, delivery)| Cause::new(delivery.seq, id, &delivery.details, event));
        let mut settlement = Settlement { cause: cause.as_ref(), ..Settlement::new(waiter.status) };
        let callback = self.call_back(waiter.seq, target, &mut settlement)?;
        self.finish(settlement).map(|()| callback)
    }
}
