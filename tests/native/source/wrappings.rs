//! Payloads in base64, and signatures that travel outside the headers.

use data_encoding::{BASE64, HEXLOWER as HEX};

use super::*;

fn opened(data: &Value) -> Value {
    let wrapped = json!({"wrapped": [{"path": "message.data", "format": "base64"}], "batch": {}});
    let request = post(json!([{"message": {"data": data}}]).to_string()).signed_in("x-sig", "");
    endpoint(custom(wrapped)).json(&request)["message"]["data"].take()
}

#[test]
fn base64_is_opened_in_each_event_if_it_holds_text() {
    let encoded = |bytes: &[u8]| json!(BASE64.encode(bytes));
    assert_eq!(opened(&encoded(br#" {"job":"j7"} "#)), json!({"job": "j7"}));
    assert_eq!(opened(&encoded("Zoë \"x\"\n".as_bytes())), json!("Zoë \"x\"\n"));
    assert_eq!(opened(&json!("Pz8-\nPg")), json!("??>>"));
    for kept in [encoded(b"\xff\xfe"), encoded(b"\x08\x01"), json!("not base64!"), json!(7)] {
        assert_eq!(opened(&kept), kept);
    }
    let deep = "[".repeat(127) + &"]".repeat(127);
    assert_eq!(opened(&encoded(deep.as_bytes())), json!(deep));
}

fn braintree(payload: &str, signed: &str, more: &str) -> Request {
    let key = digest::hash(Hash::Sha1, &[SECRET.as_bytes()]);
    let mac = HEX.encode(&digest::hmac(Hash::Sha1, &key, &[signed.as_bytes()]));
    let mut fields = form_urlencoded::Serializer::new(String::new());
    fields
        .append_pair("bt_signature", &format!("old|00&new|{mac}"))
        .append_pair("bt_payload", payload);
    form(fields.finish() + more)
}

#[test]
fn an_envelopes_payload_is_the_whole_event_and_all_of_its_identity() {
    const XML: &str = "<notification><kind>check</kind></notification>";
    let (receiver, payload) = (endpoint("braintree"), BASE64.encode(XML.as_bytes()));
    let signed = format!("{payload}\n");
    let genuine = braintree(&signed, &signed, "");
    assert_eq!(receiver.json(&genuine), json!(XML));
    assert!(receiver.same_event(&genuine, &braintree(&payload, &signed, "&added=1")));
    for forged in
        [braintree("e30=", &signed, ""), braintree(&signed, &signed, "&bt_payload=e30%3D")]
    {
        assert_eq!(receiver.refusal(&forged), Some(Refusal::SignatureMismatch));
    }
}

#[test]
fn a_signature_in_the_query_may_be_base64_that_was_not_escaped() {
    let changes = json!({"signatureHeader": null, "signatureQuery": "s", "encoding": "base64"});
    let mac = |body: &String| BASE64.encode(&HEX.decode(hex_mac(body).as_bytes()).unwrap());
    let body = (0..).map(|n: u32| n.to_string()).find(|body| mac(body).contains('+')).unwrap();
    let (receiver, query) = (endpoint(custom(changes)), format!("s={}", mac(&body)));
    assert_eq!(receiver.arrival(&post(&body).query(&query)).query, None);
    assert_eq!(receiver.refusal(&post("{}").query(&query)), Some(Refusal::SignatureMismatch));
}

#[test]
fn mercado_pagos_unsigned_body_must_name_the_payment_that_was_signed() {
    let send = |signed: &str, id: &str| {
        let request = post(json!({"data": {"id": id}}).to_string()).query("data.id=ORD1");
        let header = format!("ts=17,v1={}", hex_mac(format!("id:{signed};ts:17;")));
        endpoint("mercado-pago").refusal(&request.header("x-signature", header))
    };
    assert_eq!([send("ord1", "ORD1"), send("ORD1", "ORD1")], [None, None]);
    assert_eq!(send("ord1", "ORD2"), Some(Refusal::SignatureMismatch));
}

#[test]
fn nothing_that_is_added_to_a_query_can_hide_a_signed_field() {
    let send = |added: &str| {
        let header = format!("ts=17,v1={}", hex_mac("id:1;ts:17;"));
        let request = post("{}").query(&format!("data.id=1&{added}"));
        endpoint("mercado-pago").refusal(&request.header("x-signature", header))
    };
    assert_eq!(send("type=payment&data=more"), None);
    for added in [r#"data={"id":"2"}"#, r#"data={"id":{}}"#, "data=<id>2</id>", "data.id=2"] {
        assert_eq!(send(added), Some(Refusal::SignatureMismatch), "{added}");
    }
}

#[test]
fn signnows_access_token_is_not_kept() {
    let signnow = endpoint("signnow");
    let request = signnow.signed(post(r#"{"meta":{"event":"e","access_token":"t"}}"#));
    assert_eq!(signnow.json(&request), json!({"meta": {"event": "e"}}));
}

#[test]
fn a_custom_template_takes_a_crc_and_parts_that_may_be_missing() {
    let id = json!({"from": "optional", "value": {"from": "query", "name": "id"}, "before": "id:", "after": ";"});
    let receiver = endpoint(custom(
        json!({"signingString": {"template": "{id}{bodyCrc32}", "vars": {"id": id}}}),
    ));
    // The check value of CRC-32.
    let signed = |start| post("123456789").header("x-sig", hex_mac(format!("{start}3421780262")));
    assert_eq!(receiver.refusal(&signed("")), None);
    assert_eq!(receiver.refusal(&signed("id:7;").query("id=7")), None);
    assert_eq!(receiver.refusal(&signed("").query("id=7")), Some(Refusal::SignatureMismatch));
}

#[test]
fn a_custom_digest_hashes_the_message_and_then_the_secret() {
    let hash = HEX.encode(&digest::sha256(&[format!("{{}}{SECRET}").as_bytes()]));
    let receiver = endpoint(custom(json!({"scheme": "digest"})));
    assert_eq!(receiver.refusal(&post("{}").header("x-sig", hash)), None);
    assert_eq!(
        receiver.refusal(&post("{}").signed_in("x-sig", "")),
        Some(Refusal::SignatureMismatch)
    );
}

#[test]
fn every_element_must_show_the_secret_and_none_keeps_it() {
    let batch = |states: &[&str]| {
        let elements = Vec::from_iter(states.iter().map(|it| json!({"clientState": it, "n": 1})));
        post(json!({"value": elements}).to_string())
    };
    let described = json!({
        "scheme": "shared-secret", "placement": "element", "fieldName": "clientState",
        "batch": {"path": "value"},
    });
    for receiver in [endpoint("microsoft-graph"), endpoint(described)] {
        assert_eq!(receiver.texts(&batch(&[SECRET, SECRET])), [r#"{"n":1}"#; 2]);
        for states in [[SECRET, "other"], ["other", SECRET]] {
            assert_eq!(receiver.refusal(&batch(&states)), Some(Refusal::SignatureMismatch));
        }
        assert_eq!(receiver.refusal(&batch(&[])), Some(Refusal::MissingSignature));
    }
}

#[test]
fn salesforces_notifications_are_events_and_its_session_is_in_none() {
    let body = "<s:Envelope xmlns:s='soap'><s:Body><notifications><SessionId>live</SessionId>\
                <Notification><Id>n1</Id></Notification><Notification><Id>n2</Id></Notification>\
                </notifications></s:Body></s:Envelope>";
    let events =
        endpoint("salesforce").arrival(&post(body).query(&format!("token={SECRET}"))).events;
    assert!(events.iter().all(|event| !event.json.contains("live")));
    assert_eq!(Vec::from_iter(events.into_iter().filter_map(|it| it.external_id)), ["n1", "n2"]);
}
