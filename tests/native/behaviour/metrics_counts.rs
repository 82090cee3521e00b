//! Waiters ended, the oldest that is live, and the time that callbacks take.

use super::shop::*;

/// How many callbacks were timed, and their times together.
fn timed(shop: &Shop) -> Value {
    let latency = shop.stats()["callbackLatency"].take();
    json!([latency["count"], latency["sumMs"]])
}

#[test]
fn ended_waiters_are_counted_by_status_for_as_long_as_the_endpoint_lasts() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiters = [1, 2, 3, 4].map(|order| shop.wait_with(order, json!({ "timeout": "1m" })));
    world.api("POST", "/groups", json!({ "waiters": [waiters[0].id], "waitFor": "any" })).ok();
    shop.pay(1);
    waiters[1].cancel();
    waiters[1].cancel();
    world.advance(40 * DAY_MS);
    world.restart();
    assert_eq!(shop.rows("waiters"), 0);
    assert_eq!(
        shop.stats()["endedWaiters"],
        json!({ "resumed": 1, "timedOut": 2, "cancelled": 1 })
    );
    assert_eq!(timed(&shop), json!([1, 0]));

    world.api("DELETE", "/endpoints/shop", Value::Null).ok();
    let shop = Shop::open(&world);
    assert_eq!(
        shop.stats()["endedWaiters"],
        json!({ "resumed": 0, "timedOut": 0, "cancelled": 0 })
    );
    assert_eq!(timed(&shop), json!([0, 0]));
}

#[test]
fn the_oldest_waiter_is_the_first_created_that_is_still_live() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    for (order, timeout) in ["3h", "2d", "1m", "1h"].into_iter().enumerate() {
        shop.wait_with(order, json!({ "timeout": timeout }));
        world.advance(SECOND_MS);
    }
    for order in 0..4 {
        assert_eq!(shop.stats()["oldestWaiterAt"], date(START_MS + order * SECOND_MS));
        shop.pay(order);
        if order == 1 {
            world.restart();
        }
    }
    assert_eq!(shop.stats()["oldestWaiterAt"], Value::Null);
}

#[test]
fn each_accepted_callback_is_timed_once_whenever_anyone_looks() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let pay_taking = |order: i32, reaction: Reaction| {
        world.on_callback(move |_| reaction.clone());
        let waiter = shop.wait_for(order);
        shop.pay(order);
        world.advance(500);
        waiter
    };
    let late = pay_taking(1, Reaction::RetryAfter(503, "120".into()));
    let erased = pay_taking(2, Reaction::Slow { ms: 100, status: 200 });
    let repeated = pay_taking(3, Reaction::Slow { ms: 300, status: 200 });
    world.on_callback(|_| Reaction::Status(200));
    shop.wait_for("carries no delivery").cancel();
    assert_eq!(timed(&shop), json!([2, 400]));

    erased.erase().ok();
    repeated.post("redeliver", Value::Null).ok();
    assert_eq!(timed(&shop), json!([2, 400]));
    world.advance(5 * MINUTE_MS);
    late.post("redeliver", Value::Null).ok();
    world.restart();
    assert_eq!(timed(&shop), json!([3, 120_400]));
    let buckets = shop.stats()["callbackLatency"]["buckets"].take();
    let counts = buckets.as_array().unwrap().iter().map(|it| it["count"].clone());
    assert_eq!(Value::from_iter(counts), json!([1, 1, 2, 2, 2, 2, 2, 3, 3]));
}
