//! A destination that is down, or a part of one, costs little and holds up nothing else.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::shop::*;

const BAD: &str = "https://app.example.com/bad";
/// The longest gap between probes, and a moment to send the rest.
const SOON_MS: i64 = 95 * SECOND_MS;

/// Queues `count` callbacks at once, each to the target for its number.
fn owe<'a>(shop: &Shop<'a>, count: usize, target: impl Fn(usize) -> Value) -> Vec<Waiter<'a>> {
    let order = format!("order {}", shop.rows("waiters"));
    let wait = |n| shop.wait_with(&order, json!({ "resume": target(n) }));
    let waiters = (0..count).map(wait).collect();
    shop.pay(order);
    waiters
}

fn one_url(_: usize) -> Value {
    json!({ "url": BAD })
}

fn own_urls(n: usize) -> Value {
    json!({ "url": format!("{BAD}/{n}") })
}

fn healthy<'a>(shop: &Shop<'a>) -> Waiter<'a> {
    owe(shop, 1, |_| json!({ "url": APP })).remove(0)
}

fn with_status(shop: &Shop, status: &str) -> usize {
    let count = "SELECT count(*) FROM callbacks WHERE status = ?";
    shop.world.db("shop").query_row(count, [status], |row| row.get::<_, i64>(0)).unwrap() as usize
}

/// URLs under [`BAD`] react so. The others fail as many times as the result is set to.
fn break_bad_urls(world: &World, reaction: Reaction) -> Rc<Cell<u32>> {
    let stray_errors = Rc::new(Cell::new(0_u32));
    let left = Rc::clone(&stray_errors);
    world.on_callback(move |got| match got.url.starts_with(BAD) {
        true => reaction.clone(),
        false if left.replace(left.get().saturating_sub(1)) > 0 => Reaction::Status(500),
        false => Reaction::Status(200),
    });
    stray_errors
}

/// Runs an outage that began with `count` callbacks owed, and ends it just after `hours`.
fn assert_cheap_outage(shop: &Shop, count: usize, hours: usize) {
    let (world, db) = (shop.world, shop.world.db("shop"));
    let (changes, mut attempts) = (db.total_changes(), 0);
    for _ in 0..hours {
        world.advance(HOUR_MS);
        world.restart();
        attempts += world.take_received().len();
    }
    world.advance(MINUTE_MS);
    assert_eq!(with_status(shop, "pending"), count);
    world.on_callback(|_| Reaction::Status(200));
    world.advance(SOON_MS);
    assert_eq!(with_status(shop, "accepted"), count);
    attempts += world.take_received().len();
    let rows = (db.total_changes() - changes) as usize;
    println!("{count} callbacks: {attempts} attempts, {rows} rows changed");
    assert!(attempts < 5 * count, "{attempts} attempts");
    assert!(rows < 15 * count + 10 * (attempts - 3 * count), "{rows} rows");
    assert_eq!((shop.rows("deferred"), shop.rows("destination_health")), (0, 0));
}

/// `HOOKWAIT_OWED=100000` runs it at full size, for three days.
#[test]
fn a_long_outage_costs_under_five_attempts_each_and_all_go_soon_after() {
    let (count, hours) =
        std::env::var("HOOKWAIT_OWED").map_or((400, 12), |it| (it.parse().unwrap(), 72));
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.on_callback(|_| Reaction::Unreachable);
    owe(&shop, 1, one_url);
    shop.copy_callback(count - 1, "destination", "due_at - 1000");
    assert_cheap_outage(&shop, count, hours);
}

#[test]
fn a_dead_origin_is_probed_as_one_however_many_urls_it_has() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.on_callback(|_| Reaction::Status(503));
    owe(&shop, 200, own_urls);
    world.advance(6 * HOUR_MS);
    let probes = world.take_received().len() - 2 * 200;
    assert!((230..270).contains(&probes), "{probes}");
    let health = column(&world.db("shop"), "SELECT json FROM destination_health");
    assert!(health.len() == 1 && !health[0].contains("bad"), "{health:?}");

    let late = healthy(&shop);
    assert_eq!(late.callback()["attempts"], 1, "a first attempt goes at once");
    world.on_callback(|_| Reaction::Status(200));
    world.advance(2 * SECOND_MS);
    assert_eq!(with_status(&shop, "accepted"), 201, "and its success releases the rest");
}

#[test]
fn any_success_releases_a_url_that_went_down_with_its_origin() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.on_callback(|_| Reaction::Unreachable);
    owe(&shop, 100, one_url);
    world.advance(HOUR_MS);
    world.on_callback(|_| Reaction::Status(200));
    healthy(&shop);
    world.advance(100);
    assert_eq!(with_status(&shop, "accepted"), 101);
}

#[test]
fn dead_urls_neither_delay_their_neighbour_nor_are_retried_when_it_succeeds() {
    // One URL is held. Each of many follows its schedule, which has ten attempts in two hours.
    for (target, most_attempts) in [(one_url as fn(usize) -> Value, 3), (own_urls, 10)] {
        let world = World::new(1);
        let shop = Shop::open(&world);
        let stray_errors = break_bad_urls(&world, Reaction::Status(500));
        owe(&shop, 150, target);
        for round in 0..60 {
            stray_errors.set(round % 4);
            let waiter = healthy(&shop);
            world.advance(9 * SECOND_MS);
            assert_eq!(waiter.callback()["status"], "accepted", "round {round}");
            world.advance(111 * SECOND_MS);
        }
        let attempts = world.received().iter().filter(|it| it.url != APP).count();
        assert!(attempts <= most_attempts * 150, "{attempts}");
    }
}

#[test]
fn runs_that_are_gone_do_not_hold_the_retries_of_a_new_one_at_a_quiet_orchestrator() {
    let http = json!({ "type": "http", "url": APP });
    let world = World::new(1).with_var("ORCHESTRATORS", json!({ "engine": http }));
    let shop = Shop::open(&world);
    let mut answers = [404, 404, 404, 200].into_iter().cycle();
    world.on_callback(move |got| match got.text.contains("live") {
        true => Reaction::Status(answers.next().unwrap()),
        false => Reaction::Status(404),
    });
    let target = |_| json!({ "orchestrator": "engine" });
    owe(&shop, 100, target);
    for round in 0..3 {
        world.advance(10 * MINUTE_MS);
        let waiter = shop.wait_with(round, json!({ "resume": target(0), "context": "live" }));
        shop.pay(round);
        world.advance(9 * SECOND_MS);
        assert_eq!(waiter.callback()["status"], "accepted", "round {round}");
    }
}

#[test]
fn a_dead_url_among_the_probes_does_not_hide_that_the_origin_is_back() {
    for dead in [20, 200] {
        let world = World::new(1);
        let shop = Shop::open(&world);
        world.on_callback(|_| Reaction::Unreachable);
        owe(&shop, dead, one_url);
        owe(&shop, 40, |n| json!({ "url": format!("{APP}/{n}") }));
        world.advance(HOUR_MS);
        break_bad_urls(&world, Reaction::Status(404));
        world.advance(2 * SOON_MS);
        assert_eq!(with_status(&shop, "accepted"), 40, "beside {dead}");
    }
}

#[test]
fn a_url_that_hangs_does_not_keep_its_origins_senders_from_the_others() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let stray_errors = break_bad_urls(&world, Reaction::Hang);
    let target = |n| if n < 1_000 { one_url(n) } else { json!({ "url": APP }) };
    let last = owe(&shop, 1_001, target).remove(1_000);
    world.advance(1_100);
    assert_eq!(last.callback()["status"], "accepted");
    for round in 0..40 {
        stray_errors.set(round % 2);
        let waiter = healthy(&shop);
        world.advance(3_300);
        assert_eq!(waiter.callback()["status"], "accepted", "round {round}");
    }
    let tried: BTreeSet<_> = world.received().iter().map(|it| it.id().to_owned()).collect();
    assert_eq!(tried.len(), 1_041);
}

#[test]
fn runs_that_are_gone_end_in_minutes_once_their_engine_is_back() {
    let temporal = json!({ "type": "temporal", "url": "https://temporal.example.com" });
    let world = World::new(1).with_var("ORCHESTRATORS", json!({ "engine": temporal }));
    let shop = Shop::open(&world);
    world.on_callback(|_| Reaction::Unreachable);
    owe(&shop, 100, |n| {
        let run = format!("{}-{n}", if n < 95 { "gone" } else { "live" });
        json!({ "orchestrator": "engine", "workflowId": run, "signal": "paid" })
    });
    world.advance(HOUR_MS);
    world.on_callback(|got| Reaction::Status(if got.url.contains("gone") { 404 } else { 200 }));
    world.advance(SOON_MS);
    assert_eq!(with_status(&shop, "accepted"), 5);
    world.advance(5 * MINUTE_MS);
    assert_eq!(with_status(&shop, "failed"), 95);
}

#[test]
fn a_held_callback_has_a_last_attempt_before_it_is_given_up() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    // Which also keeps the probes few.
    world.on_callback(|_| Reaction::RetryAfter(503, "86400".into()));
    owe(&shop, 250, one_url);
    world.advance(3 * DAY_MS + HOUR_MS - 1);
    assert_eq!(with_status(&shop, "pending"), 250);
    world.take_received();
    world.advance(SECOND_MS);
    assert_eq!((world.received().len(), with_status(&shop, "failed")), (250, 250));
    assert_eq!((shop.rows("deferred"), shop.rows("destination_health")), (0, 0));
}

#[test]
fn neither_a_probe_nor_a_release_comes_before_retry_after() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.on_callback(|_| Reaction::RetryAfter(429, "600".into()));
    owe(&shop, 50, one_url);
    world.advance(15 * MINUTE_MS);
    world.on_callback(|_| Reaction::Status(200));
    owe(&shop, 1, one_url);
    world.advance(5 * MINUTE_MS - 1);
    assert_eq!(world.received().len(), 2 * 50 + 1);
    world.advance(SECOND_MS);
    assert_eq!(with_status(&shop, "accepted"), 51);
}

#[test]
fn a_held_callback_says_so_and_is_redelivered_at_once() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.on_callback(|_| Reaction::Status(503));
    let waiter = owe(&shop, 50, one_url).remove(0);
    world.advance(HOUR_MS);
    let next = text(&waiter.callback()["nextAttemptAt"]);
    let explained = world.get(&format!("{}/explain", waiter.path())).text;
    assert!(explained.contains(&format!("until one succeeds, and goes at {next}")), "{explained}");
    world.take_received();
    world.advance(90 * SECOND_MS);
    assert_eq!(hookwait::base::time::format_date(world.received()[0].at), next);

    world.take_received();
    world.api("POST", "/callbacks/redeliver", json!({ "destination": BAD })).ok();
    assert_eq!((world.received().len(), shop.rows("deferred")), (50, 0));
}

#[test]
fn ten_hanging_destinations_owed_large_events_do_not_hold_up_one_that_is_owed_the_same() {
    let world = World::new(1);
    let subscriber =
        |n| json!({ "id": format!("s{n}"), "url": format!("https://s{n}.example.com") });
    let subscribers = Value::from_iter((0..10).map(subscriber));
    let shop = Shop::named(&world, "shop", json!({ "subscribers": subscribers }));
    world.on_callback(|got| if got.url == APP { Reaction::Status(200) } else { Reaction::Hang });
    for order in 0..12 {
        let waiter = shop.wait_for(order);
        shop.deliver(padded_payment(order, 500_000));
        assert_eq!(waiter.callback()["status"], "accepted", "order {order}");
        world.advance(if order < 8 { 0 } else { 4 * SECOND_MS });
    }
    let hung: Vec<_> = world.received().into_iter().filter(|it| it.url != APP).collect();
    for now in hung.iter().map(|it| it.at) {
        let open = hung.iter().filter(|it| (it.at..it.at + 10 * SECOND_MS).contains(&now));
        assert!(open.map(|it| 2 * it.text.len()).sum::<usize>() <= 48 * MIB);
    }
}

#[test]
fn more_destinations_than_memory_keeps_are_all_called_when_due() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.on_callback(|_| Reaction::Status(503));
    healthy(&shop);
    shop.copy_callback(4_200, "destination || n", "due_at + n % 7 * 1000");
    world.on_callback(|_| Reaction::Status(200));
    world.advance(8 * SECOND_MS);
    assert_eq!(with_status(&shop, "accepted"), 4_201);
}
