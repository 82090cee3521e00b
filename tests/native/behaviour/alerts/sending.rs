//! How alerts are signed, retried and limited, and what they cost.

use std::cell::Cell;
use std::rc::Rc;

use data_encoding::BASE64;

use super::support::*;
use crate::world::{CALLBACK_SECRET, Faults, ORIGIN, hmac_sha256};

#[test]
fn an_alert_is_signed_and_has_the_fields_of_the_contract() {
    let world = alerting().with_var("PUBLIC_URL", ORIGIN);
    Shop::open(&world).forge();
    world.advance(30 * SECOND_MS);
    let [got] = &attempts(&world)[..] else { panic!("not one alert") };
    let words = text(&got.json()["text"]);
    assert_eq!(
        got.json(),
        json!({ "type": "alert", "kind": "refusals", "endpoint": "shop", "state": "firing", "text": words })
    );
    assert!(words.ends_with("\nhttps://hooks.example.com/dashboard#/endpoints/shop"), "{words}");
    let key = BASE64.decode(CALLBACK_SECRET.trim_start_matches("whsec_").as_bytes()).unwrap();
    let signed = format!("{}.{}.{}", got.id(), got.headers["webhook-timestamp"], got.text);
    let signature = format!("v1,{}", BASE64.encode(&hmac_sha256(&key, &signed)));
    assert_eq!(got.headers["webhook-signature"], signature);
}

#[test]
fn one_that_fails_is_retried_in_order_through_restarts_and_causes_no_other() {
    let world = alerting();
    let shop = Shop::open(&world);
    world.on_callback(|_| Reaction::Status(500));
    shop.forge();
    world.advance(MINUTE_MS);
    shop.pay(1);
    for reaction in [Reaction::Hang, Reaction::Unreachable] {
        world.on_callback(move |_| reaction.clone());
        world.advance(HOUR_MS);
        world.restart();
    }
    let failed = attempts(&world);
    assert!(failed.len() > 5, "{failed:?}");
    assert!(failed.iter().all(|it| (it.id(), &it.text) == (failed[0].id(), &failed[0].text)));
    assert_eq!(world.get("/callbacks").ok()["data"], json!([]));
    let logs = Value::from(world.logs()).to_string();
    assert!(logs.contains("alerts_failing") && !logs.contains("s3cr3t") && !shop.stores("s3cr3t"));

    world.on_callback(|_| Reaction::Status(200));
    assert_eq!(told_within(&world, DAY_MS), ["refusals firing", "refusals resolved"]);
}

#[test]
fn a_hand_over_that_times_out_gives_its_fetch_back_and_is_made_again() {
    let world = alerting();
    let shop = Shop::open(&world);
    world.on_callback(|_| Reaction::Status(500));
    for n in 0..12 {
        shop.wait_with(1, json!({ "resume": { "url": format!("https://app{n}.example.com/") } }));
    }
    shop.pay(1);
    world.set_faults(Faults { late_message: 1.0, ..Faults::default() });
    world.advance(DAY_MS);
    let was_cut_off = |log: &Value| {
        let line = log.to_string();
        line.contains("alerts_failing") && line.contains("interrupted")
    };
    assert!(world.logs().iter().any(was_cut_off));

    world.set_faults(Faults::default());
    world.advance(MINUTE_MS);
    world.take_received();
    answer_callbacks(&world, Reaction::Status(500));
    assert!(told_within(&world, DAY_MS).contains(&"callbacks_failing firing".to_owned()));
}

#[test]
fn one_that_is_never_accepted_is_given_up() {
    let world = alerting();
    world.on_callback(|_| Reaction::Status(500));
    Shop::open(&world).forge();
    world.advance(4 * DAY_MS);
    assert_eq!(world.alarm("shop"), None);
}

#[test]
fn a_corrected_url_takes_the_alerts_that_are_waiting() {
    let world = World::new(1).with_var("ALERT_URL", "https://wrong.example.com/");
    world.on_callback(|got| Reaction::Status(if got.url == ALERT_URL { 200 } else { 404 }));
    Shop::open(&world).forge();
    world.advance(MINUTE_MS);
    world.set_var("ALERT_URL", ALERT_URL);
    assert_eq!(told_within(&world, HOUR_MS), ["refusals firing"]);
}

#[test]
fn a_kind_fires_once_in_an_hour_whether_its_trouble_lasts_or_comes_and_goes() {
    for comes_and_goes in [false, true] {
        let world = alerting();
        let shop = Shop::open(&world);
        for round in 0..30 {
            if comes_and_goes {
                shop.pay(round);
                world.advance(10 * SECOND_MS);
            }
            shop.forge();
            world.advance(5 * MINUTE_MS);
            world.restart();
        }
        let all = attempts(&world);
        let fired: Vec<_> = all.iter().filter(|it| it.json()["state"] == "firing").collect();
        assert_eq!((fired.len(), all.len()), (3, if comes_and_goes { 6 } else { 3 }));
        assert!(fired.windows(2).all(|pair| pair[1].at - pair[0].at >= HOUR_MS));
    }
}

#[test]
fn many_endpoints_are_each_told_of_though_the_url_is_slow() {
    let world = alerting();
    world.on_callback(|_| Reaction::Slow { ms: 300, status: 200 });
    let shops: Vec<_> = (0..20).map(|n| Shop::named(&world, &format!("e{n}"), json!({}))).collect();
    shops.iter().for_each(Shop::forge);
    assert_eq!(told_within(&world, 30 * SECOND_MS), ["refusals firing"; 20]);
}

#[test]
fn a_bad_url_is_named_by_the_health_check_and_stops_nothing_else() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    for (order, (url, problem)) in [
        ("s3cr3t", "is not a URL"),
        ("http://alerts.example.com/s3cr3t", "must start with https://"),
        (&shop.url, "own webhook URLs"),
    ]
    .into_iter()
    .enumerate()
    {
        world.set_var("ALERT_URL", url);
        let health = world.send(Request::new("GET", "/health", ""));
        health.assert_refused(503, "not_configured");
        assert_has(&health.text, &["ALERT_URL", problem]);
        assert!(!health.text.contains(url));
        shop.forge();
        world.advance(MINUTE_MS);
        shop.pay(order);
    }
    assert!(world.received().is_empty());
}

/// The statements of a wait and of an unmatched delivery, and the alarms that follow them.
fn cost_of_healthy_traffic(world: &World) -> (usize, usize) {
    let shop = Shop::open(world);
    shop.wait_for("live");
    let statements = Rc::new(Cell::new(0));
    let counted = Rc::clone(&statements);
    world.fail_sql("shop", move |_| counted.replace(counted.get() + 1) == usize::MAX);
    shop.wait_for(1);
    shop.pay(1);
    shop.pay(2);
    let statements = statements.get();
    world.advance(20 * HOUR_MS);
    (statements, world.object("shop").alarm.runs.get())
}

#[test]
fn healthy_traffic_costs_no_more_with_alerts_and_an_idle_endpoint_sleeps_while_one_fires() {
    assert_eq!(cost_of_healthy_traffic(&alerting()), cost_of_healthy_traffic(&World::new(1)));

    let world = alerting();
    Shop::open(&world).forge();
    firing_within(&world, 5 * MINUTE_MS, "refusals");
    assert_eq!(world.alarm("shop"), None);
}
