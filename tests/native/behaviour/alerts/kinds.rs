//! When each kind but `stuck_waiters` fires and is resolved, and what it says.

use super::support::*;

#[test]
fn refusals_fire_within_30_s_and_only_an_accepted_delivery_resolves_them() {
    let world = alerting();
    let shop = Shop::open(&world);
    shop.forge();
    // The object is evicted while it waits.
    world.advance(10 * SECOND_MS);
    world.restart();
    let text = firing_within(&world, 19 * SECOND_MS, "refusals");
    assert_has(&text, &["`shop`", "1 January 2030 at 00:00", "holds this webhook's secret"]);
    assert_eq!(shop.stats()["alerts"], json!(["refusals"]));

    shop.set_secret(STRIPE_SECRET).ok();
    assert_eq!(told_within(&world, DAY_MS), NOTHING);
    world.restart();
    shop.pay(1);
    assert_eq!(told_within(&world, 10 * SECOND_MS), ["refusals resolved"]);
    assert_eq!(shop.stats()["alerts"], json!([]));
}

#[test]
fn an_endpoint_that_cannot_open_its_secret_fires_too() {
    let world = alerting();
    let shop = Shop::open(&world);
    world.set_var("HOOKWAIT_MASTER_KEY", "another-master-key-0123456789abcdef0123456789");
    assert_eq!(shop.send(payment(1)).status, 503);
    assert_has(&firing_within(&world, 30 * SECOND_MS, "refusals"), &["The health check names it"]);
}

#[test]
fn junk_among_real_traffic_alerts_nobody() {
    let world = alerting();
    let shop = Shop::open(&world);
    for order in 0..30 {
        shop.forge();
        world.advance(7 * SECOND_MS);
        shop.pay(order);
    }
    assert_eq!(told_within(&world, DAY_MS), NOTHING);
}

#[test]
fn callbacks_that_keep_failing_fire_and_a_receiver_s_restart_does_not() {
    let world = alerting();
    let shop = Shop::with_subscriber(&world);
    answer_callbacks(&world, Reaction::Status(503));
    shop.pay(1);
    world.advance(10 * SECOND_MS);
    answer_callbacks(&world, Reaction::Status(200));
    assert_eq!(told_within(&world, HOUR_MS), NOTHING);

    answer_callbacks(&world, Reaction::Status(503));
    (2..4).for_each(|order| drop(shop.pay(order)));
    let text = firing_within(&world, 31 * SECOND_MS, "callbacks_failing");
    assert_has(&text, &["2 callbacks failing", "`https://app.example.com`", "`HTTP 503`"]);
    assert!(!text.contains("/resume"), "{text}");
    world.api("POST", "/callbacks/redeliver", Value::Null).ok();
    assert_eq!(told_within(&world, MINUTE_MS), NOTHING);
    answer_callbacks(&world, Reaction::Status(200));
    assert_eq!(told_within(&world, 2 * MINUTE_MS), ["callbacks_failing resolved"]);
}

#[test]
fn a_callback_that_is_given_up_fires_at_once_until_it_is_dealt_with() {
    let world = alerting();
    let shop = Shop::open(&world);
    answer_callbacks(&world, Reaction::Status(410));
    shop.wait_for(1);
    shop.pay(1);
    assert_has(&firing_within(&world, SECOND_MS, "callbacks_failing"), &["1 callback given up"]);
    world.restart();
    assert_eq!(told_within(&world, 2 * DAY_MS), NOTHING);
    world.api("POST", "/callbacks/cancel", Value::Null).ok();
    assert_eq!(told_within(&world, 10 * SECOND_MS), ["callbacks_failing resolved"]);
}

/// Fills the endpoint with events that its subscriber's pending callbacks hold.
fn fill(shop: &Shop) {
    answer_callbacks(shop.world, Reaction::RetryAfter(503, "86400".into()));
    let mut orders = 0..1_000;
    while shop.send(padded_payment(orders.next().unwrap(), 20 * KIB)).status == 200 {}
}

fn empty(shop: &Shop) {
    answer_callbacks(shop.world, Reaction::Status(200));
    shop.world.api("POST", "/callbacks/redeliver", Value::Null).ok();
}

#[test]
fn storage_fires_for_what_must_be_kept_and_not_for_history() {
    let world = alerting().with_var("WEBHOOK_STORAGE_LIMIT", 1_000_000);
    let shop = Shop::with_subscriber(&world);
    for order in 1_000..1_100 {
        shop.deliver(padded_payment(order, 20 * KIB));
        world.advance(SECOND_MS);
    }
    assert_eq!(told_within(&world, MINUTE_MS), NOTHING);

    fill(&shop);
    let text = firing_within(&world, 10 * SECOND_MS, "storage");
    assert_has(&text, &["It is refusing new waiters", "WEBHOOK_STORAGE_LIMIT"]);
    empty(&shop);
    assert_eq!(
        told_within(&world, MINUTE_MS).iter().filter(|it| *it == "storage resolved").count(),
        1
    );
}

#[test]
fn a_disk_on_which_nothing_can_be_written_is_still_told_of() {
    let world = alerting();
    let shop = Shop::with_subscriber(&world);
    world.cap_storage("shop", Some(700_000));
    fill(&shop);
    world.fail_sql("shop", |statement| statement.starts_with("INSERT"));
    assert_has(&firing_within(&world, 14 * SECOND_MS, "storage"), &["100% of its storage"]);

    // A restart forgets the disk's size, and frees none of it.
    world.fail_sql("shop", |_| false);
    world.advance(MINUTE_MS);
    world.restart();
    world.api("POST", "/callbacks/redeliver", Value::Null).ok();
    assert!(!told_within(&world, MINUTE_MS).iter().any(|it| it.starts_with("storage")));
}

#[test]
fn the_waiter_limit_is_told_of_before_it_refuses() {
    let world = alerting().with_var("WEBHOOK_WAITER_MAX_PER_ENDPOINT", 20);
    let shop = Shop::open(&world);
    let waiters: Vec<_> = (0..18).map(|order| shop.wait_for(order)).collect();
    assert_eq!(told_within(&world, MINUTE_MS), NOTHING);
    shop.wait_for(18);
    let text = firing_within(&world, SECOND_MS, "waiter_limit");
    assert_has(&text, &["19 live waiters", "once it has 20", "WEBHOOK_WAITER_MAX_PER_ENDPOINT"]);
    waiters[..2].iter().for_each(|it| drop(it.cancel()));
    assert_eq!(told_within(&world, MINUTE_MS), NOTHING);
    waiters[2].cancel();
    assert_eq!(told_within(&world, MINUTE_MS), ["waiter_limit resolved"]);
}

#[test]
fn each_limit_that_refuses_a_waiter_is_named() {
    for (setting, reason) in [
        ("WEBHOOK_WAITER_MAX_PER_ENDPOINT", "endpoint_limit"),
        ("WEBHOOK_WAITER_MAX_PER_ENVIRONMENT", "environment_limit"),
        ("WEBHOOK_WAITER_MAX_SHAPES", "shape_limit"),
    ] {
        let world = alerting().with_var(setting, 2);
        let shop = Shop::open(&world);
        let on = |path: &str| json!({ "match": { path: 1 } });
        let first = ["event.a", "event.b"].map(|path| shop.wait_with(0, on(path)));
        shop.create(0, on("event.c")).assert_refused(422, reason);
        let text = firing_within(&world, SECOND_MS, "waiter_limit");
        assert_has(&text, &["is refusing new waiters", setting]);
        world.restart();
        shop.pay(1);
        assert_eq!(told_within(&world, 5 * MINUTE_MS), NOTHING, "{reason}");

        first.iter().for_each(|it| drop(it.cancel()));
        shop.wait_for(1);
        assert_eq!(told_within(&world, MINUTE_MS), ["waiter_limit resolved"], "{reason}");
    }
}

#[test]
fn a_timeout_that_is_too_long_is_only_the_caller_s_mistake() {
    let world = alerting();
    Shop::open(&world)
        .create(1, json!({ "timeout": "91d" }))
        .assert_refused(422, "timeout_too_long");
    assert_eq!(told_within(&world, DAY_MS), NOTHING);
}

#[test]
fn deleting_an_endpoint_resolves_its_alert() {
    let world = alerting();
    Shop::open(&world).forge();
    firing_within(&world, MINUTE_MS, "refusals");
    world.api("DELETE", "/endpoints/shop", Value::Null).ok();
    world.advance(DAY_MS);
    let texts: Vec<_> = attempts(&world).iter().map(|got| got.json()["text"].take()).collect();
    assert_eq!(texts, ["Resolved: hookwait endpoint `shop` has been deleted."]);
}
