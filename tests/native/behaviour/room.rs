//! Short of room, an endpoint drops history, oldest first. It refuses only once what must be kept
//! nearly fills it, and then recovers.

use std::cell::Cell;
use std::rc::Rc;

use hookwait::base::time::parse_date;

use super::shop::*;

const LIMIT: i64 = 1_000_000;
const EVENT_BYTES: usize = 20 * KIB;

fn limited() -> World {
    World::new(1).with_var("WEBHOOK_STORAGE_LIMIT", LIMIT)
}

/// The platform's limit is lower than the setting, as on the free plan.
fn on_a_small_disk() -> World {
    let world = World::new(1);
    world.cap_storage("shop", Some(LIMIT));
    world
}

fn large(order: impl std::fmt::Display) -> String {
    padded_payment(order, EVENT_BYTES)
}

/// Large events that nothing wants, some way apart, until twice the limit has passed through.
fn churn(shop: &Shop, name: &str) -> Vec<String> {
    let deliver = |order| {
        shop.world.advance(100);
        shop.deliver(large(format!("{name} {order}")))
    };
    (0..100).map(deliver).collect()
}

/// Sends events until one is refused, and gives the number of those taken.
fn fill(shop: &Shop, event: impl Fn(usize) -> String) -> usize {
    let replies = (0..10_000).map(|order| {
        shop.world.advance(10);
        shop.send(event(order))
    });
    let (taken, refusal) = replies.enumerate().find(|(_, reply)| reply.status != 200).unwrap();
    refusal.assert_refused(503, "storage_full");
    taken
}

#[test]
fn a_busy_endpoint_sheds_its_oldest_deliveries_and_still_knows_their_duplicates() {
    let world = limited();
    let shop = Shop::open(&world);
    let ids = churn(&shop, "order");
    world.advance(1);
    let kept: Vec<_> = ids.iter().map(|id| has_delivery(&world, id)).collect();
    assert!(kept.is_sorted() && !kept[0] && kept[80], "{kept:?}");
    let last_dropped = 100 * kept.iter().filter(|is_kept| !**is_kept).count() as i64;
    let retained_since = parse_date(&text(&shop.stats()["retainedSince"]));
    assert_eq!(retained_since, Some(START_MS + last_dropped + 1));
    let used = world.object("shop").disk.used_bytes();
    assert!((LIMIT * 65 / 100..LIMIT * 75 / 100).contains(&used), "{used} bytes");
    assert_eq!(shop.deliver(large("order 0")), ids[0]);
    assert_eq!(shop.stats()["totals"]["filtered"], 100);
    assert!(world.logs().iter().any(|line| line["event"] == "deliveries_shed"));
}

#[test]
fn a_delivery_stays_for_a_callback_that_is_pending_or_failed_and_goes_once_that_is_accepted() {
    let world = limited();
    let shop = Shop::with_subscriber(&world);
    let script = |status| {
        world.on_callback(move |got| match got.json()["output"]["event"]["order"].as_str() {
            Some("pending") => Reaction::Status(status),
            Some("failed") => Reaction::Status(410),
            _ => Reaction::Status(200),
        });
    };
    script(503);
    let ids = ["pending", "failed", "accepted"].map(|order| shop.deliver(large(order)));
    churn(&shop, "first");
    assert_eq!(ids.each_ref().map(|id| has_delivery(&world, id)), [true, true, false]);
    script(200);
    world.advance(MINUTE_MS);
    churn(&shop, "second");
    assert!(!has_delivery(&world, &ids[0]));
}

#[test]
fn a_subscriber_that_refuses_everything_for_good_fills_nothing() {
    let world = limited();
    let shop = Shop::with_subscriber(&world);
    world.on_callback(|_| Reaction::Status(410));
    let ids = churn(&shop, "order");
    world.advance(MINUTE_MS);
    assert!(!has_delivery(&world, &ids[0]) && has_delivery(&world, &ids[99]));
    assert!(world.object("shop").disk.used_bytes() <= LIMIT * 75 / 100);
}

#[test]
fn a_finished_wait_goes_early_only_once_its_result_has_been_handed_over() {
    let world = limited();
    let shop = Shop::open(&world);
    let wakes = |path: &str| json!({ "url": format!("{APP}/{path}"), "omitEvent": true });
    let finish = |order: &str, resume: Value, status| {
        world.on_callback(move |_| Reaction::Status(status));
        let waiter = shop.wait_with(order, json!({ "resume": resume }));
        shop.pay(order);
        waiter
    };
    let told = finish("told", json!({ "url": APP }), 200);
    let read = finish("read", Value::Null, 200);
    read.read();
    let unread = finish("unread", Value::Null, 200);
    let only_woken = finish("only woken", wakes("a"), 200);
    let one_of_two_runs = finish("two runs", wakes("a"), 200);
    one_of_two_runs.post("wait", json!({ "resume": wakes("b") })).ok();
    let never_told = finish("never told", json!({ "url": APP }), 410);
    world.on_callback(|_| Reaction::Status(200));
    let timed_out = shop.wait_with("late", json!({ "resume": wakes("a"), "timeout": "1s" }));
    let live = shop.wait_for("live");
    let needed = [unread, only_woken, one_of_two_runs, never_told];
    // Looking, as the dashboard does, hands nothing over.
    assert!(needed.iter().all(Waiter::is_kept));

    churn(&shop, "first");
    assert!(!told.is_kept() && !read.is_kept());
    assert_eq!(timed_out.status(), "timed_out");
    assert!(needed.iter().all(|it| it.read()["result"]["output"]["event"]["order"].is_string()));
    churn(&shop, "second");
    assert_eq!((shop.rows("waiters"), live.status().as_str()), (1, "waiting"));
}

#[test]
fn cancelled_waiters_that_nobody_reads_make_room_once_they_would_have_timed_out() {
    let world = limited();
    let shop = Shop::open(&world);
    let cancelled = |order: &str, fields: Value| {
        let waiter = shop.wait_with(order, with(json!({ "resume": null }), fields));
        shop.pay("has events");
        waiter.cancel();
        waiter
    };
    world.on_callback(|_| Reaction::Status(410));
    let needed = [
        cancelled("has events", json!({ "maxEvents": 2 })),
        cancelled("never told", json!({ "resume": { "url": APP } })),
        cancelled("may yet be awaited", json!({ "timeout": "2d" })),
    ];
    let bulky = json!({ "resume": null, "context": "c".repeat(4_000) });
    let forgotten = (0..1_000).map_while(|order| {
        world.advance(10);
        let id = shop.create(order, bulky.clone()).body["id"].as_str()?.to_owned();
        Some(world.api("POST", &format!("/waiters/{id}/cancel"), Value::Null).ok())
    });
    let stored = (forgotten.count() + needed.len()) as i64;
    world.advance(HOUR_MS);
    shop.create("early", json!({})).assert_refused(503, "storage_full");
    assert_eq!(shop.rows("waiters"), stored);

    world.advance(DAY_MS);
    shop.wait_for("next");
    assert!(needed.iter().all(Waiter::is_kept));
}

#[test]
fn the_key_of_a_wait_that_was_dropped_early_is_refused_until_it_would_have_been_purged() {
    let world = limited();
    let shop = Shop::open(&world);
    let lasting = json!({ "idempotencyKey": "lasting" });
    let brief = json!({ "idempotencyKey": "brief", "idempotencyKeyTTL": "1h" });
    for fields in [&lasting, &brief] {
        shop.wait_with(1, fields.clone());
    }
    shop.pay(1);
    churn(&shop, "order");
    world.restart();
    for fields in [&lasting, &brief] {
        shop.create(1, fields.clone()).assert_refused(422, "result_expired");
    }
    world.advance(HOUR_MS);
    assert_eq!(shop.create(1, brief).ok()["isCached"], false);
    shop.create(1, lasting.clone()).assert_refused(422, "result_expired");
    world.advance(30 * DAY_MS);
    assert_eq!(shop.create(1, lasting).ok()["isCached"], false);
}

/// Statements that the object runs from now on.
fn count_statements(world: &World) -> Rc<Cell<usize>> {
    let count = Rc::new(Cell::new(0));
    let counted = Rc::clone(&count);
    world.fail_sql("shop", move |_| {
        counted.update(|count| count + 1);
        false
    });
    count
}

#[test]
fn a_soak_through_twenty_times_the_limit_refuses_no_match_loses_no_result_and_costs_no_more() {
    let world = limited();
    let dead = json!({ "id": "dead", "url": "https://dead.example.com", "filter": "event.id startsWith 'evt_audit'" });
    let shop = Shop::named(&world, "shop", json!({ "subscribers": [dead] }));
    world.on_callback(|got| Reaction::Status(if got.url == APP { 200 } else { 503 }));
    let statements = count_statements(&world);
    let (mut unread, mut costs) = (Vec::new(), Vec::new());
    for round in 0..1_000 {
        let order = if round % 200 == 0 { format!("audit {round}") } else { round.to_string() };
        let resume = if round % 100 == 1 { Value::Null } else { json!({ "url": APP }) };
        let before = statements.get();
        let waiter = shop.wait_with(&order, json!({ "idempotencyKey": order, "resume": resume }));
        shop.deliver(padded_payment(&order, 10 * KIB));
        shop.deliver(padded_payment(format!("other {round}"), 10 * KIB));
        costs.push(statements.get() - before);
        unread.extend(resume.is_null().then_some((waiter, order)));
        world.advance(100);
        assert!(world.object("shop").disk.used_bytes() < LIMIT * 90 / 100);
    }
    let median = |costs: &mut [usize]| *costs.select_nth_unstable(costs.len() / 2).1;
    // The one more asks whether a new key is that of a dropped wait.
    assert_eq!(median(&mut costs[900..]), median(&mut costs[..20]) + 1);
    for (waiter, order) in unread {
        assert_eq!(waiter.read()["result"]["output"]["event"]["order"], order);
    }
    assert_eq!(shop.stats()["callbacks"]["pending"], 5);
}

#[test]
fn an_alarm_that_is_late_gets_nothing_refused() {
    let world = limited();
    let shop = Shop::open(&world);
    // No time passes, so no alarm rings.
    (0..150).for_each(|order| drop(shop.deliver(large(order))));
    assert!(world.object("shop").disk.used_bytes() < LIMIT);
}

#[test]
fn an_endpoint_that_is_full_of_what_it_must_keep_rests_and_refuses_cheaply() {
    let world = limited();
    let shop = Shop::open(&world);
    let unread = (0..100).map_while(|order| {
        world.advance(10);
        let created = shop.create(order, json!({ "resume": null }));
        (created.status == 200).then(|| shop.send(large(order)))
    });
    assert!(unread.count() < 100);
    world.advance(MINUTE_MS);
    let (statements, runs) = (count_statements(&world), world.object("shop").alarm.runs.get());
    world.advance(HOUR_MS);
    assert_eq!(world.object("shop").alarm.runs.get(), runs);
    shop.create("next", json!({})).assert_refused(503, "storage_full");
    assert_eq!(statements.get(), 0);
}

#[test]
fn refusals_are_counted_by_reason_and_outlast_an_eviction_of_the_object() {
    let world = limited().with_var("WEBHOOK_INGEST_MAX_PER_SECOND", 100);
    let shop = Shop::with_subscriber(&world);
    world.on_callback(|_| Reaction::Status(503));
    let limited = (0..103).filter(|order| shop.send(payment(order)).status == 429).count();
    world.advance(SECOND_MS);
    fill(&shop, |order| large(order + 1_000));
    shop.create(1, json!({})).assert_refused(503, "storage_full");
    for _ in 0..20 {
        world.send(Request::stripe(&shop.url, "whsec_wrong", "{}", world.now()));
    }
    world.advance(10 * SECOND_MS);
    world.restart();
    let refused = json!({ "rate_limited": 3, "storage_full": 2, "signature_mismatch": 20 });
    assert_eq!((limited, &shop.stats()["totals"]["refused"]), (3, &refused));
}

#[test]
fn a_full_endpoint_takes_nothing_new_but_still_ends_its_waiters() {
    let world = limited();
    let shop = Shop::with_subscriber(&world);
    let keyed = json!({ "idempotencyKey": "pay" });
    let (cancelled, timed_out) = (shop.wait_for("a"), shop.wait_with("b", keyed.clone()));
    world.on_callback(|_| Reaction::Status(503));
    fill(&shop, large);
    assert!(world.object("shop").disk.used_bytes() < LIMIT);
    shop.create("c", json!({})).assert_refused(503, "storage_full");
    assert_eq!(shop.wait_with("b", keyed).id, timed_out.id);

    cancelled.cancel();
    world.advance(DAY_MS);
    let types: Vec<_> = world.received().iter().map(|it| text(&it.json()["type"])).collect();
    assert!(
        types.contains(&"waiter.cancelled".into()) && types.contains(&"waiter.timed_out".into())
    );
}

#[test]
fn a_full_endpoint_loses_nothing_and_recovers_once_its_callbacks_are_accepted() {
    for world in [limited(), on_a_small_disk()] {
        let shop = Shop::with_subscriber(&world);
        let waiter = shop.wait_for("late");
        world.on_callback(|_| Reaction::Status(503));
        let taken = fill(&shop, large);
        shop.send(large("unwanted")).assert_refused(503, "storage_full");

        world.take_received();
        world.on_callback(|_| Reaction::Status(200));
        world.advance(MINUTE_MS);
        assert_eq!(world.received().len(), taken);
        shop.deliver(large("late"));
        assert_eq!(waiter.status(), "resumed");
        shop.wait_for("next");
    }
}

#[test]
fn a_disk_that_fills_before_the_setting_does_refuses_one_request_and_then_sheds() {
    let world = on_a_small_disk();
    let shop = Shop::open(&world);
    let refused = fill(&shop, large);
    (refused..refused + 150).for_each(|order| drop(shop.deliver(large(order))));
    assert!(shop.stats()["storage"]["limitBytes"].as_i64().unwrap() <= LIMIT);
}

#[test]
fn a_disk_without_one_free_page_still_sheds() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    // Shedding counts what it drops, and a row for each of these hours would need more pages.
    for order in 0..400 {
        shop.deliver(padded_payment(order, KIB));
        world.advance(HOUR_MS);
    }
    world.cap_storage("shop", Some(world.object("shop").disk.used_bytes()));
    let refused = fill(&shop, large);
    shop.deliver(large(format!("after {refused}")));
}

#[test]
fn dedupe_keys_go_last_and_oldest_first_and_never_fill_an_endpoint() {
    let world = World::new(1).with_var("WEBHOOK_STORAGE_LIMIT", 300_000);
    let shop = Shop::open(&world);
    let pay = |order| {
        world.advance(10);
        shop.pay(order)
    };
    let mut ids: Vec<_> = (0..500).map(pay).collect();
    assert!(!has_delivery(&world, &ids[0]));
    assert_eq!(shop.pay(0), ids[0]);
    ids.extend((500..2_500).map(pay));
    assert_eq!(shop.pay(2_100), ids[2_100]);
    assert_ne!(shop.pay(0), ids[0]);
}

/// Stored events of a mebibyte each, until the database is this large.
fn grow_to(shop: &Shop, bytes: i64) {
    let count = (bytes - shop.world.object("shop").disk.used_bytes()) / (MIB as i64 + 2_000);
    let copies = format!(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})
         INSERT INTO deliveries (nonce, created_at, outcome, size, details, event)
         SELECT nonce, created_at, outcome, {MIB}, details, zeroblob({MIB}) FROM n, deliveries
         WHERE seq = (SELECT max(seq) FROM deliveries)"
    );
    shop.world.db("shop").execute_batch(&copies).unwrap();
    shop.world.crash("shop");
}

#[test]
fn the_free_plans_limit_is_found_before_anything_is_refused_and_a_paid_plan_grows_past_it() {
    const FREE_PLAN: i64 = 1_000_000_000;
    let world = World::new(1);
    world.cap_storage("shop", Some(FREE_PLAN));
    let shop = Shop::open(&world);
    shop.pay("first");
    let step = |name: &str| {
        shop.pay(name);
        world.advance(SECOND_MS);
        shop.stats()["storage"]["limitBytes"].as_i64().unwrap()
    };
    grow_to(&shop, FREE_PLAN - 20 * MIB as i64);
    assert!(step("there is room to spare") > FREE_PLAN);
    grow_to(&shop, FREE_PLAN - 8 * MIB as i64);
    assert!(step("there is not") <= FREE_PLAN);
    assert!(world.object("shop").disk.used_bytes() < FREE_PLAN * 70 / 100);
    world.restart();
    assert!(step("it is remembered") <= FREE_PLAN);

    world.cap_storage("shop", None);
    world.advance(7 * DAY_MS);
    step("the plan has changed");
    grow_to(&shop, FREE_PLAN + 100 * MIB as i64);
    assert!(step("and allows more") > 2 * FREE_PLAN);
    assert_eq!((&shop.stats()["totals"]["refused"], shop.rows("chunks")), (&json!({}), 0));
}
