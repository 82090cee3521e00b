//! The environment's limit is exact across endpoints, with no shared object on a delivery's path.

use super::shop::*;
use crate::world::{Faults, Mishap, REGISTRY};

const LIMIT: &str = "WEBHOOK_WAITER_MAX_PER_ENVIRONMENT";

fn shops(world: &World) -> [Shop<'_>; 4] {
    ["a", "b", "c", "d"].map(|id| Shop::named(world, id, json!({})))
}

fn live(shops: &[Shop]) -> i64 {
    shops.iter().map(|shop| shop.stats()["liveWaiters"].as_i64().unwrap()).sum()
}

/// Creates waiters until one is refused, which must be for the limit.
fn fill(shop: &Shop) {
    let mut replies = (0..1_000).map(|order| shop.create(order, json!({})));
    replies.find(|reply| reply.status != 200).unwrap().assert_refused(422, "environment_limit");
}

#[test]
fn slots_that_other_endpoints_hold_unused_are_taken_back_before_anyone_is_refused() {
    let world = World::new(1).with_var(LIMIT, 50);
    let shops = shops(&world);
    let waiters = shops.each_ref().map(|shop| shop.wait_for("first"));
    fill(&shops[0]);
    assert_eq!(live(&shops), 50);
    for shop in &shops {
        shop.create(0, json!({})).assert_refused(422, "environment_limit");
    }
    waiters[1].cancel();
    shops[2].pay("first");
    fill(&shops[3]);
    assert_eq!((live(&shops), live(&shops[3..])), (50, 3));
}

#[test]
fn creates_that_race_take_exactly_the_limit() {
    for seed in 0..10 {
        let world = World::new(seed).with_var(LIMIT, 20);
        let shops = shops(&world);
        world.set_faults(Faults { latency_ms: 20, ..Faults::default() });
        let start = |n: usize| world.start(shops[n % 4].create_request(n, json!({})));
        let racing: Vec<_> = (0..40).map(start).collect();
        let replies = racing.into_iter().map(|pending| world.finish(pending));
        let (taken, refused): (Vec<_>, Vec<_>) = replies.partition(|reply| reply.status == 200);
        refused.iter().for_each(|reply| reply.assert_refused(422, "environment_limit"));
        assert_eq!((taken.len(), live(&shops)), (20, 20), "seed {seed}");
    }
}

#[test]
fn lost_late_and_repeated_messages_neither_pass_the_limit_nor_leak_a_slot() {
    let chances = Faults { lost_message: 0.15, late_message: 0.05, ..Faults::default() };
    for seed in 0..10 {
        let world = World::new(seed).with_var(LIMIT, 20);
        let shops = shops(&world);
        world.set_faults(Faults { latency_ms: 20, repeated_message: 0.1, mishap: 0.05, ..chances });
        let start = |n: usize| {
            let keyed = json!({ "idempotencyKey": n.to_string() });
            world.start(shops[n % 4].create_request(n, keyed))
        };
        (0..24).map(start).collect::<Vec<_>>().into_iter().for_each(|it| drop(world.finish(it)));
        world.set_faults(Faults::default());
        world.advance(MINUTE_MS);
        assert!(live(&shops) <= 20, "seed {seed}");
        fill(&shops[0]);
        assert_eq!(live(&shops), 20, "seed {seed}");
    }
}

#[test]
fn a_grant_or_a_release_whose_answer_is_lost_leaks_nothing() {
    for object in [REGISTRY, "a"] {
        let world = World::new(1).with_var(LIMIT, 8);
        let shops = shops(&world);
        shops[0].wait_for(0);
        world.spoil_next_turn(object, Mishap::CrashAfterDisk);
        fill(&shops[1]);
        assert!(world.object(object).next_mishap.get().is_none());
        assert_eq!(live(&shops), 8, "{object}");
    }
}

#[test]
fn a_holder_that_cannot_be_reached_means_503_and_never_the_limit() {
    let world = World::new(1).with_var(LIMIT, 1);
    let [holder, rival, ..] = shops(&world);
    holder.wait_for(1).cancel();
    world.object("a").is_unreachable.set(true);
    rival.create(2, json!({})).assert_refused(503, "unavailable");
    world.object("a").is_unreachable.set(false);
    rival.create(2, json!({})).ok();
}

#[test]
fn a_lowered_limit_voids_every_grant_and_ends_no_waiter() {
    let world = World::new(1);
    let shops = shops(&world);
    let waiters = shops.each_ref().map(|shop| shop.wait_for(1));
    world.set_var(LIMIT, 3);
    for (waiter, still_live) in waiters.iter().zip([4, 3]) {
        for shop in &shops {
            shop.create(2, json!({})).assert_refused(422, "environment_limit");
        }
        assert_eq!(live(&shops), still_live);
        waiter.cancel();
    }
    fill(&shops[3]);
    assert_eq!(live(&shops), 3);

    world.set_var(LIMIT, 10);
    fill(&shops[0]);
    assert_eq!(live(&shops), 10);
}

#[test]
fn with_a_grant_in_hand_nothing_needs_the_registry() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    shop.wait_for(0);
    world.object(REGISTRY).is_unreachable.set(true);
    world.restart();
    let waiters = [1, 2, 3].map(|order| shop.wait_for(order));
    shop.pay(1);
    waiters[1].cancel();
    world.advance(DAY_MS);
    assert_eq!(waiters.map(|it| it.status()), ["resumed", "cancelled", "timed_out"]);
    assert_eq!(world.received().len(), 4);
}
