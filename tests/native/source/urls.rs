//! What a source makes of a request's method, its query, and more path after the URL.

use super::*;

fn query_of(receiver: &Endpoint, request: &Request) -> Value {
    receiver.arrival(request).query.map_or(Value::Null, |text| text.parse().unwrap())
}

fn url_secret(changes: Value) -> Endpoint {
    let mut config = json!({ "scheme": "url-secret", "placement": "query", "paramName": "k" });
    config.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    endpoint(config)
}

fn at(rest: &str) -> Request {
    Request { url: format!("{URL}{rest}"), ..post("{}") }
}

#[test]
fn a_query_reads_as_a_form_does() {
    let request = at("?b=1&a=x+y%26z&b=2&flag&=");
    let expected = json!({ "a": "x y&z", "b": ["1", "2"], "flag": "", "": "" });
    assert_eq!(query_of(&any_source(), &request), expected);
    assert_eq!(query_of(&any_source(), &at("?")), Value::Null);
}

#[test]
fn no_credential_in_the_query_or_the_path_is_kept() {
    let receiver = url_secret(json!({})).secrets(&["new+secret+value", "old-secret-value"]);
    let named = "token=1&accessToken=1&API_KEY=1&apikey=1&auth[password]=1&X-Amz-Signature=1&sig=1";
    let unnamed = "a=new+secret+value&b=x%3Anew%2Bsecret%2Bvalue&old-secret-value";
    let request = at(&format!("/old-secret-value?k=old-secret-value&{named}&{unnamed}&tokenId=7"));
    assert_eq!(query_of(&receiver, &request), json!({ "tokenId": "7" }));
    assert!(!format!("{:?}", receiver.arrival(&request)).contains("secret"));

    let twilio = endpoint("twilio");
    assert_eq!(query_of(&twilio, &twilio.signed(at("?a=1"))), json!({ "a": "1" }));
}

#[test]
fn the_query_and_the_path_tell_events_apart_but_the_proof_does_not() {
    let receiver = url_secret(json!({})).secrets(&["one", "two"]);
    for (first, second, are_same) in [
        ("?k=one", "/?k=two", true),
        ("?k=one&a=1&b=%32", "?b=2&a=1&k=one", true),
        ("/topic/a?k=one", "/topic/a/?k=one", true),
        ("?k=one&a=1", "?k=one&a=2", false),
        ("?k=one&a=1", "?k=one", false),
        ("?k=one&token=1", "?k=one&token=2", false),
        ("/topic/a?k=one", "/topic/b?k=one", false),
    ] {
        assert_eq!(receiver.same_event(&at(first), &at(second)), are_same, "{first} {second}");
    }
}

#[test]
fn adding_to_the_url_cannot_make_an_event_with_a_signed_id_new() {
    // Dwolla's id counts only together with the body.
    for receiver in ["stripe", "dwolla"].map(endpoint) {
        let signed = |rest| receiver.signed(at(rest).body(r#"{"id":"evt_1"}"#));
        assert!(receiver.same_event(&signed(""), &signed("/again?again=1")));
    }
}

#[test]
fn a_source_can_ignore_the_query() {
    let receiver = url_secret(json!({ "ignoreQuery": true }));
    let [first, second] = [1, 2].map(|n| at(&format!("?k={SECRET}&n={n}")));
    assert_eq!(query_of(&receiver, &first), Value::Null);
    assert!(receiver.same_event(&first, &second));
}

#[test]
fn a_get_is_an_event_only_where_the_source_accepts_it_and_its_proof_holds() {
    let get = |query: &str| post("").method("GET").query(query);
    let genuine = get(&format!("k={SECRET}&id=77&token=1"));
    assert_eq!(url_secret(json!({})).handshake(&genuine), Response::empty(200));

    let id = json!({ "from": "body", "name": "id" });
    let receiver = url_secret(json!({ "acceptGet": true, "idempotencyField": id }));
    assert_eq!(receiver.json(&genuine), json!({ "id": "77" }));
    assert_eq!(receiver.event(&genuine).external_id.as_deref(), Some("77"));
    assert_eq!(receiver.json(&get(&format!("k={SECRET}"))), json!({}));
    assert_eq!(receiver.refusal(&get("k=wrong&id=77")), Some(Refusal::SignatureMismatch));
    assert_eq!(receiver.handshake(&genuine.method("HEAD")), Response::empty(200));

    let twilio = endpoint(json!({ "preset": "twilio", "acceptGet": true }));
    let signed = twilio.signed(get("CallSid=CA1"));
    assert_eq!(twilio.json(&signed), json!({ "CallSid": "CA1" }));
    let changed = Request { url: signed.url.replace("CA1", "CA2"), ..signed };
    assert_eq!(twilio.refusal(&changed), Some(Refusal::SignatureMismatch));
}

#[test]
fn options_that_cannot_work_are_refused_by_name() {
    for (config, field) in [
        (json!({ "preset": "stripe", "acceptGet": "yes" }), "source.acceptGet"),
        (json!({ "preset": "approval", "acceptGet": true }), "source.acceptGet"),
        (custom(json!({ "acceptGet": true, "ignoreQuery": true })), "source.ignoreQuery"),
    ] {
        let error = Source::parse(&config).err().unwrap();
        assert!(error.starts_with(field), "{error}");
    }
}
