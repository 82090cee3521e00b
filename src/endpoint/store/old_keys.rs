//! The `old_keys` table: the dedupe keys of deliveries that are gone, the idempotency keys of waits
//! that were dropped early, and weak signatures that have been used. Rows join at one end and leave
//! at the other.

use std::ops::Range;

use super::database::Database;
use crate::base::error::Result;
use crate::base::sql::{FromRow, Row, params};
use crate::model::ids::RowRef;

/// All that stays of a delivery: enough to answer its duplicates with its id.
pub struct OldKey {
    pub key: Vec<u8>,
    pub until: i64,
    pub delivery: RowRef,
    pub created_at: i64,
}

impl FromRow for OldKey {
    fn from_row(row: &mut Row) -> Result<Self> {
        let (key, until) = (row.take()?, row.take()?);
        let delivery = RowRef { seq: row.take()?, nonce: row.take()? };
        Ok(Self { key, until, delivery, created_at: row.take()? })
    }
}

pub fn insert(db: &Database, OldKey { key, until, delivery, created_at }: &OldKey) -> Result<()> {
    db.sql.write(
        "INSERT INTO old_keys (key, until, delivery, nonce, created_at) VALUES (?, ?, ?, ?, ?)",
        params![key, until, delivery.seq, delivery.nonce, created_at],
    )
}

/// Says whether the waiter has a key that is still in force.
pub fn keep_of_waiter(db: &Database, waiter: i64, now: i64, until: i64) -> Result<bool> {
    let kept = db.sql.write_counting(
        "INSERT INTO old_keys (key, until) SELECT key, min(key_until, ?3) FROM waiters
         WHERE seq = ?1 AND key IS NOT NULL AND key_until > ?2 RETURNING seq",
        params![waiter, now, until],
    )?;
    Ok(kept > 0)
}

pub fn has_idempotency_key(db: &Database, key: &[u8], now: i64) -> Result<bool> {
    let known = "SELECT 1 FROM old_keys WHERE key = ? AND delivery IS NULL AND until > ? LIMIT 1";
    Ok(db.sql.value::<bool>(known, params![key, now])?.is_some())
}

/// The hash of the signature's body goes where a delivery's nonce would.
pub fn keep_signature(db: &Database, key: &[u8], body: &[u8], until: i64) -> Result<()> {
    let insert = "INSERT INTO old_keys (key, nonce, until) VALUES (?, ?, ?)";
    db.sql.write(insert, params![key, body, until])
}

pub fn body_of_signature(db: &Database, key: &[u8], now: i64) -> Result<Option<Vec<u8>>> {
    let body = "SELECT nonce FROM old_keys WHERE key = ? AND until > ? LIMIT 1";
    db.sql.value(body, params![key, now])
}

pub fn count(db: &Database) -> Result<i64> {
    let span = "SELECT (SELECT max(seq) FROM old_keys) - (SELECT min(seq) FROM old_keys) + 1";
    Ok(db.sql.value(span, &[])?.unwrap_or(0))
}

/// The first `count`, as `(seq, until)`.
pub fn oldest(db: &Database, count: usize) -> Result<Vec<(i64, i64)>> {
    db.sql.all("SELECT seq, until FROM old_keys ORDER BY seq LIMIT ?", params![count])
}

pub fn delete_through(db: &Database, seq: i64) -> Result<()> {
    db.sql.write("DELETE FROM old_keys WHERE seq <= ?", params![seq])
}

/// Moves here the keys that schema 1 kept among the deliveries, as rows with no `size`. They are
/// deleted first, so that this works on a full disk. Gives the earliest expiry.
pub fn take_tombstones(db: &Database, seqs: Range<i64>, now: i64) -> Result<Option<i64>> {
    let tombstones: Vec<OldKey> = db.sql.all(
        "SELECT dedupe_key, dedupe_until, seq, nonce, created_at FROM deliveries NOT INDEXED
         WHERE seq >= ? AND seq < ? AND size IS NULL AND dedupe_until > ?",
        params![seqs.start, seqs.end, now],
    )?;
    db.sql.write(
        "DELETE FROM deliveries NOT INDEXED WHERE seq >= ? AND seq < ? AND size IS NULL",
        params![seqs.start, seqs.end],
    )?;
    tombstones.iter().try_for_each(|key| insert(db, key))?;
    Ok(tombstones.iter().map(|key| key.until).min())
}
