//! 0.1.0 stored targets' URLs plain. They are sealed in the background, and work meanwhile.

use super::fixture::Fixture;
use crate::behaviour::shop::*;
use crate::world::MASTER_KEY;

fn shop(world: &World) -> Shop<'_> {
    Shop { world, id: "shop".into(), url: String::new() }
}

#[test]
fn all_are_sealed_with_the_copies_that_are_made_meanwhile() {
    let world = Fixture::of_first_release().open();
    let shop = shop(&world);
    // Far enough from the others to be left for a later slice.
    let far = "INSERT INTO waiters (seq, nonce, status, created_at, expires_at, targets, details)
               SELECT 1200, nonce, status, created_at, created_at + 1004, targets, details
               FROM waiters WHERE seq = 2;
               UPDATE documents SET json = json_set(json, '$.lastWaiter', 1200,
                   '$.waiting', json ->> 'waiting' + 1) WHERE name = 'counters'";
    world.db("shop").execute_batch(far).unwrap();
    assert!(shop.stores(APP));
    shop.wait_with(9, json!({ "resume": null })).cancel();
    world.advance(MINUTE_MS);
    assert_eq!((shop.stores(APP), shop.rows("backfills")), (false, 0));
    assert!(world.received().iter().any(|call| call.json()["type"] == "waiter.timed_out"));
}

#[test]
fn the_same_url_is_the_same_target_before_and_after() {
    let fixture = Fixture::of_first_release();
    let world = fixture.open();
    let path = text(&fixture.notes("resumable").next().unwrap()["path"]);
    for _ in 0..2 {
        let waiter =
            world.api("POST", &format!("{path}/wait"), json!({ "resume": { "url": APP } }));
        assert_eq!(each(&waiter.ok()["callbacks"], "destination"), ["https://app.example.com"]);
        world.advance(MINUTE_MS);
    }
}

#[test]
fn sealing_waits_for_the_master_key_and_holds_up_nothing() {
    let world = Fixture::of_first_release().open();
    let shop = shop(&world);
    world.set_var("HOOKWAIT_MASTER_KEY", "a-mistaken-master-key-0123456789abcdef");
    shop.stats();
    world.advance(MINUTE_MS);
    assert_eq!((shop.stores(APP), &shop.stats()["callbacks"]["pending"]), (true, &json!(0)));
    assert!(world.logs().iter().all(|line| line["event"] != "alarm_error"));

    world.set_var("HOOKWAIT_MASTER_KEY", MASTER_KEY);
    shop.stats();
    world.advance(MINUTE_MS);
    assert!(!shop.stores(APP));
}
