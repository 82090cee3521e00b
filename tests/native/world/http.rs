//! Requests as callers and providers write them, and the replies that they read.

use data_encoding::HEXLOWER;
use hmac::{Hmac, KeyInit, Mac};
use hookwait::base::http::{Headers, Response};
use serde_json::Value;
use sha2::Sha256;

use super::{API_KEY, ORIGIN};

#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Headers,
    pub body: Vec<u8>,
    /// Whom Cloudflare Access says that it comes from.
    pub visitor: Option<String>,
    /// Each number is an isolate with its own caches.
    pub isolate: usize,
    /// Names it to the witness.
    pub label: usize,
}

impl Request {
    /// `url` may be only a path.
    pub fn new(method: &str, url: &str, body: impl Into<Vec<u8>>) -> Self {
        let origin = if url.starts_with('/') { ORIGIN } else { "" };
        Self {
            method: method.to_owned(),
            url: format!("{origin}{url}"),
            headers: Headers::from([("content-type".into(), "application/json".into())]),
            body: body.into(),
            visitor: None,
            isolate: 0,
            label: 0,
        }
    }

    /// `path` is under the API's prefix. A null `body` is left out.
    pub fn api(method: &str, path: &str, body: &Value) -> Self {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        Self::new(method, &format!("/api/v1/webhooks{path}"), body).with_key(API_KEY)
    }

    /// Signed as Stripe documents it, with none of the product's code.
    pub fn stripe(url: &str, secret: &str, body: &str, now_ms: i64) -> Self {
        let timestamp = now_ms / 1_000;
        let mac = hmac_sha256(secret.as_bytes(), &format!("{timestamp}.{body}"));
        let signature = format!("t={timestamp},v1={}", HEXLOWER.encode(&mac));
        Self::new("POST", url, body).with_header("stripe-signature", &signature)
    }

    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers.insert(name.to_ascii_lowercase(), value.to_owned());
        self
    }

    pub fn with_key(self, key: &str) -> Self {
        self.with_header("authorization", &format!("Bearer {key}"))
    }

    pub fn through_isolate(self, isolate: usize) -> Self {
        Self { isolate, ..self }
    }
}

pub fn hmac_sha256(key: &[u8], text: &str) -> Vec<u8> {
    let mac = Hmac::<Sha256>::new_from_slice(key).unwrap().chain_update(text);
    mac.finalize().into_bytes().to_vec()
}

#[derive(Debug, Clone)]
pub struct Reply {
    pub status: u16,
    pub headers: Headers,
    pub text: String,
    /// Null if the text is not JSON.
    pub body: Value,
}

impl Reply {
    /// The body of what must be a 200.
    #[track_caller]
    pub fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text);
        self.body
    }
}

impl From<Response> for Reply {
    fn from(Response { status, headers, body }: Response) -> Self {
        Self {
            status,
            headers: headers.into_iter().map(|(name, value)| (name.into_owned(), value)).collect(),
            body: serde_json::from_slice(&body).unwrap_or_default(),
            text: String::from_utf8(body).unwrap(),
        }
    }
}
