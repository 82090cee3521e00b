//! The waiters that took a delivery, and the callbacks that carry it. No index leads from a delivery
//! to its callbacks, so they are found by way of its subscribers and its waiters.

use std::ops::Range;

use super::database::Database;
use super::deliveries::Delivery;
use super::first_resumed::resumed_waiters;
use crate::base::error::Result;
use crate::base::sql::{FAR, params};

/// Selects from the callbacks of the delivery `?1`: its subscribers', which `?2` lists, and those of
/// its last `?3` waiters and streams. A batched one comes once for each of its waiters.
macro_rules! from_callbacks {
    ($columns:literal, $rest:literal) => {
        concat!(
            "SELECT ",
            $columns,
            " FROM (
                SELECT value AS callback FROM json_each(?2)
                UNION ALL
                SELECT json_extract(value, '$.callback') FROM (",
            resumed_waiters!("seq, targets", "ORDER BY seq DESC LIMIT ?3"),
            "), json_each(iif(json_valid(targets), targets, '[]'))
                UNION ALL
                SELECT value
                FROM (SELECT callbacks AS list FROM stream_events WHERE delivery = ?1 LIMIT ?3),
                    json_each(list))
             CROSS JOIN callbacks ON seq = callback ",
            $rest
        )
    };
}

fn subscribers(delivery: &Delivery) -> Result<String> {
    Ok(serde_json::to_string(&delivery.details.callbacks())?)
}

/// The first `count` waiters that took it, as `(seq, nonce)`.
pub fn waiters(db: &Database, delivery: i64, count: usize) -> Result<Vec<(i64, Vec<u8>)>> {
    db.sql.all(
        concat!(
            "SELECT seq, nonce FROM waiters WHERE seq IN (SELECT * FROM (",
            resumed_waiters!("seq", "ORDER BY seq LIMIT ?2"),
            ") UNION ALL
                SELECT * FROM (SELECT waiter FROM stream_events WHERE delivery = ?1 LIMIT ?2))
             ORDER BY seq LIMIT ?2"
        ),
        params![delivery, count],
    )
}

/// Up to `count` of its callbacks, those that have not been accepted first.
pub fn callbacks(db: &Database, delivery: &Delivery, count: usize) -> Result<Vec<i64>> {
    db.sql.column(
        from_callbacks!("seq", "GROUP BY seq ORDER BY status = 'accepted', seq LIMIT ?4"),
        params![delivery.seq, subscribers(delivery)?, FAR, count],
    )
}

/// The first `count` of its callbacks among `seqs` that have not been accepted.
pub fn unaccepted(
    db: &Database,
    delivery: &Delivery,
    seqs: &Range<i64>,
    count: usize,
) -> Result<Vec<i64>> {
    db.sql.column(
        from_callbacks!(
            "DISTINCT seq",
            "WHERE seq >= ?5 AND seq < ?6 AND status != 'accepted' ORDER BY seq LIMIT ?4"
        ),
        params![delivery.seq, subscribers(delivery)?, FAR, count, seqs.start, seqs.end],
    )
}

/// Up to `count` of its pending callbacks.
pub fn pending(db: &Database, delivery: &Delivery, count: usize) -> Result<Vec<i64>> {
    db.sql.column(
        from_callbacks!("DISTINCT seq", "WHERE status = 'pending' LIMIT ?4"),
        params![delivery.seq, subscribers(delivery)?, FAR, count],
    )
}

/// How many of its callbacks to subscribers are pending.
pub fn pending_subscribers(db: &Database, delivery: &Delivery) -> Result<usize> {
    let count = db.sql.value(
        from_callbacks!("count(*)", "WHERE status = 'pending'"),
        params![delivery.seq, subscribers(delivery)?, 0_i64],
    )?;
    Ok(count.unwrap_or(0))
}

/// When its latest waiter took it, or one of its callbacks last changed if that was later. Of its
/// waiters, only the last `count` are read.
pub fn last_change(db: &Database, delivery: &Delivery, count: usize) -> Result<Option<i64>> {
    db.sql.value(
        concat!(
            "SELECT max(at) FROM (",
            from_callbacks!("updated_at AS at", ""),
            "UNION ALL SELECT at FROM (",
            resumed_waiters!(
                "seq, coalesce(settled_at, resumed_at) AS at",
                "ORDER BY seq DESC LIMIT 1"
            ),
            "))"
        ),
        params![delivery.seq, subscribers(delivery)?, count],
    )
}
