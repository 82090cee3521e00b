//! A change to the endpoint reaches every partition before its 200, and gets there without one too.

use hookwait::model::place::LocationHint;

use super::support::*;
use crate::world::{MASTER_KEY, Part};

const COUNT: usize = 6;

/// The statuses of a new event for each partition.
fn statuses(shop: &Shop, secret: &str) -> Vec<u16> {
    let send = |partition| {
        let id = shop.world.platform.executor.next_id();
        let event = json!({ "id": id, "order": order_in(partition, COUNT) }).to_string();
        // Each isolate is asked only about its own partition, and so learns from no other.
        let request = Request::stripe(&shop.url, secret, &event, shop.world.now());
        shop.world.send(request.through_isolate(partition)).status
    };
    (0..COUNT).map(send).collect()
}

#[test]
fn a_revoked_secret_stops_at_once_in_every_partition() {
    let world = World::new(1);
    let shop = Shop::named(&world, "shop", by_order(COUNT));
    assert_eq!(statuses(&shop, STRIPE_SECRET), [200; COUNT]);
    shop.set_secret("whsec_second").ok();
    assert_eq!(statuses(&shop, STRIPE_SECRET), [400; COUNT]);
    assert_eq!(statuses(&shop, "whsec_second"), [200; COUNT]);
}

#[test]
fn a_secret_can_be_revoked_though_a_targets_orchestrator_has_been_removed() {
    let entry = json!({ "type": "http", "url": APP });
    let world = World::new(1).with_var("ORCHESTRATORS", json!({ "old": entry }));
    let resume = |name: &str| json!({ "resume": { "orchestrator": name } });
    let shop = Shop::named(&world, "shop", with(by_order(COUNT), resume("old")));
    world.set_var("ORCHESTRATORS", "");
    assert_eq!(statuses(&shop, STRIPE_SECRET), [200; COUNT]);
    shop.set_secret("whsec_second").ok();
    assert_eq!(statuses(&shop, STRIPE_SECRET), [400; COUNT]);

    // A new one must still have reached every partition.
    world.hold_back_object("shop#2");
    world.set_var("ORCHESTRATORS", json!({ "new": entry }));
    world.api("PATCH", "/endpoints/shop", resume("new")).assert_refused(503, "unavailable");
    world.finish_deploy();
    world.api("PATCH", "/endpoints/shop", resume("new")).ok();
}

#[test]
fn a_replaced_secret_expires_in_partitions_that_hear_nothing_of_it() {
    let world = World::new(1);
    let shop = spread(&world, COUNT);
    let change = json!({ "secret": "whsec_second", "previousSecretTtlSeconds": 60 });
    world.api("PUT", "/endpoints/shop/secret", change).ok();
    assert_eq!(statuses(&shop, STRIPE_SECRET), [200; COUNT]);
    world.advance(MINUTE_MS);
    let event = payment(order_in(4, COUNT)).to_string();
    let late = Request::stripe(&shop.url, STRIPE_SECRET, &event, world.now()).through_isolate(4);
    world.send(late).assert_refused(400, "signature_mismatch");
}

#[test]
fn a_change_that_is_cut_off_refuses_no_genuine_event_and_finishes_by_itself() {
    let world = World::new(1);
    let shop = spread(&world, COUNT);
    assert_eq!(statuses(&shop, STRIPE_SECRET), [200; COUNT]);
    world.object("shop#4").is_unreachable.set(true);
    shop.set_secret("whsec_second").assert_refused(503, "unavailable");
    shop.set_secret("whsec_second").assert_refused(503, "unavailable");
    world.object("shop#4").is_unreachable.set(false);
    world.crash("shop");
    let event = payment(order_in(4, COUNT)).to_string();
    world
        .send(Request::stripe(&shop.url, "whsec_second", &event, world.now()).through_isolate(9))
        .ok();
    world.advance(2 * MINUTE_MS);
    assert_eq!(statuses(&shop, STRIPE_SECRET), [400; COUNT]);
}

#[test]
fn subscribers_and_status_reach_every_partition() {
    let world = World::new(1);
    let shop = spread(&world, COUNT);
    let subscribers = json!({ "subscribers": [{ "id": "ledger", "url": APP }] });
    assert_eq!(
        world.api("PATCH", "/endpoints/shop", subscribers).ok()["partition"],
        by_order(COUNT)["partition"]
    );
    assert_eq!(statuses(&shop, STRIPE_SECRET), [200; COUNT]);
    assert!(world.received().len() == COUNT && world.received().iter().all(|it| it.url == APP));
    world.api("POST", "/endpoints/shop/disable", Value::Null).ok();
    assert_eq!(statuses(&shop, STRIPE_SECRET), [404; COUNT]);
    shop.create(order_in(5, COUNT), json!({})).assert_refused(422, "endpoint_disabled");
    world.api("POST", "/endpoints/shop/enable", Value::Null).ok();
    assert_eq!(statuses(&shop, STRIPE_SECRET), [200; COUNT]);
}

#[test]
fn a_deletion_cancels_every_waiter_and_in_the_end_leaves_only_the_first_object() {
    let world = World::new(1);
    let shop = spread(&world, 3);
    let waiters = Vec::from_iter(
        (0..3 * (ENDING_WAITERS + 20)).map(|n| shop.wait_with(n, json!({ "resume": null }))),
    );
    world.object("shop#2").is_unreachable.set(true);
    world.api("DELETE", "/endpoints/shop", Value::Null).assert_refused(503, "unavailable");
    world
        .api("PUT", "/endpoints/shop", json!({ "source": "stripe" }))
        .assert_refused(503, "unavailable");
    world.object("shop#2").is_unreachable.set(false);
    world.api("DELETE", "/endpoints/shop", Value::Null).ok();
    assert!(waiters.iter().all(|it| it.status() == "cancelled"));
    assert!(column(&world.db(REGISTRY), "SELECT declared_id FROM endpoints").is_empty());
    world.advance(40 * DAY_MS);
    assert!(column(&world.db("shop#1"), "SELECT name FROM sqlite_schema").is_empty());
    assert_eq!(world.alarm("shop"), None);
    let shop = spread(&world, 2);
    let waiter = shop.wait_for(order_in(1, 2));
    shop.pay(order_in(1, 2));
    assert_eq!(waiter.status(), "resumed");
}

#[test]
fn partitions_and_place_are_fixed_at_creation() {
    let world = World::new(1);
    let fields = with(by_order(3), json!({ "source": "stripe", "locationHint": "weur" }));
    let put = |changes: Value| world.api("PUT", "/endpoints/shop", with(fields.clone(), changes));
    assert_eq!(put(json!({})).ok(), put(json!({})).ok());
    assert!((0..3).all(|it| world.object(&name(it)).near == Some(LocationHint::Weur)));
    assert_invalid(put(by_order(4)), "partition: is fixed");
    assert_invalid(put(json!({ "partition": null })), "partition: is fixed");
    assert_invalid(put(json!({ "locationHint": "apac" })), "locationHint: is fixed");
    assert_invalid(put(json!({ "locationHint": "moon" })), "locationHint");
    assert_invalid(put(json!({ "source": "unsigned" })), "source");
}

#[test]
fn an_object_of_0_1_0_refuses_the_new_fields() {
    for fields in [by_order(2), json!({ "locationHint": "weur" })] {
        let world = World::new(1);
        world.hold_back_at_0_1_0("shop");
        let put = || {
            world.api("PUT", "/endpoints/shop", with(json!({ "source": "stripe" }), fields.clone()))
        };
        put().assert_refused(503, "unavailable");
        world.finish_deploy();
        put().ok();
    }
}

#[test]
fn an_edge_of_0_1_0_is_shown_no_partition_that_it_could_take_for_a_deleted_endpoint() {
    let world = World::new(1);
    spread(&world, COUNT);
    let list = json!({ "List": { "from": "", "count": 100 } });
    let listed = world.hand_to_registry(&list);
    assert_eq!(each(&listed, "declared_id"), ["shop"]);
}

#[test]
fn a_reseal_covers_every_partition() {
    let world = World::new(1);
    let shop = spread(&world, COUNT);
    let waiters = Vec::from_iter((0..COUNT).map(|it| shop.wait_for(order_in(it, COUNT))));
    world.hold_back(Part::Object(world.object("shop#5").address));
    world.set_var("HOOKWAIT_MASTER_KEY_PREVIOUS", MASTER_KEY);
    world.set_var("HOOKWAIT_MASTER_KEY", "new-master-key-0123456789abcdef0123456789");
    let reseal = || world.api("POST", "/keys/reseal", Value::Null);
    reseal().assert_refused(503, "unavailable");
    world.finish_deploy();
    assert_eq!(reseal().ok()["resealed"], 1);
    world.set_var("HOOKWAIT_MASTER_KEY_PREVIOUS", "");
    assert_eq!(statuses(&shop, STRIPE_SECRET), [200; COUNT]);
    assert!(waiters.iter().all(|it| it.callback()["status"] == "accepted"));
}
