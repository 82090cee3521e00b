//! A provider's batch: taken in slices, matched without testing every filter against every element,
//! and stored with one copy of what its elements share.

use std::cell::Cell;
use std::rc::Rc;

use super::shop::*;
use crate::world::Mishap;

/// Several slices' worth.
const ELEMENTS: i64 = 1_500;

fn elements(count: i64) -> impl Iterator<Item = Value> {
    (1..=count).map(|n| json!({ "order": "any", "payment": n, "state": "paid" }))
}

/// Counts the object's statements that start with this text.
fn count_statements(world: &World, start: &'static str) -> Rc<Cell<usize>> {
    let count = Rc::new(Cell::new(0));
    let counted = Rc::clone(&count);
    world.fail_sql("shop", move |statement| {
        counted.update(|count| count + usize::from(statement.starts_with(start)));
        false
    });
    count
}

fn for_payment(n: i64) -> Value {
    json!({ "filter": format!("event.payment == {n}"), "resume": null })
}

fn payment_of(waiter: &Waiter) -> Value {
    waiter.read()["result"]["output"]["event"]["payment"].take()
}

#[test]
fn waiters_that_share_a_match_are_read_once_for_a_whole_batch() {
    let world = World::new(1);
    let shop = Shop::for_batches(&world, json!({}));
    let waiters: Vec<_> = (0..600)
        .map(|payment| {
            shop.wait_with("any", json!({ "filter": format!("event.payment == {payment}") }))
        })
        .collect();
    let reads = count_statements(&world, "SELECT seq, filter");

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

#[test]
fn an_ordinary_delivery_is_answered_in_the_turn_that_it_came_in() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = shop.wait_for(1);
    let extra_rows = count_statements(&world, "INSERT INTO fan_outs");
    shop.deliver(padded_payment(1, 5 * MIB));
    assert_eq!((world.now(), extra_rows.get(), shop.rows("batches")), (START_MS, 0, 0));
    assert_eq!(waiter.status(), "resumed");
}

/// Slices are a millisecond apart, so the time that a batch takes counts them.
fn slices_for(waiters: i64, filter: &str) -> i64 {
    let world = World::new(1);
    let shop = Shop::for_batches(&world, json!({}));
    shop.wait_with("any", for_payment(0));
    shop.copy_last_waiter(waiters, filter);
    shop.send_batch(elements(waiters)).ok();
    assert_eq!(shop.stats()["liveWaiters"], 1, "{filter}");
    world.now() - START_MS + 1
}

#[test]
fn a_batch_against_as_many_filters_that_require_a_value_takes_linear_work() {
    let long = format!("event.state != ''{}''", "x".repeat(170));
    for filter in [
        format!("'{long} && event.state == ''paid'' && event.payment == ' || n"),
        "'event.payment in [' || n || '.0, -1] || event.refund == ' || n".to_owned(),
    ] {
        let (small, large) = (slices_for(400, &filter), slices_for(1_600, &filter));
        assert!(small > 1 && large <= 5 * small, "{filter}: {small} slices, then {large}");
    }
}

#[test]
fn filters_that_require_no_value_are_all_tested_in_more_slices() {
    let slices = slices_for(600, "'event.payment >= ' || n");
    assert!(slices > slices_for(600, "'event.payment == ' || n"));
}

#[test]
fn a_bystander_is_answered_between_the_slices_of_two_batches_which_take_turns() {
    let world = World::new(1);
    let shop = Shop::for_batches(&world, json!({}));
    let others = (0..ELEMENTS).map(|n| json!({ "other": n }));
    let first = shop.begin(shop.batch_request(elements(ELEMENTS)));
    let one_slice = shop.rows("deliveries");
    let second = shop.begin(shop.batch_request(others));
    assert!(one_slice < ELEMENTS / 2 && shop.rows("deliveries") < one_slice * 5 / 4);
    for order in 0..3 {
        let (stored, sent_at) = (shop.rows("deliveries"), world.now());
        let waiter = shop.wait_for(order);
        shop.send_batch([payment(order)]).ok();
        assert_eq!((waiter.status().as_str(), world.now()), ("resumed", sent_at));
        world.advance(1);
        assert!((2..one_slice * 5 / 4).contains(&(shop.rows("deliveries") - stored)));
    }
    world.finish(first).ok();
    world.finish(second).ok();
    assert_eq!(shop.rows("deliveries"), 2 * ELEMENTS + 3);
}

#[test]
fn later_elements_meet_the_waiters_as_they_are_by_then() {
    let world = World::new(1);
    let shop = Shop::for_batches(&world, json!({}));
    let wait = |fields| shop.wait_with("any", with(for_payment(ELEMENTS), fields));
    let (cancelled, attached) = (wait(json!({})), wait(json!({})));
    let expired = wait(json!({ "timeout": "1s" }));
    world.advance(SECOND_MS - 1);
    let batch = shop.begin(shop.batch_request(elements(ELEMENTS)));
    cancelled.cancel();
    attached.post("wait", json!({ "resume": { "url": APP } })).ok();
    let (created, too_late) = (wait(json!({})), wait(for_payment(1)));
    world.finish(batch).ok();
    let statuses = [cancelled, expired, too_late].map(|it| it.status());
    assert_eq!(statuses, ["cancelled", "timed_out", "waiting"]);
    assert_eq!([payment_of(&attached), payment_of(&created)], [ELEMENTS, ELEMENTS]);
    assert_eq!(world.received().len(), 1);
}

#[test]
fn a_batch_that_is_cut_short_is_not_answered_until_its_retry_has_stored_the_rest() {
    let mishaps =
        [Mishap::CrashBeforeDisk, Mishap::CommitFails(0), Mishap::CommitFailsYetPersists(0)];
    let windows = ["0s", "7d", "7d"];
    for (mishap, window) in mishaps.into_iter().zip(windows) {
        let world = World::new(1);
        let shop = Shop::for_batches(&world, json!({ "dedupeWindow": window }));
        shop.wait_with("any", for_payment(0));
        shop.copy_last_waiter(ELEMENTS / 10, "'event.payment == ' || (n * 10)");
        let batch = shop.begin(shop.batch_request(elements(ELEMENTS)));
        let object = world.object("shop");
        world.fail_sql("shop", {
            let (object, is_armed) = (Rc::downgrade(&object), Cell::new(true));
            move |statement| {
                if statement.starts_with("UPDATE batches") && is_armed.take() {
                    let object = object.upgrade().unwrap();
                    match mishap {
                        Mishap::CrashBeforeDisk => object.next_mishap.set(Some(mishap)),
                        _ => object.disk.mishap.set(Some(mishap)),
                    }
                }
                false
            }
        });
        let reply = world.finish(batch);
        // The edge itself repeats a message whose object crashed.
        if mishap != Mishap::CrashBeforeDisk {
            reply.assert_refused(503, "unavailable");
            shop.send_batch(elements(ELEMENTS)).ok();
        }
        assert_eq!(shop.rows("deliveries"), ELEMENTS, "{mishap:?}");
        assert_eq!(shop.stats()["liveWaiters"], 1, "{mishap:?}");
    }
}

#[test]
fn a_batch_is_verified_again_if_the_endpoint_changes_between_its_slices() {
    let world = World::new(1);
    let shop = Shop::for_batches(&world, json!({ "dedupeWindow": "0s" }));
    let batch = shop.begin(shop.batch_request(elements(ELEMENTS)));
    Shop::for_batches(&world, json!({ "dedupeWindow": "0s", "tenantId": "new" }));
    world.finish(batch).ok();
    assert_eq!(shop.rows("deliveries"), ELEMENTS);

    let batch = shop.begin(shop.batch_request(elements(ELEMENTS)));
    let stored = shop.rows("deliveries");
    world.api("PUT", "/endpoints/shop/secret", json!({ "secret": "whsec_new" })).ok();
    world.finish(batch).assert_refused(400, "signature_mismatch");
    assert_eq!(shop.rows("deliveries"), stored);
}

#[test]
fn what_the_elements_share_is_stored_once_however_large() {
    let world = World::new(1);
    let shop = Shop::for_batches(&world, json!({ "metadata": { "note": "m".repeat(4_000) } }));
    let waiter = shop.wait_with("any", for_payment(ELEMENTS));
    let header = "h".repeat(60 * KIB);
    world.send(shop.batch_request(elements(ELEMENTS)).with_header("x-note", &header)).ok();
    assert!(world.object("shop").disk.used_bytes() < ELEMENTS * 500);
    let output = waiter.read()["result"]["output"].take();
    assert_eq!(output["headers"]["x-note"], header);
    assert_eq!(output["endpoint"]["metadata"]["note"], "m".repeat(4_000));
}

#[test]
fn what_the_elements_share_goes_with_the_last_of_them() {
    let world = World::new(1);
    let shop = Shop::for_batches(&world, json!({ "subscribers": [{ "id": "a", "url": APP }] }));
    let send = |count| world.send(shop.batch_request(elements(count)).with_header("x-name", "Ada"));
    send(2).ok();
    let ids = each(&world.get("/deliveries").ok()["data"], "id");
    let replay = world.api("POST", &format!("/deliveries/{}/replay", ids[1]), Value::Null).ok();
    world.api("DELETE", &format!("/deliveries/{}", ids[0]), Value::Null).ok();
    for id in [&ids[1], &text(&replay["deliveryId"])] {
        let kept = world.get(&format!("/deliveries/{id}")).ok();
        assert_eq!([&kept["headers"]["x-name"], &kept["targets"][0]["id"]], ["Ada", "a"]);
    }
    world.api("DELETE", &format!("/deliveries/{}", ids[1]), Value::Null).ok();
    assert!(!shop.stores("Ada"));

    send(5).ok();
    world.advance(100 * DAY_MS);
    assert!(!shop.stores("Ada"));
}

#[test]
fn the_storage_limit_holds_within_a_batch() {
    let world = World::new(1).with_var("WEBHOOK_STORAGE_LIMIT", 500_000);
    world.on_callback(|_| Reaction::Status(503));
    let shop = Shop::for_batches(&world, json!({ "subscribers": [{ "id": "a", "url": APP }] }));
    shop.send_batch(elements(ELEMENTS)).assert_refused(503, "storage_full");
    assert!(world.object("shop").disk.used_bytes() <= 500_000);
}

#[test]
fn large_requests_past_what_an_endpoint_holds_at_once_are_told_to_come_again() {
    let world = World::new(1);
    let shop = Shop::for_batches(&world, json!({}));
    let first = shop.begin(shop.batch_request(elements(ELEMENTS)));
    // One isolate's edge would hold them back itself.
    let large = [1, 2, 3, 4, 5, 6, 7].map(|isolate| {
        world.start(Request { isolate, ..shop.signed_batch(&padded_payment(isolate, 5 * MIB)) })
    });
    let statuses = large.map(|it| world.finish(it).status);
    assert_eq!(statuses, [200, 200, 200, 200, 200, 200, 429]);
    world.finish(first).ok();
}
