//! A row that this release cannot read, as after a rollback, is set aside and reported. It stops
//! nothing else, loses nothing, and is tried again by the next release.

use super::shop::*;

/// The field of a kind of target that a later release might add.
const FROM_THE_FUTURE: &str = "relay";

fn rewrite(shop: &Shop, statement: &str) {
    shop.world.db(&shop.id).execute_batch(statement).unwrap();
    shop.world.crash(&shop.id);
}

fn replace_url_target(shop: &Shop, table: &str, column: &str, backwards: bool) {
    let mut forms = ["sealedUrl", FROM_THE_FUTURE];
    forms.rotate_left(backwards.into());
    let [from, to] = forms;
    let replaced = format!("{column} = replace({column}, '{from}', '{to}')");
    rewrite(shop, &format!("UPDATE {table} SET {replaced} WHERE seq = 1"));
}

fn deploy_another_release(shop: &Shop) {
    rewrite(shop, "UPDATE set_aside SET by_release = '0.0.0'");
    shop.stats();
    shop.world.advance(SECOND_MS);
}

#[track_caller]
fn assert_reported(shop: &Shop, table: &str) {
    assert_eq!(shop.stats()["setAside"], 1);
    let logs = shop.world.logs();
    let line = logs.iter().find(|line| line["event"] == "unreadable_records").unwrap();
    assert_eq!((&line["table"], &line["row"]), (&json!(table), &json!(1)));
}

#[test]
fn an_unreadable_waiter_stops_no_match_and_no_list() {
    for damage in ["targets = '[{\"target\":{}}]'", "filter = 'event.a near 1'", "targets = 'x'"] {
        let world = World::new(1);
        let shop = Shop::open(&world);
        let [damaged, sound] = [1, 1].map(|order| shop.wait_for(order));
        rewrite(&shop, &format!("UPDATE waiters SET {damage} WHERE seq = 1"));
        shop.pay(1);
        assert_eq!(sound.callback()["status"], "accepted");
        assert_reported(&shop, "waiters");
        assert_eq!(each(&world.get("/endpoints/shop/waiters").ok()["data"], "id"), [sound.id]);
        world.get(&damaged.path()).assert_refused(503, "unreadable_record");
    }
}

#[test]
fn an_unreadable_waiter_stops_no_timeout_and_no_deletion() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    for timeout in ["1m", "2m"] {
        shop.wait_with(1, json!({ "timeout": timeout }));
    }
    replace_url_target(&shop, "waiters", "targets", false);
    world.advance(HOUR_MS);
    assert_eq!(world.received().len(), 1);
    assert!(world.object("shop").alarm.runs.get() < 10);
    assert_reported(&shop, "waiters");
    world.api("DELETE", "/endpoints/shop", Value::Null).ok();
    Shop::open(&world);
}

#[test]
fn a_release_that_can_read_a_waiter_lets_it_wait_again() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = shop.wait_for(1);
    replace_url_target(&shop, "waiters", "targets", false);
    world.get("/endpoints/shop/waiters").ok();
    // Its shape's slot passes to another meanwhile.
    shop.wait_with(0, json!({ "match": { "event.invoice": 1 } }));
    assert_eq!(shop.stats()["liveWaiters"], 1);

    replace_url_target(&shop, "waiters", "targets", true);
    deploy_another_release(&shop);
    let stats = shop.stats();
    assert_eq!((&stats["liveWaiters"], &stats["setAside"]), (&json!(2), &json!(0)));
    shop.pay(1);
    assert_eq!(waiter.callback()["status"], "accepted");
}

#[test]
fn an_unreadable_callback_holds_up_no_other_and_keeps_its_event_until_it_can_go() {
    let world = World::new(1).with_var("WEBHOOK_RETENTION", "1h");
    let shop = Shop::open(&world);
    world.on_callback(|_| Reaction::Status(503));
    for order in [1, 2] {
        shop.wait_for(order);
        shop.pay(order);
    }
    let first = world.take_received().remove(0);
    replace_url_target(&shop, "callbacks", "letter", false);
    world.on_callback(|_| Reaction::Status(200));
    world.advance(2 * DAY_MS);
    assert_eq!(world.take_received().len(), 1);
    assert_reported(&shop, "callbacks");

    replace_url_target(&shop, "callbacks", "letter", true);
    deploy_another_release(&shop);
    assert_eq!(world.received()[0].text, first.text);
}

#[test]
fn an_unreadable_delivery_stops_no_lookback_list_explanation_or_purge() {
    let world = World::new(1).with_var("WEBHOOK_RETENTION", "1h");
    let shop = Shop::open(&world);
    let [_, sound] = [1, 2].map(|order| shop.pay(order));
    rewrite(&shop, "UPDATE deliveries SET details = '{' WHERE seq = 1");
    assert_eq!(shop.wait_with(2, json!({ "lookback": "1h" })).read()["deliveryId"], sound);
    world.get(&format!("{}/explain", shop.wait_for(3).path())).ok();
    assert_eq!(each(&world.get("/deliveries").ok()["data"], "id"), [sound.as_str()]);
    assert_reported(&shop, "deliveries");
    world.advance(2 * HOUR_MS);
    assert!(!has_delivery(&world, &sound));
}

#[test]
fn fields_that_a_later_release_stored_are_passed_over() {
    let world = World::new(1);
    let source = json!({ "preset": "stripe", "toleranceSeconds": 600 });
    let shop = Shop::named(&world, "shop", json!({ "source": source }));
    let waiter = shop.wait_for(1);
    rewrite(
        &shop,
        "UPDATE waiters SET details = json_set(details, '$.later', 1),
            targets = json_set(targets, '$[0].later', 1, '$[0].target.later', 1);
         UPDATE documents SET json = json_set(json, '$.later', 1, '$.definition.later', 1)",
    );
    world.restart();
    shop.pay(1);
    assert_eq!(waiter.callback()["status"], "accepted");
    assert_eq!(shop.stats()["setAside"], 0);
}

#[test]
fn a_waiter_that_has_ended_is_not_settled_again() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = shop.wait_for(1);
    // It ends between being found and being settled, as only a fault of ours could make it.
    let db = world.db("shop");
    world.fail_sql("shop", move |statement| {
        if statement.starts_with("UPDATE waiters SET status = ?") {
            db.execute_batch("UPDATE waiters SET status = 'cancelled'").unwrap();
        }
        false
    });
    shop.pay(1);
    assert_eq!((waiter.status().as_str(), world.received().len()), ("cancelled", 0));
}
