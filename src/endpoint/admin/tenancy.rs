//! Where a tenant's rows begin on an endpoint that has had another, so that its keys see only its own.

use std::ops::Range;

use crate::base::error::Result;
use crate::endpoint::store::config::{Config, FirstRows};
use crate::endpoint::store::{Table, Tx, deliveries, paging, unless_unreadable};

/// The backfill that runs [`recover`].
pub const BACKFILL: &str = "tenant_from";

/// A PUT's part. An endpoint's first tenant gets its history, and a tenant keeps its own when the
/// endpoint is deleted and made again.
pub fn follow(tx: &Tx, before: &Config, config: &mut Config) {
    let last = before.definition.tenant_id.as_ref().or(before.former_tenant.as_ref());
    // Not by its status: a partition that only a deleted namesake used is absent through every change.
    let is_new = before.id_nonce != config.id_nonce;
    config.former_tenant = None;
    match (last, &config.definition.tenant_id) {
        (Some(last), Some(tenant)) if last == tenant && is_new => {
            config.tenant_from = Some(before.first_of_tenant());
        }
        (Some(last), Some(tenant)) if last != tenant => {
            let (waiter, delivery) = (tx.state.counters.last_waiter, tx.state.last_delivery);
            config.tenant_from = Some(FirstRows { waiter: waiter + 1, delivery: delivery + 1 });
        }
        (_, None) if !is_new => config.former_tenant = last.cloned(),
        _ => {}
    }
}

/// For a request that cannot wait for the alarm to run [`recover`].
pub fn recover_if_due(tx: &mut Tx) -> Result<()> {
    let is_due = tx.state.backfills.iter().any(|it| it.name == BACKFILL);
    if is_due { recover(tx, 0..0) } else { Ok(()) }
}

/// 0.1.0 kept no note of a change of tenant, but each delivery says whose it was. Bisection finds
/// the last that was another's.
pub fn recover(tx: &mut Tx, _: Range<i64>) -> Result<()> {
    let config = tx.config();
    let Some(tenant) = config.definition.tenant_id.as_ref() else { return Ok(()) };
    let (mut left, mut first) =
        (config.first_of_tenant().delivery..tx.state.last_delivery + 1, None);
    while !left.is_empty() {
        let middle = left.start.midpoint(left.end - 1);
        let next = paging::first_from(tx.db, Table::Deliveries, middle)?;
        let Some(seq) = next.map(|it| it.seq).filter(|seq| left.contains(seq)) else {
            left.end = middle;
            continue;
        };
        match unless_unreadable(deliveries::find(tx.db, seq))?.flatten() {
            Some(it) if it.details.endpoint.tenant_id.as_ref() == Some(tenant) => left.end = middle,
            Some(it) if it.details.endpoint.tenant_id.is_some() => {
                (left.start, first) = (seq + 1, Some(seq + 1));
            }
            _ => left.start = seq + 1,
        }
    }
    let Some(delivery) = first else { return Ok(()) };
    let next = paging::first_from(tx.db, Table::Deliveries, left.start)?;
    let changed_by = next.map_or(config.updated_at, |it| it.created_at.min(config.updated_at));
    let waiter = tx.first_since(Table::Waiters, changed_by)?.max(config.first_waiter);
    let tenant_from = Some(FirstRows { waiter, delivery });
    tx.save_config_keeping_version(Config { tenant_from, ..config.clone() })
}
