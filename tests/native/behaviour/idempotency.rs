//! An idempotency key lasts until its TTL, or until its waiter is purged.

use hookwait::base::time::format_date;

use super::shop::*;

#[test]
fn a_key_lasts_exactly_its_ttl_which_a_repeat_does_not_extend() {
    for ttl in ["1h".to_owned(), format_date(START_MS + HOUR_MS)] {
        let world = World::new(1);
        let shop = Shop::open(&world);
        let keyed = |ttl: &str| json!({ "idempotencyKey": "pay-1", "idempotencyKeyTTL": ttl });
        let first = shop.wait_with(1, keyed(&ttl));
        world.advance(HOUR_MS - 1);
        let repeat = shop.create(1, keyed("30d")).ok();
        assert_eq!((&repeat["id"], &repeat["isCached"]), (&json!(first.id), &json!(true)));
        shop.create(2, keyed("30d")).assert_refused(422, "idempotency_key_reused");

        world.advance(1);
        let second = shop.wait_with(2, keyed("30d"));
        assert_ne!(second.id, first.id);
        assert_eq!(shop.wait_with(2, keyed("30d")).id, second.id);
        assert_eq!(first.status(), "waiting");
    }
}

#[test]
fn a_key_with_no_ttl_gives_the_settled_waiter_until_that_is_purged() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let keyed = json!({ "idempotencyKey": "pay-1" });
    let first = shop.wait_with(1, keyed.clone());
    shop.pay(1);
    world.advance(29 * DAY_MS);
    let repeat = shop.create(1, keyed.clone()).ok();
    assert_eq!([&repeat["id"], &repeat["status"]], [&first.id, "resumed"]);
    assert_eq!(world.received().len(), 1);

    world.advance(DAY_MS);
    let fresh = shop.create(1, keyed).ok();
    assert_eq!((&fresh["isCached"], &fresh["status"]), (&json!(false), &json!("waiting")));
    assert!(!first.is_kept());
}

#[test]
fn a_retried_create_finds_its_waiter_after_the_date_that_it_names_has_passed() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let fields = json!({ "idempotencyKey": "pay-1", "timeout": format_date(START_MS + HOUR_MS) });
    let waiter = shop.wait_with(1, fields.clone());
    miss_alarm(&world, "shop", HOUR_MS);
    let repeat = shop.create(1, fields).ok();
    assert_eq!([&repeat["id"], &repeat["status"]], [&waiter.id, "timed_out"]);
}

#[test]
fn a_retried_run_with_a_new_target_is_sent_the_event_that_it_missed() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    shop.wait_with(1, json!({ "idempotencyKey": "pay-1" }));
    shop.pay(1);
    world.advance(20 * DAY_MS);
    let retry = format!("{APP}/attempt-2");
    shop.wait_with(1, json!({ "idempotencyKey": "pay-1", "resume": { "url": retry } }));
    let [first, second] = &world.received()[..] else { panic!("two callbacks") };
    assert_eq!((&second.url, &second.text), (&retry, &first.text));
}
