//! The `deferred` table: pending callbacks that have been taken out of their destination's queue,
//! so that nothing waits behind them.
//!
//! A row is either in a hold, where it waits for the destination to answer again, or in line for a
//! slot that the queue has no use for. Its callback has the `due_at` [`DEFERRED`]. Triggers delete
//! the row, and so return the callback to the queue, when anything changes that callback's status,
//! destination or `due_at`.

use super::database::Database;
use crate::base::error::Result;
use crate::base::sql::params;

/// The `due_at` of a deferred callback: later than any time. The triggers spell it out.
pub const DEFERRED: i64 = 1_000_000_000_000_000;
/// The `hold` of a row that waits only for its time and a slot.
pub const IN_LINE: i64 = 0;

pub struct Deferral {
    pub hold: i64,
    pub route: i64,
    /// The soonest that it may be sent.
    pub not_before: i64,
    /// When it is sent even if its hold has not ended.
    pub due_at: i64,
}

pub fn add(db: &Database, seq: i64, destination: &str, it: &Deferral) -> Result<()> {
    db.sql.write(
        "UPDATE callbacks SET due_at = ?1 WHERE seq = ?2 AND due_at != ?1",
        params![DEFERRED, seq],
    )?;
    db.sql.write(
        "REPLACE INTO deferred VALUES (?, ?, ?, ?, ?, ?)",
        params![seq, destination, it.hold, it.route, it.not_before, it.due_at],
    )
}

/// Returns the callback to the queue.
pub fn remove(db: &Database, seq: i64, now: i64) -> Result<()> {
    db.sql.write("UPDATE callbacks SET due_at = ? WHERE seq = ?", params![now, seq])
}

/// Returns up to `count` of the destination's to its queue, each for the soonest that it may go.
pub fn requeue(db: &Database, destination: &str, now: i64, count: usize) -> Result<()> {
    db.sql.write(
        "UPDATE callbacks
         SET due_at = max(?2, (SELECT not_before FROM deferred WHERE deferred.seq = callbacks.seq))
         WHERE seq IN (SELECT seq FROM deferred WHERE destination = ?1 LIMIT ?3)",
        params![destination, now, count],
    )
}

pub fn find(db: &Database, seq: i64) -> Result<Option<Deferral>> {
    let find = "SELECT hold, route, not_before, due_at FROM deferred WHERE seq = ?";
    let row = db.sql.first(find, params![seq])?;
    Ok(row.map(|(hold, route, not_before, due_at)| Deferral { hold, route, not_before, due_at }))
}

/// The destination's first hold from this one on that has rows, and their soonest `due_at`.
pub fn first_hold(db: &Database, destination: &str, from: i64) -> Result<Option<(i64, i64)>> {
    db.sql.first(
        "SELECT hold, due_at FROM deferred WHERE destination = ? AND hold >= ?
         ORDER BY hold, due_at LIMIT 1",
        params![destination, from],
    )
}

/// Up to `count` that are in line and due, the longest due first.
pub fn due(db: &Database, destination: &str, now: i64, count: usize) -> Result<Vec<i64>> {
    db.sql.column(
        "SELECT seq FROM deferred WHERE destination = ? AND hold = 0 AND due_at <= ?
         ORDER BY due_at LIMIT ?",
        params![destination, now, count],
    )
}

/// Puts in line up to `count` of a hold's rows that are due by `due_by`.
pub fn release(
    db: &Database,
    destination: &str,
    hold: i64,
    due_by: i64,
    count: usize,
) -> Result<()> {
    db.sql.write(
        "UPDATE deferred SET hold = 0, due_at = not_before WHERE seq IN (
            SELECT seq FROM deferred WHERE destination = ? AND hold = ? AND due_at <= ?
            ORDER BY due_at LIMIT ?)",
        params![destination, hold, due_by, count],
    )
}

/// The hold's first route after this one, and its row that has been free to go for longest, as
/// `(route, seq, not_before)`.
pub fn next_route(
    db: &Database,
    destination: &str,
    hold: i64,
    after: i64,
) -> Result<Option<(i64, i64, i64)>> {
    db.sql.first(
        "SELECT route, seq, not_before FROM deferred
         WHERE destination = ? AND hold = ? AND hold > 0 AND route > ?
         ORDER BY route, not_before LIMIT 1",
        params![destination, hold, after],
    )
}

/// Takes a row out of its hold, to the head of the line.
pub fn put_first(db: &Database, seq: i64) -> Result<()> {
    db.sql.write("UPDATE deferred SET hold = 0, due_at = 0 WHERE seq = ?", params![seq])
}
