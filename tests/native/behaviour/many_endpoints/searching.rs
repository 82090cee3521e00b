//! Searches and erasures across many endpoints.

use super::support::*;
use crate::behaviour::erasure::erase_all;

#[test]
fn a_search_and_an_erasure_reach_every_endpoint_within_each_requests_calls() {
    let world = crowded(1_200);
    let shops = shops(&world, 3);
    let pay = |shop: &Shop| (world.advance(1), shop.pay("ord_81")).1;
    let mut delivered: Vec<_> = shops.iter().map(pay).collect();
    delivered.reverse();
    world.api("DELETE", "/endpoints/shop-000", Value::Null).ok();
    world.advance(2 * MINUTE_MS);

    // The newest come at once, however many endpoints are left to ask.
    let (first, calls) = counting_calls(&world, || world.get("/search?q=ORD_81").ok());
    assert_eq!(each(&first["data"], "id"), delivered);
    assert!(calls < 500, "{calls} calls");
    assert_eq!(all(&world, "/search?q=ORD_81", "id"), delivered);
    for (query, count) in [(delivered[0].as_str(), 1), ("ord_81&tenantId=even", 2)] {
        let (found, calls) =
            counting_calls(&world, || all(&world, &format!("/search?q={query}"), "id"));
        assert!(found.len() == count && calls < 5, "{query}: {found:?} in {calls} calls");
    }

    assert_eq!(erase_all(&world, json!({ "value": "ord_81" })), (3, 0));
    assert!(shops.iter().all(|shop| !shop.stores("ord_81")));
}
