//! What it costs an endpoint to keep the registry up to date, and what happens when it cannot.

use super::support::*;
use crate::world::{Faults, Mishap};

fn registry_calls(world: &World, work: impl FnOnce()) -> usize {
    let before = world.object(REGISTRY).requests.get();
    work();
    world.object(REGISTRY).requests.get() - before
}

fn newest_delivery(world: &World) -> Value {
    world.get("/deliveries?size=1").ok()["data"][0]["id"].take()
}

#[test]
fn the_endpoints_of_a_small_deployment_tell_the_registry_nothing() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    scrape(&world, "");
    assert_eq!(registry_calls(&world, || (shop.pay(1), world.advance(HOUR_MS)).1), 0);
}

#[test]
fn all_endpoints_report_soon_after_the_hundredth_is_made() {
    let world = World::new(1);
    shops(&world, 120);
    assert!(
        column(&world.db(REGISTRY), "SELECT declared_id FROM directory WHERE NOT reported_at")
            .is_empty()
    );
}

#[test]
fn an_idle_endpoint_costs_nothing_however_often_it_is_read_or_evicted() {
    let world = crowded(101);
    let shop = Shop::open(&world);
    assert_eq!(world.alarm("shop"), None);
    assert_eq!(registry_calls(&world, || (shop.pay(1), world.advance(5 * MINUTE_MS)).1), 2);
    let (runs, changes) = (world.object("shop").alarm.runs.get(), world.db("shop").total_changes());
    for _ in 0..10 {
        world.crash("shop");
        shop.stats();
        for list in ["/waiters", "/deliveries", "/callbacks", "/overview"] {
            world.get(list).ok();
        }
        assert_eq!(registry_calls(&world, || world.advance(HOUR_MS)), 0);
    }
    assert_eq!(
        (world.object("shop").alarm.runs.get(), world.db("shop").total_changes()),
        (runs, changes)
    );
}

#[test]
fn a_busy_endpoint_calls_the_registry_twice_a_minute_and_no_delivery_waits_for_it() {
    let world = crowded(101);
    let shop = Shop::open(&world);
    let busy = |orders: std::ops::Range<i64>| {
        orders.for_each(|n| (shop.pay(n), world.advance(SECOND_MS)).1)
    };
    busy(0..180);
    let calls = registry_calls(&world, || busy(180..480));
    assert!(calls <= 2 * 5 + 1, "{calls} calls in five minutes");
    world.object(REGISTRY).is_unreachable.set(true);
    let delivery = shop.pay("last");
    world.object(REGISTRY).is_unreachable.set(false);
    assert_eq!(newest_delivery(&world), delivery);

    world.advance(5 * MINUTE_MS);
    let (metrics, calls) = counting_calls(&world, || scrape(&world, ""));
    assert_eq!((sum(&metrics, r#"deliveries_total{endpoint="shop""#), calls), (481, 2));
}

#[test]
fn a_delivery_is_accepted_and_resumes_its_run_while_the_registry_is_down() {
    let world = crowded(101);
    let shop = Shop::open(&world);
    shop.wait_for(1);
    world.advance(5 * MINUTE_MS);
    world.object(REGISTRY).is_unreachable.set(true);
    let (before, delivery) = (world.now(), shop.pay(1));
    assert_eq!((world.now(), world.received().len()), (before, 1));
    world.advance(HOUR_MS);
    assert!(world.object("shop").alarm.runs.get() < 200);
    world.crash("shop");
    world.object(REGISTRY).is_unreachable.set(false);
    world.advance(MINUTE_MS);
    assert_eq!(newest_delivery(&world), delivery);
}

#[test]
fn a_slow_registry_holds_up_one_delivery_for_a_quarter_of_a_second() {
    let world = crowded(101);
    let shop = Shop::open(&world);
    shop.pay(0);
    world.advance(5 * MINUTE_MS);
    world.object(REGISTRY).delay_ms.set(8 * SECOND_MS);
    let time_of = |order| (world.now(), shop.pay(order), world.now());
    assert_eq!([1, 2].map(time_of).map(|(start, _, end)| end - start), [250, 0]);
}

#[test]
fn a_record_whose_announcement_died_with_its_object_is_listed_after_the_next_report() {
    let world = crowded(101);
    let shop = Shop::open(&world);
    shop.pay(0);
    world.advance(5 * MINUTE_MS);
    world.object(REGISTRY).is_unreachable.set(true);
    let delivery = shop.pay(1);
    world.spoil_next_turn("shop", Mishap::CrashAfterDisk);
    world.crash("shop");
    world.object(REGISTRY).is_unreachable.set(false);
    world.advance(2 * MINUTE_MS);
    assert_eq!(newest_delivery(&world), delivery);
}

#[test]
fn or_as_soon_as_the_provider_repeats_it() {
    let world = crowded(101);
    let shop = Shop::open(&world);
    world.object(REGISTRY).is_unreachable.set(true);
    let delivery = shop.pay(1);
    world.crash("shop");
    world.object(REGISTRY).is_unreachable.set(false);
    shop.send(payment(1)).ok();
    assert_eq!(newest_delivery(&world), delivery);
}

#[test]
fn whatever_fails_the_registry_catches_up_with_no_request_to_prompt_it() {
    for seed in 0..8 {
        let (world, mut dice) = (crowded(101), fastrand::Rng::with_seed(seed));
        let shops = shops(&world, 3);
        let faults = Faults {
            latency_ms: 20,
            mishap: 0.1,
            lost_message: 0.1,
            late_message: 0.1,
            ..Faults::default()
        };
        world.set_faults(faults);
        for order in 0..30 {
            shops[dice.usize(..3)].send(payment(order));
            world.advance(dice.i64(0..100_000) >> dice.u8(..16));
        }
        world.set_faults(Faults::default());
        // As the simulator does, since only a request mends an alarm that could not be written.
        let is_lost = |shop: &&Shop| {
            let alarm = &world.object(&shop.id).alarm;
            alarm.is_lost.get() || alarm.is_outdated.get()
        };
        shops.iter().filter(is_lost).for_each(|shop| drop(shop.stats()));
        world.advance(5 * MINUTE_MS);
        let stored: i64 = shops.iter().map(|shop| shop.rows("deliveries")).sum();
        let listed = all(&world, &format!("/deliveries?size=2&from={START_MS}"), "id").len() as i64;
        let metrics = scrape(&world, "");
        let counted = shops.iter().map(|it| {
            sum(&metrics, &format!(r#"deliveries_total{{endpoint="{}",outcome="filtered""#, it.id))
        });
        assert_eq!((listed, counted.sum()), (stored, stored), "seed {seed}");
    }
}

#[test]
fn a_run_that_polls_does_not_wait_for_the_registry_to_hear_of_its_event() {
    let world = crowded(101);
    let shop = Shop::open(&world);
    let waiter = shop.wait_with(1, json!({ "resume": null }));
    let path = format!("{}?wait=60s", waiter.path());
    let mut poll = world.start(Request::api("GET", &path, &Value::Null));
    world.object(REGISTRY).delay_ms.set(200);
    let mut delivery = world.start(Request::stripe(
        &shop.url,
        STRIPE_SECRET,
        &payment(1).to_string(),
        world.now(),
    ));
    world.advance(1);
    assert!(delivery.reply().is_none());
    assert_eq!(poll.reply().unwrap().ok()["status"], "resumed");
}

#[test]
fn a_registry_that_hangs_takes_one_of_the_six_fetches_and_holds_up_no_callback() {
    let world = crowded(101);
    let shop = Shop::open(&world);
    let resume = |n| json!({ "resume": { "url": format!("https://app-{n}.example.com") } });
    (0..120).for_each(|n| drop(shop.wait_with(n / 12, resume(n))));
    world.object(REGISTRY).delay_ms.set(HOUR_MS);
    for order in 0..10 {
        shop.pay(order);
        world.advance(10);
        assert_eq!(world.take_received().len(), 12);
        world.advance(15 * SECOND_MS);
    }
}
