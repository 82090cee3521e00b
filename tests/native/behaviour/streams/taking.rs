//! Which deliveries a stream takes, and what ends it.

use super::support::*;

#[test]
fn it_takes_each_match_once_up_to_the_one_that_passes_until_which_is_its_result() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    shop.deliver(step("early"));
    let waiter = stream(&shop, json!({ "filter": "event.step != 'noise'" }));
    let first = shop.deliver(step("a"));
    for event in [step("noise"), payment(2), step("a"), step("b")] {
        shop.deliver(event);
        world.crash("shop");
    }
    let summary = json!({ "until": "event.step == 'done'", "maxEvents": 1_000, "eventCount": 2 });
    assert_eq!((waiter.status().as_str(), &waiter.read()["stream"]), ("waiting", &summary));
    let last = shop.deliver(step("done"));
    shop.deliver(step("late"));
    assert_eq!(steps(&world, &waiter), ["a", "b", "done"]);
    assert_eq!(page(&world, &waiter, "")["data"][0]["deliveryId"], first);
    assert_eq!(waiter.read()["result"]["output"]["deliveryId"], last);
    assert_eq!(world.get("/endpoints/shop").ok()["liveWaiters"], 0);
}

#[test]
fn the_nth_event_ends_it_and_with_only_until_the_thousandth() {
    let world = World::new(1);
    let shop = Shop::for_batches(&world, json!({}));
    let silent = |fields| shop.wait_with(1, with(json!({ "resume": null }), fields));
    let streams = [
        (silent(json!({ "maxEvents": 1 })), 1),
        (silent(json!({ "maxEvents": 3, "until": "event.step == '7'" })), 3),
        (silent(json!({ "maxEvents": 9, "until": "event.step == '4'" })), 5),
        (silent(until_done()), 1_000),
    ];
    shop.send_batch((0..1_002).map(step)).ok();
    for (stream, count) in streams {
        assert_eq!(
            (steps(&world, &stream), stream.status()),
            (numbers(0..count), "resumed".into())
        );
    }
}

#[test]
fn a_batch_reaches_streams_on_either_side_of_a_waiter_that_it_passes_over() {
    let world = World::new(1);
    let shop = Shop::for_batches(&world, json!({}));
    let before = stream(&shop, json!({}));
    let filtered = stream(&shop, json!({ "filter": "event.step in ['a', 'c', 'done']" }));
    let plain = shop.wait_with(1, json!({ "filter": "event.step == 'c'" }));
    let after = stream(&shop, json!({}));
    shop.send_batch(["a", "b", "c", "done", "late"].map(step)).ok();
    assert_eq!(steps(&world, &before), ["a", "b", "c", "done"]);
    assert_eq!(steps(&world, &after), ["a", "b", "c", "done"]);
    assert_eq!(steps(&world, &filtered), ["a", "c", "done"]);
    assert_eq!(plain.read()["result"]["output"]["event"]["step"], "c");
}

#[test]
fn a_batch_that_a_crash_cut_short_is_taken_once_when_it_comes_again() {
    let world = World::new(1);
    let shop = Shop::for_batches(&world, json!({}));
    let waiter = stream(&shop, json!({ "resume": null }));
    let batch = || shop.batch_request((0..600).map(step));
    let pending = shop.begin(batch());
    world.crash("shop");
    world.send(batch()).ok();
    world.finish(pending);
    assert_eq!(steps(&world, &waiter), numbers(0..600));
}

#[test]
fn an_event_that_a_read_took_ahead_of_its_fan_out_is_not_taken_again() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    shop.wait_with(1, json!({ "resume": null }));
    shop.copy_last_waiter(2_999, "NULL");
    let [read, cancelled, left] = [(); 3].map(|()| stream(&shop, json!({})));
    let event = step("a").to_string();
    let pending = shop.begin(Request::stripe(&shop.url, STRIPE_SECRET, &event, world.now()));
    assert_eq!(steps(&world, &read), ["a"]);
    assert_eq!(steps(&world, &read), ["a"]);
    assert_eq!(cancelled.cancel()["cancelled"], true);
    assert_eq!(shop.rows("fan_outs"), 1);
    shop.deliver(step("b"));
    let id = text(&world.finish(pending).ok()["deliveryId"]);
    assert_eq!([&read, &left].map(|it| steps(&world, it)), [["a", "b"], ["a", "b"]]);
    assert_eq!(steps(&world, &cancelled), ["a"]);
    let delivery = world.get(&format!("/deliveries/{id}")).ok();
    assert_eq!(delivery["targets"][0]["waiters"]["matched"], 3_003);
}

#[test]
fn on_its_own_url_it_takes_the_progress_that_the_source_would_pass_over() {
    let world = World::new(1);
    let secret = "whsec_c2VjcmV0LXNlY3JldC1zZWNyZXQtc2VjcmV0";
    let shop = Shop::named(&world, "shop", json!({ "source": "replicate", "secret": secret }));
    let own = |fields| shop.wait_with(1, with(json!({ "match": null }), fields));
    let (plain, waiter) = (own(json!({})), own(json!({ "until": "event.status == 'succeeded'" })));
    for status in ["starting", "processing", "succeeded", "late"] {
        for url in [&plain.url, &waiter.url].map(|url| url.clone().unwrap()) {
            let event = json!({ "secret": secret, "body": json!({ "status": status, "step": status }).to_string() });
            let signed = world.api("POST", "/endpoints/shop/sign", event).ok();
            let mut request = Request::new("POST", &url, text(&signed["body"]));
            for (name, value) in signed["headers"].as_object().unwrap() {
                request = request.with_header(name, &text(value));
            }
            world.send(request).ok();
        }
    }
    assert_eq!(steps(&world, &waiter), ["starting", "processing", "succeeded"]);
    assert_eq!(plain.read()["result"]["output"]["event"]["status"], "succeeded");
}

#[test]
fn a_batch_to_its_own_url_stops_at_its_last_event() {
    let world = World::new(1);
    let shop = Shop::for_batches(&world, json!({}));
    let waiter = stream(&shop, json!({ "match": null }));
    let own = Shop { url: waiter.url.clone().unwrap(), ..shop };
    own.send_batch(["a", "b", "done", "late"].map(step)).ok();
    assert_eq!(steps(&world, &waiter), ["a", "b", "done"]);
}

#[test]
fn as_a_member_of_a_group_it_counts_when_it_ends_and_a_loser_keeps_its_events() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let silent = json!({ "resume": null });
    let winner = stream(&shop, silent.clone());
    let loser = stream(&shop, with(silent, json!({ "until": "event.step == 'never'" })));
    let group = json!({ "waiters": [winner.id, loser.id], "waitFor": "any" });
    let group = format!("/waiters/{}", text(&world.api("POST", "/groups", group).ok()["id"]));
    shop.deliver(step("a"));
    assert_eq!(world.get(&group).ok()["status"], "waiting");
    shop.deliver(step("done"));
    world.advance(1);
    assert_eq!(world.get(&group).ok()["result"]["output"]["resumed"], json!([winner.id]));
    assert_eq!(loser.status(), "cancelled");
    assert_eq!(steps(&world, &loser), ["a", "done"]);
}

#[test]
fn its_events_are_let_in_past_the_rate_limit() {
    let world = World::new(1).with_var("WEBHOOK_INGEST_MAX_PER_SECOND", 1);
    let shop = Shop::open(&world);
    let waiter = stream(&shop, json!({}));
    let refusal = (2..20).map(|order| shop.send(payment(order))).find(|it| it.status != 200);
    refusal.unwrap().assert_refused(429, "rate_limited");
    shop.deliver(step("a"));
    shop.deliver(step("b"));
    assert_eq!(steps(&world, &waiter), ["a", "b"]);
}

#[test]
fn a_repeated_create_must_agree_on_what_ends_it() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let keyed = |fields| shop.create(1, with(json!({ "idempotencyKey": "key" }), fields));
    let id = keyed(until_done()).ok()["id"].take();
    let respelled = json!({ "until": "event.step=='done'", "maxEvents": 1_000 });
    assert_eq!(keyed(respelled).ok()["id"], id);
    let fewer = with(until_done(), json!({ "maxEvents": 5 }));
    for other in [json!({}), json!({ "until": "event.step == 'b'" }), fewer] {
        keyed(other).assert_refused(422, "idempotency_key_reused");
    }
}

#[test]
fn bad_terms_are_refused_by_name() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    for (fields, name) in [
        (json!({ "maxEvents": 0 }), "maxEvents"),
        (json!({ "maxEvents": 1_001 }), "maxEvents"),
        (json!({ "maxEvents": 1.5 }), "maxEvents"),
        (json!({ "maxEvents": "3" }), "maxEvents"),
        (json!({ "until": "" }), "until"),
        (json!({ "until": "event.step ==" }), "until"),
        (json!({ "until": "header.stripe-signature == 'x'" }), "until"),
        (json!({ "maxEvents": 2, "lookback": "1h", "pick": "latest" }), "pick"),
    ] {
        let reply = shop.create(1, fields);
        assert!(
            reply.status == 400 && text(&reply.body["error"]).starts_with(name),
            "{}",
            reply.text
        );
    }
    assert_eq!(shop.rows("waiters"), 0);
}

#[test]
fn an_object_that_still_runs_0_1_0_makes_no_plain_waiter_of_it() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.hold_back_at_0_1_0("shop");
    shop.create(1, until_done()).assert_refused(503, "unavailable");
    assert_eq!(shop.rows("waiters"), 0);
    world.finish_deploy();
    assert_eq!(stream(&shop, json!({})).read()["stream"]["eventCount"], 0);
}
