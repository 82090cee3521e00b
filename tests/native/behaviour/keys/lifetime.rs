//! Making, listing and deleting keys, and what checking them costs.

use super::support::*;
use crate::world::Faults;

const CURRENT: &str = "/keys/current";

fn registry_requests(world: &World, work: impl FnOnce()) -> usize {
    let before = world.object(REGISTRY).requests.get();
    work();
    world.object(REGISTRY).requests.get() - before
}

#[test]
fn a_key_is_shown_once_and_stored_as_a_hash() {
    let world = World::new(1);
    let shop = world.get(&format!("/endpoints/{}", Shop::open(&world).id)).ok();
    let key =
        Key::make(&world, "read", json!({ "name": "support", "endpoints": [shop["id"], "later"] }));
    let terms = json!({
        "id": key.id, "name": "support", "role": "read", "tenantId": null, "endpoints": ["later", "shop"],
    });
    assert_eq!(key.get(CURRENT).ok(), terms);
    let listed = with(terms, json!({ "relay": null, "createdAt": shop["createdAt"] }));
    assert_eq!(world.get("/keys").ok()["data"], json!([listed]));
    let registry = Shop { world: &world, id: REGISTRY.into(), url: String::new() };
    assert!(registry.stores("support") && !registry.stores(last_segment(&key.secret)));
    let own = world.get(CURRENT).ok();
    assert_eq!(
        [&own["id"], &own["name"], &own["role"]],
        [&json!(null), &json!("HOOKWAIT_API_KEY"), &json!("operator")]
    );
}

#[test]
fn a_bad_request_names_its_field() {
    let world = World::new(1);
    for (fields, field) in [
        (json!({ "name": "" }), "name"),
        (json!({ "role": "operator" }), "role"),
        (json!({ "role": "listen" }), "relay"),
        (json!({ "role": "listen", "relay": "laptop", "tenantId": "acme" }), "tenantId"),
        (json!({ "role": "listen", "relay": "laptop", "endpoints": ["shop"] }), "endpoints"),
        (json!({ "role": "listen", "relay": "a b" }), "relay"),
        (json!({ "relay": "laptop" }), "relay"),
        (json!({ "tenantId": "" }), "tenantId"),
        (json!({ "tenantId": "a", "endpoints": ["a"] }), "endpoints"),
        (json!({ "endpoints": [] }), "endpoints"),
        (json!({ "endpoints": vec!["a"; 101] }), "endpoints"),
        (json!({ "endpoints": ["a", "a/b"] }), "endpoints[1]"),
        (json!({ "endpoints": ["wh_x"] }), "endpoints[0]"),
        (json!({ "tenant": "a" }), "tenant"),
    ] {
        let reply =
            world.api("POST", "/keys", with(json!({ "name": "n", "role": "read" }), fields));
        reply.assert_refused(400, "invalid_request");
        assert!(text(&reply.body["error"]).starts_with(&format!("{field}:")), "{}", reply.text);
    }
    assert_eq!(world.get("/keys").ok()["data"], json!([]));
}

#[test]
fn keys_are_listed_newest_first_a_page_at_a_time() {
    let world = World::new(1);
    let keys = [0; 4].map(|_| Key::make(&world, "run", json!({})));
    keys[1].delete().ok();
    let first = world.get("/keys?page[size]=2").ok();
    assert_eq!(each(&first["data"], "id"), [&*keys[3].id, &keys[2].id]);
    let second =
        world.get(&format!("/keys?page[after]={}", text(&first["pagination"]["next"]))).ok();
    assert_eq!(
        (each(&second["data"], "id"), &second["pagination"]),
        (vec![keys[0].id.clone()], &json!({}))
    );
}

#[test]
fn a_deleted_key_stops_in_every_isolate_within_ten_seconds() {
    let world = World::new(1);
    let (key, other) = (Key::make(&world, "read", json!({})), Key::make(&world, "read", json!({})));
    let elsewhere = || world.send(key.request("GET", CURRENT, Value::Null).through_isolate(1));
    elsewhere().ok();
    key.get(CURRENT).ok();
    assert_eq!(key.delete().ok(), json!({ "deleted": true, "id": key.id }));
    key.get(CURRENT).assert_refused(401, "unauthorized");
    world.advance(10 * SECOND_MS);
    elsewhere().assert_refused(401, "unauthorized");
    key.delete().assert_refused(404, "not_found");
    other.get(CURRENT).ok();
}

#[test]
fn a_late_copy_of_its_creation_does_not_bring_a_deleted_key_back() {
    let world = World::new(1);
    world.set_faults(Faults { repeated_message: 1.0, ..Faults::default() });
    let key = Key::make(&world, "read", json!({}));
    key.delete().ok();
    world.advance(HOUR_MS);
    world.restart();
    assert_eq!(key.get(CURRENT).status, 401);
}

#[test]
fn a_held_poll_ends_with_its_key_and_hands_nothing_over() {
    for (route, deleted_after_ms) in [("", 1), ("", 3_999), ("/events", 20_000)] {
        let world = World::new(1);
        let (shop, key) = (Shop::open(&world), Key::make(&world, "run", json!({})));
        let waiter = shop.wait_with(1, json!({ "maxEvents": 1, "resume": null }));
        let poll = key.request("GET", &format!("{}{route}?wait=60s", waiter.path()), Value::Null);
        let mut poll = world.start(poll.through_isolate(1));
        world.advance(deleted_after_ms);
        assert!(poll.reply().is_none());
        key.delete().ok();
        world.advance(10 * SECOND_MS);
        poll.reply().unwrap().assert_refused(401, "unauthorized");
        shop.pay(1);
        assert_eq!(column(&world.db("shop"), "SELECT '' || reads FROM waiters"), ["0"]);
    }
}

#[test]
fn a_poll_of_a_group_can_be_held_until_one_more_member_ends() {
    let world = World::new(1);
    let [near, far] = ["near", "far"].map(|id| shop_of(&world, id, "acme"));
    let key = Key::of_tenant(&world, "run", "acme");
    let members = [near.wait_for(1), far.wait_for(2), near.wait_for(3), near.wait_for(4)];
    let ids = members.each_ref().map(|it| &it.id);
    let group = key.post("/groups", json!({ "waiters": ids, "waitFor": "settled" })).ok();
    let path = |query: &str| format!("/waiters/{}?wait=60s{query}", text(&group["id"]));
    let mut for_all = world.start(key.request("GET", &path(""), Value::Null));
    for (known, member) in members[..3].iter().enumerate() {
        let path = path(&format!("&ended={known}"));
        let mut polls =
            [key.request("GET", &path, Value::Null), Request::api("GET", &path, &Value::Null)]
                .map(|request| world.start(request));
        world.advance(15 * SECOND_MS);
        assert!(polls.iter_mut().all(|poll| poll.reply().is_none()));
        member.cancel();
        world.advance(1);
        for mut poll in polls {
            assert_eq!(poll.reply().unwrap().ok()["members"][known]["status"], "cancelled");
        }
    }
    assert!(for_all.reply().is_none());
    let asked_at = world.now();
    assert_eq!(key.get(&path("&ended=2")).ok()["group"]["ended"], 3);
    assert_eq!(world.now(), asked_at);
    key.get(&path("&ended=-1")).assert_refused(400, "invalid_request");
}

#[test]
fn a_poll_is_held_for_as_long_as_it_asks_and_answered_at_once() {
    let world = World::new(1);
    let (shop, key) = (shop_of(&world, "shop", "acme"), Key::of_tenant(&world, "run", "acme"));
    let (waiter, stream) = (shop.wait_for(1), shop.wait_with(1, json!({ "maxEvents": 2 })));
    assert_eq!(key.get(&format!("{}?wait=25s", waiter.path())).ok()["status"], "waiting");
    assert!((25_000..25_500).contains(&(world.now() - START_MS)));

    let paths =
        [format!("{}?wait=60s", waiter.path()), format!("{}/events?wait=60s", stream.path())];
    let mut polls = paths.map(|path| world.start(key.request("GET", &path, Value::Null)));
    world.advance(35 * SECOND_MS);
    assert!(polls.iter_mut().all(|poll| poll.reply().is_none()));
    shop.pay(1);
    let [result, page] = polls.map(|mut poll| poll.reply().unwrap().ok());
    assert_eq!((&result["status"], &page["data"][0]["n"]), (&json!("resumed"), &json!(1)));
}

#[test]
fn made_up_keys_and_the_deployments_own_never_reach_the_registry() {
    let world = World::new(1);
    let (waiter, key) =
        (Shop::open(&world).wait_for(1), Key::make(&world, "read", json!({})).secret);
    let changed = |at: usize, to: &str| [&key[..at], to, &key[at + 1..]].concat();
    let forgeries =
        (4..key.len()).flat_map(|at| [changed(at, "a"), changed(at, &key[at..=at].to_uppercase())]);
    let asked = registry_requests(&world, || {
        for forgery in forgeries.chain([format!("{key}aaaaaaaa")]).filter(|it| *it != key) {
            let request = Request::api("GET", CURRENT, &Value::Null).with_key(&forgery);
            assert_eq!(world.send(request).status, 401);
        }
        world.get(&format!("{}?wait=30s", waiter.path())).ok();
    });
    assert_eq!(asked, 0);
}

#[test]
fn a_burst_asks_the_registry_once_and_a_deleted_key_never_again() {
    let world = World::new(1);
    let key = Key::make(&world, "read", json!({}));
    world.set_faults(Faults { latency_ms: 50, ..Faults::default() });
    let burst = |status| {
        let request = key.request("GET", CURRENT, Value::Null).through_isolate(1);
        registry_requests(&world, || {
            let all = [0; 50].map(|_| world.start(request.clone()));
            all.into_iter().for_each(|it| assert_eq!(world.finish(it).status, status));
            world.advance(MINUTE_MS);
        })
    };
    assert_eq!(burst(200), 1);
    key.delete().ok();
    assert_eq!((burst(401), burst(401)), (1, 0));
}

#[test]
fn a_key_that_cannot_be_checked_is_told_to_try_again() {
    let world = World::new(1);
    let key = Key::make(&world, "read", json!({}));
    key.get(CURRENT).ok();
    world.object(REGISTRY).is_unreachable.set(true);
    world.advance(10 * SECOND_MS);
    key.get(CURRENT).assert_refused(503, "unavailable");
    world.object(REGISTRY).is_unreachable.set(false);
    world.advance(SECOND_MS);
    key.get(CURRENT).ok();
}
