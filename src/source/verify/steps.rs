//! Verifying a request: authenticate it, decode it, check its pins, answer a handshake, then
//! split, redact and identify its events.
//!
//! Nothing is inflated or parsed before it is verified, unless the proof is inside the body or the
//! body is a small unsigned handshake.

use std::borrow::Cow;

use super::pin::{check_signed_query, check_url_token};
use super::redact;
use super::source::Source;
use super::url_extras::UrlExtras;
use super::verified::{Arrival, Event, Verified, WeakSignature};
use crate::event::Json;
use crate::source::request::{Body, Decoded, Origin, Refusal, Scope, Unverified, Wrapped};
use crate::source::scheme::{Encoding, Key, KeyFormat, Proof, Proven, check_any};

impl Source {
    /// Checks a request against `keys`, the newest first, and reads its events.
    pub fn verify(
        &self,
        request: &Unverified,
        keys: &[Key],
        now_ms: i64,
    ) -> Result<Verified, Refusal> {
        let unsigned = self.unsigned_handshakes.iter().find_map(|it| it.answer(request, keys));
        if let Some(outcome) = unsigned {
            return outcome;
        }
        if let Some(outcome) = self.answer_by_method(request) {
            return outcome.map(Verified::Handshake);
        }
        let body = Body::new(request, self.payload_field.as_deref());
        let proven = self.authenticate(&body, keys, now_ms)?;
        let mut decoded = if proven.as_form { body.into_form()? } else { body.into_decoded()? };
        let UrlExtras { query, identity } = self.url_extras(request, keys)?;
        check_signed_query(proven.proof, request, query.as_deref())?;
        if request.method == "GET" {
            decoded.text = query.clone().map_or("{}".into(), Cow::Owned);
        }
        if let Some(payload) = self.envelope.as_ref().and_then(|it| it.payload(decoded.json())) {
            decoded.replace_with(payload);
        }

        let scope = Scope::new(request, Some(decoded.json()));
        self.pins.iter().try_for_each(|pin| pin.check(&scope))?;
        let answer = self.handshakes.iter().find_map(|it| it.answer(&scope, proven.key));
        if let Some(handshake) = answer {
            return Ok(handshake);
        }

        let events = self.events(request, &mut decoded, identity.as_deref(), &proven, keys)?;
        if events.is_empty() {
            return Ok(Verified::Handshake(self.accepted(None)));
        }
        let headers = redact::headers(request.headers, keys, |name| self.removes_header(name));
        let weak_signature = self.weak_signature(&proven);
        // A list shows the hash in the place of a missing id, and does not read events.
        let is_implied = weak_signature.is_none()
            && events.iter().all(|it| it.is_whole_body && it.external_id.is_some());
        let body_hash = (!is_implied).then(|| decoded.body_hash.get());
        Ok(Verified::Events(Arrival { headers, query, body_hash, weak_signature, events }))
    }

    fn weak_signature(&self, proven: &Proven) -> Option<WeakSignature> {
        let key = Encoding::Base64.encode(&proven.weak_message?);
        let tolerance_ms = proven.proof.timestamp().and_then(|timestamp| timestamp.tolerance_ms);
        Some(WeakSignature {
            key,
            window_ms: self.identity.window_ms(true).max(tolerance_ms.unwrap_or(0)),
        })
    }

    fn authenticate<'a>(
        &'a self,
        body: &Body,
        keys: &'a [Key],
        now_ms: i64,
    ) -> Result<Proven<'a>, Refusal> {
        if let Some(token) = &self.url_token {
            check_url_token(body.request, token)?;
        }
        if keys.is_empty() && !self.own_urls_only() {
            return Err(Refusal::NoSecret);
        }
        check_any(&self.proofs, body, keys, now_ms)
            .map_err(|refusal| self.with_hint(refusal, body, keys, now_ms))
    }

    /// Some senders follow Standard Webhooks in all but decoding the secret.
    fn with_hint(&self, refusal: Refusal, body: &Body, keys: &[Key], now_ms: i64) -> Refusal {
        let decodes = matches!(self.key_format, KeyFormat::Standard | KeyFormat::StandardOrText);
        if refusal != Refusal::SignatureMismatch || !decodes {
            return refusal;
        }
        let undecoded: Vec<_> = keys.iter().filter_map(Key::undecoded).collect();
        check_any(&self.proofs, body, &undecoded, now_ms)
            .map_or(refusal, |_| Refusal::SecretNotDecoded)
    }

    fn events(
        &self,
        request: &Unverified,
        decoded: &mut Decoded,
        url_additions: Option<&str>,
        proven: &Proven,
        keys: &[Key],
    ) -> Result<Vec<Event>, Refusal> {
        let shows_id = !self.identity.id.iter().any(|id| redact::removes_field(&self.proofs, id));
        let event = |json: Cow<str>, origin: Origin| {
            let json = self.stored_form(json, keys);
            let scope = Scope::new(request, Some(Json::trusted(&json)));
            let known_as = self.identity.of(&scope, origin, proven);
            let key_at_url = known_as.key_at(url_additions);
            Event {
                is_whole_body: std::ptr::eq(json.as_bytes(), request.body),
                json: json.into_owned(),
                external_id: known_as.external_id.filter(|_| shows_id),
                dedupe_key: key_at_url.unwrap_or(known_as.key),
                key_without_query: key_at_url.and(Some(known_as.key)),
                dedupe_window_ms: known_as.window_ms,
            }
        };
        if let Some(batch) = &self.batch
            && let Some(elements) = batch.split(decoded.json())?
        {
            return Ok(elements.into_iter().map(|json| event(json, Origin::Element)).collect());
        }
        let (json, origin) = decoded.take_event();
        Ok(vec![event(json, origin)])
    }

    /// An event with its wrapped members opened, and without its credentials.
    fn stored_form<'a>(&self, json: Cow<'a, str>, keys: &[Key]) -> Cow<'a, str> {
        let open = |json: Cow<'a, str>, wrapped: &Wrapped| {
            wrapped.opened_in(Json::trusted(&json)).map_or(json, Cow::Owned)
        };
        let json = redact::event(&self.proofs, self.wrapped.iter().fold(json, open));
        let json = self.removed_members.iter().copied().fold(json, redact::without);
        let is_sent = self.proofs.iter().any(|proof| matches!(proof, Proof::Token(_)));
        let secrets = keys.iter().filter(|_| is_sent).filter_map(Key::text);
        redact::echoed_secrets(secrets.chain(self.url_token.as_deref()), json)
    }
}
