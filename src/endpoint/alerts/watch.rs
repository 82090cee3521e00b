//! When each kind is checked, and which findings become alerts.

use super::finding::{Finding, quoted};
use super::{callbacks, partitions, refusals, storage, stuck_waiters, waiter_limit};
use crate::base::error::{Code, Error, Limit, Result};
use crate::base::limits::{ALERT_GAP_MS, MINUTE_MS, SECOND_MS};
use crate::base::runtime::Host;
use crate::base::time::earliest;
use crate::endpoint::outbox::alerts::queue;
use crate::endpoint::store::alerts::{Check, RefusedCreate};
use crate::endpoint::store::volatile::Volatile;
use crate::endpoint::store::{Store, Tx};
use crate::model::api::{AlertKind, AlertState};

struct Watch {
    kind: AlertKind,
    /// Is told whether the kind is firing.
    check: fn(&mut Tx, bool) -> Result<Finding>,
    /// The least time between two checks.
    rest_ms: i64,
    /// Follows the endpoint's name in a sentence.
    resolved: &'static str,
}

const WATCHES: [Watch; 5] = [
    Watch {
        kind: AlertKind::Refusals,
        check: refusals::check,
        rest_ms: 5 * SECOND_MS,
        resolved: "is accepting webhooks again. Have the provider send those that were refused, \
                   unless it retries them by itself.",
    },
    Watch {
        kind: AlertKind::CallbacksFailing,
        check: callbacks::check,
        rest_ms: 10 * SECOND_MS,
        resolved: "has no failing callbacks any more.",
    },
    Watch {
        kind: AlertKind::Storage,
        check: storage::check,
        rest_ms: 5 * SECOND_MS,
        resolved: "has room again.",
    },
    Watch {
        kind: AlertKind::WaiterLimit,
        check: waiter_limit::check,
        rest_ms: 5 * SECOND_MS,
        resolved: "has room for new waiters again.",
    },
    Watch {
        kind: AlertKind::StuckWaiters,
        check: stuck_waiters::check,
        rest_ms: 20 * SECOND_MS,
        resolved: "no longer has waiters that are missing their events: they have been mended, or \
                   have ended.",
    },
];

/// The kinds that are firing.
pub fn firing(volatile: &Volatile) -> Vec<AlertKind> {
    let is_firing = |kind: &_| volatile.alerts.as_ref().is_some_and(|it| it.is_firing(*kind));
    WATCHES.iter().map(|watch| watch.kind).filter(is_firing).collect()
}

/// A request was refused, which may be for want of room or by a limit on waiters.
pub fn note_refusal(volatile: &mut Volatile, error: &Error, now: i64) {
    let Some(alerts) = &mut volatile.alerts else { return };
    if error.code == Code::StorageFull {
        alerts.check_at(AlertKind::Storage, now);
    } else if let Some(limit) = error.reason.filter(|limit| *limit != Limit::Timeout) {
        alerts.record.refused_create = Some(RefusedCreate { limit, at: now });
        alerts.check_at(AlertKind::WaiterLimit, now);
    }
}

/// An object's first alarm checks every kind. The alarm outlives an eviction and the memory of what
/// it was set for does not, so this spares each request for a check a write.
pub fn note_alarm(store: &mut Store, host: &dyn Host) {
    if store.load(host).is_ok()
        && let Some(alerts) = store.volatile.alerts.as_mut().filter(|it| !it.has_had_alarm)
    {
        alerts.has_had_alarm = true;
        WATCHES.iter().for_each(|watch| alerts.check_at(watch.kind, host.now()));
    }
}

/// When the next check is due.
pub fn due(volatile: &Volatile) -> Option<i64> {
    WATCHES.iter().filter_map(|watch| watch.due(volatile)).min()
}

/// Runs the checks that are due, and queues what they call for.
pub fn check(tx: &mut Tx) -> Result<()> {
    for watch in &WATCHES {
        if watch.due(tx.volatile).is_some_and(|at| at <= tx.now) {
            watch.run(tx).inspect_err(|_| tx.volatile.check_alert_at(watch.kind, tx.now))?;
        }
    }
    tx.volatile.alerts.iter_mut().try_for_each(|alerts| alerts.save(tx.db))
}

impl Watch {
    /// Any write may have ended a trouble. With none, an endpoint sleeps even while one is firing.
    fn due(&self, volatile: &Volatile) -> Option<i64> {
        let alerts = volatile.alerts.as_ref()?;
        let check = alerts.checks.get(&self.kind).copied().unwrap_or_default();
        let firing = alerts.record.fired.get(&self.kind).filter(|fired| fired.is_firing);
        let may_have_ended = firing.is_some() && volatile.has_written_since(check.last_transaction);
        let wanted = earliest([check.asked_for, may_have_ended.then_some(0)])?;
        // Each check costs an alarm, so a trouble that lasts is checked less and less often.
        let lasted_ms = firing.map_or(0, |fired| check.last_at - fired.at);
        Some(wanted.max(check.last_at + (lasted_ms / 60).clamp(self.rest_ms, MINUTE_MS)))
    }

    fn run(&self, tx: &mut Tx) -> Result<()> {
        let (kind, last_transaction) = (self.kind, tx.volatile.transactions);
        let Some(alerts) = &mut tx.volatile.alerts else { return Ok(()) };
        alerts.checks.insert(kind, Check { asked_for: None, last_at: tx.now, last_transaction });
        let is_firing = alerts.is_firing(kind);
        let fired_at = alerts.record.fired.get(&kind).map(|fired| fired.at);
        let own = (self.check)(tx, is_firing)?;
        match partitions::with_others(tx, kind, own) {
            Finding::Trouble { text, harmed_at } if !is_firing || harmed_at > fired_at => {
                match fired_at.map(|at| at + ALERT_GAP_MS).filter(|at| *at > tx.now) {
                    Some(allowed_at) => tx.volatile.check_alert_at(kind, allowed_at),
                    None => queue(tx, kind, AlertState::Firing, &firing_text(tx, &text))?,
                }
            }
            Finding::Fine if is_firing => {
                queue(tx, kind, AlertState::Resolved, &self.resolved_text(tx))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn resolved_text(&self, tx: &Tx) -> String {
        let what = if tx.config().exists() { self.resolved } else { "has been deleted." };
        format!("Resolved: hookwait endpoint {} {what}", quoted(&tx.config().declared_id))
    }
}

fn firing_text(tx: &Tx, what: &str) -> String {
    if tx.config().kin.partition > 0 {
        return what.to_owned();
    }
    let id = &tx.config().declared_id;
    let origin = tx.settings.public_url.get().ok().and_then(Option::as_ref);
    let link = origin.map(|origin| format!("\n{origin}/dashboard#/endpoints/{id}"));
    format!("hookwait endpoint {} {what}{}", quoted(id), link.unwrap_or_default())
}
