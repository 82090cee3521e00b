//! A shop whose callbacks go through the relay `laptop`.

pub use crate::behaviour::shop::*;
pub use crate::world::{API_KEY, FORWARD_TO, REGISTRY, Wire};

pub const LISTEN: &str = "/relays/laptop/listen";
pub const NOBODY: &str = r#"Nobody is listening to the relay "laptop""#;

pub fn relayed() -> Value {
    json!({ "resume": { "relay": "laptop", "path": "/resume" } })
}

pub fn subscribed<'a>(world: &'a World, id: &str) -> Shop<'a> {
    Shop::named(world, id, json!({ "subscribers": [{ "id": "app", "relay": "laptop" }] }))
}

/// A waiter that has resumed, and whose callback is for the relay.
pub fn paid<'a>(shop: &Shop<'a>, order: usize) -> Waiter<'a> {
    let waiter = shop.wait_with(order, relayed());
    shop.pay(order);
    waiter
}

pub fn calls(listener: &Wire) -> usize {
    listener.messages("call").len()
}
