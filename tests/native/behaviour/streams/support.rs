//! An order whose progress comes in steps, and streams that follow it.

pub use crate::behaviour::shop::*;

/// The fields of a stream that ends with the step "done".
pub fn until_done() -> Value {
    json!({ "until": "event.step == 'done'" })
}

pub fn stream<'a>(shop: &Shop<'a>, fields: Value) -> Waiter<'a> {
    shop.wait_with(1, with(until_done(), fields))
}

/// An event for the order that [`stream`] follows. The same step twice is a duplicate.
pub fn step(name: impl ToString) -> Value {
    let name = name.to_string();
    json!({ "id": format!("evt_{name}"), "order": "1", "step": name })
}

pub fn padded_step(name: impl ToString, bytes: usize) -> Value {
    with(step(name), json!({ "pad": "x".repeat(bytes) }))
}

#[track_caller]
pub fn page(world: &World, stream: &Waiter, query: &str) -> Value {
    world.get(&format!("{}/events?{query}", stream.path())).ok()
}

/// The steps that a stream has taken, which must be numbered from 1. It only peeks.
#[track_caller]
pub fn steps(world: &World, stream: &Waiter) -> Vec<String> {
    let mut steps = Vec::new();
    loop {
        let page = page(world, stream, &format!("after={}&peek=true", steps.len()));
        for item in page["data"].as_array().unwrap() {
            steps.push(item["event"]["step"].as_str().unwrap_or("erased").to_owned());
            assert_eq!(item["n"], steps.len());
        }
        if page["hasMore"] == false {
            return steps;
        }
    }
}

pub fn numbers(range: std::ops::Range<usize>) -> Vec<String> {
    range.map(|n| n.to_string()).collect()
}

/// The callbacks that have come since the last call, each as its type, `n` and step, sorted.
pub fn calls(world: &World) -> Vec<String> {
    world.advance(1);
    let shown = world.take_received().into_iter().map(|got| {
        let body = got.json();
        format!("{} {} {}", body["type"], body["n"], body["output"]["event"]["step"])
            .replace('"', "")
    });
    let mut shown: Vec<_> = shown.collect();
    shown.sort();
    shown
}
