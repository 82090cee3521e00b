//! Requests that are answered and not recorded, and the answers that senders require.

use strum::VariantArray;

use super::*;

#[test]
fn a_signed_handshake_is_verified_first() {
    let cases = [
        ("slack", r#"{"type":"url_verification","challenge":"x"}"#),
        ("zoom", r#"{"event":"endpoint.url_validation","payload":{"plainToken":"v0:1:{}"}}"#),
        (
            "twitch",
            r#"{"challenge":"x","subscription":{"status":"webhook_callback_verification_pending"}}"#,
        ),
    ];
    for (preset, body) in cases {
        let receiver = endpoint(preset);
        let forged = endpoint(preset).secrets(&["another"]).signed(post(body));
        assert_eq!(receiver.refusal(&post(body)), Some(Refusal::MissingSignature));
        assert_eq!(receiver.refusal(&forged), Some(Refusal::SignatureMismatch));
        assert_eq!(receiver.handshake(&receiver.signed(post(body))).status, 200);
    }
}

#[test]
fn zoom_is_answered_with_the_secret_that_it_signed_with() {
    let body = r#"{"event":"endpoint.url_validation","payload":{"plainToken":"a\"b"}}"#;
    let request = endpoint("zoom").signed(post(body));
    let answer = endpoint("zoom").secrets(&["newer", SECRET]).handshake(&request);
    let expected = json!({"plainToken": "a\"b", "encryptedToken": hex_mac("a\"b")});
    assert_eq!(text_of(&answer).parse::<Value>().unwrap(), expected);
}

#[test]
fn unsigned_pings_need_no_secret() {
    let ping = |preset, body| endpoint(preset).secrets(&[]).handshake(&form(body));
    assert_eq!(ping("slack", "ssl_check=1&token=abc"), Response::empty(200));
    assert_eq!(ping("woocommerce", "webhook_id=12"), Response::empty(200));
}

#[test]
fn an_event_is_never_taken_for_a_ping() {
    let slack = endpoint("slack");
    for request in [post(r#"{"text":"&ssl_check=1&"}"#), form("command=%2Fgo&ssl_check=1")] {
        assert_eq!(slack.refusal(&request), Some(Refusal::MissingSignature));
        assert_eq!(slack.texts(&slack.signed(request)).len(), 1);
    }
    let order = post(r#"{"webhook_id":12}"#);
    assert_eq!(endpoint("woocommerce").refusal(&order), Some(Refusal::MissingSignature));
}

#[test]
fn meta_s_challenge_is_echoed_only_for_the_verify_token() {
    let get = |mode, token| {
        let query = format!("hub.mode={mode}&hub.verify_token={token}&hub.challenge=%3Cb%3E");
        post("").method("GET").query(&query)
    };
    let receiver = endpoint(json!({"preset": "whatsapp", "verifyToken": "a b"}));
    assert_eq!(receiver.handshake(&get("subscribe", "a+b")), Response::text(200, "<b>"));

    let mismatch = Some(Refusal::VerifyTokenMismatch);
    assert_eq!(receiver.refusal(&get("subscribe", SECRET)), mismatch);
    assert_eq!(endpoint("whatsapp").refusal(&get("subscribe", "")), mismatch);
    assert_eq!(text_of(&receiver.handshake(&get("other", "a+b"))), "");
}

#[test]
fn notion_s_offer_is_never_a_delivery() {
    let offer = post(json!({"verification_token": SECRET}).to_string());
    let signed = offer.clone().signed_in("x-notion-signature", "sha256=");
    for secrets in [&[][..], &[SECRET], &["another"]] {
        let verified = endpoint("notion").secrets(secrets).verify(&signed);
        assert!(matches!(verified, Ok(Verified::OfferedSecret(secret)) if secret == SECRET));
    }
    let garbled = offer.header("x-notion-signature", "sha256=00");
    assert_eq!(endpoint("notion").refusal(&garbled), Some(Refusal::SignatureMismatch));
    assert_eq!(endpoint("notion").secrets(&[]).refusal(&post("{}")), Some(Refusal::NoSecret));
}

#[test]
fn a_standard_challenge_yields_no_signature_for_a_delivery() {
    let receiver = endpoint("standard-webhooks").secrets(&["whsec_c2VjcmV0"]);
    let seconds = NOW_MS / 1000;
    let answer =
        receiver.handshake(&post("").header("webhook-challenge", format!("m1.{seconds}.{{}}")));
    let forged = post("{}")
        .header("webhook-id", "m1")
        .header("webhook-timestamp", seconds)
        .header("webhook-signature", &answer.headers[0].1);
    assert_eq!(receiver.refusal(&forged), Some(Refusal::SignatureMismatch));
}

#[test]
fn a_custom_handshake_compares_as_text() {
    let answer = |handshake| {
        let request = post(r#"{"type":0,"data":{"echo":"hello"}}"#).signed_in("x-sig", "");
        endpoint(custom(json!({"handshake": handshake}))).handshake(&request)
    };
    let mut handshake = json!({"matchPath": "type", "matchValue": "0"});
    assert_eq!(answer(handshake.clone()), Response::empty(200));
    handshake["respondPath"] = json!("data.echo");
    assert_eq!(answer(handshake.clone()), Response::text(200, "hello"));
    handshake["respondStatus"] = json!(204);
    assert_eq!(answer(handshake), Response::empty(204));
}

#[test]
fn a_custom_source_chooses_its_answers() {
    let source = |response| endpoint(custom(json!({"response": response}))).source;
    let receipt = r#"{"received":true,"deliveryId":"whd_1"}"#;
    assert_eq!(source(json!({})).accepted(Some("whd_1")), Response::json(200, receipt));
    assert_eq!(source(json!({})).accepted(None), Response::json(200, r#"{"received":true}"#));
    assert_eq!(source(json!({"acceptedStatus": 202})).accepted(Some("whd_1")).status, 202);
    assert_eq!(
        source(json!({"acceptedStatus": 204})).accepted(Some("whd_1")),
        Response::empty(204)
    );
    assert_eq!(
        source(json!({"acceptedBody": "empty"})).accepted(Some("whd_1")),
        Response::empty(200)
    );

    let strict = source(json!({"rejectedStatus": 403}));
    let status = |refusal| strict.refused(refusal).status;
    assert_eq!(
        [Refusal::NoSecret, Refusal::TooLarge, Refusal::MethodNotAllowed].map(status),
        [403, 413, 405]
    );
}

#[test]
fn every_refusal_names_its_reason() {
    for &refusal in Refusal::VARIANTS {
        let body: Value = text_of(&any_source().source.refused(refusal)).parse().unwrap();
        assert_eq!(Refusal::from_code(body["reason"].as_str().unwrap()), Some(refusal));
        assert_eq!(body["error"], refusal.message());
    }
}
