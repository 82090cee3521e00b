//! Finding waiters by when they ended, and by the deliveries that they took.

use crate::base::error::Result;
use crate::base::limits::SCAN_ROWS;
use crate::base::sql::{FAR, params};
use crate::endpoint::store::database::Database;
use crate::endpoint::store::first_resumed::resumed_waiters;
use crate::event::Path;

/// Up to `count` that have ended, as `(settled_at, seq)`, in that order from beyond `after`. The
/// two halves each start at their place in the index, however many ended in one moment. Those that
/// their deliveries name are left to [`places`](crate::endpoint::store::deliveries::places).
pub fn settled(db: &Database, after: (i64, i64), count: usize) -> Result<Vec<(i64, i64)>> {
    db.sql.all(
        "SELECT settled_at, seq FROM waiters WHERE settled_at = ?1 AND seq > ?2
         UNION ALL
         SELECT settled_at, seq FROM waiters WHERE settled_at > ?1
         ORDER BY settled_at, seq LIMIT ?3",
        params![after.0, after.1, count],
    )
}

/// Those of the last `count` to end that matched on this path, and were resumed by their match. One
/// that its delivery names is missed only if both are more than [`SCAN_ROWS`] from the newest.
pub fn resumed_on(db: &Database, path: &Path, count: usize) -> Result<Vec<i64>> {
    db.sql.column(
        "SELECT seq FROM (
            SELECT seq AS latest, coalesce(settled_at, resumed_at) AS at FROM waiters WHERE seq IN (
                SELECT * FROM (SELECT seq FROM waiters WHERE settled_at IS NOT NULL
                    ORDER BY settled_at DESC LIMIT ?1)
                UNION ALL
                SELECT * FROM (SELECT first_resumed FROM deliveries
                    WHERE seq > (SELECT max(seq) FROM deliveries) - ?3 AND first_resumed IS NOT NULL
                    ORDER BY seq DESC LIMIT ?1)
                UNION ALL
                SELECT * FROM (SELECT seq FROM waiters
                    WHERE seq > (SELECT max(seq) FROM waiters) - ?3 AND status = 'resumed'
                    ORDER BY seq DESC LIMIT ?1))
            ORDER BY at DESC, seq DESC LIMIT ?1)
         CROSS JOIN waiters ON seq = latest
         WHERE status = 'resumed' AND iif(json_valid(details), details ->> 'resolvedBy' IS NULL
            AND EXISTS (SELECT 1 FROM json_each(details, '$.expected') WHERE key = ?2), 0)
         ORDER BY at DESC, seq DESC",
        params![count, path.to_string(), SCAN_ROWS],
    )
}

/// Whether it is the result of a waiter that is still stored, or one of a stream's events.
pub fn any_has_taken(db: &Database, delivery: i64) -> Result<bool> {
    let any =
        resumed_waiters!("1", "UNION ALL SELECT 1 FROM stream_events WHERE delivery = ?1 LIMIT 1");
    Ok(db.sql.value::<bool>(any, params![delivery])?.is_some())
}

/// When the oldest of the stored waiters that took this delivery ended: [`FAR`] if it has not.
pub fn first_taker_ended_at(db: &Database, delivery: i64) -> Result<Option<i64>> {
    db.sql.value(
        concat!(
            "SELECT min(coalesce(settled_at, resumed_at, ?2)) FROM waiters WHERE seq IN ((",
            resumed_waiters!("seq", "ORDER BY seq LIMIT 1"),
            "), (SELECT min(waiter) FROM stream_events WHERE delivery = ?1))"
        ),
        params![delivery, FAR],
    )
}
