//! The `backfills` table: the work that migrations have left for the alarm.

use std::ops::Range;

use super::database::Database;
use crate::base::error::Result;
use crate::base::sql::params;

#[derive(Clone)]
pub struct Backfill {
    pub name: String,
    /// The rows that it has yet to pass over.
    pub left: Range<i64>,
}

pub(super) fn all(db: &Database) -> Result<Vec<Backfill>> {
    let rows = db.sql.all("SELECT name, next, end FROM backfills", &[])?;
    Ok(rows.into_iter().map(|(name, next, end)| Backfill { name, left: next..end }).collect())
}

/// One with nothing left is deleted.
pub fn save(db: &Database, Backfill { name, left }: &Backfill) -> Result<()> {
    if left.is_empty() {
        return db.sql.write("DELETE FROM backfills WHERE name = ?", params![name]);
    }
    db.sql.write("REPLACE INTO backfills VALUES (?, ?, ?)", params![name, left.start, left.end])
}
