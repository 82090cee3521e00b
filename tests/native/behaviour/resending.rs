//! Redelivering and replaying say truly what they send, and send nothing twice.

use hookwait::base::limits::SLICE_ROWS;

use super::shop::*;

fn post(world: &World, path: &str) -> Reply {
    world.api("POST", path, Value::Null)
}

#[test]
fn a_dry_run_counts_what_the_real_one_then_changes() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.on_callback(|_| Reaction::Status(410));
    for (order, url) in [APP, APP, "https://other.example.com/"].into_iter().enumerate() {
        shop.wait_with(order, json!({ "resume": { "url": url } }));
        shop.pay(order);
    }
    world.take_received();
    let dry = json!({ "dryRun": true, "destination": APP });
    assert_eq!(world.api("POST", "/callbacks/redeliver", dry).ok(), json!({ "redelivered": 2 }));
    assert_eq!(post(&world, "/callbacks/cancel?dryRun=true").ok(), json!({ "cancelled": 3 }));
    post(&world, "/callbacks/cancel?dryRun=yes").assert_refused(400, "invalid_request");
    post(&world, "/callbacks/cancel?dryRun=").assert_refused(400, "invalid_request");
    world.hold_back_at_0_1_0("shop");
    assert_eq!(post(&world, "/callbacks/redeliver?dryRun=true").status, 503);
    world.finish_deploy();
    assert!(world.received().is_empty());
    assert_eq!(shop.stats()["callbacks"]["failed"], 3);

    assert_eq!(
        post(&world, &format!("/callbacks/redeliver?destination={APP}")).ok()["redelivered"],
        2
    );
    assert_eq!(world.received().len(), 2);
}

#[test]
fn a_callback_whose_event_was_erased_says_so_and_is_not_counted() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.on_callback(|_| Reaction::Status(410));
    let [erased, kept] = [1, 2].map(|order| shop.wait_for(order));
    let [delivery, _] = [1, 2].map(|order| shop.pay(order));
    world.api("DELETE", &format!("/deliveries/{delivery}"), Value::Null).ok();
    assert_eq!(erased.callback()["eventErased"], true);
    assert_eq!(kept.callback()["eventErased"], false);

    world.take_received();
    for path in ["/callbacks/redeliver?dryRun=true", "/callbacks/redeliver"] {
        assert_eq!(post(&world, path).ok()["redelivered"], 1);
    }
    assert_eq!(world.received().len(), 1);
    let refused = erased.post("redeliver", Value::Null);
    assert!(refused.status == 404 && refused.text.contains("was erased"), "{}", refused.text);
}

#[test]
fn a_delivery_that_is_being_retried_is_not_replayed_but_can_be_sent_now() {
    let world = World::new(1);
    let shop = Shop::with_subscriber(&world);
    world.on_callback(|_| Reaction::Status(503));
    let path = format!("/deliveries/{}", shop.pay(1));
    world.advance(10 * MINUTE_MS);
    let id = world.take_received()[0].id().to_owned();
    world.on_callback(|_| Reaction::Status(200));

    let target = json!({ "id": "ledger", "passesFilter": true, "isRetrying": true });
    assert_eq!(world.get(&path).ok()["replayTargets"], json!([target]));
    for query in ["", "?targetId=ledger"] {
        post(&world, &format!("{path}/replay{query}")).assert_refused(422, "still_pending");
    }
    for count in [1, 0] {
        assert_eq!(
            post(&world, &format!("{path}/redeliver")).ok(),
            json!({ "redelivered": count })
        );
    }
    world.advance(DAY_MS);
    assert_eq!(Vec::from_iter(world.received().iter().map(Received::id)), [id]);

    // Nor is it replayed while a replay of it is being retried.
    world.on_callback(|_| Reaction::Status(503));
    let replay = post(&world, &format!("{path}/replay")).ok();
    assert_eq!(replay["sentTo"], json!(["ledger"]));
    let refused = post(&world, &format!("{path}/replay"));
    assert!(refused.text.contains(&text(&replay["deliveryId"])), "{}", refused.text);
    assert_eq!(world.get(&path).ok()["replayIds"], json!([replay["deliveryId"]]));
}

#[test]
fn a_delivery_that_waits_in_a_backlog_is_not_replayed_either() {
    let world = World::new(1).with_var("WEBHOOK_CALLBACK_CONCURRENCY", 1);
    let shop = Shop::with_subscriber(&world);
    world.on_callback(|_| Reaction::Slow { ms: 5_000, status: 200 });
    (0..20).for_each(|order| drop(shop.pay(order)));
    let last = shop.pay(20);
    world.advance(30 * SECOND_MS);
    let path = format!("/deliveries/{last}");
    assert_eq!(world.get(&path).ok()["callbacks"][0]["lastError"], Value::Null);
    post(&world, &format!("{path}/replay")).assert_refused(422, "still_pending");
}

#[test]
fn a_callback_whose_subscriber_was_removed_is_not_counted_as_sent() {
    let world = World::new(1);
    let shop = Shop::with_subscriber(&world);
    world.on_callback(|_| Reaction::Status(503));
    let of_delivery = format!("/deliveries/{}/redeliver", shop.pay(1));
    let paths = [&of_delivery, "/callbacks/redeliver?status=cancelled"];
    for path in paths {
        post(&world, "/callbacks/cancel").ok();
        assert_eq!(post(&world, path).ok()["redelivered"], 1);
    }
    Shop::named(&world, "shop", json!({ "subscribers": [] }));
    for path in paths {
        assert_eq!(post(&world, path).ok()["redelivered"], 0);
    }
}

#[test]
fn a_replay_that_reaches_nobody_says_so_before_and_after() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    shop.wait_for("live");
    let path = format!("/deliveries/{}", shop.pay(1));
    assert_eq!(world.get(&path).ok()["replayTargets"], json!([]));
    let replay = post(&world, &format!("{path}/replay")).ok();
    assert_eq!(replay["sentTo"], json!([]));
    let shown = world.get(&format!("/deliveries/{}", text(&replay["deliveryId"]))).ok();
    assert_eq!(
        shown["filterReason"],
        "A replay goes only to subscribers, and the endpoint had none."
    );

    let refunds = json!({ "id": "refunds", "url": APP, "filter": "event.type == 'refund'" });
    Shop::named(&world, "shop", json!({ "subscribers": [refunds] }));
    assert_eq!(world.get(&path).ok()["replayTargets"][0]["passesFilter"], false);
    assert_eq!(post(&world, &format!("{path}/replay")).ok()["sentTo"], json!([]));
}

#[test]
fn a_large_fan_out_is_redelivered_in_pages_and_no_other_delivery_with_it() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.on_callback(|_| Reaction::Status(410));
    shop.wait_for("other");
    shop.pay("other");
    shop.wait_for(1);
    shop.copy_last_waiter(SLICE_ROWS as i64, "NULL");
    let path = format!("/deliveries/{}/redeliver", shop.pay(1));
    world.advance(SECOND_MS);
    let first = post(&world, &path).ok();
    let second =
        post(&world, &format!("{path}?page[after]={}", text(&first["pagination"]["next"])));
    assert_eq!(first["redelivered"], SLICE_ROWS);
    assert_eq!(second.ok(), json!({ "redelivered": 1 }));
}
