//! Erasing a record for good, on request.

use crate::base::error::{Code, Result};
use crate::endpoint::ids;
use crate::endpoint::room::{evictor, remove};
use crate::endpoint::store::waiters::Waiter;
use crate::endpoint::store::{Tx, callbacks, deliveries};
use crate::endpoint::waiters::lookback;
use crate::model::api::{Always, Erased};
use crate::model::ids::RowRef;
use crate::model::status::CallbackStatus;

pub fn waiter(tx: &mut Tx, waiter: &Waiter) -> Result<Erased> {
    if waiter.is_waiting() {
        return Err(Code::StillNeeded.error("This waiter is still waiting. Cancel it first."));
    }
    let its_callbacks = callbacks::among(tx.db, &waiter.callbacks())?;
    let any_is = |status| its_callbacks.iter().any(|callback| callback.status == status);
    if any_is(CallbackStatus::Pending) {
        return Err(Code::StillNeeded.error("A callback for this waiter is still pending."));
    }
    let was_never_told = any_is(CallbackStatus::Failed) || any_is(CallbackStatus::Cancelled);
    if let Some(delivery) = waiter.delivery.filter(|_| was_never_told) {
        deliveries::count_never_told(tx.db, delivery)?;
    }
    remove::waiter(tx, waiter, its_callbacks)?;
    evictor::note_erased_waiter(tx);
    Ok(Erased { id: ids::waiter(tx, waiter)?.0, erased: Always })
}

/// A replay is a copy of the content, so an original and its replays go together. A waiter's
/// failed callback stays, with nothing left to send, to show that its run was never told.
pub fn delivery(tx: &mut Tx, id: &RowRef) -> Result<Erased> {
    let named = deliveries::by_id(tx.db, id)?;
    let original = named.replay_of.unwrap_or(named.seq);
    for seq in deliveries::replays_of(tx.db, original)?.into_iter().chain([original]) {
        let Some(delivery) = deliveries::find(tx.db, seq)? else { continue };
        if callbacks::any_pending_for(tx.db, seq)? {
            let problem = "A pending callback still carries this delivery, or a replay of it.";
            return Err(Code::StillNeeded.error(problem));
        }
        lookback::index::erase(tx, seq)?;
        remove::delivery(tx, &delivery)?;
    }
    Ok(Erased { id: ids::delivery(tx, named.seq, &named.nonce)?.0, erased: Always })
}
