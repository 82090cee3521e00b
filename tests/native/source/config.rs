//! What `source` takes, and that a refusal names the field at fault.

use super::*;

#[track_caller]
fn assert_refused(config: Value, words: &str) {
    let error = Source::parse(&config).err().unwrap_or_else(|| panic!("{config} was taken"));
    assert!(error.starts_with("source") && error.contains(words), "{config}: {error}");
}

#[test]
fn a_preset_is_found_in_any_spelling() {
    for (spelling, name) in [("Stripe", "stripe"), ("calCom", "cal-com"), ("recallai", "recall-ai")]
    {
        assert_eq!(endpoint(spelling).source.name(), name);
        assert_eq!(endpoint(json!({"preset": spelling})).source.name(), name);
    }
    assert_eq!(endpoint(custom(json!({}))).source.name(), "custom");
}

#[test]
fn a_bad_preset_or_option_is_named() {
    let cases = [
        (json!("strype"), "`strype`"),
        (json!(7), "expected a preset's name"),
        (json!({}), "`preset`"),
        (
            json!({"preset": "stripe", "tolerance": 5}),
            "source.tolerance: not an option of stripe, which takes toleranceSeconds",
        ),
        (
            json!({"preset": "github", "toleranceSeconds": 5}),
            "source.toleranceSeconds: not an option",
        ),
        (json!({"preset": "stripe", "toleranceSeconds": 0}), "source.toleranceSeconds"),
        (json!({"preset": "stripe", "toleranceSeconds": "5m"}), "source.toleranceSeconds"),
        (json!("fal"), "source.userId: required"),
        (json!({"preset": "fal", "userId": " "}), "source.userId"),
        (json!({"preset": "fal", "userId": "u", "jwksUrl": "keys"}), "source.jwksUrl"),
        (json!({"preset": "whatsapp", "verifyToken": ""}), "source.verifyToken"),
        (json!({"preset": "hookdeck", "headerPrefix": "x acme"}), "source.headerPrefix"),
        (json!({"preset": "svix", "endpointId": "a.b"}), "source.endpointId"),
        (json!({"preset": "discord", "publicKeyEncoding": "jwk"}), "source.publicKeyEncoding"),
    ];
    for (config, words) in cases {
        assert_refused(config, words);
    }
}

#[test]
fn a_signed_config_that_could_never_verify_is_refused() {
    let template = |text| json!({"signingString": {"template": text}});
    let in_item = json!({"from": "signatureField", "field": "t"});
    let listed = json!({"itemSeparator": ",", "fieldSeparator": "=", "field": "v1"});
    let cases = [
        (json!({"scheme": "magic"}), "source.scheme"),
        (json!({"algorithm": "md5"}), "source.algorithm"),
        (json!({"encoding": "base32"}), "source.encoding"),
        (json!({"signatureHeader": ""}), "source.signatureHeader"),
        (json!({"signatureHeader": "X-Sig:"}), "source.signatureHeader"),
        (json!({"signatureHeadre": "x"}), "signatureHeadre"),
        (json!({"preset": "stripe"}), "preset"),
        (
            json!({"additionalSignatureHeaders": ["a", "b", "c", "d", "e"]}),
            "source.additionalSignatureHeaders",
        ),
        (json!({"signature": {"fieldSeparator": "="}}), "source.signature.field:"),
        (json!({"signature": {"field": "v1"}}), "source.signature.fieldSeparator"),
        (json!({"signature": {"field": "v1=", "fieldSeparator": "="}}), "source.signature.field:"),
        (
            json!({"signature": {"field": "v1", "fieldSeparator": ",", "itemSeparator": ","}}),
            "source.signature.itemSeparator",
        ),
        (
            json!({"encoding": "base64", "signature": {"itemSeparator": "/"}}),
            "source.signature.itemSeparator",
        ),
        (json!({"signingString": "body"}), "source.signingString"),
        (template("{timestamp}.{body}"), "{timestamp} is not defined in source.timestamp"),
        (template("{id}.{body}"), "{id} is not defined in signingString.vars"),
        (template("body"), "signs nothing of the event"),
        (template("{body}{body}"), "only once"),
        (
            json!({"signingString": {"template": "{s}{body}", "vars": {"s": {"from": "header", "name": "x-sig"}}}}),
            "vars.s.name",
        ),
        (json!({"timestamp": {"source": in_item}}), "source.timestamp.source.field"),
        (json!({"timestamp": {"source": {"from": "url"}}}), "source.timestamp.source"),
        (
            json!({"timestamp": {"source": {"from": "body", "path": "a..b"}}}),
            "source.timestamp.source.path",
        ),
        (
            json!({"signature": listed, "timestamp": {"source": in_item, "format": "http-date"}}),
            "source.timestamp.format",
        ),
        (
            json!({"signature": listed, "timestamp": {"source": in_item, "toleranceSeconds": -1}}),
            "source.timestamp.toleranceSeconds",
        ),
        (json!({"secret": {"encoding": "rot13"}}), "source.secret.encoding"),
        (
            json!({"scheme": "asymmetric", "algorithm": "rsa-sha256", "publicKeyEncoding": "raw-hex"}),
            "source.publicKeyEncoding",
        ),
        (json!({"scheme": "asymmetric", "algorithm": "ed25519", "secret": {}}), "secret"),
    ];
    for (changes, words) in cases {
        assert_refused(custom(changes), words);
    }
    assert_refused(
        json!({"scheme": "hmac", "algorithm": "sha1", "encoding": "hex", "signingString": "raw"}),
        "signatureHeader",
    );
}

#[test]
fn a_secret_s_place_must_be_one_that_exists() {
    assert_refused(json!({"scheme": "shared-secret", "placement": "header"}), "source.fieldName");
    assert_refused(json!({"scheme": "shared-secret", "placement": "body"}), "source.fieldName");
    let in_url = |placement, name| json!({"scheme": "url-secret", "placement": placement, "paramName": name});
    assert_refused(in_url("path", "k"), "source.placement");
    assert_refused(in_url("query", ""), "source.paramName");
}

#[test]
fn the_fields_that_every_scheme_takes_are_checked() {
    let get = json!({"tokenParam": "t", "challengeParam": "c"});
    let half_match = json!({"tokenParam": "t", "challengeParam": "c", "matchParam": "m"});
    let cases = [
        (json!({"idempotencyField": {"from": "query", "name": "id"}}), "source.idempotencyField"),
        (json!({"idempotencyField": {"from": "body", "name": ""}}), "source.idempotencyField.name"),
        (json!({"formPayload": {"field": ""}}), "source.formPayload.field"),
        (json!({"batch": {"path": "."}}), "source.batch.path"),
        (json!({"eventTypeHeader": "x type"}), "source.eventTypeHeader"),
        (json!({"response": {"acceptedStatus": 302}}), "source.response.acceptedStatus"),
        (json!({"response": {"rejectedStatus": 200}}), "source.response.rejectedStatus"),
        (json!({"response": {"status": 200}}), "source.response.status"),
        (json!({"handshake": {"matchPath": "", "matchValue": "a"}}), "source.handshake.matchPath"),
        (json!({"getHandshake": get}), "source.verifyToken"),
        (json!({"getHandshake": half_match, "verifyToken": "v"}), "source.getHandshake.matchParam"),
    ];
    for (changes, words) in cases {
        assert_refused(custom(changes), words);
    }
}
