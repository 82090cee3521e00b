//! How many waiters may be live: the endpoint's own limit, and its share of the environment's.

use super::end;
use crate::base::error::{Limit, Result};
use crate::base::limits::INDEX_ROWS;
use crate::endpoint::store::{Tx, waiters};
use crate::model::messages::registry::{Grant, Holding};

/// Those whose time is up hold no slot, even if the alarm is late.
pub fn live_waiters(tx: &Tx) -> Result<i64> {
    let overdue = if end::is_any_due(tx) { waiters::count_overdue(tx.db, tx.now)? } else { 0 };
    Ok(tx.state.counters.waiting - overdue)
}

/// Whether [`live_waiters`] is more than none, at a cost that does not follow how many are overdue.
pub fn is_any_live(tx: &Tx) -> Result<bool> {
    if end::is_any_due(tx) {
        return waiters::any_has_time_left(tx.db, tx.now);
    }
    Ok(tx.state.counters.waiting > 0)
}

/// When the oldest live waiter was created. It is looked for just after the last one that was found,
/// and failing that in the index. With more waiters than that reads, each call looks further on.
pub fn oldest_live_at(tx: &mut Tx) -> Result<Option<i64>> {
    let (from, waiting) = (tx.volatile.first_live_waiter, tx.state.counters.waiting);
    if waiting == 0 {
        return Ok(None);
    }
    let end = from + waiting.min(INDEX_ROWS as i64);
    let (oldest, is_sure) = match waiters::first_live_among(tx.db, from..end, tx.now)? {
        Some(oldest) => (Some(oldest), true),
        None => (waiters::first_live(tx.db, tx.now)?, waiting <= INDEX_ROWS as i64),
    };
    if let Some((seq, _)) = oldest {
        tx.volatile.first_live_waiter = if is_sure { seq } else { end };
    }
    Ok(oldest.map(|(_, created_at)| created_at))
}

/// Whether more than this share of the endpoint's own limit is taken by so many waiters.
pub fn is_past(tx: &Tx, waiters: i64, percent: i64) -> bool {
    tx.settings.waiters_per_endpoint.get().is_ok_and(|limit| waiters * 100 > limit * percent)
}

/// Takes on a grant from the registry, unless a later one or a release has made it void.
pub fn accept(tx: &mut Tx, grant: Grant) {
    if grant.epoch > tx.state.counters.grant.epoch {
        tx.state.counters.grant = grant;
    }
}

/// The count of live waiters, if one more would pass this endpoint's grant.
pub fn shortfall(tx: &Tx) -> Result<Option<i64>> {
    let live = live_waiters(tx)?;
    let limit = *tx.settings.waiters_per_endpoint.get()?;
    if live >= limit {
        let holder = if tx.config().kin.is_alone() { "endpoint" } else { "endpoint's partition" };
        return Err(Limit::Endpoint.error(format!(
            "This {holder} already has {limit} live waiters. Cancel some, or raise \
             WEBHOOK_WAITER_MAX_PER_ENDPOINT."
        )));
    }
    let grant = tx.state.counters.grant;
    let is_covered =
        grant.limit == *tx.settings.waiters_per_environment.get()? && live < grant.total;
    Ok((!is_covered).then_some(live))
}

/// Gives back the part of the grant that is not in use. Taking on `epoch` voids any grant up to it
/// that is still on its way here.
pub fn release(tx: &mut Tx, epoch: i64) -> Result<Holding> {
    let total = live_waiters(tx)?;
    let grant = &mut tx.state.counters.grant;
    *grant = Grant { epoch: grant.epoch.max(epoch), total, ..*grant };
    let epoch = grant.epoch;
    Ok(Holding { declared_id: tx.config().name(), epoch, total })
}
