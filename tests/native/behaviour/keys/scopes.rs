//! The edges of a scope: groups that cross it, and endpoints that change hands.

use super::support::*;

fn group_of(members: &[&Waiter], fields: Value) -> Value {
    let ids = Vec::from_iter(members.iter().map(|it| &it.id));
    with(json!({ "waiters": ids, "waitFor": "any" }), fields)
}

fn operators_group<'a>(world: &'a World, members: &[&Waiter], fields: Value) -> Waiter<'a> {
    let id = text(&world.api("POST", "/groups", group_of(members, fields)).ok()["id"]);
    Waiter { world, id, url: None }
}

fn delete(shop: &Shop) {
    shop.world.api("DELETE", &format!("/endpoints/{}", shop.id), Value::Null).ok();
}

#[test]
fn a_poll_on_anothers_waiter_is_not_held() {
    let world = World::new(1);
    let waiter = shop_of(&world, "globex", "globex").wait_for(1);
    let key = Key::of_tenant(&world, "run", "acme");
    key.get(&format!("{}?wait=30s", waiter.path())).assert_refused(404, "not_found");
    assert_eq!(world.now(), START_MS);
}

#[test]
fn a_group_takes_no_member_from_outside_the_scope() {
    let world = World::new(1);
    let ours = shop_of(&world, "acme", "acme").wait_for(1);
    let theirs = shop_of(&world, "globex", "globex").wait_for(1);
    let key = Key::of_tenant(&world, "run", "acme");
    for members in [[&ours, &theirs], [&theirs, &ours]] {
        key.post("/groups", group_of(&members, json!({}))).assert_refused(404, "not_found");
    }
    world.object("globex").is_unreachable.set(true);
    key.post("/groups", group_of(&[&ours, &theirs], json!({}))).assert_refused(503, "unavailable");
    world.object("globex").is_unreachable.set(false);
    ours.cancel();
    world.advance(MINUTE_MS);
    assert_eq!((theirs.status().as_str(), &theirs.read()["memberOf"]), ("waiting", &Value::Null));
}

#[test]
fn a_group_is_in_a_scope_only_with_all_of_its_members() {
    for scope in [json!({ "tenantId": "acme" }), json!({ "endpoints": ["pay", "ship"] })] {
        let world = World::new(1);
        let [paid, shipped, theirs] = [("pay", "acme"), ("ship", "acme"), ("other", "globex")]
            .map(|(id, tenant)| shop_of(&world, id, tenant).wait_for(1));
        let fields = json!({ "idempotencyKey": "k", "resume": { "url": APP } });
        let mixed = operators_group(&world, &[&paid, &theirs], fields.clone());
        let nested = operators_group(&world, &[&paid, &mixed], json!({}));
        let inside = operators_group(&world, &[&paid, &shipped], json!({}));
        let [run, read] = ["run", "read"].map(|role| Key::make(&world, role, scope.clone()));

        for group in [&mixed, &nested] {
            run.get(&group.path()).assert_refused(404, "not_found");
            run.post(&format!("{}/cancel", group.path()), Value::Null)
                .assert_refused(404, "not_found");
            run.post("/groups", group_of(&[group], json!({}))).assert_refused(404, "not_found");
            read.get(&format!("{}/explain", group.path())).assert_refused(404, "not_found");
        }
        run.post("/groups", group_of(&[&paid, &theirs], fields)).assert_refused(404, "not_found");
        assert_eq!(read.list("/endpoints/pay/waiters"), [&*inside.id, &paid.id]);
        assert_eq!(theirs.status(), "waiting");
        mixed.cancel();
        assert!(!read.get("/callbacks?endpoint=pay").text.contains(&mixed.id));
        let own = run.post("/groups", group_of(&[&inside, &shipped], json!({}))).ok();
        run.get(&format!("/waiters/{}", text(&own["id"]))).ok();
    }
}

#[test]
fn a_member_names_no_group_that_is_out_of_the_scope() {
    let world = World::new(1);
    let ours = shop_of(&world, "acme", "acme").wait_for(1);
    let theirs = shop_of(&world, "globex", "globex").wait_for(1);
    let keep = json!({ "rest": "keep" });
    let inside = operators_group(&world, &[&ours], keep.clone());
    let here = operators_group(&world, &[&ours, &theirs], keep);
    let there = operators_group(&world, &[&theirs, &ours], json!({}));
    world.advance(SECOND_MS);
    let key = Key::of_tenant(&world, "read", "acme");
    assert_eq!(ours.read()["memberOf"].as_array().unwrap().len(), 3);
    assert_eq!(key.get(&ours.path()).ok()["memberOf"], json!([inside.id]));

    there.cancel();
    world.advance(SECOND_MS);
    let explain = format!("{}/explain", ours.path());
    assert_eq!(world.get(&explain).ok()["causes"][0]["waiterId"], there.id);
    let shown = key.get(&explain).text;
    assert!(shown.contains("A group that it was in ended first"), "{shown}");
    assert!(!shown.contains(&there.id) && !shown.contains(&here.id), "{shown}");
}

/// Leaves an ended waiter, a delivery and their callbacks, as `acme`'s run would.
fn history<'a>(shop: &Shop<'a>) -> (Waiter<'a>, String) {
    let waiter = shop.wait_with("old", json!({ "idempotencyKey": "k" }));
    (waiter, shop.pay("old"))
}

#[track_caller]
fn assert_hidden(shop: &Shop, scope: Value, (waiter, delivery): &(Waiter, String)) {
    let [run, read] = ["run", "read"].map(|role| Key::make(shop.world, role, scope.clone()));
    read.get("/endpoints/shop").ok();
    for path in [waiter.path(), format!("/deliveries/{delivery}")] {
        read.get(&path).assert_refused(404, "not_found");
    }
    for list in ["/endpoints/shop/waiters", "/deliveries", "/callbacks"] {
        assert_eq!(read.list(list), [""; 0], "{list}");
    }
    let attach = json!({ "resume": { "url": "https://run.example.com" } });
    run.post(&format!("{}/wait", waiter.path()), attach).assert_refused(404, "not_found");
    run.post("/groups", group_of(&[waiter], json!({}))).assert_refused(404, "not_found");
    run.create(shop, "old", json!({ "after": delivery })).assert_refused(400, "invalid_request");
    let again = || run.create(shop, "old", json!({ "lookback": "1h", "idempotencyKey": "k" })).ok();
    let (created, repeated) = (again(), again());
    assert_eq!((&created["status"], &created["isCached"]), (&json!("waiting"), &json!(false)));
    assert_eq!(repeated["id"], created["id"]);
    let explained = read.get(&format!("/waiters/{}/explain", text(&created["id"])));
    assert!(explained.status == 200 && !explained.text.contains(delivery), "{}", explained.text);
}

#[test]
fn an_endpoint_that_changes_tenant_takes_no_history_with_it() {
    for by_way_of in [json!("acme"), Value::Null] {
        let world = World::new(1);
        let old = history(&shop_of(&world, "shop", "acme"));
        let former = Key::of_tenant(&world, "read", "acme");
        former.get(&old.0.path()).ok();
        shop_of(&world, "shop", by_way_of);
        let shop = shop_of(&world, "shop", "globex");
        assert_hidden(&shop, json!({ "tenantId": "globex" }), &old);
        assert_eq!(
            [former.get("/endpoints/shop").status, former.get(&old.0.path()).status],
            [404; 2]
        );
        assert_eq!(former.list("/endpoints"), [""; 0]);
        assert!(!former.get("/metrics").text.contains("shop"));
        assert_eq!(shop.wait_with("old", json!({ "idempotencyKey": "k" })).id, old.0.id);
    }
}

#[test]
fn nor_does_one_that_changed_tenant_under_0_1_0() {
    for asked_after_ms in [0, MINUTE_MS] {
        let world = World::new(1);
        let shop = shop_of(&world, "shop", "acme");
        (0..5).for_each(|order| drop(shop.pay(order)));
        let old = history(&shop);
        world.advance(SECOND_MS);
        let shop = shop_of(&world, "shop", "globex");
        let (waiter, deliveries) = (shop.wait_for("new"), [7, 8, 9].map(|order| shop.pay(order)));
        let as_0_1_0 = "UPDATE documents SET json = json_remove(json, '$.tenantFrom');
                        INSERT INTO backfills VALUES ('tenant_from', 0, 1)";
        world.db("shop").execute_batch(as_0_1_0).unwrap();
        world.crash("shop");
        shop.stats();
        world.advance(asked_after_ms);
        let key = Key::of_tenant(&world, "read", "globex");
        key.get(&format!("/deliveries/{}", old.1)).assert_refused(404, "not_found");
        assert_eq!(key.list("/endpoints/shop/waiters"), [waiter.id]);
        assert!(key.list("/deliveries?endpoint=shop").iter().eq(deliveries.iter().rev()));
    }
}

#[test]
fn an_endpoint_that_is_made_again_shows_nothing_of_anothers() {
    for scope in [json!({ "tenantId": "globex" }), json!({ "endpoints": ["shop"] })] {
        for first_tenant in [json!("acme"), Value::Null] {
            let world = World::new(1);
            let shop = shop_of(&world, "shop", first_tenant);
            let old = history(&shop);
            delete(&shop);
            assert_hidden(&shop_of(&world, "shop", "globex"), scope.clone(), &old);
        }
    }
}

#[test]
fn a_tenant_keeps_what_was_never_anothers() {
    let world = World::new(1);
    let (waiter, delivery) = history(&shop_of(&world, "shop", Value::Null));
    let key = Key::of_tenant(&world, "read", "acme");
    let statuses =
        || [waiter.path(), format!("/deliveries/{delivery}")].map(|it| key.get(&it).status);
    assert_eq!(statuses(), [404; 2]);
    for (tenant, status) in [(json!("acme"), 200), (Value::Null, 404), (json!("acme"), 200)] {
        shop_of(&world, "shop", tenant);
        assert_eq!(statuses(), [status; 2]);
    }
    delete(&shop_of(&world, "shop", "acme"));
    assert_eq!(statuses(), [200; 2]);
    shop_of(&world, "shop", "acme");
    assert_eq!(statuses(), [200; 2]);
}

#[test]
fn a_tenants_targets_get_no_event_of_the_next_tenant() {
    let world = World::new(1);
    let (shop, key) = (shop_of(&world, "shop", "acme"), Key::of_tenant(&world, "run", "acme"));
    let resume = json!({ "resume": { "url": "https://acme.example.com" } });
    let filtered =
        with(resume.clone(), json!({ "filter": "event.order == 'x' || event.order == '1'" }));
    let (attached, operators) = (shop.wait_for(1), shop.wait_for(1));
    key.post(&format!("{}/wait", attached.path()), resume.clone()).ok();
    let early = key.wait_for(&shop, "0", resume.clone());
    let theirs = [
        key.wait_for(&shop, "1", filtered),
        key.wait_for(&shop, "1", with(resume.clone(), json!({ "maxEvents": 5 }))),
        attached,
    ];
    let own_url = text(&key.create(&shop, "", with(resume, json!({ "match": null }))).ok()["url"]);
    shop.pay(0);
    assert_eq!(early.status(), "resumed");
    world.take_received();

    shop_of(&world, "shop", "globex").pay(1);
    world.deliver(&own_url, payment(2)).ok();
    assert_eq!(theirs.map(|it| it.status()), ["waiting"; 3]);
    assert_eq!(operators.status(), "resumed");
    assert!(world.received().iter().all(|it| it.url == APP));
}

#[test]
fn nor_does_a_tenants_run_that_the_endpoints_own_target_would_resume() {
    let world = World::new(1);
    let of = |tenant| json!({ "tenantId": tenant, "resume": { "url": APP } });
    let shop = Shop::named(&world, "shop", of("acme"));
    let key = Key::of_tenant(&world, "run", "acme");
    let [early, late] =
        ["1", "2"].map(|order| key.wait_for(&shop, order, json!({ "resume": null })));
    shop.pay(1);
    Shop::named(&world, "shop", of("globex")).pay(2);
    assert_eq!([early.status(), late.status()], ["resumed", "waiting"]);
    assert_eq!(world.received().len(), 1);
}

#[test]
fn an_object_that_still_runs_0_1_0_answers_no_key_with_limits() {
    let world = World::new(1);
    let waiter = shop_of(&world, "shop", "globex").wait_for(1);
    let key = Key::of_tenant(&world, "run", "acme");
    world.hold_back_at_0_1_0("shop");
    key.get(&waiter.path()).assert_refused(503, "unavailable");
}

#[test]
fn a_key_with_a_scope_gets_quota_that_other_tenants_hold_unused() {
    let world = World::new(1).with_var("WEBHOOK_WAITER_MAX_PER_ENVIRONMENT", 1);
    shop_of(&world, "globex", "globex").wait_for(1).cancel();
    let key = Key::of_tenant(&world, "run", "acme");
    key.create(&shop_of(&world, "acme", "acme"), "1", json!({})).ok();
}

#[test]
fn a_search_finds_nothing_from_before_the_tenant_nor_a_group_that_crosses_its_scope() {
    let world = World::new(1);
    let (old_waiter, old_delivery) = history(&shop_of(&world, "shop", "globex"));
    let shop = shop_of(&world, "shop", "acme");
    let (ours, theirs) =
        (shop.wait_for("old-1"), shop_of(&world, "other", "globex").wait_for("old"));
    let mixed = operators_group(&world, &[&ours, &theirs], json!({ "tags": ["old"] }));
    let key = Key::of_tenant(&world, "read", "acme");
    assert_eq!(key.list("/search?q=old"), [&*ours.id]);
    for id in [&old_waiter.id, &old_delivery, &theirs.id, &mixed.id] {
        assert_eq!(key.list(&format!("/search?q={id}")), [""; 0]);
    }
    assert_eq!(key.list("/deliveries?where=event.order+%3D%3D+'old'"), [""; 0]);
    key.get(&format!("/deliveries/{old_delivery}/erasure")).assert_refused(404, "not_found");
}
