//! The bodies of an endpoint's PUT and PATCH, and every check on them that needs no stored state.

use std::collections::BTreeSet;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::secrets::trimmed_secret;
use crate::base::error::{Code, Error, Result};
use crate::base::input::{self, bad_name, is_name};
use crate::base::limits::{
    DAY_MS, DEDUPE_WINDOW_MS, METADATA_BYTES, PARTITIONS, REFERENCE_CHARS, SUBSCRIBERS,
};
use crate::base::time::format_duration;
use crate::event::Path;
#[cfg(not(target_arch = "wasm32"))]
use crate::model::api::schema;
use crate::model::checks;
use crate::model::engine::Engine;
use crate::model::messages::endpoint::{Definition, RawJson, Subscriber};
use crate::model::partition::Partitioning;
use crate::model::place::LocationHint;
use crate::model::public_url::public_url;
use crate::model::settings::Settings;
use crate::model::target::{Target, TargetRequest};
use crate::source::Source;

/// All that defines an endpoint.
#[derive(Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct EndpointRequest {
    /// How its requests are verified.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "schema::Source"))]
    source: Value,
    /// Omit it to keep the stored one. A different one is refused: use the secret routes.
    secret: Option<String>,
    /// Your own data, which every callback carries.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "Option<schema::Metadata>"))]
    metadata: Option<RawJson>,
    /// Your own id for the customer that it serves.
    tenant_id: Option<String>,
    /// Your own reference, such as the account at the provider.
    external_ref: Option<String>,
    /// The target of waiters created without one: a URL, a relay or a named `http` engine.
    resume: Option<TargetRequest>,
    /// Who is sent its deliveries, besides the waiters that they match.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(length(max = SUBSCRIBERS)))]
    subscribers: Option<Vec<SubscriberRequest>>,
    /// Replaces the source's window. `0s` turns deduplication off.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "Option<schema::Duration>"))]
    dedupe_window: Option<String>,
    /// Spreads it over several objects, for more traffic than one takes. Fixed at creation.
    partition: Option<PartitionRequest>,
    /// Where to keep it, if not near this request. Fixed at creation.
    location_hint: Option<LocationHint>,
}

/// How to spread an endpoint's deliveries and waiters over several objects.
#[derive(Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "an object")]
struct PartitionRequest {
    /// The path whose value picks the partition. Every `match` must have it.
    by: String,
    /// How many partitions there are.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(range(min = 1, max = PARTITIONS)))]
    count: i64,
}

impl PartitionRequest {
    fn checked(self, source: &Source) -> Result<Partitioning> {
        let by =
            Path::parse(&self.by).map_err(|problem| Error::invalid("partition.by", problem))?;
        if by.is_of_webhook() {
            let problem = "must be a path in what the provider sends, such as an order's id";
            return Err(Error::invalid("partition.by", problem));
        }
        checks::check_paths_are_kept(source, "partition.by", [&by])?;
        let count = u16::try_from(self.count)
            .ok()
            .filter(|it| (1..=PARTITIONS).contains(&usize::from(*it)));
        let count = count.ok_or_else(|| {
            Error::invalid("partition.count", format!("must be from 1 to {PARTITIONS}"))
        })?;
        Ok(Partitioning { by, count })
    }
}

/// Changes to an endpoint. A field that is left out is kept, and one that is null is cleared.
#[derive(Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[cfg_attr(not(target_arch = "wasm32"), schemars(extend("nullClears" = true)))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct EndpointChanges {
    /// How its requests are verified. It cannot be cleared.
    #[serde(default, deserialize_with = "given")]
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "schema::Source"))]
    source: Option<Value>,
    /// Your own data, which every callback carries.
    #[serde(default, deserialize_with = "given")]
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "Option<schema::Metadata>"))]
    metadata: Option<Option<RawJson>>,
    /// Your own id for the customer that it serves.
    #[serde(default, deserialize_with = "given")]
    tenant_id: Option<Option<String>>,
    /// Your own reference, such as the account at the provider.
    #[serde(default, deserialize_with = "given")]
    external_ref: Option<Option<String>>,
    /// The target of waiters created without one: a URL, a relay or a named `http` engine.
    #[serde(default, deserialize_with = "given")]
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "Option<TargetRequest>"))]
    resume: Option<Option<TargetRequest>>,
    /// The whole new list.
    #[serde(default, deserialize_with = "given")]
    #[cfg_attr(not(target_arch = "wasm32"), schemars(length(max = SUBSCRIBERS)))]
    subscribers: Option<Option<Vec<SubscriberRequest>>>,
    /// Replaces the source's window. `0s` turns deduplication off.
    #[serde(default, deserialize_with = "given")]
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "Option<schema::Duration>"))]
    dedupe_window: Option<Option<String>>,
}

/// Tells a null, which is given, from a field that is left out.
fn given<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    field: D,
) -> std::result::Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}

/// A standing target, with a `url`, a `relay` or an `orchestrator`. In a PATCH, one with none keeps
/// the target of the subscriber that has its id.
#[derive(Default, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[cfg_attr(not(target_arch = "wasm32"), schemars(extend("not" = { "required": ["url", "orchestrator"], "properties": { "url": { "type": "string" }, "orchestrator": { "type": "string" } } })))]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object")]
struct SubscriberRequest {
    /// A name of your choice, which its callbacks carry.
    id: String,
    /// What an event must pass. Without it the subscriber takes them all.
    filter: Option<String>,
    /// https, on a public host name, with no user info.
    url: Option<String>,
    /// The name of a relay, whose listeners pass its callbacks on.
    relay: Option<String>,
    /// With a `relay`: what its listener adds to the URL that it forwards to.
    path: Option<String>,
    /// A named engine of type http.
    orchestrator: Option<String>,
    /// Leave the event out of the callback.
    omit_event: Option<bool>,
}

impl EndpointChanges {
    /// The definition that `stored` becomes, checked as a PUT's is.
    pub fn applied_to(self, stored: Definition, settings: &Settings) -> Result<Definition> {
        let kept = |it: &Subscriber| SubscriberRequest {
            id: it.id.clone(),
            filter: it.filter.clone(),
            ..SubscriberRequest::default()
        };
        let kept_resume = stored.resume.filter(|_| self.resume.is_none());
        let request = EndpointRequest {
            source: self.source.unwrap_or(stored.source),
            secret: None,
            metadata: self.metadata.unwrap_or(stored.metadata),
            tenant_id: self.tenant_id.unwrap_or(stored.tenant_id),
            external_ref: self.external_ref.unwrap_or(stored.external_ref),
            resume: self.resume.flatten(),
            subscribers: self
                .subscribers
                .unwrap_or_else(|| Some(stored.subscribers.iter().map(kept).collect())),
            dedupe_window: self
                .dedupe_window
                .unwrap_or(stored.dedupe_window_ms.map(format_duration)),
            partition: stored
                .partition
                .map(|it| PartitionRequest { by: it.by.into(), count: it.count.into() }),
            location_hint: stored.location_hint,
        };
        let (definition, _) = request.checked(settings, &stored.subscribers)?;
        Ok(Definition { resume: definition.resume.or(kept_resume), ..definition })
    }
}

impl EndpointRequest {
    /// The definition to store, and the secret that came with it. A subscriber that names no target
    /// gets that of its namesake among the `kept`.
    pub fn checked(
        self,
        settings: &Settings,
        kept: &[Subscriber],
    ) -> Result<(Definition, Option<String>)> {
        let source =
            Source::parse(&self.source).map_err(|problem| Code::InvalidRequest.error(problem))?;
        let field = if source.name() == "custom" { "source.keys" } else { "source.jwksUrl" };
        for url in source.key_urls() {
            public_url(url, *settings.allow_loopback.get()?)
                .map_err(|problem| Error::invalid(field, problem))?;
        }
        let secret = self.secret.map(|secret| trimmed_secret(&secret)).transpose()?;
        if let Some(secret) = &secret {
            checks::check_secret(&source, secret)?;
            settings.master_key.get()?;
        }
        if let Some(metadata) = &self.metadata {
            checks::check_json_size("metadata", metadata, METADATA_BYTES)?;
            if !metadata.get().starts_with('{') {
                return Err(Error::invalid("metadata", "must be an object"));
            }
        }
        for (field, value) in [("tenantId", &self.tenant_id), ("externalRef", &self.external_ref)] {
            value
                .iter()
                .try_for_each(|value| input::check_length(field, value, REFERENCE_CHARS))?;
        }
        let dedupe_window_ms =
            self.dedupe_window.map(|it| input::duration("dedupeWindow", &it)).transpose()?;
        if dedupe_window_ms.is_some_and(|ms| ms > DEDUPE_WINDOW_MS) {
            return Err(Error::invalid(
                "dedupeWindow",
                format!("must be at most {}d", DEDUPE_WINDOW_MS / DAY_MS),
            ));
        }
        let definition = Definition {
            subscribers: subscribers(
                self.subscribers.unwrap_or_default(),
                kept,
                &source,
                settings,
            )?,
            resume: self
                .resume
                .map(|target| shared_target("resume", target, settings))
                .transpose()?,
            source: self.source,
            metadata: self.metadata,
            tenant_id: self.tenant_id,
            external_ref: self.external_ref,
            dedupe_window_ms,
            partition: self.partition.map(|it| it.checked(&source)).transpose()?,
            location_hint: self.location_hint,
        };
        Ok((definition, secret))
    }
}

fn subscribers(
    bodies: Vec<SubscriberRequest>,
    kept: &[Subscriber],
    source: &Source,
    settings: &Settings,
) -> Result<Vec<Subscriber>> {
    if bodies.len() > SUBSCRIBERS {
        return Err(Error::invalid(
            "subscribers",
            format!("an endpoint has at most {SUBSCRIBERS}"),
        ));
    }
    if source.own_urls_only() && !bodies.is_empty() {
        return Err(Error::invalid(
            "subscribers",
            "would get nothing: this source takes deliveries only on waiters' own URLs",
        ));
    }
    let mut ids = BTreeSet::new();
    let subscribers = bodies.into_iter().enumerate().map(|(index, body)| {
        let field = format!("subscribers[{index}]");
        if !is_name(&body.id) {
            return Err(bad_name(&format!("{field}.id")));
        }
        if !ids.insert(body.id.clone()) {
            return Err(Error::invalid(&format!("{field}.id"), "is another subscriber's too"));
        }
        if let Some(text) = &body.filter {
            let field = format!("{field}.filter");
            checks::check_paths_are_kept(source, &field, checks::filter(&field, text)?.paths())?;
        }
        let names_no_target =
            [&body.url, &body.relay, &body.path, &body.orchestrator].iter().all(|it| it.is_none());
        let is_kept = |it: &&Subscriber| {
            it.id == body.id && body.omit_event.is_none_or(|omit| omit == it.target.omit_event())
        };
        if let Some(kept) = kept.iter().find(is_kept).filter(|_| names_no_target) {
            return Ok(Subscriber { filter: body.filter, ..kept.clone() });
        }
        let target = TargetRequest {
            url: body.url,
            relay: body.relay,
            path: body.path,
            orchestrator: body.orchestrator,
            omit_event: body.omit_event,
            ..TargetRequest::default()
        };
        Ok(Subscriber {
            id: body.id,
            filter: body.filter,
            target: shared_target(&field, target, settings)?,
        })
    });
    subscribers.collect()
}

/// A target that serves many runs cannot be an engine's, which names one.
fn shared_target(field: &str, target: TargetRequest, settings: &Settings) -> Result<Target> {
    if target.orchestrator(settings).is_some_and(|entry| entry.engine != Engine::Http) {
        return Err(Error::invalid(&format!("{field}.orchestrator"), "must be of type http here"));
    }
    target.vetted(field, settings)
}
