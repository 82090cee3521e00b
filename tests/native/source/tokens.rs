//! JSON Web Tokens: with a secret, with a public key, and with a chain of certificates.

use data_encoding::BASE64;
use hookwait::source::keys_in;

use super::*;
use crate::signers::{PLAIN, Signer, Terms, base64url, pem, sha256_hex};

const NOW: i64 = NOW_MS / 1_000;
const OWN: Signer = Signer::Secret(SECRET);
const BODY: &str = r#"{"order":"o-1"}"#;

fn merged(mut object: Value, changes: Value) -> Value {
    object.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    object.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    object
}

fn config(changes: Value) -> Value {
    let config = json!({
        "scheme": "jwt", "token": {"from": "header", "name": "x-proof"}, "algorithms": ["HS256"],
        "claims": {"iss": "acme", "aud": ["a", "b"], "live": true}, "bodyHashClaim": "hash",
        "timestamp": {"claim": "iat", "toleranceSeconds": 300},
    });
    merged(config, changes)
}

fn claims(changes: Value) -> Value {
    let usual =
        json!({"iss": "acme", "aud": "b", "live": true, "hash": sha256_hex(BODY), "iat": NOW});
    merged(usual, changes)
}

fn with_token(token: String) -> Request {
    post(BODY).header("x-proof", token)
}

#[test]
fn each_claim_of_a_genuine_token_is_checked() {
    let receiver = endpoint(config(json!({})));
    let hash = digest::sha256(&[BODY.as_bytes()]);
    for (changes, refusal) in [
        (json!({}), None),
        (json!({"aud": ["x", "a"], "exp": NOW - 30, "nbf": NOW + 30}), None),
        (json!({"hash": BASE64.encode(&hash)}), None),
        (json!({"hash": base64url(hash)}), None),
        (json!({"hash": sha256_hex(BODY).to_uppercase()}), None),
        (json!({"hash": sha256_hex("{}")}), Some(Refusal::SignatureMismatch)),
        (json!({"hash": null}), Some(Refusal::SignatureMismatch)),
        (json!({"iss": "other"}), Some(Refusal::WrongAccount)),
        (json!({"aud": ["x"]}), Some(Refusal::WrongAccount)),
        (json!({"aud": null}), Some(Refusal::WrongAccount)),
        (json!({"live": false}), Some(Refusal::WrongAccount)),
        (json!({"iat": NOW - 301}), Some(Refusal::StaleTimestamp)),
        (json!({"iat": null}), Some(Refusal::BadTimestamp)),
        (json!({"exp": NOW - 61}), Some(Refusal::StaleTimestamp)),
        (json!({"nbf": NOW + 61}), Some(Refusal::StaleTimestamp)),
        (json!({"exp": "never"}), Some(Refusal::BadTimestamp)),
    ] {
        let request = with_token(OWN.token(json!({}), &claims(changes.clone())));
        assert_eq!(receiver.refusal(&request), refusal, "{changes}");
    }
}

#[test]
fn a_token_may_follow_bearer_and_is_not_stored() {
    let token = OWN.token(json!({}), &claims(json!({})));
    let arrival = endpoint(config(json!({}))).arrival(&with_token(format!("bearer {token}")));
    assert_eq!((arrival.events[0].json.as_str(), arrival.headers.len()), (BODY, 0));
}

#[test]
fn a_token_does_not_choose_how_it_is_checked() {
    let (key, other) = (Signer::p256(1), Signer::p256(2));
    let public = BASE64.encode(&key.spki());
    let receiver = endpoint(config(json!({"algorithms": ["ES256"]}))).secrets(&[&public]);
    let claims = claims(json!({}));
    assert_eq!(receiver.refusal(&with_token(key.token(json!({}), &claims))), None);

    let unsigned = [r#"{"alg":"none"}"#.to_owned(), claims.to_string()].map(base64url).join(".");
    for token in [
        format!("{unsigned}."),
        Signer::Secret(public.clone().leak()).token(json!({}), &claims),
        other.token(json!({"jwk": other.jwk("k")}), &claims),
        other.token(json!({"x5c": [other.certify(&other, PLAIN)]}), &claims),
        key.token(json!({"alg": "ES384"}), &claims),
        key.token(json!({"crit": ["b64"]}), &claims),
        key.token(json!({"pad": "x".repeat(16 * 1024)}), &claims),
        key.token(json!({}), &json!([claims])),
        "not.a.token".to_owned(),
    ] {
        assert_eq!(receiver.refusal(&with_token(token)), Some(Refusal::SignatureMismatch));
    }
    assert_eq!(receiver.refusal(&post(BODY)), Some(Refusal::MissingSignature));
}

#[test]
fn a_token_for_another_url_is_refused() {
    let receiver = endpoint(config(json!({"urlClaim": "sub"})));
    let refusal = |url: String| {
        receiver.refusal(&with_token(OWN.token(json!({}), &claims(json!({"sub": url})))))
    };
    assert_eq!([refusal(URL.into()), refusal(sha256_hex(URL))], [None, None]);
    assert_eq!(refusal(format!("{URL}?a=1")), Some(Refusal::WrongAccount));
}

#[test]
fn a_messagebird_report_is_a_get_whose_token_covers_its_url() {
    let report = post("").method("GET").query("id=m1&status=delivered");
    let token =
        OWN.token(json!({}), &json!({"iss": "MessageBird", "url_hash": sha256_hex(&report.url)}));
    let report = report.header("messagebird-signature-jwt", token);
    let receiver = endpoint("messagebird");
    assert_eq!(receiver.json(&report), json!({"id": "m1", "status": "delivered"}));
    assert_eq!(receiver.refusal(&report.clone().body("{}")), Some(Refusal::SignatureMismatch));
    assert_eq!(receiver.refusal(&report.query("&more")), Some(Refusal::WrongAccount));
}

#[test]
fn a_livekit_participants_own_token_delivers_nothing() {
    let token = OWN.token(json!({}), &json!({"iss": "key", "sub": "guest", "exp": NOW + 60}));
    let refusal = endpoint("livekit").refusal(&post("").header("authorization", token));
    assert_eq!(refusal, Some(Refusal::SignatureMismatch));
}

#[test]
fn a_test_event_gets_a_token_wherever_the_source_wants_it() {
    for changes in [
        json!({"urlClaim": "sub", "algorithms": ["HS384"]}),
        json!({"token": {"from": "query", "name": "proof"}}),
        json!({"token": {"from": "body", "path": "a.proof"}, "bodyHashClaim": null}),
    ] {
        let receiver = endpoint(config(changes));
        assert_eq!(receiver.json(&receiver.signed(post(BODY)))["order"], "o-1");
    }
}

const RECEIPTS: Terms = Terms { extension: "1.2.840.113635.100.6.11.1", ..PLAIN };
const DEVELOPERS: Terms =
    Terms { is_authority: true, extension: "1.2.840.113635.100.6.2.1", ..PLAIN };

/// The root's key, the authority's and the signer's.
fn apple() -> [Signer; 3] {
    [1, 2, 3].map(Signer::p256)
}

fn app_store(options: Value) -> Endpoint {
    let [root, ..] = apple();
    let config = merged(json!({"preset": "app-store", "bundleId": "com.example.app"}), options);
    endpoint(config).secrets(&[&pem(&root.certify(&root, PLAIN))])
}

fn chain(signer: Terms, authority: Terms) -> Value {
    let [root, middle, leaf] = apple();
    json!([
        middle.certify(&leaf, signer),
        root.certify(&middle, authority),
        root.certify(&root, PLAIN)
    ])
}

fn notice(signer: &Signer, x5c: Value, data: Value, signed_at: i64) -> Request {
    let data = merged(json!({"bundleId": "com.example.app", "environment": "Production"}), data);
    let claims = json!({"notificationUUID": "n-1", "signedDate": signed_at, "data": data});
    post(
        json!({"signedPayload": signer.token(json!({"x5c": x5c}), &claims), "more": 1}).to_string(),
    )
}

#[test]
fn an_app_store_notice_is_its_payload_with_the_inner_tokens_opened() {
    let [.., leaf] = apple();
    let inner = leaf.token(json!({}), &json!({"appAccountToken": "u-1"}));
    let request =
        notice(&leaf, chain(RECEIPTS, DEVELOPERS), json!({"signedTransactionInfo": inner}), NOW_MS);
    let event = app_store(json!({})).json(&request);
    assert_eq!(event["data"]["signedTransactionInfo"], json!({"appAccountToken": "u-1"}));
    assert_eq!((event.get("more"), event.get("signedPayload")), (None, None));
    assert_eq!(app_store(json!({})).event(&request).external_id.unwrap(), "n-1");
}

/// One byte changed, and sometimes the end cut off.
fn mangled(random: &mut fastrand::Rng, bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    let at = random.usize(..bytes.len());
    bytes[at] ^= 1 << random.u8(..8);
    bytes.truncate(random.usize(at + 1..bytes.len() * 8));
    bytes
}

#[test]
fn no_mangled_certificate_is_part_of_a_chain() {
    let (mut random, [.., leaf]) = (fastrand::Rng::with_seed(5), apple());
    let (receiver, genuine) = (app_store(json!({})), chain(RECEIPTS, DEVELOPERS));
    for round in 0..200 {
        let mut x5c = genuine.clone();
        let der = BASE64.decode(x5c[round % 2].as_str().unwrap().as_bytes()).unwrap();
        let changed = mangled(&mut random, &der);
        x5c[round % 2] = json!(BASE64.encode(&changed));
        // The algorithm's name after the signed part decides nothing, so it may be anything.
        let signed_end = 4 + 3 + usize::from(der[6]);
        let is_intact = changed.get(4..signed_end) == der.get(4..signed_end);
        let refusal = receiver.refusal(&notice(&leaf, x5c, json!({}), NOW_MS));
        assert!(refusal.is_some() || is_intact, "round {round}");
    }
}

#[test]
fn no_mangled_document_panics_or_yields_more_keys() {
    let (mut random, [root, ..]) = (fastrand::Rng::with_seed(6), apple());
    let set = json!({"keys": [root.jwk("1"), Signer::rsa().jwk("2")]}).to_string();
    let alone = json!({"data": {"publicKey": BASE64.encode(&root.spki())}}).to_string();
    for (document, keys) in [(set, 2), (alone, 1), (pem(&root.certify(&root, PLAIN)), 1)] {
        let count = |bytes: &[u8]| keys_in(bytes, NOW_MS).map_or(0, |keys| keys.len());
        assert_eq!(count(document.as_bytes()), keys);
        assert!((0..300).all(|_| count(&mangled(&mut random, document.as_bytes())) <= keys));
    }
}

#[test]
fn another_apps_or_the_sandboxs_genuine_notice_is_refused() {
    let [.., leaf] = apple();
    let of = |data| notice(&leaf, chain(RECEIPTS, DEVELOPERS), data, NOW_MS);
    let sandbox = of(json!({"environment": "Sandbox"}));
    for request in
        [&of(json!({"bundleId": "com.other.app"})), &of(json!({"bundleId": null})), &sandbox]
    {
        assert_eq!(app_store(json!({})).refusal(request), Some(Refusal::WrongAccount));
    }
    assert_eq!(app_store(json!({"environment": "sandbox"})).refusal(&sandbox), None);
}

#[test]
fn a_genuine_token_vouches_for_nothing_that_surrounds_it() {
    let genuine = notice(&apple()[2], chain(RECEIPTS, DEVELOPERS), json!({}), NOW_MS);
    let data =
        json!({"data": {"bundleId": "com.example.app", "environment": "Production", "forged": 1}});
    let body = merged(serde_json::from_slice(&genuine.body).unwrap(), data).to_string();
    // Paths also go on into JSON that is inside a string.
    for body in [json!(body).to_string(), body] {
        assert_eq!(app_store(json!({})).json(&post(body)), app_store(json!({})).json(&genuine));
    }
}

#[test]
fn every_link_of_a_chain_is_checked() {
    let ([_, middle, leaf], stranger) = (apple(), Signer::p256(9));
    let good = chain(RECEIPTS, DEVELOPERS);
    let own_authority = stranger.certify(&stranger, DEVELOPERS);
    for (signer, x5c) in [
        (&stranger, good.clone()),
        (&middle, good.clone()),
        (&stranger, json!([stranger.certify(&stranger, RECEIPTS), good[1], good[2]])),
        (&stranger, json!([stranger.certify(&stranger, RECEIPTS), own_authority, own_authority])),
        (&leaf, chain(PLAIN, DEVELOPERS)),
        (&leaf, chain(RECEIPTS, Terms { extension: "1.2.3", ..DEVELOPERS })),
        (&leaf, chain(RECEIPTS, Terms { is_authority: false, ..DEVELOPERS })),
        (&leaf, chain(Terms { until: "260101", ..RECEIPTS }, DEVELOPERS)),
        (&leaf, chain(RECEIPTS, Terms { until: "260101", ..DEVELOPERS })),
        (&leaf, json!([apple()[0].certify(&leaf, RECEIPTS)])),
        (&leaf, json!([])),
    ] {
        let refusal = app_store(json!({})).refusal(&notice(signer, x5c.clone(), json!({}), NOW_MS));
        assert_eq!(refusal, Some(Refusal::SignatureMismatch), "{x5c}");
    }
}

#[test]
fn a_retry_outlives_the_certificate_that_signed_it() {
    // Now is 15 January 2027.
    let x5c = chain(Terms { until: "270114", ..RECEIPTS }, DEVELOPERS);
    let request = notice(&apple()[2], x5c, json!({}), NOW_MS - 3 * 86_400_000);
    assert_eq!(app_store(json!({})).refusal(&request), None);
}

#[test]
fn a_config_that_could_not_be_safe_is_refused_by_name() {
    let set = json!({"jwksUrl": "https://example.com/keys"});
    let fetching = |keys: Value| json!({"algorithms": ["RS256"], "keys": keys});
    let pin = json!([{"source": {"from": "header", "name": "x-account"}, "oneOf": ["a"]}]);
    for (changes, field) in [
        (json!({"algorithms": ["none"]}), "algorithms"),
        (json!({"algorithms": []}), "algorithms"),
        (json!({"algorithms": ["RS256", "HS256"]}), "algorithms"),
        (json!({"algorithms": ["RS256", "ES256"]}), "algorithms"),
        (json!({"claims": {"aud": []}}), "claims.aud"),
        (json!({"token": {"from": "url"}}), "token.from"),
        (json!({"token": {"from": "body", "path": "a"}}), "bodyHashClaim"),
        (json!({"algorithms": ["ES256"], "certificateExtensions": []}), "certificateExtensions"),
        (json!({"keys": set}), "keys:"),
        (merged(fetching(set.clone()), json!({"claims": {"iss": "acme"}})), "keys:"),
        (fetching(json!({"keyUrl": "https://{kid}.example.com/"})), "keys.keyUrl"),
        (fetching(json!({"keyUrl": "https://example.com{kid}"})), "keys.keyUrl"),
        (fetching(json!({"certificateFolders": ["https://example.com/"]})), "keys.namedIn"),
        (json!({"pins": pin}), "pins.source"),
        (json!({"requireUrlToken": true, "verifyToken": "short"}), "verifyToken"),
        (json!({"echoHeaders": ["Set-Cookie"]}), "echoHeaders"),
        (json!({"challenges": [{"when": {"from": "query", "name": "a"}}]}), "challenges.method"),
    ] {
        let error = Source::parse(&config(changes.clone())).err().unwrap_or_default();
        assert!(error.starts_with(&format!("source.{field}")), "{changes}: {error}");
    }
}
