//! What any release has stored, every later one opens whole. See `tests/fixtures/README.md`.

mod fixture;
mod plain_urls;
mod record;

use std::collections::BTreeSet;

use fixture::{Fixture, dump, schema_version};
use hookwait::base::sql::Db;

use super::shop::*;
use crate::world::REGISTRY;

/// Later releases may add fields to an answer, but not drop or change one.
#[track_caller]
fn assert_holds(actual: &Value, recorded: &Value, at: &str) {
    match (actual, recorded) {
        (Value::Object(_), Value::Object(fields)) => {
            fields
                .iter()
                .for_each(|(name, it)| assert_holds(&actual[name], it, &format!("{at}.{name}")));
        }
        (Value::Array(items), Value::Array(recorded)) if items.len() == recorded.len() => {
            items
                .iter()
                .zip(recorded)
                .for_each(|(item, recorded)| assert_holds(item, recorded, at));
        }
        _ => assert_eq!(actual, recorded, "{at}"),
    }
}

fn fresh() -> World {
    let world = World::new(1);
    Shop::open(&world);
    world
}

#[test]
fn every_record_reads_as_it_did() {
    for fixture in Fixture::all() {
        let world = fixture.open();
        for read in fixture.notes("read") {
            let path = text(&read["path"]);
            assert_holds(&world.get(&path).ok(), &read["answer"], &path);
        }
    }
}

/// Temporal was once sent its shorthand. The callback's own bytes, inside, must be the same.
fn in_todays_envelope(letter: &Value) -> String {
    let body = text(&letter["body"]);
    let parts =
        body.strip_prefix(r#"{"input":["#).and_then(|it| it.rsplit_once(r#"],"requestId""#));
    let Some((callback, rest)) = parts else { return letter.to_string() };
    let data = data_encoding::BASE64.encode(callback.as_bytes());
    let payload = format!(r#"{{"metadata":{{"encoding":"anNvbi9wbGFpbg=="}},"data":"{data}"}}"#);
    let body = format!(r#"{{"input":{{"payloads":[{payload}]}},"requestId"{rest}"#);
    with(letter.clone(), json!({ "body": body })).to_string()
}

#[test]
fn unaccepted_callbacks_go_out_with_the_same_ids_and_bytes() {
    for fixture in Fixture::all() {
        let world = fixture.open();
        let sent =
            || world.take_received().iter().map(record::letter).map(|it| it.to_string()).collect();
        let noted = |kind| fixture.notes(kind).map(in_todays_envelope).collect::<BTreeSet<_>>();
        // The alarm is the platform's to keep and is not in a fixture. A request sets it again.
        world.get("/endpoints").ok();
        world.advance(MINUTE_MS);
        assert_eq!(noted("pending"), sent());
        world.api("POST", "/callbacks/redeliver", Value::Null).ok();
        assert_eq!(noted("failed"), sent());
    }
}

#[test]
fn unaccepted_callbacks_can_be_cancelled() {
    for fixture in Fixture::all() {
        let world = fixture.open();
        let owed =
            ["pending", "failed"].map(|kind| fixture.notes(kind).count()).iter().sum::<usize>();
        assert_eq!(world.api("POST", "/callbacks/cancel", Value::Null).ok()["cancelled"], owed);
        let unsent = world.get("/callbacks?status=pending,failed").ok();
        world.take_received();
        world.advance(MINUTE_MS);
        assert_eq!((&unsent["data"], world.received().len()), (&json!([]), 0));
    }
}

#[test]
fn old_urls_and_sealed_secrets_resume_the_waiters_that_were_live() {
    for fixture in Fixture::all() {
        let world = fixture.open();
        for live in fixture.notes("resumable") {
            let (url, secret) = (text(&live["url"]), text(&live["secret"]));
            world
                .send(Request::stripe(&url, &secret, &live["event"].to_string(), world.now()))
                .ok();
            let waiter = world.get(&text(&live["path"])).ok();
            assert_eq!(waiter["result"]["output"]["event"], live["event"]);
            assert_eq!(waiter["callbacks"][0]["status"], "accepted");
        }
    }
}

#[test]
fn duplicates_and_idempotency_keys_are_still_known() {
    for fixture in Fixture::all() {
        let world = fixture.open();
        for seen in fixture.notes("duplicate") {
            let answer = world.deliver(&text(&seen["url"]), &seen["event"]).ok();
            assert_eq!(answer["deliveryId"], seen["deliveryId"]);
        }
        for keyed in fixture.notes("keyed") {
            let answer = world.api("POST", &text(&keyed["path"]), keyed["body"].clone()).ok();
            assert_eq!(answer["id"], keyed["id"]);
        }
    }
}

#[test]
fn a_retry_with_a_query_still_finds_the_copy_that_the_first_release_stored() {
    let fixture = Fixture::of_first_release();
    let (world, url) = (fixture.open(), text(&fixture.notes("duplicate").next().unwrap()["url"]));
    let deliver = |world: &World, query: &str, n: u8| {
        world.deliver(&format!("{url}{query}"), json!({ "n": n })).ok()["deliveryId"].take()
    };
    // With no query an event's key is what it always was, so today's code can work it out.
    let twin = fixture.open();
    deliver(&twin, "", 1);
    let last = "SELECT quote(dedupe_key) FROM deliveries ORDER BY seq DESC LIMIT 1";
    let (key, now) = (column(&twin.db("shop"), last).remove(0), world.now());
    let rewrite = format!(
        "UPDATE deliveries SET dedupe_key = {key}, created_at = {now}, dedupe_until = {now} + 60000
         WHERE seq = (SELECT max(seq) FROM deliveries)"
    );
    world.db("shop").execute(&rewrite, []).unwrap();

    assert_eq!(deliver(&world, "?shop=1", 1), deliver(&world, "", 1));
    assert_ne!(deliver(&world, "", 2), deliver(&world, "?shop=1", 2));
}

#[test]
fn waiters_time_out_when_they_were_due_and_everything_is_purged_in_the_end() {
    for fixture in Fixture::all() {
        let world = fixture.open();
        world.get("/endpoints").ok();
        world.advance(2 * DAY_MS);
        for live in fixture.notes("resumable") {
            let waiter = world.get(&text(&live["path"])).ok();
            assert_eq!(waiter["status"], "timed_out");
            assert_eq!(waiter["settledAt"], waiter["expiresAt"]);
        }
        world.advance(31 * DAY_MS);
        let shop = Shop { world: &world, id: "shop".into(), url: String::new() };
        assert_eq!(["waiters", "deliveries", "callbacks"].map(|table| shop.rows(table)), [0; 3]);
    }
}

fn with_more_tombstones(fixture: &Fixture, count: usize) -> World {
    let world = fixture.open();
    let copies = format!(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})
         INSERT INTO deliveries (nonce, created_at, outcome, dedupe_key, dedupe_until)
         SELECT nonce, created_at, outcome, randomblob(16), dedupe_until FROM n, deliveries
         WHERE size IS NULL"
    );
    world.db("shop").execute_batch(&copies).unwrap();
    world
}

#[test]
fn a_disk_that_the_first_release_filled_to_its_last_page_is_migrated_and_resumes_its_waiters() {
    let fixture = Fixture::of_first_release();
    let world = with_more_tombstones(&fixture, 8_000);
    world.cap_storage("shop", Some(world.object("shop").disk.used_bytes()));
    world.get("/endpoints/shop").assert_refused(503, "storage_full");
    world.advance(5 * MINUTE_MS);
    assert_eq!(schema_version(&world.db("shop")), 2);
    let live = fixture.notes("resumable").next().unwrap();
    let (url, secret) = (text(&live["url"]), text(&live["secret"]));
    world.send(Request::stripe(&url, &secret, &live["event"].to_string(), world.now())).ok();
    assert_eq!(world.get(&text(&live["path"])).ok()["status"], "resumed");
}

#[test]
fn a_migration_changes_the_schema_at_once_and_the_rows_in_slices_while_the_endpoint_serves() {
    let fixture = Fixture::of_first_release();
    let world = with_more_tombstones(&fixture, 1_200);
    let db = world.db("shop");
    let count = |rows: &str| -> i64 {
        db.query_row(&format!("SELECT count(*) FROM {rows}"), [], |row| row.get(0)).unwrap()
    };
    let mut left = Vec::new();
    while left.last() != Some(&0) {
        for seen in fixture.notes("duplicate") {
            let answer = world.deliver(&text(&seen["url"]), &seen["event"]).ok();
            assert_eq!(answer["deliveryId"], seen["deliveryId"]);
        }
        assert_eq!(schema_version(&db), 2);
        left.push(count("deliveries WHERE size IS NULL"));
        assert!(left.len() < 20 && left[left.len() - 1] + count("old_keys") == 1_201, "{left:?}");
        world.advance(1);
        world.crash("shop");
    }
    left.dedup();
    assert_eq!(left, [1_201, 702, 202, 0]);
}

/// Fails if a released migration is edited, where a new one should be added.
#[test]
fn a_migrated_database_has_the_schema_of_a_new_one() {
    let schema = "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY name";
    for fixture in Fixture::all() {
        let world = fixture.open();
        world.get("/endpoints").ok();
        for object in ["shop", REGISTRY] {
            assert_eq!(column(&world.db(object), schema), column(&fresh().db(object), schema));
        }
    }
}

#[test]
fn the_current_schema_has_a_fixture() {
    let folder = Fixture::folder_for(&fresh());
    assert!(folder.exists(), "write {folder:?}, as tests/fixtures/README.md describes");
}

#[test]
fn migrations_run_forward_once_each_and_all_or_none() {
    const MIGRATIONS: &[&[&str]] = &[
        &["CREATE TABLE notes (text TEXT)", "INSERT INTO notes VALUES ('one')"],
        &["UPDATE notes SET text = text || ' two'"],
        &["UPDATE notes SET text = text || ' three'"],
    ];
    let world = World::new(1);
    let db = Db::new(world.object("notes").disk.sql());
    let migrate = |version| db.transaction(|| db.migrate(&MIGRATIONS[..version]), |_| true).ok();
    let state = || {
        let connection = world.db("notes");
        (schema_version(&connection), column(&connection, "SELECT text FROM notes").concat())
    };
    assert_eq!(migrate(1), Some(0));
    world.fail_sql("notes", |statement| statement.contains("three"));
    assert_eq!((migrate(3), state()), (None, (1, "one".into())));
    world.fail_sql("notes", |_| false);
    assert_eq!([migrate(3), migrate(3)], [Some(1), Some(3)]);
    assert_eq!(state(), (3, "one two three".into()));
}

#[test]
fn a_database_from_a_newer_release_is_refused_unaltered_and_keeps_its_alarm() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiter = shop.wait_with(1, json!({ "timeout": "1m" }));
    let databases = ["shop", REGISTRY].map(|object| world.db(object));
    let run = |statement| databases.iter().for_each(|db| db.execute_batch(statement).unwrap());
    run("INSERT INTO schema_version VALUES (1000)");
    world.restart();
    let before = databases.each_ref().map(|db| dump(db));

    let replies = [
        shop.send(payment(1)),
        shop.create(2, json!({})),
        waiter.post("cancel", Value::Null),
        world.api("DELETE", "/endpoints/shop", Value::Null),
        world.api("PUT", "/endpoints/other", json!({ "source": "stripe" })),
    ];
    for reply in replies {
        reply.assert_refused(503, "not_configured");
        assert!(reply.text.contains("schema version 1000"), "{}", reply.text);
    }
    world.advance(HOUR_MS);
    assert_eq!(databases.each_ref().map(|db| dump(db)), before);

    // As when the newer release is deployed again.
    run("DELETE FROM schema_version WHERE version = 1000");
    world.restart();
    world.advance(MINUTE_MS);
    assert_eq!(world.received()[0].json()["type"], "waiter.timed_out");
}
