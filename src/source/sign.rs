//! Test events, signed as a source's sender would sign them.

use serde::Serialize;

use super::request::edit::{self, quote};
use super::request::{Body, Field, List, Scope, Unverified, form};
use super::scheme::{
    Algorithm, Carrier, Encoding, Proof, Signature, TimeFormat, Timestamp, Token, netlify, twilio,
};
use super::verify::Source;
use crate::base::digest::{self, Hash};
use crate::base::http::Headers;
use crate::event::Json;

const NEEDS_PRIVATE_KEY: &str =
    "this source is verified with a public key, and only the sender holds the private key";

/// A test event, ready to be sent with POST.
#[derive(Debug, Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct SignedRequest {
    /// Where to send it, with any query parameter that the proof needs.
    pub url: String,
    /// The caller's headers and the proof's, by lower-case name.
    pub headers: Headers,
    /// The caller's body, with the proof in it if that is where the sender puts it.
    pub body: String,
}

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
        if self.key_set_url.is_some() {
            return Err(NEEDS_PRIVATE_KEY.to_owned());
        }
        let secret = secret.trim();
        let key = self.key(secret)?;
        let signer =
            Signer { mac_key: key.mac_key().ok_or(NEEDS_PRIVATE_KEY)?, now_ms, message_id };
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
            Some(Proof::Netlify) => {
                let token = netlify::token(signer.mac_key, body.as_bytes());
                request.set_header(netlify::SIGNATURE_HEADER, token);
            }
            Some(Proof::UrlAlone) | None => {}
        }
        Ok(request)
    }
}

impl Signer<'_> {
    fn sign(&self, signature: &Signature, request: &mut SignedRequest) -> Result<(), String> {
        let Algorithm::Hmac(hash) = signature.algorithm else {
            return Err(NEEDS_PRIVATE_KEY.into());
        };
        let items = self.fill_in(signature, request)?;
        let mut items: Vec<_> = items.iter().map(|(name, value)| (*name, value.as_str())).collect();

        let unverified = request.unverified();
        let body = Body::new(&unverified, None);
        let scope = Scope { request: &unverified, event: body.json().ok(), items: &items };
        let pieces = signature.pieces(&scope, unverified.url);
        let message: Vec<&[u8]> = pieces.iter().map(AsRef::as_ref).collect();
        let mac = signature.encoding.encode(&digest::hmac(hash, self.mac_key, &message));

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
        }
        Ok(())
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

impl SignedRequest {
    fn new(url: &str, headers: &Headers, body: &str) -> Self {
        let lower_case = |(name, value): (&String, &String)| (name.to_lowercase(), value.clone());
        let mut headers: Headers = headers.iter().map(lower_case).collect();
        let content_type = match Json::parse(body) {
            Ok(_) => "application/json",
            Err(_) if body.contains('=') && !body.trim().contains(' ') => form::URL_ENCODED,
            Err(_) => "text/plain",
        };
        headers.entry("content-type".to_owned()).or_insert_with(|| content_type.to_owned());
        Self { url: url.to_owned(), headers, body: body.to_owned() }
    }

    fn unverified(&self) -> Unverified<'_> {
        let Self { url, headers, body } = self;
        Unverified { method: "POST", url, headers, body: body.as_bytes() }
    }

    fn elements(&self, list: &List) -> Option<Vec<Json<'_>>> {
        list.elements(Json::parse(&self.body).ok()?).ok()?
    }

    fn show(&mut self, token: &Token, secret: &str) -> Result<(), String> {
        match token {
            Token::Header(name) => self.set_header(name, secret),
            Token::AnyHeader => self.set_header("x-webhook-secret", secret),
            Token::Bearer => self.set_header("authorization", format!("Bearer {secret}")),
            Token::Basic => {
                let pair = Encoding::Base64.encode(format!("hookwait:{secret}").as_bytes());
                self.set_header("authorization", format!("Basic {pair}"));
            }
            Token::Query(name) => self.set_in_query(name, secret),
            Token::Event(path) => self.set_in_event(path, &quote(secret))?,
        }
        Ok(())
    }

    fn set_header(&mut self, name: &str, value: impl Into<String>) {
        self.headers.insert(name.to_owned(), value.into());
    }

    fn default_header(&mut self, field: &Field, value: &str) {
        if let Field::Header(names) = field
            && field.read(&Scope::new(&self.unverified(), None)).is_none()
        {
            self.set_header(first(names), value);
        }
    }

    fn default_in_event(&mut self, field: &Field, value: &str) -> Result<(), String> {
        let event = Json::parse(&self.body).ok();
        if field.is_in_event() && field.read(&Scope::new(&self.unverified(), event)).is_none() {
            self.set_in_event(field.name(), &quote(value))?;
        }
        Ok(())
    }

    /// Other parameters keep their spelling, which a signature may cover.
    fn set_in_query(&mut self, name: &str, value: &str) {
        let (path, query) = self.url.split_once('?').unwrap_or((&self.url, ""));
        let is_other =
            |pair: &&str| !pair.is_empty() && form::field(pair.as_bytes(), name).is_none();
        let others = query.split('&').filter(is_other).collect::<Vec<_>>().join("&");
        let query =
            form_urlencoded::Serializer::for_suffix(others, 0).append_pair(name, value).finish();
        self.url = format!("{path}?{query}");
    }

    fn set_in_event(&mut self, path: &str, json: &str) -> Result<(), String> {
        let object = Json::parse(&self.body).ok().filter(|event| event.members().is_some());
        let object = object.ok_or(format!("the body must be a JSON object, to hold `{path}`"))?;
        self.body = edit::with_path(object, path, Some(json));
        Ok(())
    }

    /// Keeps the JSON type of a time that is already there, and adds none that may be left out.
    fn set_time_in_event(&mut self, timestamp: &Timestamp, time: String) -> Result<(), String> {
        let path = timestamp.field.name();
        let old = Json::parse(&self.body).ok().and_then(|event| event.at(path));
        if old.is_none() && !timestamp.required {
            return Ok(());
        }
        let is_number = !matches!(timestamp.format, TimeFormat::Iso8601 | TimeFormat::HttpDate)
            && old.and_then(Json::as_str).is_none();
        self.set_in_event(path, &if is_number { time } else { quote(&time) })
    }
}

fn first(names: &[String]) -> &str {
    names.first().map_or("", String::as_str)
}
