//! What partitions hold when each object, senders and the registry among them, takes 1,000 requests
//! a second. Each part of a shared call counts as a request. This is a simulation, in virtual time.
//!
//! ```sh
//! cargo test --test native partitions::scale -- --include-ignored --nocapture
//! ```

use std::cell::RefCell;
use std::rc::Rc;

use super::support::*;
use crate::world::Faults;

const ISOLATES: usize = 20;
const RECEIVER_MS: i64 = 50;

/// Gives the nth id.
type Ids = fn(usize) -> String;

/// In milliseconds.
#[derive(Debug)]
struct Outcome {
    slowest_answer: i64,
    /// From the last delivery's being sent until the last callback arrived.
    drained_in: i64,
}

/// Starts `per_second` requests a second, and gives the longest that any took to get its 200.
fn offer(
    world: &World,
    count: usize,
    per_second: usize,
    request: impl Fn(usize) -> Request,
) -> Rc<RefCell<Vec<i64>>> {
    let (began_at, took) = (world.now(), Rc::new(RefCell::new(Vec::new())));
    for n in 0..count {
        advance_to(world, began_at + (n * 1_000 / per_second) as i64);
        let (took, sent_at, clock) = (Rc::clone(&took), world.now(), Rc::clone(&world.platform));
        world.start_then(request(n).through_isolate(n % ISOLATES), move |reply| {
            reply.ok();
            took.borrow_mut().push(clock.now() - sent_at);
        });
    }
    took
}

/// Each delivery resumes a waiter that was created beforehand, and whose callback takes 50 ms.
fn run(partitions: usize, per_second: usize, ms: usize, order: Ids) -> Outcome {
    let world = World::new(1).with_var("WEBHOOK_CALLBACK_CONCURRENCY", per_second / 5);
    let (shop, count) = (spread(&world, partitions), per_second * ms / 1_000);
    world.set_faults(Faults { latency_ms: 4, ..Faults::default() });
    world.platform.requests_per_second.set(Some(1_000));
    world.on_callback(|_| Reaction::Slow { ms: RECEIVER_MS, status: 200 });
    let create =
        |n| shop.create_request(n, json!({ "match": { "event.order": order(n), "event.id": n } }));
    let created = offer(&world, count, 50 * partitions, create);
    let signed =
        |event: Value| Request::stripe(&shop.url, STRIPE_SECRET, &event.to_string(), world.now());
    offer(&world, ISOLATES, 100, |n| {
        signed(json!({ "id": format!("so that isolate {n} has the verifier") }))
    });
    world.advance(5 * SECOND_MS);
    assert_eq!(created.borrow().len(), count);

    let answered =
        offer(&world, count, per_second, |n| signed(json!({ "id": n, "order": order(n) })));
    let ended_at = world.now();
    world.advance(MINUTE_MS);
    let (stats, callbacks) = (shop.stats(), world.take_received());
    assert_eq!((answered.borrow().len(), callbacks.len()), (count, count));
    assert_eq!(
        (&stats["endedWaiters"]["resumed"], &stats["callbacks"]["pending"]),
        (&json!(count), &json!(0))
    );
    let slowest_answer = answered.take().into_iter().max().unwrap();
    let outcome = Outcome { slowest_answer, drained_in: callbacks.last().unwrap().at - ended_at };
    println!("{partitions} partitions, {per_second} a second for {ms} ms: {outcome:?}");
    outcome
}

fn numbered(n: usize) -> String {
    format!("ord_{n}")
}

#[track_caller]
fn assert_keeps_up(outcome: Outcome) {
    assert!(outcome.slowest_answer < 300 && outcome.drained_in < 300, "{outcome:?}");
}

#[test]
fn four_partitions_keep_up_with_2_500_deliveries_a_second() {
    assert_keeps_up(run(4, 2_500, 600, numbered));
}

#[test]
fn one_hot_value_gets_what_one_object_takes_however_many_there_are() {
    let outcome = run(4, 2_500, 300, |_| "hot".into());
    assert!(outcome.slowest_answer > 400, "{outcome:?}");
}

#[test]
#[ignore = "takes a minute"]
fn sixteen_partitions_keep_up_with_10_000_deliveries_a_second() {
    assert_keeps_up(run(16, 10_000, 2_000, numbered));
}

#[test]
#[ignore = "takes minutes"]
fn the_most_partitions_keep_up_with_100_000_deliveries_a_second() {
    assert_keeps_up(run(256, 100_000, 1_000, numbered));
}

#[test]
fn ids_of_every_usual_kind_are_spread_evenly() {
    let kinds: [(&str, Ids); 4] = [
        ("counted", |n| n.to_string()),
        ("in steps of 256", |n| (n * 256).to_string()),
        ("prefixed", |n| format!("pi_3Nq{n:018}")),
        ("UUID", |n| {
            format!("{:08x}-0000-7000-8000-{n:012x}", fastrand::Rng::with_seed(n as u64).u32(..))
        }),
    ];
    for (kind, id) in kinds {
        let partitions = Vec::from_iter((0..100_000).map(|n| partition_of(&id(n), 256)));
        for (count, most_percent) in [(16, 105), (256, 120)] {
            let mut shares = vec![0; count];
            partitions.iter().for_each(|it| shares[it % count] += 1);
            let percent = shares.iter().max().unwrap() * count / 1_000;
            println!("{kind}: the fullest of {count} has {percent}% of the mean");
            assert!(percent <= most_percent);
        }
    }
}
