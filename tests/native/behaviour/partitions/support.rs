//! A partitioned shop, and where things go in it.

use std::collections::BTreeMap;

use hookwait::edge::Address;
use hookwait::model::ids::partition_name;
use sha2::{Digest, Sha256};

pub use crate::behaviour::many_endpoints::support::*;

pub fn by_order(count: usize) -> Value {
    json!({ "partition": { "by": "event.order", "count": count } })
}

pub fn spread(world: &World, count: usize) -> Shop<'_> {
    Shop::named(world, "shop", by_order(count))
}

/// As the manual gives it. Stored waiters depend on it, so it can never change.
pub fn partition_of(value: &str, count: usize) -> usize {
    u32::from_be_bytes(Sha256::digest(value)[..4].try_into().unwrap()) as usize % count
}

/// The first order that goes to this partition.
pub fn order_in(partition: usize, count: usize) -> String {
    (100..).map(|n| format!("ord_{n}")).find(|it| partition_of(it, count) == partition).unwrap()
}

pub fn name(partition: usize) -> String {
    partition_name("shop", partition as u8)
}

/// The result of `work`, and how many messages each object got meanwhile, if any.
pub fn calls<T>(world: &World, work: impl FnOnce() -> T) -> (T, Vec<(Address, usize)>) {
    let so_far = || -> BTreeMap<_, _> {
        world.platform.objects.borrow().iter().map(|(at, it)| (*at, it.requests.get())).collect()
    };
    let (before, result) = (so_far(), work());
    let since = so_far().into_iter().map(|(at, count)| (at, count - before.get(&at).unwrap_or(&0)));
    (result, since.filter(|(_, count)| *count > 0).collect())
}

/// Repeats a POST with each `next`, and adds up one field of the answers.
pub fn total(world: &World, path: &str, body: Value, field: &str) -> i64 {
    let follow = |page: &Value| {
        let next = page["pagination"]["next"].as_str()?;
        Some(world.api("POST", &format!("{path}?page[after]={next}"), body.clone()).ok())
    };
    let pages = std::iter::successors(Some(world.api("POST", path, body.clone()).ok()), follow);
    pages.map(|page| page[field].as_i64().unwrap()).sum()
}

#[track_caller]
pub fn assert_invalid(reply: Reply, words: &str) {
    reply.assert_refused(400, "invalid_request");
    assert!(reply.text.contains(words), "{}", reply.text);
}
