//! Deliveries: each event is taken once, given to all who want it, and can be replayed and erased.

use serde_json::{Value, json};

use super::room::Gone;
use super::waiters::End;
use super::{Model, NO_ENDPOINT, Name, Outcome, is_refused, minted, refuse};
use crate::simulator::op::{Event, Id, SUBSCRIBERS};
use crate::simulator::plan::{CROWD, DAY, MINUTE};

const DEDUPE_MS: i64 = 7 * DAY;
/// With no dedupe window, this is how long the edge's own repeats are known.
const REPEATED_MESSAGE_MS: i64 = 5 * MINUTE;
/// New events that are stored at a waiter's own URL after it has ended.
const LATE_DELIVERIES: usize = 10;

#[derive(Debug, Clone)]
pub struct Delivery {
    pub id: Id,
    pub row: i64,
    pub name: Name,
    pub endpoint_url: String,
    pub at: i64,
    pub event: Event,
    pub origin: Origin,
    /// Of the request that brought it, if the object would know that again.
    label: Option<usize>,
    /// A waiter or a subscriber has had it.
    pub was_wanted: bool,
    pub gone: Option<Gone>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    EndpointUrl,
    OwnUrlOf(usize),
    /// Of this delivery, which is no replay.
    ReplayOf(usize),
}

impl Delivery {
    pub fn output(&self) -> Value {
        json!({ "deliveryId": self.id.as_str(), "event": self.event.json() })
    }
}

impl Model {
    pub(super) fn deliver(
        &mut self,
        name: Name,
        label: usize,
        url: &str,
        secret: &str,
        event: &Event,
        actual: &Outcome,
    ) -> Outcome {
        let owner = self.owner_of(name, url)?;
        assert!(self.verifies(name, secret), "{name} let the revoked secret {secret} through");
        let current = self.endpoint(name).and_then(|it| it.secrets.last());
        self.note_if(current.is_some_and(|(it, _)| it != secret), "previous secret verifies");
        if owner.is_some_and(|it| self.waiters[it].gone.is_some()) {
            return refuse("not_found");
        }
        let origin = owner.map_or(Origin::EndpointUrl, Origin::OwnUrlOf);
        let label = Some(label).filter(|_| !self.site(name).object.is_0_1_0.get());
        let takers = self.takers(name, url, event);
        if let Some(first) = self.first_copy(name, origin, label, event, actual) {
            self.note_if(!takers.is_empty(), "duplicate that would have matched");
            self.note_if(first.gone.is_some(), "duplicate of a delivery that is gone");
            return Ok(json!({ "deliveryId": first.id.as_str() }));
        }
        let ended = owner.filter(|it| self.waiters[*it].end.is_some());
        if ended.is_some_and(|it| self.waiters[it].late_deliveries == LATE_DELIVERIES) {
            self.platform.note("late deliveries capped");
            return Ok(json!({ "deliveryId": null }));
        }
        if ended.is_none() {
            self.check_rate(name, !takers.is_empty(), actual)?;
        }
        self.check_room(name, !takers.is_empty(), actual)?;
        if let Some(waiter) = ended {
            self.platform.note("late delivery stored");
            self.waiters[waiter].late_deliveries += 1;
        }
        let delivery = self.store(name, *event, origin, label, actual);
        self.note_if(takers.len() > CROWD / 2, "crowd resumed");
        for waiter in takers {
            let how = if owner.is_some() { "resumed at its own URL" } else { "resumed by a match" };
            self.platform.note(how);
            self.give(waiter, delivery);
            if self.plan.slice_ns.is_some() && self.waiters[waiter].end.is_some() {
                self.unreached.push(waiter);
            }
        }
        if owner.is_none() {
            self.give_to_subscribers(delivery, None);
        }
        Ok(json!({ "deliveryId": self.deliveries[delivery].id.as_str() }))
    }

    /// The live waiters that would take this event.
    fn takers(&self, name: &str, url: &str, event: &Event) -> Vec<usize> {
        let now = self.now(name);
        for waiter in self.waiters.iter().filter(|it| it.name == name && it.listens_at(url)) {
            let condition = waiter.wait.condition;
            let is_held_back = condition.matches(event) && !condition.takes(event);
            self.note_if(waiter.end.is_none() && is_held_back, "filter keeps a waiter waiting");
            let has_just_expired =
                matches!(waiter.end, Some((End::TimedOut, at)) if now - at < 1_000);
            self.note_if(has_just_expired && condition.takes(event), "event just too late");
        }
        self.live_where(|waiter| waiter.listens_at(url) && waiter.wait.condition.takes(event))
    }

    fn first_copy(
        &self,
        name: &str,
        origin: Origin,
        label: Option<usize>,
        event: &Event,
        actual: &Outcome,
    ) -> Option<&Delivery> {
        let (is_by_request, window_ms) = match self.plan.dedupe_ms.unwrap_or(DEDUPE_MS) {
            0 => (true, REPEATED_MESSAGE_MS),
            window_ms => (false, window_ms),
        };
        let first = self.deliveries.iter().rfind(|it| {
            it.event.id == event.id
                && it.origin == origin
                && self.is_current(name, &it.endpoint_url)
                && (!is_by_request || (label.is_some() && it.label == label))
        })?;
        let is_recent = self.now(name) < first.at + window_ms;
        self.note_if(!is_recent, "duplicate after its window");
        let is_known = actual.as_ref().is_ok_and(|it| it["deliveryId"] == first.id.as_str());
        let is_forgotten = !is_known && self.may_have_shed_key(name, first.gone);
        self.note_if(is_recent && is_forgotten, "key dropped for room");
        (is_recent && !is_forgotten).then_some(first)
    }

    fn store(
        &mut self,
        name: Name,
        event: Event,
        origin: Origin,
        label: Option<usize>,
        actual: &Outcome,
    ) -> usize {
        let (id, site) = (Id::new(&minted(actual, "deliveryId")), self.site(name));
        let earlier = self.deliveries.iter().find(|it| it.id == id);
        assert!(earlier.is_none(), "{event:?} was taken for a copy of {earlier:?}");
        self.deliveries.push(Delivery {
            id,
            row: site.newest_row("deliveries"),
            name,
            endpoint_url: self.endpoint(name).unwrap().url.clone(),
            at: site.now(),
            event,
            origin,
            label,
            was_wanted: false,
            gone: None,
        });
        self.deliveries.len() - 1
    }

    /// Naming one sends it there alone, past its filter.
    fn give_to_subscribers(&mut self, delivery: usize, only: Option<&str>) {
        let Delivery { name, event, .. } = self.deliveries[delivery];
        let subscribers = self.endpoint(name).unwrap().definition.subscribers;
        for (id, subscriber) in SUBSCRIBERS.into_iter().zip(subscribers) {
            let Some(subscriber) = subscriber else { continue };
            if only.map_or(event.amount >= subscriber.least_amount, |only| only == id) {
                self.owe_subscriber(delivery, id, subscriber.url);
            }
        }
    }

    pub(super) fn delivery_by_id(&self, id: Id) -> usize {
        self.deliveries.iter().rposition(|it| it.id == id).unwrap()
    }

    fn kept_delivery(&self, id: Id) -> Result<usize, String> {
        let delivery = Some(self.delivery_by_id(id));
        delivery.filter(|it| self.deliveries[*it].gone.is_none()).ok_or("not_found".into())
    }

    fn original_of(&self, delivery: usize) -> usize {
        match self.deliveries[delivery].origin {
            Origin::ReplayOf(original) => original,
            _ => delivery,
        }
    }

    /// It resumes no waiter.
    pub(super) fn replay(&mut self, id: Id, only: Option<&str>, actual: &Outcome) -> Outcome {
        let name = self.deliveries[self.delivery_by_id(id)].name;
        let subscribers = self.endpoint(name).ok_or(NO_ENDPOINT)?.definition.subscribers;
        let replayed = self.kept_delivery(id)?;
        let Delivery { ref endpoint_url, event, origin, .. } = self.deliveries[replayed];
        if !self.is_current(name, endpoint_url) {
            return refuse(NO_ENDPOINT);
        }
        if matches!(origin, Origin::OwnUrlOf(_)) {
            return refuse("invalid_request");
        }
        self.check_room(name, false, actual)?;
        let mut named = SUBSCRIBERS.into_iter().zip(subscribers).filter(|it| Some(it.0) == only);
        if named.any(|(_, subscriber)| subscriber.is_none()) {
            return refuse("invalid_request");
        }
        // Whether a failed attempt's outcome has been recorded yet cannot be known.
        let original = self.original_of(replayed);
        let may_be_retrying = self.debts.all.values().any(|debt| {
            debt.subscriber.is_some()
                && debt.delivery.is_some_and(|it| self.original_of(it) == original)
        });
        if may_be_retrying && *actual == refuse("still_pending") {
            return refuse("still_pending");
        }
        self.platform.note("delivery replayed");
        let origin = Origin::ReplayOf(original);
        let replay = self.store(name, event, origin, None, actual);
        self.give_to_subscribers(replay, only);
        Ok(
            json!({ "deliveryId": self.deliveries[replay].id.as_str(), "replayedFrom": id.as_str() }),
        )
    }

    /// An original and its replays go together. Whether an attempt's outcome has been recorded yet
    /// is not known here, so any of them that was called back with may still be needed.
    pub(super) fn erase_delivery(&mut self, id: Id, actual: &Outcome) -> Outcome {
        let original = self.original_of(self.kept_delivery(id)?);
        let is_copy =
            |it: &usize| self.original_of(*it) == original && self.deliveries[*it].gone.is_none();
        let copies: Vec<_> = (original..self.deliveries.len()).filter(is_copy).collect();
        let now = self.now(self.deliveries[original].name);
        let debts: Vec<_> = copies.iter().flat_map(|it| self.debts.carrying(*it)).collect();
        let may_go = debts.iter().all(|debt| debt.may_be_over_by(now));
        let may_be_fanning_out =
            self.plan.slice_ns.is_some() && self.deliveries[original].was_wanted;
        let may_stay = !debts.is_empty() || may_be_fanning_out;
        if !may_go || (may_stay && is_refused(actual, "still_needed")) {
            self.platform.note("erasure refused");
            return refuse("still_needed");
        }
        self.platform.note("delivery erased");
        self.note_if(copies.len() > 1, "replay erased with its original");
        copies.into_iter().for_each(|copy| self.lose_delivery(copy, Gone::erased(now)));
        Ok(json!({ "erased": true }))
    }
}
