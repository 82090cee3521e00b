//! What a key with a scope is shown once the registry, and not each endpoint, is asked.

use data_encoding::BASE64URL_NOPAD;

use super::support::*;

const READS: [&str; 7] = [
    "/endpoints?size=500",
    "/overview?size=100",
    "/metrics?",
    "/waiters?status=waiting",
    "/waiters?size=100",
    "/deliveries?size=100",
    "/callbacks?status=failed",
];

/// Makes GET requests with a `read` key of the tenant.
fn reader<'a>(world: &'a World, tenant: &str) -> impl Fn(&str) -> Reply + use<'a> {
    let request = json!({ "name": "support", "role": "read", "tenantId": tenant });
    let key = text(&world.api("POST", "/keys", request).ok()["key"]);
    move |path| world.send(Request::api("GET", path, &Value::Null).with_key(&key))
}

#[test]
fn a_tenant_of_many_endpoints_sees_and_counts_its_own_alone() {
    let world = World::new(1);
    world.on_callback(|_| Reaction::Status(410));
    let shops = shops(&world, 210);
    for shop in &shops[..6] {
        shop.wait_for(1);
        shop.pay(1);
        shop.wait_for(2);
    }
    let get = reader(&world, "odd");

    for path in READS {
        let shown = get(path).text;
        let is_shown = |shop: &Shop| shown.contains(&format!("\"{}\"", shop.id));
        assert!(is_shown(&shops[1]) && !shops.iter().step_by(2).any(is_shown), "{path}");
        let of_another = get(&format!("{path}&tenantId=even"));
        assert!(of_another.status == 200 && !of_another.text.contains("shop-"), "{path}");
    }
    let totals = get("/overview").ok()["totals"].take();
    assert_eq!(
        [&totals["endpoints"], &totals["liveWaiters"], &totals["failedCallbacks"]],
        [105, 3, 3]
    );
    assert_eq!(get("/overview?tenantId=even").ok()["totals"]["endpoints"], 0);
}

#[test]
fn its_cursors_name_no_endpoint_whose_tenant_the_registry_has_yet_to_learn() {
    for list in ["/endpoints", "/deliveries"] {
        let world = crowded(600);
        Shop::named(&world, "zoo", json!({ "tenantId": "acme" })).pay(1);
        let forget = "UPDATE directory SET reported_at = 0, declared_id = 'theirs-' || seq
                      WHERE ticket = 0";
        world.db(REGISTRY).execute(forget, []).unwrap();
        let get = reader(&world, "acme");
        let mut page = get(list).ok();
        assert_eq!(page["data"], json!([]));
        while let Some(next) = page["pagination"]["next"].as_str() {
            let cursor = String::from_utf8(BASE64URL_NOPAD.decode(next.as_bytes()).unwrap());
            assert!(!cursor.unwrap().contains("theirs"));
            page = get(&format!("{list}?after={next}")).ok();
        }
        assert_eq!(each(&page["data"], "declaredId"), ["zoo"]);
    }
}
