//! The ways that a waiter ends without a delivery: its time runs out, or it is cancelled.

use super::settle::Settlement;
use crate::base::error::Result;
use crate::base::limits::SLICE_ROWS;
use crate::base::sql::FAR;
use crate::endpoint::store::Tx;
use crate::endpoint::store::waiters::{self, Waiter};
use crate::model::api::Cancellation;
use crate::model::ids::RowRef;
use crate::model::status::WaiterStatus;

/// Whether some waiter's time may be up.
pub fn is_any_due(tx: &Tx) -> bool {
    tx.state.next_expiry.is_some_and(|at| at <= tx.now)
}

/// Times out one slice of the waiters whose time is up.
pub fn expire(tx: &mut Tx) -> Result<()> {
    if is_any_due(tx) { end_slice(tx, WaiterStatus::TimedOut, tx.now) } else { Ok(()) }
}

/// Ends one slice of all the waiters. One whose time was up has timed out, however late the alarm.
pub fn cancel_slice(tx: &mut Tx) -> Result<()> {
    if is_any_due(tx) { expire(tx) } else { end_slice(tx, WaiterStatus::Cancelled, FAR) }
}

fn end_slice(tx: &mut Tx, status: WaiterStatus, expiring_by: i64) -> Result<()> {
    let mut settlement = Settlement::new(status, None);
    for waiter in waiters::expiring(tx.db, expiring_by, SLICE_ROWS)? {
        settlement.settle(tx, waiter)?;
    }
    tx.state.next_expiry = waiters::next_expiry(tx.db)?;
    settlement.finish(tx).map(drop)
}

/// The waiter as it is now: timed out, if its time is up and the alarm is late.
pub fn up_to_date(tx: &mut Tx, waiter: Waiter) -> Result<Waiter> {
    if !waiter.is_waiting() || waiter.expires_at > tx.now {
        return Ok(waiter);
    }
    Settlement::new(WaiterStatus::TimedOut, None).settle_one(tx, waiter.as_live())?;
    waiters::get(tx.db, waiter.seq)
}

/// The waiter that an id names, [`up_to_date`].
pub fn current(tx: &mut Tx, id: &RowRef) -> Result<Waiter> {
    up_to_date(tx, waiters::by_id(tx.db, id)?)
}

pub fn cancel(tx: &mut Tx, waiter: Waiter) -> Result<Cancellation> {
    match waiter.status {
        WaiterStatus::Waiting => {
            Settlement::new(WaiterStatus::Cancelled, None).settle_one(tx, waiter.as_live())?;
            Ok(Cancellation::CANCELLED)
        }
        WaiterStatus::Cancelled => Ok(Cancellation::CANCELLED),
        WaiterStatus::TimedOut | WaiterStatus::Resumed => {
            Ok(Cancellation::too_late(waiter.delivery_id))
        }
    }
}
