//! Sources: a request's bytes go in, and verified events come out.
//!
//! A [`Source`] describes how one sender signs, wraps and repeats its events. Presets and custom
//! configs both build that description, and [`Source::verify`] is its only reader on ingest.
//!
//! Nothing is inflated or parsed before it is verified, unless the proof is inside the body or the
//! body is a small unsigned probe.

mod answer;
mod batch;
mod body;
pub mod catalog;
mod config;
mod custom;
mod edit;
mod encoding;
mod field;
mod form;
mod handshake;
mod identity;
mod key;
mod netlify;
mod presets;
mod proof;
mod redact;
mod refusal;
mod sign;
mod signature;
mod timestamp;
mod token;
mod twilio;
mod whatsapp;

use std::borrow::Cow;

use serde::Serialize;

use self::answer::Answers;
use self::batch::Batch;
use self::body::{Body, Decoded};
use self::field::Scope;
use self::handshake::{Handshake, Probe};
use self::identity::Identity;
pub use self::key::Key;
use self::key::KeyFormat;
use self::proof::{Proof, Proven};
pub use self::refusal::Refusal;
pub use self::sign::SignedRequest;
use self::timestamp::Timestamp;
use crate::base::http::{Headers, Response};
use crate::event::Json;

/// GET and HEAD never deliver: link previews and scanners send them to any URL they see.
const DELIVERY_METHODS: [&str; 3] = ["POST", "PUT", "PATCH"];

#[derive(Default)]
pub struct Source {
    name: &'static str,
    provisioning: Provisioning,
    setup: Cow<'static, str>,
    key_format: KeyFormat,
    key_set_url: Option<String>,
    /// Any one of these authenticates a request.
    proofs: Vec<Proof>,
    /// A signed header and the value it must have, where one key signs for every customer.
    account: Option<(&'static str, String)>,
    probes: Vec<Probe>,
    handshakes: Vec<Handshake>,
    /// The form field that holds the event as JSON.
    payload_field: Option<String>,
    batch: Option<Batch>,
    identity: Identity,
    answers: Answers,
    final_status_filter: Option<&'static str>,
}

/// Who chooses the secret.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Provisioning {
    Provider,
    Integrator,
    #[default]
    Either,
}

pub struct Unverified<'a> {
    pub method: &'a str,
    /// The public origin, then the path and query as sent.
    pub url: &'a str,
    pub headers: &'a Headers,
    pub body: &'a [u8],
}

pub enum Verified {
    Events(Arrival),
    /// Not a delivery: a handshake, a ping or an empty batch, with its answer.
    Handshake(Response),
    /// A secret that the sender proposes. Nothing vouches for it until an operator does.
    OfferedSecret(String),
}

#[derive(Debug)]
pub struct Arrival {
    /// Without credentials.
    pub headers: Headers,
    /// SHA-256 of the body, once inflated.
    pub body_hash: [u8; 32],
    /// Never empty.
    pub events: Vec<Event>,
}

#[derive(Debug)]
pub struct Event {
    /// Valid JSON, without credentials.
    pub json: String,
    /// The sender's id for the event, cut short for display.
    pub external_id: Option<String>,
    pub dedupe_key: [u8; 32],
    pub dedupe_window_ms: i64,
}

impl Unverified<'_> {
    /// An empty header counts as missing.
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    fn query(&self, name: &str) -> Option<Cow<'_, str>> {
        let (_, query) = self.url.split_once('?')?;
        form::field(query.as_bytes(), name)
    }
}

impl Source {
    /// The preset's name, or `custom`.
    pub fn name(&self) -> &str {
        self.name
    }

    pub fn provisioning(&self) -> Provisioning {
        self.provisioning
    }

    /// Where the secret is found.
    pub fn setup(&self) -> &str {
        &self.setup
    }

    pub fn needs_secret(&self) -> bool {
        !matches!(self.key_format, KeyFormat::None)
    }

    /// Whether the URL is the only credential, so that the endpoint's shared URL takes nothing.
    pub fn own_urls_only(&self) -> bool {
        self.proofs.iter().any(|proof| matches!(proof, Proof::UrlAlone))
    }

    /// The filter of a waiter that has its own URL and gave none. It skips progress reports.
    pub fn final_status_filter(&self) -> Option<&'static str> {
        self.final_status_filter
    }

    pub fn removes_header(&self, lower_case_name: &str) -> bool {
        redact::is_credential(lower_case_name)
            || self.proofs.iter().any(|proof| proof.travels_in_header(lower_case_name))
    }

    /// Decodes a secret or public key. The error never holds the secret.
    pub fn key(&self, trimmed_secret: &str) -> Result<Key, String> {
        self.key_format.decode(trimmed_secret)
    }

    /// `None` where the key is a public key, or there is none.
    pub fn generate_secret(&self, random: &[u8; 32]) -> Option<String> {
        self.key_format.generate(random)
    }

    /// Where the sender publishes its keys, for [`Source::keys_from_set`].
    pub fn key_set_url(&self) -> Option<&str> {
        self.key_set_url.as_deref()
    }

    pub fn keys_from_set(&self, document: &[u8]) -> Vec<Key> {
        key::from_key_set(document)
    }

    /// Checks a request against `keys`, the newest first, and reads its events.
    pub fn verify(
        &self,
        request: &Unverified,
        keys: &[Key],
        now_ms: i64,
    ) -> Result<Verified, Refusal> {
        if let Some(outcome) = self.probes.iter().find_map(|probe| probe.answer(request, keys)) {
            return outcome;
        }
        if !DELIVERY_METHODS.contains(&request.method) {
            return Err(Refusal::MethodNotAllowed);
        }
        let body = Body::new(request, self.payload_field.as_deref());
        let proven = self.authenticate(&body, keys, now_ms)?;
        let decoded = if proven.as_form { body.into_form()? } else { body.into_decoded()? };

        let scope = Scope::new(request, Some(decoded.json()));
        let answer = self.handshakes.iter().find_map(|it| it.answer(&scope, proven.key));
        if let Some(response) = answer {
            return Ok(Verified::Handshake(response));
        }

        let body_hash = decoded.body_hash;
        let events = self.events(request, decoded, &proven, keys)?;
        if events.is_empty() {
            return Ok(Verified::Handshake(self.accepted(None)));
        }
        let headers = redact::headers(self, request.headers, keys);
        Ok(Verified::Events(Arrival { headers, body_hash, events }))
    }

    /// `None` when nothing was recorded, as on a settled waiter's URL.
    pub fn accepted(&self, delivery_id: Option<&str>) -> Response {
        self.answers.accepted(delivery_id)
    }

    pub fn refused(&self, refusal: Refusal) -> Response {
        self.answers.refused(refusal)
    }

    fn timestamp(&self) -> Option<&Timestamp> {
        self.proofs.iter().find_map(|proof| proof.signature()?.timestamp.as_ref())
    }

    fn authenticate<'a>(
        &'a self,
        body: &Body,
        keys: &'a [Key],
        now_ms: i64,
    ) -> Result<Proven<'a>, Refusal> {
        if keys.is_empty() && !self.own_urls_only() {
            return Err(Refusal::NoSecret);
        }
        let proven = proof::check_any(&self.proofs, body, keys, now_ms)?;
        match &self.account {
            Some((header, own)) if body.request.header(header) != Some(own) => {
                Err(Refusal::WrongAccount)
            }
            _ => Ok(proven),
        }
    }

    fn events(
        &self,
        request: &Unverified,
        decoded: Decoded,
        proven: &Proven,
        keys: &[Key],
    ) -> Result<Vec<Event>, Refusal> {
        let shows_id = !self.identity.id.iter().any(|id| redact::removes_field(self, id));
        let event = |json: Cow<str>, origin| {
            let json =
                redact::echoed_secrets(&self.proofs, keys, redact::event(&self.proofs, json));
            let scope = Scope::new(request, Some(Json::trusted(&json)));
            let known_as = self.identity.of(&scope, origin, proven);
            Event {
                json: json.into_owned(),
                external_id: known_as.external_id.filter(|_| shows_id),
                dedupe_key: known_as.key,
                dedupe_window_ms: known_as.window_ms,
            }
        };
        if let Some(batch) = &self.batch
            && let Some(elements) = batch.split(decoded.json())?
        {
            let origin = identity::Origin::Element;
            return Ok(elements.into_iter().map(|json| event(json, origin)).collect());
        }
        let origin = decoded.origin();
        Ok(vec![event(decoded.text, origin)])
    }
}
