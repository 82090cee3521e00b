//! Secrets: which are usable, and that none is stored.

use hookwait::source::keys_in;

use super::*;

#[test]
fn a_secret_that_could_never_verify_is_refused_without_being_repeated() {
    let cases = [
        ("standard-webhooks", "whsec_not base64!", "base64"),
        ("standard-webhooks", "whsec_", "empty"),
        ("standard-webhooks", "whpk_c2hvcnQ=", "Ed25519"),
        ("openai", "whsec_not base64!", "base64"),
        ("airtable", "not base64!", "base64"),
        ("adyen", "abcdefg", "hexadecimal"),
        ("discord", "abcd1234", "64 hexadecimal digits"),
        ("discord", &"0".repeat(64), "Ed25519"),
        ("sendgrid", "SG.an-api-key", "P-256"),
        ("telegram", "two\nlines", "one line"),
        ("unsigned", "anything", "no secret"),
        ("fal", "anything", "no secret"),
    ];
    for (preset, secret, cause) in cases {
        let config =
            if preset == "fal" { json!({"preset": "fal", "userId": "u"}) } else { json!(preset) };
        let error = endpoint(config).source.key(secret).err().unwrap();
        assert!(error.contains(cause) && !error.contains(secret), "{preset}: {error}");
    }
}

#[test]
fn a_secret_verifies_in_each_of_its_spellings() {
    let cases = [
        ("svix", "whsec_c2VjcmV0cw==", "v1,whsec_c2VjcmV0cw=="),
        ("svix", "whsec_c2VjcmV0cw==", "c2VjcmV0cw"),
        ("svix", "whsec_c2VjcmV0cw==", "whsec_c2VjcmV0cx=="),
        ("openai", "whsec_c2VjcmV0cw==", "secrets"),
        ("adyen", "ABCD", "abcd"),
        ("woocommerce", "a&b<'\"&lt;x", "a&amp;b&lt;&#039;&quot;&lt;x"),
    ];
    for (preset, one, other) in cases {
        let request = endpoint(preset).secrets(&[one]).signed(post("{}"));
        assert_eq!(endpoint(preset).secrets(&[other]).refusal(&request), None, "{other}");
    }
}

#[test]
fn any_of_the_endpoint_s_secrets_verifies_and_none_means_no_secret() {
    let request = endpoint("stripe").signed(post("{}"));
    assert_eq!(endpoint("stripe").secrets(&["newer", SECRET]).refusal(&request), None);
    assert_eq!(endpoint("stripe").secrets(&[]).refusal(&request), Some(Refusal::NoSecret));
}

#[test]
fn credentials_are_removed_from_headers_whoever_added_them() {
    let removed = [
        "authorization",
        "proxy-authorization",
        "cookie",
        "cf-access-client-id",
        "cf-access-jwt-assertion",
        "x-sig",
        "x-hub-signature",
        "stripe-signature",
        "x-shopify-hmac-sha256",
        "x-gitlab-token",
        "x-api-key",
        "x-original-url",
    ];
    let kept =
        ["content-type", "x-github-event", "i-twilio-idempotency-token", "x-signature-request-id"];
    let receiver = endpoint(custom(json!({})));
    let request = removed.iter().chain(&kept).fold(post("{}"), |it, name| it.header(name, "1"));
    let request = request.header("x-debug", format!("key={SECRET}")).signed_in("x-sig", "");

    assert_eq!(
        receiver.arrival(&request).headers,
        kept.map(|name| (name.into(), "1".into())).into()
    );
    assert!(removed.iter().all(|name| receiver.source.removes_header(name)));
}

#[test]
fn a_short_secret_removes_only_the_header_that_is_it() {
    let request = post("{}").header("x-mine", "json").header("content-type", "application/json");
    let headers = endpoint("assemblyai").secrets(&["json"]).arrival(&request).headers;
    assert_eq!(headers.keys().collect::<Vec<_>>(), ["content-type"]);
}

#[test]
fn a_secret_in_the_body_is_removed_in_every_spelling() {
    let in_field =
        |name| endpoint(json!({"scheme": "shared-secret", "placement": "body", "fieldName": name}));
    let twice =
        format!(r#"{{"token":"{SECRET}","id":1152921506151679042,"\u0074oken":"{SECRET}"}}"#);
    assert_eq!(in_field("token").event(&post(twice)).json, r#"{"id":1152921506151679042}"#);
    assert_eq!(in_field("token").json(&form(format!("a=1&token={SECRET}"))), json!({"a": "1"}));

    let cases = [
        ("a.key", json!({"a": {"key": SECRET, "b": 1}}), json!({"a": {"b": 1}})),
        ("a.key", json!({"a.key": SECRET, "b": 1}), json!({"b": 1})),
        ("a.0", json!({"a": [SECRET, 1]}), json!({"a": [null, 1]})),
    ];
    for (name, sent, stored) in cases {
        assert_eq!(in_field(name).json(&post(sent.to_string())), stored);
    }
}

#[test]
fn a_signature_in_the_body_is_removed() {
    let seconds = (NOW_MS / 1000).to_string();
    let mac = hex_mac(format!("{seconds}tok"));
    let subaccount = json!({"signature": {"timestamp": seconds, "token": "tok", "signature": "00", "parent-signature": mac}});
    let stored = json!({"timestamp": seconds, "token": "tok"});
    assert_eq!(
        endpoint("mailgun").json(&post(subaccount.to_string())),
        json!({"signature": stored})
    );
    let route = form(format!("timestamp={seconds}&token=tok&signature={mac}"));
    assert_eq!(endpoint("mailgun").json(&route), stored);

    assert_eq!(adyen().json(&adyen().signed(adyen_batch(&["a"])))["additionalData"], json!({}));
}

#[test]
fn a_key_set_yields_its_usable_ed25519_keys() {
    let key = ed25519_dalek::SigningKey::from_bytes(&[1; 32]).verifying_key();
    let x = data_encoding::BASE64URL.encode(key.as_bytes());
    let set = json!({"keys": [{"crv": "P-256", "x": x}, {"x": "short"}, {"kty": "RSA"}, {"crv": "Ed25519", "x": x}]});
    assert_eq!(keys_in(set.to_string().as_bytes(), NOW_MS).unwrap().len(), 1);
    assert!(keys_in(b"<html>", NOW_MS).is_none());
}

#[test]
fn an_id_that_is_a_credential_tells_duplicates_but_is_not_shown() {
    let receiver =
        endpoint(custom(json!({"idempotencyField": {"from": "header", "name": "x-sig"}})));
    let event = receiver.event(&post("{}").signed_in("x-sig", ""));
    assert_eq!(
        (event.external_id, event.dedupe_window_ms),
        (None, hookwait::base::limits::DEDUPE_BY_ID_MS)
    );
}
