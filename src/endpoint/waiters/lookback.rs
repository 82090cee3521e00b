//! Lookback: a new waiter takes a stored delivery that beat it. The whole window is searched or
//! the create is refused, so "not found" always means that it has not come.

use super::criteria::Criteria;
use crate::base::error::{Error, Result};
use crate::base::limits::{LOOKBACK_BYTES, LOOKBACK_DELIVERIES, MIB};
use crate::base::time::format_date;
use crate::endpoint::store::{Table, Tx, deliveries, unless_unreadable};
use crate::endpoint::whole_delivery::WholeDelivery;

/// The earliest match in the window.
pub fn search(tx: &Tx, criteria: Criteria, window_ms: i64) -> Result<Option<WholeDelivery>> {
    for seq in searchable(tx, tx.now - window_ms)? {
        let delivery = unless_unreadable(WholeDelivery::find(tx, seq))?.flatten();
        if delivery.as_ref().is_some_and(|it| criteria.are_met_by(&it.view())) {
            return Ok(delivery);
        }
    }
    Ok(None)
}

fn searchable(tx: &Tx, since: i64) -> Result<Vec<i64>> {
    if let Some(dropped) = tx.state.counters.dropped_through.filter(|at| *at >= since) {
        let problem = format!(
            "part of the window was dropped: deliveries up to {} are gone, by retention or for \
             room. Shorten it",
            format_date(dropped)
        );
        return Err(Error::invalid("lookback", problem));
    }
    let first = tx.first_since(Table::Deliveries, since)?.max(tx.config().first_delivery);
    let rows = deliveries::arrivals(tx.db, first, LOOKBACK_DELIVERIES + 1)?;
    let bytes = rows.iter().fold(0, |sum, (_, size)| size.saturating_add(sum));
    if rows.len() > LOOKBACK_DELIVERIES || bytes > LOOKBACK_BYTES {
        let problem = format!(
            "the window holds over {LOOKBACK_DELIVERIES} deliveries or {} MiB. Shorten it",
            LOOKBACK_BYTES / MIB
        );
        return Err(Error::invalid("lookback", problem));
    }
    Ok(rows.into_iter().map(|(seq, _)| seq).collect())
}
