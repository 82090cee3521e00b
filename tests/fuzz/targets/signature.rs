//! A signed request with one part damaged causes no panic, and never verifies under another key.
//! The input is five bytes that choose the source and the damage, a line to insert, and a request.
#![no_main]

use hookwait::source::Verified;
use hookwait_fuzz::sources::{NOW_MS, Request, endpoint};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [source, method, part, at, cut, rest @ ..] = input else { return };
    let (insert, rest) = rest.split_at(rest.iter().position(|byte| *byte == b'\n').unwrap_or(0));
    let endpoint = endpoint(*source);
    let request = Request::read(rest);
    let mut request = endpoint.sign(&request).unwrap_or_else(|| with_made_up_proofs(request));
    request.method = ["POST", "POST", "POST", "PUT", "GET", "HEAD"][usize::from(*method) % 6];

    let damage = |bytes: &[u8]| {
        let (before, after) = bytes.split_at(usize::from(*at).min(bytes.len()));
        [before, insert, after.get(usize::from(*cut)..).unwrap_or_default()].concat()
    };
    let part = usize::from(*part) % (request.headers.len() + 2);
    match request.headers.values_mut().chain([&mut request.url]).nth(part) {
        Some(text) => *text = String::from_utf8_lossy(&damage(text.as_bytes())).into_owned(),
        None => request.body = damage(&request.body),
    }

    let _ = endpoint.verify(&request, &endpoint.keys);
    if let Ok(Verified::Events(_)) = endpoint.verify(&request, &endpoint.other_keys) {
        assert!(endpoint.source.own_urls_only(), "{}: {request:?}", endpoint.source.name());
    }
});

/// Well-formed headers for the sources that only their provider can sign for.
fn with_made_up_proofs(mut request: Request) -> Request {
    let (now, hex) = ((NOW_MS / 1_000).to_string(), "01".repeat(64));
    let headers = [
        ("x-signature-ed25519", hex.as_str()),
        ("x-signature-timestamp", &now),
        ("x-fal-webhook-signature", &hex),
        ("x-fal-webhook-timestamp", &now),
        ("x-fal-webhook-request-id", "m1"),
        ("x-fal-webhook-user-id", "u"),
        ("x-twilio-email-event-webhook-signature", "MAYCAQECAQE="),
        ("x-twilio-email-event-webhook-timestamp", &now),
    ];
    request.headers.extend(headers.map(|(name, value)| (name.to_owned(), value.to_owned())));
    request
}
