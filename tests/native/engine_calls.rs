//! The request that each engine gets for one callback, byte for byte.

use hookwait::base::codec::MessageWriter;
use serde_json::{Value, json};

use crate::world::World;

/// Spaced oddly, so that it would show if it were parsed and written again.
const BODY: &str = r#"{"n": 1.0}"#;

fn world() -> World {
    let entries = json!({
        "http": {"type": "http", "url": "https://a.example/hook?q"},
        "workflow": {"type": "workflow", "binding": "FLOW"},
        "restate": {"type": "restate", "url": "https://a.example/base/"},
        "temporal": {"type": "temporal", "url": "https://a.example", "namespace": "n"},
        "inngest": {"type": "inngest"},
    });
    World::new(1).with_binding("FLOW").with_var("ORCHESTRATORS", entries)
}

/// The line that the sender answers with.
fn send(world: &World, target: &Value) -> Value {
    let mut message = MessageWriter::default();
    let body = [message.push(BODY.into())];
    let job = json!({"id": "msg_1", "waiter_id": "waitpoint_1", "target": target, "body": body});
    let message = message.finish(&json!({"slots": 1, "lane_slots": 6, "jobs": [job]})).unwrap();
    serde_json::from_slice(&world.hand_to_sender(message)).unwrap()
}

/// Temporal's payloads are in base64: [`BODY`] twice, and then `{"waiterId":"waitpoint_1"}`.
#[test]
fn each_engine_gets_the_body_inside_its_own_request() {
    let temporal = "https://a.example/api/v1/namespaces/n/workflows/w%201/signal/s";
    let cases = [
        (json!({"url": "https://a.example/hook"}), "https://a.example/hook", BODY),
        (json!({"orchestrator": "http"}), "https://a.example/hook?q", BODY),
        (json!({"orchestrator": "workflow", "instanceId": "i"}), "workflow:i/waitpoint_1", BODY),
        (
            json!({"orchestrator": "workflow", "instanceId": "i", "eventType": "e"}),
            "workflow:i/e",
            BODY,
        ),
        (
            json!({"orchestrator": "restate", "awakeableId": "a/b"}),
            "https://a.example/base/restate/awakeables/a%2Fb/resolve",
            BODY,
        ),
        (
            json!({"orchestrator": "temporal", "workflowId": "w 1", "signal": "s"}),
            temporal,
            r#"{"input":{"payloads":[{"metadata":{"encoding":"anNvbi9wbGFpbg=="},"data":"eyJuIjogMS4wfQ=="}]},"requestId":"msg_1"}"#,
        ),
        (
            json!({"orchestrator": "temporal", "workflowId": "w 1", "signal": "s", "runId": "r"}),
            temporal,
            r#"{"input":{"payloads":[{"metadata":{"encoding":"anNvbi9wbGFpbg=="},"data":"eyJuIjogMS4wfQ=="}]},"requestId":"msg_1","workflowExecution":{"runId":"r","workflowId":"w 1"}}"#,
        ),
        (
            json!({"orchestrator": "temporal", "workflowId": "w", "signal": "hookwait", "omitEvent": true}),
            "https://a.example/api/v1/namespaces/n/workflows/w/signal/hookwait",
            r#"{"input":{"payloads":[{"metadata":{"encoding":"anNvbi9wbGFpbg=="},"data":"eyJ3YWl0ZXJJZCI6IndhaXRwb2ludF8xIn0="}]},"requestId":"msg_1"}"#,
        ),
        (
            json!({"orchestrator": "inngest", "signal": "s\""}),
            "https://api.inngest.com/v1/signals",
            r#"{"signal":"s\"","data":{"n": 1.0}}"#,
        ),
    ];
    let world = world();
    for (target, url, body) in cases {
        assert_eq!(send(&world, &target)["verdict"], "Accepted", "{target}");
        let calls: Vec<_> = world.take_received().into_iter().map(|it| (it.url, it.text)).collect();
        assert_eq!(calls, [(url.to_owned(), body.to_owned())]);
    }
}

#[test]
fn an_entry_that_has_changed_its_type_is_not_called() {
    let world = world();
    let outcome = send(&world, &json!({"orchestrator": "http", "awakeableId": "a"}));
    let error = r#"ORCHESTRATORS has no entry named "http" of type restate."#;
    assert_eq!(outcome["verdict"]["Retry"]["error"], error);
    assert!(world.received().is_empty());
}
