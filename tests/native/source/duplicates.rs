//! Which requests are the same event, and which must never be.

use hookwait::base::limits::{DAY_MS, HOUR_MS};

use super::*;

/// Whether `second`, signed a minute after `first`, is a duplicate of it.
fn repeats(config: impl Into<Value> + Clone, first: Request, second: Request) -> bool {
    let (early, late) = (endpoint(config.clone()), endpoint(config).at(NOW_MS + 60_000));
    late.same_event(&early.signed(first), &late.signed(second))
}

fn github(delivery: &str, kind: &str, body: &str) -> Request {
    post(body).header("x-github-delivery", delivery).header("x-github-event", kind)
}

#[test]
fn a_signed_id_stands_alone_for_seven_days() {
    let attempt = |id, pending| post(json!({"id": id, "pending_webhooks": pending}).to_string());
    assert!(repeats("stripe", attempt("evt_1", 2), attempt("evt_1", 1)));
    assert!(!repeats("stripe", attempt("evt_1", 2), attempt("evt_2", 2)));

    let stripe = endpoint("stripe");
    let event = stripe.event(&stripe.signed(attempt("evt_1", 2)));
    assert_eq!((event.external_id.as_deref(), event.dedupe_window_ms), (Some("evt_1"), 7 * DAY_MS));
}

#[test]
fn an_unsigned_header_cannot_make_a_signed_id_new() {
    let sent = |kind| post(r#"{"id":"a"}"#).header("circleci-event-type", kind);
    assert!(repeats("circleci", sent("job-completed"), sent("workflow-completed")));
}

#[test]
fn an_unsigned_id_counts_only_with_the_body() {
    let first = || github("d1", "push", "{}");
    assert!(repeats("github", first(), first()));
    assert!(!repeats("github", first(), github("d1", "push", r#"{"a":1}"#)));
    assert!(!repeats("github", first(), github("d2", "push", "{}")));
    let receiver = endpoint("github");
    assert_eq!(receiver.event(&receiver.signed(first())).dedupe_window_ms, 7 * DAY_MS);
}

#[test]
fn progress_reports_that_share_an_id_are_distinct() {
    let report = |status| post(json!({"transcript_id": "t1", "status": status}).to_string());
    assert!(!repeats("assemblyai", report("completed"), report("redacted_audio_ready")));
    assert!(repeats("assemblyai", report("completed"), report("completed")));
}

#[test]
fn with_no_id_the_body_and_type_decide_for_six_hours() {
    let order = |topic, id| post(json!({"id": id}).to_string()).header("x-wc-webhook-topic", topic);
    assert!(repeats("woocommerce", order("order.created", 1), order("order.created", 1)));
    assert!(!repeats("woocommerce", order("order.created", 1), order("order.updated", 1)));
    let in_one_second = |id| order("order.created", id).header("x-wc-webhook-delivery-id", "same");
    assert!(!repeats("woocommerce", in_one_second(1), in_one_second(2)));

    let receiver = endpoint("woocommerce");
    let event = receiver.event(&receiver.signed(order("order.created", 1)));
    assert_eq!((event.external_id, event.dedupe_window_ms), (None, 6 * HOUR_MS));
}

#[test]
fn with_no_id_a_body_that_is_empty_or_that_nothing_signs_is_a_new_event_each_time() {
    let window_ms = |config: Value, body| {
        let receiver = endpoint(config);
        receiver.event(&receiver.signed(post(body))).dedupe_window_ms
    };
    let mut unsigned = json!({ "scheme": "shared-secret", "placement": "bearer" });
    for config in [json!("unsigned"), json!("supabase"), unsigned.clone()] {
        assert_eq!(window_ms(config.clone(), r#"{"id":"tr_1"}"#), 0, "{config}");
    }
    assert_eq!([window_ms(custom(json!({})), ""), window_ms(json!("woocommerce"), "")], [0, 0]);
    assert_eq!(window_ms(custom(json!({})), "{}"), 6 * HOUR_MS);
    unsigned["idempotencyField"] = json!({ "from": "body", "name": "id" });
    assert_eq!(window_ms(unsigned, r#"{"id":"tr_1"}"#), 7 * DAY_MS);
}

#[test]
fn an_id_that_is_empty_null_or_no_scalar_is_no_id() {
    for id in [json!(""), json!(null), json!({}), json!([])] {
        let event = |n| post(json!({"id": id, "n": n}).to_string());
        assert!(!repeats("stripe", event(1), event(2)), "{id}");
        assert!(repeats("stripe", event(1), event(1)), "{id}");
    }
}

#[test]
fn ids_differ_in_any_digit_and_past_the_length_shown() {
    let numbered = |id| post(format!(r#"{{"id":{id}}}"#));
    assert!(!repeats("stripe", numbered("1152921506151679042"), numbered("1152921506151679043")));

    let long = |end| post(json!({"id": format!("a{}{end}", "é".repeat(200))}).to_string());
    assert!(!repeats("stripe", long("1"), long("2")));
    let stripe = endpoint("stripe");
    assert_eq!(stripe.event(&stripe.signed(long("1"))).external_id.unwrap().len(), 255);
}

#[test]
fn bodies_that_decode_alike_are_still_distinct() {
    assert!(!any_source().same_event(&post(b"\xfe"), &post(b"\xff")));
    assert!(!any_source().same_event(&form("name=%FE"), &form("name=%FF")));
}

#[test]
fn a_retry_may_be_packed_anew() {
    let packed = post(gzip("{}")).header("content-encoding", "gzip");
    assert!(any_source().same_event(&post("{}"), &packed));
    assert!(
        any_source().same_event(&multipart("x", &[("a", "1")]), &multipart("y", &[("a", "1")]))
    );
}

#[test]
fn a_custom_source_without_an_id_adds_its_time_if_that_is_signed() {
    let timestamp = json!({"source": {"from": "header", "name": "x-time"}});
    let signed =
        json!({"timestamp": timestamp, "signingString": {"template": "{timestamp}{body}"}});
    assert!(!repeats(custom(signed.clone()), post("{}"), post("{}")));
    assert!(repeats(custom(json!({"timestamp": timestamp})), post("{}"), post("{}")));

    let mut with_id = custom(signed);
    with_id["idempotencyField"] = json!({"from": "body", "name": "data.id"});
    let event = |n| post(json!({"data": {"id": 1}, "n": n}).to_string());
    assert!(repeats(with_id, event(1), event(2)));
}

#[test]
fn a_preset_without_an_id_takes_a_retry_with_a_fresh_time_for_a_duplicate() {
    assert!(repeats("calendly", post("{}"), post("{}")));
}

#[test]
fn a_field_that_counts_attempts_is_left_out() {
    let hubspot = |attempt, object| {
        post(json!([{"eventId": 1, "objectId": object, "attemptNumber": attempt}]).to_string())
    };
    assert!(repeats("hubspot", hubspot(0, 5), hubspot(1, 5)));
    assert!(!repeats("hubspot", hubspot(0, 5), hubspot(0, 6)));

    let linear = || post(r#"{"action":"create","webhookTimestamp":0}"#);
    assert!(repeats("linear", linear(), linear()));
    let docusign = |count| post(json!({"event": "envelope-sent", "retryCount": count}).to_string());
    assert!(repeats("docusign", docusign(0), docusign(1)));
}

#[test]
fn shopify_goes_by_event_topic_and_shop_in_either_family_of_headers() {
    for prefix in ["x-shopify", "shopify"] {
        let sent = |webhook, topic, shop| {
            let values = [
                ("event-id", "e1"),
                ("webhook-id", webhook),
                ("topic", topic),
                ("shop-domain", shop),
            ];
            let request = values.iter().fold(post("{}"), |request, (name, value)| {
                request.header(&format!("{prefix}-{name}"), value)
            });
            let mac = digest::hmac(Hash::Sha256, SECRET.as_bytes(), &[b"{}"]);
            request.header(&format!("{prefix}-hmac-sha256"), data_encoding::BASE64.encode(&mac))
        };
        let same = |other| endpoint("shopify").same_event(&sent("w1", "orders/paid", "a"), &other);
        assert!(same(sent("w2", "orders/paid", "a")));
        assert!(!same(sent("w1", "orders/updated", "a")));
        assert!(!same(sent("w1", "orders/paid", "b")));
    }
}

#[test]
fn a_signature_over_part_of_an_event_cannot_be_used_for_a_second() {
    let mailgun = endpoint("mailgun");
    let genuine = mailgun.signed(post(r#"{"event-data":{"id":"a","event":"failed"}}"#));
    assert!(mailgun.same_event(&genuine, &genuine.replacing(r#""a""#, r#""b""#)));

    let genuine = adyen().signed(adyen_batch(&["a:b"]));
    assert!(adyen().same_event(&genuine, &genuine.replacing("2027", "2028")));
    let colon_moved = genuine.replacing("a:b", "b").replacing("Shop", "Shop:a");
    assert!(adyen().same_event(&genuine, &colon_moved));
    assert!(!adyen().same_event(&genuine, &adyen().signed(adyen_batch(&["c"]))));
}

#[test]
fn dropbox_sign_events_that_share_a_second_and_so_a_signature_are_distinct() {
    let event = |id| post(json!({"event": {"event_type": "signed"}, "id": id}).to_string());
    let receiver = endpoint("dropbox-sign");
    assert!(!receiver.same_event(&receiver.signed(event(1)), &receiver.signed(event(2))));
}

#[test]
fn hookdeck_reads_its_id_under_the_project_s_prefix() {
    let receiver = endpoint(json!({"preset": "hookdeck", "headerPrefix": "X-Acme-"}));
    let request = receiver.signed(post("{}").header("x-acme-eventid", "evt_9"));
    assert_eq!(receiver.event(&request).external_id.as_deref(), Some("evt_9"));
}

#[test]
fn zendesk_s_bodies_repeat_so_without_an_id_its_time_counts() {
    let sent_at = |now_ms| {
        let mut request = endpoint("zendesk").at(now_ms).signed(post(""));
        request.headers.remove("x-zendesk-webhook-invocation-id");
        request
    };
    assert!(endpoint("zendesk").same_event(&sent_at(NOW_MS), &sent_at(NOW_MS)));
    assert!(!endpoint("zendesk").same_event(&sent_at(NOW_MS), &sent_at(NOW_MS + 1000)));
}

#[test]
fn mollie_s_classic_form_is_new_each_time_and_its_signed_events_are_not() {
    let mollie = endpoint("mollie");
    let classic = form("id=tr_a1").query(&format!("secret={SECRET}"));
    assert_eq!(mollie.json(&classic), json!({"id": "tr_a1"}));
    assert_eq!(mollie.event(&classic).dedupe_window_ms, 0);
    assert_eq!(mollie.refusal(&form("id=tr_a1")), Some(Refusal::MissingSignature));

    let payment = |status| post(json!({"id": "tr_a1", "status": status}).to_string());
    assert!(repeats("mollie", payment("paid"), payment("paid")));
    assert!(!repeats("mollie", payment("authorized"), payment("paid")));
    assert_eq!(mollie.event(&mollie.signed(payment("paid"))).dedupe_window_ms, 7 * DAY_MS);
}

#[test]
fn a_retry_is_known_though_its_provider_rewrites_parts_of_it() {
    // Each body takes the event's number, and then the attempt's.
    type Template = fn(u8, u8) -> Value;
    let bodies: [(&str, Template); 6] = [
        ("btcpay", |n, at| json!({"originalDeliveryId": n, "deliveryId": at})),
        ("chargebee", |n, at| json!({"id": n, "webhook_status": at, "webhooks": [at]})),
        ("documenso", |n, at| json!({"payload": {"id": n}, "createdAt": at})),
        ("docuseal", |n, at| json!({"timestamp": n, "data": {"id": 7, "url": at}})),
        ("heroku", |n, at| json!({"id": n, "webhook_metadata": {"attempt": {"id": at}}})),
        ("line", |n, at| json!({"events": [{"webhookEventId": n, "deliveryContext": at}]})),
    ];
    for (name, body) in bodies {
        let sent = |event, attempt| post(body(event, attempt).to_string());
        assert!(repeats(name, sent(1, 1), sent(1, 2)), "{name}");
        assert!(!repeats(name, sent(1, 1), sent(2, 1)), "{name}");
    }
}

#[test]
fn two_payments_that_revolut_declines_for_one_order_are_two_events() {
    let declined = || post(r#"{"event":"ORDER_PAYMENT_DECLINED","order_id":"o1"}"#);
    assert!(!repeats("revolut", declined(), declined()));
}
