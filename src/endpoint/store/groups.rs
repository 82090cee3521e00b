//! The `groups` and `group_members` tables: what a group has besides its row in `waiters`. They
//! outlive that row, until its members have been released.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::database::Database;
use crate::base::error::{Error, Result};
use crate::base::sql::{FAR, FromRow, Row, params};
use crate::model::api::{MemberStatus, Rest, WaitFor, WaiterId};
use crate::model::messages::endpoint::{MemberState, Seat};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Group {
    pub id: WaiterId,
    pub wait_for: WaitFor,
    pub rest: Rest,
    pub size: usize,
    /// The latest of its members' deadlines.
    pub expires_at: i64,
    /// Members that have yet to report for the first time.
    pub unheard: usize,
    /// Members that have reported their end, and how many of those resumed or timed out.
    pub ended: usize,
    pub resumed: usize,
    pub timed_out: usize,
    /// Set if any member is on another endpoint: when the latest first report came.
    pub joined_at: Option<i64>,
    pub phase: Phase,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Phase {
    /// It is live, or its run may still want its result.
    Needed,
    /// Its result was found to be handed over, and its run may be reading the members.
    HandedOver,
    /// Its members are no longer kept for it.
    Released,
}

pub struct Member {
    pub seat: Seat,
    /// `None` until it has reported.
    pub status: Option<MemberStatus>,
}

impl Member {
    pub fn may_be_waiting(&self) -> bool {
        self.status.is_none_or(|status| status == MemberStatus::Waiting)
    }
}

impl FromRow for Member {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self { seat: Seat(row.take()?, WaiterId(row.take()?)), status: row.take()? })
    }
}

impl FromRow for Group {
    fn from_row(row: &mut Row) -> Result<Self> {
        row.json()
    }
}

pub fn insert(db: &Database, seq: i64, group: &Group, members: &[WaiterId]) -> Result<()> {
    let add = "INSERT INTO groups (seq, json) VALUES (?, ?)";
    db.sql.write(add, params![seq, serde_json::to_string(group)?])?;
    db.sql.write(
        "INSERT INTO group_members (of_group, position, id) SELECT ?, key, value FROM json_each(?)",
        params![seq, serde_json::to_string(members)?],
    )
}

pub fn save(db: &Database, seq: i64, group: &Group) -> Result<()> {
    let save = "UPDATE groups SET json = ? WHERE seq = ?";
    db.sql.write(save, params![serde_json::to_string(group)?, seq])
}

pub fn delete(db: &Database, seq: i64) -> Result<()> {
    db.sql.write("DELETE FROM group_members WHERE of_group = ?", params![seq])?;
    db.sql.write("DELETE FROM groups WHERE seq = ?", params![seq])
}

pub fn find(db: &Database, seq: i64) -> Result<Option<Group>> {
    db.sql.first("SELECT json FROM groups WHERE seq = ?", params![seq])
}

pub fn get(db: &Database, seq: i64) -> Result<Group> {
    find(db, seq)?.ok_or_else(|| Error::not_found("group"))
}

/// A live group has no deadline of its own, so they are together at the end of that index.
pub fn any_is_live(db: &Database) -> Result<bool> {
    let any = "SELECT 1 FROM waiters WHERE status = 'waiting' AND expires_at = ? LIMIT 1";
    Ok(db.sql.value::<bool>(any, params![FAR])?.is_some())
}

/// How many groups are waiting.
pub fn count_live(db: &Database) -> Result<i64> {
    let count = "SELECT count(*) FROM waiters WHERE status = 'waiting' AND expires_at = ?";
    Ok(db.sql.value(count, params![FAR])?.unwrap_or(0))
}

/// Gives a group that has ended its members' deadline, until which an unread result is kept.
pub fn save_deadline(db: &Database, seq: i64, expires_at: i64) -> Result<()> {
    db.sql.write("UPDATE waiters SET expires_at = ? WHERE seq = ?", params![expires_at, seq])
}

/// In the order in which they were given.
pub fn members(db: &Database, seq: i64) -> Result<Vec<Member>> {
    let all = "SELECT position, id, status FROM group_members WHERE of_group = ? ORDER BY position";
    db.sql.all(all, params![seq])
}

/// By position, for those of these members that have not reported an end: whether it has reported.
pub fn open_among(db: &Database, seq: i64, positions: &[usize]) -> Result<BTreeMap<usize, bool>> {
    let open: Vec<(usize, bool)> = db.sql.all(
        "SELECT position, status IS NOT NULL FROM group_members
         WHERE of_group = ? AND position IN (SELECT value FROM json_each(?))
            AND coalesce(status, 'waiting') = 'waiting'",
        params![seq, serde_json::to_string(positions)?],
    )?;
    Ok(open.into_iter().collect())
}

/// `heard` orders the members that ended in one millisecond.
pub fn save_member(db: &Database, seq: i64, state: &MemberState, heard: usize) -> Result<()> {
    db.sql.write(
        "UPDATE group_members SET status = ?, ended_at = ?, heard = ?
         WHERE of_group = ? AND position = ?",
        params![state.status, state.ended_at, heard, seq, state.position],
    )
}

/// Marks the first `count` members that resumed as the group's output, for good.
pub fn fix_output(db: &Database, seq: i64, count: usize) -> Result<()> {
    db.sql.write(
        "UPDATE group_members SET has_counted = 1 WHERE of_group = ?1 AND position IN (
            SELECT position FROM group_members WHERE of_group = ?1 AND status = 'resumed'
            ORDER BY ended_at, heard LIMIT ?2)",
        params![seq, count],
    )
}

pub fn output(db: &Database, seq: i64) -> Result<Vec<WaiterId>> {
    let ids = db.sql.column::<String>(
        "SELECT id FROM group_members WHERE of_group = ? AND has_counted ORDER BY ended_at, heard",
        params![seq],
    )?;
    Ok(ids.into_iter().map(WaiterId).collect())
}

/// Sets when the group is next looked at, if ever.
pub fn save_check(db: &Database, seq: i64, at: Option<i64>) -> Result<()> {
    db.sql.write("UPDATE groups SET check_at = ? WHERE seq = ?", params![at, seq])
}

/// The soonest check, and the group that it is of.
pub fn next_check(db: &Database) -> Result<Option<(i64, i64)>> {
    let soonest =
        "SELECT check_at, seq FROM groups WHERE check_at IS NOT NULL ORDER BY check_at LIMIT 1";
    db.sql.first(soonest, &[])
}
