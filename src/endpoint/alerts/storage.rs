//! `storage`: dropping history no longer frees enough room.

use super::finding::Finding;
use crate::base::error::Result;
use crate::base::limits::{FULL_PERCENT, VERY_SHORT_PERCENT};
use crate::endpoint::store::Tx;
use crate::endpoint::tally;

/// Between the most that history is allowed to take, and the share at which requests are refused.
const ALERT_PERCENT: i64 = 80;

pub fn check(tx: &mut Tx, is_firing: bool) -> Result<Finding> {
    let (used, mut limit) = (tx.db.used_bytes(), tx.storage_limit()?);
    let room = &tx.volatile.room;
    let Some(alerts) = &mut tx.volatile.alerts else { return Ok(Finding::Unsure) };
    // An object forgets the platform's own limit when it restarts, and is no less full for that.
    let full_at = room.real_limit.or(alerts.record.full_at_bytes.filter(|bytes| used <= *bytes));
    limit = full_at.map_or(limit, |bytes| bytes.min(limit));
    let percent = used * 100 / limit.max(1);
    let is_short = percent >= if is_firing { VERY_SHORT_PERCENT } else { ALERT_PERCENT };
    alerts.record.full_at_bytes = full_at.filter(|_| is_short);
    if !is_short || !tx.state.parsed.config.exists() {
        return Ok(Finding::Fine);
    }
    // The evictor asks for another check after each of its slices.
    if room.stuck.is_none() && full_at.is_none() {
        return Ok(Finding::Unsure);
    }
    let harm = match percent {
        FULL_PERCENT.. => "It is refusing new waiters, and webhooks that resume nobody".into(),
        _ => format!("At {FULL_PERCENT}% it refuses new waiters, and webhooks that resume nobody"),
    };
    let raise =
        if full_at.is_some() { "move to a larger plan" } else { "raise WEBHOOK_STORAGE_LIMIT" };
    let text = format!(
        "has used {percent}% of its storage, and has no more history to drop. {harm}. What fills it \
         is live waiters, pending callbacks and results that were never read. Get the callbacks \
         accepted or cancel them, cancel waiters that are not needed, or {raise}."
    );
    let refused = tally::all_refusals(tx)?.into_iter().find(|it| it.reason == "storage_full");
    Ok(Finding::Trouble { text, harmed_at: refused.map(|it| it.last_at) })
}
