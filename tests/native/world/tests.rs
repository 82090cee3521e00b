//! The stand-in itself: other tests mean little unless it is as strict as production.

use hookwait::base::sql::Param;
use serde_json::{Value, json};

use super::disk::Disk;
use super::invocation::Budget;
use super::{Mishap, Reaction, STRIPE_SECRET, World};

/// The endpoint's URL, and the path of a waiter on it.
fn waiting(world: &World) -> (String, String) {
    let definition = json!({ "source": "stripe", "secret": STRIPE_SECRET });
    let endpoint = world.api("PUT", "/endpoints/shop", definition).ok();
    let resume = json!({ "url": "https://app.example.com/resume" });
    let waiter = json!({ "match": { "event.order": 1 }, "timeout": "1h", "resume": resume });
    let waiter = world.api("POST", "/endpoints/shop/waiters", waiter).ok();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    (text(&endpoint["url"]), format!("/waiters/{}", text(&waiter["id"])))
}

#[test]
fn a_callback_is_tried_at_once_and_retried_in_virtual_time() {
    let world = World::new(1);
    let (url, waiter) = waiting(&world);
    world.on_callback(|_| Reaction::Status(500));
    world.deliver(&url, json!({ "id": "evt_1", "order": 1 })).ok();
    assert_eq!(world.received().len(), 1);

    world.on_callback(|_| Reaction::Status(200));
    world.advance(2_000);
    assert_eq!(world.received()[1].json()["output"]["event"]["id"], "evt_1");
    assert_eq!(world.get(&waiter).ok()["callbacks"][0]["status"], "accepted");
}

#[test]
fn a_turn_that_misses_the_disk_is_lost_with_its_output() {
    let world = World::new(1);
    let (_, waiter) = waiting(&world);
    world.spoil_next_turn("shop", Mishap::CrashBeforeDisk);
    let _cancel = world.start(super::Request::api("POST", &format!("{waiter}/cancel"), &json!({})));
    world.advance(0);
    assert_eq!(world.get(&waiter).ok()["status"], "waiting");
    assert!(world.received().is_empty());
}

#[test]
fn an_alarm_whose_handler_keeps_failing_is_dropped_after_six_retries() {
    let world = World::new(1);
    waiting(&world);
    let shop = world.object("shop");
    shop.alarm.refuses_writes.set(true);
    world.advance(2 * 3_600_000);
    assert_eq!((shop.alarm.runs.get(), world.alarm("shop")), (7, None));
}

#[test]
fn an_object_that_is_held_back_keeps_its_settings_until_the_deploy_is_finished() {
    let world = World::new(1).with_var("WEBHOOK_WAITER_MAX_PER_ENDPOINT", 1);
    waiting(&world);
    world.hold_back_object("shop");
    world.hold_back_at_0_1_0("shop");
    world.set_var("WEBHOOK_WAITER_MAX_PER_ENDPOINT", 2);
    let create = || world.api("POST", "/endpoints/shop/waiters", json!({}));
    assert_eq!(create().body["reason"], "endpoint_limit");
    world.finish_deploy();
    create().ok();
}

#[test]
#[should_panic(expected = "only 6 fetches awaiting headers")]
fn a_seventh_fetch_fails_the_test() {
    let budget = Budget::default();
    let _held: Vec<_> = (0..7).map(|_| budget.fetch_object()).collect();
}

#[test]
#[should_panic(expected = "too big")]
fn a_blob_over_two_megabytes_fails_the_test() {
    let sql = Disk::new().sql();
    let blob = vec![0; 2_000_001];
    sql.transaction(&mut || sql.query("SELECT ?", &[Param::Blob(&blob)]).is_ok()).unwrap();
}
