//! What a plain wait costs its object, and that sending a first attempt from memory is unseen.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hookwait::base::limits::{CALLBACK_LEASE_MS, QUEUED_JOBS_MS};

use super::shop::*;
use crate::world::Mishap;

#[test]
fn a_first_attempt_writes_no_lease_and_reads_no_event_back() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = shop.wait_for(1);
    let statements = Rc::new(RefCell::new(Vec::new()));
    let seen = Rc::clone(&statements);
    world.fail_sql("shop", move |statement| {
        seen.borrow_mut().push(statement.to_owned());
        false
    });
    shop.pay(1);
    let count = |part: &str| statements.borrow().iter().filter(|it| it.contains(part)).count();
    assert_eq!((count("UPDATE callbacks"), count("FROM deliveries WHERE seq")), (1, 0));
    assert_eq!(waiter.callback()["attempts"], 1);
}

#[test]
fn the_health_of_destinations_is_read_only_while_one_of_them_is_failing() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let reads = Rc::new(Cell::new(0));
    let counted = Rc::clone(&reads);
    world.fail_sql("shop", move |statement| {
        counted.update(|count| count + usize::from(statement.contains("FROM destination_health")));
        false
    });
    let reads_of_a_wait = |order: i64| {
        shop.wait_for(order);
        reads.take();
        shop.pay(order);
        reads.take()
    };
    assert_eq!([1, 2].map(reads_of_a_wait), [1, 0]);
    world.on_callback(|_| Reaction::Status(503));
    reads_of_a_wait(3);
    assert!(reads_of_a_wait(4) > 0);
    world.on_callback(|_| Reaction::Status(200));
    world.advance(HOUR_MS);
    reads_of_a_wait(5);
    assert_eq!(reads_of_a_wait(6), 0);
}

#[test]
fn no_statement_of_a_wait_is_compiled_a_second_time() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let wait = |order: i64| {
        let waiter = shop.wait_with(order, json!({ "idempotencyKey": order.to_string() }));
        shop.pay(order);
        shop.pay(-order);
        waiter.read();
    };
    // Migrating outdates whatever was compiled before it.
    (1..4).for_each(wait);
    let recompiled = &world.object("shop").disk.recompiled;
    recompiled.take();
    (4..7).for_each(wait);
    assert_eq!(recompiled.take(), [].into());
}

#[test]
fn one_that_is_lost_with_the_objects_memory_goes_when_its_lease_ends() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    shop.wait_for(1);
    shop.pay("another");
    world.spoil_next_turn("shop", Mishap::CrashAfterDisk);
    shop.pay(1);
    world.advance(CALLBACK_LEASE_MS);
    assert_eq!(world.received().len(), 1);
}

#[test]
fn a_retry_has_the_bytes_of_the_first_attempt() {
    let world = World::new(1);
    let shop = Shop::named(&world, "shop", json!({ "metadata": { "b": 1.50, "a": ["é"] } }));
    shop.wait_with(1, json!({ "context": { "z": 1 }, "tags": ["t"] }));
    world.on_callback(|_| Reaction::Status(503));
    shop.deliver(" {\"id\": \"evt_1\",\n \"order\": \"1\", \"n\": 1.10e2}\n");
    world.advance(MINUTE_MS);
    let attempts = world.received();
    assert!(attempts.len() > 1 && attempts.iter().all(|it| it.text == attempts[0].text));
}

#[test]
fn those_that_find_no_free_slot_count_no_attempt_until_they_go() {
    let world = World::new(1).with_var("WEBHOOK_CALLBACK_CONCURRENCY", 1);
    let shop = Shop::open(&world);
    let waiters: Vec<_> = (0..4).map(|order| shop.wait_for(order)).collect();
    world.on_callback(|_| Reaction::Slow { ms: 8 * SECOND_MS, status: 200 });
    (0..4).for_each(|order| drop(shop.pay(order)));
    world.advance(MINUTE_MS);
    let told: Vec<_> = world.received().iter().map(|it| text(&it.json()["waiterId"])).collect();
    assert_eq!(told, waiters.iter().map(|it| it.id.clone()).collect::<Vec<_>>());
    assert!(waiters.iter().all(|it| it.callback()["attempts"] == 1));
}

#[test]
fn a_burst_shares_senders_only_at_a_destination_that_is_quick() {
    for (ms, is_quick) in [(1, true), (200, false)] {
        let world = World::new(1);
        let shop = Shop::open(&world);
        world.on_callback(move |_| Reaction::Slow { ms, status: 200 });
        shop.wait_for("first");
        shop.pay("first");
        world.advance(SECOND_MS);
        (0..36).for_each(|_| drop(shop.wait_for("all")));
        let began = world.now();
        shop.pay("all");
        world.advance(SECOND_MS);
        let senders =
            world.platform.senders.borrow().keys().filter(|it| it.contains("app.")).count();
        assert_eq!(senders, if is_quick { 1 } else { 6 });
        assert!(world.received().iter().all(|call| call.at <= began + QUEUED_JOBS_MS));
    }
}

#[test]
fn a_slow_hand_over_does_not_make_a_quick_destination_seem_slow() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.on_callback(|_| Reaction::Slow { ms: 1, status: 200 });
    // Each call then waits longer for its object than a callback may be queued.
    world.platform.requests_per_second.set(Some(SECOND_MS / (2 * QUEUED_JOBS_MS)));
    for (order, waiters) in [("first", 2), ("all", 36)] {
        (0..waiters).for_each(|_| drop(shop.wait_for(order)));
        shop.pay(order);
        world.advance(SECOND_MS);
        assert_eq!(world.take_received().len(), waiters);
    }
    assert_eq!(world.platform.senders.borrow().keys().filter(|it| it.contains("app.")).count(), 1);
}
