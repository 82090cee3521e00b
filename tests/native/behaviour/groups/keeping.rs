//! How long a group and its members are kept.

use super::support::*;

#[test]
fn a_member_is_kept_from_the_create_until_it_has_joined() {
    for names in [["a", "a"], ["a", "b"]] {
        let world = World::new(1).with_var("WEBHOOK_STORAGE_LIMIT", 1_000_000);
        let [home, busy] = shops(&world, names);
        let (live, paid) = (member(&home, 1, "1h"), member(&busy, 2, "1h"));
        let bystander = member(&busy, 3, "1h");
        for (order, waiter) in [(2, &paid), (3, &bystander)] {
            busy.pay(order);
            waiter.read();
        }
        // The edge asks about the members, but the create has to be repeated, and joining is slow.
        world.fail_sql("a", |statement| statement.starts_with("INSERT INTO groups"));
        create(&world, &[&live, &paid], json!({})).assert_refused(503, "unavailable");
        churn(&busy, "before the create");
        world.fail_sql("a", |_| false);
        world.fail_sql("b", |statement| statement.starts_with("INSERT INTO memberships"));
        let group = group(&world, &[&live, &paid], json!({}));
        churn(&busy, "before the join");
        assert_eq!([paid.is_kept(), bystander.is_kept()], [true, false]);
        world.fail_sql("b", |_| false);
        world.advance(2 * MINUTE_MS);
        assert_resumed_once_by(&group, &[&paid]);
    }
}

#[test]
fn a_group_with_no_key_stays_for_as_long_as_its_create_may_be_repeated() {
    let world = World::new(1).with_var("WEBHOOK_STORAGE_LIMIT", 1_000_000);
    let [a] = shops(&world, ["a"]);
    let paid = member(&a, 1, "1h");
    a.pay(1);
    let group = group(&world, &[&paid], json!({}));
    churn(&a, "at once");
    assert!(group.is_kept());
    world.advance(HOUR_MS);
    churn(&a, "later");
    assert!(!group.is_kept());
}

#[test]
fn a_group_outlives_the_deletion_of_its_endpoint() {
    let world = World::new(1).with_var("WEBHOOK_RETENTION", "1h");
    let [a, b] = shops(&world, ["a", "b"]);
    let (near, far) = (member(&a, 1, "1h"), member(&b, 2, "30d"));
    let group = group(&world, &[&near, &far], json!({}));
    world.api("DELETE", "/endpoints/a", Value::Null).ok();
    world.advance(20 * DAY_MS);
    assert_eq!(each(&group.read()["members"], "status"), ["cancelled", "waiting"]);
    assert!(world.object("a").alarm.runs.get() < 10);
    b.pay(2);
    assert_resumed_once_by(&group, &[&far]);
    assert_eq!(each(&world.get("/callbacks").ok()["data"], "waiterId"), [group.id.as_str()]);
    world.advance(DAY_MS);
    assert!(column(&world.db("a"), "SELECT name FROM sqlite_schema").is_empty());
    assert_eq!((group_rows(&b), world.alarm("a")), ([0; 4], None));
}

#[test]
fn a_member_is_kept_until_its_groups_result_is_read_and_a_loser_is_not() {
    for names in [["a", "a"], ["a", "b"]] {
        let world = World::new(1).with_var("WEBHOOK_STORAGE_LIMIT", 1_000_000);
        let [home, busy] = shops(&world, names);
        let last = member(&home, "last", "30d");
        let [read, unread, loser] = ["read", "unread", "loser"].map(|it| member(&busy, it, "30d"));
        let fields = json!({ "waitFor": 3, "resume": null });
        let group = group(&world, &[&last, &read, &unread, &loser], fields);
        let event = busy.pay("read");
        busy.pay("unread");
        read.read();
        churn(&busy, "while it is live");
        home.pay("last");
        world.advance(DAY_MS);
        churn(&busy, "while it is unread");
        assert_eq!(
            [read.is_kept(), has_delivery(&world, &event), loser.is_kept()],
            [true, true, false]
        );
        assert_eq!(each(&group.read()["members"], "status")[3], "cancelled");
        world.advance(DAY_MS);
        churn(&busy, "once it is read");
        assert_eq!(
            [read.is_kept(), has_delivery(&world, &event), unread.is_kept()],
            [false, false, true]
        );
    }
}
