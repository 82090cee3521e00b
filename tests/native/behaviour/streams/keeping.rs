//! A stream's events stay for as long as a run may need them, and then go with it.

use super::support::*;

fn limited() -> World {
    World::new(1).with_var("WEBHOOK_STORAGE_LIMIT", 1_000_000)
}

/// Events that nothing wants, until more than the limit has passed through.
fn churn(shop: &Shop) {
    for _ in 0..60 {
        shop.world.advance(100);
        shop.deliver(padded_payment(format!("other {}", shop.world.now()), 20 * KIB));
    }
    shop.world.advance(2 * SECOND_MS);
}

#[test]
fn short_of_room_they_stay_while_it_is_live_and_until_they_are_read_through_the_last() {
    let world = limited();
    let shop = Shop::open(&world);
    let waiter = stream(&shop, json!({ "resume": null }));
    let first = shop.deliver(step("a"));
    page(&world, &waiter, "");
    churn(&shop);
    let last = shop.deliver(step("done"));
    // Its result is only its last event, and a peek counts for nothing.
    waiter.read();
    steps(&world, &waiter);
    churn(&shop);
    assert_eq!(steps(&world, &waiter), ["a", "done"]);

    page(&world, &waiter, "after=1");
    churn(&shop);
    assert!(!waiter.is_kept() && !has_delivery(&world, &first) && !has_delivery(&world, &last));
    assert_eq!(shop.rows("stream_events"), 0);
}

#[test]
fn callbacks_hand_them_over_only_if_each_run_accepted_each_event() {
    let world = limited();
    let shop = Shop::open(&world);
    let to = |name: &str| json!({ "resume": { "url": format!("{APP}/{name}") } });
    world.on_callback(|got| match got.url.rsplit('/').next() {
        Some("gone") if got.json()["n"] == 1 => Reaction::Status(410),
        Some("down") if got.json()["n"] == 1 => Reaction::Status(503),
        _ => Reaction::Status(200),
    });
    let [told, gone, down, joined] =
        ["told", "gone", "down", "first"].map(|it| stream(&shop, to(it)));
    let woken = stream(&shop, json!({ "resume": { "url": APP, "omitEvent": true } }));
    woken.post("wait", json!({ "resume": { "url": format!("{APP}/2"), "omitEvent": true } })).ok();
    shop.deliver(step("a"));
    shop.deliver(step("b"));
    joined.post("wait", to("second")).ok();
    shop.deliver(step("done"));
    // One run's last page and the empty one after it are not two runs' reads.
    page(&world, &woken, "");
    page(&world, &woken, "after=3");
    page(&world, &down, "");
    churn(&shop);
    assert!(!told.is_kept());
    for waiter in [&gone, &down, &joined, &woken] {
        assert_eq!(steps(&world, waiter), ["a", "b", "done"]);
        page(&world, waiter, "");
    }
    churn(&shop);
    assert_eq!([gone, down, joined, woken].map(|it| it.is_kept()), [false, true, false, false]);
}

#[test]
fn age_takes_no_event_of_a_live_or_unread_stream_and_in_the_end_takes_them_all() {
    let world = World::new(1).with_var("WEBHOOK_RETENTION", "1h");
    let shop = Shop::for_batches(&world, json!({}));
    let waiter =
        stream(&shop, json!({ "timeout": "1d", "resume": { "url": APP, "omitEvent": true } }));
    shop.send_batch((0..300).map(step)).ok();
    world.advance(5 * HOUR_MS);
    waiter.cancel();
    world.advance(5 * HOUR_MS);
    assert_eq!(steps(&world, &waiter), numbers(0..300));
    world.advance(15 * HOUR_MS);
    let rows = ["waiters", "stream_events", "callbacks", "deliveries"].map(|it| shop.rows(it));
    assert_eq!(rows, [0; 4]);
}

#[test]
fn an_erased_event_keeps_its_place() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = stream(&shop, json!({}));
    let erase = |id: &str| world.api("DELETE", &format!("/deliveries/{id}"), Value::Null);
    shop.deliver(step("a"));
    world.on_callback(|_| Reaction::Status(503));
    let secret = shop.deliver(with(step("b"), json!({ "name": "Ada Lovelace" })));
    erase(&secret).assert_refused(422, "still_needed");
    world.on_callback(|_| Reaction::Status(200));
    world.advance(MINUTE_MS);
    erase(&secret).ok();
    assert!(!shop.stores("Ada Lovelace"));
    shop.deliver(step("done"));
    assert_eq!(steps(&world, &waiter), ["a", "erased", "done"]);
    let erased =
        json!({ "n": 2, "event": null, "headers": {}, "deliveryId": secret, "eventErased": true });
    assert_eq!(page(&world, &waiter, "")["data"][1], erased);
    assert_eq!(waiter.post("redeliver", Value::Null).ok()["redelivered"], 2);
}

#[test]
fn a_stream_is_not_erased_while_an_event_is_on_its_way_and_a_failure_stays_on_record() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = stream(&shop, json!({}));
    world.on_callback(|got| Reaction::Status(if got.json()["n"] == 1 { 503 } else { 200 }));
    let ids = ["a", "b", "done"].map(|name| shop.deliver(step(name)));
    world.advance(1);
    waiter.erase().assert_refused(422, "still_needed");
    world.api("POST", "/callbacks/cancel?endpoint=shop", Value::Null).ok();
    waiter.erase().ok();
    let statuses = ids.map(|id| world.get(&format!("/deliveries/{id}")).ok()["status"].take());
    assert_eq!(statuses, ["failed", "succeeded", "succeeded"]);
}
