//! What a `read` key is not shown, and that its looking leaves no mark.

use super::support::*;

#[test]
fn it_is_shown_no_url_that_could_resume_a_run() {
    let world = World::new(1);
    let key = Key::make(&world, "read", json!({}));
    let gate = Shop::named(&world, "gate", json!({ "source": "approval", "secret": null }));
    let question = json!({ "title": "Deploy?", "choices": ["yes"] });
    let approval = gate.wait_with(0, json!({ "match": null, "approval": question }));
    let shop = Shop::open(&world);
    let own = shop.wait_with(0, json!({ "match": null }));
    let (link, url) = (approval.url.clone().unwrap(), own.url.clone().unwrap());
    let in_query = url.replace('/', "%2F");
    let event = format!(
        r#"{{"id":"1","url":"{}?x=1","next":"{in_query}","link":"{link}","cut":"{}","other":"https://x.example/ingest/orders"}}"#,
        url.replace('/', r"\/"),
        &url[..url.len() - 5],
    );
    let delivery = format!("/deliveries/{}", shop.deliver(event));

    let shown = key.get(&delivery).ok()["event"].take();
    let hidden = |text: &str| text.replace(last_segment(&url), "[hidden]");
    let hidden_link = link.replace(last_segment(&link), "[hidden]");
    let expected = json!({
        "id": "1", "url": hidden(&url) + "?x=1", "next": hidden(&in_query), "link": hidden_link,
        "cut": hidden(&url), "other": "https://x.example/ingest/orders",
    });
    assert_eq!(shown, expected);
    assert_eq!(key.get(&approval.path()).ok()["url"], hidden_link);
    assert_eq!(key.get(&own.path()).ok()["url"], hidden(&url));
    assert_eq!(key.get("/endpoints/shop").ok()["url"], hidden(&url));
    assert_eq!(world.get(&delivery).ok()["event"]["link"], link);
}

#[test]
fn it_cannot_spell_out_a_hidden_url_by_searching() {
    let world = World::new(1);
    let (shop, key) = (Shop::open(&world), Key::make(&world, "read", json!({})));
    let url = &shop.url;
    shop.wait_with(1, json!({ "context": { "url": url }, "until": format!("event.a == '{url}'") }));
    shop.deliver(json!({ "id": "small", "url": url }));
    shop.deliver(json!({ "id": "large", "url": url, "pad": "x".repeat(20 * KIB) }));
    let start = &last_segment(url)[..12];
    for (list, count) in [
        (format!("/search?q={start}"), 3),
        (format!("/deliveries?where=event.url+contains+'{start}'"), 2),
    ] {
        assert_eq!(each(&world.get(&list).ok()["data"], "id").len(), count);
        assert_eq!(key.list(&list), [""; 0]);
    }
    assert_eq!(key.list("/search?q=ingest").len(), 3);
}

#[test]
fn nor_one_in_a_deliverys_query() {
    let world = World::new(1);
    let (shop, key) = (Shop::open(&world), Key::make(&world, "read", json!({})));
    let url = &shop.url;
    let id = text(&world.deliver(&format!("{url}?back={url}"), "{}").ok()["deliveryId"]);
    let shown = key.get(&format!("/deliveries/{id}")).ok()["query"]["back"].take();
    assert_eq!(shown, url.replace(last_segment(url), "[hidden]"));
    let start = &last_segment(url)[..12];
    for list in
        [format!("/search?q={start}"), format!("/deliveries?where=query.back+contains+'{start}'")]
    {
        assert_eq!(each(&world.get(&list).ok()["data"], "id"), [id.as_str()]);
        assert_eq!(key.list(&list), [""; 0]);
    }
}

#[test]
fn nor_however_a_provider_escapes_it() {
    let world = World::new(1);
    let (shop, key) = (Shop::open(&world), Key::make(&world, "read", json!({})));
    for (n, slash) in
        [r"\u002F", r"\\/", r"\\\/", "%2f", "%252F", "&#x2F;", "&#47;"].iter().enumerate()
    {
        let event = format!(r#"{{"id":"{n}","url":"{}"}}"#, shop.url.replace('/', slash));
        let shown = key.get(&format!("/deliveries/{}", shop.deliver(event))).ok();
        assert!(text(&shown["event"]["url"]).ends_with("[hidden]"), "{shown}");
    }
}

#[test]
fn its_reads_hand_no_result_over() {
    let world = World::new(1);
    let (shop, key) = (Shop::open(&world), Key::make(&world, "read", json!({})));
    let waiter = shop.wait_with(1, json!({ "resume": null }));
    let stream = shop.wait_with(1, json!({ "resume": null, "maxEvents": 1 }));
    shop.pay(1);
    let reads = || column(&world.db("shop"), "SELECT json_array(reads, stream) FROM waiters");
    let unread = reads();
    let paths = [waiter.path(), format!("{}/events", stream.path())];
    for path in &paths {
        assert_eq!(key.get(&format!("{path}?peek=false&wait=1s")).ok()["status"], "resumed");
    }
    assert_eq!(reads(), unread);
    let run = Key::make(&world, "run", json!({}));
    paths.iter().for_each(|path| drop(run.get(path).ok()));
    assert!(reads().iter().zip(&unread).all(|(now, before)| now != before));
}
