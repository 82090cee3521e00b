//! A list passes over a bounded number of rows, and its pages still give each item once, in order.

use hookwait::base::limits::SCAN_ROWS;

use super::copies::{copy_last, follow};
use super::query_cost::Meter;
use super::shop::*;

fn ids(pages: &[Value]) -> Vec<String> {
    pages.iter().flat_map(|page| each(&page["data"], "id")).collect()
}

/// One tagged waiter, then `untagged` others that have ended.
fn bury_a_tag(shop: &Shop, untagged: usize) -> String {
    let tagged = shop.wait_with(0, json!({ "tags": ["rare"] }));
    shop.wait_with(1, json!({ "resume": null })).cancel();
    copy_last(shop, "waiters", untagged, &[]);
    tagged.id
}

#[test]
fn a_search_for_a_rare_tag_costs_the_same_among_more_and_finds_it_in_the_end() {
    let costs = [SCAN_ROWS + 10, 3 * SCAN_ROWS + 10].map(|untagged| {
        let world = World::new(1);
        let mut meter = Meter::on(&world);
        let shop = Shop::open(&world);
        let (tagged, path) = (bury_a_tag(&shop, untagged), "/endpoints/shop/waiters?tag=rare");
        let pages = follow(&world, "GET", path, "next", None);
        assert_eq!((ids(&pages), pages.len()), (vec![tagged], untagged / SCAN_ROWS + 1));
        meter.measure("first page", || world.get(path).ok());
        meter.costs[0].1
    });
    assert!(costs[1] <= costs[0] + 150, "{costs:?}");
}

#[test]
fn an_edge_that_cannot_be_told_that_a_search_stopped_gets_an_error() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    bury_a_tag(&shop, SCAN_ROWS);
    // The message is then as a 0.1.0 edge would have sent it.
    world.hold_back_at_0_1_0("shop");
    world.get("/endpoints/shop/waiters?tag=rare").assert_refused(503, "unavailable");
    assert_eq!(each(&world.get("/endpoints/shop/waiters?size=3").ok()["data"], "id").len(), 3);
}

/// Callbacks to one origin lie at uneven depths in three endpoints, many in one millisecond.
#[test]
fn searches_that_stop_at_different_places_merge_with_nothing_skipped_or_repeated() {
    let world = World::new(1);
    let subscribers = json!({ "subscribers": [{ "id": "ledger", "url": APP }] });
    let shops = ["a", "b", "c"].map(|id| Shop::named(&world, id, subscribers.clone()));
    let depths = [[SCAN_ROWS - 1, 1, 2 * SCAN_ROWS], [1, SCAN_ROWS, 1], [SCAN_ROWS + 1, 1, 1]];
    let mut wanted = Vec::new();
    for (round, depths) in depths.into_iter().enumerate() {
        for (shop, depth) in shops.iter().zip(depths) {
            wanted.extend([0, 1].map(|n| shop.pay(format!("{round}-{n}"))));
            world.advance(round as i64 % 2);
            copy_last(
                shop,
                "callbacks",
                depth,
                &[("destination", "'elsewhere'"), ("status", "'accepted'")],
            );
        }
    }
    for size in [1, 4, 100] {
        let list = format!("/callbacks?destination=https://app.example.com&size={size}");
        let pages = follow(&world, "GET", &list, "next", None);
        let items: Value =
            pages.iter().flat_map(|it| it["data"].as_array().unwrap().clone()).collect();
        assert!(each(&items, "createdAt").iter().rev().is_sorted());
        let mut found = each(&items, "deliveryId");
        found.sort();
        wanted.sort();
        assert_eq!(found, wanted, "{list}");
        // Back from the end, and from the first page that found nothing.
        let empty =
            pages.iter().skip(1).position(|page| page["data"] == json!([])).map(|at| at + 1);
        for from in empty.into_iter().chain([pages.len() - 1]) {
            let cursor = pages[from]["pagination"]["previous"].as_str();
            let mut back = follow(&world, "GET", &list, "previous", cursor);
            back.reverse();
            assert_eq!(ids(&back), ids(&pages[..from]), "{list}, back from page {from}");
        }
    }
}

#[test]
fn a_status_that_only_a_deliverys_callbacks_tell_is_found_past_many_that_lack_it() {
    let world = World::new(1);
    let shop = Shop::with_subscriber(&world);
    let succeeded = shop.pay(1);
    world.advance(SECOND_MS);
    world.on_callback(|_| Reaction::Status(410));
    shop.pay(2);
    world.advance(SECOND_MS);
    copy_last(&shop, "deliveries", 1_200, &[("dedupe_key", "NULL")]);
    let pages = follow(&world, "GET", "/deliveries?status=succeeded", "next", None);
    assert_eq!((ids(&pages), pages.len()), (vec![succeeded], 3));
}
