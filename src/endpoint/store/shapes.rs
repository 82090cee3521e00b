//! The `shapes` table: each set of match paths that live waiters use.

use sha2::{Digest, Sha256};

use super::database::Database;
use crate::base::error::Result;
use crate::base::sql::params;
use crate::event::Path;

#[derive(Clone)]
pub struct Shape {
    pub id: i64,
    /// Sorted.
    pub paths: Vec<Path>,
    /// Has taken in the paths as they are stored, with which each of its match keys begins.
    pub hasher: Sha256,
}

/// One that cannot be read is left out, and its waiters are set aside when they are next met.
pub(super) fn all(db: &Database) -> Result<Vec<Shape>> {
    let rows: Vec<(i64, String)> = db.sql.all("SELECT id, paths FROM shapes", &[])?;
    let shape = |(id, json): (i64, String)| {
        Some(Shape {
            id,
            paths: serde_json::from_str(&json).ok()?,
            hasher: Sha256::new_with_prefix(&json),
        })
    };
    Ok(rows.into_iter().filter_map(shape).collect())
}

pub fn insert(db: &Database, paths: Vec<Path>) -> Result<Shape> {
    let id = db.sql.value("SELECT max(id) FROM shapes", &[])?.unwrap_or(0) + 1;
    let json = serde_json::to_string(&paths)?;
    db.sql.write("INSERT INTO shapes VALUES (?, ?)", params![id, json])?;
    Ok(Shape { id, paths, hasher: Sha256::new_with_prefix(json) })
}

/// The ids of those that no waiter with time left has.
pub fn unused(db: &Database, now: i64) -> Result<Vec<i64>> {
    db.sql.column(
        "SELECT id FROM shapes WHERE NOT EXISTS (
            SELECT 1 FROM waiters INDEXED BY waiters_by_probe
            WHERE status = 'waiting' AND probe > shapes.id || ':' AND probe < shapes.id || ';'
                AND expires_at > ?)",
        params![now],
    )
}

pub fn delete(db: &Database, id: i64) -> Result<()> {
    db.sql.write("DELETE FROM shapes WHERE id = ?", params![id])
}
