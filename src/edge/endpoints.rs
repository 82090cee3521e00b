//! The routes that manage endpoints and their secrets.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use super::RequestContext;
use super::objects::{Addressee, is_name, no_endpoint_named};
use crate::base::error::{Code, Error, Result};
use crate::base::http::Headers;
use crate::base::input;
use crate::base::limits::{
    DAY_MS, DEDUPE_WINDOW_MS, METADATA_BYTES, NAME_CHARS, REFERENCE_CHARS, SECOND_MS, SECRET_CHARS,
    SECRET_OVERLAP_MS, SIGN_BODY_BYTES, SUBSCRIBERS,
};
use crate::base::runtime::random;
use crate::edge::EdgeRuntime;
use crate::model::checks;
use crate::model::engine::Engine;
use crate::model::ids::Kind;
use crate::model::messages::endpoint::{Command, Definition, Deletion, RawJson, Subscriber};
use crate::model::messages::registry::{self, Registration};
use crate::model::public_url::public_url;
use crate::model::settings::Settings;
use crate::model::target::{Target, TargetRequest};
use crate::source::Source;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct PutBody {
    source: Value,
    secret: Option<String>,
    metadata: Option<RawJson>,
    tenant_id: Option<String>,
    external_ref: Option<String>,
    resume: Option<TargetRequest>,
    subscribers: Option<Vec<SubscriberBody>>,
    dedupe_window: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object")]
struct SubscriberBody {
    id: String,
    filter: Option<String>,
    url: Option<String>,
    orchestrator: Option<String>,
    omit_event: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct SetSecretBody {
    secret: String,
    previous_secret_ttl_seconds: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct RotateSecretBody {
    previous_secret_ttl_seconds: Option<i64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SignBody {
    secret: Option<String>,
    body: String,
    headers: Option<Headers>,
    url: Option<String>,
}

impl PutBody {
    fn checked(self, settings: &Settings) -> Result<(Definition, Option<String>)> {
        let source =
            Source::parse(&self.source).map_err(|problem| Code::InvalidRequest.error(problem))?;
        if let Some(url) = source.key_set_url() {
            public_url(url, *settings.allow_loopback.get()?)
                .map_err(|problem| Error::invalid("source.jwksUrl", problem))?;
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
            subscribers: subscribers(self.subscribers.unwrap_or_default(), &source, settings)?,
            resume: self
                .resume
                .map(|target| shared_target("resume", target, settings))
                .transpose()?,
            source: self.source,
            metadata: self.metadata,
            tenant_id: self.tenant_id,
            external_ref: self.external_ref,
            dedupe_window_ms,
        };
        Ok((definition, secret))
    }
}

fn subscribers(
    bodies: Vec<SubscriberBody>,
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
            "would get nothing: an unsigned endpoint takes deliveries only on waiters' own URLs",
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
            checks::check_headers_are_kept(source, &field, checks::filter(&field, text)?.paths())?;
        }
        let target = TargetRequest {
            url: body.url,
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

fn bad_name(field: &str) -> Error {
    Error::invalid(
        field,
        format!("must be 1 to {NAME_CHARS} of letters, digits, `_`, `.`, `:` and `-`"),
    )
}

fn trimmed_secret(secret: &str) -> Result<String> {
    input::check_length("secret", secret.trim(), SECRET_CHARS)?;
    Ok(secret.trim().to_owned())
}

fn overlap_ms(seconds: Option<i64>) -> Result<i64> {
    let most = SECRET_OVERLAP_MS / SECOND_MS;
    let seconds = Some(seconds.unwrap_or(0)).filter(|seconds| (0..=most).contains(seconds));
    let seconds = seconds.ok_or_else(|| {
        Error::invalid("previousSecretTtlSeconds", format!("must be from 0 to {most}"))
    })?;
    Ok(seconds * SECOND_MS)
}

impl<R: EdgeRuntime> RequestContext<'_, R> {
    pub(super) async fn put_endpoint(&self, declared_id: &str) -> Result<Vec<u8>> {
        if !is_name(declared_id) {
            return Err(bad_name("id"));
        }
        if declared_id.starts_with(Kind::Endpoint.prefix()) {
            return Err(Error::invalid(
                "id",
                "cannot start with `wh_`: PUT takes the id that you chose",
            ));
        }
        let (definition, secret) = self.body::<PutBody>().await?.checked(self.settings)?;
        self.settings.id_key.get()?;
        let put = || Command::Put {
            declared_id: declared_id.into(),
            definition: Box::new(definition.clone()),
            secret: secret.clone(),
        };
        self.relay_listed(Addressee::declared(declared_id), put).await
    }

    pub(super) async fn delete_endpoint(&self, id: &str) -> Result<Vec<u8>> {
        let deletion: Option<Deletion> = self.ask(&self.endpoint(id)?, Command::Delete).await?;
        let Deletion { id, declared_id } = deletion.ok_or_else(|| no_endpoint_named(id))?;
        // The endpoint is deleted whatever comes of this. A later list tidies up if it fails.
        for entry in self.entries(&declared_id, 1).await.unwrap_or_default() {
            let _tidied = self.retire(entry).await;
        }
        Ok(json!({ "id": id, "deleted": true }).to_string().into())
    }

    /// Drops the registry's entry, if the object agrees that nothing is left to list.
    pub(super) async fn retire(
        &self,
        Registration { declared_id, ticket }: Registration,
    ) -> Result<()> {
        if self.ask(&Addressee::declared(&declared_id), Command::Retire { ticket }).await? {
            self.ask_registry::<()>(&registry::Command::Forget { declared_id, ticket }).await?;
        }
        Ok(())
    }

    pub(super) async fn set_secret(&self, id: &str) -> Result<Vec<u8>> {
        let body: SetSecretBody = self.body().await?;
        let secret = Some(trimmed_secret(&body.secret)?);
        let overlap_ms = overlap_ms(body.previous_secret_ttl_seconds)?;
        self.relay(&self.endpoint(id)?, Command::SetSecret { secret, overlap_ms }).await
    }

    pub(super) async fn rotate_secret(&self, id: &str) -> Result<Vec<u8>> {
        let overlap_ms =
            overlap_ms(self.body::<RotateSecretBody>().await?.previous_secret_ttl_seconds)?;
        self.relay(&self.endpoint(id)?, Command::SetSecret { secret: None, overlap_ms }).await
    }

    pub(super) async fn confirm_secret(&self, id: &str) -> Result<Vec<u8>> {
        let set: Option<RawJson> = self.ask(&self.endpoint(id)?, Command::ConfirmSecret).await?;
        let problem =
            "different ones were offered, so none was trusted. Have the provider send it again";
        set.map(|set| set.get().into()).ok_or_else(|| Error::invalid("secret", problem))
    }

    /// Signs with the secret that the caller gives, never the stored one: the API key alone must
    /// not be enough to forge a provider's event.
    pub(super) async fn sign(&self, id: &str) -> Result<Vec<u8>> {
        #[derive(Deserialize)]
        struct Described {
            url: String,
        }
        let endpoint = self.endpoint(id)?;
        let source = Source::parse(&self.ask(&endpoint, Command::Source).await?)
            .map_err(Error::unavailable)?;
        let Described { url } = self.ask(&endpoint, Command::Describe).await?;
        let draft: SignBody = self.body_within(SIGN_BODY_BYTES).await?;
        let headers = draft
            .headers
            .into_iter()
            .flatten()
            .map(|(name, value)| (name.to_ascii_lowercase(), value));
        let message_id =
            format!("msg_{}", data_encoding::HEXLOWER.encode(&random::<12>(self.runtime)));
        let signed = source.sign(
            draft.secret.unwrap_or_default().trim(),
            &draft.url.unwrap_or(url),
            &headers.collect(),
            &draft.body,
            self.runtime.now(),
            &message_id,
        );
        Ok(serde_json::to_vec(&signed.map_err(|problem| Code::InvalidRequest.error(problem))?)?)
    }
}
