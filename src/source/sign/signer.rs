//! Making each kind of proof with a secret.

use super::request::{SignedRequest, first};
use crate::base::digest::{self, Hash};
use crate::base::http::Headers;
use crate::event::Json;
use crate::source::request::edit::quote;
use crate::source::request::{Body, Field, List, Scope, Wrapping};
use crate::source::scheme::{Carrier, Encoding, Jwt, KeyFormat, Proof, Signature, twilio};
use crate::source::verify::{Pin, Source};

const NEEDS_PRIVATE_KEY: &str =
    "this source is verified with a public key, and only the sender holds the private key";

struct Signer<'a> {
    mac_key: &'a [u8],
    now_ms: i64,
    message_id: &'a str,
}

impl Source {
    /// A POST that this source verifies with `secret`. `headers` are kept, but for the proof's own.
    pub fn sign(
        &self,
        secret: &str,
        url: &str,
        headers: &Headers,
        body: &str,
        now_ms: i64,
        message_id: &str,
    ) -> Result<SignedRequest, String> {
        if self.is_approval() {
            return Err("An approval takes no events. Open its waiter's url and answer it.".into());
        }
        let mut request = SignedRequest::new(url, headers, body);
        for field in &self.identity.id {
            request.default_header(field, message_id);
        }
        if self.own_urls_only() {
            return Ok(request);
        }
        if self.has_published_keys()
            || matches!(self.key_format, KeyFormat::RootCertificate | KeyFormat::Public(..))
        {
            return Err(NEEDS_PRIVATE_KEY.to_owned());
        }
        let secret = secret.trim();
        let key = self.key(secret)?;
        let signer =
            Signer { mac_key: key.mac_key().ok_or(NEEDS_PRIVATE_KEY)?, now_ms, message_id };
        self.fill_in_pins(&mut request)?;
        if let Some(envelope) = self.envelope.as_ref().filter(|it| it.format == Wrapping::Base64) {
            request.wrap(envelope);
        }
        let fits = |proof: &&Proof| match proof {
            Proof::EachElement(list, _) => request.elements(list).is_some(),
            _ => true,
        };
        match self.proofs.iter().find(fits) {
            Some(Proof::Signature(signature)) => {
                // An id in the body is the user's to give, unless it is signed by name, as Mailgun's is.
                for id in signature.fields().filter(|field| self.identity.id.contains(field)) {
                    request.default_in_event(id, message_id)?;
                }
                signer.sign(signature, &mut request)?;
            }
            Some(Proof::EachElement(list, signature)) => {
                signer.sign_each(list, signature, &mut request)?;
            }
            Some(Proof::Token(token)) => request.show(token, secret)?,
            Some(Proof::Twilio) => signer.sign_as_twilio(&mut request)?,
            Some(Proof::Jwt(jwt)) => signer.issue(jwt, &mut request)?,
            Some(Proof::UrlAlone) | None => {}
        }
        Ok(request)
    }

    /// Gives a request what the source requires of it, unless the caller gave another value. A
    /// URL's token is a stored secret, and so is the caller's to give.
    fn fill_in_pins(&self, request: &mut SignedRequest) -> Result<(), String> {
        for pin in &self.pins {
            let (field, value) = match pin {
                Pin::OneOf(field, values) => (field, values.first().cloned()),
                Pin::Repeats { field, signed } => (signed, request.read(field)),
                Pin::OneLine(_) => continue,
            };
            if let Some(value) = value.filter(|_| request.read(field).is_none()) {
                request.set(field, &value)?;
            }
        }
        Ok(())
    }
}

impl Signer<'_> {
    fn sign(&self, signature: &Signature, request: &mut SignedRequest) -> Result<(), String> {
        let items = self.fill_in(signature, request)?;
        let mut items: Vec<_> = items.iter().map(|(name, value)| (*name, value.as_str())).collect();

        let unverified = request.unverified();
        let body = Body::new(&unverified, None);
        let scope = Scope { request: &unverified, event: body.json().ok(), items: &items };
        let pieces = signature.pieces(&scope, unverified.url);
        let message: Vec<&[u8]> = pieces.iter().map(AsRef::as_ref).collect();
        let mac = signature.algorithm.mac(self.mac_key, &message).ok_or(NEEDS_PRIVATE_KEY)?;
        let mac = signature.encoding.encode(&mac);

        let text = match &signature.layout.label {
            None => items.iter().map(|(_, value)| (*value).to_owned()).chain([mac]).collect(),
            Some(label) => {
                items.push((&label.name, &mac));
                let named = |(name, value): &(&str, &str)| [*name, *value].join(&label.separator);
                items.iter().map(named).collect::<Vec<_>>()
            }
        }
        .join(signature.layout.item_separator.as_deref().unwrap_or_default());
        match &signature.carrier {
            Carrier::Headers(names) => request.set_header(first(names), text),
            Carrier::Event(paths) => request.set_in_event(first(paths), &quote(&text))?,
            Carrier::Query(name) => request.set_in_query(name, &text),
        }
        Ok(())
    }

    fn issue(&self, jwt: &Jwt, request: &mut SignedRequest) -> Result<(), String> {
        let mut claims = Default::default();
        if jwt.place.is_in_event() {
            let problem = "the body must be a JSON object, to be the token's claims";
            claims = serde_json::from_str(&request.body).or(Err(problem))?;
            request.body = "{}".to_owned();
        }
        let token = jwt.issue(claims, &request.unverified(), self.mac_key, self.now_ms);
        let is_bearer = jwt.place.name() == "authorization";
        let token =
            [if is_bearer { "Bearer " } else { "" }, &token.ok_or(NEEDS_PRIVATE_KEY)?].concat();
        request.set(&jwt.place, &token)
    }

    /// Writes the time, and the ids that the message needs. Returns the signature header's items.
    fn fill_in<'s>(
        &self,
        signature: &'s Signature,
        request: &mut SignedRequest,
    ) -> Result<Vec<(&'s str, String)>, String> {
        let mut items = Vec::new();
        if let Some(timestamp) = &signature.timestamp {
            let time = timestamp.format.write(self.now_ms);
            match &timestamp.field {
                Field::Header(names) => request.set_header(first(names), time),
                Field::Query(name) => request.set_in_query(name, &time),
                Field::Item(name) => items.push((name.as_str(), time)),
                Field::Event(_) => request.set_time_in_event(timestamp, time)?,
            }
        }
        for field in signature.fields() {
            request.default_header(field, self.message_id);
            if let Field::Item(name) = field
                && items.iter().all(|(item, _)| item != name)
            {
                items.push((name, self.message_id.to_owned()));
            }
        }
        Ok(items)
    }

    fn sign_each(
        &self,
        list: &List,
        signature: &Signature,
        request: &mut SignedRequest,
    ) -> Result<(), String> {
        let mut signed = Vec::new();
        for element in request.elements(list).unwrap_or_default() {
            let mut alone = SignedRequest::new(&request.url, &Headers::new(), element.text());
            self.sign(signature, &mut alone)?;
            signed.push(match list.wrapper {
                Some(key) => format!("{{{}:{}}}", quote(key), alone.body),
                None => alone.body,
            });
        }
        let array = format!("[{}]", signed.join(","));
        request.set_in_event(list.path.as_deref().unwrap_or_default(), &array)
    }

    fn sign_as_twilio(&self, request: &mut SignedRequest) -> Result<(), String> {
        if Json::parse(&request.body).is_ok() {
            let hash = Encoding::Hex.encode(&digest::sha256(&[request.body.as_bytes()]));
            request.set_in_query(twilio::BODY_HASH_PARAMETER, &hash);
        }
        let fields = twilio::signed_fields(&request.unverified()).map_err(|it| it.message())?;
        let mac =
            digest::hmac(Hash::Sha1, self.mac_key, &[request.url.as_bytes(), fields.as_bytes()]);
        request.set_header(twilio::SIGNATURE_HEADER, Encoding::Base64.encode(&mac));
        Ok(())
    }
}
