//! Callbacks that are stored already leased, and kept in memory for the moment until they go.
//!
//! That spares a first attempt the write of its lease, and reading back what was just written. If
//! memory is lost, the lease runs out as any other does. One that cannot go promptly gives its
//! lease back, and takes its place in the destination's queue.

use std::rc::Rc;

use super::body;
use crate::base::error::Result;
use crate::base::limits::{CALLBACK_LEASE_MS, KIB, SMALL_EVENT_BYTES};
use crate::endpoint::store::Tx;
use crate::endpoint::store::callbacks::{self, Callback, CallbackSpec, Recipient};
use crate::endpoint::store::volatile::FirstAttempt;
use crate::endpoint::whole_delivery::WholeDelivery;

/// The most that an endpoint keeps. A fan-out's other callbacks are leased when their turn comes.
const KEPT: usize = 256;
const KEPT_BYTES: usize = 1024 * KIB;
/// How much of a lease may have passed when its attempt is handed over.
const PROMPT_MS: i64 = 250;

/// Whether a new callback is likely to go at once, and so is to be leased as it is stored.
pub fn is_worthwhile(
    tx: &Tx,
    destination: &str,
    spec: &CallbackSpec,
    delivery: Option<&WholeDelivery>,
) -> bool {
    let kept = &tx.volatile.first_attempts;
    let bytes = kept.iter().filter_map(|it| it.closing.as_ref()).map(|it| it.len()).sum::<usize>();
    let has_queue = tx.state.next_due.is_due(destination, tx.now)
        && !kept.iter().any(|it| it.callback.destination == destination);
    kept.len() < KEPT
        && bytes < KEPT_BYTES
        && !has_queue
        && delivery.is_none_or(|it| it.event.len() <= SMALL_EVENT_BYTES)
        // A batch can be rewritten, and a relay may have nobody listening.
        && !matches!(spec.recipient, Recipient::Waiters { batch: true, .. })
        && tx.settings.relay_for(destination).is_none()
}

pub fn keep(tx: &mut Tx, callback: Callback, delivery: Option<&WholeDelivery>) -> Result<()> {
    let closing = |it| body::closing_of(it, callback.spec.omit_event).map(Rc::from);
    let closing = delivery.map(closing).transpose()?;
    tx.volatile.first_attempts.push(FirstAttempt { callback, closing });
    Ok(())
}

/// Those of the destination's that can go now, the oldest first. If they `must_queue`, or have
/// waited too long, there are none: they are due in storage instead.
pub fn take(tx: &mut Tx, destination: &str, must_queue: bool) -> Result<Vec<FirstAttempt>> {
    let is_its_own = |it: &mut FirstAttempt| it.callback.destination == destination;
    let mut own: Vec<_> = tx.volatile.first_attempts.extract_if(.., is_its_own).collect();
    if own.is_empty() {
        return Ok(own);
    }
    // Since it was kept, one may have been rolled back, cancelled or moved.
    let leases = callbacks::leases(tx.db, own.iter().map(|it| it.callback.seq).collect())?;
    own.retain(|FirstAttempt { callback, .. }| {
        let is_unchanged = |(until, nonce): &(i64, Vec<u8>)| {
            (*until, nonce) == (callback.leased_until, &callback.nonce)
        };
        leases.get(&callback.seq).is_some_and(is_unchanged)
    });
    let is_late =
        |it: &FirstAttempt| it.callback.leased_until < tx.now + CALLBACK_LEASE_MS - PROMPT_MS;
    if must_queue || own.first().is_some_and(is_late) {
        own.drain(..).try_for_each(|it| callbacks::unlease(tx.db, it.callback.seq))?;
    }
    Ok(own)
}
