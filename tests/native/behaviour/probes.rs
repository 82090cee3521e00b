//! Probing an orchestrator: one call for a run that does not exist, which leaves nothing behind.

use super::shop::*;

const URL: &str = "https://engine.example.com";

fn world_with(entry: Value) -> World {
    World::new(1)
        .with_binding("FLOW")
        .with_var("TOKEN", "s3cr3t")
        .with_var("ORCHESTRATORS", json!({ "engine": entry }))
}

fn at_url(engine: &str) -> Value {
    json!({ "type": engine, "url": URL, "tokenSecret": "TOKEN" })
}

fn on_aws() -> Value {
    let keys = json!({ "accessKeyIdSecret": "TOKEN", "secretAccessKeySecret": "TOKEN" });
    with(json!({ "type": "stepfunctions", "region": "us-east-1" }), keys)
}

fn probe(world: &World) -> Value {
    world.api("POST", "/orchestrators/engine/probe", Value::Null).ok()
}

fn probe_answered(entry: Value, reaction: Reaction) -> Value {
    let world = world_with(entry);
    world.on_callback(move |_| reaction.clone());
    let answer = probe(&world);
    world.advance(60 * MINUTE_MS);
    assert_eq!((world.received().len(), world.object_count()), (1, 0), "it is sent once, unstored");
    answer
}

#[test]
fn an_engine_is_reached_when_it_answers_as_it_does_for_an_unknown_run() {
    let workflow = json!({ "type": "workflow", "binding": "FLOW" });
    for (entry, reaction) in [
        (at_url("http"), Reaction::Status(204)),
        (at_url("restate"), Reaction::Status(400)),
        (at_url("temporal"), Reaction::Status(404)),
        (at_url("inngest"), Reaction::Status(404)),
        (workflow, Reaction::Throw("instance.not_found".into())),
        (on_aws(), Reaction::Throw("InvalidToken".into())),
    ] {
        let answer = probe_answered(entry.clone(), reaction);
        assert_eq!(answer, json!({ "reached": true, "problem": null }), "{entry}");
    }
}

#[test]
fn any_other_answer_is_the_problem() {
    for (entry, reaction, problem) in [
        (at_url("http"), Reaction::Status(404), "HTTP 404"),
        (at_url("http"), Reaction::Unreachable, "The connection failed"),
        (at_url("restate"), Reaction::Status(404), "HTTP 404"),
        (at_url("temporal"), Reaction::Status(400), "HTTP 400"),
        (at_url("temporal"), Reaction::Status(401), "HTTP 401"),
        (at_url("inngest"), Reaction::Hang, "No answer in 10 s"),
        (on_aws(), Reaction::Throw("AccessDenied".into()), "HTTP 400 AccessDenied"),
    ] {
        let answer = probe_answered(entry, reaction);
        assert_eq!(answer, json!({ "reached": false, "problem": problem }));
    }
}

#[test]
fn a_probe_has_a_callbacks_credentials_and_a_new_run_each_time() {
    let world = world_with(at_url("temporal"));
    let [_, _] = [probe(&world), probe(&world)];
    let calls = world.received();
    assert_ne!(calls[0].url, calls[1].url);
    assert!(calls[0].url.contains("/workflows/probe_"), "{}", calls[0].url);
    assert_eq!(calls[0].headers["authorization"], "Bearer s3cr3t");
    assert!(calls[0].headers.contains_key("webhook-signature"));
}

#[test]
fn a_probe_goes_through_a_relay_and_does_not_wait_for_a_listener() {
    let world = world_with(json!({ "type": "http", "relay": "vpc" }));
    assert_eq!(probe(&world)["problem"], "Nobody is listening to the relay \"vpc\"");
    world.listen("vpc");
    world.advance(MINUTE_MS);
    assert!(world.received().is_empty());
    assert_eq!(probe(&world)["reached"], true);
    assert_eq!(world.received()[0].json()["waiters"], json!([]));
}

#[test]
fn the_list_shows_no_address_and_names_a_broken_entry() {
    let world = world_with(at_url("restate"));
    let listed = json!({ "data": [{ "name": "engine", "type": "restate" }] });
    assert_eq!(world.get("/orchestrators").ok(), listed);
    world.api("POST", "/orchestrators/other/probe", Value::Null).assert_refused(404, "not_found");

    let reply = world_with(json!({ "type": "restate" })).get("/orchestrators");
    reply.assert_refused(503, "not_configured");
    assert!(reply.text.contains("ORCHESTRATORS.engine"), "{}", reply.text);
}
