//! The `set_aside` table: the rows that a release could not read, as after a rollback.
//!
//! Such a row keeps its content. If it was a live waiter or a pending callback, its status takes it
//! out of the indexes that work is found by, so that it holds up nothing behind it. The next
//! release to open the database puts it back, and tries again.

use super::database::{Database, Table};
use crate::base::error::Result;
use crate::base::sql::{FAR, params};

const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// What setting a row aside, or putting it back, changed.
pub struct Moved {
    pub rows: i64,
    pub live_waiters: i64,
}

pub(super) fn add(db: &Database, table: Table, seq: i64) -> Result<Moved> {
    let rows = db.sql.write_counting(
        "INSERT INTO set_aside VALUES (?, ?, ?) ON CONFLICT DO NOTHING RETURNING seq",
        params![table, seq, RELEASE],
    )?;
    let mut moved = Moved { rows, live_waiters: 0 };
    match table {
        Table::Waiters => {
            let hide = "UPDATE waiters SET status = 'set_aside'
                        WHERE seq = ? AND status = 'waiting' RETURNING seq";
            moved.live_waiters = db.sql.write_counting(hide, params![seq])? * slots(db, seq)?;
        }
        Table::Callbacks => db.sql.write(
            "UPDATE callbacks SET status = 'set_aside' WHERE seq = ? AND status = 'pending'",
            params![seq],
        )?,
        Table::Deliveries => {}
    }
    Ok(moved)
}

/// Up to `count` that another release set aside.
pub fn by_other_releases(db: &Database, count: usize) -> Result<Vec<(Table, i64)>> {
    db.sql.all(
        "SELECT of_table, seq FROM set_aside WHERE by_release != ? LIMIT ?",
        params![RELEASE, count],
    )
}

pub fn put_back(db: &Database, table: Table, seq: i64) -> Result<Moved> {
    db.sql.write("DELETE FROM set_aside WHERE of_table = ? AND seq = ?", params![table, seq])?;
    let mut moved = Moved { rows: 1, live_waiters: 0 };
    match table {
        Table::Waiters => {
            db.live_keys.take();
            let show = "UPDATE waiters SET status = 'waiting'
                        WHERE seq = ? AND status = 'set_aside' RETURNING seq";
            moved.live_waiters = db.sql.write_counting(show, params![seq])? * slots(db, seq)?;
        }
        Table::Callbacks => db.sql.write(
            "UPDATE callbacks SET status = 'pending' WHERE seq = ? AND status = 'set_aside'",
            params![seq],
        )?,
        Table::Deliveries => {}
    }
    Ok(moved)
}

/// How many live waiters this one counts for while it waits. A group counts for none.
fn slots(db: &Database, seq: i64) -> Result<i64> {
    let has_deadline = "SELECT expires_at IS NOT ? FROM waiters WHERE seq = ?";
    Ok(db.sql.value(has_deadline, params![FAR, seq])?.unwrap_or(0))
}
