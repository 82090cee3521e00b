//! Targets that are checked ahead of time, and targets that take another's place.

use super::shop::*;

fn target(round: usize) -> Value {
    json!({ "url": format!("{APP}/{round}") })
}

#[test]
fn a_target_that_replaces_another_needs_no_room_and_is_the_only_one_called() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = shop.wait_with(1, json!({ "resume": target(0) }));
    let replace = |round| {
        waiter.post("wait", json!({ "resume": target(round), "replaces": target(round - 1) })).ok()
    };
    (1..=12).chain([12]).for_each(|round| drop(replace(round)));
    shop.pay(1);
    // Too late to take the place of one that has been called.
    assert_eq!(replace(13)["callbacks"].as_array().unwrap().len(), 2);
    let called: Vec<_> = world.received().into_iter().map(|it| json!({ "url": it.url })).collect();
    assert_eq!(called, [target(12), target(13)]);
}

#[test]
fn a_target_that_is_only_checked_refuses_a_create_or_leaves_no_trace() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let mistyped = shop.create(1, json!({ "checkResume": { "orchestrator": "chekout" } }));
    mistyped.assert_refused(400, "invalid_request");
    assert!(mistyped.text.contains("checkResume.orchestrator"), "{}", mistyped.text);
    assert_eq!(shop.rows("waiters"), 0);

    let waiter = shop.wait_with(1, json!({ "resume": null, "checkResume": target(0) }));
    assert_eq!(waiter.read()["callbacks"], json!([]));
}
