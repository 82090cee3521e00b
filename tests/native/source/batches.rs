//! Bodies that hold several events.

use hookwait::base::limits::BATCH_ELEMENTS;

use super::*;

fn texts(preset: &str, body: &str) -> Vec<String> {
    let receiver = endpoint(preset);
    receiver.texts(&receiver.signed(post(body)))
}

#[test]
fn each_element_is_an_event_whatever_its_kind() {
    let body = r#"{"events":[{"id":"a","n":1152921506151679042}, {"kind":"new"}, 3, null]}"#;
    let expected = [r#"{"id":"a","n":1152921506151679042}"#, r#"{"kind":"new"}"#, "3", "null"];
    assert_eq!(texts("gocardless", body), expected);
}

#[test]
fn a_body_without_the_list_is_one_event() {
    assert_eq!(texts("gocardless", r#"{"events":"none"}"#), [r#"{"events":"none"}"#]);
    assert_eq!(texts("tailscale", r#"{"type":"test"}"#), [r#"{"type":"test"}"#]);
}

#[test]
fn a_source_that_does_not_batch_keeps_an_array_whole() {
    assert_eq!(texts("stripe", "[1,2]"), ["[1,2]"]);
}

#[test]
fn an_empty_batch_is_answered_and_not_recorded() {
    let xero = endpoint("xero");
    assert_eq!(xero.handshake(&xero.signed(post(r#"{"events":[]}"#))), Response::empty(200));
}

#[test]
fn a_batch_is_bounded() {
    let receiver = endpoint(custom(json!({"batch": {}})));
    let batch = |count| post(json!(vec![0; count]).to_string()).signed_in("x-sig", "");
    assert_eq!(receiver.texts(&batch(BATCH_ELEMENTS)).len(), BATCH_ELEMENTS);
    assert_eq!(receiver.refusal(&batch(BATCH_ELEMENTS + 1)), Some(Refusal::TooManyElements));
}

#[test]
fn an_id_in_a_header_never_merges_a_batch_s_elements() {
    let receiver = endpoint(custom(json!({
        "batch": {"path": "data.items"},
        "idempotencyField": {"from": "header", "name": "x-id"},
        "signingString": {"template": "{id}{body}", "vars": {"id": {"from": "header", "name": "x-id"}}},
    })));
    let events = receiver.arrival(&receiver.signed(post(r#"{"data":{"items":[1,2]}}"#))).events;
    assert_ne!(events[0].dedupe_key, events[1].dedupe_key);
}

#[test]
fn adyen_takes_no_item_that_is_not_itself_signed() {
    let genuine = adyen().signed(adyen_batch(&["a", "b"]));
    assert_eq!(adyen().texts(&genuine).len(), 2);

    let mismatch = Some(Refusal::SignatureMismatch);
    let missing = Some(Refusal::MissingSignature);
    let forged = r#"{"merchantReference":"c","eventCode":"AUTHORISATION","success":"true"}"#;
    let cases = [
        (r#""b""#, r#""c""#.to_owned(), mismatch),
        ("]", format!(r#",{{"NotificationRequestItem":{forged}}}]"#), missing),
        ("[", format!("[{forged},"), missing),
        // Of duplicate keys a run reads the last, so that is the one to verify.
        ("]", format!(r#"],"notificationItems":[{forged}]"#), missing),
        (r#""true""#, r#""true","merchantReference":"c""#.to_owned(), mismatch),
    ];
    for (from, to, refusal) in cases {
        assert_eq!(adyen().refusal(&genuine.replacing(from, &to)), refusal, "{to}");
    }
    assert_eq!(adyen().refusal(&adyen_batch(&[])), missing);
    assert_eq!(adyen().refusal(&post(forged)), missing);
}

fn whatsapp(values: &[&[Value]]) -> Value {
    let change = |value: &Value| json!({"field": "messages", "value": value});
    let entry = |values: &&[Value]| json!({"id": "1", "changes": values.iter().map(change).collect::<Vec<_>>()});
    json!({"object": "whatsapp_business_account", "entry": values.iter().map(entry).collect::<Vec<_>>()})
}

#[test]
fn whatsapp_gives_each_update_its_own_envelope_and_contact() {
    let (ann, bob) = (json!({"wa_id": "1"}), json!({"wa_id": "2"}));
    let (from_ann, from_bob) = (json!({"from": "1"}), json!({"from": "2"}));
    let (read, other) = (json!({"status": "read"}), json!({"event": "APPROVED"}));
    let mixed = json!({"metadata": 7, "contacts": [ann, bob], "messages": [from_bob, from_ann], "statuses": [read]});
    let single = json!({"statuses": [read]});

    let body = whatsapp(&[&[mixed, other.clone()], std::slice::from_ref(&single)]);
    let events = texts("whatsapp", &body.to_string());
    let expected = [
        json!({"metadata": 7, "contacts": [bob], "messages": [from_bob]}),
        json!({"metadata": 7, "contacts": [ann], "messages": [from_ann]}),
        json!({"metadata": 7, "statuses": [read]}),
        other,
        single,
    ];
    let events: Vec<Value> = events.iter().map(|text| text.parse().unwrap()).collect();
    assert_eq!(events, expected.map(|value| whatsapp(&[&[value]])));
}

#[test]
fn whatsapp_keeps_a_body_of_another_shape() {
    for body in [r#"{"entry":[]}"#, r#"{"entry":[{"messaging":[1]}]}"#, "[1]", "2"] {
        assert_eq!(texts("whatsapp", body), [body]);
    }
}

#[test]
fn whatsapp_envelopes_cannot_multiply_without_bound() {
    let value = json!({"metadata": "x".repeat(1 << 20), "statuses": vec![1; 1000]});
    let receiver = endpoint("whatsapp");
    let request = receiver.signed(post(whatsapp(&[&[value]]).to_string()));
    assert_eq!(receiver.refusal(&request), Some(Refusal::TooLarge));
}

#[test]
fn each_repeated_xml_element_is_an_event_with_its_own_id() {
    let receiver = endpoint(custom(json!({
        "batch": { "path": "all.one" }, "idempotencyField": { "from": "body", "name": "one.id" },
    })));
    let ones = ["<s:one><id>1</id><one/></s:one>", r#"<one n="2" ><id>2</id></one>"#, "<one/>"];
    let xml = format!("<?xml version='1.0'?>\n<s:all><x><one/></x>{}</s:all>", ones.join("\n"));
    let events = receiver.arrival(&receiver.signed(post(&xml))).events;
    let texts = events.iter().map(|it| serde_json::from_str::<String>(&it.json).unwrap());
    assert_eq!(Vec::from_iter(texts), ones);
    let ids = events.iter().map(|it| it.external_id.as_deref());
    assert_eq!(Vec::from_iter(ids), [Some("1"), Some("2"), None]);

    for whole in ["<all/>", "<all><one/><one></all>"] {
        assert_eq!(receiver.json(&receiver.signed(post(whole))), whole);
    }
}

#[test]
fn each_of_messenger_s_messages_keeps_its_page() {
    let page = |id, messages: &[&str]| json!({"id": id, "messaging": messages});
    let body = |entries: &[Value]| json!({"object": "page", "entry": entries});
    let meta = endpoint("meta");
    let sent = meta.signed(post(body(&[page(1, &["a", "b"]), page(2, &["c"])]).to_string()));
    let events: Vec<Value> =
        meta.texts(&sent).iter().map(|text| serde_json::from_str(text).unwrap()).collect();
    assert_eq!(events, [(1, "a"), (1, "b"), (2, "c")].map(|(id, it)| body(&[page(id, &[it])])));
}
