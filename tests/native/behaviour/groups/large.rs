//! Many members, and many groups at once.

use super::support::*;

/// The world fails a test that passes production's limits on subrequests.
#[test]
fn a_thousand_members_on_more_endpoints_than_one_request_can_ask_wake_their_run_once() {
    let world = World::new(1);
    let shops: Vec<_> =
        (0..310).map(|n| Shop::named(&world, &format!("s{n}"), json!({}))).collect();
    let members: Vec<_> = (0..1_000).map(|n| member(&shops[n % 310], n, "1h")).collect();
    let group = group(&world, &Vec::from_iter(&members), json!({}));
    shops[999 % 310].pay(999);
    world.advance(SECOND_MS);
    assert_resumed_once_by(&group, &[&members[999]]);
    let statuses = each(&group.read()["members"], "status");
    assert_eq!(statuses.iter().filter(|it| *it == "cancelled").count(), 999);
}

#[test]
fn one_event_that_decides_many_large_groups_is_worked_through_in_slices() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let members: Vec<_> = (0..250).map(|n| member(&shop, n, "1h")).collect();
    for _ in 0..8 {
        group(&world, &Vec::from_iter(&members), json!({ "rest": "keep", "resume": null }));
    }
    world.advance(SECOND_MS);
    let resumed = || shop.rows("waiters WHERE status = 'resumed'") - 1;
    shop.pay(0);
    assert_eq!(resumed(), 2);
    world.advance(SECOND_MS);
    assert_eq!((resumed(), shop.rows("notices")), (8, 0));
}
