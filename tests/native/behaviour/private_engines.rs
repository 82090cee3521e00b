//! Engines that must not be public, reached through a binding or with secret headers.

use super::shop::*;

const URL: &str = "https://engine.example.com";

fn world_with(entry: Value) -> World {
    World::new(1)
        .with_binding("VPC")
        .with_var("CLIENT_ID", "id.access")
        .with_var("CLIENT_SECRET", " s3cr3t\n")
        .with_var("TWO_LINES", "s3cr3t\nhost: other")
        .with_var("ORCHESTRATORS", json!({ "engine": entry }))
}

fn call(world: &World, target: Value) -> Received {
    let resume = with(json!({ "orchestrator": "engine" }), target);
    Shop::open(world).wait_with(1, json!({ "resume": resume })).cancel();
    world.received().remove(0)
}

#[test]
fn every_engine_with_an_http_api_can_be_called_through_a_binding() {
    for (engine, target, path) in [
        ("restate", json!({ "awakeableId": "a" }), "/restate/awakeables/a/resolve"),
        (
            "temporal",
            json!({ "workflowId": "w", "signal": "s" }),
            "/api/v1/namespaces/default/workflows/w/signal/s",
        ),
        ("inngest", json!({ "signal": "s" }), "/v1/signals"),
        ("http", json!({}), "/"),
    ] {
        let world =
            world_with(json!({ "type": engine, "binding": "VPC", "url": "http://10.0.0.7:8080" }));
        assert_eq!(call(&world, target).url, format!("http://10.0.0.7:8080{path}"));
        assert_eq!(*world.platform.receiver.bindings_used.borrow(), ["VPC"]);
    }
}

#[test]
fn secret_headers_go_with_each_call_at_a_url_or_through_a_relay() {
    let headers =
        json!({ "CF-Access-Client-Id": "CLIENT_ID", "CF-Access-Client-Secret": "CLIENT_SECRET" });
    let entry = json!({ "type": "restate", "tokenSecret": "CLIENT_ID", "secretHeaders": headers });
    for place in [json!({ "url": URL }), json!({ "relay": "vpc" })] {
        let world = world_with(with(entry.clone(), place));
        world.listen("vpc");
        let got = call(&world, json!({ "awakeableId": "a" }));
        let sent = ["cf-access-client-id", "cf-access-client-secret", "authorization"];
        assert_eq!(
            sent.map(|name| &*got.headers[name]),
            ["id.access", "s3cr3t", "Bearer id.access"]
        );
        assert!(got.headers.contains_key("webhook-signature"));
    }
}

#[test]
fn a_secret_header_that_cannot_be_sent_is_named_and_its_secret_is_not() {
    for (headers, problem) in [
        (json!({ "x-key": "UNSET" }), "secretHeaders.x-key: the secret UNSET is not set"),
        (json!({ "x-key": "s3cr3t" }), "the secret that it names is not set"),
        (json!({ "x-key": "HOOKWAIT_API_KEY" }), "may not name one of hookwait's own"),
        (json!({ "x-key": "TWO_LINES" }), "one line of ASCII"),
        (json!({ "x key: s3cr3t": "CLIENT_ID" }), "a header's name"),
        (json!({ "Webhook-Id": "CLIENT_ID" }), "has this header already"),
        (json!({ "Host": "CLIENT_ID" }), "has this header already"),
        (json!({ "Authorization": "CLIENT_ID" }), "has this header already"),
    ] {
        let entry = json!({ "type": "http", "url": URL, "tokenSecret": "CLIENT_ID" });
        let world = world_with(with(entry, json!({ "secretHeaders": headers })));
        let reply = Shop::open(&world).create(1, json!({ "resume": { "orchestrator": "engine" } }));
        reply.assert_refused(503, "not_configured");
        assert!(reply.text.contains(problem) && !reply.text.contains("s3cr3t"), "{}", reply.text);
    }
}

#[test]
fn a_token_that_cannot_be_sent_is_not_handed_to_a_listener() {
    let world = world_with(json!({ "type": "http", "relay": "vpc", "tokenSecret": "TWO_LINES" }));
    let reply = Shop::open(&world).create(1, json!({ "resume": { "orchestrator": "engine" } }));
    reply.assert_refused(503, "not_configured");
    assert!(reply.text.contains("tokenSecret: its secret must be one line"), "{}", reply.text);
}
