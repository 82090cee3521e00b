//! A deployment that has an `ALERT_URL`, and what came to it.

pub use crate::behaviour::shop::*;

pub const ALERT_URL: &str = "https://alerts.example.com/services/s3cr3t";

pub fn alerting() -> World {
    World::new(1).with_var("ALERT_URL", ALERT_URL)
}

/// The attempts at alerts since the last call.
pub fn attempts(world: &World) -> Vec<Received> {
    world.take_received().into_iter().filter(|got| got.url == ALERT_URL).collect()
}

/// Lets time pass, and gives each alert since the last call as its kind and state.
pub fn told_within(world: &World, ms: i64) -> Vec<String> {
    world.advance(ms);
    let summary = |body: Value| format!("{} {}", text(&body["kind"]), text(&body["state"]));
    attempts(world).iter().map(Received::json).map(summary).collect()
}

/// Lets time pass, and gives the text of the one alert of this kind, which must be firing.
#[track_caller]
pub fn firing_within(world: &World, ms: i64, kind: &str) -> String {
    world.advance(ms);
    let all: Vec<_> = attempts(world).iter().map(Received::json).collect();
    let alerts: Vec<_> = all.iter().filter(|it| it["kind"] == kind).collect();
    assert!(alerts.len() == 1 && alerts[0]["state"] == "firing", "{all:?}");
    text(&alerts[0]["text"])
}

/// Callbacks get this, and alerts are accepted.
pub fn answer_callbacks(world: &World, reaction: Reaction) {
    world.on_callback(move |got| match got.url == ALERT_URL {
        true => Reaction::Status(200),
        false => reaction.clone(),
    });
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}

pub const NOTHING: [&str; 0] = [];
