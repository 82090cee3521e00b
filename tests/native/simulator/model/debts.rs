//! The calls that are owed, to whom, and until when.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::waiters::Waiter;
use super::{Model, Name};
use crate::simulator::op::{BATCH_URL, Id, LEAN_URL, Target, destination};
use crate::simulator::plan::{DAY, MINUTE};

const RETRY_WINDOW_MS: i64 = 3 * DAY;
/// After this long, no attempt's outcome is still on its way back.
const OUTCOME_MS: i64 = 10 * MINUTE;

/// A waiter and a target's URL, or a delivery and a subscriber's id. Then the `n` of a
/// `waiter.event`, or else 0.
pub type Addressee = (Id, &'static str, usize);

#[derive(Debug, Clone, Copy)]
pub struct Moment {
    pub at: i64,
    /// Orders it against the handing over of batches, of which several can share a time.
    pub order: u64,
}

#[derive(Debug, Clone, Copy)]
pub enum Duty {
    Owed,
    /// It may have escaped a cancel, or have come back with another waiter's batch.
    Unsure,
    /// No attempt starts after this, unless its waiter is redelivered.
    Cancelled(Moment),
    /// Its waiter or its event is gone, so no attempt starts after this.
    Gone(Moment),
}

#[derive(Debug)]
pub struct Debt {
    pub name: Name,
    pub waiter: Option<usize>,
    pub subscriber: Option<&'static str>,
    pub delivery: Option<usize>,
    /// Fields that every attempt must carry.
    pub body: Value,
    /// Each with the `order` from which it holds. Only a subscriber's changes.
    urls: Vec<(u64, Target)>,
    pub duty: Duty,
    pub webhook_id: Option<String>,
    pub first_owed_at: i64,
    pub last_attempt_at: Option<i64>,
    pub accepted_at: Option<i64>,
    /// The soonest that it may be given up: at a 410, or when the retries run out.
    pub may_fail_at: i64,
    pub got_410: bool,
}

impl Debt {
    pub fn url(&self) -> Target {
        self.url_at(u64::MAX)
    }

    pub fn url_at(&self, order: u64) -> Target {
        self.urls.iter().rfind(|(from, _)| *from <= order).unwrap().1
    }

    pub fn may_be_over_by(&self, time: i64) -> bool {
        let is_ended = match self.duty {
            Duty::Owed => false,
            Duty::Unsure => true,
            Duty::Cancelled(moment) | Duty::Gone(moment) => moment.at <= time,
        };
        is_ended || self.accepted_at.is_some_and(|at| at <= time) || self.may_fail_at <= time
    }

    /// Its target has accepted a callback with the whole result.
    pub fn may_have_told_all(&self) -> bool {
        self.accepted_at.is_some() && self.body["eventOmitted"].is_null()
    }

    pub fn is_unpaid(&self) -> bool {
        matches!(self.duty, Duty::Owed) && self.accepted_at.is_none()
    }

    fn is_open(&self) -> bool {
        matches!(self.duty, Duty::Owed | Duty::Unsure)
    }
}

#[derive(Default)]
pub struct Debts {
    pub all: BTreeMap<Addressee, Debt>,
    /// The body that each `webhook-id` first came with.
    pub sent: BTreeMap<String, String>,
    pub attempts: usize,
}

impl Debts {
    pub fn of_waiter<'a>(&'a self, waiter: &'a Waiter) -> impl Iterator<Item = &'a Debt> {
        let all = self.all.range((waiter.id, "", 0)..);
        all.take_while(|((id, ..), _)| *id == waiter.id).map(|(_, debt)| debt)
    }

    /// Those that tell of its ending.
    pub fn of_result<'a>(&'a self, waiter: &'a Waiter) -> impl Iterator<Item = &'a Debt> {
        waiter.targets.iter().filter_map(|target| self.all.get(&(waiter.id, *target, 0)))
    }

    pub fn carrying(&self, delivery: usize) -> impl Iterator<Item = &Debt> {
        self.all.values().filter(move |debt| debt.delivery == Some(delivery))
    }

    pub fn end_where(&mut self, test: impl Fn(&Debt) -> bool, now: Moment) {
        for debt in self.all.values_mut().filter(|debt| test(debt)) {
            debt.duty = match debt.duty {
                Duty::Cancelled(earlier) | Duty::Gone(earlier) => Duty::Gone(earlier),
                Duty::Owed | Duty::Unsure => Duty::Gone(now),
            };
        }
    }

    fn add(&mut self, addressee: Addressee, debt: Debt) {
        assert!(self.all.insert(addressee, debt).is_none());
    }
}

fn new_debt(name: Name, url: Target, body: Value, at: i64) -> Debt {
    Debt {
        name,
        waiter: None,
        subscriber: None,
        delivery: None,
        body,
        urls: vec![(0, url)],
        duty: Duty::Owed,
        webhook_id: None,
        first_owed_at: at,
        last_attempt_at: None,
        accepted_at: None,
        may_fail_at: at + RETRY_WINDOW_MS,
        got_410: false,
    }
}

impl Model {
    pub(super) fn moment(&self, name: &str) -> Moment {
        Moment { at: self.now(name), order: self.platform.executor.next_id() }
    }

    pub(super) fn owe_waiter(&mut self, index: usize, target: Target, at: i64) {
        let waiter = &self.waiters[index];
        let mut body = self.result(waiter);
        body["type"] = format!("waiter.{}", waiter.status()).into();
        let count = waiter.wait.stream.map(|_| waiter.taken.len());
        (body["n"], body["eventCount"]) = (json!(waiter.took().and(count)), json!(count));
        self.owe(index, (waiter.id, target, 0), waiter.took(), body, at);
    }

    pub(super) fn owe_event(&mut self, index: usize, target: Target, n: usize) {
        let waiter = &self.waiters[index];
        let delivery = waiter.taken[n - 1];
        let output = self.deliveries[delivery].output();
        let body =
            json!({ "type": "waiter.event", "ok": true, "eventCount": null, "output": output });
        self.owe(index, (waiter.id, target, n), Some(delivery), body, self.now(waiter.name));
    }

    fn owe(
        &mut self,
        index: usize,
        to: Addressee,
        delivery: Option<usize>,
        mut body: Value,
        at: i64,
    ) {
        let (waiter, target) = (&self.waiters[index], to.1);
        body["context"] = waiter.wait.context.into();
        if target == LEAN_URL && delivery.is_some() {
            body["eventOmitted"] = true.into();
            body["output"]["event"] = Value::Null;
        }
        let debt = new_debt(waiter.name, target, body, at);
        let debt = Debt { waiter: Some(index), delivery, ..debt };
        self.debts.add(to, debt);
    }

    pub(super) fn owe_subscriber(&mut self, index: usize, id: &'static str, url: Target) {
        let delivery = &mut self.deliveries[index];
        delivery.was_wanted = true;
        let body = json!({ "type": "delivery", "ok": true, "output": delivery.output() });
        let debt = new_debt(delivery.name, url, body, delivery.at);
        let debt = Debt { subscriber: Some(id), delivery: Some(index), ..debt };
        self.debts.add((delivery.id, id, 0), debt);
    }

    /// How many callbacks the waiter has. An attempt that is under way counts for the redelivery.
    pub(super) fn owe_again(&mut self, index: usize) -> usize {
        let waiter = &self.waiters[index];
        let (now, mut count) = (self.now(waiter.name), 0);
        let has_batch = waiter.end.is_some() && waiter.targets.contains(BATCH_URL);
        for debt in self.debts.all.values_mut().filter(|debt| debt.name == waiter.name) {
            let is_cancelled = matches!(debt.duty, Duty::Cancelled(_));
            let is_erased = debt.delivery.is_some_and(|it| self.deliveries[it].gone.is_some());
            if debt.waiter == Some(index) && !is_erased {
                let is_idle = debt.last_attempt_at.is_some_and(|at| at + OUTCOME_MS < now);
                if is_idle || is_cancelled {
                    (debt.accepted_at, debt.got_410) = (None, false);
                    debt.may_fail_at = now + RETRY_WINDOW_MS;
                }
                debt.duty = Duty::Owed;
                count += 1;
                if is_cancelled {
                    self.platform.note("cancelled callback redelivered");
                }
            } else if let Duty::Cancelled(moment) = debt.duty
                && has_batch
                && debt.url() == BATCH_URL
            {
                // If it has not come back, it has been over since then, whatever cancels follow.
                debt.may_fail_at = debt.may_fail_at.min(moment.at);
                debt.duty = Duty::Unsure;
            }
        }
        count
    }

    /// A subscriber's callbacks go to the URL that it has now. With none, it has been removed.
    pub(super) fn follow_subscriber(&mut self, name: Name, id: &str, url: Option<Target>) {
        let moment = self.moment(name);
        let endpoint_url = &self.endpoint(name).unwrap().url.clone();
        let is_its = |debt: &&mut Debt| {
            debt.subscriber == Some(id)
                && debt.is_open()
                && debt.delivery.is_some_and(|it| self.deliveries[it].endpoint_url == *endpoint_url)
        };
        for debt in self.debts.all.values_mut().filter(is_its) {
            let is_unpaid = debt.is_unpaid();
            let situation = match url {
                Some(url) if url == debt.url() => continue,
                Some(url) => {
                    debt.urls.push((moment.order, url));
                    "callback follows its subscriber"
                }
                None => {
                    debt.duty = Duty::Cancelled(moment);
                    "callback ends with its subscriber"
                }
            };
            if is_unpaid {
                self.platform.note(situation);
            }
        }
    }

    /// Those that were accepted are not cancelled, but they too are never attempted again.
    pub(super) fn cancel_callbacks(&mut self, name: Name, to: Option<Target>) -> Value {
        if to.is_none() {
            self.groups.note_callbacks_cancelled(name);
        }
        let (moment, site) = (self.moment(name), self.site(name));
        let is_queued = |waiter: &Waiter, n| match n {
            0 => !site.is_stored_as("waiting", waiter.row),
            _ => site.taken_by(waiter.row).len() >= n,
        };
        let is_selected = |debt: &Debt, n| {
            debt.name == name
                && debt.is_open()
                && to.is_none_or(|to| destination(to) == destination(debt.url()))
                && debt.waiter.is_none_or(|it| is_queued(&self.waiters[it], n))
        };
        let selected = self.debts.all.iter().filter(|((.., n), debt)| is_selected(debt, *n));
        // A group's notices come last in a turn, and can end a member just after the cancel.
        let may_have_followed = |index: usize| {
            self.groups.has_member(index) && site.has_ended_at(self.waiters[index].row, moment.at)
        };
        let selected = selected.map(|(it, debt)| (*it, debt.waiter.is_some_and(may_have_followed)));
        for (addressee, is_unsure) in selected.collect::<Vec<_>>() {
            let debt = self.debts.all.get_mut(&addressee).unwrap();
            if debt.is_unpaid() {
                self.platform.note("callback cancelled");
            }
            debt.duty = Duty::Cancelled(moment);
            if is_unsure {
                (debt.duty, debt.may_fail_at) = (Duty::Unsure, debt.may_fail_at.min(moment.at));
            }
        }
        json!({})
    }
}
