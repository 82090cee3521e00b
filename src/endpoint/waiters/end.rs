//! The ways that a waiter ends without a delivery: its time runs out, or it is cancelled.
//! Neither overtakes a delivery that is committed and still on its way to the waiter.

use super::criteria::Criteria;
use super::settle::Settlement;
use super::take::{self, Left};
use crate::base::error::{Error, Result};
use crate::base::limits::ENDING_WAITERS;
use crate::base::sql::FAR;
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::store::{State, Tx, fan_outs, unless_unreadable};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::model::api::Cancellation;
use crate::model::ids::RowRef;
use crate::model::status::WaiterStatus;

/// Whether some waiter's time may be up.
pub fn is_any_due(tx: &Tx) -> bool {
    tx.state.next_expiry.is_some_and(|at| at <= tx.now)
}

/// When the alarm has a waiter to time out. One that is behind a fan-out is not due until that ends.
pub fn due(state: &State) -> Option<i64> {
    state.next_expiry.filter(|at| state.fan_outs.first().is_none_or(|it| *at <= it.arrived_at))
}

/// Times out one slice of the waiters whose time is up, and was before any unfinished fan-out began.
pub fn expire(tx: &mut Tx) -> Result<()> {
    let until = tx.state.fan_outs.first().map_or(tx.now, |oldest| oldest.arrived_at);
    if is_any_due(tx) { end_slice(tx, WaiterStatus::TimedOut, until) } else { Ok(()) }
}

/// Ends one slice of all the waiters. One whose time was up has timed out, however late the alarm.
pub fn cancel_slice(tx: &mut Tx) -> Result<()> {
    let must_wait = is_any_due(tx) || !tx.state.fan_outs.is_empty();
    if must_wait { expire(tx) } else { end_slice(tx, WaiterStatus::Cancelled, FAR) }
}

fn end_slice(tx: &mut Tx, status: WaiterStatus, expiring_by: i64) -> Result<()> {
    let mut settlement = Settlement::new(status, None);
    for waiter in waiters::expiring(tx.db, expiring_by, ENDING_WAITERS)? {
        settlement.settle(tx, waiter)?;
    }
    tx.state.next_expiry = waiters::next_expiry(tx.db)?;
    settlement.finish(tx).map(drop)
}

/// The waiter as it is now: given the delivery of a fan-out that has yet to reach it, and timed out
/// if its time is up and the alarm is late.
pub fn up_to_date(tx: &mut Tx, waiter: Waiter) -> Result<Waiter> {
    if !waiter.is_waiting() {
        return Ok(waiter);
    }
    let taken = match_on_its_way(tx, &waiter)?.map(|it| take::stored(tx, &waiter, &it));
    if taken.transpose()? != Some(Left::Ended) {
        if waiter.expires_at > tx.now {
            return Ok(waiter);
        }
        Settlement::new(WaiterStatus::TimedOut, None).settle_one(tx, waiter.as_live())?;
    }
    waiters::get(tx.db, waiter.seq)
}

fn match_on_its_way(tx: &Tx, waiter: &Waiter) -> Result<Option<WholeDelivery>> {
    if tx.state.fan_outs.is_empty() {
        return Ok(None);
    }
    let Some(seq) = fan_outs::on_its_way_to(tx.db, waiter.seq)? else { return Ok(None) };
    let filter = waiter.parsed_filter(tx.db)?;
    let delivery = unless_unreadable(WholeDelivery::find(tx, seq))?.flatten();
    Ok(delivery.filter(|it| Criteria::beyond_match_key(filter.as_ref()).are_met_by(&it.view())))
}

/// The waiter that an id names, [`up_to_date`].
pub fn current(tx: &mut Tx, id: &RowRef) -> Result<Waiter> {
    let waiter = Some(waiters::by_id(tx.db, id)?).filter(|it| tx.view.sees(it));
    up_to_date(tx, waiter.ok_or_else(|| Error::not_found("waiter"))?)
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
