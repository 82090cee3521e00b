//! However many callbacks are owed, each request does a bounded share of work, and counts are true.

use hookwait::base::limits::{SLICE_ROWS, SLICES_PER_REQUEST};

use super::copies::{copy_last, follow, owe};
use super::query_cost::Meter;
use super::shop::*;

fn post(world: &World, path: &str) -> Value {
    world.api("POST", path, Value::Null).ok()
}

/// The stats agree with the table itself.
#[track_caller]
fn assert_counts_are_true(shop: &Shop) {
    let truth =
        "SELECT json_object('pending', sum(status = 'pending'), 'failed', sum(status = 'failed'),
        'cancelled', sum(status = 'cancelled'), 'oldestPendingAt', strftime('%Y-%m-%dT%H:%M:%fZ',
            min(iif(status = 'pending', created_at, NULL)) / 1000.0, 'unixepoch')) FROM callbacks";
    let counts = shop.stats()["callbacks"].take();
    assert_eq!(counts, column(&shop.world.db(&shop.id), truth)[0].parse::<Value>().unwrap());
}

fn costs_when_owing(count: usize) -> Vec<(&'static str, i32)> {
    let world = World::new(1);
    let mut meter = Meter::on(&world);
    let shop = Shop::with_subscriber(&world);
    owe(&shop, count);
    shop.wait_for(1);
    let delivery = format!("/deliveries/{}", shop.pay(1));
    world.advance(SECOND_MS);
    for path in [
        "/metrics",
        "/deliveries",
        "/deliveries?status=processing",
        "/callbacks?status=pending,failed",
        "/callbacks?status=accepted",
        "/callbacks?status=pending&destination=https://other.example.com",
    ] {
        meter.measure(path, || world.get(path).ok());
    }
    let read = meter.measure("one delivery", || world.get(&delivery).ok());
    assert_eq!(read["status"], "processing");
    let erase = meter.measure("erase", || world.api("DELETE", &delivery, Value::Null));
    erase.assert_refused(422, "still_needed");
    meter.measure("cancel", || post(&world, "/callbacks/cancel"));
    meter.costs
}

#[test]
fn no_request_costs_more_when_twice_as_much_is_owed() {
    for ((name, small), (_, large)) in
        costs_when_owing(25_000).into_iter().zip(costs_when_owing(55_000))
    {
        // There are 30 more blocks to add up. A scan would take 30,000 steps at the least.
        assert!(small > 0 && large <= small + 1_500, "{name}: {small} steps, then {large}");
    }
}

#[test]
fn counts_stay_true_as_a_backlog_is_cancelled_fails_and_is_deleted() {
    let world = World::new(1);
    let shop = Shop::with_subscriber(&world);
    owe(&shop, 2);
    copy_last(&shop, "callbacks", 33_000, &[("created_at", "created_at + n / 100")]);
    shop.stats();
    world.advance(SECOND_MS);
    assert_counts_are_true(&shop);
    assert!(shop.rows("callback_counts") > 0);
    assert_eq!(post(&world, "/callbacks/cancel")["cancelled"], SLICE_ROWS * SLICES_PER_REQUEST);
    assert_counts_are_true(&shop);
    for change in [
        "UPDATE callbacks SET status = 'failed' WHERE seq % 7 = 0",
        "UPDATE callbacks SET status = 'accepted' WHERE seq < 12500",
        "DELETE FROM callbacks WHERE seq % 5 = 0",
        "UPDATE callbacks SET status = 'pending' WHERE seq = 1234",
    ] {
        world.db("shop").execute_batch(change).unwrap();
        world.crash("shop");
        assert_counts_are_true(&shop);
    }
}

#[test]
fn a_bystander_is_answered_between_the_slices_of_a_cancellation() {
    let world = World::new(1);
    let shop = Shop::with_subscriber(&world);
    owe(&shop, 3 * SLICE_ROWS);
    let cancel = world.start(Request::api("POST", "/callbacks/cancel", &Value::Null));
    world.advance(0);
    assert_eq!(shop.stats()["callbacks"]["cancelled"], SLICE_ROWS);
    assert_eq!(world.finish(cancel).ok()["cancelled"], 3 * SLICE_ROWS);
}

#[test]
fn a_bystander_is_answered_between_the_slices_of_a_deletion() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = shop.wait_for(1);
    shop.copy_last_waiter(4 * SLICE_ROWS as i64, "NULL");
    let delete = world.start(Request::api("DELETE", "/endpoints/shop", &Value::Null));
    world.advance(0);
    assert_eq!(waiter.status(), "cancelled");
    assert_eq!(shop.rows("callbacks"), ENDING_WAITERS as i64);
    world.finish(delete).ok();
    assert_eq!(shop.rows("waiters WHERE status = 'waiting'"), 0);
}

#[test]
fn row_numbers_that_were_counted_are_not_used_again() {
    let world = World::new(1);
    let shop = Shop::with_subscriber(&world);
    owe(&shop, 21_000);
    shop.stats();
    world.advance(SECOND_MS);
    world.db("shop").execute_batch("DELETE FROM callbacks").unwrap();
    world.crash("shop");
    shop.pay(1);
    copy_last(&shop, "callbacks", 11_000, &[]);
    assert_counts_are_true(&shop);
}

#[test]
fn a_redelivery_that_is_followed_reaches_each_callback_of_each_endpoint_once() {
    for named in ["", "endpoint=a,b,c,d,e,f,g,h"] {
        let world = World::new(1);
        let subscribers = json!({ "subscribers": [{ "id": "ledger", "url": APP }] });
        let sizes = [2, 10_600, 2, 700, 2, 2, 600, 2];
        let ids = ["a", "b", "c", "d", "e", "f", "g", "h"];
        let shops = ids.map(|id| Shop::named(&world, id, subscribers.clone()));
        shops.iter().zip(sizes).for_each(|(shop, size)| owe(shop, size));
        world.on_callback(|_| Reaction::Hang);
        let began_at = world.now();
        let answers =
            follow(&world, "POST", &format!("/callbacks/redeliver?{named}"), "next", None);
        let total: u64 = answers.iter().map(|it| it["redelivered"].as_u64().unwrap()).sum();
        assert_eq!((answers.len(), total as usize), (2, sizes.iter().sum()));
        assert_eq!(answers[0]["next"], answers[0]["pagination"]["next"]);
        let left_out = format!("SELECT 'row ' || seq FROM callbacks WHERE round_from < {began_at}");
        assert!(ids.iter().all(|id| column(&world.db(id), &left_out).is_empty()));
    }
}

#[test]
fn a_redelivery_that_cannot_be_paged_does_all_or_nothing() {
    let world = World::new(1);
    let shop = Shop::with_subscriber(&world);
    owe(&shop, SLICE_ROWS + 1);
    // The message is then as a 0.1.0 edge would have sent it.
    world.hold_back_at_0_1_0("shop");
    world.api("POST", "/callbacks/redeliver", Value::Null).assert_refused(503, "unavailable");
    assert!(world.received().is_empty());
    world.db("shop").execute_batch("DELETE FROM callbacks WHERE seq = 2").unwrap();
    assert_eq!(post(&world, "/callbacks/redeliver"), json!({ "redelivered": SLICE_ROWS }));
}

#[test]
fn a_fan_out_reads_the_same_whether_the_backlog_is_shorter_or_longer_than_it() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.on_callback(|got| match got.json()["context"].as_u64() {
        Some(0..3) => Reaction::Status(410),
        Some(3..8) => Reaction::RetryAfter(503, "86400".into()),
        _ => Reaction::Status(200),
    });
    (0..120).for_each(|n| drop(shop.wait_with(1, json!({ "context": n }))));
    let path = format!("/deliveries/{}", shop.pay(1));
    world.advance(MINUTE_MS);
    let short = world.get(&path).ok();
    assert_eq!(short["status"], "processing");
    assert_eq!(
        short["targets"][0]["waiters"],
        json!({ "matched": 120, "resumed": 112, "failed": 3 })
    );
    copy_last(&shop, "callbacks", 200, &[("status", "'failed'"), ("delivery", "NULL")]);
    assert_eq!(world.get(&path).ok(), short);
}

#[test]
fn a_delivery_with_very_many_replays_is_erased_in_slices() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let original = shop.pay(1);
    let replay = text(&post(&world, &format!("/deliveries/{original}/replay"))["deliveryId"]);
    copy_last(&shop, "deliveries", SLICE_ROWS * SLICES_PER_REQUEST + 100, &[]);
    let erase = || world.api("DELETE", &format!("/deliveries/{replay}"), Value::Null);
    erase().assert_refused(503, "erasure_unfinished");
    assert!(has_delivery(&world, &replay) && shop.rows("deliveries") < 2 * SLICE_ROWS as i64);
    assert_eq!(erase().ok()["erased"], true);
    assert!(!shop.stores(r#""order":"1""#));
}

#[test]
fn deleting_an_endpoint_cancels_a_slice_in_each_message() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    (0..2 * ENDING_WAITERS + 1).for_each(|n| drop(shop.wait_with(n, json!({ "resume": null }))));
    let before = world.object("shop").requests.get();
    world.api("DELETE", "/endpoints/shop", Value::Null).ok();
    // Two slices, between which the alarm does a third, and one to retire it.
    assert_eq!(world.object("shop").requests.get() - before, 3);
    assert_eq!(Shop::open(&world).stats()["liveWaiters"], 0);
}

#[test]
fn deliveries_are_tallied_by_the_alarm_so_that_a_look_finds_few() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    shop.pay(0);
    copy_last(&shop, "deliveries", 34_998, &[("dedupe_key", "NULL")]);
    shop.pay(1);
    world.advance(SECOND_MS);
    assert_eq!(shop.stats()["totals"]["filtered"], 35_000);
}

#[test]
fn an_endpoint_that_cannot_answer_is_a_metric_beside_the_others() {
    let world = World::new(1);
    let _shops = ["a", "b"].map(|id| Shop::named(&world, id, json!({})));
    world.object("a").is_unreachable.set(true);
    let metrics = world.get("/metrics").text;
    let samples: Vec<_> =
        metrics.lines().filter(|it| it.contains("_up{") || it.contains("waiters_live{")).collect();
    assert_eq!(
        samples,
        [
            r#"hookwait_endpoint_up{endpoint="a"} 0"#,
            r#"hookwait_endpoint_up{endpoint="b"} 1"#,
            r#"hookwait_waiters_live{endpoint="b"} 0"#,
        ]
    );
    world.get("/metrics?endpoint=b,typo").assert_refused(404, "webhook_endpoint_not_found");
}

#[test]
fn a_key_that_has_lapsed_on_many_records_costs_no_more_to_look_up() {
    let [few, many] = [20, 2_000].map(|uses| {
        let world = World::new(1);
        let mut meter = Meter::on(&world);
        let shop = Shop::named(&world, "shop", json!({ "dedupeWindow": "1s" }));
        let keyed = || json!({ "idempotencyKey": "key", "idempotencyKeyTTL": "1s" });
        shop.wait_with(1, keyed());
        shop.pay(1);
        world.advance(2 * SECOND_MS);
        ["waiters", "deliveries"].iter().for_each(|table| copy_last(&shop, table, uses, &[]));
        // The first load counts the copies.
        world.get("/endpoints/shop").ok();
        let waiter = meter.measure("create", || shop.wait_with(1, keyed()));
        let delivery = meter.measure("delivery", || shop.pay(1));
        assert_eq!((shop.wait_with(1, keyed()).id, shop.pay(1)), (waiter.id, delivery));
        meter.costs
    });
    assert_eq!(few, many);
}
