//! How a waiter ends. Delivery, timeout and cancel all pass through [`Settlement::settle`], which
//! changes the status and queues the callbacks in one transaction. The first one wins for good.

use std::collections::BTreeMap;

use crate::base::error::Result;
use crate::base::limits::BATCH_WAITERS;
use crate::endpoint::outbox::{notices, queue};
use crate::endpoint::store::callbacks::Recipient;
use crate::endpoint::store::waiters::{self, Ending, Live};
use crate::endpoint::store::{Tx, memberships};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::model::messages::endpoint::{MemberState, News};
use crate::model::status::WaiterStatus;
use crate::model::target::Target;

/// Waiters that end together for one reason, and so can share batched callbacks.
#[must_use = "batched callbacks are queued by `finish`"]
pub struct Settlement<'a> {
    status: WaiterStatus,
    delivery: Option<&'a WholeDelivery>,
    /// By target: the callback's row number, and its waiters so far.
    open_batches: BTreeMap<Target, (i64, Vec<i64>)>,
    count: i64,
    /// False for a group, which is not counted among the live waiters.
    frees_slots: bool,
}

impl<'a> Settlement<'a> {
    pub fn new(status: WaiterStatus, delivery: Option<&'a WholeDelivery>) -> Self {
        Self { status, delivery, open_batches: BTreeMap::new(), count: 0, frees_slots: true }
    }

    pub fn of_group(status: WaiterStatus) -> Self {
        Self { frees_slots: false, ..Self::new(status, None) }
    }

    pub fn resumed_by(delivery: &'a WholeDelivery) -> Self {
        Self::new(WaiterStatus::Resumed, Some(delivery))
    }

    /// Ends the waiter, unless it has ended already: then nothing is changed and nobody is called.
    pub fn settle(&mut self, tx: &mut Tx, mut waiter: Live) -> Result<()> {
        for attachment in &mut waiter.targets {
            attachment.callback = Some(self.reserve(tx, &attachment.target));
        }
        let delivery = self.delivery.map(|it| (it.row.seq, &it.id));
        let naming = self.delivery.filter(|it| it.can_name_waiter(tx));
        let is_first_resumed = naming.is_some();
        let ending = Ending { status: self.status, at: tx.now, delivery, is_first_resumed };
        if !waiters::end(tx.db, &waiter, &ending)? {
            return Ok(());
        }
        if let Some(delivery) = naming {
            delivery.first_resumed.get_or_init(|| waiter.seq);
        }
        for (target, callback) in waiter.targets.iter().flat_map(|it| it.with_callback()) {
            self.call_back(tx, waiter.seq, target, callback)?;
        }
        self.report_to_groups(tx, waiter.seq)?;
        self.count += 1;
        if self.frees_slots {
            tx.state.counters.note_ended(self.status, 1);
        }
        if tx.state.counters.waiting == 0 {
            tx.state.next_expiry = None;
        }
        tx.state.counters.note_history(tx.now);
        tx.volatile.settled.push(waiter.seq);
        Ok(())
    }

    /// Whether some batched callback has room for more waiters.
    pub fn has_open_batch(&self) -> bool {
        !self.open_batches.is_empty()
    }

    /// Queues the batches that are still open, and says how many waiters were ended.
    pub fn finish(mut self, tx: &mut Tx) -> Result<i64> {
        while let Some((target, (callback, waiters))) = self.open_batches.pop_first() {
            self.queue(tx, callback, &target, waiters, true)?;
        }
        Ok(self.count)
    }

    pub fn settle_one(mut self, tx: &mut Tx, waiter: Live) -> Result<i64> {
        self.settle(tx, waiter)?;
        self.finish(tx)
    }

    /// Calls a target that was attached after the waiter ended. Returns the callback's row number.
    pub fn call_late(mut self, tx: &mut Tx, waiter: i64, target: &Target) -> Result<i64> {
        let callback = self.reserve(tx, target);
        self.call_back(tx, waiter, target, callback)?;
        self.finish(tx).map(|_| callback)
    }

    fn report_to_groups(&self, tx: &mut Tx, waiter: i64) -> Result<()> {
        if !tx.state.counters.groups.has_had_members {
            return Ok(());
        }
        for it in memberships::of_waiter(tx.db, waiter, usize::MAX)? {
            let (position, status) = (it.position, self.status.into());
            let state =
                MemberState { position, status, ended_at: tx.now, expires_at: 0, groups: 0 };
            notices::queue(tx, it.home, &it.group, News::Report(vec![state]))?;
        }
        Ok(())
    }

    fn reserve(&self, tx: &mut Tx, target: &Target) -> i64 {
        self.open_batches.get(target).map_or_else(|| queue::reserve(tx), |(callback, _)| *callback)
    }

    fn call_back(
        &mut self,
        tx: &mut Tx,
        waiter: i64,
        target: &Target,
        callback: i64,
    ) -> Result<()> {
        if !target.orchestrator(tx.settings).is_some_and(|orchestrator| orchestrator.batch) {
            return self.queue(tx, callback, target, vec![waiter], false);
        }
        let (_, mut waiters) = self.open_batches.remove(target).unwrap_or_default();
        waiters.push(waiter);
        if waiters.len() >= BATCH_WAITERS {
            return self.queue(tx, callback, target, waiters, true);
        }
        self.open_batches.insert(target.clone(), (callback, waiters));
        Ok(())
    }

    fn queue(
        &self,
        tx: &mut Tx,
        callback: i64,
        target: &Target,
        waiters: Vec<i64>,
        batch: bool,
    ) -> Result<()> {
        let recipient = Recipient::Waiters { status: self.status, waiters, batch };
        queue::add(tx, callback, target, recipient, self.delivery)
    }
}
