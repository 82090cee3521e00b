//! What is settled goes when its time is up, in bounded slices, and never while it is needed.

use super::shop::*;

const TABLES: [&str; 5] = ["waiters", "deliveries", "chunks", "callbacks", "old_keys"];

fn keeping(retention: &str) -> World {
    batching_world().with_var("WEBHOOK_RETENTION", retention)
}

#[test]
fn records_stay_thirty_days_and_then_leave_every_table_empty() {
    let world = batching_world();
    let shop = Shop::with_subscriber(&world);
    let waiters = [1, 2].map(|order| shop.wait_for(order));
    for _ in 0..3 {
        shop.wait_with(1, json!({ "resume": { "orchestrator": "batched" } }));
    }
    let deliveries = [shop.pay(1), shop.deliver(padded_payment(3, MIB + 1))];
    waiters[1].cancel();
    let kept = || {
        let deliveries = deliveries.iter().map(|id| has_delivery(&world, id));
        waiters.iter().map(Waiter::is_kept).chain(deliveries).collect::<Vec<_>>()
    };
    world.advance(30 * DAY_MS - HOUR_MS - 1);
    assert_eq!(kept(), [true; 4]);
    world.advance(HOUR_MS + 1);
    assert_eq!(TABLES.map(|table| shop.rows(table)), [0; 5]);
    assert_eq!(kept(), [false; 4]);
}

#[test]
fn shapes_that_nothing_uses_go_with_the_history_unless_there_is_only_one() {
    for (paths, left) in [(&["event.a"][..], 1), (&["event.a", "event.b"], 0)] {
        let world = keeping("1h");
        let shop = Shop::open(&world);
        for path in paths {
            shop.wait_with(0, json!({ "match": { *path: 1 }, "timeout": "1m" }));
        }
        world.advance(DAY_MS);
        assert_eq!([shop.rows("waiters"), shop.rows("shapes")], [0, left]);
    }
}

#[test]
fn a_live_waiter_outlasts_any_retention_and_ages_from_when_it_settles() {
    let world = keeping("1h");
    let shop = Shop::open(&world);
    let waiter = shop.wait_with(1, json!({ "timeout": "90d" }));
    shop.pay(0);
    world.advance(80 * DAY_MS);
    shop.pay(1);
    world.advance(50 * MINUTE_MS);
    assert_eq!(waiter.read()["result"]["output"]["event"], payment(1));
    world.advance(10 * MINUTE_MS);
    assert!(!waiter.is_kept());
}

#[test]
fn a_pending_callback_keeps_its_waiter_and_its_event() {
    let world = keeping("1h");
    let shop = Shop::with_subscriber(&world);
    shop.wait_for(1);
    world.on_callback(|_| Reaction::Status(503));
    shop.pay(1);
    shop.pay("for the subscriber alone");
    let mut first: Vec<_> = world.received().into_iter().map(|it| it.text).collect();
    world.advance(2 * DAY_MS);
    world.take_received();

    world.on_callback(|_| Reaction::Status(200));
    world.advance(3 * HOUR_MS);
    let mut last: Vec<_> = world.received().into_iter().map(|it| it.text).collect();
    first.sort();
    last.sort();
    assert_eq!((last.len(), last), (3, first));
    assert_eq!([shop.rows("waiters"), shop.rows("callbacks")], [0, 0]);
}

#[test]
fn a_failed_callback_can_be_redelivered_for_a_whole_retention_after_its_last_attempt() {
    let world = keeping("1d");
    let shop = Shop::open(&world);
    let waiter = shop.wait_for(1);
    world.on_callback(|_| Reaction::Status(503));
    shop.pay(1);
    world.advance(3 * DAY_MS + 22 * HOUR_MS);
    assert_eq!(waiter.callback()["status"], "failed");
    let first = world.take_received().remove(0);
    waiter.post("redeliver", Value::Null).ok();
    assert_eq!(world.received()[0].text, first.text);
}

#[test]
fn an_old_delivery_stays_as_long_as_a_waiter_that_looked_back_to_it() {
    let world = keeping("1d");
    let shop = Shop::open(&world);
    let (taken, ignored) = (shop.pay(1), shop.pay(2));
    world.advance(20 * HOUR_MS);
    let waiter = shop.wait_with(1, json!({ "lookback": "24h" }));
    world.advance(20 * HOUR_MS);
    assert!(!has_delivery(&world, &ignored));
    assert_eq!(waiter.read()["result"]["output"]["event"], payment(1));
    world.advance(5 * HOUR_MS);
    assert!(!has_delivery(&world, &taken));
}

#[test]
fn a_purged_delivery_is_still_a_duplicate_until_its_window_ends() {
    let world = keeping("1h");
    let shop = Shop::open(&world);
    let id = shop.pay(1);
    world.advance(7 * DAY_MS - 1);
    assert!(!has_delivery(&world, &id));
    assert_eq!(shop.pay(1), id);
    world.advance(HOUR_MS);
    assert_eq!((shop.rows("old_keys"), world.alarm("shop")), (0, None));
}

#[test]
fn the_evictor_takes_250_records_at_a_time_and_goes_on_after_a_crash() {
    let world = keeping("1d").with_var("WEBHOOK_INGEST_MAX_PER_SECOND", 2_000);
    let shop = Shop::named(&world, "shop", json!({ "dedupeWindow": "0s" }));
    for order in 0..300 {
        shop.wait_with(order, json!({ "resume": null }));
        shop.pay(order);
    }
    advance_to(&world, START_MS + DAY_MS - 1);
    let mut left = vec![];
    while world.alarm("shop").is_some() && left.len() < 10 {
        world.advance(1);
        left.push([shop.rows("waiters"), shop.rows("deliveries")]);
        world.crash("shop");
    }
    assert_eq!(left, [[175, 175], [50, 50], [0, 0]]);
}

#[test]
fn no_id_or_url_of_a_purged_record_reaches_a_later_one() {
    let world = keeping("1h");
    let shop = Shop::named(&world, "shop", json!({ "dedupeWindow": "0s" }));
    let (old, delivery) = (shop.wait_with(0, json!({ "match": null })), shop.pay(1));
    old.cancel();
    world.advance(DAY_MS);
    world.restart();

    let new = shop.wait_with(0, json!({ "match": null }));
    shop.pay(1);
    world.deliver(old.url.as_ref().unwrap(), payment(2)).assert_refused(404, "not_found");
    old.post("cancel", Value::Null).assert_refused(404, "not_found");
    assert!(!has_delivery(&world, &delivery));
    assert_eq!(new.status(), "waiting");
    new.cancel();
    assert_ne!(world.received()[0].id(), world.received()[1].id());
}

#[test]
fn a_retention_that_does_not_parse_purges_nothing() {
    let world = World::new(1);
    let delivery = Shop::open(&world).pay(1);
    world.set_var("WEBHOOK_RETENTION", "a month");
    world.advance(365 * DAY_MS);
    assert!(has_delivery(&world, &delivery));
}

#[test]
fn a_deleted_endpoints_records_are_purged_and_then_its_database_is_freed() {
    let world = keeping("10d");
    let shop = Shop::open(&world);
    let (waiter, delivery) = (shop.wait_for(1), shop.pay(2));
    world.api("DELETE", "/endpoints/shop", Value::Null).ok();
    world.advance(9 * DAY_MS);
    assert!(waiter.is_kept() && has_delivery(&world, &delivery));
    world.advance(DAY_MS + 1);
    let tables = || column(&world.db("shop"), "SELECT name FROM sqlite_schema");
    assert_eq!((tables(), world.alarm("shop")), (vec![], None));
    assert!(!waiter.is_kept() && tables().is_empty());

    // The edge still has the deleted endpoint's verifier.
    let reopened = Shop::open(&world);
    let waiter = reopened.wait_for(1);
    shop.send(payment(1)).assert_refused(404, "not_found");
    reopened.pay(1);
    assert_eq!(waiter.status(), "resumed");
}

#[test]
fn the_quota_of_an_endpoint_whose_database_was_freed_can_be_taken_back() {
    let world = keeping("1h").with_var("WEBHOOK_WAITER_MAX_PER_ENVIRONMENT", 1);
    Shop::open(&world).wait_with(1, json!({ "timeout": "1m" }));
    // Its pending callback keeps it in the registry.
    world.on_callback(|_| Reaction::Slow { ms: SECOND_MS, status: 200 });
    world.api("DELETE", "/endpoints/shop", Value::Null).ok();
    world.advance(DAY_MS);
    assert!(column(&world.db("shop"), "SELECT name FROM sqlite_schema").is_empty());
    Shop::named(&world, "other", json!({})).wait_for(1);
}

#[test]
fn a_result_that_was_never_handed_over_outlasts_retention_until_its_waiter_would_have_expired() {
    let omitting = json!({ "url": APP, "omitEvent": true });
    for (resume, status) in [(Value::Null, 200), (omitting, 200), (json!({ "url": APP }), 410)] {
        let world = keeping("1h");
        let shop = Shop::open(&world);
        world.on_callback(move |_| Reaction::Status(status));
        let [read, unread] = [1, 2]
            .map(|order| shop.wait_with(order, json!({ "resume": resume, "timeout": "45d" })));
        let deliveries = [1, 2].map(|order| shop.pay(order));
        world.advance(44 * DAY_MS);
        assert!(world.object("shop").alarm.runs.get() < 10);
        assert_eq!(read.read()["result"]["output"]["event"], payment(1));
        world.advance(HOUR_MS);
        assert_eq!([read.is_kept(), unread.is_kept()], [false, true]);
        assert_eq!(deliveries.map(|id| has_delivery(&world, &id)), [false, true]);
        world.advance(DAY_MS);
        assert_eq!([shop.rows("waiters"), shop.rows("deliveries")], [0, 0]);
    }
}
