//! Events that hold what waiters await at another path, and those that only seem to.

use super::support::*;

const STUCK: &str = "stuck_waiters";

fn order(n: usize) -> String {
    format!("ord_{n:05}")
}

fn wait_on<'a>(shop: &Shop<'a>, path: &str, n: usize) -> Waiter<'a> {
    shop.wait_with(n, json!({ "match": { path: order(n) } }))
}

/// An event that names the order, though not where a payment does.
fn invoice(n: usize) -> Value {
    json!({ "id": format!("inv_{n}"), "lines": [{ "for": order(n) }] })
}

#[test]
fn a_mistyped_path_fires_with_both_paths_and_is_resolved_when_its_waiters_are() {
    let world = alerting();
    let shop = Shop::open(&world);
    let waiters: Vec<_> = (0..30).map(|n| wait_on(&shop, "event.order_id", n)).collect();
    (0..2).for_each(|n| drop(shop.pay(order(n))));
    assert_eq!(told_within(&world, HOUR_MS), NOTHING);
    world.restart();
    (2..30).for_each(|n| drop(shop.pay(order(n))));
    world.restart();
    let text = firing_within(&world, 30 * SECOND_MS, STUCK);
    assert_has(&text, &["match on `event.order_id`", "value at `event.order`", &waiters[0].id]);

    waiters[..20].iter().for_each(|it| drop(it.cancel()));
    assert_eq!(told_within(&world, 5 * MINUTE_MS), NOTHING);
    waiters[20..].iter().for_each(|it| drop(it.cancel()));
    assert_eq!(told_within(&world, 30 * SECOND_MS), ["stuck_waiters resolved"]);
}

#[test]
fn a_value_in_a_string_in_xml_or_in_the_query_is_found_too() {
    for found_at in ["event.message.job", "event.paid.@job", "query.job"] {
        let world = alerting();
        let shop = Shop::open(&world);
        for n in 0..3 {
            wait_on(&shop, "event.job", n);
            let job = order(n);
            let (query, event) = match found_at {
                "query.job" => (format!("?job={job}"), "{}".into()),
                "event.paid.@job" => (String::new(), format!("<paid job='{job}'/>")),
                _ => (
                    String::new(),
                    json!({ "message": json!({ "job": job }).to_string() }).to_string(),
                ),
            };
            world.deliver(&format!("{}{query}", shop.url), event).ok();
        }
        let text = firing_within(&world, MINUTE_MS, STUCK);
        assert_has(&text, &[&format!("value at `{found_at}`")]);
    }
}

#[test]
fn it_is_found_among_much_other_traffic() {
    let world = alerting();
    let shop = Shop::open(&world);
    for n in 0..3 {
        wait_on(&shop, "event.order_id", n);
        (0..80).for_each(|other| drop(shop.pay(format!("other_{n}_{other}"))));
        shop.pay(order(n));
        world.advance(21 * SECOND_MS);
    }
    firing_within(&world, 30 * SECOND_MS, STUCK);
}

#[test]
fn a_burst_is_not_hidden_by_the_traffic_that_follows_it() {
    let world = alerting();
    let shop = Shop::open(&world);
    for n in 0..20 {
        wait_on(&shop, "event.order_id", n);
        shop.pay(order(n));
    }
    (1_000..1_400).for_each(|n| drop(shop.pay(order(n))));
    firing_within(&world, 30 * SECOND_MS, STUCK);
}

#[test]
fn other_orders_events_fire_nothing() {
    let world = alerting();
    let shop = Shop::open(&world);
    for n in 1..6 {
        wait_on(&shop, "event.order", n);
        shop.wait_with(n, json!({ "match": { "event.number": n } }));
        shop.wait_with(n, json!({ "match": { "event.type": "paid", "event.ref": order(n) } }));
    }
    for n in 100..130 {
        shop.pay(order(n));
        shop.deliver(with(invoice(n), json!({ "type": "paid", "quantity": n % 6 })));
        world.advance(5 * SECOND_MS);
    }
    assert_eq!(told_within(&world, HOUR_MS), NOTHING);
}

#[test]
fn an_event_that_started_the_run_or_that_its_waiter_would_not_take_fires_nothing() {
    let world = alerting();
    let shop = Shop::open(&world);
    wait_on(&shop, "event.order", 0);
    for n in 1..6 {
        shop.deliver(invoice(n));
        wait_on(&shop, "event.order", n);
    }
    for n in 10..15 {
        let on_order = json!({ "event.order": order(n) });
        shop.wait_with(n, json!({ "match": on_order, "filter": "event.type == 'paid'" }));
        shop.deliver(invoice(n));
    }
    // Each of these runs waits for two events, and has had one.
    for n in 20..25 {
        wait_on(&shop, "event.shipment.order", n);
        wait_on(&shop, "event.order", n);
        shop.pay(order(n));
    }
    assert_eq!(told_within(&world, HOUR_MS), NOTHING);
}

#[test]
fn an_order_s_earlier_events_fire_nothing_once_one_has_been_followed_by_the_right_one() {
    let world = alerting();
    let shop = Shop::open(&world);
    wait_on(&shop, "event.order", 0);
    shop.deliver(invoice(0));
    world.advance(HOUR_MS);
    shop.pay(order(0));
    for n in 1..10 {
        wait_on(&shop, "event.order", n);
        shop.deliver(invoice(n));
        world.advance(HOUR_MS);
        world.restart();
    }
    assert_eq!(told_within(&world, HOUR_MS), NOTHING);
}

#[test]
fn abandoned_orders_fire_nothing_where_the_others_are_paid_in_a_moment() {
    let world = alerting();
    let shop = Shop::open(&world);
    for n in 0..10 {
        wait_on(&shop, "event.order", n);
        shop.deliver(invoice(n));
        if n % 2 == 0 {
            shop.pay(order(n));
        }
        world.advance(MINUTE_MS);
    }
    assert_eq!(told_within(&world, HOUR_MS), NOTHING);

    // That excuses invoices, and not payments that have moved.
    for n in 10..13 {
        wait_on(&shop, "event.order", n);
        shop.deliver(invoice(n));
        shop.deliver(json!({ "id": n, "data": { "order": order(n) } }));
    }
    assert_has(&firing_within(&world, 11 * MINUTE_MS, STUCK), &["`event.data.order`"]);
}

#[test]
fn a_path_that_worked_until_the_provider_moved_it_fires_after_ten_minutes() {
    let world = alerting();
    let shop = Shop::open(&world);
    for n in 0..6 {
        wait_on(&shop, "event.order", n);
        shop.deliver(if n < 3 { payment(order(n)) } else { invoice(n) });
    }
    assert_eq!(told_within(&world, 9 * MINUTE_MS), NOTHING);
    world.restart();
    assert_has(&firing_within(&world, 2 * MINUTE_MS, STUCK), &["`event.lines.0.for`"]);
}

#[test]
fn it_is_found_whatever_the_value_and_however_many_paths_are_wrong() {
    type Case = (fn(usize) -> Value, fn(usize) -> Value, &'static str);
    let cases: [Case; 4] = [
        (|n| json!({ "event.number": n }), |n| json!({ "pull": { "number": n } }), "pull.number"),
        (|n| json!({ "event.a": "700000" , "event.n": n }), |n| json!({ "b": 7e5, "n": n }), "b"),
        (
            |n| json!({ "event.kind": "paid", "event.order": order(n) }),
            |n| json!({ "type": "paid", "order": order(n) }),
            "type",
        ),
        (
            |n| json!({ "event.order_id": order(n), "event.status": "paid" }),
            |n| json!({ "data": { "ref": order(n), "status": "paid" } }),
            "data.ref",
        ),
    ];
    for (written, event, found_at) in cases {
        let world = alerting();
        let shop = Shop::open(&world);
        for n in 0..3 {
            shop.wait_with(n, json!({ "match": written(n) }));
            shop.deliver(event(n));
        }
        let text = firing_within(&world, 30 * SECOND_MS, STUCK);
        assert_has(&text, &[&format!("value at `event.{found_at}`")]);
    }
}

#[test]
fn resuming_one_by_hand_leaves_it_firing_and_a_rematch_resolves_it() {
    let world = alerting();
    let shop = Shop::open(&world);
    let waiters: Vec<_> = (0..5).map(|n| wait_on(&shop, "event.order_id", n)).collect();
    let deliveries: Vec<_> = (0..5).map(|n| shop.pay(order(n))).collect();
    firing_within(&world, 30 * SECOND_MS, STUCK);
    waiters[0].post("resolve", json!({ "deliveryId": deliveries[0] })).ok();
    assert_eq!(told_within(&world, 5 * MINUTE_MS), NOTHING);
    let rename = json!({ "rename": { "event.order_id": "event.order" } });
    world.api("POST", "/endpoints/shop/rematch", rename).ok();
    assert_eq!(told_within(&world, MINUTE_MS), ["stuck_waiters resolved"]);
}

#[test]
fn other_kinds_of_event_cost_one_alarm_in_twenty_seconds_and_none_once_they_stop() {
    let alarms_under = |world: World| {
        let shop = Shop::open(&world);
        wait_on(&shop, "event.order", 0);
        for n in 1..=100 {
            shop.deliver(invoice(n));
            world.advance(SECOND_MS);
        }
        world.advance(20 * HOUR_MS);
        world.object("shop").alarm.runs.get()
    };
    assert_eq!(alarms_under(alerting()) - alarms_under(World::new(1)), 5);
}

#[test]
fn a_sender_s_text_can_mention_nobody_and_format_nothing() {
    let world = alerting();
    let shop = Shop::open(&world);
    for n in 0..3 {
        wait_on(&shop, "event.order", n);
        shop.deliver(json!({ "`\n<!channel> & *a*": order(n) }));
    }
    let text = firing_within(&world, 30 * SECOND_MS, STUCK);
    assert_has(&text, &["`event.\u{fffd}\u{fffd}&lt;!channel&gt; &amp; *a*`"]);
}
