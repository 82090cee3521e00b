//! The `shapes` table: each set of match paths that live waiters use, and the keys that it gives.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use sha2::{Digest, Sha256};

use super::database::Database;
use super::match_key::MatchKey;
use crate::base::error::Result;
use crate::base::sql::params;
use crate::event::Path;

#[derive(Clone)]
pub struct Shape {
    pub id: i64,
    /// Sorted.
    pub paths: Vec<Path>,
    /// One for each path, and quicker to compare. Paths that are equal have equal ones.
    pub path_marks: Vec<u64>,
    /// Has taken in the paths as they are stored, with which each of its match keys begins.
    hasher: Sha256,
}

impl Shape {
    fn new(id: i64, paths: Vec<Path>, as_stored: &str) -> Self {
        let mark = |path| BuildHasherDefault::<DefaultHasher>::default().hash_one(path);
        let path_marks = paths.iter().map(mark).collect();
        Self { id, paths, path_marks, hasher: Sha256::new_with_prefix(as_stored) }
    }

    pub fn key(&self, values: impl IntoIterator<Item = impl AsRef<str>>) -> MatchKey {
        let (mut hasher, mut digits) = (self.hasher.clone(), itoa::Buffer::new());
        for value in values {
            let value = value.as_ref();
            [digits.format(value.len()), ":", value].into_iter().for_each(|it| hasher.update(it));
        }
        MatchKey::new(self.id, &hasher.finalize().into())
    }
}

/// One that cannot be read is left out, and its waiters are set aside when they are next met.
pub(super) fn all(db: &Database) -> Result<Vec<Shape>> {
    let rows: Vec<(i64, String)> = db.sql.all("SELECT id, paths FROM shapes", &[])?;
    let shape =
        |(id, json): (i64, String)| Some(Shape::new(id, serde_json::from_str(&json).ok()?, &json));
    Ok(rows.into_iter().filter_map(shape).collect())
}

pub fn insert(db: &Database, paths: Vec<Path>) -> Result<Shape> {
    let id = db.sql.value("SELECT max(id) FROM shapes", &[])?.unwrap_or(0) + 1;
    let json = serde_json::to_string(&paths)?;
    db.sql.write("INSERT INTO shapes VALUES (?, ?)", params![id, json])?;
    Ok(Shape::new(id, paths, &json))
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
