//! The ledger of the environment's waiter limit, which endpoints are granted in blocks.
//!
//! An endpoint may hold as many live waiters as its latest [`Grant`] says. Grants are absolute
//! totals, so a lost or repeated one leaks nothing, and an endpoint commits a lower total before it
//! reports it. The ledger therefore never shows less than an endpoint may use, and the sum never
//! passes the limit.

use super::schema::next_number;
use crate::base::error::{Error, Result};
use crate::base::limits::{ENDPOINTS_PER_REQUEST, QUOTA_BLOCK};
use crate::base::sql::{Db, FromRow, Row, params};
use crate::model::messages::registry::{Grant, Holding, QuotaAnswer};

impl FromRow for Holding {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self { declared_id: row.take()?, epoch: row.take()?, total: row.take()? })
    }
}

/// Takes back what a holder has given up. A report from before its latest grant says nothing of
/// what it may use now, and is ignored.
pub fn record_release(db: &Db, holding: &Holding) -> Result<()> {
    db.write(
        "UPDATE endpoints SET total = ?3 WHERE declared_id = ?1 AND epoch <= ?2 AND total > ?3",
        params![holding.declared_id, holding.epoch, holding.total],
    )
}

/// Makes room for more than `live` waiters, or says who holds the rest of `limit`.
pub fn grant(db: &Db, declared_id: &str, live: i64, limit: i64) -> Result<QuotaAnswer> {
    let held: i64 = db
        .value("SELECT total FROM endpoints WHERE declared_id = ?", params![declared_id])?
        .ok_or_else(Error::endpoint_not_found)?;
    let granted: i64 = db.value("SELECT sum(total) FROM endpoints", &[])?.unwrap_or(0);
    let available = limit - (granted - held);
    if available <= live {
        return holders_besides(db, declared_id);
    }
    // Blocks shrink as the limit nears, so that less has to be taken back.
    let block = ((available - live + 3) / 4).min(QUOTA_BLOCK);
    let total = (live + block).max(held).min(available);
    let epoch = next_number(db)?;
    db.write(
        "UPDATE endpoints SET epoch = ?, total = max(total, ?) WHERE declared_id = ?",
        params![epoch, total, declared_id],
    )?;
    Ok(QuotaAnswer::Granted(Grant { epoch, total, limit }))
}

fn holders_besides(db: &Db, declared_id: &str) -> Result<QuotaAnswer> {
    let mut holders = db.all(
        "SELECT declared_id, epoch, total FROM endpoints WHERE total > 0 AND declared_id != ?
         ORDER BY total DESC LIMIT ?",
        params![declared_id, ENDPOINTS_PER_REQUEST + 1],
    )?;
    let complete = holders.len() <= ENDPOINTS_PER_REQUEST;
    holders.truncate(ENDPOINTS_PER_REQUEST);
    Ok(QuotaAnswer::Exhausted { holders, complete })
}
