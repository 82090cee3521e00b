//! Who may listen, and for how long.

use super::support::*;
use crate::behaviour::keys::support::Key;

fn listen_key<'a>(world: &'a World, relay: &str) -> Key<'a> {
    Key::make(world, "listen", json!({ "relay": relay }))
}

#[test]
fn only_the_api_key_and_the_relays_own_keys_may_listen() {
    let waiter_key = "test-waiter-key-0123456789abcdef0123456789";
    let world = World::new(1).with_var("HOOKWAIT_WAITER_KEY", waiter_key);
    subscribed(&world, "shop").pay(1);
    let others = ["read", "run"].map(|role| Key::make(&world, role, json!({})).secret);
    let wrong = [listen_key(&world, "laptop2").secret, waiter_key.into(), "guess".into()];
    for key in others.iter().chain(&wrong) {
        let refused = world.connect(LISTEN, key);
        assert_eq!((refused.close_code(), refused.messages("error").len()), (Some(4_401), 1));
    }
    assert_eq!(calls(&world.listen("laptop2")), 0);
    assert_eq!(calls(&world.connect(LISTEN, &listen_key(&world, "laptop").secret)), 1);
}

#[test]
fn a_deleted_keys_connection_gets_nothing_after_ten_seconds() {
    for (receiver_ms, is_registry_down) in [(0, false), (900, false), (900, true)] {
        let world = World::new(1);
        let (shop, key) = (Shop::open(&world), listen_key(&world, "laptop"));
        let listener = world.connect(LISTEN, &key.secret);
        world.on_callback(move |_| Reaction::Slow { ms: receiver_ms, status: 200 });
        shop.wait_with(0, relayed());
        shop.copy_last_waiter(1_500, "NULL");
        let waiters: Vec<_> = (1..30).map(|order| shop.wait_with(order, relayed())).collect();
        shop.pay(0);
        world.api("DELETE", &format!("/keys/{}", key.id), Value::Null).ok();
        let deleted_at = world.now();
        world.object(REGISTRY).is_unreachable.set(is_registry_down);
        for order in 1..30 {
            shop.pay(order);
            world.advance(SECOND_MS);
        }
        assert!(world.received().iter().all(|got| got.at < deleted_at + 10 * SECOND_MS));
        world.object(REGISTRY).is_unreachable.set(false);
        world.advance(10 * SECOND_MS);
        assert_eq!(listener.close_code(), Some(4_401));
        let last = waiters.last().unwrap().callback();
        assert_eq!(json!([last["attempts"], last["lastError"]]), json!([0, NOBODY]));
    }
}

#[test]
fn a_busy_relay_asks_about_a_key_once_in_four_seconds() {
    let world = World::new(1);
    let (shop, key) = (subscribed(&world, "shop"), listen_key(&world, "laptop"));
    let listeners = [(); 5].map(|()| world.connect(LISTEN, &key.secret));
    let before = world.object(REGISTRY).requests.get();
    for order in 0..80 {
        shop.pay(order);
        world.advance(100);
    }
    assert_eq!(listeners.each_ref().map(calls), [16; 5]);
    assert_eq!(world.object(REGISTRY).requests.get() - before, 2);
}

#[test]
fn a_runs_key_gains_nothing_by_naming_a_relay() {
    let world = World::new(1).with_var(
        "ORCHESTRATORS",
        json!({
            "engine": { "type": "temporal", "relay": "vpc" },
            "app": { "type": "http", "relay": "laptop", "path": "/resume", "keys": ["listed"] },
        }),
    );
    Shop::named(&world, "shop", json!({ "tenantId": "acme" }));
    let [unscoped, scoped, listed] =
        [json!({}), json!({ "tenantId": "acme" }), json!({ "tenantId": "acme", "name": "listed" })]
            .map(|fields| Key::make(&world, "run", fields));
    for (key, resume, status) in [
        (&unscoped, json!({ "relay": "laptop" }), 200),
        (&unscoped, json!({ "relay": "vpc", "path": "/api/v1/namespaces" }), 400),
        (&scoped, json!({ "relay": "laptop" }), 400),
        (&scoped, json!({ "orchestrator": "app" }), 400),
        (&listed, json!({ "relay": "laptop", "path": "/admin" }), 400),
        (&listed, json!({ "orchestrator": "app", "path": "/admin" }), 400),
        (&listed, json!({ "orchestrator": "app" }), 200),
    ] {
        let post = |path: &str, body| world.send(key.request("POST", path, body));
        let bare = text(&post("/endpoints/shop/waiters", json!({})).ok()["id"]);
        let body = json!({ "resume": resume });
        for reply in [
            post("/endpoints/shop/waiters", body.clone()),
            post(&format!("/waiters/{bare}/wait"), body.clone()),
            post("/groups", with(json!({ "waiters": [bare], "waitFor": "all" }), body)),
        ] {
            assert_eq!(reply.status, status, "{resume}: {}", reply.text);
            assert!(status == 200 || reply.text.contains("resume."), "{}", reply.text);
        }
    }
}

#[test]
fn a_broken_setting_does_not_open_an_engines_relay_to_a_runs_key() {
    let world = World::new(1);
    Shop::open(&world);
    let key = Key::make(&world, "run", json!({}));
    let status = |relay: &str| {
        let body = json!({ "resume": { "relay": relay } });
        world.send(key.request("POST", "/endpoints/shop/waiters", body)).status
    };
    for entry in [
        json!({ "type": "temporal", "relay": "vpc", "tokenSecret": "UNSET" }),
        json!({ "type": "temporel", "relay": "vpc" }),
    ] {
        world.set_var("ORCHESTRATORS", json!({ "engine": entry, "other": 7 }));
        assert_eq!(["vpc", "laptop"].map(status), [400, 200]);
    }
    world.set_var("ORCHESTRATORS", "{");
    assert_eq!(status("vpc"), 503);
}
