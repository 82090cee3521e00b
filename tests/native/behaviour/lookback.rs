//! Lookback finds the right stored match however large its window, and says what it cannot know.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use hookwait::base::limits::{LOOKBACK_SHAPE_IDLE_MS, LOOKBACK_SHAPES};
use hookwait::base::time::format_date;

use super::shop::*;

/// The delivery that a new waiter takes, or null.
fn taken(shop: &Shop, order: impl std::fmt::Display, lookback: &str) -> Value {
    shop.wait_with(order, json!({ "lookback": lookback })).read()["deliveryId"].take()
}

fn taken_with(shop: &Shop, order: impl std::fmt::Display, fields: Value) -> Value {
    shop.wait_with(order, fields).read()["deliveryId"].take()
}

#[track_caller]
fn assert_refused(shop: &Shop, fields: Value, cause: &str) {
    let waiters = shop.rows("waiters");
    let reply = shop.create(1, fields);
    reply.assert_refused(400, "invalid_request");
    assert!(reply.text.contains(cause), "{}", reply.text);
    assert_eq!(shop.rows("waiters"), waiters);
}

fn batch_shop(world: &World) -> Shop<'_> {
    let source = json!({ "scheme": "shared-secret", "placement": "bearer", "batch": {} });
    Shop::named(world, "shop", json!({ "source": source }))
}

fn batch(shop: &Shop, numbers: Range<i64>, event: impl Fn(i64) -> Value) -> Request {
    let events: Value = numbers.map(event).collect();
    Request::new("POST", &shop.url, events.to_string()).with_key(STRIPE_SECRET)
}

/// Sends an event for each order, and gives the first one's delivery.
fn send_orders(shop: &Shop, orders: Range<i64>) -> String {
    let request = batch(shop, orders, |order| json!({ "order": order, "type": "paid" }));
    text(&shop.world.send(request).ok()["deliveryId"])
}

/// The order in the event that a new waiter for any payment takes, or null.
fn paid_order(shop: &Shop, fields: Value) -> Value {
    let waiter = shop.wait_with(0, with(json!({ "match": { "event.type": "paid" } }), fields));
    waiter.read()["result"]["output"]["event"]["order"].take()
}

/// Counts, from now on, the events that are read from storage one at a time.
fn count_reads(world: &World) -> Rc<Cell<usize>> {
    let reads = Rc::new(Cell::new(0));
    let counted = Rc::clone(&reads);
    world.fail_sql("shop", move |statement| {
        counted.update(|count| count + usize::from(statement.contains(" event FROM deliveries")));
        false
    });
    reads
}

#[test]
fn it_takes_the_earliest_match_in_a_window_that_is_exact() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let [first, second] = ["evt_a", "evt_b"].map(|id| {
        world.advance(MINUTE_MS);
        shop.deliver(json!({ "id": id, "order": 1 }))
    });
    world.advance(9 * MINUTE_MS);
    assert_eq!(taken(&shop, 1, "10m"), first);
    world.advance(1);
    assert_eq!(taken(&shop, 1, "10m"), second);
    assert_eq!(taken(&shop, 1, "9m"), Value::Null);
    assert_eq!(world.received().len(), 2);
}

#[test]
fn a_duplicate_a_replay_or_a_delivery_to_another_url_is_not_a_new_arrival() {
    let world = World::new(1);
    let shop = Shop::with_subscriber(&world);
    let original = shop.pay(1);
    world.advance(HOUR_MS);
    shop.pay(1);
    world.api("POST", &format!("/deliveries/{original}/replay"), Value::Null).ok();
    world.deliver(&shop.wait_with(1, json!({ "match": null })).url.unwrap(), payment(1)).ok();
    assert_eq!(taken(&shop, 1, "10m"), Value::Null);
    assert_eq!(taken(&shop, 1, "24h"), original);

    world.api("DELETE", "/endpoints/shop", Value::Null).ok();
    assert_eq!(taken(&Shop::open(&world), 1, "24h"), Value::Null);
}

#[test]
fn a_large_window_is_indexed_in_slices_and_then_costs_one_read() {
    let world = World::new(1);
    let shop = batch_shop(&world);
    send_orders(&shop, 0..3_000);
    assert_eq!(shop.rows("lookback_keys"), 0);
    let reads = count_reads(&world);
    let silent = json!({ "lookback": "1h", "resume": null });
    let mut creates: Vec<_> =
        (0..10).map(|n| world.start(shop.create_request(n * 333, silent.clone()))).collect();
    // Each millisecond has one run of the alarm at most. All ten creates come in the first.
    let mut answers = Vec::new();
    while answers.len() < creates.len() {
        let indexed = shop.rows("lookback_keys");
        world.advance(1);
        assert!(shop.rows("lookback_keys") - indexed <= 750);
        answers.extend(creates.iter_mut().filter_map(|it| it.reply()));
    }
    assert!(answers.into_iter().all(|reply| reply.ok()["status"] == "resumed"));
    assert_eq!(shop.rows("lookback_keys"), 3_000);

    world.restart();
    send_orders(&shop, 3_000..3_001);
    let before = world.now();
    for (order, status, expected_reads) in
        [(0, "resumed", 1), (3_000, "resumed", 1), (3_001, "waiting", 0)]
    {
        reads.take();
        assert_eq!(shop.create(order, silent.clone()).ok()["status"], status);
        assert_eq!(reads.get(), expected_reads);
    }
    assert_eq!(world.now(), before, "a create had to ask twice");
}

#[test]
fn a_window_of_large_events_is_read_a_few_at_a_time() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let ids: Vec<_> = (1..=9).map(|order| shop.deliver(padded_payment(order, 4 * MIB))).collect();
    let reads = count_reads(&world);
    let mut create =
        world.start(shop.create_request(1, json!({ "lookback": "2m", "resume": null })));
    let created = loop {
        world.advance(1);
        assert!(reads.take() <= 2);
        if let Some(reply) = create.reply() {
            break reply.ok();
        }
    };
    let cancel = format!("/waiters/{}/cancel", text(&created["id"]));
    assert_eq!(world.api("POST", &cancel, Value::Null).ok()["deliveryId"], ids[0]);
}

#[test]
fn many_deliveries_with_one_key_are_filtered_in_slices_from_either_end() {
    let world = World::new(1);
    let shop = batch_shop(&world);
    for hour in 0..3 {
        send_orders(&shop, hour * 500..(hour + 1) * 500);
        world.advance(HOUR_MS);
    }
    let filter = "event.order >= 700 && event.order <= 800";
    for (pick, order) in [("earliest", 700), ("latest", 800)] {
        let fields = json!({ "lookback": "24h", "filter": filter, "pick": pick });
        let before = world.now();
        assert_eq!(paid_order(&shop, fields), order);
        assert!(world.now() > before, "it was searched in one turn");
    }
    assert_eq!(paid_order(&shop, json!({ "lookback": "24h", "pick": "latest" })), 1_499);
    assert_eq!(paid_order(&shop, json!({ "lookback": "150m" })), 500);
}

#[test]
fn what_arrives_during_a_search_is_part_of_it() {
    for (pick, filter, expected) in [
        ("earliest", "event.order >= 900", 900),
        ("earliest", "event.order >= 1000", 1_000),
        ("latest", "event.order == 5 || event.order == 1001", 1_001),
    ] {
        // Wherever the search has come to by then.
        for delay_ms in [1, 3, 7] {
            let world = World::new(1);
            let shop = batch_shop(&world);
            send_orders(&shop, 0..1_000);
            let paid = json!({ "event.type": "paid" });
            let fields = json!({ "match": paid, "lookback": "1h", "filter": filter, "pick": pick });
            let create = world.start(shop.create_request(0, fields));
            world.advance(delay_ms);
            send_orders(&shop, 1_000..1_002);
            let path = format!("/waiters/{}", text(&world.finish(create).ok()["id"]));
            assert_eq!(world.get(&path).ok()["result"]["output"]["event"]["order"], expected);
        }
    }
}

#[test]
fn the_window_stands_still_through_a_search_and_a_crash() {
    let world = World::new(1);
    let shop = batch_shop(&world);
    send_orders(&shop, 0..1_500);
    advance_to(&world, START_MS + MINUTE_MS);
    let reads = count_reads(&world);
    let create = world.start(shop.create_request(0, json!({ "lookback": "1m", "resume": null })));
    world.advance(2);
    world.crash("shop");
    assert_eq!(world.finish(create).ok()["status"], "resumed");
    assert!(reads.get() <= 1_502, "the index was begun again: {} reads", reads.get());
}

#[test]
fn a_retry_with_the_same_key_takes_over_the_search_and_its_window() {
    let world = World::new(1);
    let shop = batch_shop(&world);
    send_orders(&shop, 0..1_000);
    advance_to(&world, START_MS + MINUTE_MS);
    let fields = json!({ "lookback": "1m", "idempotencyKey": "run" });
    let first = world.start(shop.create_request(0, fields.clone()));
    world.advance(1);
    world.fail_sql("shop", |_| true);
    world.finish(first).assert_refused(503, "unavailable");
    world.fail_sql("shop", |_| false);
    world.advance(10 * SECOND_MS);
    assert_eq!(shop.create(0, fields).ok()["status"], "resumed");
    assert_eq!(shop.rows("waiters"), 1);
}

#[test]
fn keys_go_after_a_day_and_an_unused_shape_gets_no_more() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    shop.pay(1);
    assert!(taken(&shop, 1, "1m").is_string());
    let second = shop.pay(2);
    world.advance(DAY_MS);
    assert_eq!(taken(&shop, 2, "24h"), second);
    world.restart();
    world.advance(2 * HOUR_MS);
    assert_eq!(shop.rows("lookback_keys"), 0);

    world.advance(LOOKBACK_SHAPE_IDLE_MS);
    let third = shop.pay(3);
    assert_eq!(shop.rows("lookback_keys"), 0);
    assert_eq!(taken(&shop, 3, "1m"), third);
}

#[test]
fn shapes_past_the_limit_are_searched_without_keys() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let names = (0..=LOOKBACK_SHAPES).map(|n| format!("field{n}"));
    let event = with(payment(1), names.clone().map(|name| (name, json!(1))).collect());
    let delivery = shop.deliver(event);
    for name in names {
        let fields = json!({ "match": { format!("event.{name}"): 1 }, "lookback": "1m" });
        assert_eq!(taken_with(&shop, 0, fields), delivery);
    }
    assert_eq!(shop.rows("lookback_keys"), LOOKBACK_SHAPES as i64);
}

#[test]
fn after_steps_through_a_batch_and_on_to_what_comes_later() {
    let world = World::new(1);
    let shop = batch_shop(&world);
    let mut last = send_orders(&shop, 0..3);
    world.advance(HOUR_MS);
    assert_eq!(paid_order(&shop, json!({ "after": last, "pick": "latest" })), 2);
    for order in 1..=3 {
        let waiter = shop.wait_with(0, json!({ "match": { "event.type": "paid" }, "after": last }));
        if order == 3 {
            assert_eq!(waiter.status(), "waiting");
            send_orders(&shop, 3..4);
        }
        let output = waiter.read()["result"]["output"].take();
        assert_eq!(output["event"]["order"], order);
        last = text(&output["deliveryId"]);
    }
}

#[test]
fn after_works_when_that_delivery_has_been_erased_or_purged() {
    let world = World::new(1).with_var("WEBHOOK_RETENTION", "1h");
    let shop = Shop::open(&world);
    let [oldest, purged] = [0, 2].map(|order| shop.pay(order));
    world.advance(50 * MINUTE_MS);
    let [erased, _, wanted] = [3, 4, 1].map(|order| shop.pay(order));
    world.advance(20 * MINUTE_MS);
    assert!(!has_delivery(&world, &purged));
    assert_eq!(taken_with(&shop, 1, json!({ "after": purged })), wanted);
    assert_refused(&shop, json!({ "after": oldest }), "dropped");
    world.api("DELETE", &format!("/deliveries/{erased}"), Value::Null).ok();
    assert_eq!(taken_with(&shop, 1, json!({ "after": erased })), wanted);
}

#[test]
fn after_and_pick_are_refused_with_the_cause() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let own = shop.pay(1);
    let other = Shop::named(&world, "bank", json!({})).pay(1);
    for (fields, cause) in [
        (json!({ "after": other }), "another endpoint"),
        (json!({ "after": "whd_1" }), "a delivery's id"),
        (json!({ "after": own, "lookback": "1m" }), "only one"),
        (json!({ "after": own, "match": null }), "after: needs a match"),
        (json!({ "pick": "latest" }), "needs lookback or after"),
        (json!({ "pick": "last", "lookback": "1m" }), "pick"),
    ] {
        assert_refused(&shop, fields, cause);
    }
    world.advance(DAY_MS);
    shop.create(1, json!({ "after": own })).ok();
    world.advance(1);
    assert_refused(&shop, json!({ "after": own }), "more than 24 hours ago");

    let recent = shop.pay(2);
    world.api("DELETE", "/endpoints/shop", Value::Null).ok();
    assert_refused(&Shop::open(&world), json!({ "after": recent }), "deleted endpoint");
}

#[test]
fn a_window_that_retention_has_cut_into_is_refused() {
    let world = World::new(1).with_var("WEBHOOK_RETENTION", "1h");
    let shop = Shop::open(&world);
    shop.pay(1);
    world.advance(2 * HOUR_MS);
    world.restart();
    assert_refused(&shop, json!({ "lookback": "2h" }), "dropped");
    assert_eq!(taken(&shop, 1, "119m"), Value::Null);
}

/// Sends 30 orders, a minute apart, which leaves a small endpoint with only the last few.
fn crowd_out(shop: &Shop) -> Vec<String> {
    let send = |order| {
        shop.world.advance(MINUTE_MS);
        shop.deliver(padded_payment(order, 20 * KIB))
    };
    let ids: Vec<_> = (0..30).map(send).collect();
    shop.world.advance(SECOND_MS);
    assert!(!has_delivery(shop.world, &ids[5]));
    ids
}

fn small_world() -> World {
    World::new(1).with_var("WEBHOOK_STORAGE_LIMIT", 500_000)
}

#[test]
fn a_window_that_a_shortage_of_room_has_cut_into_is_searched_as_far_as_it_goes() {
    let world = small_world();
    let shop = Shop::open(&world);
    let ids = crowd_out(&shop);
    assert_eq!(taken(&shop, 28, "1h"), ids[28]);
    assert_eq!(taken_with(&shop, 28, json!({ "after": ids[2] })), ids[28]);

    let fields = json!({ "lookback": "1h", "idempotencyKey": "run" });
    let created = shop.create(2, fields.clone()).ok();
    assert_eq!(created["status"], "waiting");
    let gone = ids.iter().rposition(|id| !has_delivery(&world, id)).unwrap() as i64;
    assert_eq!(created["searchedSince"], format_date(START_MS + (gone + 1) * MINUTE_MS + 1));
    assert_eq!(shop.create(2, fields).ok()["searchedSince"], created["searchedSince"]);
    assert_eq!(shop.create(2, json!({ "lookback": "2m" })).ok().get("searchedSince"), None);
}

#[test]
fn a_key_tells_an_event_that_was_dropped_for_room_from_one_that_never_came() {
    let world = small_world();
    let shop = Shop::open(&world);
    let erased = shop.pay("erased");
    shop.wait_with("first", json!({ "lookback": "1h" }));
    world.api("DELETE", &format!("/deliveries/{erased}"), Value::Null).ok();
    let ids = crowd_out(&shop);
    world.restart();

    shop.create(2, json!({ "lookback": "1h" })).assert_refused(422, "result_expired");
    shop.create(2, json!({ "after": ids[1] })).assert_refused(422, "result_expired");
    for (order, fields, is_whole) in [
        ("never", json!({ "lookback": "1h" }), true),
        ("erased", json!({ "lookback": "1h" }), true),
        ("2", json!({ "lookback": "26m" }), true),
        ("2", json!({ "after": ids[2] }), true),
        ("2", json!({ "lookback": "1h", "filter": "event.id == 'evt_other'" }), false),
    ] {
        let created = shop.create(order, fields.clone()).ok();
        assert_eq!(created["status"], "waiting", "{fields}");
        assert_eq!(created.get("searchedSince").is_none(), is_whole, "{fields}");
    }
}

#[test]
fn keys_of_dropped_deliveries_keep_to_their_share_of_the_room() {
    let world = small_world();
    let shop = batch_shop(&world);
    let unread = shop.wait_with(0, json!({ "lookback": "1h", "resume": null }));
    // They go in passes, so at any one moment there may be none.
    let mut stranded = 0;
    for round in 0..40 {
        send_orders(&shop, round * 100..(round + 1) * 100);
        world.advance(SECOND_MS);
        stranded = stranded.max(shop.rows("lookback_keys") - shop.rows("deliveries"));
    }
    assert!((1..=1_000).contains(&stranded), "{stranded} keys have no delivery");
    let created = shop.create("never", json!({ "lookback": "1h" })).ok();
    assert!(created["searchedSince"].is_string());
    // The oldest delivery of all is still stored, for a result that nobody has read.
    assert_eq!(taken(&shop, 0, "1h"), text(&unread.read()["deliveryId"]));
}
