//! An endpoint that refuses everything says so, with the time and the advice, until it is mended.

use super::shop::*;

fn refusing_since(shop: &Shop) -> Value {
    let since = shop.world.get("/endpoints/shop").ok()["refusingSince"].take();
    assert_eq!(shop.stats()["refusingSince"], since);
    since
}

#[test]
fn it_shows_since_when_and_why_until_a_delivery_is_accepted() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    shop.pay(1);
    assert_eq!(refusing_since(&shop), Value::Null);
    shop.forge();
    let first = world.now();
    world.advance(MINUTE_MS);
    shop.forge();
    let last = world.now();
    world.advance(MINUTE_MS);
    world.restart();

    assert_eq!(refusing_since(&shop), date(first));
    let refusal = shop.stats()["refusals"][0].take();
    let expected = json!({ "reason": "signature_mismatch", "count": 2, "lastAt": date(last), "isCurrent": true });
    assert_eq!(refusal, with(refusal.clone(), expected));
    assert!(text(&refusal["advice"]).contains("holds this webhook's secret"));

    // A duplicate shows as well as a new event that the secret is right.
    shop.pay(1);
    world.restart();
    assert_eq!(refusing_since(&shop), Value::Null);
    assert_eq!(shop.stats()["refusals"], json!([with(refusal, json!({ "isCurrent": false }))]));
}

#[test]
fn a_new_secret_or_source_clears_it_until_the_next_refusal_and_another_edit_does_not() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let put = |fields| world.api("PUT", "/endpoints/shop", fields).ok();
    shop.forge();
    let since = date(world.now());
    put(json!({ "source": "stripe", "metadata": { "team": "a" } }));
    assert_eq!(refusing_since(&shop), since);

    shop.set_secret("whsec_still_wrong").ok();
    assert_eq!(refusing_since(&shop), Value::Null);
    assert_eq!(shop.stats()["refusals"][0]["isCurrent"], false);
    shop.forge();
    assert_eq!(refusing_since(&shop), since);
    put(json!({ "source": "github" }));
    assert_eq!(refusing_since(&shop), Value::Null);
}

#[test]
fn a_browser_s_visit_is_no_sign_of_trouble() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let mut visit = Request::stripe(&shop.url, STRIPE_SECRET, "", world.now());
    visit.method = "GET".into();
    world.send(visit);
    assert_eq!(refusing_since(&shop), Value::Null);
}
