//! The `lookback_keys` table, and the `lookback` document that says which keys it has.
//!
//! The table is in order of hour and then of key. It needs no second index that way: a search
//! seeks once in each hour, and the oldest keys are at its start.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::database::Database;
use super::documents;
use super::paging::Span;
use crate::base::error::Result;
use crate::base::limits::HOUR_MS;
use crate::base::sql::{FromRow, Row, params};
use crate::event::Path;

const NAME: &str = "lookback";

/// What the keys cover.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Coverage {
    pub shapes: Vec<IndexedShape>,
    /// When the latest delivery arrived whose key has been dropped for room.
    pub forgotten_through: Option<i64>,
}

/// A set of match paths for which each new arrival stores its key.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct IndexedShape {
    /// Sorted.
    pub paths: Vec<Path>,
    /// Its keys are hashed with this, so that none from an earlier time in the index is found.
    pub added_at: i64,
    /// To within an hour.
    pub used_at: i64,
    /// Every stored arrival from this one on has its key.
    pub first_delivery: i64,
    /// Deliveries up to this time may have been dropped for room before they got their keys.
    pub missed_through: Option<i64>,
}

/// A row of the table. The default comes before them all.
#[derive(Clone, Default, Serialize)]
pub struct Key {
    pub key: String,
    /// The delivery that has it, and when that arrived.
    pub seq: i64,
    pub at: i64,
}

impl Key {
    /// A place in the table, between the hour that this time is in and the one before.
    pub fn before_hour_of(at: i64) -> Self {
        Self { at, ..Self::default() }
    }

    fn hour(&self) -> i64 {
        self.at / HOUR_MS
    }
}

/// A delivery that a search has to consider.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub seq: i64,
    pub arrived_at: i64,
    /// It came to the endpoint's URL, and still has its content.
    pub is_searchable: bool,
}

impl FromRow for Candidate {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self { seq: row.take()?, arrived_at: row.take()?, is_searchable: row.take()? })
    }
}

pub(super) fn load_coverage(db: &Database) -> Result<Coverage> {
    documents::load(db, NAME)
}

pub fn save_coverage(db: &Database, coverage: &Coverage) -> Result<()> {
    documents::save(db, NAME, coverage)
}

pub fn insert(db: &Database, keys: &[Key]) -> Result<()> {
    db.sql.write(
        "INSERT OR IGNORE INTO lookback_keys
         SELECT json_extract(value, '$.at') / CAST(?2 AS INTEGER), json_extract(value, '$.key'),
            json_extract(value, '$.seq'), json_extract(value, '$.at')
         FROM json_each(?1)",
        params![serde_json::to_string(keys)?, HOUR_MS],
    )
}

pub fn delete(db: &Database, key: &Key) -> Result<()> {
    let delete = "DELETE FROM lookback_keys WHERE hour = ? AND key = ? AND seq = ?";
    db.sql.write(delete, params![key.hour(), key.key, key.seq])
}

/// The span's deliveries that have this key, among the hours that `period` touches.
pub fn with_key(
    db: &Database,
    key: &str,
    period: RangeInclusive<i64>,
    span: &Span,
) -> Result<Vec<Candidate>> {
    macro_rules! select {
        ($order:literal) => {
            concat!(
                "SELECT seq, created_at, EXISTS (
                    SELECT 1 FROM deliveries WHERE seq = lookback_keys.seq AND size IS NOT NULL)
                 FROM lookback_keys
                 WHERE hour IN (SELECT value FROM json_each(?)) AND key = ? AND seq >= ? AND seq < ?
                 ORDER BY ",
                $order,
                " LIMIT ?"
            )
        };
    }
    let hours: Vec<_> = (period.start() / HOUR_MS..=period.end() / HOUR_MS).collect();
    db.sql.all(
        if span.is_newest_first { select!("hour DESC, seq DESC") } else { select!("hour, seq") },
        params![serde_json::to_string(&hours)?, key, span.seqs.start, span.seqs.end, span.count],
    )
}

/// All of the span's deliveries, for where there are no keys.
pub fn all_deliveries(db: &Database, span: &Span) -> Result<Vec<Candidate>> {
    macro_rules! select {
        ($order:literal) => {
            concat!(
                "SELECT seq, created_at,
                    size IS NOT NULL AND own_url_of IS NULL AND replay_of IS NULL
                 FROM deliveries WHERE seq >= ? AND seq < ? ORDER BY ",
                $order,
                " LIMIT ?"
            )
        };
    }
    db.sql.all(
        if span.is_newest_first { select!("seq DESC") } else { select!("seq") },
        params![span.seqs.start, span.seqs.end, span.count],
    )
}

/// When the oldest hour that has keys began.
pub fn oldest_hour(db: &Database) -> Result<Option<i64>> {
    let hour: Option<i64> = db.sql.value("SELECT min(hour) FROM lookback_keys", &[])?;
    Ok(hour.map(|hour| hour * HOUR_MS))
}

/// The key that comes `count` places after this one.
pub fn nth_after(db: &Database, after: &Key, count: i64) -> Result<Option<Key>> {
    let row = db.sql.first(
        "SELECT key, seq, created_at FROM lookback_keys WHERE (hour, key, seq) > (?, ?, ?)
         ORDER BY hour, key, seq LIMIT 1 OFFSET ?",
        params![after.hour(), after.key, after.seq, count - 1],
    )?;
    Ok(row.map(|(key, seq, at)| Key { key, seq, at }))
}

pub fn delete_through(db: &Database, last: &Key) -> Result<()> {
    let delete = "DELETE FROM lookback_keys WHERE (hour, key, seq) <= (?, ?, ?)";
    db.sql.write(delete, params![last.hour(), last.key, last.seq])
}

/// Of the keys that follow `after`, up to `last`, deletes those whose delivery is gone. Says how
/// many there were, and when the latest had arrived.
pub fn delete_stranded(db: &Database, after: &Key, last: &Key) -> Result<(i64, Option<i64>)> {
    macro_rules! stranded {
        ($verb:literal) => {
            concat!(
                $verb,
                " FROM lookback_keys
                 WHERE (hour, key, seq) > (?, ?, ?) AND (hour, key, seq) <= (?, ?, ?) AND NOT EXISTS (
                    SELECT 1 FROM deliveries WHERE seq = lookback_keys.seq AND size IS NOT NULL)"
            )
        };
    }
    let (first_hour, last_hour) = (after.hour(), last.hour());
    let range = params![first_hour, after.key, after.seq, last_hour, last.key, last.seq];
    let found = db.sql.first(stranded!("SELECT count(*), max(created_at)"), range)?;
    db.sql.write(stranded!("DELETE"), range)?;
    Ok(found.unwrap_or_default())
}
