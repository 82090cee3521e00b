//! Deliveries and waiters meet in one partition, and touch no other object.

use super::support::*;

#[test]
fn a_create_and_a_delivery_each_call_their_partition_and_nothing_else() {
    let world = World::new(1);
    let shop = spread(&world, 16);
    shop.pay("the isolate's first");
    for partition in 0..16 {
        let (order, only) =
            (order_in(partition, 16), vec![(world.object(&name(partition)).address, 1)]);
        // The partition's first create fetches a block of quota.
        shop.wait_for(&order).cancel();
        let (waiter, of_create) = calls(&world, || shop.wait_for(&order));
        let (delivery, of_delivery) = calls(&world, || shop.pay(&order));
        assert_eq!((&of_create, &of_delivery), (&only, &only));
        assert_eq!(waiter.read()["result"]["output"]["deliveryId"], delivery);
    }
}

#[test]
fn an_endpoint_without_partitions_is_asked_once_for_each_request() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    shop.wait_for(0);
    shop.pay(0);
    let once = vec![(world.object("shop").address, 1)];
    assert_eq!(calls(&world, || shop.wait_for(1)).1, once);
    assert_eq!(calls(&world, || shop.pay(1)).1, once);
    for path in ["/endpoints/shop", "/endpoints/shop/stats", "/deliveries?endpoint=shop"] {
        let (reply, calls) = calls(&world, || world.get(path));
        assert!(calls == once && !reply.text.contains("partition"), "{path}");
    }
}

#[test]
fn the_value_is_read_as_match_reads_it() {
    let cases = [
        ("event.order", "", r#"{"id":"evt_N","order":N.0e0}"#),
        ("event.order", "", r#"{"id":"evt_N","order":"\u0031N"}"#),
        ("event.meta.order", "", r#"{"id":"evt_N","meta.order":N}"#),
        ("event.Message.order", "", r#"{"id":"evt_N","Message":"{\"order\":N}"}"#),
        ("event.payment.order", "", "<payment><order>N</order></payment>"),
        ("query.order", "?order=N", r#"{"id":"evt_N"}"#),
        ("header.X-Order", "", r#"{"id":"evt_N"}"#),
    ];
    for (by, query, body) in cases {
        let world = World::new(1);
        let shop = Shop::named(&world, "shop", json!({ "partition": { "by": by, "count": 5 } }));
        for n in 1..=8 {
            let value = if body.contains("u0031") { 10 + n } else { n };
            let waiter = shop.wait_with(n, json!({ "match": { by: value } }));
            let [query, body] = [query, body].map(|it| it.replace('N', &n.to_string()));
            let request =
                Request::stripe(&(shop.url.clone() + &query), STRIPE_SECRET, &body, world.now());
            world.send(request.with_header("x-order", &n.to_string())).ok();
            assert_eq!(waiter.status(), "resumed", "{by}: {body}");
        }
    }
}

#[test]
fn what_cannot_be_partitioned_is_refused() {
    let world = World::new(1);
    let put = |partition: Value| {
        world.api("PUT", "/endpoints/a", json!({ "source": "stripe", "partition": partition }))
    };
    for count in [0, 257, -1] {
        assert_invalid(put(json!({ "by": "event.order", "count": count })), "partition.count");
    }
    for by in ["order", "webhook.tenantId", "header.authorization"] {
        assert_invalid(put(json!({ "by": by, "count": 2 })), "partition.by");
    }
    let shop = spread(&world, 4);
    let other_path = json!({ "match": { "event.customer": 1 } });
    assert_invalid(shop.create(1, other_path), "match: must include event.order");
    let rename = json!({ "rename": { "event.order": "event.data.order" } });
    assert_invalid(
        world.api("POST", "/endpoints/shop/rematch", rename),
        "partitioned by event.order",
    );
}

#[test]
fn copies_meet_even_if_they_lack_the_value() {
    let world = World::new(1);
    let shop = spread(&world, 8);
    let send_all =
        || Vec::from_iter((0..40).map(|n| shop.deliver(json!({ "id": format!("evt_{n}") }))));
    assert_eq!(send_all(), send_all());
    let stats = shop.stats();
    assert_eq!(
        (&stats["totals"]["filtered"], &stats["totals"]["duplicate"]),
        (&json!(40), &json!(40))
    );
    assert!(
        stats["partitions"]
            .as_array()
            .unwrap()
            .iter()
            .all(|it| it["deliveries"].as_i64() < Some(15))
    );
}

#[test]
fn waiters_with_their_own_urls_are_spread_and_found_again() {
    let world = World::new(1);
    let shop = spread(&world, 4);
    for n in 0..24 {
        let key = (n % 2 == 0).then(|| format!("run-{n}"));
        let fields = json!({ "match": null, "idempotencyKey": key });
        let waiter = shop.wait_with(n, fields.clone());
        if key.is_some() {
            let again = shop.create_request(n, fields).through_isolate(n + 1);
            assert_eq!(world.send(again).ok()["id"], waiter.id);
        }
        let url = waiter.url.as_ref().unwrap();
        assert_eq!(all(&world, &format!("/search?q={url}"), "id"), [waiter.id.as_str()]);
        world.deliver(url, payment("any")).ok();
        assert_eq!(waiter.status(), "resumed");
    }
    assert!(shop.stats()["partitions"].as_array().unwrap().iter().all(|it| it["deliveries"] != 0));
}

#[test]
fn a_batch_is_answered_once_every_partition_has_its_share() {
    let world = World::new(1);
    let shop = Shop::for_batches(&world, by_order(8));
    let waiters = Vec::from_iter((0..40).map(|n| shop.wait_for(n)));
    world.object("shop#3").is_unreachable.set(true);
    shop.send_batch((0..40).map(payment)).assert_refused(503, "unavailable");
    world.object("shop#3").is_unreachable.set(false);
    let stored = all(&world, "/deliveries?endpoint=shop", "id").len();
    assert!((1..40).contains(&stored), "{stored}");

    let receipt = shop.send_batch((0..40).map(payment)).ok();
    assert_eq!(all(&world, "/deliveries?endpoint=shop", "id").len(), 40);
    assert_eq!(waiters[0].read()["result"]["output"]["deliveryId"], receipt["deliveryId"]);
    assert!(waiters.iter().all(|it| it.status() == "resumed"));
    assert_eq!(world.received().len(), 40);
}

#[test]
fn a_delivery_can_be_named_only_within_its_partition() {
    let world = World::new(1);
    let shop = spread(&world, 4);
    let (order, other) = (order_in(2, 4), order_in(0, 4));
    let [first, second] = [1, 2].map(|n| shop.deliver(json!({ "id": n, "order": order })));
    let next = shop.wait_with(&order, json!({ "after": first }));
    assert_eq!(next.read()["result"]["output"]["deliveryId"], second);
    assert_invalid(shop.create(&other, json!({ "after": first })), "in another partition");
    assert_invalid(
        shop.create(&order, json!({ "after": shop.pay(&other) })),
        "in another partition",
    );
    let resolve = json!({ "deliveryId": first });
    assert_invalid(shop.wait_for(&other).post("resolve", resolve.clone()), "in another partition");
    assert_eq!(shop.wait_for(&order).post("resolve", resolve).ok()["status"], "resumed");
}

#[test]
fn an_isolate_that_remembers_a_namesakes_partitions_routes_nothing_wrongly() {
    let world = World::new(1);
    for (round, fields) in
        [by_order(8), by_order(3), json!({}), by_order(5)].into_iter().enumerate()
    {
        let shop = Shop::named(&world, "shop", fields);
        for n in 0..12 {
            // Each of these isolates has had one create in every round.
            let created = world.send(shop.create_request(n, json!({})).through_isolate(n)).ok();
            let delivery = shop.pay(n);
            let waiter = world.get(&format!("/waiters/{}", text(&created["id"]))).ok();
            assert_eq!(waiter["result"]["output"]["deliveryId"], delivery, "round {round}");
        }
        assert_eq!(all(&world, "/deliveries?endpoint=shop", "id").len(), 12);
        world.api("DELETE", "/endpoints/shop", Value::Null).ok();
    }
    let erasure = json!({ "filter": "event.order != 'none'", "endpoint": "shop" });
    assert_eq!(total(&world, "/erasures", erasure, "erased"), 4 * 12 * 2);
}

#[test]
fn the_environments_limit_holds_over_all_partitions() {
    let world = World::new(1).with_var("WEBHOOK_WAITER_MAX_PER_ENVIRONMENT", 20);
    let shop = spread(&world, 8);
    let waiters = Vec::from_iter((0..20).map(|n| shop.wait_for(n)));
    shop.create(20, json!({})).assert_refused(422, "environment_limit");
    waiters[0].cancel();
    shop.wait_for(20);
}
