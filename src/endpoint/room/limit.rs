//! How full the endpoint is, and refusing what can wait once it is nearly full.

use crate::base::error::{Code, Result};
use crate::base::limits::{FULL_PERCENT, RELIEVED_PERCENT, SHORT_PERCENT};
use crate::endpoint::store::Tx;
use crate::endpoint::store::volatile::Stuck;
use crate::model::api::AlertKind;

/// Refuses a create, or a delivery that no waiter wants, if what must be kept nearly fills the
/// endpoint. While the evictor is still finding history to drop, only the limit itself refuses.
pub fn check(tx: &Tx) -> Result<()> {
    if tx.is_past(if tx.volatile.room.is_freeing { 100 } else { FULL_PERCENT })? {
        return Err(Code::StorageFull.error(
            "This endpoint's storage is nearly full (WEBHOOK_STORAGE_LIMIT) of live waiters, \
             pending callbacks and results that were never read. Try again once callbacks are \
             accepted or cancelled.",
        ));
    }
    Ok(())
}

/// Begins each of the evictor's transactions.
pub(super) fn begin_slice(tx: &mut Tx) -> Result<()> {
    tx.volatile.note_evicting();
    tx.volatile.room.is_short |= tx.is_past(SHORT_PERCENT)?;
    Ok(())
}

/// Room stays short until a little more than the least is free, so that one alarm serves many
/// deliveries.
pub(super) fn is_still_short(tx: &mut Tx) -> Result<bool> {
    if tx.volatile.room.is_short && !tx.is_past(RELIEVED_PERCENT)? {
        tx.volatile.room.is_short = false;
    }
    Ok(tx.volatile.room.is_short)
}

/// Notes how a slice at the front went: whether there is more to look at, and whether it freed any.
pub(super) fn note_progress(tx: &mut Tx, has_more: bool, has_freed: bool) -> Result<()> {
    if tx.volatile.room.is_short {
        tx.volatile.check_alert_at(AlertKind::Storage, tx.now);
    }
    let is_short = is_still_short(tx)?;
    let stuck = Stuck { at: tx.now, transaction: tx.volatile.transactions };
    tx.volatile.room.stuck = (is_short && !has_more).then_some(stuck);
    tx.volatile.room.is_freeing = is_short && has_more && has_freed;
    Ok(())
}
