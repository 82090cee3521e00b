//! Every preset and some custom sources, each with keys, and requests read from fuzzed bytes.

use std::sync::LazyLock;

use hookwait::base::http::Headers;
use hookwait::source::{Key, Refusal, Source, Unverified, Verified, catalog, keys_in};
use serde_json::{Value, json};

pub const NOW_MS: i64 = 1_800_000_000_000;
const URL: &str = "https://hooks.example.com/webhooks/v1/ingest/abc";

/// A value that every option which names an account takes.
const PIN: &str = "arn:aws:sns:us-east-1:1:a";
const ED25519_KEY: &str = "WGZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmY";
const P256_KEY: &str = "MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEExYzpD2KgnRz7GnW6dfqPLdAUc\
                        aBoZ8WyzV7+WdSlC9ejHQSZPAYtIDGkgpTYjyLHhvCPdBL1KFYxqocPxsXSg==";

pub struct Endpoint {
    pub source: Source,
    /// Empty where there is none, or only the provider could sign.
    pub secret: String,
    pub keys: Vec<Key>,
    /// Keys that sign nothing.
    pub other_keys: Vec<Key>,
}

#[derive(Debug)]
pub struct Request {
    pub method: &'static str,
    pub url: String,
    pub headers: Headers,
    pub body: Vec<u8>,
}

pub fn endpoint(choice: u8) -> &'static Endpoint {
    static ENDPOINTS: LazyLock<Vec<Endpoint>> =
        LazyLock::new(|| configs().iter().map(Endpoint::new).collect());
    &ENDPOINTS[usize::from(choice) % ENDPOINTS.len()]
}

fn configs() -> Vec<Value> {
    let presets = catalog::entries().map(|entry| match entry.name {
        "whatsapp" => json!({ "preset": "whatsapp", "verifyToken": "a" }),
        name => {
            let pins = entry.required_options.iter().map(|option| (*option, PIN));
            Value::from_iter(pins.chain([("preset", name)]))
        }
    });
    let custom = [
        json!({ "scheme": "shared-secret", "placement": "body", "fieldName": "a.token" }),
        json!({ "scheme": "url-secret", "placement": "query", "paramName": "a", "batch": {} }),
        json!({
            "scheme": "shared-secret", "placement": "bearer", "batch": { "path": "a.b" },
            "idempotencyField": { "from": "body", "name": "b.@id" },
        }),
        json!({
            "scheme": "hmac", "algorithm": "sha512", "encoding": "base64",
            "signatureHeader": "x-sig", "signingString": "raw", "formPayload": { "field": "a" },
            "idempotencyField": { "from": "body", "name": "a" },
            "handshake": { "matchPath": "type", "matchValue": "a", "respondPath": "a" },
        }),
        json!({
            "scheme": "jwt", "token": { "from": "body", "path": "a.b" }, "algorithms": ["HS512"],
            "claims": { "aud": "a" }, "wrapped": [{ "path": "a", "format": "jwt" }],
        }),
        json!({
            "scheme": "digest", "algorithm": "sha1", "encoding": "base64url",
            "signatureQuery": "a", "signingString": "raw", "batch": {},
            "envelope": { "path": "a", "format": "base64" },
            "wrapped": [{ "path": "a.b", "format": "base64" }],
        }),
    ];
    presets.chain(custom).collect()
}

/// One of each kind that a preset checks with. Nobody here holds their private keys.
pub fn public_keys() -> Vec<Key> {
    let modulus = "_".repeat(172);
    let set = json!({ "keys": [
        { "crv": "Ed25519", "x": ED25519_KEY },
        { "publicKey": P256_KEY },
        { "kty": "RSA", "n": modulus, "e": "AQAB" },
    ]});
    keys_in(set.to_string().as_bytes(), NOW_MS).filter(|keys| keys.len() == 3).unwrap()
}

impl Endpoint {
    fn new(config: &Value) -> Self {
        let source = Source::parse(config).unwrap();
        let secret_from =
            |seed| source.generate_secret(&[seed; 32]).filter(|_| !source.has_published_keys());
        let keys_from = |seed| match secret_from(seed) {
            Some(secret) => vec![source.key(&secret).unwrap()],
            None if source.own_urls_only() => Vec::new(),
            None => public_keys(),
        };
        let (keys, other_keys) = (keys_from(0xA7), keys_from(0x3C));
        let secret = secret_from(0xA7).unwrap_or_default();
        Self { source, secret, keys, other_keys }
    }

    /// `None` where the source cannot sign, or not this body.
    pub fn sign(&self, request: &Request) -> Option<Request> {
        let Request { url, headers, body, .. } = request;
        let body = String::from_utf8_lossy(body);
        let signed = self.source.sign(&self.secret, url, headers, &body, NOW_MS, "m1").ok()?;
        let (url, headers, body) = (signed.url, signed.headers, signed.body.into());
        Some(Request { method: "POST", url, headers, body })
    }

    pub fn verify(&self, request: &Request, keys: &[Key]) -> Result<Verified, Refusal> {
        let Request { method, url, headers, body } = request;
        self.source.verify(&Unverified { method, url, headers, body }, keys, NOW_MS)
    }
}

impl Request {
    /// Reads lines of `name:value`, `?query` or `/path` up to a NUL, then the body. With no NUL, all
    /// is body.
    pub fn read(input: &[u8]) -> Self {
        let nul = input.iter().position(|byte| *byte == 0);
        let (head, body) = nul.map_or((&[][..], input), |at| (&input[..at], &input[at + 1..]));
        let head = String::from_utf8_lossy(head);
        let query = head.lines().find(|line| line.starts_with(['?', '/'])).unwrap_or_default();
        let headers = head.lines().filter_map(|line| line.split_once(':'));
        let headers = headers.map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()));
        Self {
            method: "POST",
            url: format!("{URL}{query}"),
            headers: headers.collect(),
            body: body.to_vec(),
        }
    }
}
