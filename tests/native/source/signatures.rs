//! The corners of each scheme, with signatures made here from their parts.

use data_encoding::BASE64;
use hookwait::base::limits::{HOUR_MS, SIGNATURE_CANDIDATES};

use super::*;

const MISMATCH: Option<Refusal> = Some(Refusal::SignatureMismatch);
const MISSING: Option<Refusal> = Some(Refusal::MissingSignature);
const STALE: Option<Refusal> = Some(Refusal::StaleTimestamp);
const NOW_SECONDS: i64 = NOW_MS / 1000;

fn base64_mac(hash: Hash, message: impl AsRef<[u8]>) -> String {
    BASE64.encode(&digest::hmac(hash, SECRET.as_bytes(), &[message.as_ref()]))
}

fn stripe(time: impl std::fmt::Display) -> Request {
    post("{}")
        .header("stripe-signature", format!("t={time},v1={}", hex_mac(format!("{time}.{{}}"))))
}

#[test]
fn time_is_bounded_both_ways_and_can_be_set() {
    let refusal = |offset: i64| endpoint("stripe").refusal(&stripe(NOW_SECONDS + offset));
    assert_eq!([-301, -300, 300, 301].map(refusal), [STALE, None, None, STALE]);
    let patient = endpoint(json!({"preset": "stripe", "toleranceSeconds": 600}));
    assert_eq!([600, 601].map(|age| patient.refusal(&stripe(NOW_SECONDS - age))), [None, STALE]);
}

#[test]
fn a_time_that_is_none_is_refused() {
    for time in ["", "soon", "NaN", "1e9", "99999999999999999999", "9223372036854775807"] {
        assert_eq!(
            endpoint("stripe").refusal(&stripe(time)),
            Some(Refusal::BadTimestamp),
            "{time}"
        );
    }
}

#[test]
fn a_second_timestamp_cannot_freshen_an_old_signature() {
    let old = &stripe(1).headers["stripe-signature"];
    let refusal =
        |header: String| endpoint("stripe").refusal(&post("{}").header("stripe-signature", header));
    assert_eq!(refusal(format!("t={NOW_SECONDS},{old}")), MISMATCH);
    assert_eq!(refusal(format!("{old},t={NOW_SECONDS}")), STALE);
}

#[test]
fn any_listed_signature_of_the_right_version_is_enough() {
    let mac = hex_mac("{}");
    let refusal = |header: String| {
        endpoint("pagerduty").refusal(&post("{}").header("x-pagerduty-signature", header))
    };
    assert_eq!(refusal(format!("v1=00,v1=zz, v1={},v2=00", mac.to_uppercase())), None);
    assert_eq!(refusal(format!("v0={mac}")), MISSING);
    assert_eq!(refusal("v1=".into()), MISMATCH);
    assert_eq!(refusal(format!("v1={}", &mac[..32])), MISMATCH);
    assert_eq!(refusal(format!("{}v1={mac}", "v1=00,".repeat(SIGNATURE_CANDIDATES))), MISMATCH);
}

#[test]
fn docusign_s_hundredth_key_verifies() {
    let wrong =
        |request: Request, key| request.header(&format!("x-docusign-signature-{key}"), "AAAA");
    let request = (1..100).fold(post("{}"), wrong);
    assert_eq!(endpoint("docusign").refusal(&request), MISMATCH);
    let request = request.header("x-docusign-signature-100", base64_mac(Hash::Sha256, "{}"));
    assert_eq!(endpoint("docusign").refusal(&request), None);
}

#[test]
fn linear_s_last_retry_verifies_with_its_first_time() {
    let sent = |age_ms: i64| {
        post(json!({"webhookTimestamp": NOW_MS - age_ms}).to_string())
            .signed_in("linear-signature", "")
    };
    assert_eq!(endpoint("linear").refusal(&sent(7 * HOUR_MS + 60_000)), None);
    assert_eq!(endpoint("linear").refusal(&sent(9 * HOUR_MS)), STALE);
}

#[test]
fn a_public_key_is_never_used_as_a_mac_key() {
    let public =
        BASE64.encode(ed25519_dalek::SigningKey::from_bytes(&[1; 32]).verifying_key().as_bytes());
    let forged = endpoint("svix").secrets(&[&format!("whsec_{public}")]).signed(post("{}"));
    assert_eq!(endpoint("svix").secrets(&[&format!("whpk_{public}")]).refusal(&forged), MISMATCH);
}

#[test]
fn hubspot_signs_the_url_with_or_without_its_escapes() {
    for query in ["to=a@b:c%20d", "to=a%40b%3Ac%20d"] {
        let mac = base64_mac(Hash::Sha256, format!("POST{URL}?{query}[]{NOW_MS}"));
        let request = post("[]")
            .header("x-hubspot-signature-v3", mac)
            .header("x-hubspot-request-timestamp", NOW_MS);
        assert_eq!(endpoint("hubspot").refusal(&request.clone().query("to=a%40b%3Ac%20d")), None);
        assert_eq!(endpoint("hubspot").refusal(&request.query("to=other")), MISMATCH);
    }
}

#[test]
fn twilio_s_signature_over_a_url_alone_takes_no_body() {
    let request = post("").header("x-twilio-signature", base64_mac(Hash::Sha1, URL));
    assert_eq!(endpoint("twilio").json(&request), json!({}));
    let with_json =
        request.body(r#"{"MessageStatus":"delivered"}"#).header("content-type", "application/json");
    assert_eq!(endpoint("twilio").refusal(&with_json), MISMATCH);
}

#[test]
fn what_twilio_signed_as_a_form_is_read_only_as_a_form() {
    // The `=` is not signed, so whoever holds this request could have put it there.
    let body = r#"{"a":"="}"#;
    let request = post(body)
        .header("x-twilio-signature", base64_mac(Hash::Sha1, format!(r#"{URL}{{"a":""}}"#)));
    assert_eq!(endpoint("twilio").json(&request), json!({r#"{"a":""#: r#""}"#}));
}

#[test]
fn twilio_s_url_is_tried_in_each_spelling() {
    for signed in [
        "hooks.example.com:8443/p?q=a%27b",
        "hooks.example.com/p?q=a%27b",
        "hooks.example.com/p?q=a'b",
    ] {
        let request = form("a=1")
            .header("x-twilio-signature", base64_mac(Hash::Sha1, format!("https://{signed}a1")));
        let at =
            |url: &str| endpoint("twilio").refusal(&Request { url: url.into(), ..request.clone() });
        assert_eq!(at("https://hooks.example.com:8443/p?q=a%27b"), None, "{signed}");
        assert_eq!(at("https://hooks.example.com:8443/other?q=a%27b"), MISMATCH);
    }
}

#[test]
fn netlify_s_token_must_be_signed_and_be_netlify_s() {
    let encode = |bytes: &[u8]| data_encoding::BASE64URL_NOPAD.encode(bytes);
    let unsigned = |algorithm, issuer| {
        let hash = data_encoding::HEXLOWER.encode(&digest::sha256(&[b"{}"]));
        let parts = [json!({"alg": algorithm}), json!({"iss": issuer, "sha256": hash})];
        parts.map(|part| encode(part.to_string().as_bytes())).join(".")
    };
    let signed = |text: String| {
        let mac = digest::hmac(Hash::Sha256, SECRET.as_bytes(), &[text.as_bytes()]);
        format!("{text}.{}", encode(&mac))
    };
    let refusal =
        |token| endpoint("netlify").refusal(&post("{}").header("x-webhook-signature", token));
    assert_eq!(refusal(signed(unsigned("HS256", "netlify"))), None);
    assert_eq!(refusal(signed(unsigned("HS256", "other"))), Some(Refusal::WrongAccount));
    assert_eq!(refusal(unsigned("none", "netlify") + "."), MISMATCH);
}

#[test]
fn a_custom_template_reads_every_kind_of_value() {
    let receiver = endpoint(custom(json!({
        "signatureHeader": "X-Sig", "additionalSignatureHeaders": ["x-sig-old"],
        "signature": {"itemSeparator": ";", "fieldSeparator": ":=", "field": "s", "trim": true},
        "timestamp": {"source": {"from": "signatureField", "field": "t"}, "format": "http-date", "toleranceSeconds": 5},
        "signingString": {
            "template": r#"{"v":{c}}|{h}|{n}|{e}|{u}|{gone}|{timestamp}|{body}"#,
            "vars": {
                "c": {"from": "constant", "value": "{body}"},
                "h": {"from": "header", "name": "x-first", "fallback": ["X-Second"]},
                "n": {"from": "signatureField", "field": "n"},
                "e": {"from": "body", "path": "a.0"},
                "u": {"from": "url"},
                "gone": {"from": "header", "name": "x-gone"},
            },
        },
    })));
    let (date, body) = ("Fri, 15 Jan 2027 08:00:00 GMT", r#"{"a":[7]}"#);
    let mac = hex_mac(format!(r#"{{"v":{{body}}}}|{{u}}|9|7|{URL}||{date}|{body}"#));
    let request = post(body)
        .header("x-second", "{u}")
        .header("x-sig", format!("t:={date}; n:=9; s:=00"))
        .header("x-sig-old", format!("s:={mac}"));
    assert_eq!(receiver.refusal(&request), None);
    assert_eq!(receiver.refusal(&receiver.signed(post(body))), None);
    assert_eq!(receiver.at(NOW_MS + 6000).refusal(&request), STALE);
}

#[test]
fn a_custom_time_is_read_in_each_format() {
    let cases = [
        (json!({}), json!("1800000000.25")),
        (json!({"unit": "milliseconds"}), json!(NOW_MS)),
        (json!({"format": "iso8601"}), json!("2027-01-15T09:00:00.123456789+01:00")),
    ];
    for (mut timestamp, time) in cases {
        timestamp["source"] = json!({"from": "body", "path": "at"});
        let request = post(json!({"at": time}).to_string()).signed_in("x-sig", "");
        let after_an_hour =
            |timestamp| endpoint(custom(json!({"timestamp": timestamp}))).at(NOW_MS + HOUR_MS);
        assert_eq!(after_an_hour(timestamp.clone()).refusal(&request), None);

        timestamp["toleranceSeconds"] = json!(1);
        let strict = after_an_hour(timestamp);
        assert_eq!(strict.refusal(&request), STALE);
        assert_eq!(strict.refusal(&post("{}").signed_in("x-sig", "")), Some(Refusal::BadTimestamp));
        assert_eq!(strict.at(NOW_MS).refusal(&request), None);
    }
}

#[test]
fn a_shared_secret_is_found_in_each_placement() {
    let shared =
        |placement| json!({"scheme": "shared-secret", "placement": placement, "fieldName": "Key"});
    let in_query = json!({"scheme": "url-secret", "placement": "query", "paramName": "k"});
    type Show = fn(&str) -> Request;
    let cases: [(Value, Show); 7] = [
        (shared("header"), |it| post("{}").header("key", it)),
        (shared("bearer"), |it| post("{}").header("authorization", format!("bearer {it}"))),
        (shared("basic"), |it| {
            post("{}").header(
                "authorization",
                format!("Basic {}", BASE64.encode(format!("me:{it}").as_bytes())),
            )
        }),
        (shared("basic"), |it| {
            post("{}").header("authorization", format!("Basic {}", BASE64.encode(it.as_bytes())))
        }),
        (shared("body"), |it| post(json!({"Key": it}).to_string())),
        (in_query.clone(), |it| post("{}").query(&format!("a=1&k={it}"))),
        (in_query, |it| post("{}").query(&format!("k={}", it.replace('+', "%2B")))),
    ];
    for (config, show) in cases {
        let receiver = endpoint(config.clone()).secrets(&["a+b:c"]);
        assert_eq!(receiver.json(&show("a+b:c")), json!({}), "{config}");
        assert_eq!(receiver.refusal(&receiver.signed(post("{}"))), None, "{config}");
        assert_eq!(receiver.refusal(&show("a+b:")), MISMATCH, "{config}");
        assert_eq!(receiver.refusal(&post("{}")), MISSING, "{config}");
    }
}
