//! `waiter_limit`: a limit is refusing new waiters, or the endpoint's own soon will.

use super::finding::{Finding, counted};
use crate::base::error::{Limit, Result};
use crate::base::limits::{CROWDED_PERCENT, MINUTE_MS};
use crate::endpoint::store::alerts::RefusedCreate;
use crate::endpoint::store::{Table, Tx, shapes};
use crate::endpoint::waiters::quota;
use crate::model::api::AlertKind;

/// The trouble lasts until no more than this share of the endpoint's limit is taken.
const RELIEVED_PERCENT: i64 = 80;
/// While endpoints compete for the environment's last slots, some creates get through.
const COMPETING_MS: i64 = MINUTE_MS;

pub fn check(tx: &mut Tx, is_firing: bool) -> Result<Finding> {
    let live = quota::live_waiters(tx)?;
    let mut refused = tx.volatile.alerts.as_ref().and_then(|it| it.record.refused_create);
    if let Some(latest) = refused
        && !(tx.config().exists() && still_refuses(tx, latest, live)?)
    {
        refused = None;
        tx.volatile.alerts.iter_mut().for_each(|alerts| alerts.record.refused_create = None);
    }
    let percent = if is_firing { RELIEVED_PERCENT } else { CROWDED_PERCENT };
    if refused.is_none() && !quota::is_past(tx, live, percent) {
        return Ok(Finding::Fine);
    }
    let text = text(tx, refused.map(|it| it.limit), live)?;
    Ok(Finding::Trouble { text, harmed_at: refused.map(|it| it.at) })
}

fn still_refuses(
    tx: &mut Tx,
    RefusedCreate { limit, at }: RefusedCreate,
    live: i64,
) -> Result<bool> {
    Ok(match limit {
        Limit::Endpoint | Limit::Timeout => quota::is_past(tx, live, RELIEVED_PERCENT),
        Limit::Shapes => {
            let in_use = tx.state.shapes.len().saturating_sub(shapes::unused(tx.db, tx.now)?.len());
            in_use as i64 >= *tx.settings.shapes.get()?
        }
        // Only a later create can show that other endpoints have made room.
        Limit::Environment => {
            let has_created =
                tx.first_since(Table::Waiters, at + 1)? <= tx.state.counters.last_waiter;
            let is_recent = tx.now < at + COMPETING_MS;
            if has_created && is_recent {
                tx.volatile.check_alert_at(AlertKind::WaiterLimit, at + COMPETING_MS);
            }
            !has_created || is_recent
        }
    })
}

fn text(tx: &Tx, refused_by: Option<Limit>, live: i64) -> Result<String> {
    const REFUSING: &str = "is refusing new waiters, so their runs fail where they would wait.";
    const CANCEL: &str = "Cancel waiters that are no longer needed";
    let (most, live) = (tx.settings.waiters_per_endpoint.get()?, counted(live, "live waiter"));
    Ok(match refused_by {
        None => format!(
            "has {live}, and refuses new ones once it has {most}. {CANCEL}, or raise \
             WEBHOOK_WAITER_MAX_PER_ENDPOINT."
        ),
        Some(Limit::Endpoint | Limit::Timeout) => format!(
            "{REFUSING} It has {live}, and its limit is {most}. {CANCEL}, or raise \
             WEBHOOK_WAITER_MAX_PER_ENDPOINT."
        ),
        Some(Limit::Environment) => format!(
            "{REFUSING} All endpoints together have reached their limit of {}. {CANCEL}, or raise \
             WEBHOOK_WAITER_MAX_PER_ENVIRONMENT.",
            tx.settings.waiters_per_environment.get()?
        ),
        Some(Limit::Shapes) => format!(
            "{REFUSING} Its live waiters match on {} of paths, and a waiter with another is \
             refused. Look for code that puts an id into a path, or raise WEBHOOK_WAITER_MAX_SHAPES.",
            counted(*tx.settings.shapes.get()?, "different set")
        ),
    })
}
