//! What a `run` key may have sent to an orchestrator, where other tenants' runs are.

use super::support::*;

#[test]
fn with_a_scope_it_only_wakes_runs_unless_the_orchestrator_lists_it() {
    let (url, keys) = ("https://engine.example", ["trusted-*"]);
    let world = World::new(1).with_binding("APP").with_var(
        "ORCHESTRATORS",
        json!({
            "app": { "type": "http", "binding": "APP", "keys": keys },
            "temporal": { "type": "temporal", "url": url, "signals": ["paid"], "keys": keys },
        }),
    );
    let shop = shop_of(&world, "shop", "acme");
    let callers = [
        Key::of_tenant(&world, "run", "acme"),
        Key::make(&world, "run", json!({ "name": "trusted-1", "tenantId": "acme" })),
        Key::make(&world, "run", json!({})),
    ];
    let signal = |name: &str, omit_event: bool| json!({ "orchestrator": "temporal", "workflowId": "w", "signal": name, "omitEvent": omit_event });
    for (target, statuses) in [
        (json!({ "url": APP }), [200, 200, 200]),
        (signal("hookwait", true), [200, 200, 200]),
        (signal("hookwait", false), [400, 200, 200]),
        (signal("paid", true), [400, 200, 200]),
        (signal("approve", true), [400, 400, 400]),
        (json!({ "orchestrator": "app" }), [400, 200, 200]),
    ] {
        let waiter = shop.wait_for(1);
        for (path, body) in [
            ("/endpoints/shop/waiters", json!({ "resume": target })),
            ("/endpoints/shop/waiters", json!({ "checkResume": target })),
            (&format!("{}/wait", waiter.path()), json!({ "resume": target })),
            ("/groups", json!({ "waiters": [waiter.id], "waitFor": "any", "resume": target })),
        ] {
            let got = callers.each_ref().map(|key| key.post(path, body.clone()).status);
            assert_eq!(got, statuses, "{path} {body}");
        }
    }
}
