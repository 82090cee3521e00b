//! The description of a sender, and what the rest of the Worker asks of it.

use std::borrow::Cow;

use serde::Serialize;

use super::answer::Answers;
use super::handshake::{Handshake, with_echo};
use super::identity::Identity;
use super::pin::Pin;
use super::redact;
use super::unsigned_handshake::UnsignedHandshake;
use crate::base::http::{Headers, Response};
use crate::source::request::{Batch, Body, Refusal, Scope, Unverified, Wrapped};
use crate::source::scheme::{Key, KeyFormat, KeyRequest, Proof, PublishedKeys, Timestamp};

/// How one sender signs, wraps and repeats its events, and what it expects to be told.
#[derive(Default)]
pub struct Source {
    pub(in crate::source) name: &'static str,
    pub(in crate::source) provisioning: Provisioning,
    pub(in crate::source) setup: Cow<'static, str>,
    pub(in crate::source) key_format: KeyFormat,
    pub(in crate::source) published_keys: Option<PublishedKeys>,
    /// Any one of these authenticates a request.
    pub(in crate::source) proofs: Vec<Proof>,
    pub(in crate::source) pins: Vec<Pin>,
    /// What the query must hold, where one key signs for every customer and no pin tells them apart.
    pub(in crate::source) url_token: Option<String>,
    pub(in crate::source) unsigned_handshakes: Vec<UnsignedHandshake>,
    pub(in crate::source) handshakes: Vec<Handshake>,
    /// The form field that holds the event as JSON.
    pub(in crate::source) payload_field: Option<String>,
    /// The member of the body that holds the event.
    pub(in crate::source) envelope: Option<Wrapped>,
    /// Members of an event that are opened where they stand.
    pub(in crate::source) wrapped: Vec<Wrapped>,
    /// Members of an event that are credentials, besides those that hold its proof.
    pub(in crate::source) removed_members: &'static [&'static str],
    /// Headers that are credentials, though their names do not say so.
    pub(in crate::source) removed_headers: &'static [&'static str],
    /// Headers of a request that the sender wants back, whenever it is not refused.
    pub(in crate::source) echoed_headers: Vec<String>,
    pub(in crate::source) batch: Option<Batch>,
    pub(in crate::source) identity: Identity,
    pub(in crate::source) answers: Answers,
    pub(in crate::source) final_status_filter: Option<&'static str>,
    pub(in crate::source) is_approval: bool,
    /// A GET is a delivery, whose event is the query's fields.
    pub(in crate::source) accepts_get: bool,
    pub(in crate::source) ignores_query: bool,
}

/// Who chooses the secret.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Provisioning {
    /// The provider makes it, and the user copies it to the endpoint.
    Provider,
    /// The user chooses it, and gives it to the provider.
    Integrator,
    /// The provider allows both.
    #[default]
    Either,
}

impl Source {
    /// The preset's name, or `custom`.
    pub fn name(&self) -> &str {
        self.name
    }

    /// Who chooses the secret, and so whether hookwait may generate one.
    pub fn provisioning(&self) -> Provisioning {
        self.provisioning
    }

    /// Where the secret is found.
    pub fn setup(&self) -> &str {
        &self.setup
    }

    /// Whether the endpoint must be given a secret or public key before it can verify.
    pub fn needs_secret(&self) -> bool {
        !matches!(self.key_format, KeyFormat::None)
    }

    /// Whether the provider's URL must end in the source's `verifyToken`.
    pub fn needs_url_token(&self) -> bool {
        self.url_token.is_some()
    }

    /// Whether the URL is the only credential, so that the endpoint's shared URL takes nothing.
    pub fn own_urls_only(&self) -> bool {
        self.is_approval || self.proofs.iter().any(|proof| matches!(proof, Proof::UrlAlone))
    }

    /// Whether its events are people's answers. It has no proofs, so it verifies no webhook.
    pub fn is_approval(&self) -> bool {
        self.is_approval
    }

    /// The filter of a waiter that has its own URL and gave none. It skips progress reports.
    pub fn final_status_filter(&self) -> Option<&'static str> {
        self.final_status_filter
    }

    /// Whether this header is dropped as a credential, so that no waiter could match on it.
    pub fn removes_header(&self, lower_case_name: &str) -> bool {
        redact::removes_header(&self.proofs, lower_case_name)
            || self.removed_headers.contains(&lower_case_name)
    }

    /// Decodes a secret or public key. The error never holds the secret.
    pub fn key(&self, trimmed_secret: &str) -> Result<Key, String> {
        self.key_format.decode(trimmed_secret)
    }

    /// A new secret in the form that the sender takes. `None` where the key is a public key, or
    /// there is none.
    pub fn generate_secret(&self, random: &[u8; 32]) -> Option<String> {
        self.key_format.generate(random)
    }

    /// Whether requests are verified with keys that are fetched, and not with the endpoint's own.
    pub fn has_published_keys(&self) -> bool {
        self.published_keys.is_some()
    }

    /// The URLs at or under which keys are fetched.
    pub fn key_urls(&self) -> &[String] {
        self.published_keys.as_ref().map_or(&[], |keys| keys.place.urls())
    }

    /// The fetch that gives the keys for `request`. `secrets` are the endpoint's, the newest first.
    pub fn key_request(
        &self,
        request: &Unverified,
        secrets: &[Key],
    ) -> Result<KeyRequest, Refusal> {
        let keys = self.published_keys.as_ref().ok_or(Refusal::NoSecret)?;
        let body = Body::new(request, self.payload_field.as_deref());
        let name = match (&keys.named_in, self.proofs.first()) {
            (Some(field), _) => {
                let event = field.is_in_event().then(|| body.json()).transpose()?;
                field.read(&Scope::new(request, event)).map(Cow::into_owned)
            }
            (None, Some(Proof::Jwt(jwt))) => jwt.key_id(&body)?,
            (None, _) => None,
        };
        keys.place.request(name, secrets)
    }

    /// The answer to a request that was taken. `delivery_id` is `None` when nothing was recorded,
    /// as on a settled waiter's URL.
    pub fn accepted(&self, delivery_id: Option<&str>) -> Response {
        self.answers.accepted(delivery_id)
    }

    /// The answer to a request that was not refused, with the headers that the sender wants back.
    pub fn with_echoes(&self, headers: &Headers, response: Response) -> Response {
        let sent = self.echoed_headers.iter().filter_map(|name| headers.get_key_value(name));
        sent.fold(response, |response, (name, text)| with_echo(response, name, text))
    }

    /// The answer to a request that was refused, with the status that the sender expects.
    pub fn refused(&self, refusal: Refusal) -> Response {
        self.answers.refused(refusal)
    }

    /// Changes each signed time's tolerance, and has duplicates known for at least that long.
    pub(in crate::source) fn set_tolerance(&mut self, change_ms: impl Fn(i64) -> i64) {
        let timestamps = self.proofs.iter_mut().filter_map(Proof::timestamp_mut);
        for tolerance_ms in timestamps.filter_map(|timestamp| timestamp.tolerance_ms.as_mut()) {
            *tolerance_ms = change_ms(*tolerance_ms);
            self.identity.least_window_ms = self.identity.least_window_ms.max(*tolerance_ms);
        }
    }

    /// The time that requests carry, if any proof checks one.
    pub(in crate::source) fn timestamp(&self) -> Option<&Timestamp> {
        self.proofs.iter().find_map(Proof::timestamp)
    }
}
