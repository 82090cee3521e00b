//! Records are found by what they hold, newest first, in bounded turns.

use super::copies::{copy_last, follow};
use super::shop::*;

fn encoded(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

fn items(pages: &[Value]) -> Vec<Value> {
    pages.iter().flat_map(|page| page["data"].as_array().unwrap().clone()).collect()
}

/// The id of each hit and where it holds the text, over all pages.
pub fn search_with(world: &World, text: &str, query: &str) -> Vec<(String, String)> {
    let pages = follow(world, "GET", &format!("/search?q={}{query}", encoded(text)), "next", None);
    let place = |hit: &Value| (super::shop::text(&hit["id"]), super::shop::text(&hit["at"]));
    items(&pages).iter().map(place).collect()
}

pub fn search(world: &World, text: &str) -> Vec<(String, String)> {
    search_with(world, text, "")
}

fn hit(id: &str, at: &str) -> (String, String) {
    (id.to_owned(), at.to_owned())
}

pub fn deliveries_where(world: &World, filter: &str, query: &str) -> Vec<String> {
    let path = format!("/deliveries?filter[where]={}{query}", encoded(filter));
    each(&items(&follow(world, "GET", &path, "next", None)).into(), "id")
}

/// Adds deliveries of 2 KB that hold nothing of note.
pub fn bury(shop: &Shop, count: usize) {
    shop.deliver(padded_payment("filler", 2 * KIB));
    copy_last(shop, "deliveries", count - 1, &[("dedupe_key", "NULL")]);
}

#[test]
fn an_order_id_finds_its_waiter_and_its_delivery_on_any_endpoint() {
    let world = World::new(1);
    let (shop, other) = (Shop::open(&world), Shop::named(&world, "other", json!({})));
    let waiter = shop.wait_for("ord_81");
    shop.wait_for("ord_82");
    shop.pay("ord_82");
    world.advance(1);
    let elsewhere = other.deliver(json!({ "id": "evt_1", "note": "Refund of ORD_81, in full" }));
    world.advance(1);
    let paid = shop.pay("ord_81");

    let found = world.get("/search?q=+Ord_81+").ok();
    assert_eq!(each(&found["data"], "id"), [&paid, &elsewhere, &waiter.id].map(String::clone));
    assert_eq!(each(&found["data"], "type"), ["delivery", "delivery", "waiter"]);
    assert_eq!(each(&found["data"], "endpoint"), ["shop", "other", "shop"]);
    assert_eq!(each(&found["data"], "at"), ["event.order", "event.note", "match.event.order"]);
    assert_eq!(each(&found["data"], "status"), ["succeeded", "filtered", "resumed"]);
    assert_eq!(found["data"][1]["excerpt"], "Refund of ORD_81, in full");
    assert_eq!(found["pagination"], json!({}));
    assert_eq!(
        search_with(&world, "ord_81", "&filter[endpoint]=other"),
        [hit(&elsewhere, "event.note")]
    );
    assert_eq!(search(&world, "ord_83"), []);
}

#[test]
fn every_part_of_a_waiter_is_searched() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let fields = json!({
        "tags": ["a", "customer:42"],
        "context": { "people": [{ "name": "Zoë \"Z\" Müller" }] },
        "filter": r"event.name != 'o\'brien'",
        "until": "event.state == 'shipped'",
    });
    let id = shop.wait_with(7_654_321, fields).id;
    for (text, at) in [
        ("654", "match.event.order"),
        ("CUSTOMER:4", "tags.2"),
        ("ZOË \"z\"", "context.people.0.name"),
        ("O'Brien", "filter"),
        ("shipped", "until"),
    ] {
        assert_eq!(search(&world, text), [hit(&id, at)], "{text}");
    }
    assert_eq!(search(&world, "afterDelivery"), []);
}

#[test]
fn headers_forms_escapes_and_large_bodies_are_searched() {
    let world = World::new(1);
    let shop = Shop::named(&world, "shop", json!({ "metadata": { "team": "billing" } }));
    let post = |body: &str, name, value| {
        let request = Request::stripe(&shop.url, STRIPE_SECRET, body, world.now());
        text(&world.send(request.with_header(name, value)).ok()["deliveryId"])
    };
    let traced = post(r#"{"id":"1","to":"J\u00d6RG\u0040example.com"}"#, "x-trace", "Trace-77");
    assert_eq!(search(&world, "trace-77"), [hit(&traced, "header.x-trace")]);
    assert_eq!(search(&world, "jörg@example"), [hit(&traced, "event.to")]);
    let form = post(
        "From=%2B4930123&Body=caf%C3%A9+au+lait",
        "content-type",
        "application/x-www-form-urlencoded",
    );
    assert_eq!(search(&world, "+4930"), [hit(&form, "event.From")]);
    assert_eq!(search(&world, "CAFÉ AU"), [hit(&form, "event.Body")]);

    // The text lies across the end of the first chunk.
    let start = r#"{"id":"2","pad":""#;
    let pad = "x".repeat(MIB - start.len() - 4);
    let large = post(&format!(r#"{start}{pad} Ünique word"}}"#), "x-trace", "Trace-88");
    let found = world.get("/search?q=%C3%BCNIQUE").ok();
    assert_eq!(
        (each(&found["data"], "id"), each(&found["data"], "at")),
        (vec![large.clone()], vec!["event.pad".into()])
    );
    assert!(text(&found["data"][0]["excerpt"]).contains("Ünique word"));
    assert_eq!(search(&world, "trace-88"), [hit(&large, "header.x-trace")]);
    // What every delivery notes of its endpoint is no part of it.
    assert_eq!(search(&world, "billing"), []);
}

#[test]
fn each_element_of_a_batch_has_the_headers_that_they_share() {
    let world = World::new(1);
    let shop = Shop::for_batches(&world, json!({}));
    for batch in ["first", "second"] {
        let request = shop.batch_request((0..3).map(|n| payment(format!("{}{n}", batch.len()))));
        world.send(request.with_header("x-batch", batch)).ok();
    }
    let found = search(&world, "FIRST");
    assert_eq!(found.iter().map(|(_, at)| at).collect::<Vec<_>>(), ["header.x-batch"; 3]);
    assert_eq!(search(&world, "evt_51"), [hit(&found[1].0, "event.id")]);
    assert_eq!(
        deliveries_where(&world, "header.x-batch == 'first' && event.order == 51", ""),
        [found[1].0.clone()]
    );
}

#[test]
fn our_own_ids_find_their_records() {
    let world = World::new(1);
    let shop = Shop::with_subscriber(&world);
    let waiter = shop.wait_for(1);
    let own = shop.wait_with(0, json!({ "match": null }));
    let delivery = shop.pay(1);
    assert_eq!(search(&world, &waiter.id), [hit(&waiter.id, "id")]);
    assert_eq!(search(&world, &delivery.to_uppercase()), [hit(&delivery, "id")]);
    assert_eq!(search(&world, own.url.as_ref().unwrap()), [hit(&own.id, "url")]);
    assert_eq!(world.received().len(), 2);
    for callback in world.received() {
        let record = if callback.json()["waiterId"].is_null() { &delivery } else { &waiter.id };
        assert_eq!(search(&world, callback.id()), [hit(record, "callback")]);
    }
    Shop::named(&world, "other", json!({}));
    assert_eq!(search_with(&world, &waiter.id, "&filter[endpoint]=other"), []);

    // The next delivery is given another id, whatever its row.
    world.api("DELETE", &format!("/deliveries/{delivery}"), Value::Null).ok();
    shop.pay(2);
    assert_eq!(search(&world, &delivery), []);
}

#[test]
fn pages_give_each_waiter_and_delivery_once_in_either_direction() {
    let world = World::new(1);
    let shops = ["a", "b"].map(|id| Shop::named(&world, id, json!({})));
    for n in 0..12 {
        let shop = &shops[n % 5 % 2];
        shop.wait_with(format!("wanted-{n}"), json!({ "resume": null }));
        world.advance((n % 3 == 0).into());
        shop.pay(format!("wanted-{n}"));
        world.advance((n % 4 == 0).into());
    }
    let all = world.get("/search?q=wanted&page[size]=100").ok()["data"].take();
    assert_eq!(all.as_array().unwrap().len(), 24);
    assert!(each(&all, "createdAt").iter().rev().is_sorted());
    for size in [1, 5] {
        let path = format!("/search?q=wanted&page[size]={size}");
        let pages = follow(&world, "GET", &path, "next", None);
        assert_eq!(Value::from(items(&pages)), all);
        let last = pages.last().unwrap();
        let mut back =
            follow(&world, "GET", &path, "previous", last["pagination"]["previous"].as_str());
        back.reverse();
        back.push(last.clone());
        assert_eq!(Value::from(items(&back)), all);
    }
}

#[test]
fn a_long_history_is_searched_in_bounded_turns_with_few_statements() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = shop.wait_with("buried", json!({ "resume": null }));
    world.advance(1);
    let oldest = shop.pay("buried");
    bury(&shop, 10_000);
    shop.stats();
    world.advance(1);

    let statements = std::rc::Rc::new(std::cell::RefCell::new(vec![0]));
    let (counting, turning) = (statements.clone(), statements.clone());
    world.fail_sql("shop", move |_| {
        *counting.borrow_mut().last_mut().unwrap() += 1;
        false
    });
    world.on_turn(move |_| turning.borrow_mut().push(0));
    let changes = world.db("shop").total_changes();
    assert_eq!(
        search(&world, "BURIED"),
        [hit(&oldest, "event.order"), hit(&waiter.id, "match.event.order")]
    );
    // A block of rows is one statement, so no turn has read half of them, and none was read alone.
    let statements = statements.take();
    let total: usize = statements.iter().sum();
    assert!(statements.iter().all(|count| *count < 60) && total < 200, "{statements:?}");
    assert_eq!(world.db("shop").total_changes(), changes);
}

#[test]
fn deliveries_are_listed_by_a_filter_and_the_other_filters() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    shop.wait_for("a");
    let events = [
        r#""a","n":4.2e3,"to":"j\u0040x""#,
        r#""b","n":"4200","to":"J@x""#,
        r#""c","n":7,"note":"j@x""#,
    ];
    let [a, b, c] = events.map(|fields| shop.deliver(format!(r#"{{"order":{fields}}}"#)));
    bury(&shop, 600);
    for (filter, query, wanted) in [
        ("event.n == 4200", "", vec![&b, &a]),
        ("event.n == 4200", "&page[size]=1", vec![&b, &a]),
        ("event.n == 4200", "&filter[status]=succeeded", vec![&a]),
        ("event.to == 'j@x'", "", vec![&a]),
        ("event.order in ['a', 'c'] && webhook.id == 'shop'", "", vec![&c, &a]),
        ("event.n < 10 || event.to startsWith 'J'", "", vec![&c, &b]),
        ("event.n == 4200", "&filter[to]=5", vec![]),
    ] {
        assert_eq!(
            deliveries_where(&world, filter, query).iter().collect::<Vec<_>>(),
            wanted,
            "{filter}"
        );
    }
}

#[test]
fn a_search_with_no_text_or_a_bad_filter_is_refused() {
    let world = World::new(1);
    Shop::open(&world);
    for query in ["", "?q=", "?q=+", "?q=a&q=b", &format!("?q={}", "x".repeat(5_000))] {
        let reply = world.get(&format!("/search{query}"));
        reply.assert_refused(400, "invalid_request");
        assert!(text(&reply.body["error"]).starts_with("q: "), "{}", reply.text);
    }
    let reply = world.get("/deliveries?filter[where]=event.a+%3D+1");
    reply.assert_refused(400, "webhook_filter_invalid");
    assert!(reply.text.contains("filter[where]"));
    assert!(!world.get("/deliveries?filter[endpoint]=ord_81").text.contains("PUT"));
    let create = world.api("POST", "/endpoints/shp/waiters", json!({ "match": { "event.a": 1 } }));
    assert!(create.text.contains("PUT"), "{}", create.text);
}
