//! What nobody signed barely touches an object, and never gets in a genuine event's way.

use super::shop::*;
use crate::world::Pending;

/// A hundred forgeries a second.
fn flood(shop: &Shop, seconds: i64) -> Vec<Pending> {
    let world = shop.world;
    let forge = |n| {
        let request =
            Request::stripe(&shop.url, "whsec_guess", &payment(n).to_string(), world.now());
        let pending = world.start(request);
        world.advance(10);
        pending
    };
    (0..100 * seconds).map(forge).collect()
}

#[test]
fn a_flood_costs_the_object_one_request_a_second_and_a_few_rows() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = shop.wait_for(1);
    let (object, db) = (world.object("shop"), world.db("shop"));
    let (requests, changes) = (object.requests.get(), db.total_changes());
    for forgery in flood(&shop, 20) {
        world.finish(forgery).assert_refused(400, "signature_mismatch");
    }
    assert!(object.requests.get() - requests <= 22, "{}", object.requests.get() - requests);
    assert!(db.total_changes() - changes <= 2);
    assert_eq!(waiter.status(), "waiting");
    assert_eq!(shop.stats()["totals"]["refused"], json!({ "signature_mismatch": 2_000 }));
    assert!(world.logs().len() <= 3);
}

#[test]
fn in_a_flood_a_genuine_event_is_taken_at_once_or_under_a_new_secret_within_a_second() {
    let world = World::new(1).with_var("WEBHOOK_INGEST_MAX_PER_SECOND", 2);
    let shop = Shop::open(&world);
    let _forgeries = flood(&shop, 2);
    let sent_at = world.now();
    shop.pay(1);
    assert_eq!(world.now(), sent_at);

    world.api("PUT", "/endpoints/shop/secret", json!({ "secret": "whsec_new" })).ok();
    world.send(Request::stripe(&shop.url, "whsec_new", &payment(2).to_string(), sent_at)).ok();
    assert!(world.now() <= sent_at + SECOND_MS);
}

#[test]
fn an_id_or_url_with_any_one_character_changed_reaches_no_object() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let (waiter, delivery) = (shop.wait_for(1), shop.pay(1));
    let (objects, requests) = (world.object_count(), world.object("shop").requests.get());
    let altered = |text: &str| -> Vec<String> {
        let swap = |at: usize| if text.as_bytes()[at] == b'a' { 'q' } else { 'a' };
        let id = text.rfind(['_', '/']).unwrap() + 1..text.len();
        id.map(|at| format!("{}{}{}", &text[..at], swap(at), &text[at + 1..])).collect()
    };
    for path in [altered(&waiter.path()), altered(&format!("/deliveries/{delivery}"))].concat() {
        world.get(&path).assert_refused(404, "not_found");
    }
    for url in altered(&shop.url) {
        world.deliver(&url, payment(2)).assert_refused(404, "not_found");
    }
    assert_eq!((world.object_count(), world.object("shop").requests.get()), (objects, requests));
}

#[test]
fn unsigned_pings_and_offers_use_none_of_the_rate_that_genuine_events_have() {
    let offer = json!({ "verification_token": "secret_guess" }).to_string();
    for (source, unsigned) in [("slack", "ssl_check=1"), ("notion", &offer)] {
        let world = World::new(1).with_var("WEBHOOK_INGEST_MAX_PER_SECOND", 5);
        let shop = Shop::named(&world, "shop", json!({ "source": source }));
        let draft = json!({ "secret": STRIPE_SECRET, "body": payment(1).to_string() });
        let signed = world.api("POST", "/endpoints/shop/sign", draft).ok();
        let statuses =
            [(); 60].map(|()| world.send(Request::new("POST", &shop.url, unsigned)).status);
        assert_eq!([statuses[0], statuses[49], statuses[50]], [200, 200, 429], "{source}");
        let headers = serde_json::from_value(signed["headers"].clone()).unwrap();
        world
            .send(Request { headers, ..Request::new("POST", &shop.url, text(&signed["body"])) })
            .ok();
        assert_eq!(shop.rows("deliveries"), 1, "{source}");
    }
}

#[test]
fn past_the_rate_a_verified_event_gets_429_and_is_taken_when_it_comes_again() {
    let world = World::new(1).with_var("WEBHOOK_INGEST_MAX_PER_SECOND", 5);
    let shop = Shop::open(&world);
    (0..5).for_each(|order| drop(shop.pay(order)));
    let refused = shop.send(payment(5));
    refused.assert_refused(429, "rate_limited");
    world.advance(refused.headers["retry-after"].parse::<i64>().unwrap() * SECOND_MS);
    shop.pay(5);
    assert_eq!(shop.rows("deliveries"), 6);
}

#[test]
fn a_failure_of_every_request_is_logged_once_in_ten_seconds_with_its_count() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.object("shop").is_unreachable.set(true);
    let lines = world.logs().len();
    (0..20).for_each(|_| world.get("/endpoints/shop").assert_refused(503, "unavailable"));
    assert_eq!(world.logs().len(), lines + 1);
    world.advance(10 * SECOND_MS);
    shop.send(payment(1)).assert_refused(503, "unavailable");
    assert_eq!(world.logs().len(), lines + 2);
    assert_eq!(world.logs()[lines + 1]["count"], 20);
}
