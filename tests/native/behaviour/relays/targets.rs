//! Naming a relay, and the path that its listener is given.

use super::support::*;
use crate::world::MASTER_KEY;

#[test]
fn a_path_reaches_the_listener_in_one_spelling_and_leads_to_no_other_origin() {
    let world = World::new(1);
    let (shop, listener) = (Shop::open(&world), world.listen("laptop"));
    let to = |path: Option<&str>| json!({ "resume": { "relay": "laptop", "path": path } });
    for (given, sent) in [
        (None, ""),
        (Some("/"), "/"),
        (Some("/a b/é?run=7&x=//y"), "/a%20b/%C3%A9?run=7&x=//y"),
        (Some("/../%2e%2E/admin/./x"), "/admin/x"),
        (Some("/a%2Fb..c?to=../d"), "/a%2Fb..c?to=../d"),
        (Some("/@other.example"), "/@other.example"),
    ] {
        shop.wait_with(1, to(given)).cancel();
        assert_eq!(listener.messages("call").last().unwrap()["path"], sent);
    }
    let long = format!("/{}", "x".repeat(2 * KIB));
    for path in [
        "",
        "resume",
        "@other.example",
        ".other.example/",
        ":8080/",
        "?a",
        "//other.example",
        "/.//other.example",
        "/a/..//other.example",
        "/\\other.example",
        "/\t/other.example",
        "https://other.example/",
        "/a\r\nhost: b",
        "/a#b",
        "/..%2Fadmin",
        "/a%2f%2e%2e%5c..%5cadmin",
        "/..;/admin",
        &long,
    ] {
        let reply = shop.create(1, to(Some(path)));
        reply.assert_refused(400, "invalid_request");
        assert!(reply.text.contains("resume.path: must"), "{path}: {}", reply.text);
    }
}

#[test]
fn a_target_or_an_entry_that_cannot_work_is_refused_with_its_field() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    for (resume, mention) in [
        (json!({ "relay": "a/b" }), "resume.relay"),
        (json!({ "relay": "laptop", "url": APP }), "resume: may have only one of"),
        (json!({}), "resume: does not say where to call back"),
        (json!({ "url": null, "instanceId": "run" }), "its value was null or undefined"),
        (json!({ "url": APP, "path": "/a" }), "resume.path"),
        (json!({ "relay": "laptop", "signal": "a" }), "resume.signal"),
    ] {
        let reply = shop.create(1, json!({ "resume": resume }));
        assert!(reply.status == 400 && reply.text.contains(mention), "{}", reply.text);
    }
    for (entry, mention) in [
        (json!({ "relay": "laptop", "url": APP }), "relay takes the place of url"),
        (json!({ "relay": "" }), "relay: must be"),
        (json!({ "relay": "laptop", "path": "//a" }), "path must start"),
        (json!({ "url": APP, "path": "/a" }), "path is only"),
    ] {
        world.set_var("ORCHESTRATORS", json!({ "app": with(json!({ "type": "http" }), entry) }));
        let reply = shop.create(1, json!({ "resume": { "orchestrator": "app" } }));
        assert!(reply.status == 503 && reply.text.contains(mention), "{}", reply.text);
    }
}

#[test]
fn an_engine_behind_a_relay_gets_the_call_that_it_would_at_its_url() {
    let targets = [
        ("restate", json!({ "awakeableId": "sign_1/2" })),
        ("temporal", json!({ "workflowId": "order 7", "signal": "paid" })),
        ("inngest", json!({ "signal": "paid" })),
        ("http", json!({})),
    ];
    for (engine, target) in targets {
        let places = [
            json!({ "url": format!("{FORWARD_TO}/base") }),
            json!({ "relay": "laptop", "path": "/base" }),
        ];
        let [direct, relayed] = places.map(|place| {
            let namespace = (engine == "temporal").then_some("shop");
            let entry = json!({ "type": engine, "tokenSecret": "TOKEN", "namespace": namespace });
            let world = World::new(1)
                .with_var("TOKEN", "s3cr3t")
                .with_var("ORCHESTRATORS", json!({ "engine": with(entry, place) }));
            world.listen("laptop");
            let resume = with(json!({ "orchestrator": "engine" }), target.clone());
            Shop::open(&world).wait_with(1, json!({ "resume": resume })).cancel();
            let Received { url, headers, text, .. } = world.received().remove(0);
            (url, headers, text)
        });
        assert_eq!(relayed.1["authorization"], "Bearer s3cr3t");
        assert_eq!(direct, relayed);
    }
}

#[test]
fn a_subscribers_waiting_callbacks_follow_it_to_a_url() {
    let world = World::new(1);
    let delivery = subscribed(&world, "shop").pay(1);
    Shop::named(&world, "shop", json!({ "subscribers": [{ "id": "app", "url": APP }] }));
    assert_eq!(world.received()[0].json()["output"]["deliveryId"], delivery);
    assert_eq!(calls(&world.listen("laptop")), 0);
}

#[test]
fn a_path_is_stored_sealed_and_outlasts_a_missing_master_key() {
    let world = World::new(1);
    let target = json!({ "relay": "laptop", "path": "/resume?token=s3cr3t" });
    let subscribers = [with(json!({ "id": "app" }), target.clone())];
    let shop = Shop::named(&world, "shop", json!({ "resume": target, "subscribers": subscribers }));
    shop.wait_with(1, json!({ "resume": null }));
    shop.wait_with(1, json!({ "resume": target }));
    shop.pay(1);
    assert!(shop.stores("relay:laptop") && !shop.stores("s3cr3t"));

    world.set_var("HOOKWAIT_MASTER_KEY", "a-mistaken-master-key-0123456789abcdef");
    let listener = world.listen("laptop");
    world.advance(100);
    assert_eq!(calls(&listener), 0);
    world.set_var("HOOKWAIT_MASTER_KEY", MASTER_KEY);
    let listener = world.listen("laptop");
    world.advance(MINUTE_MS);
    assert_eq!(each(&json!(listener.messages("call")), "path"), ["/resume?token=s3cr3t"; 3]);
}
