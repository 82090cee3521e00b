//! A provider's batch against many waiters that only their filters tell apart.

use std::cell::Cell;
use std::rc::Rc;

use super::shop::*;

#[test]
fn waiters_that_share_a_match_are_read_once_for_a_whole_batch() {
    let world = World::new(1);
    let shop = Shop::for_batches(&world, json!({}));
    let waiters: Vec<_> = (0..600)
        .map(|payment| {
            shop.wait_with("any", json!({ "filter": format!("event.payment == {payment}") }))
        })
        .collect();
    let reads = Rc::new(Cell::new(0));
    let counted = Rc::clone(&reads);
    world.fail_sql("shop", move |statement| {
        counted.update(|reads| reads + usize::from(statement.starts_with("SELECT seq, filter")));
        false
    });

    let paid = [599, 3, 3, 700, 501];
    let elements = paid
        .iter()
        .enumerate()
        .map(|(n, payment)| json!({ "n": n, "order": "any", "payment": payment }));
    shop.send_batch(elements).ok();

    assert_eq!(reads.get(), 2, "600 waiters are two pages");
    for (payment, n) in [(599, 0), (3, 1), (501, 4)] {
        assert_eq!(waiters[payment].read()["result"]["output"]["event"]["n"], n);
    }
    assert_eq!(shop.stats()["liveWaiters"], 597);
    assert_eq!(world.received().len(), 3);
}
