//! The registry's tables: the list of endpoints, their directory, one counter, and which master keys are in use.

use crate::base::error::Result;
use crate::base::sql::Db;

/// Each release's changes to the schema, oldest first.
pub const MIGRATIONS: &[&[&str]] = &[
    &[
        "CREATE TABLE endpoints (
        declared_id TEXT PRIMARY KEY,
        ticket      INTEGER NOT NULL,
        epoch       INTEGER NOT NULL DEFAULT 0,
        total       INTEGER NOT NULL DEFAULT 0
    ) WITHOUT ROWID",
        "CREATE TABLE counter (last INTEGER NOT NULL)",
        "INSERT INTO counter VALUES (0)",
    ],
    &[
        // Unlike `endpoints`, it keeps a deleted one for as long as that has records. With a
        // `reported_at` of 0, the columns after it are empty or say nothing for certain.
        "CREATE TABLE directory (
            seq              INTEGER PRIMARY KEY,
            declared_id      TEXT NOT NULL UNIQUE,
            ticket           INTEGER NOT NULL,
            is_listed        INTEGER NOT NULL DEFAULT 1,
            is_named         INTEGER NOT NULL,
            reported_at      INTEGER NOT NULL DEFAULT 0,
            waiters_until    INTEGER NOT NULL DEFAULT 0,
            deliveries_until INTEGER NOT NULL DEFAULT 0,
            callbacks_until  INTEGER NOT NULL DEFAULT 0,
            changed_until    INTEGER NOT NULL DEFAULT 0,
            oldest_at        INTEGER,
            due_at           INTEGER,
            created_at       INTEGER,
            tenant_id        TEXT,
            source           TEXT,
            is_in_trouble    INTEGER,
            live_waiters     INTEGER,
            live_groups      INTEGER,
            pending          INTEGER,
            failed           INTEGER,
            cancelled        INTEGER,
            figures          TEXT
        )",
        "CREATE INDEX unreported ON directory (seq) WHERE reported_at = 0",
        "CREATE INDEX named_in_metrics ON directory (seq) WHERE is_named",
        "INSERT INTO directory (declared_id, ticket, is_named)
         SELECT declared_id, ticket, 0 FROM endpoints ORDER BY ticket",
        "UPDATE directory SET is_named = 1 WHERE seq <= 1000",
        "CREATE TABLE departed (figures TEXT NOT NULL)",
        "INSERT INTO departed VALUES ('{}')",
        "CREATE TABLE keys (
            seq        INTEGER PRIMARY KEY,
            id         TEXT NOT NULL UNIQUE,
            hash       TEXT NOT NULL UNIQUE,
            deleted_at INTEGER,
            json       TEXT NOT NULL
        )",
        "CREATE INDEX deleted_keys ON keys (deleted_at) WHERE deleted_at IS NOT NULL",
        "CREATE TABLE master_keys (json TEXT NOT NULL)",
        "INSERT INTO master_keys VALUES ('{}')",
        "CREATE TABLE place (jurisdiction TEXT NOT NULL)",
    ],
];

/// A new ticket or epoch. They share one sequence, which outlives the registrations.
pub fn next_number(db: &Db) -> Result<i64> {
    db.write("UPDATE counter SET last = last + 1", &[])?;
    Ok(db.value("SELECT last FROM counter", &[])?.unwrap_or(0))
}
