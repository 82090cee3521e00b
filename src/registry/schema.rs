//! The registry's tables: a row for each endpoint, one counter, and which master keys are in use.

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
        // Deleted endpoints that are off the list. Their records can still hold sealed URLs.
        "CREATE TABLE forgotten (declared_id TEXT PRIMARY KEY, ticket INTEGER NOT NULL) WITHOUT ROWID",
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
    ],
];

/// A new ticket or epoch. They share one sequence, which outlives the registrations.
pub fn next_number(db: &Db) -> Result<i64> {
    db.write("UPDATE counter SET last = last + 1", &[])?;
    Ok(db.value("SELECT last FROM counter", &[])?.unwrap_or(0))
}
