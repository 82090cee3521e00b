//! What becomes of callbacks while nobody listens, and when somebody comes.

use super::support::*;
use crate::behaviour::alerts::support::{alerting, assert_has, firing_within, told_within};
use crate::world::Mishap;

#[test]
fn callbacks_wait_at_no_cost_and_go_when_a_listener_connects() {
    let world = World::new(1);
    let shop = subscribed(&world, "shop");
    shop.pay(0);
    world.advance(MINUTE_MS);
    let (object, relay) = (world.object("shop"), world.platform.kept_by_sender("relay:laptop"));
    let costs = || (object.alarm.runs.get(), relay.invocations.get());
    let before = costs();
    for order in 1..300 {
        if order % 100 == 0 {
            world.restart();
        }
        shop.pay(order);
        world.advance(10 * MINUTE_MS);
    }
    assert_eq!(costs(), before);
    let callbacks = world.get("/callbacks?destination=relay:laptop&size=100").ok();
    for callback in callbacks["data"].as_array().unwrap() {
        let shown = ["status", "attempts", "lastError", "nextAttemptAt"].map(|it| &callback[it]);
        assert_eq!(json!(shown), json!(["pending", 0, NOBODY, null]));
    }

    let listener = world.listen("laptop");
    world.advance(100);
    assert_eq!((calls(&listener), &shop.stats()["callbacks"]["pending"]), (300, &json!(0)));
    world.advance(MINUTE_MS);
    let idle = relay.invocations.get();
    world.advance(DAY_MS);
    assert_eq!((relay.invocations.get(), relay.alarm.get()), (idle, None));
    shop.pay(300);
    assert_eq!(calls(&listener), 301, "it is still connected after hibernating");
}

#[test]
fn after_three_days_they_are_given_up_and_can_be_redelivered() {
    let world = World::new(1);
    let shop = subscribed(&world, "shop");
    let waiter = paid(&shop, 0);
    (1..250).for_each(|order| drop(shop.pay(order)));
    world.advance(2 * DAY_MS);
    shop.pay("later");
    world.advance(DAY_MS);
    assert_eq!(shop.stats()["callbacks"]["failed"], 0);
    world.advance(HOUR_MS + SECOND_MS);
    let stats = shop.stats()["callbacks"].clone();
    assert_eq!(json!([stats["failed"], stats["pending"]]), json!([251, 1]));
    assert_eq!(waiter.callback()["lastError"], NOBODY);
    let explained = world.get(&format!("{}/explain", waiter.path())).ok();
    assert_has(&text(&explained["summary"]), &["was never sent", NOBODY, "redeliver"]);

    let listener = world.listen("laptop");
    assert_eq!(calls(&listener), 1);
    world.api("POST", "/callbacks/redeliver", json!({ "destination": "relay:laptop" })).ok();
    world.advance(100);
    assert_eq!(calls(&listener), 252);
}

#[test]
fn a_nudge_that_fails_is_repeated_within_two_seconds() {
    for mishap in [Mishap::CrashBeforeDisk, Mishap::CrashAfterDisk, Mishap::CommitFails(0)] {
        let world = World::new(1);
        let waiter = paid(&Shop::open(&world), 1);
        world.restart();
        world.spoil_next_turn("shop", mishap);
        let listener = world.listen("laptop");
        assert_eq!(calls(&listener), 0);
        // One that was leased as the object died waits out its lease, as any callback does.
        world.advance(if mishap == Mishap::CrashAfterDisk { 21 } else { 2 } * SECOND_MS);
        assert_eq!(waiter.callback()["status"], "accepted", "{mishap:?}");
    }
}

#[test]
fn an_endpoint_that_cannot_be_reached_holds_up_no_other_and_is_not_forgotten() {
    let world = World::new(1);
    ["cut-off", "shop"].iter().for_each(|id| drop(subscribed(&world, id).pay(1)));
    world.object("cut-off").is_unreachable.set(true);
    let listener = world.listen("laptop");
    assert_eq!(calls(&listener), 1);
    world.advance(HOUR_MS);
    world.object("cut-off").is_unreachable.set(false);
    world.advance(10 * SECOND_MS);
    assert_eq!(calls(&listener), 2);
}

#[test]
fn word_of_a_listener_may_overtake_word_that_there_was_none() {
    for seed in 0..60 {
        let world = World::new(seed);
        let shop = subscribed(&world, "shop");
        shop.pay("warm");
        world.listen("laptop").kill();
        world.set_faults(crate::world::Faults { latency_ms: 50, ..Default::default() });
        let event = payment(1).to_string();
        drop(world.start(Request::stripe(&shop.url, STRIPE_SECRET, &event, world.now())));
        world.advance(seed as i64 * 2);
        let listener = world.listen("laptop");
        world.advance(2 * SECOND_MS);
        assert_eq!(calls(&listener), 1, "seed {seed}");
    }
}

#[test]
fn more_endpoints_are_nudged_than_one_invocation_may_call() {
    let world = World::new(1);
    (0..520).for_each(|n| drop(subscribed(&world, &format!("shop-{n}")).pay(1)));
    let listener = world.listen("laptop");
    world.advance(2 * SECOND_MS);
    assert_eq!(calls(&listener), 520);
}

#[test]
fn callbacks_held_for_an_outage_go_at_once_to_the_next_listener() {
    let world = World::new(1);
    let (shop, first) = (subscribed(&world, "shop"), world.listen("laptop"));
    world.on_callback(|_| Reaction::Unreachable);
    (0..150).for_each(|order| drop(shop.pay(order)));
    world.advance(HOUR_MS);
    assert!(shop.rows("deferred") > 100);
    first.kill();
    world.advance(2 * MINUTE_MS);
    world.on_callback(|_| Reaction::Status(200));
    let second = world.listen("laptop");
    world.advance(100);
    assert_eq!(calls(&second), 150);
}

#[test]
fn an_orchestrator_that_leaves_its_relay_takes_its_callbacks_along() {
    let entry = |fields| json!({ "app": with(json!({ "type": "http" }), fields) });
    let world = World::new(1).with_var("ORCHESTRATORS", entry(json!({ "relay": "laptop" })));
    let waiter = Shop::open(&world).wait_with(1, json!({ "resume": { "orchestrator": "app" } }));
    waiter.cancel();
    assert_eq!(waiter.callback()["lastError"], NOBODY);
    let alarms = || world.object("shop").alarm.runs.get();
    world.advance(MINUTE_MS);
    let before = alarms();
    world.advance(DAY_MS);
    assert!(alarms() - before <= 25, "{} alarms", alarms() - before);
    world.set_var("ORCHESTRATORS", entry(json!({ "url": APP })));
    world.advance(HOUR_MS);
    assert_eq!(world.received()[0].url, APP);
}

#[test]
fn explain_a_delivery_and_the_alert_say_that_nobody_is_listening() {
    let world = alerting();
    let shop = subscribed(&world, "shop");
    let waiters =
        [json!({}), json!({ "maxEvents": 5 })].map(|it| shop.wait_with(1, with(relayed(), it)));
    let delivery = world.get(&format!("/deliveries/{}", shop.pay(1))).ok();
    assert!(each_error(&delivery["targets"]).contains(&json!(NOBODY)), "{delivery}");
    for waiter in waiters {
        let explained = world.get(&format!("{}/explain", waiter.path())).ok();
        let cause = explained["causes"].as_array().unwrap().last().unwrap();
        assert_has(&text(&cause["message"]), &[NOBODY, "hookwait listen"]);
    }
    assert!(told_within(&world, 25 * SECOND_MS).is_empty(), "a listener may be restarting");
    let alert = firing_within(&world, 10 * SECOND_MS, "callbacks_failing");
    assert_has(&alert, &["Nobody is listening to the relay `laptop`"]);
    assert!(told_within(&world, 5 * HOUR_MS).is_empty());
    world.listen("laptop");
    assert_eq!(told_within(&world, 2 * MINUTE_MS), ["callbacks_failing resolved"]);
}

fn each_error(targets: &Value) -> Vec<Value> {
    targets.as_array().unwrap().iter().map(|it| it["error"].clone()).collect()
}
