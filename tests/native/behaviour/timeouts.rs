//! A waiter times out at its deadline, however far away, and costs nothing until then.

use hookwait::base::time::format_date;

use super::shop::*;

#[test]
fn a_ninety_day_waiter_sleeps_through_restarts_and_times_out_on_the_millisecond() {
    let world = World::new(1);
    let waiter = Shop::open(&world).wait_with(1, json!({ "timeout": "90d", "context": "run-1" }));
    world.advance(45 * DAY_MS);
    world.restart();
    world.advance(45 * DAY_MS - 1);
    assert_eq!(world.object("shop").alarm.runs.get(), 0);
    assert_eq!(waiter.status(), "waiting");

    world.advance(1);
    let [callback] = &world.received()[..] else { panic!("one callback") };
    assert_eq!(callback.at, START_MS + 90 * DAY_MS);
    let body = callback.json();
    assert_eq!([&body["type"], &body["context"]], ["waiter.timed_out", "run-1"]);
    assert_eq!(body["error"]["name"], "WaitpointTimeoutError");
    assert_eq!(waiter.read()["result"], json!({ "ok": false, "error": body["error"] }));
}

#[test]
fn a_delivery_in_the_last_millisecond_of_ninety_days_still_resumes() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = shop.wait_with(1, json!({ "timeout": "90d" }));
    world.advance(90 * DAY_MS - 1);
    shop.pay(1);
    world.advance(DAY_MS);
    assert_eq!(waiter.status(), "resumed");
    assert_eq!(world.received().len(), 1);
}

#[test]
fn a_timeout_must_lie_within_the_next_ninety_days() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let until = |ms| shop.create(1, json!({ "timeout": format_date(START_MS + ms) }));
    until(90 * DAY_MS + 1).assert_refused(422, "timeout_too_long");
    until(0).assert_refused(400, "invalid_request");
    assert_eq!(shop.rows("waiters"), 0);
    until(90 * DAY_MS).ok();
    until(1).ok();
}

#[test]
fn each_waiter_times_out_at_its_own_deadline_and_the_default_is_a_day() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    for timeout in [json!("2d"), Value::Null, json!("30s"), json!("1h30m")] {
        shop.wait_with(1, json!({ "timeout": timeout }));
    }
    world.advance(3 * DAY_MS);
    let times: Vec<_> = world.received().iter().map(|it| it.at - START_MS).collect();
    assert_eq!(times, [30 * SECOND_MS, 90 * MINUTE_MS, DAY_MS, 2 * DAY_MS]);
}

#[test]
fn a_disabled_endpoints_waiters_still_time_out() {
    let world = World::new(1);
    Shop::open(&world).wait_for(1);
    world.api("POST", "/endpoints/shop/disable", Value::Null).ok();
    world.advance(DAY_MS);
    assert_eq!(world.received()[0].json()["type"], "waiter.timed_out");
}

#[test]
fn a_long_poll_ends_with_the_timeout_or_else_after_its_own_time() {
    let world = World::new(1);
    let waiter = Shop::open(&world).wait_with(1, json!({ "timeout": "90s" }));
    let poll = || world.get(&format!("{}?wait=60s", waiter.path())).ok()["status"].take();
    assert_eq!((poll(), world.now() - START_MS), (json!("waiting"), 60 * SECOND_MS));
    assert_eq!((poll(), world.now() - START_MS), (json!("timed_out"), 90 * SECOND_MS));
}
