//! To its operator, a partitioned endpoint is one endpoint.

use super::support::*;
use crate::behaviour::alerts::support::{
    ALERT_URL, NOTHING, alerting, answer_callbacks, told_within,
};
use crate::world::API_KEY;

fn explained(waiter: &Waiter) -> Value {
    pages(waiter.world, &format!("{}/explain?", waiter.path())).pop().unwrap()
}

#[test]
fn lists_counts_and_bulk_changes_cover_few_partitions_and_the_most() {
    for count in [3, 256] {
        let world = World::new(1);
        let shop = spread(&world, count);
        Shop::named(&world, "shop-2", json!({}));
        (0..60).for_each(|n| drop(shop.wait_with(format!("ord_{n}"), json!({ "tags": "run" }))));
        let pay = |n| (shop.pay(format!("ord_{n}")), world.advance(1)).0;
        let mut paid = Vec::from_iter((0..40).map(pay));
        paid.reverse();

        assert_eq!(each(&world.get("/deliveries?endpoint=shop").ok()["data"], "id"), paid[..25]);
        for list in
            ["/deliveries?endpoint=shop", "/deliveries?endpoint=shop,shop-2", "/deliveries?"]
        {
            assert_eq!(all(&world, list, "id"), paid, "{list}");
        }
        assert_eq!(all(&world, "/endpoints/shop/waiters?status=waiting", "id").len(), 20);
        assert_eq!(all(&world, "/search?q=ord_39&endpoint=shop", "type"), ["delivery", "waiter"]);

        let (endpoints, stats) = (world.get("/endpoints").ok(), shop.stats());
        assert_eq!(each(&endpoints["data"], "declaredId"), ["shop", "shop-2"]);
        assert_eq!(
            (&endpoints["total"], &endpoints["data"][0]["liveWaiters"]),
            (&json!(2), &json!(20))
        );
        let waiting = stats["partitions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["waiting"].as_i64().unwrap());
        assert_eq!((waiting.len(), waiting.sum::<i64>()), (count, 20));
        assert_eq!(
            (&stats["totals"]["routed"], &stats["hours"][23]["routed"]),
            (&json!(40), &json!(40))
        );
        world.advance(3 * MINUTE_MS);
        let overview = world.get("/overview").ok();
        assert_eq!(
            (&overview["totals"]["endpoints"], &overview["totals"]["liveWaiters"]),
            (&json!(2), &json!(20))
        );
        assert_eq!(overview["data"][0]["stats"]["liveWaiters"], 20);
        for metrics in [scrape(&world, ""), scrape(&world, "?endpoint=shop")] {
            assert!(
                metrics.contains("hookwait_waiters_live{endpoint=\"shop\"} 20\n")
                    && !metrics.contains("shop#")
            );
        }

        assert_eq!(total(&world, "/endpoints/shop/rematch", json!({}), "waiters"), 20);
        assert_eq!(
            total(&world, "/endpoints/shop/waiters/cancel", json!({ "tag": "run" }), "cancelled"),
            20
        );
        assert_eq!(
            total(&world, "/erasures", json!({ "value": "ord_7", "endpoint": "shop" }), "erased"),
            2
        );
        assert_eq!(total(&world, "/erasures", json!({ "value": "ord_8" }), "erased"), 2);
    }
}

#[test]
fn a_list_of_endpoints_ends_its_page_when_partitions_have_used_up_its_calls() {
    let world = World::new(1);
    let ids = ["a", "b", "c", "d"];
    ids.iter().for_each(|id| drop(Shop::named(&world, id, by_order(256))));
    assert_eq!(pages(&world, "/endpoints?").len(), 2);
    assert_eq!(all(&world, "/endpoints?", "declaredId"), ids);
    let overview = |endpoints: &[&str], query: &str| {
        let key = json!({ "name": "k", "role": "read", "endpoints": endpoints });
        let key = text(&world.api("POST", "/keys", key).ok()["key"]);
        let request = Request::api("GET", &format!("/overview{query}"), &Value::Null);
        let page = world.send(request.with_key(&key)).ok();
        (page["data"].as_array().unwrap().len(), page["pagination"]["next"].is_string())
    };
    // So it does if none of them has passed its filter, and only if another endpoint follows.
    assert_eq!(overview(&ids, "?health=trouble"), (0, true));
    assert_eq!(overview(&["a"], ""), (1, false));
}

#[test]
fn a_key_sees_all_partitions_of_its_own_endpoint_and_none_of_a_namesakes() {
    for scope in [json!({ "endpoints": ["shop"] }), json!({ "tenantId": "acme" })] {
        let world = World::new(1);
        let earlier =
            Shop::named(&world, "shop", with(by_order(8), json!({ "tenantId": "other" })));
        (0..20).for_each(|n| drop(earlier.pay(n)));
        world.api("DELETE", "/endpoints/shop", Value::Null).ok();
        let shop = Shop::named(&world, "shop", with(by_order(3), json!({ "tenantId": "acme" })));
        (0..10).for_each(|n| drop(shop.pay(n)));
        let key =
            world.api("POST", "/keys", with(json!({ "name": "k", "role": "read" }), scope)).ok();
        let get = |path| {
            world.send(Request::api("GET", path, &Value::Null).with_key(&text(&key["key"]))).ok()
        };
        assert_eq!(each(&get("/deliveries")["data"], "id").len(), 10);
        assert_eq!(get("/endpoints/shop/stats")["totals"]["filtered"], 10);
        assert_eq!(each(&get("/endpoints")["data"], "declaredId"), ["shop"]);
        assert_eq!(get("/overview")["totals"]["endpoints"], 1);
    }
}

#[test]
fn a_new_tenant_sees_nothing_of_the_last_in_partitions_that_only_a_namesake_used() {
    let world = World::new(1);
    let of_acme = json!({ "tenantId": "acme" });
    let earlier = Shop::named(&world, "shop", with(by_order(8), of_acme.clone()));
    (0..20).for_each(|n| drop(earlier.pay(n)));
    world.api("DELETE", "/endpoints/shop", Value::Null).ok();
    Shop::named(&world, "shop", with(by_order(2), of_acme));
    assert_eq!(all(&world, "/deliveries?tenantId=acme", "id").len(), 20);
    for tenant in [Value::Null, json!("other")] {
        world.api("PATCH", "/endpoints/shop", json!({ "tenantId": tenant })).ok();
    }
    assert_eq!(all(&world, "/deliveries?tenantId=other", "id"), NOTHING);
}

#[test]
fn an_erasure_does_not_take_data_in_another_jurisdiction_for_none() {
    let world = World::new(1);
    world.get("/endpoints").ok();
    world.db(REGISTRY).execute("INSERT INTO place VALUES ('eu')", []).unwrap();
    for tenant in [Value::Null, json!("acme")] {
        let erasure = json!({ "value": "ord_81", "endpoint": "shop", "tenantId": tenant });
        let reply = world.api("POST", "/erasures", erasure);
        assert!(reply.status == 503 && reply.text.contains("JURISDICTION"), "{}", reply.text);
    }
}

#[test]
fn explain_finds_an_event_that_went_to_another_partition() {
    let world = World::new(1);
    let shop = spread(&world, 40);
    let order = order_in(7, 40);
    let waiter = shop.wait_for(&order);
    assert_eq!(each(&explained(&waiter)["causes"], "kind"), ["no_deliveries"]);
    shop.pay(order_in(30, 40));
    let explanation = explained(&waiter);
    assert_eq!(each(&explanation["causes"], "kind"), ["not_yet"]);
    assert_eq!(explanation["searched"], json!({ "complete": true, "deliveries": 1, "missing": 0 }));

    shop.forge();
    let delivery = shop.deliver(json!({ "id": "evt_1", "data": { "order": order } }));
    let causes = explained(&waiter)["causes"].take();
    assert_eq!(each(&causes, "kind"), ["value_elsewhere", "refused"]);
    assert_eq!((&causes[0]["deliveryId"], &causes[0]["cures"]), (&json!(delivery), &json!([])));
    assert!(text(&causes[0]["message"]).contains("in another partition"));
}

#[test]
fn a_tail_hears_of_every_partition() {
    let world = World::new(1);
    let shop = spread(&world, 5);
    let tail = world.connect("/tail?endpoint=shop", API_KEY);
    for partition in 0..5 {
        world.advance(SECOND_MS);
        shop.pay(order_in(partition, 5));
    }
    assert_eq!(each(&tail.messages("deliveries").into(), "endpoint"), ["shop"; 5]);
}

#[test]
fn a_trouble_in_many_partitions_is_one_alert_that_ends_with_the_last() {
    let world = alerting();
    let shop = spread(&world, 8);
    answer_callbacks(&world, Reaction::Status(500));
    let waiters = Vec::from_iter((1..8).map(|it| shop.wait_for(order_in(it, 8))));
    (1..8).for_each(|it| drop(shop.pay(order_in(it, 8))));
    assert_eq!(told_within(&world, 10 * MINUTE_MS), ["callbacks_failing firing"]);
    let trouble = world.get("/overview?health=trouble").ok();
    assert_eq!(
        (&trouble["totals"]["inTrouble"], &trouble["data"][0]["problems"]),
        (&json!(1), &json!(["callbacks_failing", "alert"]))
    );

    answer_callbacks(&world, Reaction::Status(200));
    waiters[1..].iter().for_each(|it| drop(it.post("redeliver", Value::Null).ok()));
    world.object("shop#1").alarm.lose(&world.object("shop#1"));
    assert_eq!(told_within(&world, 2 * MINUTE_MS), NOTHING);
    waiters[0].post("redeliver", Value::Null).ok();
    assert_eq!(told_within(&world, 3 * MINUTE_MS), ["callbacks_failing resolved"]);
}

#[test]
fn an_alert_waits_for_the_setting_to_reach_the_first_partition() {
    let world = World::new(1);
    let shop = spread(&world, 2);
    world.hold_back_object("shop");
    world.set_var("ALERT_URL", ALERT_URL);
    answer_callbacks(&world, Reaction::Status(410));
    shop.wait_for(order_in(1, 2));
    shop.pay(order_in(1, 2));
    assert_eq!(told_within(&world, 4 * MINUTE_MS), NOTHING);
    world.finish_deploy();
    assert_eq!(told_within(&world, 10 * MINUTE_MS), ["callbacks_failing firing"]);
}

#[test]
fn a_delivery_to_any_partition_ends_a_run_of_refusals() {
    let world = alerting();
    let shop = spread(&world, 8);
    shop.forge();
    world.advance(1);
    shop.pay(order_in(5, 8));
    assert_eq!(told_within(&world, MINUTE_MS), NOTHING);
    assert_eq!(shop.stats()["refusingSince"], Value::Null);

    shop.forge();
    assert_eq!(told_within(&world, 30 * SECOND_MS), ["refusals firing"]);
    assert_eq!(calls(&world, || world.advance(DAY_MS)).1, []);
    shop.pay(order_in(6, 8));
    assert_eq!(told_within(&world, 2 * MINUTE_MS), ["refusals resolved"]);
}
