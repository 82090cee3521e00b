//! Sending callbacks again on an operator's word, under the same ids and with the same bodies.

use std::ops::Range;

use super::subscribers;
use crate::base::error::{Code, Result};
use crate::base::limits::SLICE_ROWS;
use crate::endpoint::latency;
use crate::endpoint::store::waiters::Waiter;
use crate::endpoint::store::{Tx, callbacks, deliveries, delivery_links, stream_events};
use crate::model::api::Redelivered;
use crate::model::ids::RowRef;
use crate::model::messages::endpoint::{CallbackSelection, Changed};
use crate::model::status::CallbackStatus;

/// A slice of the failed and pending callbacks that are selected go now.
pub fn selected(tx: &mut Tx, selection: &CallbackSelection) -> Result<Changed> {
    let (seqs, answer) = slice(tx, selection)?;
    restart(tx, &seqs).map(|()| answer)
}

/// What [`selected`] would answer.
pub fn count(tx: &Tx, selection: &CallbackSelection) -> Result<Changed> {
    Ok(slice(tx, selection)?.1)
}

/// Leaves out those whose delivery was erased or whose subscriber was removed, which cannot go.
fn slice(tx: &Tx, selection: &CallbackSelection) -> Result<(Vec<i64>, Changed)> {
    let seqs = selection.seqs_through(tx.state.last_callback);
    let (seqs, left) = callbacks::slice(tx.db, seqs, &selection.filter)?;
    let mut seqs = callbacks::sendable(tx.db, &tx.view.seen_callbacks(tx.db, seqs)?)?;
    // Removing a subscriber cancels its callbacks, so no others need be read.
    if selection.filter.statuses.iter().any(|it| it == CallbackStatus::Cancelled.as_str()) {
        let orphaned = subscribers::orphaned(tx, &seqs)?;
        seqs.retain(|seq| !orphaned.contains(seq));
    }
    selection.answer(seqs.len(), left).map(|answer| (seqs, answer))
}

/// A slice of the callbacks among `seqs` that carry a delivery and have not been accepted.
pub fn of_delivery(tx: &mut Tx, id: &RowRef, seqs: Range<i64>) -> Result<Changed> {
    let delivery = deliveries::by_id(tx.db, id)?;
    let mut unaccepted = delivery_links::unaccepted(tx.db, &delivery, &seqs, SLICE_ROWS + 1)?;
    let next = unaccepted.get(SLICE_ROWS).copied();
    unaccepted.truncate(SLICE_ROWS);
    let orphaned = subscribers::orphaned(tx, &delivery.details.callbacks())?;
    unaccepted.retain(|seq| !orphaned.contains(seq));
    restart(tx, &unaccepted)?;
    let count = unaccepted.len();
    Ok(next.map_or(Changed::All(count), |next| Changed::Some { count, left: next..seqs.end }))
}

/// All of one waiter's callbacks, accepted and cancelled ones too. Of a stream's events, those that
/// were erased are left out.
pub fn of_waiter(tx: &mut Tx, waiter: &Waiter) -> Result<Redelivered> {
    if let Some(seq) = waiter.delivery {
        deliveries::size(tx.db, seq)?.ok_or_else(|| {
            Code::NotFound.error("This waiter's event was erased, so there is nothing to send.")
        })?;
    }
    let stored = callbacks::among(tx.db, &waiter.callbacks())?;
    let mut seqs: Vec<_> = stored.iter().map(|callback| callback.seq).collect();
    if waiter.stream.is_some() {
        seqs.extend(stream_events::sendable_callbacks(tx.db, waiter.seq)?);
    }
    latency::note_resending(tx)?;
    restart(tx, &seqs)?;
    Ok(Redelivered::new(seqs.len(), None))
}

fn restart(tx: &mut Tx, seqs: &[i64]) -> Result<()> {
    for destination in callbacks::restart(tx.db, seqs, tx.now)? {
        tx.state.note_due(&destination, tx.now);
    }
    Ok(())
}
