//! What real senders do with a URL and put in a body, from the request to the run.

use super::erasure::erase_all;
use super::search::{deliveries_where, search};
use super::shop::*;

const TOKEN: &str = "the-senders-own-token";

fn with_token(world: &World, options: Value) -> Shop<'_> {
    let source = json!({ "scheme": "url-secret", "placement": "query", "paramName": "k" });
    Shop::named(world, "shop", json!({ "source": with(source, options), "secret": TOKEN }))
}

fn send(shop: &Shop, method: &str, query: &str, body: &str) -> Reply {
    shop.world.send(Request::new(method, &format!("{}?k={TOKEN}&{query}", shop.url), body))
}

fn post(shop: &Shop, query: &str, body: &str) -> String {
    text(&send(shop, "POST", query, body).ok()["deliveryId"])
}

fn wait_on<'a>(shop: &Shop<'a>, path: &str, value: &str, fields: Value) -> Waiter<'a> {
    shop.wait_with("", with(json!({ "match": { path: value } }), fields))
}

/// Where a sender puts a job's id: the path, and the query and body with `JOB` for it.
const PLACES: [(&str, &str, &str); 5] = [
    ("event.additionalData.metadata.job", "", r#"{"additionalData":{"metadata.job":"JOB"}}"#),
    ("event.message.job", "", r#"{"message":"{\"job\":\"JOB\"}"}"#),
    ("event.payment.job", "", "<payment><job>JOB</job></payment>"),
    ("query.RessourceId", "RessourceId=JOB", "{}"),
    ("query.data.job", "data=%7B%22job%22:%22JOB%22%7D", ""),
];

#[test]
fn every_place_serves_match_lookback_streams_and_subscribers() {
    for (path, query, body) in PLACES {
        let world = World::new(1);
        let shop = with_token(&world, json!({}));
        let filter = format!("{path} == 'j_2'");
        let subscribers = json!([{ "id": "ledger", "url": APP, "filter": filter }]);
        world.api("PATCH", "/endpoints/shop", json!({ "subscribers": subscribers })).ok();
        let finish = |job| post(&shop, &query.replace("JOB", job), &body.replace("JOB", job));
        let looking_back = |job| wait_on(&shop, path, job, json!({ "lookback": "1h" }));

        let (waiter, other) = (looking_back("j_2"), looking_back("j_9"));
        let stream = wait_on(&shop, "webhook.id", "shop", json!({ "until": filter }));
        let ids = ["j_1", "j_2", "j_3"].map(finish);
        assert_eq!(waiter.read()["deliveryId"], ids[1], "{path}");
        assert_eq!(other.status(), "waiting");
        assert_eq!(looking_back("j_3").read()["deliveryId"], ids[2], "{path}");
        let events = world.get(&format!("{}/events", stream.path())).ok();
        assert_eq!(each(&events["data"], "deliveryId"), ids[..2]);

        let sent = body.replace("JOB", "j_2");
        let unchanged = sent.parse().unwrap_or(Value::from(sent));
        assert_eq!(waiter.read()["result"]["output"]["event"], unchanged);
        world.advance(1);
        let told = world.received().into_iter().map(|it| it.json());
        let told = Vec::from_iter(told.filter(|it| it["type"] == "delivery"));
        assert_eq!((told.len(), &told[0]["output"]["deliveryId"]), (1, &json!(ids[1])));
    }
}

#[test]
fn every_place_is_searched_filtered_and_erased() {
    for (path, query, body) in PLACES {
        let world = World::new(1);
        let shop = with_token(&world, json!({}));
        let finish = |job| post(&shop, &query.replace("JOB", job), &body.replace("JOB", job));
        let ids = ["j_1", "j_2", "j_3"].map(finish);
        assert_eq!(search(&world, "J_2"), [(ids[1].clone(), path.to_owned())]);
        let filter = format!("{path} == 'j_3'");
        assert_eq!(deliveries_where(&world, &filter, ""), ids[2..]);

        wait_on(&shop, path, "j_3", json!({ "resume": null })).cancel();
        assert_eq!(erase_all(&world, json!({ "value": "j_2" })), (1, 0), "{path}");
        assert_eq!(erase_all(&world, json!({ "filter": filter })), (2, 0), "{path}");
        assert!(shop.stores("j_1") && !shop.stores("j_2") && !shop.stores("j_3"), "{path}");
    }
}

#[test]
fn the_query_goes_wherever_the_event_does_and_its_secrets_nowhere() {
    let world = World::new(1);
    let shop = with_token(&world, json!({ "batch": {} }));
    let subscribers = json!([{ "id": "ledger", "url": APP }]);
    world.api("PATCH", "/endpoints/shop", json!({ "subscribers": subscribers })).ok();
    let fields = json!({ "maxEvents": 2, "filter": "query.tag contains 'b'" });
    let stream = wait_on(&shop, "query.run", "r_1", fields);
    let url = format!("{}/{TOKEN}/x?k={TOKEN}&run=r_1&tag=a&tag=b&signature=s1gned", shop.url);
    let id = text(&world.send(Request::new("POST", &url, "[1, 2]")).ok()["deliveryId"]);
    world.advance(1);
    world.api("POST", &format!("/deliveries/{id}/replay"), Value::Null).ok();
    world.advance(1);

    let mut shown = vec![
        world.get(&format!("/deliveries/{id}")).ok(),
        stream.read()["result"]["output"].take(),
        world.get(&format!("{}/events", stream.path())).ok()["data"][0].take(),
    ];
    shown.extend(world.received().iter().map(|it| it.json()["output"].take()));
    assert_eq!(shown.len(), 8);
    for shown in shown {
        assert_eq!(shown["query"], json!({ "run": "r_1", "tag": ["a", "b"] }), "{shown}");
    }
    assert_eq!(search(&world, "r_1").len(), 4);
    assert!(!shop.stores(TOKEN) && !shop.stores("s1gned"));

    let plain = world.get(&format!("/deliveries/{}", post(&shop, "", "{}"))).ok();
    assert_eq!(plain.get("query"), None);
}

#[test]
fn a_path_to_what_is_removed_from_the_query_is_refused() {
    let world = World::new(1);
    for (options, path, why) in [
        (json!({}), "query.k", "credential"),
        (json!({}), "query.accessToken", "credential"),
        (json!({ "ignoreQuery": true }), "query.run", "ignoreQuery"),
    ] {
        let shop = with_token(&world, options);
        for fields in [json!({ "match": { path: 1 } }), json!({ "filter": format!("{path} == 1") })]
        {
            let reply = shop.create(1, fields);
            assert!(reply.status == 400 && reply.text.contains(why), "{}", reply.text);
        }
    }
}

#[test]
fn a_repeat_is_new_from_a_source_that_signs_nothing_unless_it_has_a_window() {
    let world = World::new(1);
    let shop = with_token(&world, json!({}));
    assert_ne!(post(&shop, "", "id=tr_a1"), post(&shop, "", "id=tr_a1"));
    world.api("PATCH", "/endpoints/shop", json!({ "dedupeWindow": "6h" })).ok();
    assert_eq!(post(&shop, "n=1", "id=tr_a1"), post(&shop, "n=1", "id=tr_a1"));
    assert_ne!(post(&shop, "n=1", "id=tr_a1"), post(&shop, "n=2", "id=tr_a1"));

    let signed = Shop::named(&world, "signed", json!({}));
    assert_ne!(signed.deliver(""), signed.deliver(""));
}

#[test]
fn a_check_of_the_url_gets_200_and_records_nothing() {
    let world = World::new(1);
    let shop = Shop::named(&world, "shop", json!({ "secret": null }));
    let own = shop.wait_with(1, json!({ "match": null }));
    for url in [&shop.url, own.url.as_ref().unwrap()] {
        for (method, rest) in [("HEAD", ""), ("GET", "/"), ("GET", "/topic/a?order=1")] {
            assert_eq!(world.send(Request::new(method, &format!("{url}{rest}"), "")).status, 200);
        }
    }
    assert_eq!((own.status().as_str(), shop.rows("deliveries")), ("waiting", 0));
    assert_eq!(shop.stats()["refusals"], json!([]));
    let unknown = format!("{}a/topic", shop.url);
    assert_eq!(world.send(Request::new("HEAD", &unknown, "")).status, 404);
}

#[test]
fn a_get_resumes_a_run_where_the_source_accepts_it() {
    let world = World::new(1);
    let shop = with_token(&world, json!({ "acceptGet": true }));
    let waiter = wait_on(&shop, "event.RessourceId", "77", json!({}));
    send(&shop, "HEAD", "RessourceId=77", "").ok();
    assert_eq!(waiter.status(), "waiting");
    send(&shop, "GET", "RessourceId=77", "").ok();
    assert_eq!(waiter.read()["result"]["output"]["event"], json!({ "RessourceId": "77" }));
}

#[test]
fn a_page_may_post_to_an_unsigned_waiters_url_and_to_no_other() {
    const ALLOWED: &str = "access-control-allow-origin";
    let world = World::new(1);
    let from_page = |method, url: &str, body: &str| {
        let request = Request::new(method, url, body).with_header("origin", "https://a.example");
        world.send(request.with_header("access-control-request-headers", "content-type,x-a"))
    };
    let open = Shop::named(&world, "open", json!({ "source": "unsigned", "secret": null }));
    let waiter = open.wait_with(1, json!({ "match": null }));
    let url = waiter.url.as_ref().unwrap();

    let preflight = from_page("OPTIONS", url, "");
    assert_eq!((preflight.status, preflight.headers[ALLOWED].as_str()), (204, "*"));
    assert_eq!(preflight.headers["access-control-allow-headers"], "content-type,x-a");
    assert_eq!(preflight.headers["access-control-allow-methods"], "POST, PUT, PATCH");
    assert_eq!(waiter.status(), "waiting");
    let too_deep = "[".repeat(200) + &"]".repeat(200);
    for (body, status) in [(too_deep.as_str(), 400), ("{}", 200)] {
        let reply = from_page("POST", url, body);
        assert_eq!((reply.status, reply.headers[ALLOWED].as_str()), (status, "*"));
    }
    assert_eq!(waiter.status(), "resumed");
    waiter.read();
    world.advance(1);
    waiter.erase().ok();
    let gone = from_page("POST", url, "{}");
    assert_eq!((gone.status, gone.headers[ALLOWED].as_str()), (404, "*"));

    let signed = from_page("OPTIONS", &Shop::open(&world).url, "");
    assert_eq!((signed.status, signed.headers.get(ALLOWED)), (405, None));
}

#[test]
fn many_filters_into_a_large_document_do_not_take_a_slice_each() {
    let world = World::new(1);
    let shop = with_token(&world, json!({}));
    wait_on(&shop, "webhook.id", "shop", json!({ "filter": "event.a.n > 1000" }));
    shop.copy_last_waiter(300, "'event.a.n > ' || (1000 + n)");
    let last = wait_on(&shop, "webhook.id", "shop", json!({ "filter": "event.a.n > 6" }));
    let turns = std::rc::Rc::new(std::cell::Cell::new(0));
    let counted = turns.clone();
    world.on_turn(move |_| counted.set(counted.get() + 1));
    post(&shop, "", &format!("<a><n>7</n><pad>{}</pad></a>", "x".repeat(2 * MIB)));
    assert!(turns.get() < 20, "{} turns", turns.get());
    assert_eq!(last.status(), "resumed");
}
