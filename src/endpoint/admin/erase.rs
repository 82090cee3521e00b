//! Erasing one record for good, on request.

use crate::base::error::{Code, Error, Result};
use crate::base::limits::{SLICE_ROWS, SMALL_EVENT_BYTES};
use crate::endpoint::outbox::cancel;
use crate::endpoint::room::{evictor, remove, results};
use crate::endpoint::store::callbacks::{self, Callback};
use crate::endpoint::store::deliveries::{self, Delivery};
use crate::endpoint::store::waiters::Waiter;
use crate::endpoint::store::{Tx, delivery_links, delivery_status, stream_events};
use crate::endpoint::waiters::lookback;
use crate::endpoint::{ids, tally};
use crate::model::api::{
    Always, DeliveryId, Erased, ErasedDelivery, ErasurePreview, PendingCallbacks,
};
use crate::model::ids::RowRef;
use crate::model::status::CallbackStatus;

/// What to do about the pending callbacks that carry a delivery.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfPending {
    Refuse,
    Cancel,
}

/// A delivery that no pending callback carries.
pub(super) struct Unneeded {
    delivery: Delivery,
    /// How many plain deliveries it is the work of.
    pub weight: usize,
}

pub fn waiter(tx: &mut Tx, waiter: &Waiter) -> Result<Erased> {
    let its_callbacks = callbacks_of_unneeded(tx, waiter)?;
    let any_is = |status| its_callbacks.iter().any(|callback| callback.status == status);
    let was_never_told = any_is(CallbackStatus::Failed) || any_is(CallbackStatus::Cancelled);
    let events = stream_events::never_told(tx.db, waiter.seq)?;
    for delivery in events.into_iter().chain(waiter.delivery.filter(|_| was_never_told)) {
        deliveries::count_never_told(tx.db, delivery)?;
    }
    remove::waiter(tx, waiter, its_callbacks)?;
    evictor::note_hold_ended(tx);
    Ok(Erased { id: ids::waiter(tx, waiter)?.0, erased: Always })
}

/// The waiter's callbacks. It is an error if it is live, or any of them is pending.
pub(super) fn callbacks_of_unneeded(tx: &Tx, waiter: &Waiter) -> Result<Vec<Callback>> {
    if waiter.is_waiting() {
        return Err(Code::StillNeeded.error("This waiter is still waiting. Cancel it first."));
    }
    let its_callbacks = callbacks::among(tx.db, &waiter.callbacks())?;
    let any_pending = its_callbacks.iter().any(|it| it.status == CallbackStatus::Pending);
    if any_pending || results::event_callbacks(tx, waiter)?.any_pending {
        return Err(Code::StillNeeded.error("A callback for this waiter is still pending."));
    }
    Ok(its_callbacks)
}

/// What [`delivery`] would take, and who would never be told. Of a great many replays, only the
/// latest are looked at for callbacks.
pub fn preview(tx: &Tx, id: &RowRef) -> Result<ErasurePreview> {
    let named = deliveries::by_id(tx.db, id)?;
    let original = named.replay_of.unwrap_or(named.seq);
    let mut pending = PendingCallbacks::default();
    for seq in deliveries::replays_of(tx.db, original, SLICE_ROWS)?.into_iter().chain([original]) {
        let Some(copy) = deliveries::find(tx.db, seq)? else { continue };
        pending.subscribers += delivery_links::pending_subscribers(tx.db, &copy)?;
        if copy.matched > 0 {
            pending.runs += delivery_status::of(tx.db, &copy)?.untold.pending;
        }
    }
    Ok(ErasurePreview {
        deliveries: deliveries::count_with_replays(tx.db, original)?,
        original: original_of(tx, &named)?,
        pending_callbacks: pending,
    })
}

/// A replay is a copy of the content, so an original and its replays go together. A waiter's
/// failed callback stays, with nothing left to send, to show that its run was never told.
///
/// With more replays or callbacks than a slice takes, the slice is to be committed and the answer is
/// an error. The one that `id` names is left for the next try.
pub fn delivery(tx: &mut Tx, id: &RowRef, if_pending: IfPending) -> Result<Result<ErasedDelivery>> {
    let named = deliveries::by_id(tx.db, id)?;
    // Removing a delivery tallies all that came before it.
    tally::catch_up(tx)?;
    if tally::is_behind(tx.state) {
        return Ok(Err(unfinished()));
    }
    let original = named.replay_of.unwrap_or(named.seq);
    let last = [original, named.seq];
    for seq in last {
        if if_pending == IfPending::Cancel && !cancel_callbacks(tx, seq)? {
            return Ok(Err(unfinished()));
        }
        unneeded_delivery(tx, seq)?;
    }
    let erased = ErasedDelivery {
        erased: Always,
        id: ids::delivery(tx, named.seq, &named.nonce)?,
        original: original_of(tx, &named)?,
    };
    let replays = deliveries::replays_of(tx.db, original, SLICE_ROWS + 2)?;
    let mut work = 0;
    for seq in replays.into_iter().filter(|seq| *seq != named.seq).chain(last) {
        if work >= SLICE_ROWS && !last.contains(&seq) {
            return Ok(Err(unfinished()));
        }
        if if_pending == IfPending::Cancel {
            cancel_callbacks(tx, seq)?;
        }
        work += unneeded_delivery(tx, seq)?.map_or(Ok(1), |it| remove_delivery(tx, it))?;
    }
    Ok(Ok(erased))
}

fn unfinished() -> Error {
    Code::ErasureUnfinished
        .error("This delivery is not yet erased with all its replays. Repeat the request.")
}

/// The id of the delivery that this one copies, while that is stored.
fn original_of(tx: &Tx, delivery: &Delivery) -> Result<Option<DeliveryId>> {
    let original = delivery.replay_of.map(|seq| deliveries::find(tx.db, seq)).transpose()?;
    original.flatten().map(|it| ids::delivery(tx, it.seq, &it.nonce)).transpose()
}

/// Cancels a slice of the pending callbacks that carry the delivery, and says whether that was all.
fn cancel_callbacks(tx: &mut Tx, seq: i64) -> Result<bool> {
    let Some(delivery) = deliveries::find(tx.db, seq)? else { return Ok(true) };
    // The alarm is still queueing them.
    if tx.state.is_fanning_out(seq) {
        return Ok(false);
    }
    let pending = delivery_links::pending(tx.db, &delivery, SLICE_ROWS)?;
    if !pending.is_empty() {
        cancel::end(tx, &pending, "Its event was erased")?;
    }
    Ok(pending.len() < SLICE_ROWS)
}

/// Says how many plain deliveries it was the work of.
pub(super) fn remove_delivery(
    tx: &mut Tx,
    Unneeded { delivery, weight }: Unneeded,
) -> Result<usize> {
    lookback::index::erase(tx, delivery.seq)?;
    remove::delivery(tx, &delivery).map(|()| weight)
}

/// The delivery, if it is still stored. It is an error if a pending callback carries it.
pub(super) fn unneeded_delivery(tx: &Tx, seq: i64) -> Result<Option<Unneeded>> {
    let Some(delivery) = deliveries::find(tx.db, seq)? else { return Ok(None) };
    if tx.state.is_fanning_out(seq) || delivery_status::of(tx.db, &delivery)?.is_open() {
        return Err(Code::StillNeeded.error(
            "A pending callback still carries this delivery, or a replay of it. Wait for it, or \
             erase with `cancelCallbacks=true`, which calls it off.",
        ));
    }
    let weight = 1 + delivery.details.callbacks().len() / 4 + delivery.size / SMALL_EVENT_BYTES;
    Ok(Some(Unneeded { delivery, weight }))
}
