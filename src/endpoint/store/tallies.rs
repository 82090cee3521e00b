//! The `tallies` table: counts by kind and hour, for charts and metrics.

use std::ops::RangeInclusive;

use super::database::Database;
use crate::base::error::Result;
use crate::base::limits::HOUR_MS;
use crate::base::sql::params;

/// The hour whose rows hold the totals.
pub const ALL_TIME: i64 = 0;

/// Adds `count` cases, the last of which came at `last_at`.
pub fn add(db: &Database, hour: i64, kind: &str, count: i64, last_at: i64) -> Result<()> {
    db.sql.write(
        "INSERT INTO tallies VALUES (?1, ?2, ?3, ?4)
         ON CONFLICT DO UPDATE SET count = count + ?3, last_at = max(last_at, ?4)",
        params![hour, kind, count, last_at],
    )
}

/// Every row, as `(hour, kind, count)`.
pub fn all(db: &Database) -> Result<Vec<(i64, String, i64)>> {
    db.sql.all("SELECT hour, kind, count FROM tallies", &[])
}

/// The totals, as `(kind, count, last_at)`.
pub fn totals(db: &Database) -> Result<Vec<(String, i64, i64)>> {
    db.sql.all("SELECT kind, count, last_at FROM tallies WHERE hour = ?", params![ALL_TIME])
}

/// The hours that the period touches, as `(kind, count, last_at)`.
pub fn during(db: &Database, period: RangeInclusive<i64>) -> Result<Vec<(String, i64, i64)>> {
    db.sql.all(
        "SELECT kind, sum(count), max(last_at) FROM tallies
         WHERE hour BETWEEN 1 AND ? AND last_at >= ? GROUP BY kind",
        params![period.end() / HOUR_MS, period.start()],
    )
}

pub fn delete_hours_before(db: &Database, hour: i64) -> Result<()> {
    db.sql.write("DELETE FROM tallies WHERE hour > 0 AND hour < ?", params![hour])
}

pub fn delete_all(db: &Database) -> Result<()> {
    db.sql.write("DELETE FROM tallies", &[])
}
