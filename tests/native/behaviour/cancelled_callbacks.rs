//! A cancelled callback is never sent, shows as such everywhere, and holds nothing back.

use super::shop::*;

fn cancel(world: &World, filters: Value) -> Reply {
    world.api("POST", "/callbacks/cancel", filters)
}

#[test]
fn a_cancel_takes_only_the_unaccepted_callbacks_that_its_filters_select() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.on_callback(|got| Reaction::Status(got.json()["context"].as_u64().unwrap() as u16));
    let elsewhere = json!({ "context": 503, "resume": { "url": "https://other.example.com/" } });
    let waiters = [
        json!({ "context": 200 }),
        json!({ "context": 410 }),
        json!({ "context": 503 }),
        elsewhere,
    ]
    .map(|fields| shop.wait_with(1, fields));
    shop.pay(1);
    world.advance(SECOND_MS);
    let statuses = || waiters.each_ref().map(|waiter| text(&waiter.callback()["status"]));
    cancel(&world, json!({ "status": "accepted" })).assert_refused(400, "invalid_request");
    cancel(&world, json!({ "destination": "" })).assert_refused(400, "invalid_request");
    let answer = cancel(&world, json!({ "status": "pending", "destination": APP })).ok();
    assert_eq!(answer, json!({ "cancelled": 1 }));
    assert_eq!(statuses(), ["accepted", "failed", "cancelled", "pending"]);
    assert_eq!(cancel(&world, Value::Null).ok(), json!({ "cancelled": 2 }));
    assert_eq!(statuses(), ["accepted", "cancelled", "cancelled", "cancelled"]);

    world.take_received();
    assert_eq!(world.api("POST", "/callbacks/redeliver", Value::Null).ok()["redelivered"], 0);
    world.advance(DAY_MS);
    assert!(world.received().is_empty());
}

#[test]
fn no_answer_to_an_attempt_in_flight_brings_one_back() {
    for status in [200, 410, 503] {
        let world = World::new(1);
        let waiter = Shop::open(&world).wait_for(1);
        world.on_callback(move |_| Reaction::Slow { ms: 100, status });
        waiter.cancel();
        cancel(&world, Value::Null).ok();
        world.advance(HOUR_MS);
        assert_eq!(
            (text(&waiter.callback()["status"]), world.received().len()),
            ("cancelled".into(), 1)
        );
    }
}

#[test]
fn it_is_listed_counted_and_explained_until_its_waiter_is_redelivered() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.on_callback(|_| Reaction::Status(503));
    let waiter = shop.wait_for(1);
    let delivery = shop.pay(1);
    cancel(&world, Value::Null).ok();
    let listed = |path, field| each(&world.get(path).ok()["data"], field);
    assert_eq!(listed("/callbacks?status=cancelled", "waiterId"), [waiter.id.as_str()]);
    assert_eq!(listed("/deliveries?status=failed", "id"), [delivery.as_str()]);
    let target = world.get(&format!("/deliveries/{delivery}")).ok()["targets"][0].take();
    assert_eq!(target["waiters"], json!({ "matched": 1, "resumed": 0, "failed": 1 }));
    let summary = text(&world.get(&format!("{}/explain", waiter.path())).ok()["summary"]);
    assert!(summary.ends_with("was cancelled. Redeliver the waiter to send it."), "{summary}");
    assert!(world.get("/metrics").text.contains(r#"callbacks_cancelled{endpoint="shop"} 1"#));

    world.on_callback(|_| Reaction::Status(200));
    waiter.post("redeliver", Value::Null).ok();
    world.advance(SECOND_MS);
    assert_eq!(listed("/deliveries?status=succeeded", "id"), [delivery]);
    assert_eq!(shop.stats()["callbacks"]["cancelled"], 0);
}

#[test]
fn its_waiter_and_its_delivery_can_be_erased() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.on_callback(|_| Reaction::Status(503));
    let waiter = shop.wait_for(1);
    let delivery = format!("/deliveries/{}", shop.pay(1));
    waiter.erase().assert_refused(422, "still_needed");
    cancel(&world, Value::Null).ok();
    waiter.erase().ok();
    assert_eq!(world.get(&delivery).ok()["status"], "failed");
    world.api("DELETE", &delivery, Value::Null).ok();
    assert_eq!(["callbacks", "cancelled_callbacks"].map(|table| shop.rows(table)), [0, 0]);
}
