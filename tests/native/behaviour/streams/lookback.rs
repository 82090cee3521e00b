//! A stream that looks back takes the stored matches and then the live ones, with nothing between.

use super::support::*;

#[test]
fn it_begins_with_the_stored_matches_and_may_end_among_them() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let [first, ..] = [step("a"), payment(2), step("b"), step("c")].map(|it| shop.deliver(it));
    let all = stream(&shop, json!({ "lookback": "1h" }));
    assert_eq!(calls(&world), ["waiter.event 1 a", "waiter.event 2 b", "waiter.event 3 c"]);
    assert_eq!(world.get(&format!("/deliveries/{first}")).ok()["status"], "succeeded");
    let rest = stream(&shop, json!({ "after": first }));
    let two = shop.create(1, json!({ "lookback": "1h", "maxEvents": 2 })).ok();
    assert_eq!(two["status"], "resumed");
    shop.deliver(step("done"));
    shop.deliver(step("late"));
    let ended = stream(&shop, json!({ "lookback": "1h" }));
    assert_eq!([&all, &ended].map(|it| steps(&world, it)), [["a", "b", "c", "done"]; 2]);
    assert_eq!(steps(&world, &rest), ["b", "c", "done"]);
    assert_eq!(ended.status(), "resumed");
}

#[test]
fn a_search_of_many_turns_misses_no_arrival_and_takes_nothing_that_was_erased_meanwhile() {
    let world = World::new(1);
    let shop = Shop::for_batches(&world, json!({}));
    let silent = json!({ "lookback": "1h", "resume": null });
    // The shape is then indexed, so that the first turn below already finds events.
    shop.wait_with(2, silent.clone());
    let first = text(&shop.send_batch((0..700).map(step)).ok()["deliveryId"]);
    let mut pending = world.start(shop.create_request(1, with(until_done(), silent)));
    world.advance(0);
    assert!(pending.reply().is_none());
    world.api("DELETE", &format!("/deliveries/{first}"), Value::Null).ok();
    let mut next = 700;
    let created = loop {
        let reply = pending.reply();
        shop.send_batch([step(next)]).ok();
        next += 1;
        match reply {
            Some(reply) => break reply.ok(),
            None => world.advance(2),
        }
    };
    let page = world.get(&format!("/waiters/{}/events", text(&created["id"]))).ok();
    let taken = page["data"].as_array().unwrap().iter().map(|it| text(&it["event"]["step"]));
    assert_eq!(taken.collect::<Vec<_>>(), numbers(1..next));
}

#[test]
fn more_stored_bytes_than_a_turn_can_take_are_refused() {
    let world = World::new(1);
    let source = json!({ "scheme": "shared-secret", "placement": "bearer" });
    let shop = Shop::named(&world, "shop", json!({ "source": source }));
    for n in 0..4 {
        let event = padded_payment(1, 4 * MIB + 1).replacen("evt_1", &format!("evt_{n}"), 1);
        world.send(Request::new("POST", &shop.url, event).with_key(STRIPE_SECRET)).ok();
    }
    let reply = shop.create(1, json!({ "lookback": "1h", "maxEvents": 5 }));
    assert!(reply.status == 400 && reply.text.contains("16 MiB"), "{}", reply.text);
    assert_eq!(shop.rows("waiters"), 0);
}
