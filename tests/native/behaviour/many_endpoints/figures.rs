//! Metrics and the overview.

use super::support::*;

#[test]
fn a_scrape_of_ten_thousand_endpoints_makes_two_calls_and_sums_all_but_a_thousand() {
    let world = crowded(10_000);
    let (metrics, calls) = counting_calls(&world, || scrape(&world, ""));
    assert_eq!(calls, 2);
    assert!(metrics.len() < 3 * MIB, "{} bytes", metrics.len());
    assert_eq!(sum(&metrics, "endpoints "), 10_000);
    assert_eq!(sum(&metrics, "waiters_live"), 10_000);
    assert_eq!(sum(&metrics, r#"waiters_live{endpoint="(others)"}"#), 9_000);
}

#[test]
fn the_sum_of_the_others_counters_does_not_fall_when_one_is_deleted() {
    let world = crowded(1_100);
    let shop = Shop::open(&world);
    shop.pay(1);
    let deliveries = || sum(&scrape(&world, ""), r#"deliveries_total{endpoint="(others)""#);
    assert_eq!(deliveries(), 101);
    let own = scrape(&world, "?endpoint=shop");
    assert_eq!(sum(&own, r#"deliveries_total{endpoint="shop""#), 1);
    world.api("DELETE", "/endpoints/shop", Value::Null).ok();
    assert_eq!(deliveries(), 101);
    Shop::open(&world).pay(1);
    assert_eq!(deliveries(), 102);
}

#[test]
fn figures_are_exact_at_once_while_few_endpoints_have_changed_and_in_a_minute_otherwise() {
    let world = crowded(101);
    let shops = shops(&world, 40);
    let live = || world.get("/overview").ok()["totals"]["liveWaiters"].as_i64().unwrap() - 101;
    shops[..10].iter().for_each(|shop| drop(shop.wait_for(1)));
    assert_eq!(live(), 10);
    shops.iter().for_each(|shop| drop(shop.wait_for(2)));
    world.advance(MINUTE_MS + 10);
    let (metrics, calls) = counting_calls(&world, || scrape(&world, ""));
    assert_eq!((sum(&metrics, r#"waiters_live{endpoint="shop"#), calls), (50, 2));
}

#[test]
fn the_overview_finds_endpoints_by_name_and_by_health() {
    for (world, crowd) in [(World::new(1), 0), (crowded(500), 500)] {
        let shops = shops(&world, 8);
        world.api("PUT", "/endpoints/Keyless", json!({ "source": "shopify" })).ok();
        world.on_callback(|_| Reaction::Status(410));
        shops[7].wait_for(1).cancel();
        shops[0].wait_for(1);
        let rows = |filter: &str| {
            let pages = pages(&world, &format!("/overview?size=1&{filter}"));
            let rows = pages.iter().flat_map(|page| page["data"].as_array().unwrap());
            Value::from_iter(rows.map(|it| json!([it["endpoint"]["declaredId"], it["problems"]])))
        };
        let (keyless, failing) =
            (json!(["Keyless", ["no_secret"]]), json!(["shop-007", ["callbacks_failing"]]));
        assert_eq!(rows("health=trouble"), json!([keyless, failing]));
        assert_eq!(rows("name=keyL"), json!([keyless]));
        assert_eq!(rows("name=shopify"), json!([keyless]));
        assert_eq!(rows("name=p-002"), json!([["shop-002", []]]));
        world.get("/overview?health=bad").assert_refused(400, "invalid_request");

        let totals = json!({
            "endpoints": 9 + crowd, "inTrouble": 2, "liveWaiters": 1 + crowd, "pendingCallbacks": 0,
            "failedCallbacks": 1, "uncounted": 0,
        });
        let first = world.get("/overview?name=shop-000").ok();
        assert_eq!((&first["totals"], &first["data"][0]["stats"]), (&totals, &shops[0].stats()));
    }
}

#[test]
fn endpoints_that_0_1_0_made_are_found_and_counted_and_report_from_then_on() {
    for first_request in ["/metrics", "/deliveries"] {
        let world = World::new(1);
        let shops = shops(&world, 105);
        let delivered = [0, 104].map(|n| (world.advance(1), shops[n].pay(1)).1);
        as_left_by_0_1_0(&world, &shops);
        let first = world.get(first_request).text;
        if first_request == "/metrics" {
            assert_eq!((sum(&first, "deliveries_total"), sum(&first, "endpoint_up")), (2, 105));
        } else {
            assert!(delivered.iter().all(|id| first.contains(id)));
        }
        world.advance(1);
        let newest = shops[50].pay(1);
        let (listed, calls) = counting_calls(&world, || all(&world, "/deliveries?size=25", "id"));
        assert_eq!((listed, calls), (vec![newest, delivered[1].clone(), delivered[0].clone()], 4));
    }
}

#[test]
fn no_call_is_wasted_while_more_endpoints_have_yet_to_report_than_a_request_may_ask() {
    let world = crowded(1_500);
    let registry = world.db(REGISTRY);
    registry.execute("UPDATE directory SET reported_at = 0, figures = NULL", []).unwrap();
    let (_, calls) = counting_calls(&world, || world.get("/waiters?status=waiting").ok());
    let enlisted = column(&registry, "SELECT declared_id FROM directory WHERE reported_at").len();
    assert!(calls <= 900 && enlisted > calls - 210, "{calls} calls enlisted {enlisted}");
}

#[test]
fn an_endpoint_that_has_never_reported_and_does_not_answer_is_said_to_be_left_out() {
    let world = crowded(101);
    world.object("shop").is_unreachable.set(true);
    let add = "INSERT INTO directory (declared_id, ticket, is_named) VALUES ('shop', 1, 1)";
    world.db(REGISTRY).execute(add, []).unwrap();
    assert_eq!(sum(&scrape(&world, ""), "endpoints_uncounted"), 1);
    world.get("/deliveries").assert_refused(503, "unavailable");
    world.object("shop").is_unreachable.set(false);
    assert_eq!(sum(&scrape(&world, ""), "endpoints_uncounted"), 0);
}

#[test]
fn a_scrape_wakes_an_endpoint_whose_alarm_was_lost() {
    let world = crowded(101);
    Shop::open(&world).wait_with(1, json!({ "timeout": "1h" }));
    world.advance(5 * MINUTE_MS);
    miss_alarm(&world, "shop", 2 * HOUR_MS);
    scrape(&world, "");
    world.advance(1);
    assert_eq!(world.received()[0].json()["type"], "waiter.timed_out");
}

#[test]
fn waits_and_their_callbacks_are_measured_alike_when_asked_reported_or_summed() {
    for (crowd, label) in [(1, "shop"), (200, "shop"), (1_100, "(others)")] {
        let world = crowded(crowd);
        let shop = Shop::open(&world);
        world.on_callback(|_| Reaction::Slow { ms: 1_250, status: 200 });
        shop.wait_for("live");
        shop.wait_with("late", json!({ "timeout": "1m" }));
        shop.wait_for("unwanted").cancel();
        for order in 0..2 {
            shop.wait_for(order);
            shop.pay(order);
        }
        world.advance(HOUR_MS);
        let counters = [
            ("waiters_ended_total", r#",status="resumed""#, "2"),
            ("waiters_ended_total", r#",status="timed_out""#, "1"),
            ("waiters_ended_total", r#",status="cancelled""#, "1"),
            ("callback_latency_seconds_bucket", r#",le="0.1""#, "0"),
            ("callback_latency_seconds_bucket", r#",le="1""#, "0"),
            ("callback_latency_seconds_bucket", r#",le="2.5""#, "2"),
            ("callback_latency_seconds_bucket", r#",le="3600""#, "2"),
            ("callback_latency_seconds_bucket", r#",le="+Inf""#, "2"),
            ("callback_latency_seconds_sum", "", "2.5"),
            ("callback_latency_seconds_count", "", "2"),
        ];
        let assert_scraped = |samples: &[(&str, &str, &str)]| {
            let metrics = scrape(&world, "");
            for (name, labels, value) in samples {
                let line = format!(r#"hookwait_{name}{{endpoint="{label}"{labels}}} {value}"#);
                assert!(metrics.lines().any(|it| it == line), "among {crowd}: {line}");
            }
        };
        assert_scraped(&counters);
        assert_scraped(&[("oldest_waiter_age_seconds", "", "3600")]);
        if label != "shop" {
            world.api("DELETE", "/endpoints/shop", Value::Null).ok();
            assert_scraped(&counters);
        }
    }
}

#[test]
fn an_endpoint_whose_alert_fires_is_reported_as_in_trouble_and_then_sleeps() {
    let world = crowded(101).with_var("ALERT_URL", "https://alerts.example.com/");
    Shop::open(&world).forge();
    world.advance(10 * MINUTE_MS);
    assert_eq!(world.alarm("shop"), None);
    let overview = world.get("/overview?health=trouble").ok();
    assert_eq!(overview["data"][0]["problems"], json!(["refusing", "alert"]));
}
