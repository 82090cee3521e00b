//! Targets' URLs are credentials: they are stored sealed, and only sending them needs a key.

use super::shop::*;
use crate::world::MASTER_KEY;

const SECRET_URL: &str = "https://app.example.com/hook/t0ken?k=t0ken";
const OTHER_KEY: &str = "another-master-key-0123456789abcdef0123456789";

fn called(world: &World) -> Vec<String> {
    world.take_received().into_iter().map(|call| call.url).collect()
}

fn with_targets() -> Value {
    json!({ "resume": { "url": SECRET_URL }, "subscribers": [{ "id": "s", "url": SECRET_URL }] })
}

#[test]
fn no_url_is_stored_plain_and_each_is_called_whole() {
    let world = World::new(1);
    let shop = Shop::named(&world, "shop", with_targets());
    let target = json!({ "resume": { "url": SECRET_URL } });
    shop.wait_with(1, json!({ "resume": null }));
    shop.wait_with(1, target.clone()).post("wait", target.clone()).ok();
    let late = shop.wait_for(1);
    shop.pay(1);
    late.post("wait", target).ok();

    assert_eq!(called(&world).iter().filter(|url| *url == SECRET_URL).count(), 4);
    assert_eq!([shop.stores("t0ken"), shop.stores("https://app.example.com")], [false, true]);
}

#[test]
fn the_same_definition_again_changes_nothing() {
    let world = World::new(1);
    let stored = || column(&world.db("shop"), "SELECT json FROM documents");
    Shop::named(&world, "shop", with_targets());
    let before = stored();
    world.advance(SECOND_MS);
    Shop::named(&world, "shop", with_targets());
    assert_eq!(stored(), before);
}

#[test]
fn without_the_master_key_waiters_time_out_and_their_callbacks_wait_for_it() {
    for wrong in ["", OTHER_KEY] {
        let world = World::new(1);
        let shop = Shop::open(&world);
        let waiter = shop.wait_with(1, json!({ "timeout": "1m" }));
        world.set_var("HOOKWAIT_MASTER_KEY", wrong);
        world.advance(2 * MINUTE_MS);
        assert_eq!(shop.stats()["callbacks"]["pending"], 1);
        assert!(text(&waiter.callback()["lastError"]).contains("HOOKWAIT_MASTER_KEY"));
        shop.create(2, json!({})).assert_refused(503, "not_configured");
        assert!(called(&world).is_empty());

        world.set_var("HOOKWAIT_MASTER_KEY", MASTER_KEY);
        world.advance(HOUR_MS);
        assert_eq!(called(&world), [APP]);
    }
}

#[test]
fn what_a_deleted_endpoint_owes_is_sent_after_it_is_created_again() {
    let world = World::new(1);
    world.on_callback(|_| Reaction::Status(503));
    let waiter = Shop::open(&world).wait_for(1);
    world.api("DELETE", "/endpoints/shop", Value::Null).ok();
    Shop::open(&world).wait_for(2);
    world.on_callback(|_| Reaction::Status(200));
    world.advance(MINUTE_MS);
    assert_eq!(waiter.callback()["status"], "accepted");
}

#[test]
fn after_the_master_key_is_lost_setting_the_secret_serves_new_waiters() {
    let world = World::new(1);
    let shop = Shop::named(&world, "shop", json!({ "resume": { "url": SECRET_URL } }));
    let (attached_again, left) = (shop.wait_for(1), shop.wait_for(2));
    world.set_var("HOOKWAIT_MASTER_KEY", OTHER_KEY);
    let set = |overlap: i64| {
        let body = json!({ "secret": STRIPE_SECRET, "previousSecretTtlSeconds": overlap });
        world.api("PUT", "/endpoints/shop/secret", body)
    };
    set(60).assert_refused(400, "invalid_request");
    set(0).ok();

    shop.wait_for(1);
    attached_again.post("wait", json!({ "resume": { "url": APP } })).ok();
    let on_default = || shop.create(1, json!({ "resume": null }));
    on_default().assert_refused(503, "not_configured");
    Shop::named(&world, "shop", json!({ "resume": { "url": SECRET_URL } }));
    on_default().ok();
    shop.pay(1);
    world.advance(MINUTE_MS);
    let mut urls = called(&world);
    urls.sort();
    assert_eq!(urls, [SECRET_URL, APP, APP]);

    // The key turns up after all.
    world.set_var("HOOKWAIT_MASTER_KEY_PREVIOUS", MASTER_KEY);
    left.post("wait", json!({ "resume": { "url": APP } })).ok();
    shop.pay(2);
    world.advance(HOUR_MS);
    assert_eq!(each(&left.read()["callbacks"], "status"), ["accepted"]);
}

#[test]
fn an_endpoint_with_no_secret_serves_new_waiters_under_any_master_key() {
    let world = World::new(1);
    let jobs = Shop::named(&world, "jobs", json!({ "source": "unsigned", "secret": null }));
    jobs.wait_with(1, json!({ "match": null }));
    world.set_var("HOOKWAIT_MASTER_KEY", OTHER_KEY);
    jobs.wait_with(2, json!({ "match": null })).cancel();
    assert_eq!(called(&world), [APP]);
}
