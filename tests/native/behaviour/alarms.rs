//! Work that is left always has an alarm, whatever fails. An endpoint with none left has none.

use super::shop::*;

#[test]
fn an_alarm_whose_work_keeps_failing_is_never_dropped() {
    let failures: [fn(&str) -> bool; 3] = [
        |_| true,
        |statement| !statement.starts_with("SELECT"),
        |statement| statement.contains("leased_until <="),
    ];
    for fails in failures {
        let world = World::new(1);
        Shop::open(&world).wait_with(1, json!({ "timeout": "1m" }));
        world.fail_sql("shop", fails);
        world.advance(30 * MINUTE_MS);
        world.restart();
        world.advance(30 * MINUTE_MS);
        assert!(world.received().is_empty());
        // Far more than the platform's six retries, and yet no busy loop.
        let runs = world.object("shop").alarm.runs.get();
        assert!((100..1_000).contains(&runs), "{runs} runs");
        assert!(world.logs().iter().any(|line| line["level"] == "error"));

        world.fail_sql("shop", |_| false);
        world.advance(10 * SECOND_MS);
        assert_eq!(world.received().len(), 1);
    }
}

#[test]
fn a_sweep_that_keeps_failing_holds_up_no_timeout() {
    let world = World::new(1).with_var("WEBHOOK_RETENTION", "1m");
    let shop = Shop::open(&world);
    let delivery = shop.pay(0);
    shop.wait_with(1, json!({ "timeout": "10m" }));
    world.fail_sql("shop", |statement| statement.starts_with("DELETE FROM deliveries"));
    world.advance(10 * MINUTE_MS + 5 * SECOND_MS);
    assert!(has_delivery(&world, &delivery));
    assert_eq!(world.received().len(), 1);
}

#[test]
fn an_outcome_that_cannot_be_recorded_makes_the_attempt_repeat() {
    let world = World::new(1);
    let waiter = Shop::open(&world).wait_for(1);
    world.fail_sql("shop", |statement| statement.contains("SET status = 'accepted'"));
    waiter.cancel();
    world.fail_sql("shop", |_| false);
    world.advance(30 * SECOND_MS);
    assert_eq!(world.received().len(), 2);
    assert_eq!(waiter.callback()["status"], "accepted");
}

#[test]
fn any_request_repairs_an_alarm_that_the_platform_lost() {
    for is_evicted in [false, true] {
        let world = World::new(1);
        let shop = Shop::open(&world);
        shop.wait_with(1, json!({ "timeout": "1m" }));
        world.lose_alarm("shop");
        world.advance(HOUR_MS);
        if is_evicted {
            world.crash("shop");
        }
        world.get("/endpoints/shop").ok();
        world.advance(1);
        assert_eq!(world.received().len(), 1);
    }
}

#[test]
fn a_create_is_not_acknowledged_until_its_alarm_is_set() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let keyed = json!({ "idempotencyKey": "pay-1" });
    world.object("shop").alarm.refuses_writes.set(true);
    shop.create(1, keyed.clone()).assert_refused(503, "unavailable");
    world.object("shop").alarm.refuses_writes.set(false);
    shop.create(1, keyed).ok();
    assert_eq!(world.alarm("shop"), Some(START_MS + DAY_MS));
}

#[test]
fn an_idle_endpoint_has_no_alarm() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    assert_eq!(world.alarm("shop"), None);
    shop.wait_for(1);
    shop.pay(1);
    world.advance(31 * DAY_MS);
    assert_eq!(world.alarm("shop"), None);
    assert!(world.object("shop").alarm.runs.get() <= 3);
}

#[test]
fn asking_about_an_endpoint_that_never_existed_stores_nothing() {
    let world = World::new(1);
    world.get("/endpoints/typo").assert_refused(404, "webhook_endpoint_not_found");
    assert!(column(&world.db("typo"), "SELECT name FROM sqlite_schema").is_empty());
    assert_eq!(world.alarm("typo"), None);
}
