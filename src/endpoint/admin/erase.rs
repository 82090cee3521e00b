//! Erasing a record for good, on request.

use crate::base::error::{Code, Error, Result};
use crate::base::limits::{SLICE_ROWS, SMALL_EVENT_BYTES};
use crate::endpoint::room::{evictor, remove, results};
use crate::endpoint::store::deliveries::{self, Delivery};
use crate::endpoint::store::waiters::Waiter;
use crate::endpoint::store::{Tx, callbacks, delivery_status, stream_events};
use crate::endpoint::waiters::lookback;
use crate::endpoint::{ids, tally};
use crate::model::api::{Always, Erased};
use crate::model::ids::RowRef;
use crate::model::status::CallbackStatus;

pub fn waiter(tx: &mut Tx, waiter: &Waiter) -> Result<Erased> {
    if waiter.is_waiting() {
        return Err(Code::StillNeeded.error("This waiter is still waiting. Cancel it first."));
    }
    let its_callbacks = callbacks::among(tx.db, &waiter.callbacks())?;
    let any_is = |status| its_callbacks.iter().any(|callback| callback.status == status);
    if any_is(CallbackStatus::Pending) || results::event_callbacks(tx, waiter)?.any_pending {
        return Err(Code::StillNeeded.error("A callback for this waiter is still pending."));
    }
    let was_never_told = any_is(CallbackStatus::Failed) || any_is(CallbackStatus::Cancelled);
    let events = stream_events::never_told(tx.db, waiter.seq)?;
    for delivery in events.into_iter().chain(waiter.delivery.filter(|_| was_never_told)) {
        deliveries::count_never_told(tx.db, delivery)?;
    }
    remove::waiter(tx, waiter, its_callbacks)?;
    evictor::note_hold_ended(tx);
    Ok(Erased { id: ids::waiter(tx, waiter)?.0, erased: Always })
}

/// A replay is a copy of the content, so an original and its replays go together. A waiter's
/// failed callback stays, with nothing left to send, to show that its run was never told.
///
/// With more replays than a slice takes, the slice is to be committed and the answer is an error.
/// The one that `id` names is left for the next try.
pub fn delivery(tx: &mut Tx, id: &RowRef) -> Result<Result<Erased>> {
    let named = deliveries::by_id(tx.db, id)?;
    // Removing a delivery tallies all that came before it.
    tally::catch_up(tx)?;
    if tally::is_behind(tx.state) {
        return Ok(Err(unfinished()));
    }
    let original = named.replay_of.unwrap_or(named.seq);
    let last = [original, named.seq];
    for seq in last {
        unneeded(tx, seq)?;
    }
    let replays = deliveries::replays_of(tx.db, original, SLICE_ROWS + 2)?;
    let mut work = 0;
    for seq in replays.into_iter().filter(|seq| *seq != named.seq) {
        if work >= SLICE_ROWS {
            return Ok(Err(unfinished()));
        }
        work += remove_delivery(tx, seq)?;
    }
    for seq in last {
        remove_delivery(tx, seq)?;
    }
    Ok(Ok(Erased { id: ids::delivery(tx, named.seq, &named.nonce)?.0, erased: Always }))
}

fn unfinished() -> Error {
    Code::ErasureUnfinished
        .error("This delivery is not yet erased with all its replays. Repeat the request.")
}

/// Says how many plain rows it was the work of.
fn remove_delivery(tx: &mut Tx, seq: i64) -> Result<usize> {
    let Some(delivery) = unneeded(tx, seq)? else { return Ok(1) };
    lookback::index::erase(tx, seq)?;
    remove::delivery(tx, &delivery)?;
    Ok(1 + delivery.details.callbacks().len() / 4 + delivery.size / SMALL_EVENT_BYTES)
}

/// The delivery, if it is still stored. It is an error if a pending callback carries it.
fn unneeded(tx: &Tx, seq: i64) -> Result<Option<Delivery>> {
    let Some(delivery) = deliveries::find(tx.db, seq)? else { return Ok(None) };
    if tx.state.is_fanning_out(seq) || delivery_status::of(tx.db, &delivery)?.is_open() {
        return Err(Code::StillNeeded.error(
            "A pending callback still carries this delivery, or a replay of it. Wait, or cancel it.",
        ));
    }
    Ok(Some(delivery))
}
