//! A callback is tried until it is accepted, or until its failure is visible.

use std::collections::BTreeSet;
use std::time::{Duration, UNIX_EPOCH};

use super::shop::*;

fn engines() -> World {
    let at = |engine| json!({ "type": engine, "url": "https://engine.example.com" });
    let orchestrators = json!({
        "temporal": at("temporal"),
        "restate": at("restate"),
        "inngest": at("inngest"),
        "workflow": { "type": "workflow", "binding": "RUNS" },
    });
    World::new(1).with_binding("RUNS").with_var("ORCHESTRATORS", orchestrators)
}

fn target(engine: &str) -> Value {
    let fields = match engine {
        "temporal" => json!({ "workflowId": "run", "signal": "paid" }),
        "restate" => json!({ "awakeableId": "sign_1" }),
        "inngest" => json!({ "signal": "paid" }),
        "workflow" => json!({ "instanceId": "run" }),
        _ => return json!({ "url": APP }),
    };
    with(fields, json!({ "orchestrator": engine }))
}

/// When each attempt came, and how the callback ended, at an engine that always reacts alike.
fn attempts(engine: &str, reaction: Reaction) -> (Vec<i64>, Value) {
    let world = engines();
    let shop = Shop::open(&world);
    let waiter = shop.wait_with(1, json!({ "resume": target(engine) }));
    world.on_callback(move |_| reaction.clone());
    shop.pay(1);
    world.advance(10 * DAY_MS);
    let received = world.received();
    let sent: BTreeSet<_> =
        received.iter().map(|it| (it.headers.get("webhook-id"), &it.text)).collect();
    assert_eq!(sent.len(), 1, "every attempt has the same id and bytes");
    assert_eq!(waiter.read()["result"]["output"]["event"], payment(1));
    let callback = waiter.callback();
    assert_eq!(callback["status"], "failed");
    assert_eq!(callback["attempts"], received.len());
    (received.iter().map(|it| it.at - START_MS).collect(), callback["lastError"].clone())
}

fn gaps(times: &[i64]) -> Vec<i64> {
    times.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

#[test]
fn the_schedule_backs_off_to_hourly_and_gives_up_after_three_days() {
    let (times, error) = attempts("http", Reaction::Status(500));
    assert_eq!((times[0], error), (0, json!("HTTP 500")));
    let seconds = [1, 2, 5, 15, 60, 300, 1_800].into_iter().chain(std::iter::repeat(3_600));
    for (gap, seconds) in gaps(&times).into_iter().zip(seconds) {
        assert!((seconds * 900..=seconds * 1_100).contains(&gap), "{gap} ms for {seconds} s");
    }
    let [.., before_last, last] = times[..] else { panic!("too few attempts") };
    assert!(before_last < 3 * DAY_MS && last >= 3 * DAY_MS);
}

#[test]
fn redirects_refusals_and_broken_connections_are_all_retried() {
    let statuses = [301, 307, 400, 401, 404, 413, 429].map(Reaction::Status);
    for reaction in statuses.into_iter().chain([Reaction::Unreachable]) {
        assert!(attempts("http", reaction.clone()).0.last() >= Some(&(3 * DAY_MS)), "{reaction:?}");
    }
}

#[test]
fn an_attempt_ends_after_ten_seconds() {
    let (times, error) = attempts("http", Reaction::Hang);
    assert!((10_900..=11_100).contains(&times[1]), "{times:?}");
    assert_eq!(error, "No answer in 10 s");
}

#[test]
fn callbacks_that_failed_together_do_not_return_together() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    (0..50).for_each(|_| drop(shop.wait_for(1)));
    world.on_callback(|_| Reaction::Status(503));
    shop.pay(1);
    world.take_received();
    world.advance(1_100);
    assert_eq!(world.received().len(), 50);
    assert!(world.received().iter().map(|it| it.at).collect::<BTreeSet<_>>().len() > 25);
}

#[test]
fn retry_after_lengthens_a_wait_and_never_shortens_one() {
    let waits = |header: &str| gaps(&attempts("http", Reaction::RetryAfter(429, header.into())).0);
    let two_minutes = waits("120");
    assert_eq!(two_minutes[..5], [2 * MINUTE_MS; 5]);
    assert!(two_minutes[5] >= 270 * SECOND_MS);

    let date = UNIX_EPOCH + Duration::from_millis((START_MS + HOUR_MS) as u64);
    assert_eq!(waits(&httpdate::fmt_http_date(date))[0], HOUR_MS);
    for header in ["0", "-5", "soon", "Mon, 01 Jan 2001 00:00:00 GMT"] {
        assert!((900..=1_100).contains(&waits(header)[0]), "{header}");
    }
}

#[test]
fn retry_after_cannot_put_off_the_last_attempt() {
    let a_year = Reaction::RetryAfter(503, "31536000".into());
    assert_eq!(attempts("http", a_year).0, [0, 3 * DAY_MS]);
}

#[test]
fn an_answer_that_cannot_change_ends_the_retries_at_once() {
    assert_eq!(attempts("http", Reaction::Status(410)), (vec![0], json!("HTTP 410")));
    for engine in ["temporal", "restate", "inngest"] {
        for status in [400, 410, 413] {
            assert_eq!(attempts(engine, Reaction::Status(status)).0, [0], "{engine} {status}");
        }
    }
}

#[test]
fn a_run_that_its_engine_does_not_know_is_given_five_minutes_to_start() {
    let not_found = Reaction::Throw("instance.not_found".into());
    for (engine, reaction) in [("temporal", Reaction::Status(404)), ("workflow", not_found)] {
        let [.., before_last, last] = attempts(engine, reaction).0[..] else { panic!("{engine}") };
        assert!(before_last < 5 * MINUTE_MS && last >= 5 * MINUTE_MS, "{engine}");
    }
    let broken = Reaction::Throw("internal error".into());
    for (engine, reaction) in [("inngest", Reaction::Status(404)), ("workflow", broken)] {
        assert!(attempts(engine, reaction).0.last() >= Some(&(3 * DAY_MS)), "{engine}");
    }
}

#[test]
fn a_missing_instance_is_named_with_the_likely_causes() {
    let (_, error) = attempts("workflow", Reaction::Throw("instance.not_found".into()));
    for mention in ["instance.not_found", "no instance \"run\"", "`script_name`", "`hookwait dev`"]
    {
        assert!(error.as_str().is_some_and(|it| it.contains(mention)), "{error}");
    }
}

#[test]
fn waking_a_run_that_has_ended_is_soon_called_off_and_alerts_nobody() {
    let ended = Reaction::Throw("instance.in_finite_state".into());
    for (engine, run, reaction, within_ms) in [
        (
            "temporal",
            json!({ "workflowId": "run", "signal": "hookwait" }),
            Reaction::Status(404),
            HOUR_MS,
        ),
        ("inngest", json!({ "signal": "hookwait/run/0" }), Reaction::Status(404), 3 * HOUR_MS),
        ("workflow", json!({ "instanceId": "run" }), ended, HOUR_MS),
    ] {
        let place = match engine {
            "workflow" => json!({ "binding": "RUNS" }),
            _ => json!({ "url": "https://engine.example.com" }),
        };
        let orchestrators = json!({ "engine": with(json!({ "type": engine }), place) });
        let world = World::new(1).with_binding("RUNS").with_var("ORCHESTRATORS", orchestrators);
        let shop = Shop::open(&world);
        world.on_callback(move |_| reaction.clone());
        let target = with(json!({ "orchestrator": "engine", "omitEvent": true }), run);
        let waiter = shop.wait_with(1, json!({ "resume": target }));
        shop.pay(1);
        world.advance(MINUTE_MS);
        let callbacks = shop.stats()["callbacks"].take();
        assert_eq!(
            (&callbacks["pending"], &callbacks["oldestPendingAt"]),
            (&json!(1), &Value::Null)
        );
        world.advance(within_ms);
        assert_eq!(waiter.callback()["status"], "cancelled", "{engine}");
        assert_eq!(each(&json!(world.logs()), "event"), ["runs_not_found"]);

        world.on_callback(|_| Reaction::Status(200));
        world.api("POST", "/callbacks/redeliver", json!({ "status": "cancelled" })).ok();
        assert_eq!(waiter.callback()["status"], "accepted", "{engine}");
    }
}

#[test]
fn a_vercel_webhook_that_is_gone_is_called_off_only_if_the_callback_only_wakes() {
    let webhook = "https://app.example.com/.well-known/workflow/v1/webhook/token";
    for (url, omit_event, status) in [
        (webhook, true, "cancelled"),
        (webhook, false, "pending"),
        ("https://app.example.com/resume", true, "pending"),
    ] {
        let world = World::new(1);
        let shop = Shop::open(&world);
        world.on_callback(|_| Reaction::Status(404));
        let waiter =
            shop.wait_with(1, json!({ "resume": { "url": url, "omitEvent": omit_event } }));
        shop.pay(1);
        world.advance(HOUR_MS / 2);
        assert_eq!(waiter.callback()["status"], "pending");
        let is_watched = !shop.stats()["callbacks"]["oldestPendingAt"].is_null();
        assert_eq!(is_watched, status == "pending", "{url}");
        world.advance(3 * HOUR_MS);
        assert_eq!(waiter.callback()["status"], status, "{url}");
    }
}

#[test]
fn an_attempt_that_a_crash_cut_off_is_repeated_within_thirty_seconds() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    shop.wait_for(1);
    world.on_callback(|_| Reaction::Hang);
    shop.pay(1);
    world.restart();
    world.on_callback(|_| Reaction::Status(200));
    world.advance(30 * SECOND_MS);
    let [first, second] = &world.received()[..] else { panic!("two attempts") };
    assert_eq!((first.id(), &first.text), (second.id(), &second.text));
}

#[test]
fn one_call_recovers_from_a_four_day_outage() {
    const OTHER: &str = "https://other.example.com/";
    let world = World::new(1);
    let shops = ["eu", "us"].map(|id| Shop::named(&world, id, json!({})));
    world.on_callback(|_| Reaction::Unreachable);
    for day in 0..4 {
        for shop in &shops {
            shop.wait_for(day);
            shop.wait_with(day, json!({ "resume": { "url": OTHER } }));
            shop.wait_with("unpaid", json!({ "timeout": "1h" }));
            shop.pay(day);
        }
        world.advance(DAY_MS);
    }
    let letters = |received: Vec<Received>| -> BTreeSet<_> {
        received
            .into_iter()
            .filter(|it| it.url == APP)
            .map(|it| (it.id().to_owned(), it.text))
            .collect()
    };
    let missed = letters(world.take_received());
    let listed = |status| {
        let path = format!("/callbacks?destination={APP}&status={status}");
        each(&world.get(&path).ok()["data"], "id").len()
    };
    assert!(listed("failed") >= 2 && listed("pending") >= 8);

    world.on_callback(|_| Reaction::Status(200));
    let answer = world.api("POST", "/callbacks/redeliver", json!({ "destination": APP })).ok();
    assert_eq!((answer, world.received().len()), (json!({ "redelivered": 16 }), 16));
    assert_eq!(letters(world.take_received()), missed);
    assert_eq!([listed("accepted"), listed("pending,failed")], [16, 0]);
}

#[test]
fn a_redelivery_starts_the_schedule_again() {
    let world = World::new(1);
    let waiter = Shop::open(&world).wait_for(1);
    world.on_callback(|_| Reaction::Status(500));
    waiter.cancel();
    world.advance(4 * DAY_MS);
    world.take_received();
    waiter.post("redeliver", Value::Null).ok();
    world.advance(4 * SECOND_MS);
    assert_eq!(world.received().len(), 3);
    world.advance(2 * DAY_MS);
    assert_eq!(waiter.callback()["status"], "pending");
}

#[test]
fn one_no_such_run_after_an_outage_is_not_believed() {
    let temporal = json!({ "type": "temporal", "url": "https://temporal.example.com" });
    let world = World::new(1).with_var("ORCHESTRATORS", json!({ "engine": temporal }));
    let shop = Shop::open(&world);
    let mut answers = [503, 503, 503, 503, 503, 503, 404].into_iter();
    world.on_callback(move |_| Reaction::Status(answers.next().unwrap_or(200)));
    let target = json!({ "orchestrator": "engine", "workflowId": "run", "signal": "paid" });
    let waiter = shop.wait_with(1, json!({ "resume": target }));
    shop.pay(1);
    world.advance(HOUR_MS);
    assert_eq!(waiter.callback()["status"], "accepted");
}
