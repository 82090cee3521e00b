//! Handshakes that want a part of their request back, most of them before there is a secret.

use super::shop::*;

fn open(world: &World, source: Value) -> String {
    text(&world.api("PUT", "/endpoints/e", json!({ "source": source })).ok()["url"])
}

fn assert_no_delivery(world: &World) {
    assert_eq!(world.get("/deliveries").ok()["data"], json!([]));
}

#[test]
fn graphs_token_comes_back_decoded_as_text_that_no_browser_runs() {
    let world = World::new(1);
    let url = open(&world, json!("microsoft-graph"));
    let ask = |token: &str| {
        world.send(Request::new("POST", &format!("{url}?validationToken={token}"), ""))
    };
    let reply = ask("Validation%3a+%3Cb%3Eabc");
    assert_eq!((reply.status, reply.text.as_str()), (200, "Validation: <b>abc"));
    assert_eq!(reply.headers["content-type"], "text/plain; charset=utf-8");
    assert_eq!(reply.headers["x-content-type-options"], "nosniff");
    assert_eq!(ask(&"a".repeat(2 * KIB)).body["reason"], "no_secret");
    assert_no_delivery(&world);
}

#[test]
fn each_presets_check_of_its_url_is_answered_before_the_secret_is_set() {
    for (preset, method, query, header, body, answer) in [
        ("nylas", "GET", "?challenge=abc", ("x", ""), "", "abc"),
        (
            "okta",
            "GET",
            "",
            ("x-okta-verification-challenge", "a\"c"),
            "",
            r#"{"verification":"a\"c"}"#,
        ),
        ("monday", "POST", "", ("x", ""), r#"{"challenge":"abc"}"#, r#"{"challenge":"abc"}"#),
        ("boldsign", "POST", "", ("x-boldsign-event", "Verification"), "{}", ""),
    ] {
        let world = World::new(1);
        let url = open(&world, json!(preset)) + query;
        let reply = world.send(Request::new(method, &url, body).with_header(header.0, header.1));
        assert_eq!((reply.status, reply.text.as_str()), (200, answer), "{preset}");
        assert_no_delivery(&world);
    }
}

#[test]
fn event_grid_gets_consent_by_options_and_its_code_only_with_the_secret() {
    let world = World::new(1);
    let url = open(&world, json!("azure-event-grid"));
    let options = Request::new("OPTIONS", &url, "")
        .with_header("webhook-request-origin", "eventgrid.azure.net");
    let headers = world.send(options).headers;
    assert_eq!(
        [&headers["webhook-allowed-origin"], &headers["webhook-allowed-rate"]],
        ["eventgrid.azure.net", "*"]
    );

    world.api("PUT", "/endpoints/e/secret", json!({"secret": "chosen"})).ok();
    let validate = |token| {
        let request = Request::new(
            "POST",
            &format!("{url}?token={token}"),
            r#"[{"data":{"validationCode":"c-1"}}]"#,
        );
        world.send(request.with_header("aeg-event-type", "SubscriptionValidation"))
    };
    assert_eq!(validate("chosen").ok(), json!({"validationResponse": "c-1"}));
    assert_eq!(validate("other").status, 400);
    assert_no_delivery(&world);
}

#[test]
fn adobe_gets_its_client_id_back_unless_it_is_refused() {
    let world = World::new(1);
    let url = open(&world, json!("adobe-sign"));
    world.api("PUT", "/endpoints/e/secret", json!({"secret": "chosen"})).ok();
    let echo = |method, token| {
        let request = Request::new(method, &format!("{url}?token={token}"), "");
        let mut reply = world.send(request.with_header("x-adobesign-clientid", "UB7"));
        (reply.status, reply.headers.remove("x-adobesign-clientid"))
    };
    assert_eq!(
        [echo("GET", "chosen"), echo("POST", "chosen")],
        [0; 2].map(|_| (200, Some("UB7".into())))
    );
    assert_eq!(echo("POST", "other"), (400, None));
}

#[test]
fn asanas_secret_is_echoed_and_verifies_nothing_until_it_is_confirmed() {
    let world = World::new(1);
    let url = open(&world, json!("asana"));
    let offer = world.send(Request::new("POST", &url, "").with_header("x-hook-secret", "offered"));
    assert_eq!((offer.status, offer.headers["x-hook-secret"].as_str()), (200, "offered"));

    let body = r#"{"events":[{"action":"changed"}]}"#;
    let mac = data_encoding::HEXLOWER.encode(&crate::world::hmac_sha256(b"offered", body));
    let send =
        || world.send(Request::new("POST", &url, body).with_header("x-hook-signature", &mac));
    assert_eq!(send().body["reason"], "no_secret");
    world.api("POST", "/endpoints/e/confirm-secret", Value::Null).ok();
    assert!(send().ok()["deliveryId"].is_string());
}

#[test]
fn a_custom_source_echoes_by_head_and_never_splits_a_header() {
    let world = World::new(1);
    let code = json!({"from": "query", "name": "code"});
    let challenge = json!({"method": "HEAD", "when": code, "echo": code, "inHeader": "X-Code"});
    let source =
        json!({"scheme": "shared-secret", "placement": "bearer", "challenges": [challenge]});
    let url = open(&world, source);
    let echo = |code| {
        world.send(Request::new("HEAD", &format!("{url}?code={code}"), "")).headers.remove("x-code")
    };
    assert_eq!((echo("abc"), echo("a%0D%0Ab")), (Some("abc".into()), None));
}
