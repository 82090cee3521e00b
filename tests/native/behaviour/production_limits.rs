//! The largest work that the service takes stays inside the limits that only production enforces.
//! The world asserts them at every step: fetches in flight, subrequests, timers, row size and bound
//! parameters. These tests bring the load, and check that the work is still done.

use std::collections::BTreeSet;

use super::shop::*;
use crate::world::Faults;

fn waiters_told(world: &World) -> BTreeSet<String> {
    let ids = |body: Value| match body.get("waiters") {
        Some(batch) => each(batch, "waiterId"),
        None => vec![text(&body["waiterId"])],
    };
    world.received().iter().flat_map(|it| ids(it.json())).collect()
}

#[test]
fn one_delivery_resumes_ten_thousand_waiters_at_a_receiver_that_takes_100_ms() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let created: BTreeSet<_> = (0..10_000).map(|_| shop.wait_for(1).id).collect();
    shop.create(1, json!({})).assert_refused(422, "endpoint_limit");
    world.on_callback(|_| Reaction::Slow { ms: 100, status: 200 });
    let delivery = shop.pay(1);
    // 96 at once would need 10.5 s.
    world.advance(12 * SECOND_MS);
    assert_eq!(world.received().len(), 10_000);
    assert!(waiters_told(&world) == created);
    let row = &world.get(&format!("/deliveries/{delivery}")).ok()["targets"][0];
    assert_eq!(row["waiters"], json!({ "matched": 10_000, "resumed": 10_000, "failed": 0 }));
}

#[test]
fn a_hand_over_that_outlasts_its_lease_gives_its_fetch_back() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let wait = |n| json!({ "resume": { "url": format!("https://app{n}.example.com/") } });
    let created: BTreeSet<_> = (0..200).map(|n| shop.wait_with(1, wait(n)).id).collect();
    shop.pay(1);
    world.set_faults(Faults { late_message: 1.0, ..Faults::default() });
    world.advance(HOUR_MS);
    assert!(waiters_told(&world) == created);
}

#[test]
fn more_destinations_than_an_invocation_has_subrequests_are_all_called() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    for n in 0..1_100 {
        shop.wait_with(1, json!({ "resume": { "url": format!("https://app{n}.example.com/") } }));
    }
    shop.pay(1);
    world.advance(SECOND_MS);
    assert_eq!(waiters_told(&world).len(), 1_100);
}

#[test]
fn a_destination_that_hangs_is_sent_96_at_once_and_holds_up_no_other() {
    const HUNG: &str = "https://hung.example.com/";
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.on_callback(|got| if got.url == HUNG { Reaction::Hang } else { Reaction::Status(200) });
    (0..200).for_each(|_| drop(shop.wait_with(1, json!({ "resume": { "url": HUNG } }))));
    let healthy = shop.wait_for(1);
    shop.pay(1);
    assert_eq!(healthy.callback()["status"], "accepted");
    assert_eq!(world.received().len(), 96 + 1);
    world.advance(30 * SECOND_MS);
    assert_eq!(waiters_told(&world).len(), 201);
}

#[test]
fn lone_callbacks_that_hang_take_one_of_the_six_fetches_between_them() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.on_callback(|got| if got.url == APP { Reaction::Status(200) } else { Reaction::Hang });
    for n in 0..20 {
        shop.wait_with(n, json!({ "resume": { "url": format!("https://hung{n}.example.com/") } }));
        shop.pay(n);
    }
    let healthy = shop.wait_for("healthy");
    shop.pay("healthy");
    assert_eq!(healthy.callback()["status"], "accepted");
    assert_eq!((world.now(), world.received().len()), (START_MS, 21));
}

#[test]
fn timeouts_at_one_moment_go_in_a_batch_for_each_slice() {
    let world = batching_world();
    let shop = Shop::open(&world);
    let fields = json!({ "resume": { "orchestrator": "batched" }, "context": "c".repeat(4_000) });
    (0..=ENDING_WAITERS).for_each(|order| drop(shop.wait_with(order, fields.clone())));
    world.advance(DAY_MS + SECOND_MS);
    let size = |it: &Received| each(&it.json()["waiters"], "waiterId").len();
    assert_eq!(world.received().iter().map(size).collect::<Vec<_>>(), [ENDING_WAITERS, 1]);
}

#[test]
fn an_event_larger_than_a_row_is_stored_and_sent_whole() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    for bytes in [MIB, MIB + 1, 5 * MIB] {
        shop.wait_for(bytes);
        // A character lies across the first cut.
        let mut event = padded_payment(bytes, bytes);
        event.replace_range(bytes.min(MIB + 3) - 4..bytes.min(MIB + 3) - 2, "é");
        shop.deliver(&event);
        assert!(world.take_received()[0].text.contains(&event), "{bytes} bytes");
    }
    shop.send(padded_payment(0, 5 * MIB + 1)).assert_refused(413, "too_large");
}

#[test]
fn the_largest_endpoint_and_the_largest_waiter_each_fit_in_a_row() {
    let world = World::new(1);
    // A quote is stored as two characters.
    let (quotes, url) =
        (|count| "\"".repeat(count), |n| format!("{APP}/{n}/{}", "u".repeat(2_000)));
    let filter = format!("event.order != '{}'", "f".repeat(7_500));
    let subscribers =
        (0..25).map(|n| json!({ "id": format!("s{n}"), "filter": filter, "url": url(n) }));
    let shop =
        Shop::named(&world, "shop", json!({ "subscribers": subscribers.collect::<Value>() }));
    let values = ["a", "b", "c", "d", "e"].map(|name| (name, quotes(4 * KIB)));
    let matching = values.iter().map(|(name, value)| (format!("event.{name}"), value.clone()));
    let fields = json!({
        "match": matching.collect::<Value>(),
        "filter": filter,
        "tags": (0..10).map(|n| format!("{n}{}", quotes(127))).collect::<Value>(),
        "context": quotes(2_000),
        "idempotencyKey": quotes(2_048),
    });
    let waiter = shop.wait_with(1, fields);
    (1..10).for_each(|n| drop(waiter.post("wait", json!({ "resume": { "url": url(n) } })).ok()));
    shop.deliver(with(payment(1), values.into_iter().collect()));
    assert_eq!(world.received().len(), 25 + 10);
}

#[test]
fn long_polls_past_an_isolates_limit_are_answered_at_once_and_the_rest_hear_of_the_delivery() {
    // Each counts at the edge and at its object.
    const HELD: usize = hookwait::base::limits::LONG_POLLS / 2;
    let world = World::new(1);
    let shops = ["shop", "other"].map(|name| Shop::named(&world, name, json!({})));
    for order in 0..2 {
        let waiters = shops.each_ref().map(|it| it.wait_with(order, json!({ "resume": null })));
        let start = |n: usize| {
            let path = format!("{}?wait=60s", waiters[n % 2].path());
            let poll = world.start(Request::api("GET", &path, &Value::Null));
            world.advance(0);
            poll
        };
        let polls: Vec<_> = (0..HELD + 10).map(start).collect();
        world.advance(SECOND_MS);
        shops.iter().for_each(|shop| drop(shop.pay(order)));
        for (n, mut poll) in polls.into_iter().enumerate() {
            let status = if n < HELD { "resumed" } else { "waiting" };
            assert_eq!(poll.reply().unwrap().body["status"], status, "poll {n}");
        }
    }
}

#[test]
fn work_across_hundreds_of_endpoints_is_done_in_pages() {
    const ENDPOINTS: usize = 520;
    let world = World::new(1).with_var("WEBHOOK_WAITER_MAX_PER_ENVIRONMENT", ENDPOINTS);
    world.on_callback(|_| Reaction::Status(410));
    for n in 0..ENDPOINTS {
        Shop::named(&world, &format!("shop-{n}"), json!({})).wait_for(1).cancel();
    }
    world.set_var("HOOKWAIT_MASTER_KEY_PREVIOUS", "p".repeat(32));
    let total = |method, path: &str, count: fn(&Value) -> u64| {
        let first = world.api(method, path, Value::Null).ok();
        let next = text(first.get("next").unwrap_or(&first["pagination"]["next"]));
        count(&first) + count(&world.api(method, &format!("{path}?after={next}"), Value::Null).ok())
    };
    let totals = [
        total("GET", "/endpoints", |page| page["data"].as_array().unwrap().len() as u64),
        total("POST", "/keys/reseal", |page| page["resealed"].as_u64().unwrap()),
        total("POST", "/callbacks/redeliver", |page| page["redelivered"].as_u64().unwrap()),
    ];
    assert_eq!(totals, [ENDPOINTS as u64; 3]);

    assert!(world.get("/metrics").text.contains(r#"callbacks_failed{endpoint="shop-519"}"#));
    world.get("/callbacks").ok();
    let hundred: Vec<_> = (0..100).map(|n| format!("shop-{n}")).collect();
    let page = world.get(&format!("/callbacks?size=100&endpoint={}", hundred.join(","))).ok();
    assert_eq!(each(&page["data"], "status"), ["failed"; 100]);
}

#[test]
fn endpoints_that_share_a_hung_destination_write_few_rows_while_they_wait_for_its_senders() {
    let world = World::new(1);
    world.on_callback(|_| Reaction::Hang);
    for id in ["first", "second"] {
        let shop = Shop::named(&world, id, json!({}));
        (0..200).for_each(|_| drop(shop.wait_for(1)));
        shop.pay(1);
    }
    let db = world.db("second");
    let changes = db.total_changes();
    world.advance(9 * SECOND_MS);
    assert_eq!(world.received().len(), 96);
    let written = db.total_changes() - changes;
    assert!(written < 2_000, "{written} rows");

    world.on_callback(|_| Reaction::Status(200));
    world.advance(MINUTE_MS);
    assert_eq!(waiters_told(&world).len(), 400);
}

#[test]
fn a_large_event_goes_to_a_few_destinations_at_a_time_and_small_ones_pass_it() {
    let world = World::new(1);
    let subscriber = |n| json!({ "id": format!("s{n}"), "url": format!("https://s{n}.example.com"), "filter": "event.pad != null" });
    let shop = Shop::named(
        &world,
        "shop",
        json!({ "subscribers": Value::from_iter((0..25).map(subscriber)) }),
    );
    world.on_callback(|_| Reaction::Slow { ms: SECOND_MS, status: 200 });
    shop.deliver(padded_payment(1, 5 * MIB));
    assert_eq!(world.take_received().len(), 5, "a sender holds two copies, and 48 MiB are allowed");

    shop.wait_for(2);
    shop.pay(2);
    assert_eq!(world.take_received().len(), 1);
    world.advance(10 * SECOND_MS);
    assert_eq!(world.take_received().len(), 20);
}
