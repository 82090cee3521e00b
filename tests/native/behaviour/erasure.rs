//! Erasing a record leaves its content in no table, and takes nothing that is still needed.

use std::cell::RefCell;
use std::rc::Rc;

use super::copies::copy_last;
use super::search::{bury, deliveries_where, search, search_with};
use super::shop::*;

fn erase_delivery(world: &World, id: &str) -> Reply {
    world.api("DELETE", &format!("/deliveries/{id}"), Value::Null)
}

#[test]
fn an_erased_waiter_leaves_nothing_however_its_callback_ended() {
    for status in [200, 410] {
        let world = World::new(1);
        let shop = Shop::open(&world);
        world.on_callback(move |_| Reaction::Status(status));
        let fields = json!({
            "filter": "event.name != 'private filter'",
            "tags": ["private tag"],
            "context": "private context",
            "idempotencyKey": "private key",
            "resume": { "url": format!("{APP}/private") },
        });
        let waiter = shop.wait_with("private order", fields);
        waiter.cancel();
        assert!(shop.stores("private"));
        waiter.erase().ok();
        assert!(!shop.stores("private") && !waiter.is_kept());
    }
}

#[test]
fn an_erased_delivery_leaves_nothing_in_chunks_replays_reasons_or_callbacks() {
    for (status, names_the_replay) in [(200, false), (410, true)] {
        let world = World::new(1);
        let picky = json!({ "id": "picky", "url": APP, "filter": "event.name == 'other'" });
        let subscribers = json!({ "subscribers": [{ "id": "ledger", "url": APP }, picky] });
        let shop = Shop::named(&world, "shop", subscribers);
        world.on_callback(move |_| Reaction::Status(status));
        let waiter = shop.wait_for(1);
        let event = json!({ "id": "private", "name": "private", "order": 1, "pad": "x".repeat(MIB), "z": "private" });
        let request = Request::stripe(&shop.url, STRIPE_SECRET, &event.to_string(), world.now());
        let id =
            text(&world.send(request.clone().with_header("x-name", "private")).ok()["deliveryId"]);
        let replay = world.api("POST", &format!("/deliveries/{id}/replay"), Value::Null).ok();
        let replay = text(&replay["deliveryId"]);

        assert!(shop.stores("private"));
        erase_delivery(&world, if names_the_replay { &replay } else { &id }).ok();
        assert!(!shop.stores("private"));
        assert!(!has_delivery(&world, &id) && !has_delivery(&world, &replay));
        assert_eq!(waiter.read()["result"]["eventErased"], true);

        assert_eq!(world.send(request).ok()["deliveryId"], id);
        assert!(!shop.stores("private"));
        assert!(!json!(world.logs()).to_string().contains("private"));
    }
}

#[test]
fn no_run_is_ever_sent_an_event_that_was_erased() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = shop.wait_for(1);
    world.on_callback(|_| Reaction::Status(410));
    erase_delivery(&world, &shop.pay(1)).ok();
    world.restart();
    shop.pay(2);
    world.take_received();

    waiter.post("redeliver", Value::Null).assert_refused(404, "not_found");
    let target = json!({ "resume": { "url": format!("{APP}/2") } });
    waiter.post("wait", target).assert_refused(404, "not_found");
    world.api("POST", "/callbacks/redeliver", Value::Null).ok();
    assert_eq!(shop.wait_with(1, json!({ "lookback": "1h" })).status(), "waiting");
    assert!(world.received().is_empty());
}

#[test]
fn nothing_is_erased_while_a_live_waiter_or_a_pending_callback_needs_it() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = shop.wait_for(1);
    waiter.erase().assert_refused(422, "still_needed");
    world.on_callback(|_| Reaction::Slow { ms: 5_000, status: 200 });
    let delivery = shop.pay(1);
    waiter.erase().assert_refused(422, "still_needed");
    erase_delivery(&world, &delivery).assert_refused(422, "still_needed");
    world.advance(5_000);
    waiter.erase().ok();
    erase_delivery(&world, &delivery).ok();
}

#[test]
fn a_batch_that_loses_a_waiter_is_redelivered_without_it_under_a_new_id() {
    let world = batching_world();
    let shop = Shop::open(&world);
    let batched = |context| json!({ "resume": { "orchestrator": "batched" }, "context": context });
    let [erased, kept] = ["private", "public"].map(|context| shop.wait_with(1, batched(context)));
    world.on_callback(|_| Reaction::Status(410));
    shop.pay(1);
    erased.erase().ok();
    assert!(!shop.stores("private"));
    kept.post("redeliver", Value::Null).ok();
    let [whole, rest] = &world.received()[..] else { panic!("two attempts") };
    assert_eq!(each(&rest.json()["waiters"], "context"), ["public"]);
    assert_ne!(rest.id(), whole.id());
}

#[test]
fn erasing_an_event_does_not_hide_a_run_that_was_never_told() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.on_callback(|_| Reaction::Status(410));
    let waiter = shop.wait_for(1);
    world.api("DELETE", &format!("/deliveries/{}", shop.pay(1)), Value::Null).ok();
    assert_eq!(waiter.callback()["status"], "failed");

    world.api("POST", "/callbacks/redeliver", Value::Null).ok();
    let callback = waiter.callback();
    assert_eq!(
        (&callback["status"], &callback["lastError"]),
        (&json!("failed"), &json!("Its event was erased"))
    );
    assert_eq!(world.received().len(), 1);
}

fn preview(world: &World, id: &str) -> Value {
    world.get(&format!("/deliveries/{id}/erasure")).ok()
}

#[test]
fn erasing_a_replay_says_beforehand_and_afterwards_that_its_original_goes_too() {
    let world = World::new(1);
    let original = Shop::with_subscriber(&world).pay(1);
    let [replay, _] = [0; 2].map(|_| {
        text(&world.api("POST", &format!("/deliveries/{original}/replay"), Value::Null).ok()["deliveryId"])
    });
    let none = json!({ "subscribers": 0, "runs": 0 });
    assert_eq!(
        preview(&world, &original),
        json!({ "deliveries": 3, "original": null, "pendingCallbacks": none })
    );
    assert_eq!(
        preview(&world, &replay),
        json!({ "deliveries": 3, "original": original, "pendingCallbacks": none })
    );
    assert_eq!(
        erase_delivery(&world, &replay).ok(),
        json!({ "erased": true, "id": replay, "original": original })
    );
}

#[test]
fn a_pending_delivery_is_known_to_be_so_and_can_be_erased_by_cancelling_its_own_callbacks() {
    let world = World::new(1);
    let shop = Shop::with_subscriber(&world);
    world.on_callback(|_| Reaction::RetryAfter(503, "3600".into()));
    let (waiter, other) = (shop.wait_for("private"), shop.wait_for("public"));
    // More than one slice of callbacks.
    shop.wait_for("private");
    shop.copy_last_waiter(600, "NULL");
    let (pending, _) =
        (shop.deliver(json!({ "id": "secret", "order": "private" })), shop.pay("public"));
    world.advance(SECOND_MS);
    assert_eq!(
        preview(&world, &pending)["pendingCallbacks"],
        json!({ "subscribers": 1, "runs": 602 })
    );
    let refusal = erase_delivery(&world, &pending);
    refusal.assert_refused(422, "still_needed");
    assert!(refusal.text.contains("cancelCallbacks"));

    erase_delivery(&world, &format!("{pending}?cancelCallbacks=true")).ok();
    assert!(!has_delivery(&world, &pending));
    assert_eq!(
        (&waiter.callback()["status"], &other.callback()["status"]),
        (&json!("cancelled"), &json!("pending"))
    );
    world.take_received();
    world.on_callback(|_| Reaction::Status(200));
    world.advance(DAY_MS);
    let orders =
        world.received().into_iter().map(|it| it.json()["output"]["event"]["order"].take());
    assert_eq!(orders.collect::<Vec<_>>(), ["public", "public"]);
}

/// `erased` and `stillNeeded`, summed over all pages.
pub fn erase_all(world: &World, body: Value) -> (u64, u64) {
    let (mut totals, mut query) = ((0, 0), String::new());
    loop {
        let page = world.api("POST", &format!("/erasures{query}"), body.clone()).ok();
        totals.0 += page["erased"].as_u64().unwrap();
        totals.1 += page["stillNeeded"].as_u64().unwrap();
        let Some(next) = page["pagination"]["next"].as_str() else { return totals };
        query = format!("?page[after]={next}");
    }
}

const JANE: &str = "jane@example.com";

#[test]
fn one_request_erases_a_customer_from_every_event_and_waiter_and_nobody_else() {
    let world = World::new(1);
    let (shop, other) = (Shop::with_subscriber(&world), Shop::named(&world, "other", json!({})));
    shop.wait_with(1, json!({ "context": { "email": JANE } }));
    shop.wait_with(2, json!({ "filter": format!("event.to == '{JANE}'") })).cancel();
    let paid = shop.deliver(json!({ "id": "1", "order": 1, "customer": { "email": JANE } }));
    world.api("POST", &format!("/deliveries/{paid}/replay"), Value::Null).ok();
    shop.deliver(json!({ "id": "2", "to": ["x", JANE] }));
    shop.deliver(r#"{"id": "3", "to": "jane\u0040example.com"}"#);
    shop.deliver(json!({ "id": "4", "bounces": { JANE: 1 } }));
    other.deliver(json!({ "id": "5", "pad": "x".repeat(20 * KIB), "to": JANE }));
    let kept = ["mary.jane@example.com", "jane@example.com.au"]
        .map(|to| shop.deliver(json!({ "id": to, "to": to })));

    assert_eq!(erase_all(&world, json!({ "value": JANE, "dryRun": true })), (8, 0));
    assert_eq!(search(&world, JANE).len(), 10);
    assert_eq!(erase_all(&world, json!({ "value": JANE, "endpoint": "other" })), (1, 0));
    assert_eq!(erase_all(&world, json!({ "value": JANE })), (7, 0));
    assert!(kept.iter().all(|id| has_delivery(&world, id)) && search(&world, JANE).len() == 2);
    assert!(!shop.stores("\"jane@example.com\"") && !shop.stores("u0040") && !other.stores("jane"));
    assert_eq!(erase_all(&world, json!({ "value": JANE })), (0, 0));
}

#[test]
fn an_email_is_erased_in_any_case_and_from_a_queues_message_but_an_id_only_as_it_is() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    shop.deliver(json!({ "id": "1", "to": "Jane@Example.com" }));
    shop.deliver(json!({ "id": "2", "Message": json!({ "to": [JANE] }).to_string() }));
    let [_, kept] = ["cus_Ab", "cus_AB"].map(|id| shop.deliver(json!({ "id": id })));
    assert_eq!(erase_all(&world, json!({ "value": JANE })), (2, 0));
    assert_eq!(erase_all(&world, json!({ "value": "cus_Ab" })), (1, 0));
    assert!(has_delivery(&world, &kept) && shop.rows("deliveries") == 1);
}

#[test]
fn what_has_the_value_inside_a_longer_text_is_left_and_counted_once() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    shop.wait_with(1, json!({ "context": format!("mailto:{JANE}") }));
    for n in 0..400 {
        let to = if n % 2 == 0 { JANE.to_owned() } else { format!("Jane <{JANE}>") };
        shop.deliver(json!({ "id": n, "to": to, "note": format!("For {JANE}") }));
    }
    for dry_run in [true, false] {
        let page = world.api("POST", "/erasures", json!({ "value": JANE, "dryRun": dry_run })).ok();
        let counts = ["erased", "stillNeeded", "nearMatches"].map(|name| page[name].as_u64());
        assert_eq!(counts, [200, 0, 201].map(Some));
    }
    assert_eq!(search(&world, JANE).len(), 201);
}

#[test]
fn a_deleted_endpoints_records_are_found_and_erased() {
    for (query, narrowing) in [
        ("", json!({})),
        ("&endpoint=shop", json!({ "endpoint": "shop" })),
        ("&tenantId=acme", json!({ "tenantId": "acme" })),
    ] {
        let world = World::new(1);
        let shop = Shop::named(&world, "shop", json!({ "tenantId": "acme" }));
        shop.wait_with(1, json!({ "tags": [JANE], "resume": null }));
        (0..5).for_each(|n| drop(shop.deliver(json!({ "id": n, "to": JANE }))));
        world.api("DELETE", "/endpoints/shop", Value::Null).ok();
        world.advance(HOUR_MS);
        assert_eq!(search_with(&world, JANE, query).len(), 6, "{query}");
        assert_eq!(deliveries_where(&world, &format!("event.to == '{JANE}'"), query).len(), 5);
        assert_eq!(erase_all(&world, with(json!({ "value": JANE }), narrowing)), (6, 0));
        assert!(!shop.stores(JANE));
    }
}

#[test]
fn a_tenants_erasure_takes_nothing_of_another_tenants() {
    let world = World::new(1);
    let deliver = |id: &str, tenant: &str| {
        let shop = Shop::named(&world, id, json!({ "tenantId": tenant }));
        shop.wait_with(1, json!({ "tags": [JANE], "resume": null })).cancel();
        shop.deliver(json!({ "id": tenant, "to": JANE }))
    };
    let theirs = [deliver("other", "globex"), deliver("shop", "globex")];
    deliver("shop", "acme");
    let request = json!({ "value": JANE, "tenantId": "acme" });
    assert_eq!(erase_all(&world, with(request.clone(), json!({ "endpoint": "other" }))), (0, 0));
    assert_eq!(erase_all(&world, request), (2, 0));
    assert!(theirs.iter().all(|id| has_delivery(&world, id)) && search(&world, JANE).len() == 4);
}

#[test]
fn a_number_is_erased_as_match_compares_it() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    for (n, customer) in [
        "9007199254740993",
        "\"9007199254740993\"",
        "9.007199254740993e15",
        "9007199254740992",
        "19007199254740993",
    ]
    .iter()
    .enumerate()
    {
        shop.deliver(format!(r#"{{"id":"evt_{n}","customer":{customer}}}"#));
    }
    assert_eq!(erase_all(&world, json!({ "value": 9_007_199_254_740_993_u64 })), (3, 0));
    assert_eq!(search(&world, "evt_").len(), 2);
}

#[test]
fn a_filter_erases_the_deliveries_that_pass_it_and_the_waiters_whose_match_does() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let [hers, his] =
        [JANE, "joe"].map(|to| shop.wait_with(0, json!({ "match": { "event.to.email": to } })));
    let unrelated = shop.wait_for(1);
    unrelated.cancel();
    let [to_her, to_him] = [JANE, "joe"]
        .map(|to| shop.deliver(json!({ "id": to, "to": { "email": to }, "cc": JANE })));
    let filter = format!("event.to.email == '{JANE}' && event.absent == null");
    assert_eq!(erase_all(&world, json!({ "filter": filter })), (2, 0));
    assert!(
        !hers.is_kept()
            && !has_delivery(&world, &to_her)
            && his.is_kept()
            && has_delivery(&world, &to_him)
    );
    // A filter that reads nothing of a waiter's says nothing of it.
    assert_eq!(erase_all(&world, json!({ "filter": "event.absent == null" })), (1, 0));
    assert!(his.is_kept() && unrelated.is_kept());
}

#[test]
fn what_a_run_still_needs_is_counted_and_left_until_it_does_not() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.on_callback(|_| Reaction::Slow { ms: 5_000, status: 200 });
    let live = shop.wait_with(1, json!({ "tags": [JANE], "resume": null }));
    shop.wait_for(JANE);
    shop.pay(JANE);
    shop.deliver(json!({ "id": "unwanted", "to": JANE }));
    for dry_run in [true, false] {
        assert_eq!(erase_all(&world, json!({ "value": JANE, "dryRun": dry_run })), (1, 3));
    }
    world.advance(5_000);
    assert_eq!((live.status().as_str(), world.received().len()), ("waiting", 1));
    live.cancel();
    assert_eq!(erase_all(&world, json!({ "value": JANE })), (3, 0));
    assert!(!shop.stores(JANE));
}

#[test]
fn a_large_erasure_goes_in_bounded_turns_and_counts_each_record_once() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    shop.wait_with(JANE, json!({ "resume": null }));
    shop.pay(JANE);
    copy_last(&shop, "waiters", 399, &[]);
    copy_last(&shop, "deliveries", 3_199, &[("dedupe_key", "NULL"), ("matched", "0")]);
    bury(&shop, 200);
    assert_eq!(erase_all(&world, json!({ "value": JANE, "dryRun": true })), (3_600, 0));

    let (db, rows) = (world.db("shop"), Rc::new(RefCell::new(vec![3_800])));
    let seen = Rc::clone(&rows);
    world.on_turn(move |_| {
        let count = "SELECT (SELECT count(*) FROM deliveries) + (SELECT count(*) FROM waiters)";
        seen.borrow_mut().push(db.query_row(count, [], |row| row.get::<_, i64>(0)).unwrap());
    });
    assert_eq!(erase_all(&world, json!({ "value": JANE })), (3_600, 0));
    assert!(rows.take().windows(2).all(|pair| pair[0] - pair[1] <= 150));
    assert_eq!((shop.rows("deliveries"), shop.rows("waiters")), (200, 0));
}

#[test]
fn an_erasure_that_could_take_more_than_was_meant_is_refused() {
    let world = World::new(1);
    let delivery = Shop::open(&world).deliver(json!({ "id": "a", "blank": "", "yes": true }));
    for body in [
        json!({}),
        json!({ "value": "" }),
        json!({ "value": " " }),
        json!({ "value": null }),
        json!({ "value": true }),
        json!({ "value": ["a"] }),
        json!({ "value": "a", "filter": "event.id == 'a'" }),
        json!({ "value": "a", "endpoint": "" }),
        json!({ "value": "a", "endpoint": [] }),
        json!({ "value": "a", "tenantId": "" }),
        json!({ "value": "a", "dry_run": true }),
        json!({ "value": "a", "dryRun": "true" }),
        json!({ "filter": "" }),
    ] {
        assert_eq!(world.api("POST", "/erasures", body.clone()).status, 400, "{body}");
    }
    let misspelt = world.api("POST", "/erasures", json!({ "value": "a", "endpoint": "shp" }));
    misspelt.assert_refused(404, "webhook_endpoint_not_found");
    assert!(has_delivery(&world, &delivery));
}
