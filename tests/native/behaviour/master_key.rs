//! Replacing the master key while parts of the deployment still have the old one. The old key is
//! deleted on the word of a reseal, and `/health` says if that was too soon.

use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};

use super::shop::*;
use crate::world::{MASTER_KEY, Part, REGISTRY};

const NEW_KEY: &str = "new-master-key-0123456789abcdef0123456789";
const OLD_ISOLATE: usize = 1;

/// As the manual gives it.
fn fingerprint(key: &str) -> String {
    HEXLOWER.encode(&Sha256::digest(format!("hookwait fingerprint {key}"))[..8])
}

fn rotate(world: &World) {
    world.set_var("HOOKWAIT_MASTER_KEY_PREVIOUS", MASTER_KEY);
    world.set_var("HOOKWAIT_MASTER_KEY", NEW_KEY);
}

fn delete_old_key(world: &World) {
    world.finish_deploy();
    world.set_var("HOOKWAIT_MASTER_KEY_PREVIOUS", "");
}

fn reseal_request(query: &str) -> Request {
    Request::api("POST", &format!("/keys/reseal{query}"), &Value::Null)
}

fn reseal(world: &World) -> Reply {
    world.send(reseal_request(""))
}

fn reseal_naming_the_key(world: &World) -> Reply {
    world.send(reseal_request(&format!("?key={}", fingerprint(NEW_KEY))))
}

fn health(world: &World) -> Reply {
    world.send(Request::new("GET", "/health", ""))
}

fn put(id: &str) -> Request {
    let definition = json!({ "source": "stripe", "secret": STRIPE_SECRET });
    Request::api("PUT", &format!("/endpoints/{id}"), &definition)
}

fn set_secret() -> Request {
    Request::api("PUT", "/endpoints/shop/secret", &json!({ "secret": STRIPE_SECRET }))
}

#[test]
fn an_object_with_the_old_key_is_not_counted_as_done() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = shop.wait_for(1);
    let records = || column(&world.db("shop"), "SELECT targets FROM waiters");
    let before = records();
    world.hold_back_object("shop");
    rotate(&world);

    let early = reseal(&world);
    early.assert_refused(503, "unavailable");
    assert!(early.text.contains("Keep the old master key: shop"), "{}", early.text);

    world.finish_deploy();
    let expected = json!({
        "done": true, "resealed": 1, "pagination": {},
        "key": fingerprint(NEW_KEY), "previousKey": fingerprint(MASTER_KEY),
    });
    assert_eq!((reseal(&world).ok(), records()), (expected, before));
    delete_old_key(&world);
    health(&world).ok();
    shop.pay(1);
    assert_eq!(waiter.callback()["status"], "accepted");
}

#[test]
fn an_isolate_with_the_old_key_does_not_reseal_for_the_new_one() {
    let world = World::new(1);
    Shop::open(&world);
    world.hold_back_object("shop");
    world.hold_back(Part::Isolate(OLD_ISOLATE));
    world.set_var("HOOKWAIT_MASTER_KEY_PREVIOUS", MASTER_KEY);
    reseal(&world).assert_refused(503, "not_configured");
    rotate(&world);

    let on_old = |query: &str| world.send(reseal_request(query).through_isolate(OLD_ISOLATE));
    on_old(&format!("?key={}", fingerprint(NEW_KEY))).assert_refused(503, "unavailable");
    on_old(&format!("?key={NEW_KEY}")).assert_refused(400, "invalid_request");
    reseal(&world).assert_refused(503, "unavailable");
}

#[test]
fn a_deployment_that_no_new_key_has_reached_does_not_say_done() {
    let world = World::new(1);
    Shop::open(&world);
    world.hold_back_object("shop");
    world.hold_back(Part::Object(world.object(REGISTRY).address));
    world.hold_back(Part::Isolate(OLD_ISOLATE));
    rotate(&world);
    let early = world.send(reseal_request("").through_isolate(OLD_ISOLATE));
    early.assert_refused(503, "not_configured");
    assert!(early.text.contains("Keep the old master key"), "{}", early.text);
}

#[test]
fn pages_that_were_not_sealed_under_this_key_are_not_skipped() {
    let world = World::new(1);
    let shops = ["a", "b"].map(|id| Shop::named(&world, id, json!({})));
    rotate(&world);
    let under_old_key = json!({ "key": fingerprint(MASTER_KEY), "from": "b" });
    for cursor in [under_old_key, json!("b")] {
        let cursor = data_encoding::BASE64URL_NOPAD.encode(cursor.to_string().as_bytes());
        assert_eq!(world.send(reseal_request(&format!("?after={cursor}"))).ok()["resealed"], 2);
    }
    delete_old_key(&world);
    shops[0].pay(1);
}

#[test]
fn nothing_is_sealed_under_the_old_key_behind_a_reseal() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.hold_back(Part::Isolate(OLD_ISOLATE));
    world.hold_back_object("late");
    rotate(&world);
    reseal(&world).ok();
    // The object starts again on a machine that the deploy has yet to reach.
    let old_settings = world.platform.held_back.borrow()[&Part::Isolate(OLD_ISOLATE)].clone();
    let object = Part::Object(world.object("shop").address);
    world.platform.held_back.borrow_mut().insert(object, old_settings);
    world.crash("shop");

    for isolate in [0, OLD_ISOLATE] {
        for request in [put("late"), set_secret()] {
            world.send(request.through_isolate(isolate)).assert_refused(503, "unavailable");
        }
    }
    delete_old_key(&world);
    shop.pay(1);
    Shop::named(&world, "late", json!({})).pay(1);
}

#[test]
fn a_deleted_endpoint_is_resealed_for_as_long_as_it_has_records() {
    let world = World::new(1);
    let waiter = Shop::open(&world).wait_for(1);
    waiter.cancel();
    world.api("DELETE", "/endpoints/shop", Value::Null).ok();
    assert!(column(&world.db(REGISTRY), "SELECT declared_id FROM endpoints").is_empty());
    rotate(&world);
    reseal(&world).ok();
    delete_old_key(&world);

    world.take_received();
    waiter.post("redeliver", Value::Null).ok();
    assert_eq!(world.take_received()[0].url, APP);

    world.advance(40 * DAY_MS);
    world.get("/endpoints").ok();
    reseal_naming_the_key(&world).ok();
    let asked = world.object("shop").requests.get();
    reseal_naming_the_key(&world).ok();
    assert_eq!(world.object("shop").requests.get(), asked);
}

#[test]
fn health_fails_while_a_key_that_sealed_something_is_missing() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    rotate(&world);
    health(&world).ok();
    delete_old_key(&world);
    let failing = health(&world);
    failing.assert_refused(503, "not_configured");
    assert!(failing.text.contains("HOOKWAIT_MASTER_KEY_PREVIOUS"), "{}", failing.text);
    reseal_naming_the_key(&world).assert_refused(503, "not_configured");

    // The old key is lost for good.
    world.send(set_secret()).ok();
    reseal_naming_the_key(&world).ok();
    world.advance(MINUTE_MS);
    health(&world).ok();
    shop.pay(1);
}

#[test]
fn health_fails_if_a_rotation_is_undone_after_the_new_key_was_used() {
    let world = World::new(1);
    Shop::open(&world);
    rotate(&world);
    world.send(set_secret()).ok();
    delete_old_key(&world);
    world.set_var("HOOKWAIT_MASTER_KEY", MASTER_KEY);
    health(&world).assert_refused(503, "not_configured");
}

#[test]
fn a_flood_of_health_checks_costs_the_registry_one_request_and_endpoints_none() {
    let world = World::new(1);
    Shop::open(&world);
    let requests = || ["shop", REGISTRY].map(|id| world.object(id).requests.get());
    let [shop, registry] = requests();
    let flood: Vec<_> = (0..50).map(|_| world.start(Request::new("GET", "/health", ""))).collect();
    flood.into_iter().for_each(|pending| drop(world.finish(pending).ok()));
    assert_eq!(requests(), [shop, registry + 1]);

    world.object(REGISTRY).is_unreachable.set(true);
    world.advance(MINUTE_MS);
    health(&world).assert_refused(503, "unavailable");
}
