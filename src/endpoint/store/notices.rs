//! The `notices` table: a queue for each endpoint that has yet to be told something about a group.

use std::collections::BTreeSet;

use super::database::Database;
use crate::base::error::Result;
use crate::base::sql::{FromRow, Row, params};
use crate::model::ids::ObjectName;
use crate::model::messages::endpoint::Notice;

pub struct Queued {
    pub seq: i64,
    pub notice: Notice,
}

impl FromRow for Queued {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self { seq: row.take()?, notice: row.json()? })
    }
}

pub fn insert(db: &Database, to: ObjectName, seq: i64, notice: &Notice) -> Result<()> {
    db.sql.write(
        "INSERT INTO notices (peer, seq, size, json) VALUES (?, ?, ?, ?)",
        params![to, seq, notice.size(), serde_json::to_string(notice)?],
    )
}

/// The oldest for one endpoint, up to the first by which they name `members` members in all.
pub fn oldest(db: &Database, to: ObjectName, members: usize) -> Result<Vec<Queued>> {
    let sizes = "SELECT size FROM notices WHERE peer = ? ORDER BY seq LIMIT ?";
    let before = db.sql.column::<usize>(sizes, params![to, members])?.into_iter();
    let before = before.scan(0, |sum, size| Some(std::mem::replace(sum, *sum + size)));
    let count = before.take_while(|sum| *sum < members).count();
    db.sql.all(
        "SELECT seq, json FROM notices WHERE peer = ? ORDER BY seq LIMIT ?",
        params![to, count],
    )
}

/// Says whether any is left for that endpoint.
pub fn delete_through(db: &Database, to: ObjectName, seq: i64) -> Result<bool> {
    db.sql.write("DELETE FROM notices WHERE peer = ? AND seq <= ?", params![to, seq])?;
    let any = "SELECT 1 FROM notices WHERE peer = ? LIMIT 1";
    Ok(db.sql.value::<bool>(any, params![to])?.is_some())
}

/// The endpoints that are owed any. It reads one row of each.
pub(super) fn peers(db: &Database) -> Result<BTreeSet<ObjectName>> {
    let peers = db.sql.column(
        "SELECT name FROM (WITH RECURSIVE peers (name) AS (
            SELECT min(peer) FROM notices
            UNION ALL
            SELECT (SELECT min(peer) FROM notices WHERE peer > name) FROM peers WHERE name NOTNULL)
         SELECT name FROM peers) WHERE name NOTNULL",
        &[],
    )?;
    Ok(peers.into_iter().collect())
}
