//! Making groups, and reading what became of them.

pub use crate::behaviour::shop::*;

pub const RUN: &str = "https://run.example.com/resume";

pub fn shops<'a, const N: usize>(world: &'a World, names: [&str; N]) -> [Shop<'a>; N] {
    names.map(|name| Shop::named(world, name, json!({})))
}

/// A waiter with no target of its own.
pub fn member<'a>(shop: &Shop<'a>, order: impl std::fmt::Display, timeout: &str) -> Waiter<'a> {
    shop.wait_with(order, json!({ "resume": null, "timeout": timeout }))
}

pub fn ids<'a>(members: impl IntoIterator<Item = &'a Waiter<'a>>) -> Vec<String> {
    members.into_iter().map(|it| it.id.clone()).collect()
}

pub fn create(world: &World, members: &[&Waiter], fields: Value) -> Reply {
    let members = ids(members.iter().copied());
    let usual = json!({ "waiters": members, "waitFor": "any", "resume": { "url": RUN } });
    world.api("POST", "/groups", with(usual, fields))
}

#[track_caller]
pub fn group<'a>(world: &'a World, members: &[&Waiter], fields: Value) -> Waiter<'a> {
    Waiter { world, id: text(&create(world, members, fields).ok()["id"]), url: None }
}

pub fn peek(waiter: &Waiter) -> Value {
    waiter.world.get(&format!("{}?peek=true", waiter.path())).ok()
}

pub fn explain(waiter: &Waiter) -> Value {
    waiter.world.get(&format!("{}/explain", waiter.path())).ok()
}

/// The bodies of the callbacks that groups have sent.
pub fn wakes(world: &World) -> Vec<Value> {
    world.received().iter().filter(|it| it.url == RUN).map(Received::json).collect()
}

#[track_caller]
pub fn assert_resumed_once_by(group: &Waiter, members: &[&Waiter]) {
    let output = json!({ "resumed": ids(members.iter().copied()) });
    assert_eq!(peek(group)["result"], json!({ "ok": true, "output": output }));
    let own = wakes(group.world).into_iter().filter(|it| it["waiterId"] == group.id);
    assert_eq!(own.map(|it| it["output"].clone()).collect::<Vec<_>>(), [output]);
}

/// Passes more through an endpoint than a limit of 1 MB holds.
pub fn churn(shop: &Shop, name: &str) {
    for order in 0..60 {
        shop.world.advance(100);
        shop.deliver(padded_payment(format!("{name} {order}"), 20 * KIB));
    }
    shop.world.advance(2 * SECOND_MS);
}

pub fn group_rows(shop: &Shop) -> [i64; 4] {
    ["groups", "group_members", "memberships", "notices"].map(|table| shop.rows(table))
}
