//! What holds for every preset.

use std::sync::LazyLock;

use hookwait::base::limits::{DAY_MS, HOUR_MS};
use hookwait::event::filter::Filter;
use hookwait::event::{EventView, Json, Webhook};
use hookwait::source::catalog::{self, PresetSummary};
use hookwait::source::event_type;

use super::*;

/// Only the provider can sign for it.
fn has_public_key(name: &str) -> bool {
    let source = ready(name).source;
    source.has_published_keys()
        || (source.needs_secret() && source.generate_secret(&[0; 32]).is_none())
}

fn can_sign(name: &str) -> bool {
    !has_public_key(name) && name != "approval"
}

/// A preset's config, with a value that any of its required options takes.
fn with_pins(name: &str) -> Value {
    static PRESETS: LazyLock<Vec<PresetSummary>> = LazyLock::new(|| catalog::entries().collect());
    let mut config = json!({ "preset": name });
    for option in &PRESETS.iter().find(|it| it.name == name).unwrap().required_options {
        config[option] = json!("arn:aws:sns:us-east-1:123456789012:orders");
    }
    config
}

/// With a secret that it made itself, if it can make one.
fn ready(name: &str) -> Endpoint {
    let receiver = endpoint(with_pins(name));
    let secret = receiver.source.generate_secret(&[0xfb; 32]);
    receiver.secrets(&Vec::from_iter(secret.as_deref()))
}

#[test]
fn names_are_sorted_and_each_finds_its_own_preset() {
    let names: Vec<_> = catalog::entries().map(|entry| entry.name).collect();
    assert!(names.is_sorted_by(|a, b| a < b), "{names:?}");
    assert!(names.iter().all(|name| ready(name).source.name() == *name));
}

#[test]
fn a_test_event_verifies_and_leaves_no_credential_behind() {
    for name in catalog::entries().map(|it| it.name).filter(|name| can_sign(name)) {
        let receiver = ready(name);
        let arrival = receiver.arrival(&receiver.signed(post(r#"{"order":1152921506151679042}"#)));
        assert!(arrival.events[0].json.contains(r#""order":1152921506151679042"#), "{name}");
        // All that `sign` adds besides credentials is a content type, an id and a time.
        let is_plain = |value: &String| value.len() < 30 && !receiver.secrets.contains(value);
        assert!(arrival.headers.values().all(is_plain), "{name}: {:?}", arrival.headers);
    }
}

#[test]
fn the_tolerance_covers_the_retries_and_the_duplicate_window_covers_both() {
    for entry in catalog::entries() {
        let name = entry.name;
        let retries_ms = entry.retries_ms.unwrap_or(0);
        let oldest_ms =
            if entry.signed_afresh { 0 } else { entry.retries_ms.unwrap_or(3 * DAY_MS) };
        assert!(entry.tolerance_ms.is_none_or(|it| it > oldest_ms), "{name}");
        let last_copy_ms = entry.tolerance_ms.unwrap_or(0).max(retries_ms + 1);
        assert!(entry.window_ms.is_none_or(|it| it >= last_copy_ms), "{name}");
        if !can_sign(name) {
            continue;
        }

        // The figures of the table are those that a request meets.
        let first = ready(name).signed(post(r#"{"order":1}"#));
        let retry = ready(name).at(NOW_MS + oldest_ms).event(&first);
        let is_covered = retry.dedupe_window_ms >= last_copy_ms;
        assert!(is_covered || retry.external_id.is_none() && retry.dedupe_window_ms == 0, "{name}");
    }
}

#[test]
fn a_tolerance_that_is_given_replaces_the_presets_and_duplicates_are_known_for_as_long() {
    let zoom = |seconds: i64| endpoint(json!({"preset": "zoom", "toleranceSeconds": seconds}));
    let request = endpoint("zoom").signed(post("{}"));
    assert_eq!(endpoint("zoom").at(NOW_MS + HOUR_MS).refusal(&request), None);
    assert_eq!(zoom(300).at(NOW_MS + HOUR_MS).refusal(&request), Some(Refusal::StaleTimestamp));
    assert_eq!(zoom(86_400).event(&request).dedupe_window_ms, DAY_MS);
    assert_eq!(zoom(i64::MAX).event(&request).dedupe_window_ms, 90 * DAY_MS);
}

#[test]
fn no_test_event_can_be_made_without_the_private_key() {
    let key = ed25519_dalek::SigningKey::from_bytes(&[1; 32]).verifying_key();
    let hex = data_encoding::HEXLOWER.encode(key.as_bytes());
    for name in catalog::entries().map(|it| it.name).filter(|it| has_public_key(it)) {
        let error = ready(name).source.sign(&hex, URL, &Headers::new(), "{}", NOW_MS, "m1");
        assert!(error.unwrap_err().contains("private key"));
    }
}

#[test]
fn keys_that_sign_for_every_customer_are_not_used_without_a_pin() {
    for entry in catalog::entries() {
        let is_shared = ready(entry.name).source.has_published_keys()
            || ["app-store", "wise"].contains(&entry.name);
        assert_eq!(!entry.required_options.is_empty(), is_shared, "{}", entry.name);
        for option in entry.required_options {
            for missing in [Value::Null, json!(""), json!(" , "), json!(7)] {
                let mut config = with_pins(entry.name);
                config[option] = missing;
                let error = Source::parse(&config).err().unwrap_or_default();
                assert!(error.starts_with(&format!("source.{option}: ")), "{config}: {error}");
            }
        }
    }
}

#[test]
fn only_unsigned_takes_a_request_with_no_proof() {
    for name in catalog::entries().map(|entry| entry.name) {
        for body in ["", "{}", "[]", r#"{"events":[],"notificationItems":[]}"#, "a=1"] {
            assert_eq!(
                ready(name).verify(&post(body)).is_ok(),
                name == "unsigned",
                "{name}: {body}"
            );
        }
    }
}

#[test]
fn no_mangled_request_panics_or_yields_broken_json() {
    let mut random = fastrand::Rng::with_seed(4);
    let sample = r#"{"entry":[{"changes":[{"value":{"statuses":[1,{}]}}]}],"events":[{"id":"é"}],"retryCount":1}"#;
    let mut mangle = |bytes: &[u8]| {
        let mut bytes = bytes.to_vec();
        bytes.insert(
            random.usize(..=bytes.len()),
            random.choice(*b"\"\\{}[],:=&.;% 1\xff").unwrap(),
        );
        bytes.remove(random.usize(..bytes.len()));
        String::from_utf8_lossy(&bytes).into_owned()
    };
    for name in catalog::entries().map(|it| it.name).filter(|it| !has_public_key(it)) {
        let receiver = ready(name);
        let secret = receiver.secrets.first().map_or("", String::as_str);
        for _ in 0..100 {
            let body = mangle(sample.as_bytes());
            let Ok(signed) = receiver.source.sign(secret, URL, &Headers::new(), &body, NOW_MS, "m")
            else {
                continue;
            };
            let mut request =
                Request { url: signed.url, headers: signed.headers, ..post(signed.body) };
            for text in receiver.texts(&request) {
                assert!(Json::parse(&text).is_ok(), "{name}: {body} gave {text}");
            }
            request.headers.values_mut().for_each(|value| *value = mangle(value.as_bytes()));
            receiver.verify(&request).ok();
        }
    }
}

/// A legacy notice, whose event is its text. A signer can be done long before the envelope is.
fn docusign_xml(signer: &str, envelope: &str) -> serde_json::Value {
    let signer = format!("<RecipientStatus><Status>{signer}</Status></RecipientStatus>");
    json!(format!("<EnvelopeStatus>{signer}{envelope}</EnvelopeStatus>"))
}

#[test]
fn progress_reports_are_told_from_final_ones() {
    let cases = [
        ("replicate", json!({"status": "starting"}), false),
        ("replicate", json!({"status": "processing"}), false),
        ("replicate", json!({"status": "succeeded"}), true),
        ("replicate", json!({"status": "failed"}), true),
        ("replicate", json!({"status": "canceled"}), true),
        ("twilio", json!({"MessageStatus": "queued"}), false),
        ("twilio", json!({"MessageStatus": "sent"}), false),
        ("twilio", json!({"MessageStatus": "delivered"}), true),
        ("twilio", json!({"MessageStatus": "undelivered"}), true),
        ("twilio", json!({"MessageStatus": "partially_delivered"}), true),
        ("twilio", json!({"CallStatus": "ringing"}), false),
        ("twilio", json!({"CallStatus": "in-progress"}), false),
        ("twilio", json!({"CallStatus": "in-progress", "Digits": "1"}), true),
        ("twilio", json!({"CallStatus": "no-answer"}), true),
        ("twilio", json!({"RecordingStatus": "in-progress", "RecordingUrl": "u"}), false),
        ("twilio", json!({"RecordingStatus": "completed"}), true),
        ("twilio", json!({"SmsStatus": "received", "Body": "yes"}), true),
        ("firecrawl", json!({"type": "crawl.page"}), false),
        ("firecrawl", json!({"type": "batch_scrape.completed"}), true),
        ("docusign", json!({"event": "recipient-completed"}), false),
        ("docusign", json!({"event": "envelope-declined"}), true),
        ("docusign", json!({"status": "sent", "envelopeId": "e"}), false),
        ("docusign", json!({"status": "completed", "envelopeId": "e"}), true),
        ("docusign", docusign_xml("Completed", "<Status>Sent</Status>"), false),
        ("docusign", docusign_xml("Completed", "<Completed>2026-01-02</Completed>"), true),
        ("docusign", docusign_xml("Declined", "<Status>Declined</Status>"), true),
        ("docusign", docusign_xml("Sent", "<Status>Voided</Status>"), true),
        ("apify", json!({"eventType": "ACTOR.RUN.CREATED"}), false),
        ("apify", json!({"eventType": "ACTOR.RUN.TIMED_OUT"}), true),
        ("apify", json!({"runId": "from a template"}), true),
        ("sinch", json!({"message_delivery_report": {"status": "QUEUED_ON_CHANNEL"}}), false),
        ("sinch", json!({"message_delivery_report": {"status": "FAILED"}}), true),
        ("telnyx", json!({"data": {"event_type": "message.sent"}}), false),
        ("telnyx", json!({"data": {"event_type": "message.finalized"}}), true),
        ("telnyx", json!({"data": {"event_type": "call.hangup"}}), true),
        ("retell", json!({"event": "call_started"}), false),
        ("retell", json!({"event": "call_ended"}), true),
        ("vapi", json!({"message": {"type": "status-update"}}), false),
        ("vapi", json!({"message": {"type": "end-of-call-report"}}), true),
    ];
    for (name, event, is_final) in &cases {
        let filter = Filter::parse(ready(name).source.final_status_filter().unwrap()).unwrap();
        let (text, headers) = (event.to_string(), Headers::new());
        let webhook =
            Webhook { id: "", source: name, delivery_id: "", tenant_id: None, external_ref: None };
        let view = EventView::new(Json::trusted(&text), &headers, webhook);
        assert_eq!(filter.check(&view).is_ok(), *is_final, "{name}: {event}");
    }
    let mut filtered = catalog::entries().filter(|entry| entry.final_status_filter.is_some());
    assert!(filtered.all(|entry| cases.iter().any(|(name, ..)| *name == entry.name)));
}

#[test]
fn a_test_event_replaces_the_query_parameter_that_it_needs() {
    let in_query = json!({"scheme": "url-secret", "placement": "query", "paramName": "key"});
    for receiver in [endpoint(in_query), endpoint("twilio")] {
        let signed = receiver.signed(post("{}").query("a=b%20c&key=old&bodySHA256=00"));
        assert!(signed.url.starts_with(&format!("{URL}?a=b%20c&")), "{}", signed.url);
        assert_eq!(receiver.refusal(&signed), None);
    }
}

#[test]
fn an_event_s_type_is_found_inside_its_envelope() {
    for event in [
        json!({"type": "event", "data": {"type": "it"}}),
        json!({"type": "event", "category": "it"}),
        json!({"type": "webhook_event", "trigger": "it"}),
        json!({"data": {"type": "event", "attributes": {"name": "it"}}}),
        json!({"event_type": {"id": "it"}}),
        json!({"type": "it", "data": {"type": "card"}}),
    ] {
        let found = event_type(&Headers::new(), Some(Json::trusted(&event.to_string())));
        assert_eq!(found.as_deref(), Some("it"), "{event}");
    }
}
