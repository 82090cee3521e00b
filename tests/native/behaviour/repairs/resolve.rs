//! Resuming one waiter by hand.

use super::support::*;

#[test]
fn a_stored_delivery_reaches_the_run_marked_and_no_subscriber_again() {
    let world = World::new(1);
    let shop = shop_with_ledger(&world);
    let (waiter, sound) = (stuck(&shop, 1, json!({})), shop.wait_for(1));
    let delivery = shop.pay(1);
    let body = json!({ "deliveryId": delivery });
    let resolved = waiter.post("resolve", body.clone()).ok();
    let output = &resolved["result"]["output"];
    assert_eq!((&output["deliveryId"], &output["event"]), (&json!(delivery), &payment(1)));
    assert_eq!(output["resolvedBy"], "operator");
    assert_eq!(waiter.post("resolve", body.clone()).ok()["result"], resolved["result"]);
    let explained = world.get(&format!("{}/explain", waiter.path())).ok();
    assert!(text(&explained["summary"]).starts_with("Resumed by hand"), "{explained}");
    sound.post("resolve", body).assert_refused(422, "too_late");

    // The two share a delivery, and here a message to the sender too.
    let late = "https://late.example.com/resume";
    world.on_callback(|_| Reaction::Status(503));
    for waiter in [&waiter, &sound] {
        waiter.post("wait", json!({ "resume": { "url": late, "omitEvent": true } })).ok();
    }
    world.api("POST", "/callbacks/redeliver", json!({})).ok();
    for body in [received_at(&world, APP), received_at(&world, late)].concat() {
        let mark = (body["waiterId"] == waiter.id).then_some("operator");
        assert_eq!(body["output"]["resolvedBy"].as_str(), mark, "{body}");
    }
    assert_eq!(received_at(&world, APP)[1]["output"], *output);
    assert_eq!([APP, LEDGER].map(|url| received_at(&world, url).len()), [2, 1]);
    let targets = world.get(&format!("/deliveries/{delivery}")).ok()["targets"].take();
    assert_eq!(targets[1]["waiters"]["matched"], 2);
}

#[test]
fn a_written_event_is_kept_exactly_and_serves_that_waiter_alone() {
    let world = World::new(1);
    let shop = shop_with_ledger(&world);
    let (waiter, twin) = (shop.wait_for(1), shop.wait_for(1));
    let event = r#"{"order":"1","big":9007199254740993}"#;
    let request = || Request {
        body: format!(r#"{{"event":{event}}}"#).into(),
        ..Request::api("POST", &format!("{}/resolve", waiter.path()), &Value::Null)
    };
    let resolved = world.send(request());
    assert!(resolved.text.contains(event), "{}", resolved.text);
    let id = text(&resolved.ok()["deliveryId"]);
    assert_eq!(world.send(request()).ok()["deliveryId"], id);
    waiter.post("resolve", json!({ "event": { "order": "2" } })).assert_refused(422, "too_late");

    assert_eq!(world.get(&format!("/deliveries/{id}")).ok()["writtenBy"], "operator");
    assert_eq!(rematch(&world, json!({ "since": "1h" })), (1, 0));
    let later = shop.wait_with(1, json!({ "lookback": "1h" }));
    assert_eq!([twin.status(), later.status()], ["waiting"; 2]);
    assert_eq!(world.api("POST", &format!("/deliveries/{id}/replay"), Value::Null).status, 400);
    assert_eq!([APP, LEDGER].map(|url| received_at(&world, url).len()), [1, 0]);
    assert_eq!(received_at(&world, APP)[0]["output"]["resolvedBy"], "operator");
}

#[test]
fn a_waiter_that_has_ended_stays_as_it_ended_however_late_the_alarm() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let (cancelled, overdue) = (shop.wait_for(1), shop.wait_with(2, json!({ "timeout": "1s" })));
    cancelled.cancel();
    miss_alarm(&world, "shop", 2 * SECOND_MS);
    for (waiter, status) in [(overdue, "timed_out"), (cancelled, "cancelled")] {
        waiter.post("resolve", json!({ "event": {} })).assert_refused(422, "too_late");
        assert_eq!(waiter.status(), status);
    }
    assert_eq!(shop.rows("deliveries"), 0);
}

#[test]
fn a_bad_request_names_its_fault_and_changes_nothing() {
    let world = World::new(1);
    let former = Shop::open(&world).pay(1);
    world.api("DELETE", "/endpoints/shop", Value::Null).ok();
    let shop = Shop::open(&world);
    let (foreign, erased) = (Shop::named(&world, "other", json!({})).pay(1), shop.pay(2));
    world.api("DELETE", &format!("/deliveries/{erased}"), Value::Null).ok();
    let waiter = shop.wait_for(1);
    for (body, status, fault) in [
        (json!({}), 400, "Give a `deliveryId`"),
        (json!({ "event": null }), 400, "not null"),
        (json!({ "deliveryId": erased, "event": {} }), 400, "cannot be given with"),
        (json!({ "deliveryId": "evt_1" }), 400, "a delivery's id"),
        (json!({ "deliveryId": foreign }), 400, "another endpoint"),
        (json!({ "deliveryId": former }), 400, "deleted endpoint"),
        (json!({ "deliveryId": erased }), 404, "No such delivery"),
    ] {
        let reply = waiter.post("resolve", body);
        assert!(reply.status == status && reply.text.contains(fault), "{}", reply.text);
    }
    shop.pay(1);
    assert_eq!(waiter.read()["result"]["output"].get("resolvedBy"), None);
}

#[test]
fn a_stream_ends_with_a_new_event_or_at_its_latest() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let [written, cut] = [(); 2].map(|()| shop.wait_with(1, json!({ "maxEvents": 9 })));
    let [first, latest] = ["a", "b"].map(|name| shop.deliver(step(name)));
    cut.post("resolve", json!({ "deliveryId": first })).assert_refused(400, "invalid_request");
    cut.post("resolve", json!({ "deliveryId": latest })).ok();
    written.post("resolve", json!({ "event": step("c") })).ok();
    assert_eq!(steps_of(&cut), ["a", "b"]);
    assert_eq!(steps_of(&written), ["a", "b", "c"]);
    let events = world.get(&format!("{}/events", written.path())).ok()["data"].take();
    assert_eq!([1, 2].map(|at| events[at]["resolvedBy"].as_str()), [None, Some("operator")]);

    written.post("redeliver", Value::Null).ok();
    for body in received_at(&world, APP) {
        let is_last = body["type"] == "waiter.resumed";
        assert_eq!(body["output"]["resolvedBy"] == "operator", is_last, "{body}");
        assert!(!is_last || body["n"] == body["eventCount"], "{body}");
    }
}

#[test]
fn an_approval_takes_only_one_of_its_choices() {
    let world = World::new(1);
    let gate = Shop::named(&world, "gate", json!({ "source": "approval", "secret": null }));
    let question = json!({ "title": "Ship?", "choices": ["yes", "no"] });
    let waiter = gate.wait_with(0, json!({ "match": null, "approval": question }));
    let choose = |choice| waiter.post("resolve", json!({ "event": { "choice": choice } }));
    choose("maybe").assert_refused(400, "invalid_request");
    let decision = choose("yes").ok()["result"]["output"]["event"].take();
    assert!(decision["choice"] == "yes" && decision["decidedAt"].is_string(), "{decision}");
    world.advance(SECOND_MS);
    choose("yes").ok();
    choose("no").assert_refused(422, "too_late");
}

#[test]
fn a_group_is_resolved_through_its_members() {
    let world = World::new(1);
    let member = Shop::open(&world).wait_for(1);
    let group = group_of(&world, &[&member], json!({}));
    group.post("resolve", json!({ "event": {} })).assert_refused(400, "invalid_request");
    member.post("resolve", json!({ "event": {} })).ok();
    assert_eq!(group.status(), "resumed");
}
