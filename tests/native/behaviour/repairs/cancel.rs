//! Cancelling every live waiter that has a tag.

use super::support::*;

const CANCEL: (&str, &str) = ("POST", "/endpoints/shop/waiters/cancel");

fn cancel(world: &World, body: Value) -> u64 {
    sum(&pages(world, CANCEL, &body, || {}), "cancelled")
}

#[test]
fn it_cancels_only_live_waiters_and_groups_with_the_tag_and_tells_each_run_once() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let bad = json!({ "tags": ["bad"] });
    let [first, second, paid] = [1, 2, 3].map(|order| shop.wait_with(order, bad.clone()));
    let other = shop.wait_with(4, json!({ "tags": ["bad,good"] }));
    let group = group_of(&world, &[&other], with(bad, json!({ "rest": "keep" })));
    shop.pay(3);
    assert_eq!(cancel(&world, json!({ "tag": "bad", "dryRun": true })), 3);
    assert_eq!(first.status(), "waiting");

    assert_eq!([(); 2].map(|()| cancel(&world, json!({ "tag": "bad" }))), [3, 0]);
    let statuses = [&first, &second, &group, &paid, &other].map(Waiter::status);
    assert_eq!(statuses, ["cancelled", "cancelled", "cancelled", "resumed", "waiting"]);
    assert_eq!(received_at(&world, APP).len(), 3);
    assert_eq!(cancel(&world, json!({ "tag": "webhook:shop" })), 1);
}

#[test]
fn it_goes_in_pages_and_leaves_alone_what_is_created_or_overdue_meanwhile() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let overdue = shop.wait_with(0, json!({ "timeout": "1s" }));
    shop.wait_for(1);
    shop.copy_last_waiter(49, "NULL");
    miss_alarm(&world, "shop", 2 * SECOND_MS);
    shrink_slices(&world);
    let mut later = Vec::new();
    let body = json!({ "tag": "webhook:shop" });
    let pages = pages(&world, CANCEL, &body, || later.push(shop.wait_for("later")));
    assert_eq!((pages.len(), sum(&pages, "cancelled")), (3, 50));
    assert_eq!([overdue.status(), later[0].status()], ["timed_out", "waiting"]);
}

#[test]
fn it_needs_a_tag_and_an_endpoint() {
    let world = World::new(1);
    let waiter = Shop::open(&world).wait_for(1);
    for body in [json!({}), json!({ "tag": "" }), json!({ "tag": null })] {
        let reply = world.api(CANCEL.0, CANCEL.1, body);
        assert!(reply.status == 400 && reply.text.contains("tag"), "{}", reply.text);
    }
    let elsewhere = world.api("POST", "/endpoints/nowhere/waiters/cancel", json!({ "tag": "a" }));
    elsewhere.assert_refused(404, "webhook_endpoint_not_found");
    assert_eq!(waiter.status(), "waiting");
}
