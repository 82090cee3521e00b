//! The `memberships` table: the groups, on any endpoint, that this endpoint's waiters are in.

use super::database::Database;
use crate::base::error::Result;
use crate::base::sql::{FromRow, Row, params};
use crate::model::api::WaiterId;
use crate::model::ids::ObjectName;

pub struct Membership {
    pub group: WaiterId,
    /// The group's endpoint.
    pub home: ObjectName,
    pub position: usize,
    /// The group cancelled this member, and so has no use for it.
    pub has_cancelled: bool,
}

impl FromRow for Membership {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self {
            group: WaiterId(row.take()?),
            home: row.take()?,
            position: row.take()?,
            has_cancelled: row.take()?,
        })
    }
}

/// Does nothing if the waiter is in the group already.
pub fn add(db: &Database, waiter: i64, it: &Membership) -> Result<()> {
    db.sql.write(
        "INSERT INTO memberships (waiter, group_id, home, position) VALUES (?, ?, ?, ?)
         ON CONFLICT DO NOTHING",
        params![waiter, it.group.0, it.home, it.position],
    )
}

pub fn of_waiter(db: &Database, waiter: i64, count: usize) -> Result<Vec<Membership>> {
    db.sql.all(
        "SELECT group_id, home, position, has_cancelled FROM memberships WHERE waiter = ? LIMIT ?",
        params![waiter, count],
    )
}

pub fn note_cancelled(db: &Database, waiter: i64, group: &WaiterId) -> Result<()> {
    let note = "UPDATE memberships SET has_cancelled = 1 WHERE waiter = ? AND group_id = ?";
    db.sql.write(note, params![waiter, group.0])
}

/// Whether some group needs the waiter to be kept.
pub fn is_needed(db: &Database, waiter: i64) -> Result<bool> {
    let any = "SELECT 1 FROM memberships WHERE waiter = ? AND NOT has_cancelled LIMIT 1";
    Ok(db.sql.value::<bool>(any, params![waiter])?.is_some())
}

/// Says whether the waiter was being kept for the group.
pub fn remove(db: &Database, waiter: i64, group: &WaiterId) -> Result<bool> {
    let kept = "SELECT NOT has_cancelled FROM memberships WHERE waiter = ? AND group_id = ?";
    let Some(was_kept) = db.sql.value(kept, params![waiter, group.0])? else { return Ok(false) };
    let remove = "DELETE FROM memberships WHERE waiter = ? AND group_id = ?";
    db.sql.write(remove, params![waiter, group.0]).map(|()| was_kept)
}

pub fn remove_all(db: &Database, waiter: i64) -> Result<()> {
    db.sql.write("DELETE FROM memberships WHERE waiter = ?", params![waiter])
}
