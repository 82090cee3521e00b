//! A deterministic simulator for the promises that nothing is lost and that room is kept.
//!
//! Each seed picks its own settings, limits and faults ([`plan`]), and sends a [`storm`] of
//! overlapping requests through the HTTP API ([`workload`]). Meanwhile objects crash, writes fail,
//! messages and alarms go astray, receivers and a relay's [`listeners`] misbehave, endpoints fill
//! up, clocks disagree, and a deploy reaches some parts late ([`rollout`]). In the [`calm`] that
//! follows, all the work must finish. A [`model`] that shares no logic with the product judges every
//! commit, reply, callback and dropped record.
//!
//! It leaves out a provider's batches, most lists, explain, engines other than `http`, and any
//! backlog that takes more than one slice to expire, evict, cancel or redeliver. Partitioned
//! endpoints, with batches, have a smaller model of their own: [`partitions`].
//!
//! ```sh
//! cargo test --test native simulator                                    # 500 seeds
//! cargo simulate 100000                                                 # more, optimised
//! HOOKWAIT_SEED=17 cargo test --test native every_seed -- --nocapture   # one, with its trace
//! ```

mod calm;
pub mod explore;
mod listeners;
mod model;
mod op;
pub mod partitions;
mod plan;
mod rollout;
mod run;
mod storm;
mod workload;

use explore::{Findings, explore};
use run::Simulation;

const SEEDS: u64 = 500;

/// A run of seeds in which one of these is rare has stopped testing it.
const SITUATIONS: &[&str] = &[
    "crash before the disk",
    "crash after the disk",
    "crash after the output",
    "statement fails",
    "commit fails",
    "commit fails yet persists",
    "alarm write fails",
    "lost message",
    "late message",
    "repeated message",
    "lost alarm",
    "late alarm",
    "repeated alarm",
    "sender dies",
    "busy sender",
    "requests share a call",
    "part of a shared call is returned",
    "carrier dies",
    "call through a relay",
    "callback waits for a listener",
    "endpoint is nudged",
    "listener is found dead",
    "relay hibernates",
    "deploy",
    "work done but reported as failed",
    "endpoint created again",
    "delete cancels a waiter",
    "resumed by a match",
    "resumed at its own URL",
    "resumed by lookback",
    "crowd resumed",
    "lookback past retention",
    "filter keeps a waiter waiting",
    "duplicate that would have matched",
    "duplicate after its window",
    "event just too late",
    "cached create",
    "key reused",
    "cancel too late",
    "attached after the end",
    "group resumed across endpoints",
    "group of members that had resumed",
    "group timed out",
    "group cancels a member",
    "group outlives its endpoint",
    "waiter purged",
    "waiter erased",
    "previous secret verifies",
    "revoked secret refused",
    "closed URL refused",
    "endpoint limit",
    "shape limit",
    "environment limit",
    "slot taken back",
    "batch of several",
    "subscriber called",
    "accepted callback repeated",
    "failed callback redelivered",
    "failed callback of a deleted endpoint",
    "callback gives up after three days",
    "clocks differ",
    "clock steps back",
    "old keys deleted",
    "old keys deleted during their deploy",
    "held-back object refuses",
    "0.1.0 refuses a command",
    "delivery replayed",
    "delivery erased",
    "replay erased with its original",
    "erasure refused",
    "erased event is not sent",
    "lookback passes an erasure",
    "duplicate of a delivery that is gone",
    "callback follows its subscriber",
    "callback ends with its subscriber",
    "callback cancelled",
    "cancelled callback redelivered",
    "attempt outlives its callback",
    "retries wait on probes",
    "late delivery stored",
    "late deliveries capped",
    "resumed by after",
    "latest match picked",
    "lookback takes several turns",
    "lookback's event was dropped",
    "lookback is told of a gap",
    "waiter dropped for room",
    "delivery dropped for room",
    "key's wait was dropped",
    "key dropped for room",
    "unread result outlasts retention",
    "history is not whole",
    "refused for room",
    "resumed although full",
    "disk refuses a request",
    "refused for rate",
    "resumed past the rate",
    "stream resumed after several events",
    "stream begins with several stored events",
    "target joins a stream midway",
    "stream shows an erased event",
    "fan-out takes several turns",
    "deletion waits for a fan-out",
];
const SEEDS_PER_SITUATION: u64 = 3;

fn number_in(variable: &str) -> Option<u64> {
    Some(std::env::var(variable).ok()?.parse().expect(variable))
}

/// Runs one seed, and prints all that happens in it.
pub fn trace(seed: u64) {
    Simulation::new(seed, true).run();
}

#[test]
fn every_seed_keeps_every_promise() {
    if let Some(seed) = number_in("HOOKWAIT_SEED") {
        return trace(seed);
    }
    let seeds = number_in("HOOKWAIT_SEEDS").unwrap_or(SEEDS);
    let Findings { failed_seeds, seeds_with, .. } = explore(0..seeds, |_| {});
    if let Some(seed) = failed_seeds.first() {
        panic!("replay: HOOKWAIT_SEED={seed} cargo test --test native every_seed -- --nocapture");
    }
    println!("Of {seeds} seeds, those with each situation: {seeds_with:#?}");
    let is_rare = |it: &&&str| seeds_with.get(*it).is_none_or(|count| *count < SEEDS_PER_SITUATION);
    let rare: Vec<_> = SITUATIONS.iter().filter(is_rare).collect();
    assert!(seeds < SEEDS || rare.is_empty(), "these hardly ever happened: {rare:?}");
}

#[test]
fn every_seed_keeps_the_promises_of_a_partitioned_endpoint() {
    let seeds = match number_in("HOOKWAIT_SEED") {
        Some(seed) => seed..seed + 1,
        None => 0..number_in("HOOKWAIT_SEEDS").unwrap_or(partitions::SEEDS),
    };
    partitions::explore(seeds);
}

#[test]
fn a_seed_replays_exactly() {
    let history = |seed| {
        let world = Simulation::new(seed, false).run();
        let calls: Vec<_> = world.received().into_iter().map(|it| (it.at, it.text)).collect();
        (calls, world.logs(), world.platform.tally.take())
    };
    assert!(history(1) == history(1));
    assert!(history(1) != history(2));
}
