//! Reading a stream's events, and asking why it has not ended.

use super::support::*;

#[test]
fn a_long_poll_ends_at_the_next_event_while_one_on_the_waiter_goes_on() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = stream(&shop, json!({ "timeout": "30s" }));
    let poll = |path: &str| {
        world.start(Request::api("GET", &format!("{}{path}", waiter.path()), &Value::Null))
    };
    shop.deliver(step("a"));
    assert_eq!(world.finish(poll("/events?wait=20s")).ok()["data"][0]["n"], 1);
    assert_eq!(world.now(), START_MS);

    let (mut next, mut whole) = (poll("/events?after=1&wait=20s"), poll("?wait=60s"));
    world.advance(SECOND_MS);
    assert!(next.reply().is_none());
    shop.deliver(step("b"));
    world.advance(0);
    assert_eq!(next.reply().unwrap().ok()["data"][0]["event"]["step"], "b");
    assert!(whole.reply().is_none());

    let nothing = |status| json!({ "data": [], "status": status, "hasMore": false });
    assert_eq!(world.finish(poll("/events?after=2&wait=2s")).ok(), nothing("waiting"));
    assert_eq!(world.finish(poll("/events?after=2&wait=60s")).ok(), nothing("timed_out"));
    assert!(world.now() < START_MS + 31 * SECOND_MS);
    assert_eq!(steps(&world, &waiter), ["a", "b"]);
}

#[test]
fn a_page_is_bounded_in_bytes_but_never_empty_for_that() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = stream(&shop, json!({ "resume": null }));
    for (name, bytes) in [("a", 0), ("b", 4 * MIB), ("c", 0), ("done", 0)] {
        shop.deliver(padded_step(name, bytes));
    }
    let pages = [0, 1, 2].map(|after| page(&world, &waiter, &format!("after={after}")));
    let shapes = pages.map(|it| (it["data"].as_array().unwrap().len(), it["hasMore"] == true));
    assert_eq!(shapes, [(1, true), (1, true), (2, false)]);
}

#[test]
fn the_waiter_key_reads_events_and_a_wrong_request_is_told_why() {
    let key = "waiter-key-waiter-key-waiter-key-0";
    let world = World::new(1).with_var("HOOKWAIT_WAITER_KEY", key);
    let shop = Shop::open(&world);
    let (waiter, plain) = (stream(&shop, json!({})), shop.wait_for(2));
    shop.deliver(step("a"));
    waiter.cancel();
    let get = |waiter: &Waiter, query: &str| {
        let mut request =
            Request::api("GET", &format!("{}/events?{query}", waiter.path()), &Value::Null);
        request.headers.insert("authorization".into(), format!("Bearer {key}"));
        world.send(request)
    };
    let page = get(&waiter, "after=0").ok();
    assert_eq!((&page["status"], &page["data"][0]["event"]), (&json!("cancelled"), &step("a")));
    for (waiter, query, cause) in [
        (&waiter, "after=-1", "after: must be"),
        (&waiter, "wait=2m", "wait: must be"),
        (&plain, "wait=20s", "is not a stream"),
    ] {
        let reply = get(waiter, query);
        assert!(reply.status == 400 && reply.text.contains(cause), "{}", reply.text);
    }
    assert_eq!(world.now(), START_MS);
}

#[test]
fn explain_counts_its_events_and_blames_neither_them_nor_other_runs() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = stream(&shop, json!({}));
    let explain = || world.get(&format!("{}/explain", waiter.path())).ok();
    assert_eq!(each(&explain()["causes"], "kind"), ["no_deliveries"]);
    shop.deliver(step("a"));
    let latest = shop.deliver(step("DONE"));
    shop.pay(2);
    let explained = explain();
    assert_eq!(each(&explained["causes"], "kind"), ["until_not_met"]);
    assert_eq!(explained["causes"][0]["deliveryId"], latest);
    let summary = text(&explained["summary"]);
    assert!(summary.contains("has taken 2 events") && summary.contains("DONE"), "{summary}");

    world.on_callback(|_| Reaction::Status(503));
    shop.deliver(step("b"));
    shop.deliver(step("c"));
    world.advance(1);
    assert_eq!(each(&explain()["causes"], "kind"), ["until_not_met", "callback_failing"]);
}
