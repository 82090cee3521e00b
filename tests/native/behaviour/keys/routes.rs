//! Every route, called with every role and scope. A new route fails here until it has a row in
//! [`EXPECTED`].
//!
//! What a key with a scope is told is compared with a second world, in which the other tenant was
//! never created. The two must agree to the byte.

use hookwait::edge::api::{ROUTES, Route};

use super::support::*;

const WAITER_KEY: &str = "waiter-key-waiter-key-waiter-key-0";

/// What a route's answer is about.
#[derive(Clone, Copy, PartialEq)]
enum About {
    /// What its path or its body names.
    One,
    /// Every endpoint that the key reaches.
    Many,
    /// No endpoint.
    Nothing,
}
use About::{Many, Nothing, One};

/// Each route: the roles that open it besides the operator, what it is about, and a query or a body
/// with which it succeeds.
#[rustfmt::skip]
const EXPECTED: &[(&str, &[&str], About, &str)] = &[
    ("GET /endpoints",                           &["read"],        Many,    ""),
    ("GET /overview",                            &["read"],        Many,    ""),
    ("PUT /endpoints/{endpoint}",                &[],              One,     ""),
    ("PATCH /endpoints/{endpoint}",              &[],              One,     ""),
    ("GET /endpoints/{endpoint}",                &["read"],        One,     ""),
    ("DELETE /endpoints/{endpoint}",             &[],              One,     ""),
    ("PUT /endpoints/{endpoint}/secret",         &[],              One,     ""),
    ("POST /endpoints/{endpoint}/rotate-secret", &[],              One,     ""),
    ("POST /endpoints/{endpoint}/confirm-secret", &[],             One,     ""),
    ("POST /endpoints/{endpoint}/disable",       &[],              One,     ""),
    ("POST /endpoints/{endpoint}/enable",        &[],              One,     ""),
    ("POST /endpoints/{endpoint}/sign",          &[],              One,     ""),
    ("GET /endpoints/{endpoint}/stats",          &["read"],        One,     ""),
    ("POST /endpoints/{endpoint}/waiters",       &["run"],         One,     r#"{"match": {"event.order": "paid"}, "lookback": "1h"}"#),
    ("GET /endpoints/{endpoint}/waiters",        &["read"],        One,     ""),
    ("GET /waiters",                             &["read"],        Many,    ""),
    ("POST /groups",                             &["run"],         One,     r#"{"waiters": ["{waiter}"], "waitFor": "any"}"#),
    ("GET /waiters/{waiter}",                    &["read", "run"], One,     ""),
    ("GET /waiters/{waiter}/events",             &["read", "run"], One,     ""),
    ("DELETE /waiters/{waiter}",                 &[],              One,     ""),
    ("POST /waiters/{waiter}/wait",              &["run"],         One,     r#"{"resume": {"url": "https://run.example.com"}}"#),
    ("POST /waiters/{waiter}/cancel",            &["run"],         One,     ""),
    ("GET /waiters/{waiter}/explain",            &["read"],        One,     ""),
    ("POST /waiters/{waiter}/resolve",           &[],              One,     ""),
    ("POST /endpoints/{endpoint}/rematch",       &[],              One,     ""),
    ("POST /endpoints/{endpoint}/waiters/cancel", &[],             One,     ""),
    ("POST /waiters/{waiter}/redeliver",         &[],              One,     ""),
    ("GET /deliveries",                          &["read"],        Many,    ""),
    ("GET /deliveries/{delivery}",               &["read"],        One,     ""),
    ("DELETE /deliveries/{delivery}",            &[],              One,     ""),
    ("GET /deliveries/{delivery}/erasure",       &["read"],        One,     ""),
    ("GET /search",                              &["read"],        Many,    "?q=ingest"),
    ("POST /erasures",                           &[],              Many,    r#"{"value": "paid"}"#),
    ("POST /deliveries/{delivery}/redeliver",    &[],              One,     ""),
    ("POST /deliveries/{delivery}/replay",       &[],              One,     ""),
    ("GET /callbacks",                           &["read"],        Many,    ""),
    ("POST /callbacks/redeliver",                &[],              Many,    ""),
    ("POST /callbacks/cancel",                   &[],              Many,    ""),
    ("GET /orchestrators",                       &[],              Nothing, ""),
    ("POST /orchestrators/{orchestrator}/probe", &[],              Nothing, ""),
    ("POST /keys",                               &[],              Nothing, ""),
    ("GET /keys",                                &[],              Nothing, ""),
    ("DELETE /keys/{key}",                       &[],              Nothing, ""),
    ("GET /keys/current",                        &["read", "run"], Nothing, ""),
    ("POST /keys/reseal",                        &[],              Nothing, ""),
    ("GET /metrics",                             &["read"],        Many,    ""),
    ("GET /openapi.json",                        &["read"],        Nothing, ""),
];

/// An endpoint of the tenant's name, with records of every kind.
struct Tenant {
    name: &'static str,
    waiter: String,
    delivery: String,
    credentials: [String; 4],
}

impl Tenant {
    fn open(world: &World, name: &'static str) -> Self {
        let shop = shop_of(world, name, name);
        shop.wait_for("paid");
        let delivery = shop.pay("paid");
        let stream = shop.wait_with("", json!({ "match": null, "maxEvents": 9 }));
        let own_url = stream.url.unwrap();
        world
            .deliver(&own_url, json!({ "id": "evt_echo", "order": "paid", "webhook": own_url }))
            .ok();
        let credentials = [last_segment(&shop.url), last_segment(&own_url), APP, STRIPE_SECRET];
        let credentials = credentials.map(str::to_owned);
        Self { name, waiter: stream.id, delivery, credentials }
    }

    fn request(&self, route: &Route, input: &str, filter: &str) -> Request {
        let filled = |text: &str| {
            let text = text.replace("{endpoint}", self.name).replace("{waiter}", &self.waiter);
            text.replace("{delivery}", &self.delivery).replace("{key}", "key_0")
        };
        let (query, body) = match input.strip_prefix('?') {
            Some(query) => (query, Value::Null),
            None => ("", serde_json::from_str(&filled(input)).unwrap_or_default()),
        };
        Request::api(route.method, &filled(&format!("{}?{query}&{filter}", route.path)), &body)
    }

    fn records(&self, world: &World) -> Vec<String> {
        let all = "SELECT json_array(seq, status, reads, targets, stream) FROM waiters
            UNION ALL SELECT json_array(seq, size) FROM deliveries
            UNION ALL SELECT json_array(seq, status, attempts) FROM callbacks
            UNION ALL SELECT json FROM documents WHERE name = 'config'";
        column(&world.db(self.name), all)
    }
}

fn expected(route: &Route) -> (&'static [&'static str], About, &'static str) {
    let name = format!("{} {}", route.method, route.path);
    let row = EXPECTED.iter().find(|(listed, ..)| *listed == name);
    let (_, roles, about, input) = row.unwrap_or_else(|| panic!("say who may call {name}"));
    (roles, *about, input)
}

/// The ways to call a route about this tenant: plainly, and by each filter that can name it.
fn filters(route: &Route, about: About) -> Vec<String> {
    let labels = route.query.iter().map(|parameter| parameter.label);
    let naming =
        labels.filter(|it| about == Many && ["filter[endpoint]", "filter[tenantId]"].contains(it));
    [String::new()].into_iter().chain(naming.map(|it| format!("{it}={{endpoint}}"))).collect()
}

/// `scope` is empty for a key that reaches everything, and else reaches `acme` alone.
fn walk(role: &str, scope: Value) {
    let [world, alone] =
        [1, 1].map(|seed| World::new(seed).with_var("HOOKWAIT_WAITER_KEY", WAITER_KEY));
    let set_up = |world| {
        let fields =
            with(json!({ "relay": (role == "listen").then_some("laptop") }), scope.clone());
        let key = (role != "waiter").then(|| Key::make(world, role, fields).secret);
        (key.unwrap_or(WAITER_KEY.into()), Tenant::open(world, "acme"))
    };
    let ((key, acme), _) = (set_up(&world), set_up(&alone));
    let globex = Tenant::open(&world, "globex");
    for world in [&world, &alone] {
        advance_to(world, START_MS + 5 * MINUTE_MS);
    }
    let (is_scoped, role) = (scope != json!({}), role.replace("waiter", "run"));
    let before = [&acme, &globex].map(|tenant| tenant.records(&world));

    for route in ROUTES {
        let (roles, about, input) = expected(route);
        for (tenant, filter) in
            filters(route, about).iter().flat_map(|it| [(&acme, it), (&globex, it)])
        {
            let request = tenant.request(route, input, filter).with_key(&key);
            let reply = world.send(request.clone());
            let case = format!("{role} {scope}: {} {}: {}", route.method, request.url, reply.text);
            let is_foreign = is_scoped && tenant.name == "globex";
            if !roles.contains(&role.as_str()) {
                assert_eq!(reply.status, 401, "{case}");
                continue;
            }
            match about {
                One if is_foreign => assert_eq!(reply.status, 404, "{case}"),
                Many if is_foreign => {}
                Many => assert!(reply.status == 200 && reply.text.contains(tenant.name), "{case}"),
                One | Nothing => assert_eq!(reply.status, 200, "{case}"),
            }
            if is_foreign || (is_scoped && role == "read") {
                let twin = alone.send(request);
                assert_eq!((reply.status, &reply.text), (twin.status, &twin.text), "{case}");
            }
            if role == "read" {
                let mut credentials = acme.credentials.iter().chain(&globex.credentials);
                assert!(!credentials.any(|it| reply.text.contains(it)), "{case}");
            }
        }
    }
    let after = [&acme, &globex].map(|tenant| tenant.records(&world));
    assert_eq!(before[0] == after[0], role != "run", "only a run changes its own endpoint");
    assert_eq!(before[1] == after[1], role != "run" || is_scoped);
}

fn walk_with_every_scope(role: &str) {
    for scope in [json!({}), json!({ "tenantId": "acme" }), json!({ "endpoints": ["acme"] })] {
        walk(role, scope);
    }
}

#[test]
fn a_read_key_sees_its_scope_and_changes_nothing() {
    walk_with_every_scope("read");
}

#[test]
fn a_run_key_does_in_its_scope_what_the_waiter_key_does() {
    walk_with_every_scope("run");
    walk("waiter", json!({}));
}

#[test]
fn a_listen_key_opens_no_route() {
    walk("listen", json!({}));
}

#[test]
fn the_api_key_opens_every_route_and_no_key_opens_none() {
    let world = World::new(1);
    let (acme, deleted) = (Tenant::open(&world, "acme"), Key::make(&world, "read", json!({})));
    deleted.delete().ok();
    assert_eq!(ROUTES.len(), EXPECTED.len(), "a row names no route");
    for route in ROUTES {
        let request = acme.request(route, expected(route).2, "");
        for key in ["", "hwk_", &deleted.secret] {
            assert_eq!(world.send(request.clone().with_key(key)).status, 401, "{}", request.url);
        }
        assert_ne!(world.send(request).status, 401, "{}", route.path);
    }
}
