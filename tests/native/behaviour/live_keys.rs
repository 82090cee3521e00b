//! A busy endpoint looks up few keys that no waiter has, and misses none that one has.

use std::cell::Cell;
use std::rc::Rc;

use super::shop::*;
use crate::world::Mishap;

/// Enough deliveries that the endpoint has read every live key.
fn make_busy(shop: &Shop, from: i64) {
    (from..from + 30).for_each(|n| drop(shop.pay(format!("other {n}"))));
}

#[test]
fn deliveries_that_match_nothing_seldom_read_the_waiters() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    (0..50).for_each(|order| drop(shop.wait_for(order)));
    make_busy(&shop, 0);
    let reads = Rc::new(Cell::new(0));
    let counted = Rc::clone(&reads);
    world.fail_sql("shop", move |statement| {
        counted.update(|count| count + usize::from(statement.contains("waiters_by_probe")));
        false
    });
    make_busy(&shop, 30);
    assert_eq!(reads.get(), 0);
}

#[test]
fn waiters_made_before_while_and_after_the_keys_are_read_are_all_found() {
    let world = World::new(1).with_var("WEBHOOK_INGEST_MAX_PER_SECOND", 10_000);
    let shop = Shop::open(&world);
    let mut orders = 0..0;
    let mut wait = |count| {
        (orders.end..orders.end + count).for_each(|order| drop(shop.wait_for(order)));
        orders.end += count;
    };
    // More than one slice of keys.
    wait(2_100);
    for other in 0..25 {
        shop.pay(format!("other {other}"));
        wait(4);
    }
    orders.clone().for_each(|order| drop(shop.pay(order)));
    assert_eq!(world.received().len(), orders.len());
}

#[test]
fn a_renamed_waiter_is_found_under_its_new_key() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = shop.wait_with("", json!({ "match": { "event.order_id": "1" } }));
    shop.wait_for(2);
    make_busy(&shop, 0);
    let rename = json!({ "rename": { "event.order_id": "event.order" } });
    world.api("POST", "/endpoints/shop/rematch", rename).ok();
    shop.pay(1);
    assert_eq!(waiter.status(), "resumed");
}

#[test]
fn a_waiter_whose_end_was_rolled_back_is_still_found() {
    let world = World::new(1);
    let shop = Shop::for_batches(&world, json!({}));
    let waiter = shop.wait_for(1);
    shop.send_batch([payment("first")]).ok();
    // The keys are read in the transaction that has ended the waiter, and that then fails.
    let others = (0..30).map(|n| payment(format!("other {n}")));
    world.spoil_next_turn("shop", Mishap::CommitFails(0));
    shop.send_batch([payment(1)].into_iter().chain(others)).assert_refused(503, "unavailable");
    shop.send_batch([payment(1)]).ok();
    assert_eq!(waiter.status(), "resumed");
}
