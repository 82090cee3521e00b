//! Endpoints, their definitions and their secrets.

use serde_json::json;

use super::waiters::End;
use super::{Model, NO_ENDPOINT, Name, Outcome, minted, refuse};
use crate::simulator::op::{Definition, SUBSCRIBERS};

const SECRETS: usize = 5;

/// From a PUT to the next DELETE.
pub struct Endpoint {
    pub url: String,
    pub created_at: i64,
    pub is_active: bool,
    pub definition: Definition,
    /// Each with the time at which it stops verifying. The current one is last.
    pub secrets: Vec<(String, i64)>,
}

impl Model {
    fn existing(&mut self, name: &str) -> Result<&mut Endpoint, String> {
        self.site_mut(name).endpoint.as_mut().ok_or(NO_ENDPOINT.into())
    }

    /// Whether the endpoint that has this name now is the one that had this URL.
    pub(super) fn is_current(&self, name: &str, endpoint_url: &str) -> bool {
        self.endpoint(name).is_some_and(|it| it.url == endpoint_url)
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
        name: Name,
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
        for (id, subscriber) in SUBSCRIBERS.into_iter().zip(definition.subscribers) {
            self.follow_subscriber(name, id, subscriber.map(|it| it.url));
        }
        self.describe(name)
    }

    fn open(&mut self, name: Name, url: String) {
        let urls = &self.site(name).urls;
        assert!(!urls.contains(&url), "{name} has a deleted endpoint's URL");
        self.note_if(!urls.is_empty(), "endpoint created again");
        let site = self.site_mut(name);
        site.urls.push(url.clone());
        site.is_being_deleted = false;
        let (created_at, (definition, secrets)) = (site.now(), Default::default());
        site.endpoint = Some(Endpoint { url, created_at, is_active: true, definition, secrets });
    }

    pub(super) fn set_secret(&mut self, name: &str, secret: &str, overlap_ms: i64) -> Outcome {
        let now = self.now(name);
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
        self.site_mut(name).secrets.push(secret.to_owned());
        Ok(json!({ "secretSet": true }))
    }

    pub(super) fn set_active(&mut self, name: &str, is_active: bool) -> Outcome {
        self.existing(name)?.is_active = is_active;
        self.describe(name)
    }

    /// It cancels every waiter at once, unless it has to wait for a delivery's slices.
    pub(super) fn delete(&mut self, name: Name, label: usize, actual: &Outcome) -> Outcome {
        let site = self.site_mut(name);
        if site.endpoint.take().is_none() && !(site.is_being_deleted && actual.is_ok()) {
            return refuse(NO_ENDPOINT);
        }
        site.deleted_by.push(label);
        site.is_being_deleted = actual.as_ref().is_ok_and(|it| it["is_unfinished"] == true);
        if self.site(name).is_being_deleted {
            assert!(self.plan.slice_ns.is_some(), "{name} has too little to delete in slices");
            self.platform.note("deletion waits for a fan-out");
        } else {
            self.cancel_for_deletion(self.live_where(|it| it.name == name));
        }
        Ok(json!({}))
    }

    pub(super) fn cancel_for_deletion(&mut self, waiters: Vec<usize>) {
        for waiter in waiters {
            self.platform.note("delete cancels a waiter");
            self.end(waiter, End::Cancelled, self.now(self.waiters[waiter].name));
        }
    }

    pub(super) fn verifies(&self, name: &str, secret: &str) -> bool {
        let mut secrets = self.endpoint(name).into_iter().flat_map(|it| &it.secrets);
        secrets.any(|(known, until)| known == secret && *until > self.now(name))
    }

    /// The waiter whose own URL this is, or `None` for the endpoint's.
    pub(super) fn owner_of(&self, name: &str, url: &str) -> Result<Option<usize>, String> {
        let endpoint = self.endpoint(name).filter(|it| it.is_active).ok_or("not_found")?;
        if endpoint.url == url {
            return Ok(None);
        }
        let owner = self.waiters.iter().rposition(|waiter| {
            waiter.url.as_deref() == Some(url) && waiter.endpoint_url == endpoint.url
        });
        owner.map(Some).ok_or("not_found".into())
    }
}
