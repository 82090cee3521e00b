//! Calling off callbacks on an operator's word.

use crate::base::error::Result;
use crate::endpoint::room::evictor;
use crate::endpoint::store::{Tx, callbacks};
use crate::model::messages::endpoint::{CallbackSelection, Changed};

/// Cancels a slice of the failed and pending callbacks that are selected.
pub fn selected(tx: &mut Tx, selection: &CallbackSelection) -> Result<Changed> {
    let (seqs, answer) = slice(tx, selection)?;
    end(tx, &seqs, "Cancelled on request").map(|()| answer)
}

/// What [`selected`] would answer.
pub fn count(tx: &Tx, selection: &CallbackSelection) -> Result<Changed> {
    Ok(slice(tx, selection)?.1)
}

fn slice(tx: &Tx, selection: &CallbackSelection) -> Result<(Vec<i64>, Changed)> {
    let seqs = selection.seqs_through(tx.state.last_callback);
    let (seqs, left) = callbacks::slice(tx.db, seqs, &selection.filter)?;
    let seqs = tx.view.seen_callbacks(tx.db, seqs)?;
    selection.answer(seqs.len(), left).map(|answer| (seqs, answer))
}

/// Cancels callbacks that no target has accepted. `reason` is shown as their last error.
pub fn end(tx: &mut Tx, seqs: &[i64], reason: &str) -> Result<()> {
    // A look at each destination forgets its outage and its alarm, if it is owed nothing more.
    for destination in callbacks::cancel(tx.db, seqs, reason, tx.now)? {
        tx.state.note_due(&destination, tx.now);
    }
    evictor::note_ended_callbacks(tx, seqs.len())
}
