//! Streams: each takes every match once and in order, tells its targets of each, and keeps them all
//! until they have been handed over.

use serde_json::{Value, json};

use super::waiters::{End, Waiter};
use super::{Model, Outcome, refuse};
use crate::simulator::op::{Op, Target};

impl Waiter {
    /// The requests that read all of it: its result, and a stream's events.
    pub fn reads(&self, is_peek: bool) -> impl Iterator<Item = Op> {
        let (waiter, hold_ms) = (self.id, 0);
        let events = self.wait.stream.map(|_| Op::Events { waiter, after: 0, hold_ms, is_peek });
        [Op::Read { waiter, hold_ms, is_peek }].into_iter().chain(events)
    }

    /// A stream's events but its result, each as its `n` and its delivery.
    fn earlier_events(&self) -> impl Iterator<Item = (usize, usize)> {
        (1..).zip(self.taken.iter().copied()).filter(|(_, it)| Some(*it) != self.took())
    }
}

impl Model {
    /// Gives a live waiter a delivery that it matches.
    pub(super) fn give(&mut self, index: usize, delivery: usize) {
        let waiter = &mut self.waiters[index];
        waiter.taken.push(delivery);
        let (name, wait, n) = (waiter.name, waiter.wait, waiter.taken.len());
        if wait.ends_with(n, &self.deliveries[delivery].event) {
            self.note_if(n > 1, "stream resumed after several events");
            return self.end(index, End::Resumed(delivery), self.now(name));
        }
        self.deliveries[delivery].was_wanted = true;
        for target in self.waiters[index].targets.clone() {
            self.owe_event(index, target, n);
        }
    }

    /// A live stream's new target is told of the latest event that can still be sent.
    pub(super) fn owe_latest_event(&mut self, index: usize, target: Target) {
        let events = self.waiters[index].earlier_events();
        if let Some((n, _)) = events.filter(|(_, it)| self.deliveries[*it].gone.is_none()).last() {
            self.platform.note("target joins a stream midway");
            self.owe_event(index, target, n);
        }
    }

    pub(super) fn read_events(&mut self, index: usize, after: usize, is_peek: bool) -> Outcome {
        if self.waiters[index].wait.stream.is_none() {
            return refuse("invalid_request");
        }
        self.note_events_read(index, is_peek);
        let waiter = &self.waiters[index];
        let events = (1..).zip(&waiter.taken).skip(after).map(|(n, delivery)| {
            let delivery = &self.deliveries[*delivery];
            self.note_if(delivery.gone.is_some(), "stream shows an erased event");
            json!({
                "n": n,
                "deliveryId": delivery.id.as_str(),
                "event": delivery.gone.is_none().then(|| delivery.event.json()),
                "eventErased": delivery.gone.map(|_| true),
            })
        });
        Ok(json!({ "data": Value::from_iter(events), "status": waiter.status(), "hasMore": false }))
    }

    /// Every page here reaches the latest event, so a read of a stream that has ended has it all.
    pub(super) fn note_events_read(&mut self, index: usize, is_peek: bool) {
        let waiter = &mut self.waiters[index];
        if !is_peek && waiter.end.is_some() && waiter.wait.stream.is_some() {
            (waiter.was_read, waiter.was_read_through) = (true, true);
        }
    }

    pub(super) fn may_have_handed_over_events(&self, waiter: &Waiter) -> bool {
        let is_told = |n, target: &Target| {
            self.debts.all.get(&(waiter.id, *target, n)).is_some_and(|it| it.may_have_told_all())
        };
        let has_told_all = |(n, _)| {
            !waiter.targets.is_empty() && waiter.targets.iter().all(|target| is_told(n, target))
        };
        waiter.was_read_through || waiter.earlier_events().all(has_told_all)
    }
}
