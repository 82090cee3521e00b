//! Lookback: a new waiter takes a stored delivery that beat it. The whole window is searched or
//! the create is refused, so "not found" always means that it has not come.

use super::Tx;
use super::deliveries::Delivery;
use super::listing::Table;
use super::route::passes;
use super::settle::{Cause, Settlement};
use super::state::stored_filter;
use super::waiters::Waiter;
use crate::base::error::{Error, Result};
use crate::base::limits::{LOOKBACK_BYTES, LOOKBACK_DELIVERIES, MIB};
use crate::base::sql::params;
use crate::base::time::format_date;
use crate::event::Json;
use crate::model::messages::endpoint::NewWaiter;

impl Tx<'_> {
    /// The earliest match in the window.
    pub(super) fn look_back(&self, new: &NewWaiter, window_ms: i64) -> Result<Option<Delivery>> {
        let filter = new.filter.as_deref().map(stored_filter).transpose()?;
        for seq in self.searchable(self.now - window_ms)? {
            let Some(delivery) = self.delivery(seq)? else { continue };
            let (id, event) = (self.delivery_id(&delivery)?, self.event(&delivery)?);
            let facts = delivery.details.facts(&id, Json::trusted(&event));
            let is_match =
                new.expected.iter().all(|(path, text)| facts.text(path).as_deref() == Some(text));
            if is_match && passes(filter.as_ref(), &facts) {
                return Ok(Some(delivery));
            }
        }
        Ok(None)
    }

    fn searchable(&self, since: i64) -> Result<Vec<i64>> {
        if let Some(dropped) = self.state.counters.dropped_through.filter(|at| *at >= since) {
            return Err(Error::invalid(
                "lookback",
                format!(
                    "part of the window was dropped: deliveries up to {} are gone, by retention or \
                     for room. Shorten it",
                    format_date(dropped)
                ),
            ));
        }
        let first = self.first_since(Table::Deliveries, since)?.max(self.config().first_delivery);
        let rows: Vec<(i64, usize)> = self.db.all(
            "SELECT seq, size FROM deliveries
             WHERE seq >= ? AND size IS NOT NULL AND own_url_of IS NULL AND replay_of IS NULL
             ORDER BY seq LIMIT ?",
            params![first, LOOKBACK_DELIVERIES + 1],
        )?;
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

    pub(super) fn resume_from(&mut self, waiter: Waiter, delivery: &Delivery) -> Result<Waiter> {
        let (id, event) = (self.delivery_id(delivery)?, self.event(delivery)?);
        let cause = Cause::new(delivery.seq, &id, &delivery.details, &event);
        self.settle_one(waiter.seq, waiter.targets, Settlement::resumed(&cause))?;
        self.db.write(
            "UPDATE deliveries SET matched = matched + 1, outcome = 'routed' WHERE seq = ?",
            params![delivery.seq],
        )?;
        self.kept_waiter(waiter.seq)
    }
}
