//! What a stream's targets are told, and what its deliveries say of that.

use super::support::*;

fn target(name: &str) -> Value {
    json!({ "url": format!("{APP}/{name}") })
}

#[test]
fn each_event_but_the_last_is_a_waiter_event_and_every_ending_has_the_count() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = stream(&shop, json!({ "context": "run" }));
    let ids = ["a", "b", "done"].map(|name| shop.deliver(step(name)));
    world.advance(1);
    let bodies: Vec<_> = world.received().iter().map(Received::json).collect();
    assert_eq!(calls(&world), ["waiter.event 1 a", "waiter.event 2 b", "waiter.resumed 3 done"]);
    let mut first = bodies[0].clone();
    assert_eq!(first["output"].take()["deliveryId"], ids[0]);
    let expected = json!({
        "type": "waiter.event", "waiterId": waiter.id, "tags": ["webhook:shop"], "context": "run",
        "n": 1, "ok": true, "output": null,
    });
    assert_eq!((first, &bodies[2]["eventCount"]), (expected, &json!(3)));

    stream(&shop, json!({ "timeout": "1s" }));
    shop.deliver(step("c"));
    world.advance(SECOND_MS);
    assert_eq!(world.received().last().unwrap().json()["eventCount"], 1);
    assert_eq!(calls(&world), ["waiter.event 1 c", "waiter.timed_out null null"]);
}

#[test]
fn a_target_that_takes_batches_finds_n_beside_each_waiter() {
    let world = batching_world();
    let shop = Shop::open(&world);
    let batched = json!({ "resume": { "orchestrator": "batched" } });
    stream(&shop, batched.clone());
    shop.deliver(step("a"));
    stream(&shop, batched);
    shop.deliver(step("done"));
    world.advance(1);
    let places = |got: &Received| {
        Value::from_iter(got.json()["waiters"].as_array().unwrap().iter().map(|it| it["n"].clone()))
    };
    assert_eq!(Value::from_iter(world.received().iter().map(places)), json!([[1], [2, 1]]));
}

#[test]
fn a_target_attached_midway_is_woken_by_the_latest_event_but_one_that_replaces_another_is_not() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = stream(&shop, json!({ "resume": null }));
    let [_, _, erased] = ["a", "b", "c"].map(|name| shop.deliver(step(name)));
    world.api("DELETE", &format!("/deliveries/{erased}"), Value::Null).ok();
    for _ in 0..2 {
        waiter.post("wait", json!({ "resume": target("first") })).ok();
    }
    assert_eq!(calls(&world), ["waiter.event 2 b"]);

    let replacing = json!({ "resume": target("second"), "replaces": target("first") });
    assert_eq!(waiter.post("wait", replacing).ok()["stream"]["eventCount"], 3);
    shop.deliver(step("done"));
    assert_eq!(calls(&world), ["waiter.resumed 4 done"]);
    waiter.erase().ok();
    assert_eq!((shop.rows("callbacks"), shop.rows("stream_events")), (0, 0));
}

#[test]
fn a_delivery_follows_its_event_callbacks_which_can_be_sent_again() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = stream(&shop, json!({}));
    let ids = [("a", 200), ("b", 410), ("c", 503)].map(|(name, status)| {
        world.on_callback(move |_| Reaction::Status(status));
        let id = shop.deliver(step(name));
        world.advance(1);
        id
    });
    let states = || {
        ids.each_ref().map(|id| {
            let delivery = world.get(&format!("/deliveries/{id}")).ok();
            let counts = &delivery["targets"][0]["waiters"];
            let numbers = ["matched", "resumed", "failed"].map(|name| counts[name].to_string());
            format!("{} {}", text(&delivery["status"]), numbers.join(" "))
        })
    };
    assert_eq!(states(), ["succeeded 1 1 0", "failed 1 0 1", "processing 1 0 0"]);
    assert_eq!(each(&world.get("/deliveries?status=failed").ok()["data"], "id"), ids[1..2]);
    assert_eq!(each(&world.get("/callbacks?status=failed").ok()["data"], "type"), ["waiter.event"]);

    let sent = |world: &World| {
        let mut sent: Vec<_> = world
            .take_received()
            .iter()
            .map(|it| (it.id().to_owned(), it.json().to_string()))
            .collect();
        sent.sort();
        sent
    };
    let first_attempts = sent(&world);
    world.on_callback(|_| Reaction::Status(200));
    assert_eq!(waiter.post("redeliver", Value::Null).ok()["redelivered"], 3);
    world.advance(1);
    assert_eq!(sent(&world), first_attempts);
    assert_eq!(states(), ["succeeded 1 1 0"; 3]);
}
