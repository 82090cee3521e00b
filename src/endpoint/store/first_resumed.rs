//! The first waiter that a delivery resumes as it arrives, which is nearly always its only one.
//!
//! That waiter stays out of `waiters_by_settlement` and `waiters_by_delivery`, and so saves two rows.
//! Its `settled_at` and `delivery` are NULL, and `resumed_at` and `resumed_by` hold their values. It
//! is found through the delivery, whose `first_resumed` names it and whose time it shares.

use super::database::Database;
use crate::base::error::Result;
use crate::base::limits::{KIB, SCAN_ROWS};
use crate::base::sql::params;

/// A larger event names no waiter. The column comes after the event, so SQLite reads past that to
/// reach it, unless it is NULL.
pub const EVENT_BYTES: usize = 32 * KIB;

/// Selects from the waiters whose result is the delivery `?1`. To be ordered by `seq` in `$rest`,
/// which costs no sort, they must have it among their `$columns`.
macro_rules! resumed_waiters {
    ($columns:literal, $rest:literal) => {
        concat!(
            "SELECT ",
            $columns,
            " FROM waiters WHERE delivery = ?1 UNION ALL
             SELECT ",
            $columns,
            " FROM waiters
             WHERE seq = (SELECT first_resumed FROM deliveries WHERE seq = ?1) ",
            $rest
        )
    };
}
pub(super) use resumed_waiters;

/// The first `count` waiters that are named among the [`SCAN_ROWS`] deliveries after this one.
pub fn after(db: &Database, delivery: i64, count: usize) -> Result<Vec<i64>> {
    db.sql.column(
        "SELECT first_resumed FROM deliveries
         WHERE seq > ?1 AND seq <= ?1 + ?2 AND first_resumed IS NOT NULL ORDER BY seq LIMIT ?3",
        params![delivery, SCAN_ROWS, count],
    )
}

/// Puts the waiter that this delivery names into the indexes, so that the delivery can go before it.
/// Says whether there was one.
pub fn move_to_indexes(db: &Database, delivery: i64) -> Result<bool> {
    let moved = db.sql.write_counting(
        "UPDATE waiters SET settled_at = resumed_at, delivery = resumed_by
         WHERE seq = (SELECT first_resumed FROM deliveries WHERE seq = ?) RETURNING seq",
        params![delivery],
    )?;
    Ok(moved > 0)
}
