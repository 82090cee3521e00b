//! What Cloudflare bills for a wait, and that the rows which it saves are never missed.

use super::shop::*;

/// Counts as Cloudflare does: each row that is changed, each entry that is added to an index, and
/// each time that the alarm is set.
struct Bill<'a>(&'a World);

impl<'a> Bill<'a> {
    /// SQLite counts no index's entries, so triggers write a row for each.
    fn on(world: &'a World) -> Self {
        let db = world.db("shop");
        db.execute_batch("CREATE TEMP TABLE entries (name)").unwrap();
        for table in ["waiters", "deliveries", "callbacks", "old_keys"] {
            let columns = column(&db, &format!("SELECT name FROM pragma_table_info('{table}')"));
            let indexes = format!(
                "SELECT sql FROM sqlite_schema WHERE type = 'index' AND tbl_name = '{table}'"
            );
            for (n, index) in column(&db, &indexes).iter().enumerate() {
                let condition = index.split_once("WHERE").map_or("1", |(_, condition)| condition);
                let words = index.split(|it: char| !it.is_alphanumeric() && it != '_');
                let used: Vec<_> =
                    words.filter(|word| columns.iter().any(|it| it == word)).collect();
                let update = format!("UPDATE OF {}", used.join(", "));
                for (name, change) in [("insert", "INSERT"), ("update", &update)] {
                    db.execute_batch(&format!(
                        "CREATE TEMP TRIGGER {name}_{table}_{n} AFTER {change} ON {table} BEGIN
                            INSERT INTO entries SELECT 1 FROM {table} WHERE seq = new.seq AND {condition};
                         END"
                    ))
                    .unwrap();
                }
            }
        }
        Self(world)
    }

    /// The rows that `work` costs, with the purge of what it stores.
    fn rows(&self, work: impl FnOnce()) -> u64 {
        let total = || self.0.db("shop").total_changes() + self.0.object("shop").alarm.sets.get();
        let before = total();
        work();
        self.0.advance(31 * DAY_MS);
        total() - before
    }
}

fn wait_and_pay(shop: &Shop, order: u64) {
    shop.wait_with(order, json!({ "idempotencyKey": order.to_string() }));
    shop.pay(order);
}

#[test]
fn a_wait_costs_few_rows_from_its_create_to_its_purge() {
    const COUNT: u64 = 300;
    let world = World::new(1);
    let shop = Shop::open(&world);
    let bill = Bill::on(&world);
    // The first also takes a grant and stores its shape.
    bill.rows(|| wait_and_pay(&shop, 0));

    let unmatched = bill.rows(|| (0..COUNT).for_each(|n| drop(shop.pay(format!("other {n}")))));
    let busy = bill.rows(|| (1..=COUNT).for_each(|order| wait_and_pay(&shop, order)));
    let lone = bill.rows(|| wait_and_pay(&shop, COUNT + 1));
    // A whole run writes a few rows once.
    let each = |rows: u64| (rows - COUNT / 20).div_ceil(COUNT);
    assert_eq!((each(unmatched), each(busy), lone), (3, 13, 18), "{unmatched} and {busy} in all");
    assert_eq!(["waiters", "deliveries", "callbacks"].map(|table| shop.rows(table)), [0; 3]);
}

#[test]
fn a_crash_after_any_operation_changes_no_count_and_reuses_no_row() {
    type Step = fn(&Shop);
    let steps: [Step; 12] = [
        |shop| drop([1, 2, 2, 3, 4].map(|order| shop.wait_for(order))),
        |shop| drop(shop.pay(1)),
        |shop| drop(shop.pay(2)),
        |shop| drop(shop.deliver(padded_payment(3, 100 * KIB))),
        |shop| drop(shop.wait_for(5).cancel()),
        |shop| {
            let waiter = shop.wait_for(6);
            shop.pay(6);
            waiter.erase().ok();
        },
        |shop| {
            shop.wait_for(7);
            shop.world.api("DELETE", &format!("/deliveries/{}", shop.pay(7)), Value::Null).ok();
        },
        |shop| {
            shop.wait_with(8, json!({ "maxEvents": 2 }));
            shop.pay(8);
            shop.deliver(json!({ "id": "evt_again", "order": "8" }));
        },
        |shop| drop(shop.wait_with(1, json!({ "lookback": "1h" }))),
        |shop| {
            let members = [shop.wait_for(9).id];
            shop.world.api("POST", "/groups", json!({ "waiters": members, "waitFor": "all" })).ok();
            shop.pay(9);
        },
        |shop| (100..250).for_each(|order| wait_and_pay(shop, order)),
        |shop| shop.world.advance(31 * DAY_MS),
    ];
    // Looking can save the counters, so each run looks once.
    let after = |count: usize, crashes: bool| {
        let world = World::new(1);
        let shop = Shop::open(&world);
        steps[..count].iter().for_each(|step| step(&shop));
        if crashes {
            world.crash("shop");
        }
        shop.wait_for("next");
        let rows = column(&world.db("shop"), "SELECT '' || seq FROM waiters");
        let metrics = world.get("/metrics").text;
        let counts = metrics
            .lines()
            .filter(|line| line.starts_with("hookwait_") && line.contains("waiters"));
        (rows, counts.map(str::to_owned).collect::<Vec<_>>())
    };
    for count in 1..=steps.len() {
        let (rows, counts) = after(count, false);
        assert!(counts.iter().any(|line| line.contains("resumed")), "{counts:?}");
        assert_eq!(after(count, true), (rows, counts), "after step {count}");
    }
}

#[test]
fn a_wait_is_purged_though_a_crash_follows_its_delivery() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    wait_and_pay(&shop, 1);
    world.crash("shop");
    world.advance(31 * DAY_MS);
    assert_eq!([shop.rows("waiters"), shop.rows("deliveries")], [0, 0]);
}

#[test]
fn a_waiter_whose_delivery_is_erased_keeps_its_time_and_is_purged() {
    // The evictor has yet to reach it, or has left it as unread.
    for erased_after_ms in [MINUTE_MS, 2 * HOUR_MS] {
        let world = World::new(1).with_var("WEBHOOK_RETENTION", "1h");
        let shop = Shop::open(&world);
        let waiter = shop.wait_with(1, json!({ "resume": null }));
        let (delivery, resumed_at) = (shop.pay(1), world.now());
        world.advance(erased_after_ms);
        world.api("DELETE", &format!("/deliveries/{delivery}"), Value::Null).ok();
        world.crash("shop");

        let kept = world.get(&format!("{}?peek=true", waiter.path())).ok();
        assert_eq!((&kept["settledAt"], text(&kept["deliveryId"])), (&date(resumed_at), delivery));
        world.advance(2 * DAY_MS);
        assert_eq!(shop.rows("waiters"), 0);
    }
}
