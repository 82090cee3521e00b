//! The less usual ways to write a signature header and its time, and to read a secret.

use data_encoding::BASE64;

use super::*;

/// A source that signs `<t>.<body>`, with this `signature` and more fields of its `timestamp`.
fn timed(signature: Value, mut timestamp: Value) -> Value {
    timestamp["source"] = json!({"from": "signatureField", "field": "t"});
    timestamp["toleranceSeconds"] = json!(300);
    let template = json!({"template": "{timestamp}.{body}"});
    custom(json!({"signature": signature, "timestamp": timestamp, "signingString": template}))
}

fn after_time(separator: &str, timestamp: Value) -> Endpoint {
    endpoint(timed(json!({"itemSeparator": separator, "firstField": "t"}), timestamp))
}

fn mac_at(time: impl std::fmt::Display) -> String {
    hex_mac(format!("{time}.{{}}"))
}

fn showing(header: String) -> Request {
    post("{}").header("x-sig", header)
}

#[test]
fn a_time_may_come_first_with_no_name() {
    let (receiver, now) = (after_time(".", json!({})), NOW_MS / 1000);
    let refusal = |header| receiver.refusal(&showing(header));
    assert_eq!(refusal(format!("{now}.{}", mac_at(now))), None);
    assert_eq!(refusal(format!("{now}.{}.{}", hex_mac("old"), mac_at(now))), None);
    assert_eq!(refusal(format!("{now}.{}", mac_at(now - 1))), Some(Refusal::SignatureMismatch));
    assert_eq!(refusal(format!("1.{}", mac_at(1))), Some(Refusal::StaleTimestamp));
    assert_eq!(refusal(mac_at("")), Some(Refusal::MissingSignature));
    assert_eq!(receiver.signed(post("{}")).headers["x-sig"], format!("{now}.{}", mac_at(now)));
}

#[test]
fn a_header_may_hold_a_list_for_each_key() {
    let layout =
        json!({"itemSeparator": ",", "groupSeparator": " ", "fieldSeparator": "=", "field": "v1"});
    let (receiver, now) = (endpoint(timed(layout, json!({}))), NOW_MS / 1000);
    let [ours, other] = [mac_at(now), hex_mac("old")].map(|mac| format!("t={now},v1={mac}"));
    for header in [ours.clone(), format!("{ours} {other}"), format!("{other} {ours}")] {
        assert_eq!(receiver.refusal(&showing(header)), None);
    }
    // A fresh time in another list does not renew an old signature.
    let stale = format!("t=1,v1={} {other}", mac_at(1));
    assert_eq!(receiver.refusal(&showing(stale)), Some(Refusal::StaleTimestamp));
}

#[test]
fn a_time_may_be_in_either_unit_or_name_no_zone() {
    let refusal = |timestamp, time: &str| {
        after_time(",", timestamp).refusal(&showing(format!("{time},{}", mac_at(time))))
    };
    let either = |time: i64| refusal(json!({"unit": "either"}), &time.to_string());
    assert_eq!([NOW_MS, NOW_MS / 1000].map(either), [None; 2]);
    let old = [NOW_MS - 301_000, NOW_MS / 1000 - 301];
    assert_eq!(old.map(either), [Some(Refusal::StaleTimestamp); 2]);

    let iso = |time| refusal(json!({"format": "iso8601"}), time);
    assert_eq!(iso("2027-01-15T08:00:00.123456"), None);
    assert_eq!(iso("2027-01-15T09:00:00"), Some(Refusal::StaleTimestamp));
}

#[test]
fn a_layout_that_could_never_verify_is_refused() {
    for (layout, field) in [
        (json!({"firstField": "t"}), "source.signature.firstField"),
        (json!({"itemSeparator": ",", "groupSeparator": "a"}), "source.signature.groupSeparator"),
        (json!({"itemSeparator": ",", "firstField": "time"}), "source.timestamp.source.field"),
    ] {
        let error = Source::parse(&timed(layout, json!({}))).err().unwrap();
        assert!(error.starts_with(field), "{error}");
    }
}

const WHSEC: &str = "whsec_c2VjcmV0LWZvci10ZXN0cw==";

fn standard_request(key: &[u8]) -> Request {
    let time = NOW_MS / 1000;
    let mac = digest::hmac(Hash::Sha256, key, &[format!("m1.{time}.{{}}").as_bytes()]);
    let signed = post("{}").header("webhook-signature", format!("v1,{}", BASE64.encode(&mac)));
    signed.header("webhook-id", "m1").header("webhook-timestamp", time)
}

#[test]
fn a_standard_signature_made_with_the_secrets_text_is_refused_with_advice_that_works() {
    let request = standard_request(WHSEC.as_bytes());
    for name in ["standard-webhooks", "svix", "openai"] {
        let receiver = endpoint(name).secrets(&[WHSEC]);
        assert_eq!(receiver.refusal(&request), Some(Refusal::SecretNotDecoded));
        let forged = standard_request(b"another");
        assert_eq!(receiver.refusal(&forged), Some(Refusal::SignatureMismatch));
    }
    let advised = endpoint("standard-webhooks").secrets(&[&BASE64.encode(WHSEC.as_bytes())]);
    assert_eq!(advised.refusal(&request), None);
}

#[test]
fn polar_signs_with_the_text_of_an_old_secret_and_decodes_a_new_one() {
    let refusal =
        |secret, key| endpoint("polar").secrets(&[secret]).refusal(&standard_request(key));
    assert_eq!(refusal(WHSEC, WHSEC.as_bytes()), None);
    assert_eq!(refusal(WHSEC, b"secret-for-tests"), None);
    assert_eq!(refusal("polar_whs_1", b"polar_whs_1"), None);
    assert_eq!(refusal("whsec_", b""), Some(Refusal::SignatureMismatch));
    assert_eq!(refusal(WHSEC, b"another"), Some(Refusal::SignatureMismatch));
}
