//! Sending callbacks again on an operator's word, under the same ids and with the same bodies.

use crate::base::error::{Error, Result};
use crate::endpoint::store::waiters::Waiter;
use crate::endpoint::store::{Tx, callbacks, deliveries, stream_events};
use crate::model::api::Redelivered;
use crate::model::messages::endpoint::{CallbackSelection, Changed};

/// A slice of the failed and pending callbacks that are selected go now.
pub fn selected(tx: &mut Tx, selection: &CallbackSelection) -> Result<Changed> {
    let seqs = selection.seqs_through(tx.state.last_callback);
    let (seqs, left) = callbacks::slice(tx.db, seqs, &selection.filter)?;
    restart(tx, &seqs)?;
    selection.answer(seqs.len(), left)
}

/// All of one waiter's callbacks, accepted and cancelled ones too. Of a stream's events, those that
/// were erased are left out.
pub fn of_waiter(tx: &mut Tx, waiter: &Waiter) -> Result<Redelivered> {
    if let Some(seq) = waiter.delivery {
        deliveries::size(tx.db, seq)?.ok_or_else(|| Error::not_found("event for this waiter"))?;
    }
    let stored = callbacks::among(tx.db, &waiter.callbacks())?;
    let mut seqs: Vec<_> = stored.iter().map(|callback| callback.seq).collect();
    if waiter.stream.is_some() {
        seqs.extend(stream_events::sendable_callbacks(tx.db, waiter.seq)?);
    }
    restart(tx, &seqs)?;
    Ok(Redelivered::new(seqs.len(), None))
}

fn restart(tx: &mut Tx, seqs: &[i64]) -> Result<()> {
    for destination in callbacks::restart(tx.db, seqs, tx.now)? {
        tx.state.note_due(&destination, tx.now);
    }
    Ok(())
}
