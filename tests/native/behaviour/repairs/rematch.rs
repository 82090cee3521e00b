//! A rematch gives each waiter what it would have had with the right path, and nothing else.

use hookwait::base::limits::INGEST_SLICE_NS;
use hookwait::base::time::format_date;

use super::support::*;
use crate::behaviour::query_cost::Meter;

#[test]
fn it_resumes_with_the_earliest_event_and_leaves_the_rest_waiting_on_the_new_path() {
    let world = World::new(1);
    let shop = shop_with_ledger(&world);
    let [paid, unpaid] = [1, 2].map(|order| stuck(&shop, order, json!({})));
    let sound = shop.wait_for(3);
    let first = shop.pay(1);
    shop.deliver(step("again"));
    let preview = world.api(REMATCH.0, REMATCH.1, mend(json!({ "dryRun": true }))).ok();
    assert_eq!(preview, json!({ "waiters": 2, "resumed": 1 }));
    assert_eq!(
        (paid.status(), unpaid.read()["match"].take()),
        ("waiting".into(), mistyped(2)["match"].take())
    );

    assert_eq!(rematch(&world, mend(json!({}))), (2, 1));
    let resumed = paid.read();
    assert_eq!(resumed["deliveryId"], first);
    assert_eq!(resumed["result"]["output"].get("resolvedBy"), None);
    assert_eq!(
        [resumed["match"].clone(), unpaid.read()["match"].take()],
        [json!({ "event.order": "1" }), json!({ "event.order": "2" })]
    );
    assert_eq!(rematch(&world, mend(json!({}))), (0, 0));
    shop.pay(2);
    assert_eq!([unpaid.status(), sound.status()], ["resumed", "waiting"]);
    assert_eq!([APP, LEDGER].map(|url| received_at(&world, url).len()), [2, 3]);
    assert_eq!(shop.rows("shapes"), 1);
}

#[test]
fn a_retried_create_gets_its_waiter_with_the_old_match_or_the_new() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let keyed = |order: i32| json!({ "idempotencyKey": order.to_string() });
    let waiters = [1, 2].map(|order| (order, stuck(&shop, order, keyed(order))));
    shop.pay(1);
    rematch(&world, mend(json!({})));
    for (order, waiter) in waiters {
        assert_eq!(stuck(&shop, order, keyed(order)).id, waiter.id);
        assert_eq!(shop.wait_with(order, keyed(order)).id, waiter.id);
        let other = shop.create(3, with(mistyped(3), keyed(order)));
        other.assert_refused(422, "idempotency_key_reused");
    }
}

#[test]
fn the_other_paths_the_filter_and_the_tag_all_still_count() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiters = [
        json!({ "match": { "event.order_id": 1, "event.p": 2, "event.step": "b" } }),
        json!({ "match": { "event.order_id": 1, "event.step": "b" } }),
        json!({ "filter": "event.step == 'c'" }),
        json!({ "filter": "event.step == 'z'" }),
        json!({ "match": { "event.order_id": 2, "event.order": 1 } }),
        json!({ "tags": [] }),
    ];
    let waiters = waiters.map(|it| stuck(&shop, 1, with(json!({ "tags": ["bad"] }), it)));
    let [_, b, c] = ["a", "b", "c"].map(|name| shop.deliver(step(name)));
    let body = mend(json!({ "tag": "bad" }));
    assert_eq!(rematch(&world, body.clone()), (4, 2));
    let resumed_by =
        waiters.each_ref().map(|it| it.read()["deliveryId"].as_str().map(str::to_owned));
    assert_eq!(resumed_by, [None, Some(b), Some(c), None, None, None]);
    assert_eq!(
        waiters[0].read()["match"],
        json!({ "event.order": 1, "event.p": 2, "event.step": "b" })
    );
    assert_eq!(world.api(REMATCH.0, REMATCH.1, body).ok()["skipped"], 1);
}

#[test]
fn it_takes_no_replay_no_other_urls_event_and_nothing_of_a_deleted_namesake() {
    let world = World::new(1);
    Shop::open(&world).pay(1);
    world.api("DELETE", "/endpoints/shop", Value::Null).ok();
    let shop = shop_with_ledger(&world);
    let early = shop.pay(2);
    world.advance(2 * HOUR_MS);
    let own = shop.wait_with(0, json!({ "match": null, "filter": "event.order == 0" }));
    let waiters = [1, 2, 3, 4].map(|order| stuck(&shop, order, json!({})));
    world.api("POST", &format!("/deliveries/{early}/replay"), Value::Null).ok();
    world.deliver(own.url.as_ref().unwrap(), payment(3)).ok();
    let erased = shop.pay(4);
    world.advance(1);
    world.api("DELETE", &format!("/deliveries/{erased}"), Value::Null).ok();
    assert_eq!(rematch(&world, mend(json!({ "since": "1h" }))), (4, 0));
    assert_eq!(rematch(&world, json!({ "since": "1w" })), (4, 1));
    assert_eq!(waiters[1].read()["deliveryId"], early);
}

#[test]
fn no_repair_gives_one_tenants_event_to_the_next_ones_run() {
    let world = World::new(1);
    let theirs = Shop::named(&world, "shop", json!({ "tenantId": "acme" })).pay(1);
    let waiter = Shop::named(&world, "shop", json!({ "tenantId": "globex" })).wait_for(1);
    assert_eq!(rematch(&world, json!({ "since": "1h" })), (1, 0));
    let refused = waiter.post("resolve", json!({ "deliveryId": theirs }));
    assert!(refused.status == 400 && refused.text.contains("another tenant"), "{}", refused.text);
}

#[test]
fn since_reaches_before_each_waiter_but_not_to_the_event_of_its_runs_last_wait() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    shop.wait_for("served");
    shop.pay("served");
    shop.pay("early");
    world.advance(10 * MINUTE_MS);
    let [again, early, twin] = ["served", "early", "early"].map(|order| shop.wait_for(order));
    world.advance(HOUR_MS);
    assert_eq!(rematch(&world, json!({})), (3, 0));
    assert_eq!(rematch(&world, json!({ "since": "9m" })), (3, 0));
    assert_eq!(rematch(&world, json!({ "since": format_date(START_MS + 1) })), (3, 0));
    assert_eq!(rematch(&world, json!({ "since": "10m" })), (3, 2));
    assert_eq!([again, early, twin].map(|it| it.status()), ["waiting", "resumed", "resumed"]);
}

#[test]
fn a_stream_gets_its_events_once_and_in_order_while_more_arrive() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let [endless, three] = [1_000, 3].map(|most| stuck(&shop, 1, json!({ "maxEvents": most })));
    let until = stuck(&shop, 1, json!({ "until": "event.step == '1'" }));
    let mut sent = 0;
    let mut send = || {
        shop.deliver(step(sent));
        sent += 1;
    };
    (0..20).for_each(|_| send());
    shrink_slices(&world);
    let preview = pages(&world, REMATCH, &mend(json!({ "dryRun": true })), || {});
    // It is given up after a page, and begun again.
    let first = world.api(REMATCH.0, REMATCH.1, mend(json!({}))).ok();
    let rest = pages(&world, REMATCH, &mend(json!({})), &mut send);
    assert!(rest.len() > 1);
    send();
    for pages in [preview, [vec![first], rest].concat()] {
        assert_eq!([sum(&pages, "waiters"), sum(&pages, "resumed")], [3, 2]);
    }
    for (stream, count) in [(endless, sent), (three, 3), (until, 2)] {
        assert_eq!(steps_of(&stream), Vec::from_iter((0..count).map(|n| n.to_string())));
    }
}

#[test]
fn no_event_falls_between_its_pages_and_a_preview_outlasts_a_crash() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiters = Vec::from_iter((0..50).map(|order| stuck(&shop, order, json!({}))));
    (0..10).for_each(|order| drop(shop.pay(order * 2)));
    shrink_slices(&world);
    let mut crashes = 0..2;
    let crash = || crashes.next().into_iter().for_each(|_| world.crash("shop"));
    let preview = pages(&world, REMATCH, &mend(json!({ "dryRun": true })), crash);
    assert_eq!([sum(&preview, "waiters"), sum(&preview, "resumed")], [50, 10]);

    // One from each end, so that some are paid before they are renamed and some after.
    let mut paid = Vec::from_iter((0..10).map(|order| order * 2));
    let made = pages(&world, REMATCH, &mend(json!({})), || {
        let orders = [paid.len() - 9, 59 - paid.len()];
        paid.extend(orders.into_iter().inspect(|order| drop(shop.pay(order))));
        world.crash("shop");
    });
    assert_eq!((made.len() > 2, sum(&made, "waiters")), (true, 50));
    for (order, waiter) in waiters.iter().enumerate() {
        assert_eq!(waiter.status() == "resumed", paid.contains(&order), "{order}");
    }
}

#[test]
fn a_member_reports_to_its_group_and_an_overdue_waiter_times_out() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let (member, overdue) =
        (stuck(&shop, 1, json!({})), stuck(&shop, 2, json!({ "timeout": "1s" })));
    let group = group_of(&world, &[&member], json!({}));
    shop.pay(1);
    shop.pay(2);
    miss_alarm(&world, "shop", 2 * SECOND_MS);
    assert_eq!(rematch(&world, mend(json!({}))), (1, 1));
    assert_eq!([group.status(), overdue.status()], ["resumed", "timed_out"]);
}

#[test]
fn a_delivery_that_is_fanning_out_keeps_the_waiters_that_it_has_yet_to_reach() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiters = [(); 9].map(|()| stuck(&shop, 1, json!({})));
    shop.pay(1);
    shrink_slices(&world);
    let event = json!({ "id": "evt_old", "order_id": "1" }).to_string();
    let pending = shop.begin(Request::stripe(&shop.url, STRIPE_SECRET, &event, world.now()));
    world.platform.slice_ns.set(INGEST_SLICE_NS);
    assert_eq!(shop.rows("fan_outs"), 1);
    let answer = world.api(REMATCH.0, REMATCH.1, mend(json!({}))).ok();
    assert_eq!(answer, json!({ "waiters": 0, "resumed": 0 }));
    let id = world.finish(pending).ok()["deliveryId"].take();
    assert!(waiters.iter().all(|waiter| waiter.read()["deliveryId"] == id));
    assert_eq!(received_at(&world, APP).len(), 9);
}

#[test]
fn a_request_that_is_between_slices_finds_a_waiter_that_is_renamed_behind_it() {
    for is_batch in [false, true] {
        let world = World::new(1);
        let shop = Shop::for_batches(&world, json!({}));
        let waiter = stuck(&shop, 1, json!({ "filter": "event.step == 'last'" }));
        shop.wait_with(1, json!({ "filter": "event.step == 'never'" }));
        shop.copy_last_waiter(8, "filter");
        shrink_slices(&world);
        let steps = ["a", "b", "c", "d", "last"].map(step);
        let mut pending =
            world.start(shop.batch_request(steps.into_iter().skip(if is_batch { 0 } else { 4 })));
        world.advance(if is_batch { 11 } else { 3 });
        world.platform.slice_ns.set(INGEST_SLICE_NS);
        assert!(pending.reply().is_none());
        let answer = world.api(REMATCH.0, REMATCH.1, mend(json!({}))).ok();
        assert_eq!(answer, json!({ "waiters": 1, "resumed": 0 }));
        world.finish(pending).ok();
        assert_eq!(waiter.status(), "resumed", "{is_batch}");
    }
}

#[test]
fn at_the_limit_on_shapes_it_is_refused_only_if_the_old_shape_would_stay() {
    let world = World::new(1).with_var("WEBHOOK_WAITER_MAX_SHAPES", 1);
    let shop = Shop::open(&world);
    let waiter = stuck(&shop, 1, json!({ "tags": ["bad"] }));
    stuck(&shop, 2, json!({}));
    for dry_run in [true, false] {
        let body = mend(json!({ "tag": "bad", "dryRun": dry_run }));
        world.api(REMATCH.0, REMATCH.1, body).assert_refused(422, "shape_limit");
    }
    assert_eq!(rematch(&world, mend(json!({}))), (2, 0));
    shop.pay(1);
    assert_eq!((waiter.status(), shop.rows("shapes")), ("resumed".into(), 1));
}

#[test]
fn it_says_when_history_that_it_should_have_searched_is_gone() {
    let world = World::new(1).with_var("WEBHOOK_RETENTION", "1h");
    let shop = Shop::open(&world);
    stuck(&shop, 1, json!({}));
    shop.pay(1);
    world.advance(3 * HOUR_MS);
    stuck(&shop, 2, json!({ "tags": ["recent"] }));
    let recent = world.api(REMATCH.0, REMATCH.1, mend(json!({ "tag": "recent" }))).ok();
    assert_eq!(recent, json!({ "waiters": 1, "resumed": 0 }));
    let since = format_date(START_MS + 1);
    let old = world.api(REMATCH.0, REMATCH.1, mend(json!({}))).ok();
    assert_eq!(old, json!({ "waiters": 1, "resumed": 0, "searchedSince": since }));
}

#[test]
fn a_bad_request_names_its_fault() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    (0..30).for_each(|order| drop(stuck(&shop, order, json!({}))));
    let refused = |path: &str, body: Value, fault: &str| {
        let reply = world.api("POST", path, body);
        assert!(reply.status == 400 && reply.text.contains(fault), "{}", reply.text);
    };
    for (body, fault) in [
        (json!({ "rename": { "order_id": "event.order" } }), "a path starts with"),
        (json!({ "rename": { "event.a": "event.b", "event.b": "event.a" } }), "two steps"),
        (json!({ "rename": { "header.A": "event.a", "header.a": "event.b" } }), "twice"),
        (json!({ "rename": { "event.a": "header.stripe-signature" } }), "credential"),
        (json!({ "since": "yesterday" }), "since"),
        (json!({ "tag": "" }), "tag"),
        (json!({ "dry_run": true }), "dry_run"),
    ] {
        refused(REMATCH.1, body, fault);
    }
    shrink_slices(&world);
    let preview = world.api(REMATCH.0, REMATCH.1, mend(json!({ "dryRun": true }))).ok();
    let path = format!("{}?page[after]={}", REMATCH.1, text(&preview["pagination"]["next"]));
    refused(&path, mend(json!({})), "another body");
}

#[test]
fn its_work_grows_with_waiters_plus_deliveries_and_not_with_their_product() {
    let [small, large] = [30, 120].map(|count| {
        let world = World::new(1);
        let mut meter = Meter::on(&world);
        let shop = Shop::open(&world);
        (0..count).for_each(|order| drop(stuck(&shop, order, json!({ "resume": null }))));
        (0..count).for_each(|order| drop(shop.pay(order * 2)));
        meter.measure("rematch", || rematch(&world, mend(json!({}))));
        meter.costs[0].1
    });
    assert!(large < 6 * small, "{small} steps, then {large}");
}
