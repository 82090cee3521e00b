//! Endpoints, their secrets, and the deliveries that they take.

use std::collections::BTreeMap;

use serde_json::json;

use super::callbacks::Addressee;
use super::waiters::End;
use super::{Model, NO_ENDPOINT, Outcome, is_refused, minted, refuse};
use crate::simulator::op::{Definition, Event, SUBSCRIBER_URL};
use crate::simulator::plan::{CROWD, DAY, MINUTE};

const SECRETS: usize = 5;
const LATE_DELIVERIES: usize = 10;
const REPEATED_MESSAGE_MS: i64 = 5 * MINUTE;
const DEDUPE_MS: i64 = 7 * DAY;

/// From a PUT to the next DELETE.
pub struct Endpoint {
    pub url: String,
    pub is_active: bool,
    pub definition: Definition,
    /// Each with the time at which it stops verifying. The current one is last.
    pub secrets: Vec<(String, i64)>,
    pub deliveries: Vec<Delivery>,
    /// By waiter: the new events that came to its own URL after it had ended.
    late: BTreeMap<usize, usize>,
}

/// All that a name has ever had, oldest first.
#[derive(Default)]
pub struct Past {
    pub urls: Vec<String>,
    pub secrets: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Delivery {
    pub id: String,
    pub url: String,
    pub at: i64,
    pub event: Event,
    /// Of the request that brought it.
    label: usize,
}

impl Model {
    pub fn endpoint(&self, name: &str) -> Option<&Endpoint> {
        self.endpoints.get(name)
    }

    pub fn past(&self, name: &str) -> &Past {
        &self.pasts[name]
    }

    fn existing(&mut self, name: &str) -> Result<&mut Endpoint, String> {
        self.endpoints.get_mut(name).ok_or(NO_ENDPOINT.into())
    }

    pub(super) fn describe(&self, name: &str) -> Outcome {
        let endpoint = self.endpoint(name).ok_or(NO_ENDPOINT)?;
        Ok(json!({
            "url": endpoint.url,
            "status": if endpoint.is_active { "active" } else { "inactive" },
            "secretSet": !endpoint.secrets.is_empty(),
            "liveWaiters": self.live_at(name),
        }))
    }

    pub(super) fn put(
        &mut self,
        name: &'static str,
        secret: &Option<String>,
        definition: Definition,
        actual: &Outcome,
    ) -> Outcome {
        if self.endpoint(name).is_none() {
            self.open(name, minted(actual, "url"));
        }
        match (self.existing(name)?.secrets.last(), secret) {
            (Some((stored, _)), Some(given)) if stored != given => {
                return refuse("invalid_request");
            }
            (None, Some(given)) => drop(self.set_secret(name, given, 0)?),
            _ => {}
        }
        self.existing(name)?.definition = definition;
        if definition.subscriber_from.is_none() {
            for delivery in &self.endpoints[name].deliveries {
                let id = delivery.id.clone();
                self.callbacks.forgive(&Addressee { id, target: SUBSCRIBER_URL.into() });
            }
        }
        self.describe(name)
    }

    fn open(&mut self, name: &'static str, url: String) {
        let urls = &self.past(name).urls;
        assert!(!urls.contains(&url), "{name} has a deleted endpoint's URL");
        self.note_if(!urls.is_empty(), "endpoint created again");
        self.pasts.get_mut(name).unwrap().urls.push(url.clone());
        let (definition, secrets, deliveries, late) = Default::default();
        self.endpoints
            .insert(name, Endpoint { url, is_active: true, definition, secrets, deliveries, late });
    }

    pub(super) fn set_secret(&mut self, name: &str, secret: &str, overlap_ms: i64) -> Outcome {
        let now = self.now();
        let secrets = &mut self.existing(name)?.secrets;
        let mut kept = secrets.clone();
        kept.retain(|(earlier, until)| overlap_ms > 0 && *until > now && earlier != secret);
        if kept.len() >= SECRETS {
            return refuse("invalid_request");
        }
        for (_, until) in kept.iter_mut().filter(|(_, until)| *until == i64::MAX) {
            *until = now + overlap_ms;
        }
        kept.push((secret.to_owned(), i64::MAX));
        *secrets = kept;
        self.pasts.get_mut(name).unwrap().secrets.push(secret.to_owned());
        Ok(json!({ "secretSet": true }))
    }

    pub(super) fn set_active(&mut self, name: &str, is_active: bool) -> Outcome {
        self.existing(name)?.is_active = is_active;
        self.describe(name)
    }

    pub(super) fn delete(&mut self, name: &str) -> Outcome {
        self.endpoints.remove(name).ok_or(NO_ENDPOINT)?;
        for waiter in self.live_where(|it| it.name == name) {
            self.platform.note("delete cancels a waiter");
            self.end(waiter, End::Cancelled, self.now());
        }
        Ok(json!({}))
    }

    pub(super) fn verifies(&self, name: &str, secret: &str) -> bool {
        let mut secrets = self.endpoint(name).into_iter().flat_map(|it| &it.secrets);
        secrets.any(|(known, until)| known == secret && *until > self.now())
    }

    /// The waiter whose own URL this is, or `None` for the endpoint's.
    pub(super) fn owner_of(&self, name: &str, url: &str) -> Result<Option<usize>, String> {
        let endpoint = self.endpoint(name).filter(|it| it.is_active).ok_or("not_found")?;
        if endpoint.url == url {
            return Ok(None);
        }
        let owner = self.waiters.iter().position(|waiter| {
            waiter.url.as_deref() == Some(url) && waiter.endpoint_url == endpoint.url
        });
        owner.map(Some).ok_or("not_found".into())
    }

    pub(super) fn deliver(
        &mut self,
        name: &'static str,
        url: &str,
        secret: &str,
        event: &Event,
        actual: &Outcome,
    ) -> Outcome {
        let owner = self.owner_of(name, url)?;
        assert!(self.verifies(name, secret), "{name} let the revoked secret {secret} through");
        let is_current = self.endpoints[name].secrets.last().is_some_and(|(it, _)| it == secret);
        self.note_if(!is_current, "previous secret verifies");
        if owner.is_some_and(|it| self.is_purged(it, is_refused(actual, "not_found"))) {
            return refuse("not_found");
        }
        let takers = self.takers(name, url, event);
        if let Some(first) = self.first_copy(name, url, event) {
            self.note_if(!takers.is_empty(), "duplicate that would have matched");
            return Ok(json!({ "deliveryId": first.id }));
        }
        if let Some(owner) = owner.filter(|it| self.waiters[*it].end.is_some()) {
            let late = self.existing(name)?.late.entry(owner).or_default();
            *late += 1;
            if *late > LATE_DELIVERIES {
                return Ok(json!({ "deliveryId": null }));
            }
        }
        let delivery = self.store(name, url, event, minted(actual, "deliveryId"));
        self.note_if(takers.len() > CROWD / 2, "crowd resumed");
        for waiter in takers {
            let how = if owner.is_some() { "resumed at its own URL" } else { "resumed by a match" };
            self.platform.note(how);
            self.end(waiter, End::Resumed(delivery.clone()), self.now());
        }
        let least = self.endpoints[name].definition.subscriber_from.filter(|_| owner.is_none());
        if least.is_some_and(|least| event.amount >= least) {
            let body = json!({ "type": "delivery", "ok": true, "output": delivery.output() });
            let addressee = Addressee { id: delivery.id.clone(), target: SUBSCRIBER_URL.into() };
            self.callbacks.owe(addressee, name, body, self.platform.now());
        }
        Ok(json!({ "deliveryId": delivery.id }))
    }

    /// The live waiters that this event would resume.
    fn takers(&self, name: &str, url: &str, event: &Event) -> Vec<usize> {
        for waiter in self.waiters.iter().filter(|it| it.name == name && it.listens_at(url)) {
            let condition = waiter.wait.condition;
            let is_held_back = condition.matches(event) && !condition.takes(event);
            self.note_if(waiter.end.is_none() && is_held_back, "filter keeps a waiter waiting");
            let has_just_expired =
                matches!(waiter.end, Some((End::TimedOut, at)) if self.now() - at < 1_000);
            self.note_if(has_just_expired && condition.takes(event), "event just too late");
        }
        self.live_where(|waiter| waiter.listens_at(url) && waiter.wait.condition.takes(event))
    }

    fn first_copy(&self, name: &str, url: &str, event: &Event) -> Option<&Delivery> {
        let deliveries = &self.endpoints[name].deliveries;
        if self.plan.dedupe_ms == Some(0) {
            let repeated = deliveries.iter().rfind(|it| it.label == self.label);
            return repeated.filter(|it| self.now() < it.at + REPEATED_MESSAGE_MS);
        }
        let latest = deliveries.iter().rfind(|it| it.url == url && it.event.id == event.id)?;
        let is_recent = self.now() < latest.at + self.plan.dedupe_ms.unwrap_or(DEDUPE_MS);
        self.note_if(!is_recent, "duplicate after its window");
        is_recent.then_some(latest)
    }

    fn store(&mut self, name: &str, url: &str, event: &Event, id: String) -> Delivery {
        let delivery =
            Delivery { id, url: url.to_owned(), at: self.now(), event: *event, label: self.label };
        let deliveries = &mut self.endpoints.get_mut(name).unwrap().deliveries;
        let earlier = deliveries.iter().find(|it| it.id == delivery.id);
        assert!(earlier.is_none(), "{event:?} was taken for a copy of {earlier:?}");
        deliveries.push(delivery.clone());
        delivery
    }
}

impl Delivery {
    pub fn output(&self) -> serde_json::Value {
        json!({ "deliveryId": self.id, "event": self.event.json() })
    }
}
