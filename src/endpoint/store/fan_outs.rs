//! The `fan_outs` table: deliveries that are stored, but have yet to be offered to all the waiters
//! of a match key. It is empty unless a delivery has more of them than one transaction takes.

use super::database::Database;
use crate::base::error::Result;
use crate::base::sql::{FromRow, Row, params};

/// How far a delivery has come among the waiters that have one of its match keys.
#[derive(Clone)]
pub struct FanOut {
    pub delivery: i64,
    pub match_key: String,
    /// A waiter that had time left then is in time, however late it is reached.
    pub arrived_at: i64,
    /// The waiters with `after < seq <= last_waiter` are left. Later ones came after the delivery.
    pub after: i64,
    pub last_waiter: i64,
    /// When the alarm takes over from the requests that are at work on it. It is not stored.
    pub alarm_from: i64,
}

impl FanOut {
    pub fn is_finished(&self) -> bool {
        self.after >= self.last_waiter
    }
}

impl FromRow for FanOut {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self {
            delivery: row.take()?,
            match_key: row.take()?,
            arrived_at: row.take()?,
            after: row.take()?,
            last_waiter: row.take()?,
            alarm_from: 0,
        })
    }
}

/// The oldest first.
pub(super) fn all(db: &Database) -> Result<Vec<FanOut>> {
    db.sql.all(
        "SELECT delivery, match_key, arrived_at, after_waiter, last_waiter FROM fan_outs
         ORDER BY delivery",
        &[],
    )
}

/// Stores its progress, or deletes it once it is finished.
pub fn save(db: &Database, fan_out: &FanOut) -> Result<()> {
    let FanOut { delivery, match_key, arrived_at, after, last_waiter, .. } = fan_out;
    if fan_out.is_finished() {
        return db.sql.write("DELETE FROM fan_outs WHERE match_key = ?", params![match_key]);
    }
    db.sql.write(
        "INSERT INTO fan_outs VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET after_waiter = ?4",
        params![match_key, delivery, arrived_at, after, last_waiter],
    )
}

/// The delivery that has yet to be offered to this waiter, if there is one.
pub fn on_its_way_to(db: &Database, waiter: i64) -> Result<Option<i64>> {
    db.sql.value(
        "SELECT fan_outs.delivery FROM waiters JOIN fan_outs ON match_key = probe
         WHERE seq = ? AND seq > after_waiter AND seq <= last_waiter AND expires_at > arrived_at",
        params![waiter],
    )
}
