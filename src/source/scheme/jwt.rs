//! JSON Web Tokens: signed claims about a request, which may include its body's hash.
//!
//! A token never chooses how it is checked. Its `alg` must be one that the source lists, and any key
//! or key's address in it is ignored, but for a chain of certificates where the source asks for one.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use strum::IntoStaticStr;

use super::certificate::Certificate;
use super::encoding::Encoding::{self, Base64Url};
use super::key::Key;
use super::public_key::PublicAlgorithm;
use super::signature::{Algorithm, Checked};
use super::timestamp::{TimeFormat, Timestamp};
use crate::base::digest::{self, Hash};
use crate::base::limits::{MINUTE_MS, TOKEN_HEADER_BYTES};
use crate::event::Json;
use crate::source::request::{Body, Field, Refusal, Scope, Unverified};

/// How far the sender's clock may be from ours, for a token's `exp` and `nbf`.
const LEEWAY_MS: i64 = MINUTE_MS;

/// Where a sender puts its token, and what the token must say.
pub struct Jwt {
    /// In a header it may follow `Bearer`. In the body, its claims are the event.
    pub place: Field,
    pub algorithms: Vec<JwtAlgorithm>,
    /// Claims that must be there, each with the values that it may have.
    pub claims: Vec<(String, Vec<String>)>,
    /// The claim that holds the body's SHA-256.
    pub body_hash_claim: Option<String>,
    /// The claim that holds the request's URL, or the URL's SHA-256.
    pub url_claim: Option<String>,
    /// Its field is read from the claims.
    pub timestamp: Option<Timestamp>,
    /// Unless empty, the token carries its key in a chain of certificates with these extensions, and
    /// the endpoint's key is the chain's root.
    pub chain_marks: Vec<String>,
}

/// A token's `alg`.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, IntoStaticStr)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum JwtAlgorithm {
    Hs256,
    Hs384,
    Hs512,
    Rs256,
    Es256,
    Es384,
    #[serde(rename = "EdDSA")]
    #[strum(serialize = "EdDSA")]
    EdDsa,
}

/// A token taken apart. Its claims are decoded only once its signature has held.
struct Parts<'a> {
    header: String,
    claims: &'a str,
    signed: &'a str,
    signature: Vec<u8>,
}

impl JwtAlgorithm {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn algorithm(self) -> Algorithm {
        let public = |algorithm| Algorithm::Public { algorithm, prehash: false };
        match self {
            Self::Hs256 => Algorithm::Hmac(Hash::Sha256),
            Self::Hs384 => Algorithm::Hmac(Hash::Sha384),
            Self::Hs512 => Algorithm::Hmac(Hash::Sha512),
            Self::Rs256 => public(PublicAlgorithm::Rsa),
            Self::Es256 => public(PublicAlgorithm::P256),
            Self::Es384 => public(PublicAlgorithm::P384),
            Self::EdDsa => public(PublicAlgorithm::Ed25519),
        }
    }
}

impl Jwt {
    /// Checks the token's signature, that it was made for this request, and then its times.
    pub fn check<'k>(
        &self,
        body: &Body,
        keys: &'k [Key],
        now_ms: i64,
    ) -> Result<Checked<'k>, Refusal> {
        let request = body.request;
        let token = self.token(body)?;
        let parts = Parts::of(&token).ok_or(Refusal::SignatureMismatch)?;
        let (key, key_valid) = self.signer(&parts, keys).ok_or(Refusal::SignatureMismatch)?;
        let claims = decode_object(parts.claims).ok_or(Refusal::SignatureMismatch)?;
        let claims = Json::trusted(&claims);
        if !self.is_for_body(claims, request.body) {
            return Err(Refusal::SignatureMismatch);
        }
        if !self.is_for_us(claims, request.url) {
            return Err(Refusal::WrongAccount);
        }
        check_lifetime(claims, now_ms)?;

        let (mut time, mut signed_at) = (None, now_ms);
        if let Some(timestamp) = &self.timestamp {
            time = timestamp.field.read(&Scope::new(request, Some(claims)));
            timestamp.check(time.as_deref(), now_ms)?;
            signed_at = time.as_ref().and_then(|it| timestamp.format.parse(it)).unwrap_or(now_ms);
        }
        // As of the signing, since a certificate may run out between a notice and its last retry.
        if !key_valid.contains(&signed_at) {
            return Err(Refusal::SignatureMismatch);
        }
        Ok(Checked { key, signed_time: time.map(Cow::into_owned), weak_message: None })
    }

    /// Whether a change to the event would be noticed.
    pub fn covers_event(&self) -> bool {
        self.body_hash_claim.is_some() || self.place.is_in_event()
    }

    /// The `kid` of the request's token, which nothing vouches for yet.
    pub fn key_id(&self, body: &Body) -> Result<Option<String>, Refusal> {
        let token = self.token(body)?;
        let parts = Parts::of(&token).ok_or(Refusal::SignatureMismatch)?;
        Ok(Json::trusted(&parts.header).get("kid").and_then(Json::as_str).map(Cow::into_owned))
    }

    /// The token that the sender would make for `request`, with `claims` besides those that are
    /// checked. `None` unless it signs with a secret.
    pub fn issue(
        &self,
        mut claims: Map<String, Value>,
        request: &Unverified,
        mac_key: &[u8],
        now_ms: i64,
    ) -> Option<String> {
        let name = *self.algorithms.first()?;
        let Algorithm::Hmac(hash) = name.algorithm() else { return None };
        for (name, values) in &self.claims {
            claims.insert(name.clone(), json!(values.first()));
        }
        if let Some(name) = &self.body_hash_claim {
            let hash = Encoding::Hex.encode(&digest::sha256(&[request.body]));
            claims.insert(name.clone(), json!(hash));
        }
        claims.extend(self.url_claim.clone().map(|name| (name, json!(request.url))));
        if let Some(Timestamp { field, format, .. }) = &self.timestamp {
            let time = format.write(now_ms);
            claims.insert(field.name().into(), time.parse::<i64>().map_or(json!(time), Into::into));
        }

        let encode = |value: Value| Base64Url.encode(value.to_string().as_bytes());
        let header = encode(json!({"alg": name.name(), "typ": "JWT"}));
        let signed = format!("{header}.{}", encode(claims.into()));
        let mac = digest::hmac(hash, mac_key, &[signed.as_bytes()]);
        Some(format!("{signed}.{}", Base64Url.encode(&mac)))
    }

    fn token<'a>(&self, body: &'a Body) -> Result<Cow<'a, str>, Refusal> {
        let event = self.place.is_in_event().then(|| body.json()).transpose()?;
        let token = self.place.read(&Scope::new(body.request, event));
        Ok(match token.ok_or(Refusal::MissingSignature)? {
            Cow::Borrowed(text) if event.is_none() => without_bearer(text).into(),
            token => token,
        })
    }

    /// The endpoint's key that vouches for the token, and when it does so.
    fn signer<'k>(&self, parts: &Parts, keys: &'k [Key]) -> Option<(&'k Key, RangeInclusive<i64>)> {
        let header = Json::trusted(&parts.header);
        // `crit` lists extensions that a reader must understand, and we know none.
        let name = header.get("alg").filter(|_| header.get("crit").is_none())?.as_str()?;
        let algorithm = self.algorithms.iter().find(|it| it.name() == name)?.algorithm();
        let signatures = std::slice::from_ref(&parts.signature);
        let signed = |key: &Key| algorithm.signed(key, &[parts.signed.as_bytes()], signatures);
        if self.chain_marks.is_empty() {
            return Some((keys.iter().find(|key| signed(key))?, i64::MIN..=i64::MAX));
        }
        let (signer, root) =
            Certificate::signer_of_chain(header.get("x5c")?, &self.chain_marks, keys)?;
        signed(&signer.key.into()).then_some((root, signer.valid))
    }

    fn is_for_body(&self, claims: Json, body: &[u8]) -> bool {
        let Some(name) = &self.body_hash_claim else { return true };
        match claims.get(name) {
            Some(hash) => hash.as_str().is_some_and(|hash| is_hash_of(&hash, body)),
            // Only if it names the URL: the same secret may sign tokens that are given to users.
            None => body.is_empty() && self.url_claim.is_some(),
        }
    }

    fn is_for_us(&self, claims: Json, url: &str) -> bool {
        let is_url = |text: &str| text == url || is_hash_of(text, url.as_bytes());
        let has_value = |(name, values): &(String, Vec<String>)| {
            has_claim(claims, name, |text| values.iter().any(|value| value == text))
        };
        self.claims.iter().all(has_value)
            && self.url_claim.as_ref().is_none_or(|name| has_claim(claims, name, is_url))
    }
}

impl<'a> Parts<'a> {
    fn of(token: &'a str) -> Option<Self> {
        let (signed, signature) = token.rsplit_once('.')?;
        let (header, claims) =
            signed.split_once('.').filter(|(header, _)| header.len() <= TOKEN_HEADER_BYTES)?;
        let signature = Base64Url.decode(signature)?;
        Some(Self { header: decode_object(header)?, claims, signed, signature })
    }
}

fn without_bearer(text: &str) -> &str {
    let bearer = text.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    bearer.map_or(text, |(_, token)| token.trim())
}

/// The text of a JSON object, known to be valid.
fn decode_object(part: &str) -> Option<String> {
    let text = String::from_utf8(Base64Url.decode(part)?).ok()?;
    let is_object = Json::parse(&text).is_ok_and(|json| json.members().is_some());
    is_object.then_some(text)
}

/// A claim may be a list, as `aud` can be, and then any element will do.
fn has_claim(claims: Json, name: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
    let Some(claim) = claims.get(name) else { return false };
    let values = claim.elements().into_iter().flatten().chain([claim]);
    values.filter_map(Json::scalar).any(|text| is_wanted(&text))
}

/// Senders write a hash in any of these ways.
fn is_hash_of(text: &str, bytes: &[u8]) -> bool {
    let hash = digest::sha256(&[bytes]);
    let mut readings =
        [Encoding::Hex, Encoding::Base64, Base64Url].into_iter().filter_map(|it| it.decode(text));
    readings.any(|reading| reading == hash)
}

fn check_lifetime(claims: Json, now_ms: i64) -> Result<(), Refusal> {
    let time = |name| {
        let read = |claim: Json| TimeFormat::Seconds.parse(&claim.scalar()?);
        claims.get(name).map(|claim| read(claim).ok_or(Refusal::BadTimestamp)).transpose()
    };
    let has_expired = time("exp")?.is_some_and(|ms| ms < now_ms - LEEWAY_MS);
    let is_early = time("nbf")?.is_some_and(|ms| ms > now_ms + LEEWAY_MS);
    if has_expired || is_early { Err(Refusal::StaleTimestamp) } else { Ok(()) }
}
