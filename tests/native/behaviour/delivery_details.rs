//! What a delivery shows of itself, and of the waiters and callbacks that it led to.

use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};

use super::shop::*;

/// The delivery, which must agree with its entry in the list.
fn read(world: &World, id: &str) -> Value {
    let whole = world.get(&format!("/deliveries/{id}")).ok();
    let listed = world.get("/deliveries").ok()["data"].take();
    let entry = listed.as_array().unwrap().iter().find(|it| it["id"] == id).unwrap();
    assert_eq!(with(whole.clone(), entry.clone()), whole);
    whole
}

#[test]
fn it_names_its_waiters_and_callbacks_and_is_processed_when_the_last_ends() {
    let world = World::new(1);
    let shop = Shop::with_subscriber(&world);
    let slow = "https://slow.example.com/";
    world.on_callback(move |got| Reaction::Slow {
        ms: if got.url == slow { 3_000 } else { 1_000 },
        status: 200,
    });
    let waiters = [
        shop.wait_for(1),
        shop.wait_with(1, json!({ "resume": { "url": slow } })),
        shop.wait_with(1, json!({ "maxEvents": 2 })),
    ];
    shop.wait_for(2);
    let id = shop.pay(1);
    world.advance(2_000);

    let delivery = read(&world, &id);
    assert_eq!(delivery["waiterIds"], json!(waiters.map(|it| it.id)));
    assert_eq!(
        each(&delivery["callbacks"], "status"),
        ["pending", "accepted", "accepted", "accepted"]
    );
    assert_eq!(delivery["processedAt"], Value::Null);
    world.advance(MINUTE_MS);
    assert_eq!(read(&world, &id)["processedAt"], date(START_MS + 3_000));
}

#[test]
fn one_with_no_callback_is_processed_when_it_is_matched() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let id = shop.pay(1);
    assert_eq!(read(&world, &id)["processedAt"], date(START_MS));
    world.advance(5_000);
    shop.wait_with(1, json!({ "lookback": "1m", "resume": null }));
    assert_eq!(read(&world, &id)["processedAt"], date(START_MS + 5_000));
}

#[test]
fn the_provider_s_id_and_the_type_are_shown_only_if_it_gave_them() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let named = |id: String| {
        let delivery = read(&world, &id);
        json!([delivery["providerEventId"], delivery["eventType"]])
    };
    assert_eq!(
        named(shop.deliver(json!({ "id": "evt_1", "type": "paid" }))),
        json!(["evt_1", "paid"])
    );
    assert_eq!(named(shop.deliver(json!({ "type": 7 }))), json!([null, null]));
    let envelope = json!({ "type": "event_callback", "event": { "type": "message" } });
    assert_eq!(named(shop.deliver(envelope)), json!([null, "message"]));
    let push = Request::stripe(&shop.url, STRIPE_SECRET, r#"{"type":"x"}"#, world.now());
    let sent = world.send(push.with_header("x-github-event", "push")).ok();
    assert_eq!(named(text(&sent["deliveryId"])), json!([null, "push"]));
}

#[test]
fn the_hash_is_that_of_the_body_as_it_was_sent_whatever_is_stored_as_its_event() {
    let world = World::new(1);
    let shop = Shop::with_subscriber(&world);
    for body in [
        r#"{"id":"evt_1"}"#,
        " { \"id\" : \"evt_2\" }\n",
        "\u{feff}{\"id\":\"evt_3\"}",
        r#"{"type":"with no id"}"#,
        "id=evt_4",
    ] {
        let id = shop.deliver(body);
        let replay = world.api("POST", &format!("/deliveries/{id}/replay"), Value::Null).ok();
        let hash = HEXLOWER.encode(&Sha256::digest(body));
        for id in [id, text(&replay["deliveryId"])] {
            let delivery = read(&world, &id);
            assert_eq!(delivery["rawBodyHash"], hash, "{body}");
            let shown = delivery["providerEventId"].as_str().unwrap_or(&hash);
            assert_eq!(delivery["externalDeliveryId"], shown, "{body}");
        }
    }
}
