//! An endpoint's own life: created, changed, disabled, deleted and described.

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::state::{Config, Status};
use super::{Tx, WaiterStatus};
use crate::base::error::{Error, Result};
use crate::base::time::{format_date, format_duration};
use crate::model::messages::endpoint::{Definition, Deletion, RawJson};
use crate::model::messages::registry::Grant;
use crate::source::{Provisioning, Source};

/// Slices of waiters that a DELETE cancels before it answers: all, under the default limit.
const SLICES_PER_DELETE: usize = 20;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct EndpointView<'a> {
    id: String,
    declared_id: &'a str,
    source: &'a str,
    status: Status,
    url: &'a str,
    secret_provisioning: Provisioning,
    needs_secret: bool,
    secret_set: bool,
    secret_offered: bool,
    previous_secret_expires_at: Option<String>,
    tenant_id: Option<&'a str>,
    external_ref: Option<&'a str>,
    metadata: &'a RawValue,
    dedupe_window: Option<String>,
    resume: Option<Value>,
    subscribers: Vec<Value>,
    live_waiters: i64,
    setup_prompt: String,
    created_at: String,
    updated_at: String,
}

impl Definition {
    pub(super) fn metadata_or_empty(&self) -> Result<RawJson> {
        Ok(self.metadata.clone().map_or_else(|| RawValue::from_string("{}".into()), Ok)?)
    }
}

impl Tx<'_> {
    pub(super) fn put(
        &mut self,
        declared_id: String,
        definition: Definition,
        secret: Option<String>,
        ticket: i64,
    ) -> Result<()> {
        let before = self.config().clone();
        let mut config = match before.status {
            Status::Active | Status::Inactive if before.declared_id == declared_id => {
                before.clone()
            }
            Status::Absent => self.new_generation(declared_id, ticket),
            Status::Deleting => {
                return Err(Error::unavailable("The endpoint is still being deleted"));
            }
            _ => {
                return Err(Error::invalid(
                    "id",
                    "collides with another endpoint's: choose another",
                ));
            }
        };
        self.define(&mut config, definition, secret)?;
        if serde_json::to_vec(&config)? != serde_json::to_vec(&before)? {
            self.save_config(Config { updated_at: self.now, ..config })?;
        }
        Ok(())
    }

    /// New nonces, so that no id, URL or key of a deleted endpoint works on this one.
    fn new_generation(&mut self, declared_id: String, ticket: i64) -> Config {
        // The registry may have forgotten the last one's lease, so no grant of its may be used.
        let epoch = ticket.max(self.state.counters.grant.epoch);
        self.state.counters.grant = Grant { epoch, ..Grant::default() };
        self.state.counters.dropped_through = None;
        Config {
            declared_id,
            status: Status::Active,
            version: self.config().version,
            retired_ticket: self.config().retired_ticket,
            id_nonce: crate::model::ids::Kind::Endpoint.nonce(self.host),
            url_nonce: crate::model::ids::Kind::Url.nonce(self.host),
            first_waiter: self.state.counters.last_waiter + 1,
            first_delivery: self.state.last_delivery + 1,
            created_at: self.now,
            ..Config::default()
        }
    }

    pub(super) fn set_active(&mut self, active: bool) -> Result<()> {
        let status = if active { Status::Active } else { Status::Inactive };
        if self.config().status == status {
            return Ok(());
        }
        self.save_config(Config { status, updated_at: self.now, ..self.config().clone() })
    }

    /// `None` if there was nothing to delete.
    pub(super) fn delete(&mut self) -> Result<Option<Deletion>> {
        if self.config().status == Status::Absent {
            return Ok(None);
        }
        if self.config().exists() {
            self.save_config(Config {
                status: Status::Deleting,
                definition: Definition::default(),
                secrets: Vec::new(),
                ..self.config().clone().without_offer()
            })?;
            self.forget_tallies()?;
        }
        (0..SLICES_PER_DELETE).try_for_each(|_| self.continue_deleting())?;
        Ok(Some(Deletion {
            id: self.endpoint_id()?,
            declared_id: self.config().declared_id.clone(),
        }))
    }

    pub(super) fn continue_deleting(&mut self) -> Result<()> {
        if self.config().status != Status::Deleting {
            return Ok(());
        }
        // One whose time was already up has timed out, however late the alarm.
        if self.state.next_expiry.is_some_and(|at| at <= self.now) {
            return self.expire();
        }
        self.end_waiters(WaiterStatus::Cancelled, crate::base::sql::FAR)?;
        if self.state.counters.waiting == 0 {
            self.save_config(Config { status: Status::Absent, ..self.config().clone() })?;
        }
        Ok(())
    }

    /// The registry is how callbacks are found, so it keeps an entry while any needs attention.
    pub(super) fn retire(&mut self, ticket: i64) -> Result<bool> {
        let callbacks = self.callback_stats()?;
        if self.config().status != Status::Absent || callbacks.pending + callbacks.failed > 0 {
            return Ok(false);
        }
        if ticket > self.config().retired_ticket {
            self.save_config(Config { retired_ticket: ticket, ..self.config().clone() })?;
        }
        Ok(true)
    }

    pub(super) fn endpoint_view(&self, origin: &str) -> Result<RawJson> {
        let config = self.config();
        let (definition, source) = (&config.definition, self.state.setup.source()?);
        let url = self.ingest_url(origin, 0, &config.url_nonce)?;
        let subscribers = definition.subscribers.iter().map(|subscriber| {
            json!({
                "id": subscriber.id,
                "type": "task",
                "taskId": subscriber.id,
                "filter": subscriber.filter,
                "destination": subscriber.target.destination(),
            })
        });
        Ok(to_raw_value(&EndpointView {
            id: self.endpoint_id()?,
            declared_id: &config.declared_id,
            source: source.name(),
            status: config.status,
            url: &url,
            secret_provisioning: source.provisioning(),
            needs_secret: source.needs_secret(),
            secret_set: !config.secrets.is_empty(),
            secret_offered: config.offered_secret.is_some(),
            previous_secret_expires_at: config
                .secrets
                .iter()
                .filter_map(|it| it.until)
                .max()
                .map(format_date),
            tenant_id: definition.tenant_id.as_deref(),
            external_ref: definition.external_ref.as_deref(),
            metadata: &definition.metadata_or_empty()?,
            dedupe_window: definition.dedupe_window_ms.map(format_duration),
            resume: definition.resume.as_ref().map(|it| json!({ "destination": it.destination() })),
            subscribers: subscribers.collect(),
            live_waiters: self.live_waiters()?,
            setup_prompt: setup_steps(config, source, &url),
            created_at: format_date(config.created_at),
            updated_at: format_date(config.updated_at),
        })?)
    }
}

fn setup_steps(config: &Config, source: &Source, url: &str) -> String {
    let mut steps = vec![if source.own_urls_only() {
        "Create a waiter with no match, and give its url to the sender.".to_owned()
    } else {
        format!("Give the provider this URL: {url}")
    }];
    if source.needs_secret() {
        steps.push(format!("Find the secret: {}", source.setup()));
        steps.push(format!(
            "Store it: PUT /api/v1/webhooks/endpoints/{}/secret with {{\"secret\": \"...\"}}",
            config.declared_id
        ));
    }
    steps.push("Send a test event, and look for it among the endpoint's deliveries.".into());
    steps.join("\n")
}
