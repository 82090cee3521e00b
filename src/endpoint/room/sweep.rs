//! Choosing what goes: by age in sweeps, and by shedding when room runs short.

use std::ops::Range;

use super::remove;
use crate::base::error::{Code, Result};
use crate::base::limits::{FULL_PERCENT, HOUR_MS, SECOND_MS, SHED_PERCENT, SLICE_ROWS};
use crate::base::runtime::Host;
use crate::base::sql::FAR;
use crate::base::time::earliest;
use crate::endpoint::store::callbacks::{self, Callback};
use crate::endpoint::store::{State, Store, Table, Tx, deliveries, unless_unreadable, waiters};
use crate::model::settings::Settings;
use crate::model::status::CallbackStatus;

/// How long shedding rests after a pass over every delivery.
const SHED_REST_MS: i64 = 2 * SECOND_MS;

/// A sweep also takes what would expire within this time, so that sweeps are few and none is late.
fn slack_ms(retention_ms: i64) -> i64 {
    (retention_ms / 20).min(HOUR_MS)
}

/// With a retention that does not parse, nothing is purged.
pub fn next_due(state: &State, settings: &Settings) -> Option<i64> {
    let retention_ms = settings.retention_ms.get().ok()?;
    let oldest_expires =
        state.counters.unswept_since.map(|since| since.saturating_add(*retention_ms).min(FAR));
    earliest([oldest_expires, state.counters.sweep_again_at])
}

pub fn make_room(store: &mut Store, host: &dyn Host) -> Result<()> {
    if store.is_past(SHED_PERCENT)? && host.now() >= store.volatile.shedding.resting_until {
        store.transact(host, shed)?;
    }
    Ok(())
}

/// Called for every record that starts to age now.
pub fn keep_until_swept(tx: &mut Tx) {
    tx.state.counters.unswept_since.get_or_insert(tx.now);
}

pub fn check_room(tx: &Tx) -> Result<()> {
    if tx.is_past(FULL_PERCENT)? {
        return Err(Code::StorageFull.error(
            "This endpoint's storage is nearly full (WEBHOOK_STORAGE_LIMIT), and what is left is \
             still needed. Try again once callbacks are accepted and waiters purged.",
        ));
    }
    Ok(())
}

fn shed(tx: &mut Tx) -> Result<()> {
    let slice = kept_deliveries(tx, tx.volatile.shedding.last_delivery + 1..FAR)?;
    let mut shed = 0;
    let mut is_short = true;
    for (seq, _) in &slice {
        tx.volatile.shedding.last_delivery = *seq;
        if drop_delivery(tx, *seq, |callback| callback.status != CallbackStatus::Accepted)? {
            shed += 1;
            is_short = tx.is_past(SHED_PERCENT)?;
            if !is_short {
                break;
            }
        }
    }
    if is_short && slice.len() < SLICE_ROWS {
        tx.volatile.shedding.last_delivery = 0;
        tx.volatile.shedding.resting_until = if shed == 0 { tx.now + SHED_REST_MS } else { 0 };
    }
    if shed > 0 {
        advance_first_kept(tx)?;
        tx.warn("deliveries_shed", shed, serde_json::json!({}));
    }
    Ok(())
}

/// One slice of the sweep, if one is due.
pub fn sweep(tx: &mut Tx) -> Result<()> {
    if next_due(tx.state, tx.settings).is_none_or(|at| at > tx.now) {
        return Ok(());
    }
    let retention_ms = *tx.settings.retention_ms.get()?;
    let slack_ms = slack_ms(retention_ms);
    let cutoff = *tx.state.sweep.cutoff.get_or_insert(tx.now - retention_ms + slack_ms);
    // Waiters go first, since they hold their deliveries.
    if sweep_waiters(tx, cutoff)? && sweep_deliveries(tx, cutoff)? && sweep_tombstones(tx)? {
        plan_next_sweep(tx, cutoff, slack_ms.max(SECOND_MS))?;
    }
    Ok(())
}

/// True once none is left to look at, as for the next two.
fn sweep_waiters(tx: &mut Tx, cutoff: i64) -> Result<bool> {
    let slice = waiters::settled(tx.db, tx.state.sweep.last_waiter, cutoff, SLICE_ROWS)?;
    for position in &slice {
        tx.state.sweep.last_waiter = *position;
        let read = waiters::get(tx.db, position.1)
            .and_then(|waiter| Ok((callbacks::among(tx.db, &waiter.callbacks())?, waiter)));
        match unless_unreadable(read)? {
            Some((callbacks, waiter)) if !callbacks.iter().any(|it| outlasts(it, cutoff)) => {
                remove::waiter(tx, &waiter, callbacks)?;
            }
            _ => tx.state.sweep.left_some = true,
        }
    }
    Ok(slice.len() < SLICE_ROWS)
}

fn sweep_deliveries(tx: &mut Tx, cutoff: i64) -> Result<bool> {
    let end = tx.first_since(Table::Deliveries, cutoff + 1)?;
    let slice = kept_deliveries(tx, tx.state.sweep.last_delivery + 1..end)?;
    for (seq, _) in &slice {
        tx.state.sweep.last_delivery = *seq;
        if !drop_delivery(tx, *seq, |callback| outlasts(callback, cutoff))? {
            tx.state.sweep.left_some = true;
        }
    }
    Ok(slice.len() < SLICE_ROWS)
}

fn sweep_tombstones(tx: &Tx) -> Result<bool> {
    deliveries::delete_tombstones(tx.db, tx.now, SLICE_ROWS)?;
    Ok(deliveries::next_tombstone_expiry(tx.db)?.is_none_or(|at| at > tx.now))
}

fn plan_next_sweep(tx: &mut Tx, cutoff: i64, rest_ms: i64) -> Result<()> {
    let waiter = waiters::first_settled_after(tx.db, cutoff)?;
    let delivery = deliveries::kept(tx.db, tx.first_since(Table::Deliveries, cutoff + 1)?..FAR, 1)?;
    let left_some = std::mem::take(&mut tx.state.sweep).left_some;
    let again = earliest([left_some.then_some(tx.now), deliveries::next_tombstone_expiry(tx.db)?]);
    tx.state.counters.unswept_since = earliest([waiter, delivery.first().map(|(_, at)| *at)]);
    tx.state.counters.sweep_again_at = again.map(|at| at.max(tx.now + rest_ms));
    advance_first_kept(tx)?;
    remove::unused_shapes(tx)
}

fn kept_deliveries(tx: &Tx, seqs: Range<i64>) -> Result<Vec<(i64, i64)>> {
    deliveries::kept(tx.db, seqs.start.max(tx.state.counters.first_kept)..seqs.end, SLICE_ROWS)
}

/// So that no scan has to pass the same tombstones again.
fn advance_first_kept(tx: &mut Tx) -> Result<()> {
    let first = deliveries::kept(tx.db, tx.state.counters.first_kept..FAR, 1)?;
    tx.state.counters.first_kept = first.first().map_or(tx.state.last_delivery + 1, |row| row.0);
    Ok(())
}

/// Says whether it went: it stays if a waiter has it, or one of its callbacks `holds` it.
fn drop_delivery(tx: &mut Tx, seq: i64, holds: impl Fn(&Callback) -> bool) -> Result<bool> {
    let read = deliveries::get(tx.db, seq)
        .and_then(|row| Ok((callbacks::among(tx.db, &row.details.callbacks())?, row)));
    let Some((callbacks, delivery)) = unless_unreadable(read)? else { return Ok(false) };
    if delivery.matched > 0 && waiters::any_resumed_by(tx.db, seq)? || callbacks.iter().any(holds) {
        return Ok(false);
    }
    // Lookback must know what it can no longer see. An erasure is left out of that: it was meant,
    // and counting it would refuse every other run's lookback for up to a day.
    let is_original = delivery.own_url_of.is_none() && delivery.replay_of.is_none();
    if is_original && delivery.seq >= tx.config().first_delivery {
        let dropped = &mut tx.state.counters.dropped_through;
        *dropped = Some(delivery.created_at).max(*dropped);
    }
    remove::delivery(tx, &delivery).map(|()| true)
}

/// Retention runs from a callback's last attempt. One that failed stays to be redelivered, and a
/// run that was told late can still fetch its event.
fn outlasts(callback: &Callback, cutoff: i64) -> bool {
    callback.status == CallbackStatus::Pending || callback.updated_at > cutoff
}
