//! What the waiter key may have sent to an engine with the operator's token.

use super::shop::*;

const WAITER_KEY: &str = "waiter-key-waiter-key-waiter-key-0";

#[test]
fn it_sends_only_our_own_signals_and_those_that_are_listed() {
    let signals = ["paid", "order-*"];
    let url = "https://engine.example";
    let world =
        World::new(1).with_binding("RUNS").with_var("HOOKWAIT_WAITER_KEY", WAITER_KEY).with_var(
            "ORCHESTRATORS",
            json!({
                "temporal": { "type": "temporal", "url": url, "signals": signals },
                "inngest": { "type": "inngest", "url": url, "signals": signals },
                "workflow": { "type": "workflow", "binding": "RUNS", "signals": signals },
            }),
        );
    let shop = Shop::open(&world);
    let as_run = |path: &str, body: &Value| {
        let mut request = Request::api("POST", path, body);
        request.headers.insert("authorization".into(), format!("Bearer {WAITER_KEY}"));
        world.send(request)
    };
    for (mut target, field, ours) in [
        (json!({ "orchestrator": "temporal", "workflowId": "w" }), "signal", "hookwait"),
        (json!({ "orchestrator": "inngest" }), "signal", "hookwait/run/waitpoint_1"),
        (json!({ "orchestrator": "workflow", "instanceId": "i" }), "eventType", "waitpoint_1"),
    ] {
        let attach = format!("{}/wait", shop.wait_for(1).path());
        for path in ["/endpoints/shop/waiters", &attach] {
            for name in [ours, "paid", "order-7"] {
                target[field] = name.into();
                as_run(path, &json!({ "resume": target })).ok();
            }
            for name in ["approve", "paid-twice", "hookwaiting"] {
                target[field] = name.into();
                let refused = as_run(path, &json!({ "resume": target }));
                refused.assert_refused(400, "invalid_request");
                assert!(text(&refused.body["error"]).starts_with(&format!("resume.{field}")));
            }
            world.api("POST", path, json!({ "resume": target })).ok();
        }
    }
}
