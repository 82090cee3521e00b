//! What an operation costs does not follow how much the endpoint holds. Cost is counted in steps
//! of SQLite's virtual machine, so a statement that stops using its index shows at once.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use rusqlite::StatementStatus;

use super::shop::*;

pub struct Meter {
    db: Rc<rusqlite::Connection>,
    statements: Rc<RefCell<BTreeSet<String>>>,
    pub costs: Vec<(&'static str, i32)>,
}

impl Meter {
    pub fn on(world: &World) -> Self {
        let statements = Rc::<RefCell<BTreeSet<_>>>::default();
        let seen = Rc::clone(&statements);
        world.fail_sql("shop", move |statement| {
            seen.borrow_mut().insert(statement.to_owned());
            false
        });
        Self { db: world.db("shop"), statements, costs: Vec::new() }
    }

    /// The steps since the last call. The cache holds the very statements that the object ran.
    fn take_steps(&self) -> i32 {
        let steps = |text: &String| {
            self.db
                .prepare_cached(&hookwait::base::sql::compiled_once(text))
                .unwrap()
                .reset_status(StatementStatus::VmStep)
        };
        self.statements.take().iter().map(steps).sum()
    }

    pub fn measure<T>(&mut self, name: &'static str, operation: impl FnOnce() -> T) -> T {
        self.take_steps();
        let result = operation();
        self.costs.push((name, self.take_steps()));
        result
    }
}

/// `count` each of live waiters, resumed ones, deliveries and callbacks in every state.
fn load(shop: &Shop, count: usize) {
    shop.world.on_callback(|got| match got.json()["context"].as_u64() {
        Some(0) => Reaction::Status(410),
        Some(1) => Reaction::RetryAfter(503, "86400".into()),
        _ => Reaction::Status(200),
    });
    for n in 0..count {
        let path = ["event.order", "event.id"][n % 2];
        shop.wait_with(n, json!({ "match": { path: -1 }, "idempotencyKey": n.to_string() }));
        shop.wait_with(n, json!({ "context": n % 3 }));
        shop.pay(n);
        shop.world.advance(1);
    }
    // Past the lease of every attempt.
    shop.world.advance(MINUTE_MS);
}

fn costs_with(count: usize) -> Vec<(&'static str, i32)> {
    let world = World::new(1);
    let mut meter = Meter::on(&world);
    let shop = Shop::open(&world);
    load(&shop, count);
    let keyed = json!({ "idempotencyKey": "key" });
    let waiter = meter.measure("create", || shop.wait_with("paid", keyed.clone()));
    meter.measure("cached create", || shop.wait_with("paid", keyed));
    let new_shape = json!({ "match": { "event.invoice": 1 } });
    let cancelled = meter.measure("create with a new shape", || shop.wait_with(0, new_shape));
    let paid = meter.measure("delivery and its callback", || shop.pay("paid"));
    meter.measure("read of a delivery", || world.get(&format!("/deliveries/{paid}")).ok());
    meter.measure("duplicate", || shop.pay("paid"));
    meter.measure("unmatched delivery", || shop.pay("unknown"));
    meter.measure("read", || waiter.read());
    meter.measure("attach", || {
        waiter.post("wait", json!({ "resume": { "url": format!("{APP}/2") } })).ok()
    });
    meter.measure("cancel", || cancelled.cancel());
    meter.measure("erase", || cancelled.erase().ok());
    meter.measure("lookback", || shop.wait_with("unknown", json!({ "lookback": "30s" })));
    let stream = shop.wait_with("followed", json!({ "maxEvents": 2 }));
    let event = meter.measure("stream's event", || shop.pay("followed"));
    meter.measure("its delivery", || world.get(&format!("/deliveries/{event}")).ok());
    meter.measure("page of events", || world.get(&format!("{}/events", stream.path())).ok());
    stream.cancel();
    meter.measure("erase a stream", || stream.erase().ok());
    shop.wait_with("unpaid", json!({ "timeout": "1s", "context": 3 }));
    world.on_callback(|_| Reaction::Status(503));
    meter.measure("timeout", || world.advance(SECOND_MS));
    meter.measure("retry", || world.advance(1_100));
    meter.measure("page of waiters", || world.get("/endpoints/shop/waiters?size=5").ok());
    meter.measure("page of callbacks", || world.get("/callbacks?size=5").ok());
    meter.costs
}

#[test]
fn no_hot_operation_costs_more_with_thirty_times_as_much_stored() {
    for ((name, small), (_, large)) in costs_with(20).into_iter().zip(costs_with(600)) {
        // Finding a time takes a few more halvings. A scan would take 600 steps at the least.
        assert!(small > 0 && large <= small + 150, "{name}: {small} steps, then {large}");
    }
}

/// `destination` is SQL, as [`Shop::copy_callback`] takes it.
fn sending_costs_with(pending: usize, destination: &str) -> Vec<(&'static str, i32)> {
    let world = World::new(1);
    let shop = Shop::open(&world);
    world.on_callback(|_| Reaction::Status(503));
    shop.wait_for(1).cancel();
    shop.copy_callback(pending, destination, "due_at + 1000");
    // The alarm counts the copies, as it would have while they were queued.
    world.get("/endpoints/shop").ok();
    world.advance(5);
    world.crash("shop");
    world.on_callback(|_| Reaction::Hang);
    let mut meter = Meter::on(&world);
    meter.measure("loading", || world.get("/endpoints/shop").ok());
    // A turn that reads more destinations, or the turns that fill the one's senders.
    let ms = if destination == "destination" { 1_500 } else { 1 };
    meter.measure("the alarm", || world.advance(ms));
    meter.costs
}

#[test]
fn sending_costs_the_same_however_many_callbacks_and_destinations_are_pending() {
    for destination in ["destination", "destination || n"] {
        let [small, large] = [5_000, 50_000].map(|count| sending_costs_with(count, destination));
        for ((name, small), (_, large)) in small.into_iter().zip(large) {
            assert!(small > 0 && large <= small + 150, "{name}: {small} steps, then {large}");
        }
    }
}

fn list_costs_after(finished: usize) -> Vec<(&'static str, i32)> {
    let world = World::new(1);
    let mut meter = Meter::on(&world);
    let shop = Shop::open(&world);
    shop.wait_for("unpaid");
    for (order, status) in (0..=finished).zip(std::iter::once(410).chain(std::iter::repeat(200))) {
        world.on_callback(move |_| Reaction::Status(status));
        shop.wait_for(order);
        shop.pay(order);
    }
    for path in [
        "/endpoints/shop/waiters?status=waiting",
        "/deliveries?status=failed",
        "/callbacks?status=failed",
    ] {
        let page = meter.measure(path, || world.get(path).ok());
        assert_eq!(each(&page["data"], "status").len(), 1, "{path}");
    }
    meter.costs
}

#[test]
fn listing_what_needs_attention_does_not_pass_over_what_is_finished() {
    for ((path, small), (_, large)) in list_costs_after(20).into_iter().zip(list_costs_after(600)) {
        assert!(large <= small + 150, "{path}: {small} steps, then {large}");
    }
}

/// How many of the statements that `operation` runs read deliveries or batches.
fn delivery_reads(world: &World, operation: impl FnOnce()) -> usize {
    let count = Rc::new(Cell::new(0));
    let seen = Rc::clone(&count);
    world.fail_sql("shop", move |statement| {
        let is_read = ["FROM deliveries", "FROM batches"].iter().any(|it| statement.contains(it));
        seen.update(|count| count + usize::from(is_read));
        false
    });
    operation();
    count.get()
}

#[test]
fn a_first_lookback_reads_its_window_in_blocks() {
    for is_batch in [false, true] {
        let world = World::new(1);
        let shop = Shop::for_batches(&world, json!({}));
        let event = |order| json!({ "order": order });
        let send = |body: Value| world.send(shop.signed_batch(&body.to_string())).ok();
        let first = match is_batch {
            true => send((0..1_000).map(event).collect()),
            false => (0..1_000).map(|order| send(event(order))).reduce(|first, _| first).unwrap(),
        };
        let expected = json!({ "event.order": 0, "webhook.id": "shop" });
        let reads = delivery_reads(&world, || {
            let waiter = shop.wait_with(0, json!({ "match": expected, "lookback": "1h" }));
            assert_eq!(waiter.read()["deliveryId"], first["deliveryId"]);
        });
        assert!(reads < 100, "{reads} statements");
    }
}

#[test]
fn a_first_lookback_finds_what_a_block_leaves_out() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let (small, large) = (shop.pay(1), shop.deliver(padded_payment(2, 20_000)));
    for (expected, delivery) in
        [(json!({ "webhook.deliveryId": small }), &small), (json!({ "event.order": 2 }), &large)]
    {
        let waiter = shop.wait_with(0, json!({ "match": expected, "lookback": "1h" }));
        assert_eq!(&text(&waiter.read()["deliveryId"]), delivery);
    }
}

#[test]
fn a_filter_that_must_read_every_delivery_takes_one_statement_for_each() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    (0..200).for_each(|order| drop(shop.pay(order)));
    let erasure = json!({ "filter": "event.order < 0", "dryRun": true });
    let reads = delivery_reads(&world, || drop(world.api("POST", "/erasures", erasure).ok()));
    assert!((200..250).contains(&reads), "{reads} statements");
}
