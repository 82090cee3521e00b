//! Runs that wait on a path which their events do not have, and the requests that mend them.

use std::fmt::Display;

pub use crate::behaviour::shop::*;

pub const LEDGER: &str = "https://ledger.example.com/events";

pub fn shop_with_ledger(world: &World) -> Shop<'_> {
    Shop::named(world, "shop", json!({ "subscribers": [{ "id": "ledger", "url": LEDGER }] }))
}

/// The fields of a waiter that looks for its order at `order_id`. A payment has it at `order`.
pub fn mistyped(order: impl Display) -> Value {
    json!({ "match": { "event.order_id": order.to_string() } })
}

pub fn stuck<'a>(shop: &Shop<'a>, order: impl Display, fields: Value) -> Waiter<'a> {
    shop.wait_with(&order, with(mistyped(&order), fields))
}

/// The body of the rematch that mends such waiters.
pub fn mend(fields: Value) -> Value {
    with(json!({ "rename": { "event.order_id": "event.order" } }), fields)
}

/// Every page of a paged request. `between` runs after each but the last.
#[track_caller]
pub fn pages(
    world: &World,
    (method, path): (&str, &str),
    body: &Value,
    mut between: impl FnMut(),
) -> Vec<Value> {
    let mut pages = vec![world.api(method, path, body.clone()).ok()];
    while let Some(next) = pages.last().unwrap()["pagination"]["next"].as_str() {
        assert!(pages.len() < 1_000, "it does not end");
        between();
        pages.push(world.api(method, &format!("{path}?page[after]={next}"), body.clone()).ok());
    }
    pages
}

pub fn sum(pages: &[Value], field: &str) -> u64 {
    pages.iter().filter_map(|page| page[field].as_u64()).sum()
}

pub const REMATCH: (&str, &str) = ("POST", "/endpoints/shop/rematch");

/// Previews a rematch and then makes it, which must agree. Gives its `waiters` and `resumed`.
#[track_caller]
pub fn rematch(world: &World, body: Value) -> (u64, u64) {
    let [previewed, made] = [true, false].map(|dry_run| {
        let pages = pages(world, REMATCH, &with(body.clone(), json!({ "dryRun": dry_run })), || {});
        (sum(&pages, "waiters"), sum(&pages, "resumed"))
    });
    assert_eq!(previewed, made, "the preview was wrong");
    world.advance(1);
    made
}

/// The bodies of all the callbacks that have come to this URL.
pub fn received_at(world: &World, url: &str) -> Vec<Value> {
    world.advance(1);
    world.received().iter().filter(|it| it.url == url).map(Received::json).collect()
}

/// Each slice then does the least that it can.
pub fn shrink_slices(world: &World) {
    world.platform.slice_ns.set(1);
}

pub fn group_of<'a>(world: &'a World, members: &[&Waiter], fields: Value) -> Waiter<'a> {
    let ids: Vec<_> = members.iter().map(|it| &it.id).collect();
    let body = with(json!({ "waiters": ids, "waitFor": "all" }), fields);
    Waiter { world, id: text(&world.api("POST", "/groups", body).ok()["id"]), url: None }
}

pub fn step(name: impl Display) -> Value {
    json!({ "id": format!("evt_{name}"), "order": "1", "step": name.to_string() })
}

pub fn steps_of(stream: &Waiter) -> Vec<String> {
    let page = stream.world.get(&format!("{}/events?peek=true", stream.path())).ok();
    page["data"].as_array().unwrap().iter().map(|it| text(&it["event"]["step"])).collect()
}
