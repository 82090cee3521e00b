//! In a burst, requests share a call to their endpoint. Each is answered as if it had gone alone.

use hookwait::base::limits::{CARRIER_PATIENCE_MS, RIDER_WAIT_MS, RIDERS};

use super::shop::*;
use crate::world::Faults;

/// How long a message takes to reach the object, during which the next requests arrive.
const HOP_MS: i64 = 5;

/// A shop whose verifier is cached and whose quota is granted, so that each request is one call.
fn warm(world: &World) -> Shop<'_> {
    let shop = Shop::open(world);
    shop.wait_for("warm");
    shop.pay("warm");
    world.take_received();
    world.object("shop").delay_ms.set(HOP_MS);
    shop
}

fn paying(shop: &Shop, order: impl std::fmt::Display) -> Request {
    Request::stripe(&shop.url, STRIPE_SECRET, &payment(order).to_string(), shop.world.now())
}

/// The replies, and how many calls reached the object.
fn burst(world: &World, requests: impl IntoIterator<Item = Request>) -> (Vec<Reply>, usize) {
    let before = world.object("shop").requests.get();
    let pending: Vec<_> = requests.into_iter().map(|it| world.start(it)).collect();
    let replies = pending.into_iter().map(|it| world.finish(it)).collect();
    (replies, world.object("shop").requests.get() - before)
}

#[test]
fn a_lone_request_waits_for_nothing() {
    let world = World::new(1);
    let shop = warm(&world);
    for order in 0..3 {
        let began = world.now();
        shop.pay(order);
        assert_eq!(world.now() - began, HOP_MS);
    }
}

#[test]
fn a_burst_takes_two_calls_and_each_run_gets_its_own_event() {
    let world = World::new(1);
    let shop = warm(&world);
    let (created, calls) = burst(&world, (0..40).map(|it| shop.create_request(it, json!({}))));
    assert_eq!(calls, 2);
    let (paid, calls) = burst(&world, (0..40).map(|order| paying(&shop, order)));
    assert_eq!(calls, 2);

    let told: Vec<_> = world.received().iter().map(Received::json).collect();
    assert_eq!(told.len(), 40);
    for (order, (waiter, delivery)) in created.into_iter().zip(paid).enumerate() {
        let (waiter, delivery) = (waiter.ok(), delivery.ok());
        let body = told.iter().find(|body| body["waiterId"] == waiter["id"]).unwrap();
        assert_eq!(body["output"]["event"], payment(order));
        assert_eq!(body["output"]["deliveryId"], delivery["deliveryId"]);
    }
}

#[test]
fn a_full_call_goes_at_once_and_none_waits_long_for_a_slow_one() {
    let world = World::new(1);
    let shop = warm(&world);
    let object = world.object("shop");
    object.delay_ms.set(SECOND_MS);
    let began = world.now();
    let (replies, calls) = burst(&world, (0..2 * RIDERS + 10).map(|order| paying(&shop, order)));
    assert!(replies.iter().all(|reply| reply.status == 200));
    assert_eq!((calls, world.now() - began), (4, RIDER_WAIT_MS + SECOND_MS));
}

#[test]
fn a_bad_request_fails_alone() {
    let world = World::new(1);
    let shop = warm(&world);
    let keyed = json!({ "idempotencyKey": "one" });
    shop.wait_with("first", keyed.clone());
    let requests = [
        paying(&shop, "ahead"),
        paying(&shop, 1),
        shop.create_request("another", keyed),
        shop.create_request("late", json!({ "timeout": "2001-01-01T00:00:00Z" })),
        paying(&shop, 1),
        paying(&shop, 2),
    ];
    let (replies, calls) = burst(&world, requests);
    let statuses: Vec<_> = replies.iter().map(|reply| reply.status).collect();
    assert_eq!((statuses, calls), (vec![200, 200, 422, 400, 200, 200], 2));
    assert_eq!(replies[1].body, replies[4].body);
    assert_eq!((shop.rows("deliveries"), shop.rows("waiters")), (4, 2));
}

#[test]
fn one_whose_write_fails_fails_alone() {
    let world = World::new(1);
    let shop = warm(&world);
    let waiter = shop.wait_for(2);
    world.fail_sql("shop", |statement| statement.starts_with("INSERT INTO callbacks"));
    let (replies, _) = burst(&world, (0..4).map(|order| paying(&shop, order)));
    let statuses: Vec<_> = replies.iter().map(|reply| reply.status).collect();
    assert_eq!(statuses, [200, 200, 503, 200]);
    assert_eq!((waiter.status().as_str(), shop.rows("deliveries")), ("waiting", 4));
}

#[test]
fn a_fan_out_holds_up_none_that_came_with_it_and_is_stored_once() {
    let world = World::new(1);
    let shop = warm(&world);
    shop.wait_with("all", json!({ "resume": null }));
    shop.copy_last_waiter(19_999, "NULL");
    let [_, mut crowd, bystander] =
        ["ahead", "all", "behind"].map(|it| world.start(paying(&shop, it)));
    world.finish(bystander).ok();
    assert!(crowd.reply().is_none());
    world.finish(crowd).ok();
    assert_eq!(shop.rows("waiters WHERE status = 'waiting'"), 0);
    assert_eq!((shop.rows("deliveries"), shop.rows("deliveries WHERE copies > 1")), (4, 0));
}

#[test]
fn a_carrier_that_dies_loses_nobody_an_event() {
    for dies_after_the_call in [false, true] {
        let world = World::new(1);
        let shop = warm(&world);
        let waiters: Vec<_> = (0..5).map(|order| shop.wait_for(order)).collect();
        let pending: Vec<_> = (0..5).map(|order| world.start(paying(&shop, order))).collect();
        world.advance(if dies_after_the_call { HOP_MS + 1 } else { 0 });
        world.set_faults(Faults { carrier_death: 1.0, ..Faults::default() });
        let began = world.now();
        let statuses: Vec<_> = pending.into_iter().map(|it| world.finish(it).status).collect();
        assert_eq!(statuses, [200, 503, 200, 200, 200]);
        assert!(world.now() - began <= CARRIER_PATIENCE_MS + RIDER_WAIT_MS + 2 * HOP_MS);

        shop.pay(1);
        assert!(waiters.iter().all(|waiter| waiter.status() == "resumed"));
        assert_eq!((shop.rows("deliveries"), world.received().len()), (6, 5));
    }
}

#[test]
fn a_create_with_no_key_is_not_sent_twice_when_its_carrier_dies() {
    let world = World::new(1);
    let shop = warm(&world);
    let pending: Vec<_> =
        (0..3).map(|it| world.start(shop.create_request(it, json!({})))).collect();
    world.advance(HOP_MS + 1);
    world.set_faults(Faults { carrier_death: 1.0, ..Faults::default() });
    let statuses: Vec<_> = pending.into_iter().map(|it| world.finish(it).status).collect();
    assert_eq!(statuses, [200, 503, 503]);
    assert_eq!(shop.rows("waiters WHERE status = 'waiting'"), 3);
}

#[test]
fn a_call_that_finds_its_object_overloaded_is_not_followed_by_one_from_each_rider() {
    let world = World::new(1);
    let shop = warm(&world);
    let overload = &world.object("shop").overload;
    overload.set(Some(0));
    let (replies, _) = burst(&world, (0..40).map(|order| paying(&shop, order)));
    assert!(replies.iter().all(|reply| reply.status == 503));
    assert_eq!(overload.take(), Some(2));
    let (replies, _) = burst(&world, (0..40).map(|order| paying(&shop, order)));
    assert!(replies.iter().all(|reply| reply.status == 200));
}

#[test]
fn an_object_of_0_1_0_is_sent_each_alone() {
    let world = World::new(1);
    let shop = warm(&world);
    world.hold_back_at_0_1_0("shop");
    let creates = (0..3).map(|order| shop.create_request(order, json!({})));
    let (replies, _) = burst(&world, creates.chain((3..6).map(|order| paying(&shop, order))));
    assert!(replies.iter().all(|reply| reply.status == 200));
    assert_eq!((shop.rows("waiters"), shop.rows("deliveries")), (4, 4));
}

#[test]
fn a_secret_that_was_replaced_lets_no_rider_in() {
    let world = World::new(1);
    let shop = warm(&world);
    let change = json!({ "secret": "whsec_new_secret", "previousSecretTtlSeconds": 0 });
    world.send(Request::api("PUT", "/endpoints/shop/secret", &change).through_isolate(1)).ok();
    let (replies, _) = burst(&world, (0..4).map(|order| paying(&shop, order)));
    replies.iter().for_each(|reply| reply.assert_refused(400, "signature_mismatch"));
    assert_eq!(shop.rows("deliveries"), 1);
}
