//! Whatever is behind a valid signature becomes valid JSON with no secret in it, or a refusal that
//! is about the body. The input is a byte for the source, a byte for the encoding, and a request.
#![no_main]

use std::io::Read;

use flate2::Compression;
use flate2::read::GzEncoder;
use hookwait::event::Json;
use hookwait::source::{Arrival, Refusal, Verified};
use hookwait_fuzz::sources::{Request, endpoint};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [source, encoding, rest @ ..] = input else { return };
    let endpoint = endpoint(*source);
    let unsigned = Request::read(rest);
    let Some(mut request) = endpoint.sign(&unsigned) else { return };
    let name = endpoint.source.name();

    // Only text can be signed. Other bytes get through where the proof does not cover the body.
    match encoding {
        0 => request.body = unsigned.body.clone(),
        1 => gzip(&mut request),
        _ => {}
    }
    match endpoint.verify(&request, &endpoint.keys) {
        Ok(Verified::Events(arrival)) => {
            check_events(&arrival, name);
            let holds_secret = |text: String| text.contains(&endpoint.secret);
            let was_sent = holds_secret(String::from_utf8_lossy(rest).into_owned());
            assert!(was_sent || !holds_secret(format!("{arrival:?}")), "{name}: {arrival:?}");
        }
        Err(refusal @ (Refusal::MissingSignature | Refusal::SignatureMismatch)) => {
            assert!(*encoding <= 1, "{name} refused its own signature, {refusal:?}: {request:?}");
        }
        _ => {}
    }
});

fn check_events(arrival: &Arrival, name: &str) {
    assert!(!arrival.events.is_empty(), "{name}");
    assert!(arrival.query.iter().all(|query| Json::parse(query).is_ok()), "{name}");
    for event in &arrival.events {
        assert!(Json::parse(&event.json).is_ok(), "{name}: {}", event.json);
        assert!(event.external_id.as_ref().is_none_or(|id| id.len() <= 256), "{name}");
    }
}

fn gzip(request: &mut Request) {
    let plain = std::mem::take(&mut request.body);
    GzEncoder::new(&plain[..], Compression::fast()).read_to_end(&mut request.body).unwrap();
    request.headers.insert("content-encoding".to_owned(), "gzip".to_owned());
}
