//! One delivery with more waiters than a slice takes. From its commit, they are as good as resumed.

use super::shop::*;

/// Several slices' worth.
const CROWD: i64 = 4_000;

/// A crowd that waits for the order "all", and `last`, which a fan-out reaches after it.
fn crowded<'a, const N: usize>(world: &'a World, last: [Value; N]) -> (Shop<'a>, [Waiter<'a>; N]) {
    let shop = Shop::open(world);
    shop.wait_with("all", json!({ "resume": null }));
    shop.copy_last_waiter(CROWD - 1, "NULL");
    let last = last.map(|fields| shop.wait_with("all", fields));
    (shop, last)
}

/// Through an isolate of its own, so that no other request waits to share its call.
fn request(shop: &Shop, id: &str) -> Request {
    let event = json!({ "id": id, "order": "all" }).to_string();
    Request::stripe(&shop.url, STRIPE_SECRET, &event, shop.world.now()).through_isolate(id.len())
}

fn resumed(shop: &Shop) -> i64 {
    shop.rows("waiters WHERE status = 'resumed'")
}

fn matched(world: &World, delivery: &Value) -> Value {
    let mut delivery = world.get(&format!("/deliveries/{}", text(delivery))).ok();
    delivery["targets"][0]["waiters"]["matched"].take()
}

/// The first slice commits, and then the object and the request are gone.
fn begin_and_crash(shop: &Shop, id: &str) {
    let pending = shop.begin(request(shop, id));
    let object = shop.world.object("shop");
    shop.world.lose_alarm("shop");
    object.is_unreachable.set(true);
    object.crash();
    shop.world.finish(pending).assert_refused(503, "unavailable");
    object.is_unreachable.set(false);
    assert!(resumed(shop) < CROWD / 2);
}

#[test]
fn a_bystander_is_served_during_a_fan_out_and_its_provider_at_the_end() {
    let world = World::new(1);
    let (shop, []) = crowded(&world, []);
    let pending = shop.begin(request(&shop, "first"));
    let so_far = resumed(&shop);
    assert!(so_far < CROWD / 2);
    shop.wait_for("other");
    shop.pay("other");
    assert_eq!(resumed(&shop), so_far + 1);

    let id = world.finish(pending).ok()["deliveryId"].take();
    assert_eq!((resumed(&shop), shop.rows("fan_outs")), (CROWD + 1, 0));
    assert_eq!(matched(&world, &id), CROWD);
    assert_eq!(world.object("shop").alarm.runs.get(), 0);
}

#[test]
fn a_later_delivery_takes_only_the_waiters_that_the_first_does_not() {
    let world = World::new(1);
    let (shop, [last, picky]) =
        crowded(&world, [json!({}), json!({ "filter": "event.id == 'second'" })]);
    let first = shop.begin(request(&shop, "first"));
    let newer = shop.wait_for("all");
    let second = world.send(request(&shop, "second")).ok()["deliveryId"].take();
    let first = world.finish(first).ok()["deliveryId"].take();
    let takers = [last, picky, newer].map(|it| it.read()["deliveryId"].take());
    assert_eq!(takers, [first, second.clone(), second]);
}

#[test]
fn a_waiter_that_has_yet_to_be_reached_reads_as_resumed_and_cannot_be_cancelled() {
    let world = World::new(1);
    let picky = json!({ "filter": "event.id == 'other'" });
    let (shop, [read, cancelled, picky]) = crowded(&world, [json!({}), json!({}), picky]);
    let pending = shop.begin(request(&shop, "first"));
    assert_eq!(read.status(), "resumed");
    cancelled.cancel();
    picky.cancel();
    assert_eq!([cancelled.status(), picky.status()], ["resumed", "cancelled"]);
    let id = world.finish(pending).ok()["deliveryId"].take();
    assert_eq!(matched(&world, &id), CROWD + 2);
    assert_eq!(world.received().len(), 3);
}

#[test]
fn after_a_crash_the_alarm_finishes_it_and_no_waiter_that_it_matches_times_out() {
    let world = World::new(1);
    let soon = |filter| json!({ "timeout": "1s", "filter": filter });
    let (shop, _) = crowded(&world, [soon("event.id == 'first'"), soon("event.id == 'other'")]);
    begin_and_crash(&shop, "first");
    world.advance(MINUTE_MS);
    shop.wait_for("all");
    world.advance(SECOND_MS);
    assert_eq!(resumed(&shop), CROWD + 1);
    let mut told: Vec<_> = world.received().iter().map(|it| text(&it.json()["type"])).collect();
    told.sort();
    assert_eq!(told, ["waiter.resumed", "waiter.timed_out"]);
}

#[test]
fn timeouts_and_a_deletion_do_not_spin_the_alarm_while_they_wait_for_a_fan_out_that_fails() {
    let world = World::new(1);
    let (shop, []) = crowded(&world, []);
    let other = shop.wait_with("other", json!({ "timeout": "1s" }));
    begin_and_crash(&shop, "first");
    world.fail_sql("shop", |statement| statement.contains("INDEXED BY waiters_by_probe"));
    world.api("DELETE", "/endpoints/shop", Value::Null).ok();
    world.advance(10 * SECOND_MS);
    assert!(world.object("shop").alarm.runs.get() < 10);
    world.fail_sql("shop", |_| false);
    world.advance(10 * SECOND_MS);
    assert_eq!((resumed(&shop), other.status().as_str()), (CROWD, "timed_out"));
}

#[test]
fn the_first_slice_sets_the_alarm_that_finishes_it() {
    let world = World::new(1);
    let (shop, []) = crowded(&world, []);
    let _lost = shop.begin(request(&shop, "first"));
    world.object("shop").is_unreachable.set(true);
    world.crash("shop");
    world.advance(2 * SECOND_MS);
    assert_eq!(resumed(&shop), CROWD);
}

#[test]
fn a_copy_of_a_half_matched_delivery_is_answered_once_it_is_finished() {
    let world = World::new(1);
    let (shop, []) = crowded(&world, []);
    begin_and_crash(&shop, "first");
    world.send(request(&shop, "first")).ok();
    assert_eq!((resumed(&shop), shop.rows("deliveries")), (CROWD, 1));
}

#[test]
fn neither_deleting_the_endpoint_nor_erasing_the_delivery_overtakes_it() {
    let world = World::new(1);
    let (shop, []) = crowded(&world, []);
    let pending = shop.begin(request(&shop, "first"));
    let id = each(&world.get("/deliveries").ok()["data"], "id").remove(0);
    world
        .api("DELETE", &format!("/deliveries/{id}"), Value::Null)
        .assert_refused(422, "still_needed");
    world.api("DELETE", "/endpoints/shop", Value::Null).ok();
    world.finish(pending).ok();
    assert_eq!(resumed(&shop), CROWD);
}

#[test]
fn a_delivery_that_is_still_searching_is_not_stored_and_meets_a_waiter_made_meanwhile() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    shop.wait_with("all", json!({ "filter": "event.id == 'other'" }));
    shop.copy_last_waiter(2 * CROWD, "filter");
    let mut pending = world.start(request(&shop, "first"));
    world.advance(0);
    assert!(pending.reply().is_none() && shop.rows("deliveries") == 0);
    let waiter = shop.wait_with("", json!({ "match": { "event.id": "first" } }));
    assert_eq!(world.finish(pending).ok()["deliveryId"], waiter.read()["deliveryId"]);
}

#[test]
fn batched_callbacks_are_filled_across_slices() {
    let world = batching_world();
    let shop = Shop::open(&world);
    shop.wait_with("all", json!({ "resume": { "orchestrator": "batched" } }));
    shop.copy_last_waiter(2_499, "NULL");
    world.finish(shop.begin(request(&shop, "first"))).ok();
    assert_eq!((resumed(&shop), shop.rows("callbacks")), (2_500, 5));
}
