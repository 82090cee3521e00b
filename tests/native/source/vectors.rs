//! Signed examples that providers publish. They are theirs, so they are kept outside the project:
//! `HOOKWAIT_VECTORS` names a JSON array of `{provider, secret, url, headers, body, timestamp}`.

use std::collections::BTreeSet;
use std::io::Write;

use hookwait::source::catalog;
use serde::Deserialize;

use super::*;

#[derive(Deserialize)]
struct Vector {
    provider: String,
    secret: String,
    url: Option<String>,
    headers: Headers,
    body: String,
    timestamp: Option<i64>,
}

#[test]
fn published_examples_verify_and_altered_ones_do_not() {
    let Some(file) = std::env::var_os("HOOKWAIT_VECTORS").filter(|file| !file.is_empty()) else {
        // Not `eprintln!`, which the test runner hides when a test passes.
        writeln!(std::io::stderr(), "SKIPPED published examples: HOOKWAIT_VECTORS is not set")
            .unwrap();
        return;
    };
    let vectors: Vec<Vector> = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    vectors.iter().for_each(check);

    let checked: BTreeSet<_> = vectors.iter().map(Vector::preset).collect();
    for entry in catalog::entries().filter(|entry| entry.evidence == "published example") {
        assert!(checked.contains(entry.name), "{} claims an example and has none", entry.name);
    }
}

fn check(vector: &Vector) {
    let name = &vector.provider;
    let sent_ms = vector.timestamp.map_or(NOW_MS, |seconds| seconds * 1000);
    let receiver = |secret: &str, now_ms| endpoint(vector.preset()).secrets(&[secret]).at(now_ms);
    let request = vector.request();
    let genuine = receiver(&vector.secret, sent_ms);
    assert_eq!(genuine.refusal(&request), None, "{name}");

    let mismatch = Some(Refusal::SignatureMismatch);
    assert_eq!(genuine.refusal(&request.clone().body(vector.altered_body())), mismatch, "{name}");
    if let Some(other) = genuine.source.generate_secret(&[7; 32]) {
        assert_eq!(receiver(&other, sent_ms).refusal(&request), mismatch, "{name}");
    }
    if vector.timestamp.is_some() {
        let late = receiver(&vector.secret, sent_ms + 30 * hookwait::base::limits::DAY_MS);
        assert_eq!(late.refusal(&request), Some(Refusal::StaleTimestamp), "{name}");
    }
}

impl Vector {
    fn preset(&self) -> &str {
        self.provider.trim_end_matches("-v1a").trim_end_matches("-header")
    }

    fn request(&self) -> Request {
        let url = self.url.clone().unwrap_or(URL.into());
        Request { url, headers: self.headers.clone(), ..post(&self.body) }
    }

    /// Changed in a part that is signed.
    fn altered_body(&self) -> String {
        match self.provider.as_str() {
            "adyen" => self.body.replace("EUR", "USD"),
            "dropbox-sign" => self.body.replace("unknown_error", "signature_request_signed"),
            _ => format!("{}0", self.body),
        }
    }
}
