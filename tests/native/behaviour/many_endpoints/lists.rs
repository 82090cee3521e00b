//! Lists and bulk changes across many endpoints.

use std::cell::Cell;
use std::rc::Rc;

use super::support::*;

#[test]
fn a_first_page_makes_as_few_calls_among_ten_thousand_endpoints_as_among_two_thousand() {
    let [few, many] = [2_000, 10_000].map(|count| {
        let world = crowded(count);
        for shop in shops(&world, 30) {
            shop.wait_for(1);
            shop.pay(1);
            shop.wait_for(2);
            world.advance(1);
        }
        world.advance(2 * MINUTE_MS);
        let lists = ["/endpoints", "/overview", "/waiters", "/deliveries", "/callbacks"];
        lists.map(|path| {
            let (page, calls) = counting_calls(&world, || world.get(path).ok());
            assert_eq!(page["data"].as_array().unwrap().len(), 25, "{path}");
            assert!(calls < 40, "{path}: {calls} calls");
            calls
        })
    });
    assert_eq!(few, many);
}

#[test]
fn a_page_from_many_endpoints_reads_far_fewer_records_than_a_page_from_each() {
    let world = World::new(1);
    let (shops, mut dice) = (shops(&world, 60), fastrand::Rng::with_seed(1));
    let pay = |order: usize| {
        world.advance(1);
        shops[dice.usize(..shops.len())].pay(order)
    };
    let delivered: Vec<_> = (0..1_200).map(pay).collect();
    let reads = Rc::new(Cell::new(0));
    for shop in &shops {
        let counted = Rc::clone(&reads);
        world.fail_sql(&shop.id, move |statement| {
            counted.update(|count| count + usize::from(statement.starts_with("SELECT event FROM")));
            false
        });
    }
    let page = world.get("/deliveries").ok();
    assert!(each(&page["data"], "id").iter().eq(delivered.iter().rev().take(25)));
    assert!((25..300).contains(&reads.get()), "{} events", reads.get());
}

#[test]
fn a_record_is_listed_as_soon_as_its_request_is_answered() {
    let world = crowded(500);
    let shop = Shop::open(&world);
    world.set_faults(crate::world::Faults { latency_ms: 50, ..Default::default() });
    for (order, pause) in [0, 1, 10, 300, 0, 0, 5_000, 61_000, 0, DAY_MS].into_iter().enumerate() {
        world.advance(pause);
        let first = |list: &str| text(&world.get(&format!("{list}size=1")).ok()["data"][0]["id"]);
        assert_eq!(shop.wait_for(order).id, first("/waiters?status=waiting&"));
        assert_eq!(shop.pay(order), first("/deliveries?"));
    }
}

/// 230 endpoints, more than a request asks, with deliveries of which many share a millisecond.
fn with_deliveries(world: &World, ms_apart: impl Fn(usize) -> i64) -> Vec<String> {
    let (shops, mut dice) = (shops(world, 230), fastrand::Rng::with_seed(1));
    let pay = |order: usize| {
        world.advance(ms_apart(order));
        shops[if order < 230 { order } else { dice.usize(..230) }].pay(order)
    };
    (0..300).map(pay).collect()
}

fn assert_lists_each_once_in_order(world: &World, mut delivered: Vec<String>) -> Vec<Value> {
    let pages = pages(world, "/deliveries?size=60");
    let field = |name| pages.iter().flat_map(|page| each(&page["data"], name)).collect::<Vec<_>>();
    assert!(field("createdAt").iter().rev().is_sorted());
    let (mut listed, mut page, mut back) = (field("id"), pages.last().unwrap().clone(), Vec::new());
    loop {
        back.extend(each(&page["data"], "id").into_iter().rev());
        let Some(previous) = page["pagination"]["previous"].as_str() else { break };
        page = world.get(&format!("/deliveries?size=100&before={previous}")).ok();
    }
    assert!(back.iter().rev().eq(&listed), "backwards");
    listed.sort();
    delivered.sort();
    assert!(listed == delivered);
    pages
}

#[test]
fn pages_give_every_delivery_of_hundreds_of_endpoints_once_and_in_order() {
    let world = World::new(1);
    let delivered = with_deliveries(&world, |order| i64::from(order.is_multiple_of(3)));
    let pages = assert_lists_each_once_in_order(&world, delivered);
    assert_eq!(each(&pages[0]["data"], "id").len(), 60);
}

#[test]
fn so_they_do_when_clocks_are_minutes_apart_and_step_back() {
    let world = World::new(1);
    let (shops, mut dice) = (shops(&world, 120), fastrand::Rng::with_seed(1));
    for shop in &shops {
        let ms = dice.i64(-MINUTE_MS..MINUTE_MS);
        world.platform.shift_clock(world.object(&shop.id).part(), ms);
    }
    let pay = |order: usize| {
        let shop = &shops[dice.usize(..120) >> dice.u8(..6)];
        if order.is_multiple_of(10) {
            world.object(&shop.id).restart_behind(dice.i64(0..10 * SECOND_MS));
        }
        world.advance(dice.i64(0..4_000) >> dice.u8(..12));
        shop.pay(order)
    };
    assert_lists_each_once_in_order(&world, (0..300).map(pay).collect());
}

#[test]
fn when_more_endpoints_could_have_the_newest_than_a_request_asks_the_first_page_is_empty() {
    let world = World::new(1);
    let delivered = with_deliveries(&world, |_| 0);
    let pages = assert_lists_each_once_in_order(&world, delivered);
    assert_eq!(pages[0]["data"], json!([]));
    assert!(text(&pages[0]["pagination"]["next"]).len() < 2_500);
}

#[test]
fn an_endpoint_that_is_written_to_between_pages_loses_none_of_its_older_records() {
    let world = crowded(101);
    let shops = shops(&world, 20);
    let pay = |shop: &Shop, order| (world.advance(1), shop.pay(order)).1;
    let mut delivered: Vec<_> = shops.iter().map(|shop| pay(shop, 0)).collect();
    let (mut listed, mut after) = (Vec::new(), String::new());
    for order in 1.. {
        let page = world.get(&format!("/deliveries?size=3{after}")).ok();
        listed.extend(each(&page["data"], "id"));
        let Some(next) = page["pagination"]["next"].as_str() else { break };
        after = format!("&after={next}");
        shops.iter().for_each(|shop| drop(pay(shop, order)));
    }
    delivered.reverse();
    assert_eq!(listed, delivered);
}

#[test]
fn a_list_by_status_or_by_time_asks_only_the_endpoints_that_can_have_such_records() {
    let world = crowded(10_000);
    let shop = Shop::open(&world);
    world.on_callback(|_| Reaction::Status(410));
    shop.wait_for(1);
    shop.pay(1);
    world.advance(2 * MINUTE_MS);
    for list in ["/callbacks?status=failed".to_owned(), format!("/deliveries?from={START_MS}")] {
        let (ids, calls) = counting_calls(&world, || all(&world, &list, "id"));
        assert_eq!((ids.len(), calls), (1, 2), "{list}");
    }
    let cancel = || world.api("POST", "/callbacks/cancel", Value::Null).ok();
    assert_eq!(counting_calls(&world, cancel).0, json!({ "cancelled": 1 }));
}

#[test]
fn every_list_and_bulk_change_takes_a_tenant() {
    for world in [World::new(1), crowded(500)] {
        world.on_callback(|_| Reaction::Status(410));
        for shop in shops(&world, 4) {
            shop.wait_for(1);
            shop.pay(1);
        }
        let holders = |list: &str, pointer: &str| {
            let pages = pages(&world, &format!("{list}filter[tenantId]=odd"));
            let items = pages.iter().flat_map(|page| page["data"].as_array().unwrap());
            let mut ids: Vec<_> = items.map(|item| text(item.pointer(pointer).unwrap())).collect();
            ids.sort();
            ids
        };
        for list in ["/overview?", "/waiters?", "/deliveries?", "/callbacks?"] {
            assert_eq!(holders(list, "/endpoint/declaredId"), ["shop-001", "shop-003"], "{list}");
        }
        assert_eq!(holders("/endpoints?size=1&", "/declaredId"), ["shop-001", "shop-003"]);
        assert_eq!(holders("/deliveries?endpoint=shop-000,shop-001&", "/declaredId"), ["shop-001"]);
        assert!(holders("/endpoints/shop-000/waiters?", "/id").is_empty());
        assert_eq!(sum(&scrape(&world, "?tenantId=odd"), "callbacks_failed"), 2);

        let change = |action, body| world.api("POST", &format!("/callbacks/{action}"), body);
        change("cancel", json!({ "tenantId": "" })).assert_refused(400, "invalid_request");
        assert_eq!(change("cancel", json!({ "tenantId": "odd" })).ok()["cancelled"], 2);
        assert_eq!(change("redeliver?tenantId=even", Value::Null).ok()["redelivered"], 2);

        // What came while it was another's does not move with it.
        let moved = Shop::named(&world, "shop-000", json!({ "tenantId": "odd" }));
        assert_eq!(holders("/endpoints?", "/declaredId").len(), 3);
        assert_eq!(holders("/deliveries?", "/id").len(), 2);
        moved.pay(2);
        assert_eq!(holders("/deliveries?", "/id").len(), 3);
        moved.wait_for(3).cancel();
        let of_moved = json!({ "tenantId": "odd", "endpoint": "shop-000" });
        assert_eq!(change("redeliver", of_moved.clone()).ok()["redelivered"], 1);
        assert_eq!(change("cancel", of_moved).ok()["cancelled"], 1);
    }
}

#[test]
fn lists_reach_a_deleted_endpoints_records_until_they_are_purged() {
    for world in [World::new(1), crowded(101)] {
        let shop = Shop::named(&world, "shop", json!({ "tenantId": "acme" }));
        let (waiter, delivery) = (shop.wait_for(1).id, shop.pay(1));
        world.api("DELETE", "/endpoints/shop", Value::Null).ok();
        world.set_var("HOOKWAIT_MASTER_KEY_PREVIOUS", "p".repeat(32));
        world.api("POST", "/keys/reseal", Value::Null).ok();
        world.advance(HOUR_MS);
        for filter in ["size=25", "endpoint=shop", "tenantId=acme"] {
            assert_eq!(all(&world, &format!("/waiters?{filter}"), "id"), [waiter.as_str()]);
            assert_eq!(all(&world, &format!("/deliveries?{filter}"), "id"), [delivery.as_str()]);
            assert_eq!(all(&world, &format!("/callbacks?{filter}"), "status"), ["accepted"]);
        }
        world.get("/endpoints/shop/waiters").assert_refused(404, "webhook_endpoint_not_found");

        world.advance(60 * DAY_MS);
        scrape(&world, "");
        let rows = column(&world.db(REGISTRY), "SELECT declared_id FROM directory WHERE ticket");
        assert_eq!((rows, world.alarm("shop")), (vec![], None));
        world.get("/deliveries?endpoint=shop").assert_refused(404, "webhook_endpoint_not_found");
    }
}

#[test]
fn a_namesakes_records_are_in_the_list_of_all_and_not_in_the_new_endpoints() {
    let world = World::new(1);
    let delivery = Shop::open(&world).pay(1);
    world.api("DELETE", "/endpoints/shop", Value::Null).ok();
    Shop::open(&world);
    let item = &world.get("/deliveries").ok()["data"][0];
    assert_eq!(
        [&item["id"], &item["declaredId"], &item["endpoint"]],
        [&json!(delivery), &json!("shop"), &Value::Null]
    );
    assert!(all(&world, "/deliveries?endpoint=shop", "id").is_empty());
}

#[test]
fn a_first_page_has_the_total_where_it_is_counted() {
    for (world, crowd) in [(World::new(1), 0), (crowded(500), 500)] {
        world.on_callback(|_| Reaction::Status(410));
        for shop in shops(&world, 3) {
            shop.wait_for(1).cancel();
            let member = shop.wait_for(2).id;
            world.api("POST", "/groups", json!({ "waiters": [member], "waitFor": "all" })).ok();
        }
        let totals = [
            ("/endpoints?", json!(3 + crowd)),
            ("/waiters?status=waiting&", json!(6 + crowd)),
            ("/waiters?status=waiting&tenantId=even&", json!(4)),
            ("/endpoints/shop-000/waiters?status=waiting&", json!(2)),
            ("/callbacks?status=failed,pending&", json!(3)),
            ("/callbacks?status=cancelled&", json!(0)),
            ("/callbacks?status=failed&destination=elsewhere&", Value::Null),
            ("/waiters?", Value::Null),
        ];
        for (list, total) in totals {
            assert_eq!(world.get(&format!("{list}size=1")).ok()["total"], total, "{list}");
        }
    }
}

#[test]
fn a_cursor_that_is_not_this_lists_is_refused() {
    let world = World::new(1);
    shops(&world, 2);
    let of_endpoints = text(&world.get("/endpoints?size=1").ok()["pagination"]["next"]);
    for cursor in [of_endpoints.as_str(), "e30", "!"] {
        world.get(&format!("/waiters?after={cursor}")).assert_refused(400, "invalid_request");
    }
}
