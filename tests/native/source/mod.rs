//! Sources, without a runtime. Each preset meets its provider's own signer in `tests/e2e`.

mod batches;
mod bodies;
mod client;
mod config;
mod docs;
mod duplicates;
mod handshakes;
mod layouts;
mod presets;
mod secrets;
mod signatures;
mod tokens;
mod urls;
mod vectors;
mod wrappings;

use hookwait::base::digest::{self, Hash};
use hookwait::base::http::{Headers, Response};
use hookwait::source::{Arrival, Event, Refusal, Source, Unverified, Verified};
use serde_json::{Value, json};

const NOW_MS: i64 = 1_800_000_000_000;
const URL: &str = "https://hooks.example.com/webhooks/v1/ingest/abc";
const SECRET: &str = "a-secret-for-tests";

#[derive(Clone)]
struct Request {
    method: &'static str,
    url: String,
    headers: Headers,
    body: Vec<u8>,
}

fn post(body: impl AsRef<[u8]>) -> Request {
    Request { method: "POST", url: URL.into(), headers: Headers::new(), body: body.as_ref().into() }
}

impl Request {
    fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.insert(name.into(), value.to_string());
        self
    }

    fn query(self, query: &str) -> Self {
        Self { url: format!("{}?{query}", self.url), ..self }
    }

    fn method(self, method: &'static str) -> Self {
        Self { method, ..self }
    }

    fn body(self, body: impl AsRef<[u8]>) -> Self {
        Self { body: body.as_ref().into(), ..self }
    }

    /// Adds the body's HMAC-SHA256 in hex, after `prefix`.
    fn signed_in(self, header: &str, prefix: &str) -> Self {
        let mac = hex_mac(&self.body);
        self.header(header, format!("{prefix}{mac}"))
    }
}

fn hex_mac(message: impl AsRef<[u8]>) -> String {
    let mac = digest::hmac(Hash::Sha256, SECRET.as_bytes(), &[message.as_ref()]);
    data_encoding::HEXLOWER.encode(&mac)
}

/// A source with its secrets, at a moment in time.
struct Endpoint {
    source: Source,
    secrets: Vec<String>,
    now_ms: i64,
}

fn endpoint(config: impl Into<Value>) -> Endpoint {
    let source = Source::parse(&config.into()).unwrap();
    let secrets = Vec::from_iter(source.needs_secret().then(|| SECRET.to_owned()));
    Endpoint { source, secrets, now_ms: NOW_MS }
}

/// A custom source that takes the body's HMAC in `x-sig`, but for `changes`.
fn custom(changes: Value) -> Value {
    let mut config = json!({
        "scheme": "hmac", "algorithm": "sha256", "encoding": "hex",
        "signatureHeader": "x-sig", "signingString": "raw",
    });
    config.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    config
}

impl Endpoint {
    fn secrets(self, secrets: &[&str]) -> Self {
        Self { secrets: secrets.iter().map(ToString::to_string).collect(), ..self }
    }

    fn at(self, now_ms: i64) -> Self {
        Self { now_ms, ..self }
    }

    fn verify(&self, request: &Request) -> Result<Verified, Refusal> {
        let keys: Vec<_> = self.secrets.iter().map(|it| self.source.key(it).unwrap()).collect();
        let Request { method, url, headers, body } = request;
        self.source.verify(&Unverified { method, url, headers, body }, &keys, self.now_ms)
    }

    fn refusal(&self, request: &Request) -> Option<Refusal> {
        self.verify(request).err()
    }

    #[track_caller]
    fn arrival(&self, request: &Request) -> Arrival {
        match self.verify(request).unwrap() {
            Verified::Events(arrival) => arrival,
            _ => panic!("not a delivery"),
        }
    }

    #[track_caller]
    fn event(&self, request: &Request) -> Event {
        let [event] = self.arrival(request).events.try_into().unwrap();
        event
    }

    #[track_caller]
    fn texts(&self, request: &Request) -> Vec<String> {
        self.arrival(request).events.into_iter().map(|event| event.json).collect()
    }

    #[track_caller]
    fn json(&self, request: &Request) -> Value {
        serde_json::from_str(&self.event(request).json).unwrap()
    }

    #[track_caller]
    fn handshake(&self, request: &Request) -> Response {
        match self.verify(request).unwrap() {
            Verified::Handshake(response) => response,
            _ => panic!("not a handshake"),
        }
    }

    #[track_caller]
    fn same_event(&self, first: &Request, second: &Request) -> bool {
        self.event(first).dedupe_key == self.event(second).dedupe_key
    }

    /// For tests of what follows verification. Tests of verification never sign this way.
    #[track_caller]
    fn signed(&self, request: Request) -> Request {
        let secret = self.secrets.first().map_or("", String::as_str);
        let body = str::from_utf8(&request.body).unwrap();
        let signed =
            self.source.sign(secret, &request.url, &request.headers, body, self.now_ms, "m1");
        let signed = signed.unwrap();
        Request { url: signed.url, headers: signed.headers, body: signed.body.into(), ..request }
    }
}

/// An `unsigned` source, for tests of what happens to any body.
fn any_source() -> Endpoint {
    endpoint("unsigned")
}

fn form(body: impl AsRef<[u8]>) -> Request {
    post(body).header("content-type", "application/x-www-form-urlencoded")
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn multipart(boundary: &str, fields: &[(&str, &str)]) -> Request {
    let part = |(name, value): &(&str, &str)| {
        format!(
            "--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n"
        )
    };
    let parts: String = fields.iter().map(part).collect();
    post(format!("{parts}--{boundary}--\r\n"))
        .header("content-type", format!("multipart/form-data; boundary={boundary}"))
}

fn text_of(response: &Response) -> &str {
    str::from_utf8(&response.body).unwrap()
}

fn adyen() -> Endpoint {
    endpoint("adyen").secrets(&[&"ab".repeat(32)])
}

/// A batch of payments with these references, not yet signed.
fn adyen_batch(references: &[&str]) -> Request {
    let item = |reference: &&str| {
        json!({"NotificationRequestItem": {
            "pspReference": "P1", "merchantAccountCode": "Shop", "merchantReference": reference,
            "amount": {"value": 1130, "currency": "EUR"}, "eventCode": "AUTHORISATION",
            "success": "true", "eventDate": "2027-01-15",
        }})
    };
    post(json!({"notificationItems": references.iter().map(item).collect::<Vec<_>>()}).to_string())
}

impl Request {
    /// Changes the body and leaves the signature.
    #[track_caller]
    fn replacing(&self, from: &str, to: &str) -> Self {
        let body = str::from_utf8(&self.body).unwrap();
        assert!(body.contains(from), "{body} has no {from}");
        self.clone().body(body.replacen(from, to, 1))
    }
}
