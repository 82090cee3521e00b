//! A duplicate is known for a window that runs from the first copy and never slides.

use super::shop::*;

fn assert_window(endpoint: Value, event: Value, window_ms: i64) {
    let world = World::new(1);
    let shop = Shop::named(&world, "shop", endpoint);
    let first = shop.deliver(&event);
    let waiter = shop.wait_with(1, json!({ "timeout": "90d" }));
    for at in [1, window_ms / 2, window_ms - 1] {
        advance_to(&world, START_MS + at);
        world.restart();
        assert_eq!(shop.deliver(&event), first, "at {at} ms");
    }
    assert_eq!(waiter.status(), "waiting");

    world.advance(1);
    let second = shop.deliver(&event);
    assert_ne!(second, first);
    assert_eq!(waiter.read()["deliveryId"], second);
    world.advance(window_ms - 1);
    assert_eq!(shop.deliver(&event), second);
}

#[test]
fn an_event_with_an_id_is_known_for_seven_days() {
    assert_window(json!({}), payment(1), 7 * DAY_MS);
}

#[test]
fn an_event_with_no_id_is_known_by_its_body_for_as_long_as_it_is_retried() {
    // Stripe retries for three days.
    assert_window(json!({}), json!({ "order": 1 }), 73 * HOUR_MS);
}

#[test]
fn an_endpoints_own_window_replaces_those_even_past_the_retention() {
    assert_window(json!({ "dedupeWindow": "10m" }), payment(1), 10 * MINUTE_MS);
    assert_window(json!({ "dedupeWindow": "80d" }), json!({ "order": 1 }), 80 * DAY_MS);
}

#[test]
fn a_window_of_zero_takes_every_copy_and_applies_at_once() {
    let world = World::new(1);
    let first = Shop::open(&world).pay(1);
    let shop = Shop::named(&world, "shop", json!({ "dedupeWindow": "0s" }));
    let (second, third) = (shop.pay(1), shop.pay(1));
    assert!(first != second && second != third);
}

#[test]
fn copies_are_counted_and_reach_a_subscriber_once() {
    let world = World::new(1);
    let id = [(); 3].map(|()| Shop::with_subscriber(&world).pay(1));
    assert_eq!(world.get(&format!("/deliveries/{}", id[2])).ok()["copies"], 3);
    assert_eq!(world.received().len(), 1);
}

#[test]
fn each_url_has_its_own_record_of_what_it_has_seen() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    shop.pay(1);
    for waiter in [(); 2].map(|()| shop.wait_with(1, json!({ "match": null }))) {
        world.deliver(waiter.url.as_ref().unwrap(), payment(1)).ok();
        assert_eq!(waiter.status(), "resumed");
    }

    world.api("DELETE", "/endpoints/shop", Value::Null).ok();
    let reopened = Shop::open(&world);
    let waiter = reopened.wait_for(1);
    reopened.pay(1);
    assert_eq!(waiter.status(), "resumed");
}
