//! Past its rate or out of room, an endpoint refuses only new deliveries that resume nobody.

use hookwait::base::limits::{LATE_DELIVERIES, RESUMES_PAST_RATE_PER_SECOND};

use super::shop::*;
use crate::world::Mishap;

fn at_rate(per_second: i64) -> World {
    World::new(1).with_var("WEBHOOK_INGEST_MAX_PER_SECOND", per_second)
}

fn own_url() -> Value {
    json!({ "match": null })
}

/// An endpoint that takes batches, and is full of what a failing subscriber is owed.
fn full_shop<'a>(world: &'a World, waiters: &[Value]) -> (Shop<'a>, Vec<Waiter<'a>>) {
    world.set_var("WEBHOOK_STORAGE_LIMIT", 1_000_000);
    world.on_callback(|_| Reaction::Status(503));
    let shop = Shop::for_batches(world, json!({ "subscribers": [{ "id": "a", "url": APP }] }));
    let waiters = waiters.iter().map(|fields| shop.wait_with("wanted", fields.clone())).collect();
    let large = |n| json!({ "n": n, "pad": "x".repeat(20 * KIB) });
    shop.send_batch([payment("first")]).ok();
    shop.send_batch((0..100).map(large)).assert_refused(503, "storage_full");
    (shop, waiters)
}

#[test]
fn duplicates_and_posts_to_an_ended_waiters_url_use_no_rate() {
    let world = at_rate(20);
    let shop = Shop::open(&world);
    let ended = shop.wait_with(0, own_url());
    ended.cancel();
    let first = shop.pay(0);
    for order in 1..20 {
        for copy in 0..5 {
            assert_eq!(shop.pay(0), first);
            world.deliver(ended.url.as_ref().unwrap(), payment(order * 5 + copy)).ok();
        }
        shop.pay(order);
    }
    shop.send(payment(20)).assert_refused(429, "rate_limited");
    assert_eq!(shop.pay(0), first);
}

#[test]
fn past_the_rate_deliveries_that_resume_are_taken_up_to_a_bound_that_no_other_uses() {
    let world = at_rate(1);
    let shop = Shop::open(&world);
    let wait = |order| shop.wait_with(order, json!({ "resume": null }));
    let waiters: Vec<_> = (0..=RESUMES_PAST_RATE_PER_SECOND).map(wait).collect();
    shop.pay("first");
    for order in 0..RESUMES_PAST_RATE_PER_SECOND {
        if order % 100 == 0 {
            shop.send(payment("unwanted")).assert_refused(429, "rate_limited");
        }
        shop.pay(order);
    }
    shop.send(payment(RESUMES_PAST_RATE_PER_SECOND)).assert_refused(429, "rate_limited");
    assert_eq!(shop.stats()["liveWaiters"], 1);
    world.advance(1);
    shop.pay(RESUMES_PAST_RATE_PER_SECOND);
    assert_eq!(waiters.last().unwrap().status(), "resumed");
}

#[test]
fn a_batch_past_the_rate_keeps_what_resumes_and_its_retry_stores_the_rest() {
    let world = at_rate(1);
    let shop = Shop::for_batches(&world, json!({}));
    let waiter = shop.wait_for(2);
    shop.send_batch([payment(0)]).ok();
    shop.send_batch((1..=3).map(payment)).assert_refused(429, "rate_limited");
    assert_eq!((waiter.status().as_str(), shop.rows("deliveries")), ("resumed", 2));

    let next = shop.wait_for(2);
    world.advance(SECOND_MS);
    shop.send_batch((1..=3).map(payment)).ok();
    assert_eq!((next.status().as_str(), shop.rows("deliveries")), ("waiting", 4));
}

#[test]
fn a_full_endpoint_answers_duplicates_and_takes_what_resumes() {
    let world = World::new(1);
    let picky = json!({ "match": null, "filter": "event.order == 'wanted'" });
    let (shop, waiters) = full_shop(&world, &[json!({}), picky]);
    let stored = shop.rows("deliveries");
    shop.send_batch([payment("first")]).ok();
    shop.send_batch(["unwanted", "wanted"].map(payment)).assert_refused(503, "storage_full");
    assert_eq!(waiters[0].status(), "resumed");
    shop.send_batch([payment("wanted")]).ok();

    let own = Shop { url: waiters[1].url.clone().unwrap(), ..shop };
    own.send_batch([payment("unwanted")]).assert_refused(503, "storage_full");
    own.send_batch([payment("wanted")]).ok();
    assert_eq!(waiters[1].status(), "resumed");
    own.send_batch([payment("late")]).assert_refused(503, "storage_full");
    assert_eq!(own.rows("deliveries"), stored + 2);
}

#[test]
fn deliveries_to_an_ended_waiters_url_are_stored_up_to_a_cap_and_reach_nobody() {
    let world = World::new(1);
    let shop = Shop::with_subscriber(&world);
    for _ in 0..2 {
        let waiter = shop.wait_with(0, own_url());
        let post = |order| world.deliver(waiter.url.as_ref().unwrap(), payment(order)).ok();
        let resumed_by = post(0)["deliveryId"].take();
        for order in 1..=LATE_DELIVERIES {
            world.restart();
            let late = world.get(&format!("/deliveries/{}", text(&post(order)["deliveryId"]))).ok();
            assert_eq!([&late["status"], &late["waiterId"]], ["unmatched", &waiter.id]);
        }
        assert_eq!(post(LATE_DELIVERIES + 1)["deliveryId"], Value::Null);
        assert_eq!(waiter.read()["deliveryId"], resumed_by);
    }
    assert_eq!(shop.rows("deliveries"), 2 * (1 + LATE_DELIVERIES));
    assert_eq!(world.received().len(), 2);
}

#[test]
fn explain_names_a_delivery_that_came_to_the_url_too_late() {
    for filter in ["event.order == 1", "event.order == 2"] {
        let world = World::new(1);
        let fields = json!({ "match": null, "timeout": "1m", "filter": filter });
        let waiter = Shop::open(&world).wait_with(1, fields);
        world.advance(2 * MINUTE_MS);
        let late = world.deliver(waiter.url.as_ref().unwrap(), payment(1)).ok();
        let explanation = world.get(&format!("{}/explain", waiter.path())).ok();
        assert_eq!(each(&explanation["causes"], "kind"), ["arrived_after_waiter"], "{filter}");
        assert_eq!(explanation["nearest"][0]["deliveryId"], late["deliveryId"]);
    }
}

#[test]
fn with_no_dedupe_window_a_message_that_the_edge_repeats_is_stored_once() {
    let world = World::new(1);
    let shop = Shop::for_batches(&world, json!({ "dedupeWindow": "0s" }));
    shop.send_batch([payment(0)]).ok();
    let requests = world.object("shop").requests.get();
    world.spoil_next_turn("shop", Mishap::CrashAfterDisk);
    let id = text(&shop.send_batch([payment(1), payment(1)]).ok()["deliveryId"]);
    assert_eq!(world.object("shop").requests.get(), requests + 2);
    assert_eq!(shop.rows("deliveries"), 3);
    let delivery = world.get(&format!("/deliveries/{id}")).ok();
    assert_eq!(delivery["copies"], 1);
    assert_eq!(delivery["idempotencyKey"], delivery["externalDeliveryId"]);
}
