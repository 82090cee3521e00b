//! Short of room, an endpoint drops old deliveries. Out of room, it answers 503 and then recovers.

use super::shop::*;

const LIMIT: i64 = 1_000_000;
const EVENT_BYTES: usize = 20 * KIB;

fn limited() -> World {
    World::new(1).with_var("WEBHOOK_STORAGE_LIMIT", LIMIT)
}

/// The platform's limit is lower than the setting, as on the free plan.
fn on_a_small_disk() -> World {
    let world = World::new(1);
    world.cap_storage("shop", Some(LIMIT));
    world
}

fn large(order: impl std::fmt::Display) -> String {
    padded_payment(order, EVENT_BYTES)
}

/// Sends events until one is refused, and gives the number of those taken.
fn fill(shop: &Shop, event: impl Fn(usize) -> String) -> usize {
    let replies = (0..10_000).map(|order| {
        shop.world.advance(10);
        shop.send(event(order))
    });
    let (taken, refusal) = replies.enumerate().find(|(_, reply)| reply.status != 200).unwrap();
    refusal.assert_refused(503, "storage_full");
    taken
}

#[test]
fn a_busy_endpoint_sheds_its_oldest_deliveries_and_still_knows_their_duplicates() {
    let world = limited();
    let shop = Shop::open(&world);
    let ids: Vec<_> = (0..150).map(|order| shop.deliver(large(order))).collect();
    let kept: Vec<_> = ids.iter().map(|id| has_delivery(&world, id)).collect();
    assert!(kept.is_sorted() && !kept[0] && kept[130], "{kept:?}");
    let used = world.object("shop").disk.used_bytes();
    assert!((LIMIT * 65 / 100..LIMIT * 75 / 100).contains(&used), "{used} bytes");
    assert_eq!(shop.deliver(large(0)), ids[0]);
    assert_eq!(shop.stats()["totals"]["filtered"], 150);
    assert!(world.logs().iter().any(|line| line["event"] == "deliveries_shed"));
}

#[test]
fn nothing_is_shed_that_a_kept_waiter_or_an_unaccepted_callback_needs() {
    let world = limited();
    let shop = Shop::with_subscriber(&world);
    let waiter = shop.wait_for("resumed");
    let orders = [("resumed", 200), ("pending", 503), ("failed", 410), ("accepted", 200)];
    let ids = orders.map(|(order, status)| {
        world.on_callback(move |_| Reaction::Status(status));
        shop.deliver(large(order))
    });
    (0..100).for_each(|order| drop(shop.deliver(large(order))));
    assert_eq!(ids.map(|id| has_delivery(&world, &id)), [true, true, true, false]);
    assert_eq!(waiter.read()["result"]["output"]["event"]["order"], "resumed");
}

#[test]
fn a_full_endpoint_takes_nothing_new_but_still_ends_its_waiters() {
    let world = limited();
    let shop = Shop::with_subscriber(&world);
    let keyed = json!({ "idempotencyKey": "pay" });
    let (cancelled, timed_out) = (shop.wait_for("a"), shop.wait_with("b", keyed.clone()));
    world.on_callback(|_| Reaction::Status(503));
    fill(&shop, large);
    assert!(world.object("shop").disk.used_bytes() < LIMIT);
    shop.create("c", json!({})).assert_refused(503, "storage_full");
    assert_eq!(shop.wait_with("b", keyed).id, timed_out.id);

    cancelled.cancel();
    world.advance(DAY_MS);
    let types: Vec<_> = world.received().iter().map(|it| text(&it.json()["type"])).collect();
    assert!(
        types.contains(&"waiter.cancelled".into()) && types.contains(&"waiter.timed_out".into())
    );
}

#[test]
fn a_full_endpoint_loses_nothing_and_recovers_once_its_callbacks_are_accepted() {
    for world in [limited(), on_a_small_disk()] {
        let shop = Shop::with_subscriber(&world);
        let waiter = shop.wait_for("late");
        world.on_callback(|_| Reaction::Status(503));
        let taken = fill(&shop, large);
        shop.send(large("unwanted")).assert_refused(503, "storage_full");

        world.take_received();
        world.on_callback(|_| Reaction::Status(200));
        world.advance(MINUTE_MS);
        assert_eq!(world.received().len(), taken);
        shop.deliver(large("late"));
        assert_eq!(waiter.status(), "resumed");
        shop.wait_for("next");
    }
}

#[test]
fn a_disk_that_fills_before_the_setting_does_refuses_one_request_and_then_sheds() {
    let world = on_a_small_disk();
    let shop = Shop::open(&world);
    let refused = fill(&shop, large);
    (refused..refused + 150).for_each(|order| drop(shop.deliver(large(order))));
    assert!(shop.stats()["storage"]["limitBytes"].as_i64().unwrap() <= LIMIT);
}

#[test]
fn a_disk_without_one_free_page_still_sheds() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    // Shedding counts what it drops, and a row for each of these hours would need more pages.
    for order in 0..400 {
        shop.deliver(padded_payment(order, KIB));
        world.advance(HOUR_MS);
    }
    world.cap_storage("shop", Some(world.object("shop").disk.used_bytes()));
    let refused = fill(&shop, large);
    shop.deliver(large(format!("after {refused}")));
}

#[test]
fn an_endpoint_that_is_full_of_dedupe_keys_recovers_when_their_window_ends() {
    let world = World::new(1).with_var("WEBHOOK_STORAGE_LIMIT", 150_000);
    let shop = Shop::named(&world, "shop", json!({ "dedupeWindow": "1h" }));
    fill(&shop, |order| payment(order).to_string());
    world.advance(2 * HOUR_MS + MINUTE_MS);
    shop.pay("next");
}
