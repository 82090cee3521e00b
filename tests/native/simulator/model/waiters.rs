//! Waiters: each is created within the limits, and ends once.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::room::Gone;
use super::{Model, NO_ENDPOINT, Name, Outcome, is_refused, minted, refuse};
use crate::simulator::op::{DEFAULT_URL, Id, Target, Wait};

pub struct Waiter {
    pub id: Id,
    pub row: i64,
    pub name: Name,
    /// Tells the endpoints that have had this name apart.
    pub endpoint_url: String,
    pub url: Option<String>,
    pub wait: Wait,
    pub created_at: i64,
    pub expires_at: i64,
    pub targets: BTreeSet<Target>,
    pub end: Option<(End, i64)>,
    /// Its deliveries, in order. Only a stream has more than its result.
    pub taken: Vec<usize>,
    /// New events that came to its own URL after its end.
    pub late_deliveries: usize,
    /// A request has been answered with its result.
    pub was_read: bool,
    /// A request has been answered with the last page of its events.
    pub was_read_through: bool,
    pub gone: Option<Gone>,
}

#[derive(Clone, Copy)]
pub enum End {
    Resumed(usize),
    TimedOut,
    Cancelled,
}

impl Waiter {
    pub fn listens_at(&self, url: &str) -> bool {
        self.url.as_ref().unwrap_or(&self.endpoint_url) == url
    }

    /// The delivery that resumed it.
    pub fn took(&self) -> Option<usize> {
        match self.end {
            Some((End::Resumed(delivery), _)) => Some(delivery),
            _ => None,
        }
    }

    pub fn status(&self) -> &'static str {
        match self.end {
            None => "waiting",
            Some((End::Resumed(_), _)) => "resumed",
            Some((End::TimedOut, _)) => "timed_out",
            Some((End::Cancelled, _)) => "cancelled",
        }
    }

    fn created(&self, is_cached: bool) -> Value {
        let id = self.id.as_str();
        json!({ "id": id, "url": self.url, "isCached": is_cached, "status": self.status() })
    }
}

impl Model {
    pub fn live(&self) -> impl Iterator<Item = &Waiter> {
        self.live.iter().map(|index| &self.waiters[*index])
    }

    pub(super) fn live_at(&self, name: &str) -> usize {
        self.slot_holders(name).count()
    }

    pub(super) fn live_where(&self, test: impl Fn(&Waiter) -> bool) -> Vec<usize> {
        self.live.iter().copied().filter(|index| test(&self.waiters[*index])).collect()
    }

    pub(super) fn create(
        &mut self,
        name: Name,
        label: usize,
        wait: &Wait,
        actual: &Outcome,
    ) -> Outcome {
        let is_active = self.endpoint(name).ok_or(NO_ENDPOINT)?.is_active;
        if let Some(known) = self.key_holder(name, wait, actual)? {
            return self.create_again(known, wait);
        }
        if !is_active {
            return refuse("endpoint_disabled");
        }
        self.check_room(name, false, actual)?;
        let earlier = self.look_back(name, label, wait, actual)?;
        let ends = |last: &usize| wait.ends_with(earlier.len(), &self.deliveries[*last].event);
        if !earlier.last().is_some_and(ends) {
            self.check_limits(name, wait)?;
        }
        let waiter = self.insert(name, wait, actual);
        for delivery in earlier {
            self.platform.note("resumed by lookback");
            self.give(waiter, delivery);
        }
        Ok(self.waiters[waiter].created(false))
    }

    /// A key whose wait was dropped for room is refused, for as long as the wait would have stayed.
    fn key_holder(
        &self,
        name: &str,
        wait: &Wait,
        actual: &Outcome,
    ) -> Result<Option<usize>, String> {
        let now = self.now(name);
        let holder = self.waiters.iter().rposition(|it| {
            wait.key.is_some_and(|key| it.wait.key == Some(key))
                && self.is_current(name, &it.endpoint_url)
                && it.wait.key_ttl_ms.is_none_or(|ttl| now < it.created_at + ttl)
        });
        let Some(waiter) = holder.map(|it| &self.waiters[it]) else { return Ok(None) };
        let (Some(gone), Some((_, ended_at))) = (waiter.gone, waiter.end) else {
            return Ok(holder);
        };
        let is_remembered = !gone.may_be_for_age
            && now < ended_at + self.plan.retention_ms
            && !self.may_have_shed_key(name, waiter.gone);
        if gone.may_be_for_room && (is_remembered || is_refused(actual, "result_expired")) {
            self.platform.note("key's wait was dropped");
            return refuse("result_expired");
        }
        Ok(None)
    }

    fn create_again(&mut self, waiter: usize, wait: &Wait) -> Outcome {
        let first = self.waiters[waiter].wait;
        if (first.condition, first.stream) != (wait.condition, wait.stream) {
            self.platform.note("key reused");
            return refuse("idempotency_key_reused");
        }
        self.platform.note("cached create");
        wait.target.into_iter().try_for_each(|target| self.attach(waiter, target))?;
        Ok(self.waiters[waiter].created(true))
    }

    /// The environment's limit is the edge's to report, and is checked with its reply.
    fn check_limits(&self, name: &str, wait: &Wait) -> Result<(), String> {
        if self.live_at(name) >= self.plan.endpoint_limit {
            self.note_if(!self.is_calm(), "endpoint limit");
            return refuse("endpoint_limit");
        }
        let conditions = self.slot_holders(name).map(|it| it.wait.condition);
        let shapes: BTreeSet<_> =
            conditions.chain([wait.condition]).filter_map(|it| it.shape()).collect();
        if shapes.len() > self.plan.shape_limit {
            self.platform.note("shape limit");
            return refuse("shape_limit");
        }
        Ok(())
    }

    fn insert(&mut self, name: Name, wait: &Wait, actual: &Outcome) -> usize {
        let (id, endpoint) = (Id::new(&minted(actual, "id")), self.endpoint(name).unwrap());
        assert!(self.waiters.iter().all(|it| it.id != id), "{wait:?} was given {id:?} again");
        let default_target = endpoint.definition.has_default_target.then_some(DEFAULT_URL);
        let site = self.site(name);
        self.waiters.push(Waiter {
            id,
            row: site.newest_row("waiters"),
            name,
            endpoint_url: endpoint.url.clone(),
            url: wait.condition.shape().is_none().then(|| minted(actual, "url")),
            wait: *wait,
            created_at: site.now(),
            expires_at: site.now() + wait.timeout_ms,
            targets: wait.target.or(default_target).into_iter().collect(),
            end: None,
            taken: Vec::new(),
            late_deliveries: 0,
            was_read: false,
            was_read_through: false,
            gone: None,
        });
        self.live.push(self.waiters.len() - 1);
        self.waiters.len() - 1
    }

    /// The object's clock is about to step back, just after it stored the newest waiter.
    pub fn hold_clock(&mut self) {
        let Waiter { name, created_at, .. } = *self.waiters.last().unwrap();
        self.site_mut(name).clock_floor = created_at;
    }

    pub(super) fn time_out_waiters(&mut self) {
        let latest = self.sites.iter().map(|site| site.now()).max();
        let is_past =
            |it: &Waiter| Some(it.expires_at) <= latest && it.expires_at <= self.now(it.name);
        for waiter in self.live_where(is_past) {
            self.end(waiter, End::TimedOut, self.waiters[waiter].expires_at);
        }
    }

    pub(super) fn end(&mut self, waiter: usize, end: End, at: i64) {
        self.waiters[waiter].end = Some((end, at));
        self.live.retain(|it| *it != waiter);
        if let End::Resumed(delivery) = end {
            self.deliveries[delivery].was_wanted = true;
        }
        for target in self.waiters[waiter].targets.clone() {
            self.owe_waiter(waiter, target, at);
        }
    }

    pub(super) fn result(&self, waiter: &Waiter) -> Value {
        let failure = |name| json!({ "ok": false, "error": { "name": name } });
        match waiter.end {
            None => Value::Null,
            Some((End::Resumed(delivery), _)) => {
                let delivery = &self.deliveries[delivery];
                let is_erased = delivery.gone.map(|_| true);
                let mut output = delivery.output();
                if is_erased.is_some() {
                    output["event"] = Value::Null;
                }
                json!({ "ok": true, "eventErased": is_erased, "output": output })
            }
            Some((End::TimedOut, _)) => failure("WaitpointTimeoutError"),
            Some((End::Cancelled, _)) => failure("WebhookWaiterCancelledError"),
        }
    }

    /// Nothing can be called back with an event that has been erased.
    fn check_event_is_kept(&self, waiter: usize) -> Result<(), String> {
        if self.waiters[waiter].took().is_some_and(|it| self.deliveries[it].gone.is_some()) {
            self.platform.note("erased event is not sent");
            return refuse("not_found");
        }
        Ok(())
    }

    pub(super) fn attach(&mut self, waiter: usize, target: Target) -> Result<(), String> {
        if self.waiters[waiter].targets.contains(target) {
            return Ok(());
        }
        self.check_event_is_kept(waiter)?;
        self.waiters[waiter].targets.insert(target);
        if self.waiters[waiter].end.is_some() {
            self.platform.note("attached after the end");
            self.owe_waiter(waiter, target, self.now(self.waiters[waiter].name));
        } else {
            self.owe_latest_event(waiter, target);
        }
        Ok(())
    }

    pub(super) fn cancel(&mut self, waiter: usize) -> Value {
        if self.waiters[waiter].end.is_none() {
            self.end(waiter, End::Cancelled, self.now(self.waiters[waiter].name));
        }
        let waiter = &self.waiters[waiter];
        let is_cancelled = waiter.status() == "cancelled";
        self.note_if(!is_cancelled, "cancel too late");
        let delivery = waiter.took().map(|it| self.deliveries[it].id.as_str());
        json!({ "cancelled": is_cancelled, "deliveryId": delivery })
    }

    /// Whether an attempt's outcome has been recorded yet is not known here, so any waiter with a
    /// target may still be needed.
    pub(super) fn erase(&mut self, index: usize, actual: &Outcome) -> Outcome {
        let waiter = &self.waiters[index];
        let now = self.now(waiter.name);
        let may_go =
            waiter.end.is_some() && self.debts.of_waiter(waiter).all(|it| it.may_be_over_by(now));
        if !may_go || (!waiter.targets.is_empty() && is_refused(actual, "still_needed")) {
            return refuse("still_needed");
        }
        self.platform.note("waiter erased");
        self.lose_waiter(index, Gone::erased(now));
        Ok(json!({ "erased": true }))
    }

    pub(super) fn redeliver(&mut self, index: usize) -> Outcome {
        self.check_event_is_kept(index)?;
        Ok(json!({ "redelivered": self.owe_again(index) }))
    }

    pub(super) fn read(&mut self, index: usize, is_peek: bool) -> Value {
        self.note_read(index, is_peek);
        let waiter = &self.waiters[index];
        json!({ "id": waiter.id.as_str(), "status": waiter.status(), "result": self.result(waiter) })
    }

    /// 0.1.0 knows no peeks.
    pub(super) fn note_read(&mut self, index: usize, is_peek: bool) {
        let counts = !is_peek || self.site(self.waiters[index].name).object.is_0_1_0.get();
        let waiter = &mut self.waiters[index];
        waiter.was_read |= counts && waiter.end.is_some();
    }

    pub(super) fn waiter_by_id(&self, id: &Id) -> usize {
        self.waiters.iter().rposition(|it| it.id == *id).unwrap()
    }

    pub(super) fn kept(&self, id: &Id) -> Result<usize, String> {
        let waiter = Some(self.waiter_by_id(id));
        waiter.filter(|it| self.waiters[*it].gone.is_none()).ok_or("not_found".into())
    }
}
