//! The words that the tables of presets are written in.

pub use super::given::Setting;
pub use super::preset::Evidence::{Docs, Example, Sdk, ThirdParty};
pub use super::preset::{Preset, preset};
pub use super::proof_terms::*;
pub use super::retries::{BY_SVIX, ONCE, RESIGNED, UNKNOWN, resigned, retried};
use crate::base::digest::Hash;
pub use crate::base::digest::Hash::{Sha1, Sha512};
pub use crate::base::http::Response;
use crate::base::limits::SECOND_MS;
use crate::source::request::Field;
pub use crate::source::request::{Batch, List};
pub use crate::source::scheme::Encoding::{Base64, Hex};
pub use crate::source::scheme::Part::{self, Body, Timestamp as Time};
pub use crate::source::scheme::PublicAlgorithm::{Ed25519, P256};
pub use crate::source::scheme::TimeFormat::{HttpDate, Iso8601, Milliseconds, Seconds, Unix};
use crate::source::scheme::{
    Algorithm, Carrier, Encoding, Label, Layout, PublicAlgorithm, Signature, TimeFormat, Timestamp,
};
pub use crate::source::scheme::{KeyFormat, Proof, PublicKeyEncoding, Token};
pub use crate::source::verify::Provisioning::{Either, Integrator, Provider};
use crate::source::verify::{Accepted, Handshake};
pub use crate::source::verify::{GetHandshake, Reply, Source, UnsignedHandshake};

pub const MINUTES: i64 = 60;
pub const HOURS: i64 = 60 * MINUTES;
pub const DAYS: i64 = 24 * HOURS;

// Fields, and parts of a signed message

pub fn header(name: &str) -> Field {
    first_header(&[name])
}

pub fn first_header(names: &[&str]) -> Field {
    Field::Header(owned(names))
}

pub fn event(path: &str) -> Field {
    first_in_event(&[path])
}

pub fn first_in_event(paths: &[&str]) -> Field {
    Field::Event(owned(paths))
}

/// A named item of the signature header.
pub fn item(name: &str) -> Field {
    Field::Item(name.to_owned())
}

pub fn text(text: &str) -> Part {
    Part::Text(text.to_owned())
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| (*name).to_owned()).collect()
}

// Signatures

/// The body's HMAC-SHA256 in hex, alone in the header. The methods below say what differs.
pub fn hmac(header: &str) -> Signature {
    Signature {
        algorithm: Algorithm::Hmac(Hash::Sha256),
        encoding: Hex,
        carrier: Carrier::Headers(vec![header.to_owned()]),
        layout: Layout::default(),
        message: vec![Body],
        timestamp: None,
    }
}

/// As [`hmac`], at any of `paths` in the event, over `message`.
pub fn hmac_in_event(paths: &[&str], message: impl Into<Vec<Part>>) -> Signature {
    Signature { carrier: Carrier::Event(owned(paths)), ..hmac("").over(message) }
}

/// Stripe's form, which many have copied: `t=<seconds>,v1=<hex>` over `<seconds>.<body>`.
pub fn stripe_style(header: &str) -> Signature {
    let signature = hmac(header).listed(",").labelled("v1").over([Time, text("."), Body]);
    signature.timed(item("t"), Seconds)
}

/// Slack's form: `v0=<hex>` over `v0:<seconds>:<body>`.
pub fn slack_style(signature_header: &str, time_header: &str) -> Signature {
    let signature =
        hmac(signature_header).labelled("v0").over([text("v0:"), Time, text(":"), Body]);
    signature.timed(header(time_header), Seconds)
}

impl Signature {
    /// Adds a header that may hold the signature.
    pub(super) fn or_in(mut self, header: impl Into<String>) -> Self {
        if let Carrier::Headers(headers) = &mut self.carrier {
            headers.push(header.into());
        }
        self
    }

    pub(super) fn hash(self, hash: Hash) -> Self {
        Self { algorithm: Algorithm::Hmac(hash), ..self }
    }

    pub(super) fn public(self, algorithm: PublicAlgorithm) -> Self {
        Self { algorithm: Algorithm::Public { algorithm, prehash: false }, ..self }
    }

    pub(super) fn base64url(self) -> Self {
        Self { encoding: Encoding::Base64Url, ..self }
    }

    pub(super) fn base64(self) -> Self {
        Self { encoding: Base64, ..self }
    }

    /// The header holds several items, with `separator` between them.
    pub(super) fn listed(mut self, separator: &str) -> Self {
        self.layout.item_separator = Some(separator.to_owned());
        self
    }

    /// The header holds several such lists, with `separator` between them.
    pub(super) fn repeated(mut self, separator: &str) -> Self {
        self.layout.group_separator = Some(separator.to_owned());
        self
    }

    /// The header is a time and then signatures, with `separator` between them and no names.
    pub(super) fn after_time(mut self, separator: &str, format: TimeFormat) -> Self {
        self.layout.first_item = Some("t".to_owned());
        self.listed(separator).timed(item("t"), format)
    }

    /// Written `<name>=<signature>`.
    pub(super) fn labelled(mut self, name: &str) -> Self {
        self.layout.label = Some(Label { name: name.to_owned(), separator: "=".to_owned() });
        self
    }

    /// What is signed, in place of the body alone.
    pub(super) fn over(self, message: impl Into<Vec<Part>>) -> Self {
        Self { message: message.into(), ..self }
    }

    /// Checks the request's time, found at `field`, with five minutes' tolerance. The preset's
    /// retries may widen that.
    pub(super) fn timed(self, field: Field, format: TimeFormat) -> Self {
        let required = !(field.is_in_event() && self.covers_body());
        let timestamp = Timestamp { field, format, tolerance_ms: None, required };
        Self { timestamp: Some(timestamp), ..self }.within(5 * MINUTES)
    }

    /// Changes the tolerance that [`Self::timed`] set.
    pub(super) fn within(mut self, seconds: i64) -> Self {
        if let Some(timestamp) = &mut self.timestamp {
            timestamp.tolerance_ms = Some(seconds * SECOND_MS);
        }
        self
    }
}

impl From<Signature> for Proof {
    fn from(signature: Signature) -> Self {
        Self::Signature(signature)
    }
}

impl From<Token> for Proof {
    fn from(token: Token) -> Self {
        Self::Token(token)
    }
}

// Standard Webhooks, under its own header names or Svix's

fn standard_id() -> Field {
    first_header(&["webhook-id", "svix-id"])
}

/// A Standard Webhooks signature of this version, over `id`, the time and the body.
pub fn standard_signature(version: &str, id: Field) -> Signature {
    let mut signature = hmac("webhook-signature").or_in("svix-signature").base64().listed(" ");
    signature.layout.label = Some(Label { name: version.to_owned(), separator: ",".to_owned() });
    signature
        .over([Part::Field(id), text("."), Time, text("."), Body])
        .timed(first_header(&["webhook-timestamp", "svix-timestamp"]), Seconds)
}

/// A sender that follows Standard Webhooks, with a secret or a public key.
pub fn standard() -> Source {
    by(standard_signature("v1", standard_id()))
        .or(standard_signature("v1a", standard_id()).public(Ed25519))
        .keyed(KeyFormat::Standard)
        .id(standard_id())
}

/// The Standard Webhooks signature that is bound to one endpoint's id.
pub fn standard_v2a(endpoint_id: &str) -> Proof {
    let mut signature = standard_signature("v2a", standard_id());
    signature.algorithm = Algorithm::Public { algorithm: Ed25519, prehash: true };
    signature.message.insert(0, text(&format!("{endpoint_id}.")));
    signature.into()
}

// Sources

/// A source with this proof. The methods below say what else is true of it.
pub fn by(proof: impl Into<Proof>) -> Source {
    Source::default().or(proof)
}

/// A secret that is decoded before it is used as a key.
pub fn decoded(encoding: Encoding) -> KeyFormat {
    KeyFormat::Encoded { prefix: String::new(), encoding: Some(encoding) }
}

/// The secret itself, shown in a header.
pub fn token_in(header: &str) -> Token {
    Token::Header(header.to_owned())
}

/// A sender that signs nothing, and lets its user add a header of any name.
pub fn shown_in_any_header() -> Source {
    by(Token::AnyHeader).or(Token::Bearer).keyed(KeyFormat::HeaderText)
}

impl Source {
    /// Adds a proof that is as good as the others.
    pub(super) fn or(mut self, proof: impl Into<Proof>) -> Self {
        self.proofs.push(proof.into());
        self
    }

    pub(super) fn keyed(self, key_format: KeyFormat) -> Self {
        Self { key_format, ..self }
    }

    /// Where the sender's id for an event is. Called again, it adds a part to the id.
    pub(super) fn id(mut self, field: Field) -> Self {
        self.identity.id.push(field);
        self
    }

    /// Distinct events can have the same id, or it is not confirmed that they cannot.
    pub(super) fn id_recurs(mut self) -> Self {
        self.identity.id_recurs = true;
        self
    }

    /// Headers that tell apart events with the same body.
    pub(super) fn kind_in(mut self, headers: &[&str]) -> Self {
        self.identity.kind_headers = owned(headers);
        self
    }

    /// A member of the event that changes on each retry. Called again, it adds another.
    pub(super) fn attempt_in(mut self, field: &'static str) -> Self {
        self.identity.attempt_fields.push(field);
        self
    }

    /// Distinct events can have the same body, and have neither an id nor a signed time.
    pub(super) fn every_request_is_new(mut self) -> Self {
        self.identity.takes_repeats = true;
        self
    }

    /// The provider's unsigned requests name a thing and not an event, and repeat as it changes.
    pub(super) fn unsigned_requests_are_new(mut self) -> Self {
        self.identity.id_needs_signature = true;
        self.every_request_is_new()
    }

    /// Distinct events can have the same body.
    pub(super) fn bodies_repeat(mut self) -> Self {
        self.identity.adds_time = true;
        self
    }

    /// The form field that may hold the event as JSON.
    pub(super) fn payload_in(self, form_field: &str) -> Self {
        Self { payload_field: Some(form_field.to_owned()), ..self }
    }

    pub(super) fn batched(self, batch: Batch) -> Self {
        Self { batch: Some(batch), ..self }
    }

    /// The body is an array of events.
    pub(super) fn array(self) -> Self {
        self.batched(Batch::List(List::default()))
    }

    pub(super) fn array_at(self, path: &str) -> Self {
        self.batched(Batch::List(List { path: Some(path.to_owned()), wrapper: None }))
    }

    pub(super) fn handshake(mut self, when: Field, equals: &str, reply: Reply) -> Self {
        self.handshakes.push(Handshake { when, equals: Some(equals.to_owned()), reply });
        self
    }

    pub(super) fn unsigned_handshake(mut self, handshake: UnsignedHandshake) -> Self {
        self.unsigned_handshakes.push(handshake);
        self
    }

    pub(super) fn accepts_with(mut self, response: Response) -> Self {
        self.answers.accepted = Accepted::Fixed(response);
        self
    }

    pub(super) fn accepts_silently(self) -> Self {
        self.accepts_with(Response::empty(200))
    }

    pub(super) fn refuses_with(mut self, status: u16) -> Self {
        self.answers.refused_status = status;
        self
    }

    pub(super) fn refuses_silently(mut self) -> Self {
        self.answers.refused_has_body = false;
        self
    }

    /// The filter that skips progress reports on a waiter's own URL.
    pub(super) fn final_when(self, filter: &'static str) -> Self {
        Self { final_status_filter: Some(filter), ..self }
    }
}
