//! A setting that the edge has, and that an object or a sender has yet to get: what depends on it
//! is refused for a retry or done late, and never done wrongly.

use data_encoding::BASE64;

use super::shop::*;
use crate::world::{CALLBACK_SECRET, Part, hmac_sha256};

fn add_orchestrator(world: &World) -> Value {
    let entry = json!({ "type": "http", "url": APP, "maxEventBytes": 1 });
    world.set_var("ORCHESTRATORS", json!({ "new": entry }));
    json!({ "resume": { "orchestrator": "new" } })
}

#[test]
fn an_object_takes_no_target_whose_orchestrator_it_lacks() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = shop.wait_for(1);
    world.hold_back_object("shop");
    let target = add_orchestrator(&world);
    let definition = with(json!({ "source": "stripe" }), target.clone());
    let replies = || {
        let put = world.api("PUT", "/endpoints/shop", definition.clone());
        [shop.create(1, target.clone()), waiter.post("wait", target.clone()), put]
    };
    for reply in replies() {
        reply.assert_refused(503, "unavailable");
        assert!(reply.text.contains("ORCHESTRATORS.new"), "{}", reply.text);
    }
    world.finish_deploy();
    assert_eq!(replies().map(|reply| reply.status), [200; 3]);
}

#[test]
fn a_callback_waits_for_its_sender_to_get_the_orchestrator_or_the_secret() {
    const KEY: &[u8] = b"a-new-callback-secret-0123456789";
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.hold_back(Part::Senders);
    world.set_var("HOOKWAIT_CALLBACK_SECRET_PREVIOUS", CALLBACK_SECRET);
    world.set_var("HOOKWAIT_CALLBACK_SECRET", format!("whsec_{}", BASE64.encode(KEY)));
    world.on_callback(|got| {
        let signed = format!("{}.{}.{}", got.id(), got.headers["webhook-timestamp"], got.text);
        let signature = BASE64.encode(&hmac_sha256(KEY, &signed));
        Reaction::Status(if got.headers["webhook-signature"].contains(&signature) {
            200
        } else {
            401
        })
    });
    let waiters = [shop.wait_with(1, add_orchestrator(&world)), shop.wait_for(1)];
    let statuses = || waiters.each_ref().map(|it| text(&it.callback()["status"]));
    shop.pay(1);
    world.advance(5 * MINUTE_MS);
    assert_eq!(statuses(), ["pending"; 2]);

    world.finish_deploy();
    world.advance(HOUR_MS);
    assert_eq!(statuses(), ["accepted"; 2]);
}

#[test]
fn no_waiter_is_created_past_an_environment_limit_that_only_the_edge_has() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.hold_back_object("shop");
    world.set_var("WEBHOOK_WAITER_MAX_PER_ENVIRONMENT", 1);
    shop.create(1, json!({})).assert_refused(503, "unavailable");
    world.finish_deploy();
    shop.wait_for(1);
    shop.create(2, json!({})).assert_refused(422, "environment_limit");
}
