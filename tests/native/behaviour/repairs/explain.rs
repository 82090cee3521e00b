//! Explain finds the waiter's own event wherever it is, blames no other, and offers cures that work.

use data_encoding::BASE64URL_NOPAD;
use hookwait::base::limits::SCAN_ROWS;

use super::support::*;
use crate::behaviour::copies::copy_last;

fn path(waiter: &Waiter) -> String {
    format!("{}/explain", waiter.path())
}

fn explain(waiter: &Waiter) -> Value {
    pages(waiter.world, ("GET", &path(waiter)), &Value::Null, || {}).pop().unwrap()
}

fn kinds(explained: &Value) -> Vec<String> {
    each(&explained["causes"], "kind")
}

fn matching<'a>(shop: &Shop<'a>, expected: Value) -> Waiter<'a> {
    shop.wait_with("", json!({ "match": expected }))
}

/// Follows the first cause's first cure, and gives the delivery that then resumed the waiter.
fn cure(waiter: &Waiter) -> Value {
    let mut cure = explain(waiter)["causes"][0]["cures"][0].take();
    let mut take = |field| cure.as_object_mut().unwrap().remove(field).map(|it| text(&it));
    match (take("action").unwrap().as_str(), take("endpoint").as_deref()) {
        ("rematch", Some("shop")) => drop(rematch(waiter.world, cure)),
        ("resolve", None) => drop(waiter.post("resolve", cure).ok()),
        other => panic!("{other:?} is no cure"),
    }
    waiter.read()["deliveryId"].take()
}

/// Stores copies of the latest delivery, much faster than sending them.
fn copy_last_delivery(shop: &Shop, count: usize) {
    let copy = format!(
        "WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies LIMIT {count})
         INSERT INTO deliveries (nonce, created_at, outcome, size, details, event)
         SELECT nonce, created_at, outcome, size, details, event
         FROM copies, (SELECT * FROM deliveries ORDER BY seq DESC LIMIT 1)"
    );
    shop.world.db(&shop.id).execute(&copy, []).unwrap();
    shop.world.crash(&shop.id);
}

#[test]
fn other_runs_events_are_no_cause_however_like_its_own() {
    let order = json!({ "event.type": "paid", "event.order": "ord_1" });
    for (expected, event) in [
        (&order, json!({ "type": "paid", "order": "ord_2" })),
        (&order, json!({ "type": "paid", "order": "ord_12" })),
        (&order, json!({ "type": "paid", "invoice": "in_1", "note": "not ord_1" })),
        (&order, json!({ "type": "paid", "order": "ord_2", "replaces": "ord_1" })),
        (&order, json!({ "type": "refunded", "order": "ord_1", "was": "paid" })),
        (&json!({ "event.pull": 3 }), json!({ "quantity": 3 })),
        (&json!({ "event.repo": "r_1", "event.pull": 3 }), json!({ "repo": "r_1", "stars": 3 })),
        (&json!({ "event.repo": "r_1", "event.pull": 3 }), json!({ "repo": "r_1", "pull": 4 })),
        (&json!({ "event.to": "a_1", "event.ok": true }), json!({ "to": "a_1", "live": true })),
        (&json!({ "event.order": 100001 }), json!({ "order": 100002, "amount": 100001 })),
    ] {
        let world = World::new(1);
        let shop = Shop::open(&world);
        let waiter = matching(&shop, expected.clone());
        shop.deliver(&event);
        let explained = explain(&waiter);
        assert_eq!(kinds(&explained), ["not_yet"], "{event}");
        assert_eq!(
            explained["searched"],
            json!({ "complete": true, "deliveries": 1, "missing": 0 })
        );
    }
}

#[test]
fn a_filter_that_names_the_order_is_failed_only_by_that_orders_event() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let filter = "event.order == 'ord_1' && event.amount > 5";
    let waiter = shop.wait_with("", json!({ "match": { "event.type": "paid" }, "filter": filter }));
    let pay = |order| shop.deliver(json!({ "type": "paid", "order": order, "amount": 1 }));
    pay("ord_12");
    let explained = explain(&waiter);
    assert_eq!(kinds(&explained), ["not_yet"]);
    assert_eq!(explained["nearest"][0]["isOwn"], false);
    let own = pay("ord_1");
    pay("ord_3");
    assert_eq!(kinds(&explain(&waiter)), ["filter_failed"]);
    assert_eq!(cure(&waiter), own);
}

#[test]
fn a_misplaced_value_is_found_among_other_orders_and_its_cure_mends_all_on_that_path() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let wait =
        |order| matching(&shop, json!({ "event.type": "paid", "event.metadata.order_id": order }));
    let pay = |order: &str| {
        shop.deliver(json!({ "type": "paid", "for": order, "metadata": { "orderId": order } }))
    };
    let (waiter, other) = (wait("ord_1"), wait("ord_12"));
    let own = pay("ord_1");
    let others = Vec::from_iter((10..18).map(|n| pay(&format!("ord_{n}"))));

    let explained = explain(&waiter);
    let (old, new) = ("event.metadata.order_id", "event.metadata.orderId");
    let message =
        format!("Delivery {own} has \"ord_1\" at {new}, but the waiter looks for it at {old}.");
    let cures = json!([
        { "action": "rematch", "endpoint": "shop", "rename": { old: new } },
        { "action": "resolve", "deliveryId": own },
    ]);
    let cause = json!({ "kind": "value_elsewhere", "message": message, "cures": cures });
    let cause = with(cause, json!({ "deliveryId": own, "path": old, "foundAt": new }));
    assert_eq!(explained["causes"], json!([cause]));
    assert_eq!(each(&explained["nearest"], "deliveryId"), [own.as_str()]);
    assert_eq!(explained["nearest"][0]["paths"][0]["foundAt"], new);
    assert_eq!(cure(&waiter), own);
    assert_eq!(other.read()["deliveryId"], others[2]);
}

#[test]
fn a_value_in_a_string_in_xml_or_in_the_query_has_a_path_that_cures_it() {
    for (query, event, found_at) in [
        ("", r#"{"data": {"metadata.order": "ord_1"}}"#, "event.data.metadata.order"),
        ("", r#"{"Message": "{\"order\": \"ord_1\"}"}"#, "event.Message.order"),
        ("", "<p:paid><for>ord_0</for><for>ord&#95;1</for></p:paid>", "event.paid.for.1"),
        ("", "<paid order='ord_1'/>", "event.paid.@order"),
        ("?data.id=ord%5F1", "{}", "query.data.id"),
    ] {
        let world = World::new(1);
        let shop = Shop::open(&world);
        let waiter = shop.wait_for("ord_1");
        let own = world.deliver(&format!("{}{query}", shop.url), event).ok()["deliveryId"].take();
        let cause = explain(&waiter)["causes"][0].take();
        assert_eq!([&cause["kind"], &cause["foundAt"]], ["value_elsewhere", found_at]);
        assert_eq!(cure(&waiter), own, "{event}");
    }
}

#[test]
fn a_body_that_no_path_can_go_into_is_named_as_the_cause() {
    let by_match = json!({ "match": { "event.paid.order": "ord_1", "event.paid.ok": true } });
    let by_filter = json!({ "match": { "webhook.id": "shop" }, "filter": "event.paid.ok == true" });
    for (fields, body, kind) in [
        (&by_match, r#"{"paid": {"order": "ord_1", "ok": true,}}"#, "path_missing"),
        (&by_match, "<!DOCTYPE paid><paid><order>ord_1</order></paid>", "path_missing"),
        (&by_filter, r#"{"paid": {"ok": true, "n": NaN}}"#, "filter_failed"),
        (&by_match, r#"{"paid": {"order": "ord_12", "ok": true,}}"#, "not_yet"),
    ] {
        let world = World::new(1);
        let shop = Shop::open(&world);
        let waiter = shop.wait_with("", fields.clone());
        shop.deliver(body);
        let explained = explain(&waiter);
        assert_eq!(kinds(&explained), [kind], "{body}");
        let names_it = text(&explained["summary"]).contains("Its body is plain text");
        assert_eq!(names_it, kind != "not_yet", "{explained}");
    }
}

#[test]
fn each_kind_of_miss_is_named_and_cured() {
    let order = json!({ "event.order": "ord_1" });
    for (expected, event, kind) in [
        (&order, json!({ "order": "ORD_1" }), "value_mismatch"),
        (&order, json!({ "order": "ord_1 " }), "value_mismatch"),
        (&order, json!({ "orderId": "ORD_1" }), "path_missing"),
        (&order, json!({ "orders": { "ord_1": {} } }), "path_missing"),
        (&order, json!({ "order": { "id": "ord_1" } }), "value_elsewhere"),
        (&json!({ "header.x-order": "ord_1" }), json!({ "order": "ord_1" }), "value_elsewhere"),
        (&json!({ "event.order_id": 7 }), json!({ "n": 7, "orderId": 7 }), "value_elsewhere"),
        (&json!({ "event.id": "pi_1" }), json!({ "id": "evt_1", "of": "pi_1" }), "value_elsewhere"),
    ] {
        let world = World::new(1);
        let shop = Shop::open(&world);
        let waiter = matching(&shop, expected.clone());
        let own = shop.deliver(&event);
        shop.pay("ord_2");
        assert_eq!(kinds(&explain(&waiter)), [kind], "{event}");
        assert_eq!(cure(&waiter), own, "{event}");
    }
}

#[test]
fn an_early_event_is_found_far_back_even_if_the_path_is_mistyped_too() {
    for (path, kind) in
        [("event.order", "arrived_before_waiter"), ("event.order_id", "value_elsewhere")]
    {
        let world = World::new(1);
        let shop = Shop::open(&world);
        let early = shop.pay("ord_1");
        shop.pay("ord_2");
        copy_last_delivery(&shop, 259);
        world.advance(5 * MINUTE_MS);
        let waiter = matching(&shop, json!({ path: "ord_1" }));
        let explained = explain(&waiter);
        assert_eq!(kinds(&explained), [kind]);
        assert!(text(&explained["summary"]).contains("came 5m before the waiter"), "{explained}");
        assert_eq!(explained["searched"]["deliveries"], 261);
        assert_eq!(cure(&waiter), early);
    }
}

#[test]
fn an_earlier_waits_event_and_one_written_for_another_run_are_no_cause() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    shop.wait_for("ord_1");
    shop.pay("ord_1");
    let [again, other] = [(); 2].map(|()| shop.wait_for("ord_1"));
    other.post("resolve", json!({ "event": payment("ord_1") })).ok();
    let explained = explain(&again);
    assert_eq!(kinds(&explained), ["not_yet"]);
    assert!(text(&explained["summary"]).ends_with("served an earlier wait."), "{explained}");
}

#[test]
fn a_path_is_seen_to_work_past_any_amount_of_other_traffic() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let [waiter, _] = ["ord_1", "ord_2"].map(|order| shop.wait_for(order));
    shop.deliver(json!({ "type": "invoiced", "for": "ord_1" }));
    shop.pay("another");
    copy_last(&shop, "deliveries", SCAN_ROWS, &[("dedupe_key", "NULL")]);
    shop.pay("ord_2");
    assert_eq!(each(&explain(&waiter)["causes"][0]["cures"], "action"), ["resolve"]);
}

#[test]
fn a_path_that_works_is_not_offered_for_mending() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = shop.wait_for("ord_1");
    let filtered = shop.wait_with("ord_1", json!({ "filter": "event.type == 'paid'" }));
    shop.wait_for("ord_2");
    shop.deliver(json!({ "type": "invoiced", "for": "ord_1" }));
    shop.pay("ord_2");
    assert_eq!(each(&explain(&waiter)["causes"][0]["cures"], "action"), ["resolve"]);
    assert_eq!(kinds(&explain(&filtered)), ["not_yet"]);
}

#[test]
fn a_stream_is_offered_only_the_cure_that_keeps_it_open() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let fields = json!({ "match": { "event.data.order": "1" }, "maxEvents": 9 });
    let stream = shop.wait_with("", fields);
    ["a", "b"].into_iter().for_each(|name| drop(shop.deliver(step(name))));
    assert_eq!(each(&explain(&stream)["causes"][0]["cures"], "action"), ["rematch"]);
    assert_eq!(cure(&stream), Value::Null);
    assert_eq!(steps_of(&stream), ["a", "b"]);
}

#[test]
fn a_long_search_goes_in_pages_and_claims_nothing_until_it_has_looked_everywhere() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let early = shop.pay("ord_1");
    let own_url = shop.wait_with("", json!({ "match": null, "filter": "event.order == 0" }));
    let [late, absent] = ["ord_12", "ord_123"].map(|order| stuck(&shop, order, json!({})));
    shop.pay("ord_12");
    // Each has to be read whole, since its order's id begins as the waiters' do.
    shop.pay("ord_1234");
    copy_last_delivery(&shop, 9_000);
    let failing = world.deliver(own_url.url.as_ref().unwrap(), payment(5)).ok();
    let waiter = shop.wait_for("ord_1");

    let found = ["arrived_before_waiter", "value_elsewhere"].map(|kind| vec![kind]);
    for (waiter, at_first, at_last) in [
        (&waiter, &vec![], &found[0]),
        (&late, &found[1], &found[1]),
        (&absent, &vec![], &vec!["not_yet"]),
    ] {
        let pages = pages(&world, ("GET", &path(waiter)), &Value::Null, || world.crash("shop"));
        let [first, last] = pages.as_slice() else { panic!("{} pages", pages.len()) };
        assert_eq!(kinds(first), *at_first);
        assert_eq!(first["searched"]["complete"], false);
        assert_eq!(text(&first["summary"]).ends_with("more are left."), at_first.is_empty());
        assert_eq!(kinds(last), *at_last);
        assert_eq!(
            last["searched"],
            json!({ "complete": true, "deliveries": 9_004, "missing": 0 })
        );
    }
    assert_eq!(explain(&own_url)["causes"][0]["deliveryId"], failing["deliveryId"]);
    let next = text(&world.get(&path(&waiter)).ok()["pagination"]["next"]);
    let crossed = world.get(&format!("{}?page[after]={next}", path(&late)));
    assert!(crossed.status == 400 && crossed.text.contains("another waiter"), "{}", crossed.text);
    assert_eq!(cure(&waiter), early);
}

#[test]
fn it_says_when_deliveries_that_it_should_have_searched_are_gone() {
    let world = World::new(1).with_var("WEBHOOK_RETENTION", "1h");
    let shop = Shop::open(&world);
    let waiter = stuck(&shop, "ord_1", json!({}));
    ["ord_1", "ord_2"].into_iter().for_each(|order| drop(shop.pay(order)));
    world.advance(3 * HOUR_MS);
    shop.pay("ord_3");
    let explained = explain(&waiter);
    assert_eq!(explained["causes"], json!([]));
    assert_eq!(
        [&explained["searched"]["complete"], &explained["searched"]["missing"]],
        [&json!(false), &json!(2)]
    );
    assert!(text(&explained["summary"]).contains("2 deliveries are gone"), "{explained}");
}

#[test]
fn full_storage_is_the_cause_and_no_other_orders_delivery() {
    let by_setting = World::new(1).with_var("WEBHOOK_STORAGE_LIMIT", MIB);
    let by_disk = World::new(1);
    by_disk.cap_storage("shop", Some(MIB as i64));
    for world in [by_setting, by_disk] {
        let shop = shop_with_ledger(&world);
        let waiter = shop.wait_for("ord_1");
        world.on_callback(|_| Reaction::Status(503));
        let mut replies = (2..999).map(|n| shop.send(padded_payment(format!("ord_{n}"), 20 * KIB)));
        replies.find(|reply| reply.status != 200).unwrap().assert_refused(503, "storage_full");
        let causes = explain(&waiter)["causes"].take();
        assert_eq!(each(&causes, "reason"), ["storage_full"]);
    }
}

#[test]
fn a_waiter_that_has_ended_says_how_and_offers_no_cure() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let [cancelled, timed_out] =
        [(); 2].map(|()| stuck(&shop, "ord_1", json!({ "timeout": "1m" })));
    let group = group_of(&world, &[&cancelled], json!({}));
    cancelled.cancel();
    world.advance(1);
    assert_eq!(kinds(&explain(&group)), ["cancelled", "member_failed"]);
    let explained = explain(&cancelled);
    assert_eq!(kinds(&explained), ["cancelled"]);
    assert!(text(&explained["causes"][0]["message"]).starts_with("It was cancelled"));
    shop.pay("ord_1");
    world.advance(2 * MINUTE_MS);
    let explained = explain(&timed_out);
    assert_eq!(kinds(&explained), ["value_elsewhere"]);
    assert_eq!(explained["causes"][0]["cures"], json!([]));
}

#[test]
fn no_cursor_reaches_the_last_tenants_events() {
    let world = World::new(1);
    let theirs = Shop::named(&world, "shop", json!({ "tenantId": "acme" })).pay("ord_1");
    let waiter = Shop::named(&world, "shop", json!({ "tenantId": "globex" })).wait_for("ord_1");
    let all = json!({ "start": i64::MIN, "end": i64::MAX });
    let place = json!({ "waiter": 1, "since": all, "before": all, "nearest": [1] });
    let place = with(place, json!({ "searched": 0, "missing": 0 })).to_string();
    let cursor = format!("page[after]={}", BASE64URL_NOPAD.encode(place.as_bytes()));
    for query in ["", &cursor] {
        let reply = world.get(&format!("{}?{query}", path(&waiter)));
        assert!(reply.status == 200 && !reply.text.contains(&theirs), "{}", reply.text);
    }
}

#[test]
fn a_large_event_is_gone_through_once_however_many_values_are_misplaced() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let one = matching(&shop, json!({ "event.x": "ord_1" }));
    let three =
        matching(&shop, json!({ "event.x": "ord_1", "event.y": "cus_1", "event.z": "in_1" }));
    for n in 0..12 {
        let lines = vec![0; 40_000];
        shop.deliver(json!({ "id": n, "lines": lines, "a": "ord_1", "b": "cus_1", "c": "in_1" }));
    }
    let slices = [one, three].map(|waiter| {
        let before = world.object("shop").requests.get();
        assert_eq!(kinds(&explain(&waiter))[0], "value_elsewhere");
        world.object("shop").requests.get() - before
    });
    assert!((2..6).contains(&slices[0]) && slices[0] == slices[1], "{slices:?}");
}
