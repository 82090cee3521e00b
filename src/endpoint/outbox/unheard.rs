//! Callbacks whose relay has no listener. They stay in their queue, and nothing is leased or written
//! for them until the relay says that somebody has connected, or their three days are up.

use serde_json::json;

use super::outage::Outage;
use crate::base::error::Result;
use crate::base::limits::{FAILING_MS, HOUR_MS, RETRY_WINDOW_MS};
use crate::endpoint::store::Tx;
use crate::endpoint::store::callbacks::{self, Callback};
use crate::endpoint::store::deferred::{self, IN_LINE};
use crate::endpoint::store::health::{self, Unheard};
use crate::model::api::AlertKind;
use crate::model::relay::{self, nobody_listening};
use crate::model::status::CallbackStatus;

/// Rows that one transaction gives up, or returns to the queue.
const ROWS: usize = 100;

/// The destination's relay has said, with this ticket, that it has no listener.
pub(super) fn begin(tx: &mut Tx, destination: &str, ticket: i64, outage: &mut Outage) {
    let is_overtaken = tx.volatile.listening.get(destination).is_some_and(|told| *told >= ticket);
    let relay = tx.settings.relay_for(destination);
    if let Some(relay) = relay.filter(|_| !is_overtaken && outage.unheard().is_none()) {
        *outage.unheard() = Some(Unheard { relay: relay.to_owned(), since: tx.now });
        tx.volatile.check_alert_at(AlertKind::CallbacksFailing, tx.now + FAILING_MS);
    }
}

/// It has one now.
pub fn end(tx: &mut Tx, destination: &str, ticket: i64, from_alarm: bool) -> Result<()> {
    tx.volatile
        .listening
        .entry(destination.to_owned())
        .and_modify(|it| *it = ticket.max(*it))
        .or_insert(ticket);
    let mut outage = Outage::at(tx, destination)?;
    *outage.unheard() = None;
    tx.state.next_due.set(destination, Some(tx.now + i64::from(from_alarm)));
    outage.save(tx)
}

/// Whether the destination is still waiting. It is not once its orchestrator has left that relay.
pub(super) fn lasts(tx: &Tx, destination: &str, outage: &mut Outage) -> bool {
    outage.unheard().take_if(|unheard| !is_current(tx, destination, unheard));
    outage.unheard().is_some()
}

fn is_current(tx: &Tx, destination: &str, unheard: &Unheard) -> bool {
    tx.settings.relay_for(destination) == Some(&unheard.relay)
}

/// Gives up a slice of those that have waited too long, and notes when to do so next. Those that
/// were held for an outage return to the queue, so that the next listener gets them at once.
pub(super) fn wait(tx: &mut Tx, destination: &str) -> Result<()> {
    let has_deferred = deferred::first_hold(tx.db, destination, IN_LINE)?.is_some();
    if has_deferred {
        deferred::requeue(tx.db, destination, tx.now, ROWS)?;
    }
    let cutoff = tx.now - RETRY_WINDOW_MS;
    let overdue = callbacks::due(tx.db, destination, cutoff, ROWS)?;
    if overdue.rows > 0 {
        let error = nobody_listening(tx.settings.relay_for(destination).unwrap_or_default());
        for callback in &overdue.records {
            callbacks::fail(tx.db, callback.seq, &error, None, tx.now)?;
        }
        tx.volatile.check_alert_at(AlertKind::CallbacksFailing, tx.now);
        let fields = json!({ "destination": destination, "error": error });
        tx.warn("callbacks_failed", overdue.rows as i64, fields);
    }
    // An hour late, so that one alarm gives up an hour's worth.
    let next =
        callbacks::next_due(tx.db, destination, cutoff)?.map(|at| at + RETRY_WINDOW_MS + HOUR_MS);
    // Nothing tells an endpoint that an orchestrator has left its relay, so it looks each hour.
    let can_leave = !destination.starts_with(relay::PREFIX);
    let next = next.map(|at| if can_leave { at.min(tx.now + HOUR_MS) } else { at });
    let has_more = has_deferred || overdue.rows == ROWS;
    tx.state.next_due.set(destination, if has_more { Some(tx.now) } else { next });
    Ok(())
}

/// What to show as the callback's last error, if it is waiting for a listener.
pub fn error(tx: &Tx, callback: &Callback) -> Result<Option<String>> {
    let is_pending = callback.status == CallbackStatus::Pending;
    let unheard = is_pending.then(|| at(tx, &callback.destination)).transpose()?.flatten();
    Ok(unheard.map(|unheard| nobody_listening(&unheard.relay)))
}

/// The wait for a listener that began first, of those that last.
pub fn longest(tx: &Tx) -> Result<Option<Unheard>> {
    Ok(health::longest_unheard(tx.db)?.map(|it| at(tx, &it)).transpose()?.flatten())
}

fn at(tx: &Tx, destination: &str) -> Result<Option<Unheard>> {
    if tx.settings.relay_for(destination).is_none() {
        return Ok(None);
    }
    let unheard = health::find(tx.db, destination)?.and_then(|health| health.unheard);
    Ok(unheard.filter(|unheard| is_current(tx, destination, unheard)))
}
