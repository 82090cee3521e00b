//! The push channel that tells of new deliveries.

use std::collections::BTreeSet;

use super::keys::support::*;
use crate::world::{API_KEY, Faults, Wire};

fn told_of(tail: &Wire) -> Vec<String> {
    each(&tail.messages("deliveries").into(), "endpoint")
}

fn reports(world: &World) -> usize {
    world.platform.kept_by_sender("tails").invocations.get()
}

#[test]
fn a_delivery_costs_nothing_more_while_nobody_is_tailing() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let pay_ten = |from: usize| {
        let before = reports(&world);
        for order in from..from + 10 {
            shop.pay(order);
            world.advance(SECOND_MS);
        }
        reports(&world) - before
    };
    assert_eq!(pay_ten(0), 0);
    world.advance(HOUR_MS);
    let tail = world.connect("/tail", API_KEY);
    world.advance(MINUTE_MS);
    assert_eq!((pay_ten(10), told_of(&tail).len()), (10, 10));
    tail.kill();
    assert_eq!(pay_ten(20), 1, "it takes one report to learn that");
    world.restart();
    assert_eq!(pay_ten(30), 0);
}

#[test]
fn an_idle_tail_wakes_nothing_and_outlasts_its_endpoints_memory() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let tail = world.connect("/tail?endpoint=shop", API_KEY);
    world.advance(MINUTE_MS);
    let idle = (reports(&world), world.object("shop").requests.get());
    world.advance(DAY_MS);
    assert_eq!((reports(&world), world.object("shop").requests.get()), idle);
    world.crash("shop");
    shop.pay(1);
    assert_eq!(told_of(&tail), ["shop"]);
}

#[test]
fn a_burst_is_told_in_a_few_nudges_of_which_one_follows_its_end() {
    let world = World::new(1);
    let (shop, tail) = (Shop::open(&world), world.connect("/tail", API_KEY));
    for order in 0..250 {
        shop.pay(order);
        world.advance(1);
    }
    let during = told_of(&tail).len();
    world.advance(SECOND_MS);
    assert_eq!((during, told_of(&tail).len()), (3, 4));
}

#[test]
fn a_tail_hears_of_its_own_endpoints_alone_even_those_made_later() {
    let world = World::new(1);
    let open = |id: &str, tenant: &str| Shop::named(&world, id, json!({ "tenantId": tenant }));
    let [acme, globex] = [open("acme", "acme"), open("globex", "globex")];
    let [tenants, named] =
        [json!({ "tenantId": "acme" }), json!({ "endpoints": ["globex", "later"] })]
            .map(|scope| Key::make(&world, "read", scope).secret);
    let tails = [("", API_KEY), ("?endpoint=globex", API_KEY), ("", &tenants), ("", &named)]
        .map(|(query, key)| world.connect(&format!("/tail{query}"), key));
    let later = open("later", "acme");
    world.advance(SECOND_MS);
    let before = tails.each_ref().map(|tail| told_of(tail).len());
    [&acme, &globex, &later].iter().for_each(|shop| drop(shop.pay(1)));
    let heard: Vec<_> =
        tails.iter().zip(before).map(|(it, from)| told_of(it)[from..].join(" ")).collect();
    assert_eq!(heard, ["acme globex later", "globex", "acme later", "globex later"]);

    let before = told_of(&tails[2]).len();
    open("acme", "globex").pay(2);
    world.advance(SECOND_MS);
    assert_eq!(told_of(&tails[2]).len(), before, "the endpoint is another tenant's now");
    assert_eq!(world.connect("/tail?endpoint=globex", &tenants).close_code(), Some(4_404));
}

#[test]
fn only_a_key_that_may_read_may_tail_and_only_until_it_is_deleted() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    for (role, fields) in [("run", json!({})), ("listen", json!({ "relay": "laptop" }))] {
        let key = Key::make(&world, role, fields);
        assert_eq!(world.connect("/tail", &key.secret).close_code(), Some(4_401));
    }
    let key = Key::make(&world, "read", json!({}));
    let tail = world.connect("/tail", &key.secret);
    world.api("DELETE", &format!("/keys/{}", key.id), Value::Null).ok();
    world.advance(10 * SECOND_MS);
    shop.pay(1);
    assert_eq!((told_of(&tail).len(), tail.close_code()), (0, Some(4_401)));
}

#[test]
fn a_delivery_that_races_a_new_tail_is_told_of_and_so_is_the_next() {
    for seed in 0..60 {
        let world = World::new(seed);
        let shop = Shop::open(&world);
        if seed % 2 == 0 {
            world.connect("/tail", API_KEY).kill();
        }
        world.set_faults(Faults { latency_ms: 50, ..Faults::default() });
        let event = payment(1).to_string();
        drop(world.start(Request::stripe(&shop.url, STRIPE_SECRET, &event, world.now())));
        world.advance(seed as i64);
        let tail = world.connect("/tail", API_KEY);
        world.advance(SECOND_MS);
        let first = told_of(&tail).len();
        shop.pay(2);
        world.advance(SECOND_MS);
        assert!(first > 0 && told_of(&tail).len() > first, "seed {seed}");
    }
}

#[test]
fn a_tail_covers_more_endpoints_than_one_invocation_may_call() {
    let world = World::new(1);
    let shops: Vec<_> =
        (0..520).map(|n| Shop::named(&world, &format!("shop-{n}"), json!({}))).collect();
    let tail = world.connect("/tail", API_KEY);
    world.advance(SECOND_MS);
    shops.iter().for_each(|shop| drop(shop.pay(1)));
    assert_eq!(BTreeSet::from_iter(told_of(&tail)).len(), 520);
}
