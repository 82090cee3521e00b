//! A test event's request, and the edits that put a proof into it.

use std::borrow::Cow;

use serde::Serialize;

use crate::base::http::Headers;
use crate::event::Json;
use crate::source::request::edit::{self, quote};
use crate::source::request::{Field, List, Scope, Unverified, Wrapped, form};
use crate::source::scheme::{Encoding, TimeFormat, Timestamp, Token};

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

impl SignedRequest {
    pub(super) fn new(url: &str, headers: &Headers, body: &str) -> Self {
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

    pub(super) fn unverified(&self) -> Unverified<'_> {
        let Self { url, headers, body } = self;
        Unverified { method: "POST", url, headers, body: body.as_bytes() }
    }

    pub(super) fn elements(&self, list: &List) -> Option<Vec<Json<'_>>> {
        list.elements(Json::parse(&self.body).ok()?).ok()?
    }

    pub(super) fn show(&mut self, token: &Token, secret: &str) -> Result<(), String> {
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
            Token::EachElement(list, path) => {
                // A body that is no batch is taken for the one event of a batch.
                let given = self.elements(list).map(|it| it.into_iter().map(Json::text).collect());
                let mut shown = Vec::new();
                for text in given.unwrap_or(vec![self.body.as_str()]) {
                    let mut alone = Self::new(&self.url, &Headers::new(), text);
                    alone.set_in_event(path, &quote(secret))?;
                    shown.push(alone.body);
                }
                self.body = format!("[{}]", shown.join(","));
                if let Some(path) = &list.path {
                    self.body = edit::with_path(Json::trusted("{}"), path, Some(&self.body));
                }
            }
        }
        Ok(())
    }

    /// Puts the body in base64 at the envelope's place, unless it is such an envelope already.
    pub(super) fn wrap(&mut self, envelope: &Wrapped) {
        if self.read(&Field::Event(vec![envelope.path.clone()])).is_none() {
            let wrapping = quote(&Encoding::Base64.encode(self.body.as_bytes()));
            self.body = edit::with_path(Json::trusted("{}"), &envelope.path, Some(&wrapping));
            self.set_header("content-type", "application/json");
        }
    }

    pub(super) fn read(&self, field: &Field) -> Option<String> {
        let (request, event) = (self.unverified(), Json::parse(&self.body).ok());
        field.read(&Scope::new(&request, event)).map(Cow::into_owned)
    }

    pub(super) fn set(&mut self, field: &Field, value: &str) -> Result<(), String> {
        match field {
            Field::Header(_) => self.set_header(field.name(), value),
            Field::Query(name) => self.set_in_query(name, value),
            Field::Event(_) => self.set_in_event(field.name(), &quote(value))?,
            Field::Item(_) => {}
        }
        Ok(())
    }

    pub(super) fn set_header(&mut self, name: &str, value: impl Into<String>) {
        self.headers.insert(name.to_owned(), value.into());
    }

    pub(super) fn default_header(&mut self, field: &Field, value: &str) {
        if let Field::Header(names) = field
            && field.read(&Scope::new(&self.unverified(), None)).is_none()
        {
            self.set_header(first(names), value);
        }
    }

    pub(super) fn default_in_event(&mut self, field: &Field, value: &str) -> Result<(), String> {
        if field.is_in_event() && self.read(field).is_none() {
            self.set(field, value)?;
        }
        Ok(())
    }

    /// Other parameters keep their spelling, which a signature may cover.
    pub(super) fn set_in_query(&mut self, name: &str, value: &str) {
        let (path, query) = self.url.split_once('?').unwrap_or((&self.url, ""));
        let is_other =
            |pair: &&str| !pair.is_empty() && form::field(pair.as_bytes(), name).is_none();
        let others = query.split('&').filter(is_other).collect::<Vec<_>>().join("&");
        let query =
            form_urlencoded::Serializer::for_suffix(others, 0).append_pair(name, value).finish();
        self.url = format!("{path}?{query}");
    }

    pub(super) fn set_in_event(&mut self, path: &str, json: &str) -> Result<(), String> {
        let object = Json::parse(&self.body).ok().filter(|event| event.members().is_some());
        let object = object.ok_or(format!("the body must be a JSON object, to hold `{path}`"))?;
        self.body = edit::with_path(object, path, Some(json));
        Ok(())
    }

    /// Keeps the JSON type of a time that is already there, and adds none that may be left out.
    pub(super) fn set_time_in_event(
        &mut self,
        timestamp: &Timestamp,
        time: String,
    ) -> Result<(), String> {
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

pub fn first(names: &[String]) -> &str {
    names.first().map_or("", String::as_str)
}
