//! What follows every event: wake long polls, tell the registry, send what is due, and arm the alarm.

use std::rc::Rc;

use super::parts::Actor;
use crate::base::error::Result;
use crate::base::limits::{CALLBACK_LEASE_MS, FAILURE_PAUSE_MS};
use crate::base::time::earliest;
use crate::endpoint::object::runtime::EndpointRuntime;

impl<R: EndpointRuntime> Actor<R> {
    pub(super) fn advance(self: &Rc<Self>) -> Result<()> {
        self.take_own_notices();
        for waiter in std::mem::take(&mut self.store.borrow_mut().volatile.settled) {
            self.watchers.borrow_mut().wake(waiter);
        }
        self.tell_registry();
        if !self.is_gathering.get() {
            self.dispatcher
                .borrow_mut()
                .record_outcomes(&mut self.store.borrow_mut(), &self.runtime);
            self.send_alert();
            self.tell_partitions();
            self.send_notices();
            self.send()?;
            self.tell_tails();
        }
        self.next_alarm().map_or(Ok(()), |at| self.alarm.arm(&self.runtime, at))
    }

    /// Lets the events that are already queued run first, so that their callbacks share a batch
    /// and their outcomes a commit. An idle endpoint waits for nothing.
    pub(super) fn gather(self: &Rc<Self>) {
        if self.is_gathering.replace(true) {
            return;
        }
        let actor = Rc::clone(self);
        self.runtime.spawn(async move {
            actor.runtime.sleep(0).await;
            actor.is_gathering.set(false);
            // There is nobody to answer, and the last batch's alarm is still set.
            if let Err(error) = actor.advance() {
                actor.store.borrow_mut().volatile.logs.error(&actor.runtime, "alarm_error", &error);
            }
        });
    }

    /// The one place that decides when to wake. `None`: an idle endpoint costs nothing.
    fn next_alarm(&self) -> Option<i64> {
        let (mut store, now) = (self.store.borrow_mut(), self.runtime.now());
        if store.load(&self.runtime).is_err() {
            return Some(now + FAILURE_PAUSE_MS);
        }
        // What is being gathered goes in a moment. Its alarm is only in case we die first.
        let send_from = if self.is_gathering.get() { now + CALLBACK_LEASE_MS } else { now };
        let dispatcher = self.dispatcher.borrow();
        let notices = |state| self.courier.borrow().next_wake(state, dispatcher.has_free_fetch());
        let sending = earliest([
            dispatcher.next_wake(&store, now),
            store.cached_state().and_then(notices),
            self.spreader.borrow().next_wake(&store, dispatcher.has_free_fetch(), now),
            self.alert_poster.borrow().next_wake(&store, dispatcher.has_free_fetch()),
        ]);
        // With no fetch free, it goes when one is, and this alarm is only in case we die first.
        let report_from = if dispatcher.has_free_fetch() { now } else { now + CALLBACK_LEASE_MS };
        earliest([
            self.background.borrow().next_wake(&store),
            sending.map(|at| at.max(send_from)),
            self.reporter.borrow().next_wake(&store).map(|at| at.max(report_from)),
        ])
    }
}
