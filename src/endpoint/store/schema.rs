//! The tables, as a list of migrations. A released one never changes: add another.
//!
//! Rows written are the bill, and an index entry counts as one, so every index is partial and
//! earns its place. `seq` is the order of commits.
//!
//! A migration runs inside a request, so it may only do what takes no longer on a full database:
//! make a table, or add a column. It may not index or rewrite a table that holds records. For that
//! it adds a row to `backfills`, which the alarm works through while the endpoint serves.

use super::database::Database;
use crate::base::error::Result;
use crate::base::limits::SLICE_ROWS;
use crate::base::sql::params;

pub(super) const MIGRATIONS: &[&[&str]] = &[VERSION_1, VERSION_2];

const VERSION_1: &[&str] = &[
    // Two JSON documents: `config` and `counters`.
    "CREATE TABLE documents (name TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID",
    "CREATE TABLE shapes (id INTEGER PRIMARY KEY, paths TEXT NOT NULL)",
    "CREATE TABLE waiters (
        seq         INTEGER PRIMARY KEY,
        nonce       BLOB NOT NULL,
        url_nonce   BLOB,
        status      TEXT NOT NULL,
        probe       TEXT,
        key         BLOB,
        key_until   INTEGER,
        created_at  INTEGER NOT NULL,
        expires_at  INTEGER NOT NULL,
        settled_at  INTEGER,
        delivery    INTEGER,
        delivery_id TEXT,
        filter      TEXT,
        targets     TEXT NOT NULL,
        details     TEXT NOT NULL
    )",
    "CREATE INDEX waiters_by_probe ON waiters (probe)
     WHERE status = 'waiting' AND probe IS NOT NULL",
    "CREATE INDEX waiters_by_expiry ON waiters (expires_at) WHERE status = 'waiting'",
    "CREATE INDEX waiters_by_key ON waiters (key) WHERE key IS NOT NULL",
    "CREATE INDEX waiters_by_settlement ON waiters (settled_at) WHERE settled_at IS NOT NULL",
    "CREATE INDEX waiters_by_delivery ON waiters (delivery) WHERE delivery IS NOT NULL",
    // With no `size`, a row is a tombstone: its content is gone and only its dedupe key stays.
    // `never_told` counts matched waiters that were erased with a failed callback.
    // The large columns come last, so that a scan never reads past them.
    "CREATE TABLE deliveries (
        seq           INTEGER PRIMARY KEY,
        nonce         BLOB NOT NULL,
        created_at    INTEGER NOT NULL,
        outcome       TEXT NOT NULL,
        matched       INTEGER NOT NULL DEFAULT 0,
        never_told    INTEGER NOT NULL DEFAULT 0,
        own_url_of    INTEGER,
        replay_of     INTEGER,
        dedupe_key    BLOB,
        dedupe_until  INTEGER,
        copies        INTEGER NOT NULL DEFAULT 1,
        copied_after  INTEGER,
        size          INTEGER,
        details       BLOB,
        event         BLOB
    )",
    "CREATE INDEX deliveries_by_key ON deliveries (dedupe_key) WHERE dedupe_key IS NOT NULL",
    "CREATE INDEX deliveries_by_copy ON deliveries (copied_after) WHERE copied_after IS NOT NULL",
    "CREATE INDEX deliveries_by_original ON deliveries (replay_of) WHERE replay_of IS NOT NULL",
    "CREATE INDEX deliveries_never_told ON deliveries (never_told) WHERE never_told > 0",
    "CREATE INDEX tombstones_by_expiry ON deliveries (dedupe_until) WHERE size IS NULL",
    // What does not fit in `deliveries.event`.
    "CREATE TABLE chunks (
        delivery INTEGER NOT NULL,
        position INTEGER NOT NULL,
        bytes    BLOB NOT NULL,
        PRIMARY KEY (delivery, position)
    )",
    // The outbox. A lease is kept apart from `due_at`, so that taking one rewrites no index.
    "CREATE TABLE callbacks (
        seq          INTEGER PRIMARY KEY,
        nonce        BLOB NOT NULL,
        status       TEXT NOT NULL DEFAULT 'pending',
        destination  TEXT NOT NULL,
        delivery     INTEGER,
        created_at   INTEGER NOT NULL,
        updated_at   INTEGER NOT NULL,
        due_at       INTEGER NOT NULL,
        leased_until INTEGER NOT NULL DEFAULT 0,
        attempts     INTEGER NOT NULL DEFAULT 0,
        round_from   INTEGER NOT NULL,
        failures     INTEGER NOT NULL DEFAULT 0,
        last_error   TEXT,
        letter       TEXT NOT NULL
    )",
    "CREATE INDEX pending_callbacks ON callbacks (destination, due_at) WHERE status = 'pending'",
    "CREATE INDEX failed_callbacks ON callbacks (destination) WHERE status = 'failed'",
    // Counts for charts and metrics. Hour 0 holds the totals.
    "CREATE TABLE tallies (
        hour    INTEGER NOT NULL,
        kind    TEXT NOT NULL,
        count   INTEGER NOT NULL,
        last_at INTEGER NOT NULL,
        PRIMARY KEY (hour, kind)
    ) WITHOUT ROWID",
];

const VERSION_2: &[&str] = &[
    "DROP INDEX deliveries_by_copy",
    // How often its result has been read, counted until it is handed over.
    "ALTER TABLE waiters ADD COLUMN reads INTEGER NOT NULL DEFAULT 0",
    // With no `delivery`, the key is a waiter's.
    "CREATE TABLE old_keys (
        seq        INTEGER PRIMARY KEY,
        key        BLOB NOT NULL,
        until      INTEGER NOT NULL,
        delivery   INTEGER,
        nonce      BLOB,
        created_at INTEGER
    )",
    "CREATE INDEX old_keys_by_key ON old_keys (key)",
    // Each has yet to pass over the rows with `next <= seq < end`.
    "CREATE TABLE backfills (
        name TEXT PRIMARY KEY,
        next INTEGER NOT NULL,
        end  INTEGER NOT NULL
    ) WITHOUT ROWID",
    "INSERT INTO backfills SELECT 'urls_of_config', 0, 1 FROM documents WHERE name = 'config'",
    "INSERT INTO backfills SELECT 'tenant_from', 0, 1 FROM documents
     WHERE name = 'config' AND json ->> '$.definition.tenantId' IS NOT NULL",
    // An element of a batch has only its own `details`. The rest are here.
    "CREATE TABLE batches (
        seq      INTEGER PRIMARY KEY,
        elements INTEGER NOT NULL,
        details  BLOB NOT NULL
    )",
    "ALTER TABLE deliveries ADD COLUMN batch INTEGER",
    // Each has yet to be offered to the key's waiters with `after_waiter < seq <= last_waiter`.
    "CREATE TABLE fan_outs (
        match_key    TEXT PRIMARY KEY,
        delivery     INTEGER NOT NULL,
        arrived_at   INTEGER NOT NULL,
        after_waiter INTEGER NOT NULL,
        last_waiter  INTEGER NOT NULL
    ) WITHOUT ROWID",
    // Deliveries stored from the waiter's own URL after it had ended.
    "ALTER TABLE waiters ADD COLUMN late_deliveries INTEGER NOT NULL DEFAULT 0",
    // NULL unless the waiter is a stream.
    "ALTER TABLE waiters ADD COLUMN stream TEXT",
    // `callbacks` lists the row numbers of its `waiter.event` callbacks.
    "CREATE TABLE stream_events (
        waiter      INTEGER NOT NULL,
        n           INTEGER NOT NULL,
        delivery    INTEGER NOT NULL,
        delivery_id TEXT NOT NULL,
        callbacks   TEXT NOT NULL,
        PRIMARY KEY (waiter, n)
    ) WITHOUT ROWID",
    "CREATE INDEX stream_events_by_delivery ON stream_events (delivery)",
    // Tombstones move to `old_keys`, which leaves `tombstones_by_expiry` empty.
    "INSERT INTO backfills SELECT 'tombstones', (SELECT min(seq) FROM deliveries),
        (SELECT max(seq) FROM deliveries) + 1
     WHERE EXISTS (SELECT 1 FROM deliveries INDEXED BY tombstones_by_expiry WHERE size IS NULL)",
    // The evictor starts from the oldest record, whatever the sweeps before it had passed. The
    // counters were saved with every change, so they have no tail.
    "UPDATE documents SET json = json_set(json, '$.unsweptSince', 0,
        '$.savedAfterDelivery', coalesce((SELECT max(seq) FROM deliveries), 0))
     WHERE name = 'counters'",
    // Dedupe keys count the query from here on, and a retry must still find its first copy.
    "UPDATE documents SET json = json_set(json, '$.lastBeforeQueries',
        json((SELECT json_array(seq, created_at) FROM deliveries ORDER BY seq DESC LIMIT 1)))
     WHERE name = 'counters'",
    // Stands in for an index on the status, which could not be built on a table that has rows.
    "CREATE TABLE cancelled_callbacks (seq INTEGER PRIMARY KEY)",
    "CREATE TRIGGER index_cancelled_callback AFTER UPDATE OF status ON callbacks
     WHEN 'cancelled' IN (old.status, new.status) BEGIN
        DELETE FROM cancelled_callbacks WHERE seq = old.seq;
        INSERT INTO cancelled_callbacks SELECT new.seq WHERE new.status = 'cancelled';
     END",
    // For each block of 1,000 row numbers, up to the last that has a row here.
    "CREATE TABLE callback_counts (
        block     INTEGER PRIMARY KEY,
        pending   INTEGER NOT NULL,
        failed    INTEGER NOT NULL,
        cancelled INTEGER NOT NULL
    )",
    "CREATE TRIGGER count_changed_callback AFTER UPDATE OF status ON callbacks
     WHEN new.status != old.status AND old.seq / 1000 <= (SELECT max(block) FROM callback_counts) BEGIN
        INSERT INTO callback_counts VALUES (old.seq / 1000,
            (new.status = 'pending') - (old.status = 'pending'),
            (new.status = 'failed') - (old.status = 'failed'),
            (new.status = 'cancelled') - (old.status = 'cancelled'))
        ON CONFLICT DO UPDATE SET pending = pending + excluded.pending,
            failed = failed + excluded.failed, cancelled = cancelled + excluded.cancelled;
     END",
    "CREATE TRIGGER forget_deleted_callback AFTER DELETE ON callbacks
     WHEN old.status != 'accepted' BEGIN
        DELETE FROM cancelled_callbacks WHERE seq = old.seq;
        UPDATE callback_counts SET pending = pending - (old.status = 'pending'),
            failed = failed - (old.status = 'failed'), cancelled = cancelled - (old.status = 'cancelled')
        WHERE block = old.seq / 1000;
     END",
    // Rows that `by_release` could not read.
    "CREATE TABLE set_aside (
        of_table   TEXT NOT NULL,
        seq        INTEGER NOT NULL,
        by_release TEXT NOT NULL,
        PRIMARY KEY (of_table, seq)
    ) WITHOUT ROWID",
    // An arrival's match key for each shape that lookback is used with. It outlives its delivery.
    "CREATE TABLE lookback_keys (
        hour       INTEGER NOT NULL,
        key        TEXT NOT NULL,
        seq        INTEGER NOT NULL,
        created_at INTEGER NOT NULL,
        PRIMARY KEY (hour, key, seq)
    ) WITHOUT ROWID",
    // A group's `seq` is that of its row in `waiters`.
    "CREATE TABLE groups (seq INTEGER PRIMARY KEY, check_at INTEGER, json TEXT NOT NULL)",
    "CREATE INDEX groups_by_check ON groups (check_at) WHERE check_at IS NOT NULL",
    // With no `status`, the member has yet to report.
    "CREATE TABLE group_members (
        of_group    INTEGER NOT NULL,
        position    INTEGER NOT NULL,
        id          TEXT NOT NULL,
        status      TEXT,
        ended_at    INTEGER,
        heard       INTEGER,
        has_counted INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (of_group, position)
    ) WITHOUT ROWID",
    "CREATE TABLE memberships (
        waiter        INTEGER NOT NULL,
        group_id      TEXT NOT NULL,
        home          BLOB NOT NULL,
        position      INTEGER NOT NULL,
        has_cancelled INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (waiter, group_id)
    ) WITHOUT ROWID",
    // Until then the waiter stays, for a group that is being made.
    "ALTER TABLE waiters ADD COLUMN kept_until INTEGER",
    "CREATE TABLE notices (
        peer BLOB NOT NULL,
        seq  INTEGER NOT NULL,
        size INTEGER NOT NULL,
        json TEXT NOT NULL,
        PRIMARY KEY (peer, seq)
    ) WITHOUT ROWID",
    // Pending callbacks that are out of their destination's queue. See `deferred.rs`.
    "CREATE TABLE deferred (
        seq         INTEGER PRIMARY KEY,
        destination TEXT NOT NULL,
        hold        INTEGER NOT NULL,
        route       INTEGER NOT NULL,
        not_before  INTEGER NOT NULL,
        due_at      INTEGER NOT NULL
    )",
    "CREATE INDEX deferred_by_time ON deferred (destination, hold, due_at)",
    "CREATE INDEX held_by_route ON deferred (destination, hold, route, not_before) WHERE hold > 0",
    "CREATE TRIGGER deferred_callback_changed AFTER UPDATE OF status, destination, due_at ON callbacks
     WHEN old.due_at = 1000000000000000 BEGIN
        DELETE FROM deferred WHERE seq = old.seq;
        UPDATE callbacks SET due_at = updated_at WHERE seq = old.seq AND due_at = old.due_at;
     END",
    "CREATE TRIGGER deferred_callback_deleted AFTER DELETE ON callbacks
     WHEN old.due_at = 1000000000000000 BEGIN
        DELETE FROM deferred WHERE seq = old.seq;
     END",
    "CREATE TABLE destination_health (destination TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID",
    // See `first_resumed.rs`.
    "ALTER TABLE deliveries ADD COLUMN first_resumed INTEGER",
    "ALTER TABLE waiters ADD COLUMN resumed_at INTEGER",
    "ALTER TABLE waiters ADD COLUMN resumed_by INTEGER",
];

/// For a disk that version 1 has filled, where the new tables do not fit and so nothing else can
/// run. It takes a slice of what matters least: the record of waiters' accepted callbacks, which
/// leaves their results kept as unread, and the dedupe keys that are nearest to expiring.
pub(super) fn make_room_to_migrate(db: &Database) -> Result<()> {
    if db.sql.value::<bool>("SELECT 1 FROM sqlite_schema WHERE name = 'callbacks'", &[])?.is_none()
    {
        return Ok(());
    }
    db.sql.write(
        "DELETE FROM callbacks WHERE seq IN (SELECT seq FROM callbacks
            WHERE status = 'accepted' AND instr(letter, '\"subject\":{\"waiters\"') LIMIT ?)",
        params![SLICE_ROWS],
    )?;
    db.sql.write(
        "DELETE FROM deliveries WHERE seq IN (
            SELECT seq FROM deliveries WHERE size IS NULL ORDER BY dedupe_until LIMIT ?)",
        params![SLICE_ROWS],
    )
}
