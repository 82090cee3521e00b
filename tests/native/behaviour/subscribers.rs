//! A subscriber's callbacks follow it: to a corrected URL, or to their end when it is removed.

use hookwait::base::limits::SLICE_ROWS;

use super::copies::owe;
use super::shop::*;

const OTHER_ORIGIN: &str = "https://ledger.example.com/hook";
const OTHER_PATH: &str = "https://app.example.com/corrected";

fn subscribe(world: &World, url: Option<&str>) {
    let subscribers: Vec<_> = url.iter().map(|url| json!({ "id": "ledger", "url": url })).collect();
    Shop::named(world, "shop", json!({ "subscribers": subscribers }));
}

fn statuses(world: &World) -> Vec<String> {
    each(&world.get("/callbacks").ok()["data"], "status")
}

fn urls(world: &World) -> Vec<String> {
    world.take_received().into_iter().map(|call| call.url).collect()
}

/// The old URL gets `reaction`, and any other accepts.
fn old_url_answers(world: &World, reaction: Reaction) {
    world.on_callback(
        move |got| if got.url == APP { reaction.clone() } else { Reaction::Status(200) },
    );
}

/// More than a slice of callbacks, which are all due.
fn owe_many(world: &World) -> (Shop<'_>, usize) {
    let (shop, count) = (Shop::with_subscriber(world), 2 * SLICE_ROWS + 50);
    owe(&shop, count);
    world.db("shop").execute_batch("UPDATE callbacks SET due_at = 0").unwrap();
    old_url_answers(world, Reaction::Status(503));
    (shop, count)
}

#[test]
fn a_corrected_url_gets_the_pending_callback_at_once_with_its_id_and_body() {
    for url in [OTHER_ORIGIN, OTHER_PATH] {
        let world = World::new(1);
        old_url_answers(&world, Reaction::RetryAfter(503, "86400".into()));
        Shop::with_subscriber(&world).pay(1);
        world.advance(MINUTE_MS);
        subscribe(&world, Some(url));
        world.advance(SECOND_MS);
        let [first, second] = world.received().try_into().unwrap();
        assert_eq!(
            (second.id(), &second.text, second.url.as_str()),
            (first.id(), &first.text, url)
        );
        let listed = world.get(&format!("/callbacks?destination={url}")).ok();
        assert_eq!(each(&listed["data"], "status"), ["accepted"]);
    }
}

#[test]
fn what_the_old_url_answers_to_a_call_in_flight_counts_for_nothing() {
    let world = World::new(1);
    world.on_callback(|got| match got.url == APP {
        true => Reaction::Slow { ms: 100, status: 410 },
        false => Reaction::Slow { ms: 200, status: 200 },
    });
    Shop::with_subscriber(&world).pay(1);
    subscribe(&world, Some(OTHER_ORIGIN));
    world.advance(SECOND_MS);
    assert_eq!(urls(&world), [APP, OTHER_ORIGIN]);
    assert_eq!(statuses(&world), ["accepted"]);
}

#[test]
fn a_failed_callback_stays_failed_and_is_redelivered_to_the_corrected_url() {
    let world = World::new(1);
    old_url_answers(&world, Reaction::Status(410));
    Shop::with_subscriber(&world).pay(1);
    world.advance(SECOND_MS);
    subscribe(&world, Some(OTHER_ORIGIN));
    world.advance(HOUR_MS);
    assert_eq!(statuses(&world), ["failed"]);
    world.api("POST", "/callbacks/redeliver", Value::Null).ok();
    world.advance(SECOND_MS);
    assert_eq!(urls(&world), [APP, OTHER_ORIGIN]);
}

#[test]
fn none_of_a_large_backlog_goes_to_the_old_url_even_if_the_endpoint_is_then_deleted() {
    for is_deleted in [false, true] {
        let world = World::new(1);
        let (_shop, count) = owe_many(&world);
        subscribe(&world, Some(OTHER_PATH));
        if is_deleted {
            world.api("DELETE", "/endpoints/shop", Value::Null).ok();
        }
        world.advance(MINUTE_MS);
        assert_eq!(urls(&world), vec![OTHER_PATH; count]);
    }
}

#[test]
fn removing_a_subscriber_ends_its_backlog_though_a_namesake_joins_at_once() {
    let world = World::new(1);
    let (shop, count) = owe_many(&world);
    subscribe(&world, None);
    subscribe(&world, Some(OTHER_PATH));
    world.crash("shop");
    shop.pay("new");
    world.advance(HOUR_MS);
    assert_eq!(urls(&world), [OTHER_PATH]);
    let counts = json!({ "pending": 0, "failed": 0, "cancelled": count, "oldestPendingAt": null });
    assert_eq!(shop.stats()["callbacks"], counts);
}

#[test]
fn a_removed_subscribers_delivery_says_so_and_can_be_erased_and_waiters_are_untouched() {
    let world = World::new(1);
    old_url_answers(&world, Reaction::Status(503));
    let shop = Shop::with_subscriber(&world);
    let path = format!("/deliveries/{}", shop.pay(1));
    let waiter = shop.wait_for(2);
    waiter.cancel();
    subscribe(&world, None);
    let delivery = world.get(&path).ok();
    assert_eq!(delivery["status"], "failed");
    assert_eq!(delivery["error"], "ledger: Cancelled, since its subscriber was removed");
    world.api("DELETE", &path, Value::Null).ok();
    assert_eq!(waiter.callback()["status"], "pending");
}

#[test]
fn what_a_deleted_endpoint_owes_still_goes_and_never_to_its_successors_subscriber() {
    let world = World::new(1);
    world.on_callback(|_| Reaction::RetryAfter(503, "600".into()));
    Shop::with_subscriber(&world).pay(1);
    world.advance(SECOND_MS);
    world.api("DELETE", "/endpoints/shop", Value::Null).ok();
    subscribe(&world, Some(OTHER_PATH));
    subscribe(&world, Some(OTHER_ORIGIN));
    world.on_callback(|_| Reaction::Status(200));
    world.advance(HOUR_MS);
    assert_eq!(urls(&world), [APP, APP]);
}
