//! Removing a record with all that belongs to it, whether by eviction or by erasure.

use super::members;
use crate::base::error::Result;
use crate::endpoint::store::callbacks::{self, Callback, Recipient};
use crate::endpoint::store::deliveries::{self, Delivery};
use crate::endpoint::store::old_keys::{self, OldKey};
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::store::{Table, Tx, first_resumed, shapes, stream_events};
use crate::endpoint::{latency, tally};
use crate::model::ids::{Kind, RowRef};

/// `its_callbacks` go with it, but for batches that other waiters share. So do a stream's
/// events, though not their deliveries.
pub fn waiter(tx: &mut Tx, waiter: &Waiter, its_callbacks: Vec<Callback>) -> Result<()> {
    if waiter.stream.is_some() {
        latency::note_removing(tx, stream_events::sendable_callbacks(tx.db, waiter.seq)?)?;
        stream_events::delete(tx.db, waiter.seq)?;
    }
    for mut callback in its_callbacks {
        match &mut callback.spec.recipient {
            // What is left of a batch has another body, so it gets another id.
            Recipient::Waiters { waiters, .. } if waiters.len() > 1 => {
                waiters.retain(|seq| *seq != waiter.seq);
                let nonce = Kind::Callback.nonce(tx.host);
                callbacks::rewrite(tx.db, callback.seq, &callback.spec, &nonce)?;
            }
            _ => delete_callbacks(tx, vec![callback.seq])?,
        }
    }
    members::note_removed(tx, waiter)?;
    tx.state.checkpoint.note_deleted(Table::Waiters, waiter.seq);
    waiters::delete(tx.db, waiter.seq)
}

/// Its subscribers' callbacks go with it. Its dedupe key stays, and so do its waiters.
pub fn delivery(tx: &mut Tx, delivery: &Delivery) -> Result<()> {
    tally::deliveries_through(tx, delivery.seq)?;
    if delivery.matched > 0 && first_resumed::move_to_indexes(tx.db, delivery.seq)? {
        tx.state.counters.note_history(delivery.created_at);
    }
    tx.state.checkpoint.note_deleted(Table::Deliveries, delivery.seq);
    deliveries::delete(tx.db, delivery)?;
    if let (Some(key), Some(until)) = (delivery.dedupe_key.clone(), delivery.dedupe_until)
        && until > tx.now
    {
        let id = RowRef { seq: delivery.seq, nonce: delivery.nonce.clone() };
        old_keys::insert(
            tx.db,
            &OldKey { key, until, delivery: id, created_at: delivery.created_at },
        )?;
        tx.state.counters.eviction.note_key(until);
    }
    delete_callbacks(tx, delivery.details.callbacks())
}

fn delete_callbacks(tx: &mut Tx, seqs: Vec<i64>) -> Result<()> {
    latency::note_removing(tx, seqs.clone())?;
    seqs.into_iter().try_for_each(|seq| callbacks::delete(tx.db, seq))
}

/// Done when a slot is wanted, and by the evictor, rather than as each last waiter leaves: a shape
/// that one run after another uses would otherwise be written and deleted each time.
pub fn unused_shapes(tx: &mut Tx) -> Result<()> {
    for id in shapes::unused(tx.db, tx.now)? {
        shapes::delete(tx.db, id)?;
        std::rc::Rc::make_mut(&mut tx.state.shapes).retain(|shape| shape.id != id);
    }
    Ok(())
}
