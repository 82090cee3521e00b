//! Key sets, certificates, tokens, wrappings and the names of keys. The input is a byte that chooses
//! what the rest is taken for. It is encoded here, since mutation seldom gets through base64.
#![no_main]

use std::sync::LazyLock;

use data_encoding::{BASE64, BASE64URL_NOPAD};
use hookwait::base::digest::{self, Hash};
use hookwait::event::Json;
use hookwait::source::{Source, Unverified, Verified, keys_in};
use hookwait_fuzz::sources::{NOW_MS, Request, public_keys};
use serde_json::{Value, json};

const SECRET: &str = "secret";
const FOLDER: &str = "https://sns.us-east-1.amazonaws.com/";

fn source(config: Value) -> Source {
    Source::parse(&config).unwrap()
}

static APPLE: LazyLock<Source> =
    LazyLock::new(|| source(json!({ "preset": "app-store", "bundleId": "a" })));
static SNS: LazyLock<Source> = LazyLock::new(|| {
    source(json!({ "preset": "amazon-sns", "topicArn": "arn:aws:sns:us-east-1:1:a" }))
});
static TOKENS: LazyLock<Source> = LazyLock::new(|| {
    source(json!({
        "scheme": "jwt", "token": { "from": "body", "path": "signedPayload" },
        "algorithms": ["HS256"], "claims": { "a": ["a", 1] },
        "wrapped": [{ "path": "b", "format": "base64" }, { "path": "b.a", "format": "jwt" }],
    }))
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [choice, bytes @ ..] = input else { return };
    match choice % 7 {
        0 => drop(keys_in(bytes, NOW_MS)),
        1 => drop(keys_in(BASE64.encode(bytes).as_bytes(), NOW_MS)),
        2 => {
            let certificate = BASE64.encode(bytes);
            let header = json!({ "alg": "ES256", "x5c": [certificate, certificate] });
            let request = with_token(header.to_string().as_bytes(), b"{}");
            assert!(APPLE.verify(&unverified(&request), &public_keys(), NOW_MS).is_err());
        }
        3 => check_events(with_token(bytes, br#"{"a":1}"#)),
        4 => check_events(with_token(br#"{"alg":"HS256"}"#, bytes)),
        5 => {
            let claims = json!({ "a": 1, "b": BASE64.encode(bytes) });
            check_events(with_token(br#"{"alg":"HS256"}"#, claims.to_string().as_bytes()));
        }
        _ => check_fetch(&format!("{FOLDER}{}", String::from_utf8_lossy(bytes))),
    }
});

fn with_token(header: &[u8], claims: &[u8]) -> Request {
    let signed = [header, claims].map(|part| BASE64URL_NOPAD.encode(part)).join(".");
    let mac = digest::hmac(Hash::Sha256, SECRET.as_bytes(), &[signed.as_bytes()]);
    let token = format!("{signed}.{}", BASE64URL_NOPAD.encode(&mac));
    Request::read(json!({ "signedPayload": token }).to_string().as_bytes())
}

fn unverified(Request { method, url, headers, body }: &Request) -> Unverified<'_> {
    Unverified { method, url, headers, body }
}

fn check_events(request: Request) {
    let keys = [TOKENS.key(SECRET).unwrap()];
    if let Ok(Verified::Events(arrival)) = TOKENS.verify(&unverified(&request), &keys, NOW_MS) {
        let event = Json::parse(&arrival.events[0].json).unwrap();
        assert!(event.get("a").is_some(), "the event is not the claims: {}", event.text());
    }
}

/// Whatever is fetched is a file directly in the folder, as a URL parser reads it.
fn check_fetch(named: &str) {
    let request = Request::read(json!({ "SigningCertURL": named }).to_string().as_bytes());
    if let Ok(fetch) = SNS.key_request(&unverified(&request), &[]) {
        let url = url::Url::parse(&fetch.url).unwrap();
        assert_eq!(url.join(".").unwrap().as_str(), FOLDER, "{named}");
        assert!(url.as_str() == named && url.query().is_none(), "{named}");
    }
}
