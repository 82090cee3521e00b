//! A group ends exactly once through crashes, outages and failed writes.

use super::support::*;
use crate::world::Mishap;

#[test]
fn a_crash_in_any_turn_changes_nothing() {
    use Mishap::*;
    let mishaps = [
        CrashBeforeDisk,
        CrashAfterDisk,
        CrashAfterOutput,
        CommitFails(1),
        CommitFailsYetPersists(0),
    ];
    for (mishap, victim, step) in mishaps.into_iter().flat_map(|mishap| {
        ["a", "b", "c"]
            .into_iter()
            .flat_map(move |victim| (0..3).map(move |step| (mishap, victim, step)))
    }) {
        let world = World::new(1);
        let [a, b, c] = shops(&world, ["a", "b", "c"]);
        let members = [member(&a, 1, "1h"), member(&b, 2, "1h"), member(&c, 3, "1h")];
        let spoil = |at| (at == step).then(|| world.spoil_next_turn(victim, mishap));
        let try_create = || create(&world, &members.each_ref(), json!({ "idempotencyKey": "k" }));
        spoil(0);
        try_create();
        let group = Waiter { world: &world, id: text(&try_create().ok()["id"]), url: None };
        spoil(1);
        b.send(payment(2));
        spoil(2);
        b.send(payment(2));
        world.advance(2 * MINUTE_MS);
        world.object(victim).next_mishap.take();
        let case = format!("{mishap:?} at {victim} in step {step}");
        assert_eq!(
            members.each_ref().map(Waiter::status),
            ["cancelled", "resumed", "cancelled"],
            "{case}"
        );
        assert_eq!(group.read()["result"]["output"]["resumed"], json!([members[1].id]), "{case}");
        let mut sent: Vec<_> = world.received().iter().map(|it| it.id().to_owned()).collect();
        sent.dedup();
        assert_eq!(sent.len(), 1, "{case}");
    }
}

#[test]
fn a_report_gets_through_after_a_week_though_its_member_and_endpoint_are_gone() {
    let world = World::new(1).with_var("WEBHOOK_RETENTION", "1h");
    let [a, b] = shops(&world, ["a", "b"]);
    let (near, far) = (member(&a, 1, "30d"), member(&b, 2, "1h"));
    let group = group(&world, &[&near, &far], json!({}));
    world.object("a").is_unreachable.set(true);
    b.pay(2);
    world.advance(10 * SECOND_MS);
    assert!(world.logs().is_empty(), "{:?}", world.logs());
    assert_eq!(b.stats()["callbacks"]["pending"], 0);
    far.erase().ok();
    world.api("DELETE", "/endpoints/b", Value::Null).ok();
    world.advance(7 * DAY_MS);
    assert!(world.logs().iter().any(|line| line["event"] == "group_notices_retrying"));
    world.object("a").is_unreachable.set(false);
    world.advance(2 * MINUTE_MS);
    assert_resumed_once_by(&group, &[&far]);
    assert!(column(&world.db("b"), "SELECT name FROM sqlite_schema").is_empty());
}

#[test]
fn no_group_is_made_while_a_members_endpoint_cannot_answer() {
    let world = World::new(1);
    let [a, b] = shops(&world, ["a", "b"]);
    let (near, far) = (member(&a, 1, "1h"), member(&b, 2, "1h"));
    world.hold_back_at_0_1_0("b");
    for members in [[&far, &near], [&near, &far]] {
        create(&world, &members, json!({})).assert_refused(503, "unavailable");
    }
    assert_eq!(group_rows(&a), [0; 4]);
}

#[test]
fn a_group_waits_to_hear_from_every_members_endpoint() {
    let world = World::new(1);
    let [a, b] = shops(&world, ["a", "b"]);
    let (near, far, erased) = (member(&a, 1, "1h"), member(&b, 2, "1h"), member(&b, 3, "1h"));
    world.fail_sql("b", |statement| statement.starts_with("INSERT INTO memberships"));
    let first = group(&world, &[&near, &far], json!({}));
    let all = group(&world, &[&near, &erased], json!({ "waitFor": "all" }));
    erased.cancel();
    erased.erase().ok();
    b.pay(2);
    world.advance(1);
    a.pay(1);
    world.advance(5 * MINUTE_MS);
    assert_eq!(each(&explain(&first)["causes"], "kind"), ["member_unheard"]);
    world.fail_sql("b", |_| false);
    world.advance(2 * MINUTE_MS);
    assert_resumed_once_by(&first, &[&far]);
    assert_eq!(all.status(), "cancelled");
    assert_eq!(each(&all.read()["members"], "status"), ["resumed", "gone"]);
}

#[test]
fn a_group_that_cannot_be_written_holds_up_no_other_callback() {
    let world = World::new(1);
    let [a] = shops(&world, ["a"]);
    let (paid, _other) = (member(&a, 1, "1h"), a.wait_for(2));
    let group = group(&world, &[&paid], json!({}));
    world.fail_sql("a", |statement| statement.starts_with("UPDATE group_members"));
    a.pay(1);
    a.pay(2);
    world.advance(10 * SECOND_MS);
    assert_eq!(world.received().len(), 1);
    assert!(world.object("a").alarm.runs.get() < 20);
    world.fail_sql("a", |_| false);
    world.advance(MINUTE_MS);
    assert_resumed_once_by(&group, &[&paid]);
}
