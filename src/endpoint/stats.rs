//! Counts for the dashboard, metrics and explain. They cost a delivery no write: deliveries are
//! tallied when someone looks, or just before they are dropped.

use std::collections::BTreeMap;

use serde_json::json;

use super::Tx;
use crate::base::error::Result;
use crate::base::limits::{HOUR_MS, SECOND_MS, SLICE_ROWS};
use crate::base::sql::params;
use crate::base::time::format_date;
use crate::model::messages::endpoint::{Counts, HourCounts, Stats, StorageStats};

const CHART_HOURS: i64 = 24;
/// Deliveries that one look tallies. Beyond it the figures lag, and catch up with the next.
const TALLY_ROWS: i64 = 100_000;
/// A flood of forgeries writes its counts this often. An eviction can lose the ones in between.
const REFUSAL_FLUSH_MS: i64 = 30 * SECOND_MS;
const REFUSED: &str = "refused:";

#[derive(Default)]
pub struct Refusals {
    /// By reason: how many, and when the last came.
    unsaved: BTreeMap<String, (i64, i64)>,
    flush_at: i64,
}

pub struct Refused {
    pub reason: String,
    pub count: i64,
    pub last_at: i64,
}

impl Counts {
    fn add(&mut self, kind: &str, count: i64) {
        *match kind {
            "routed" => &mut self.routed,
            "unmatched" => &mut self.unmatched,
            "filtered" => &mut self.filtered,
            "duplicate" => &mut self.duplicate,
            _ => self.refused.entry(kind.trim_start_matches(REFUSED).to_owned()).or_default(),
        } += count;
    }
}

impl Tx<'_> {
    /// Adds to the total, and to the hour's count if it is on the chart. Shedding tallies old
    /// deliveries, and on a full disk has no room for their hours.
    pub(super) fn tally(&self, kind: &str, at: i64, count: i64) -> Result<()> {
        let charted = Some(at / HOUR_MS).filter(|hour| *hour >= self.first_kept_hour());
        charted.into_iter().chain([0]).try_for_each(|hour| {
            self.db.write(
                "INSERT INTO tallies VALUES (?1, ?2, ?3, ?4)
                 ON CONFLICT DO UPDATE SET count = count + ?3, last_at = max(last_at, ?4)",
                params![hour, kind, count, at],
            )
        })
    }

    fn first_kept_hour(&self) -> i64 {
        self.now / HOUR_MS - CHART_HOURS
    }

    /// Goes a slice past `seq`, so that a purge does not pay for each of its rows.
    pub(super) fn tally_through(&mut self, seq: i64) -> Result<()> {
        let from = self.state.counters.tallied_through;
        if seq <= from {
            return Ok(());
        }
        let through = seq.saturating_add_unsigned(SLICE_ROWS as u64).min(self.state.last_delivery);
        let groups: Vec<(String, i64, i64)> = self.db.all(
            "SELECT outcome, max(created_at), count(*) FROM deliveries
             WHERE seq > ? AND seq <= ? AND replay_of IS NULL GROUP BY outcome, created_at / 3600000",
            params![from, through],
        )?;
        groups.iter().try_for_each(|(outcome, at, count)| self.tally(outcome, *at, *count))?;
        self.state.counters.tallied_through = through;
        self.drop_old_hours()
    }

    fn drop_old_hours(&self) -> Result<()> {
        let first_hour = self.first_kept_hour();
        self.db.write("DELETE FROM tallies WHERE hour > 0 AND hour < ?", params![first_hour])
    }

    /// A later endpoint of the same name counts from nothing.
    pub(super) fn forget_tallies(&mut self) -> Result<()> {
        self.state.counters.tallied_through = self.state.last_delivery;
        self.scratch.refusals = Refusals::default();
        self.db.write("DELETE FROM tallies", &[])
    }

    pub(super) fn count_refusals(&mut self, refused: BTreeMap<String, i64>) -> Result<()> {
        if refused.is_empty() || !self.config().exists() {
            return Ok(());
        }
        self.warn(
            "refusals",
            refused.values().sum(),
            json!({ "reasons": refused.keys().collect::<Vec<_>>() }),
        );
        for (reason, count) in refused {
            let unsaved = self.scratch.refusals.unsaved.entry(reason).or_default();
            *unsaved = (unsaved.0 + count, self.now);
        }
        if self.now >= self.scratch.refusals.flush_at {
            self.scratch.refusals.flush_at = self.now + REFUSAL_FLUSH_MS;
            self.flush_refusals()?;
            self.drop_old_hours()?;
        }
        Ok(())
    }

    fn flush_refusals(&mut self) -> Result<()> {
        let unsaved = std::mem::take(&mut self.scratch.refusals.unsaved);
        unsaved.into_iter().try_for_each(|(reason, (count, at))| {
            self.tally(&format!("{REFUSED}{reason}"), at, count)
        })
    }

    /// Counted by the hour, so a count may reach up to an hour outside the period.
    pub(super) fn refusals_during(
        &mut self,
        period: std::ops::RangeInclusive<i64>,
    ) -> Result<Vec<Refused>> {
        self.flush_refusals()?;
        let rows: Vec<(String, i64, i64)> = self.db.all(
            "SELECT kind, sum(count), max(last_at) FROM tallies
             WHERE hour BETWEEN 1 AND ? AND last_at >= ? GROUP BY kind",
            params![period.end() / HOUR_MS, period.start()],
        )?;
        let refusals = rows.into_iter().filter_map(|(kind, count, last_at)| {
            Some(Refused { reason: kind.strip_prefix(REFUSED)?.to_owned(), count, last_at })
        });
        Ok(refusals.collect())
    }

    /// `None` for a deleted endpoint with no callback that needs attention.
    pub(super) fn stats(&mut self) -> Result<Option<Stats>> {
        let callbacks = self.callback_stats()?;
        if !self.config().exists() && callbacks.pending + callbacks.failed == 0 {
            return Ok(None);
        }
        self.flush_refusals()?;
        self.tally_through(
            self.state.last_delivery.min(self.state.counters.tallied_through + TALLY_ROWS),
        )?;
        let mut by_hour: BTreeMap<i64, Counts> = BTreeMap::new();
        for (hour, kind, count) in
            self.db.all::<(_, String, _)>("SELECT hour, kind, count FROM tallies", &[])?
        {
            by_hour.entry(hour).or_default().add(&kind, count);
        }
        let this_hour = self.now / HOUR_MS;
        let mut counts = |hour| by_hour.remove(&hour).unwrap_or_default();
        Ok(Some(Stats {
            declared_id: self.config().declared_id.clone(),
            live_waiters: self.live_waiters()?,
            callbacks,
            storage: StorageStats {
                used_bytes: self.db.used_bytes(),
                limit_bytes: self.scratch.shedding.limit(self.settings)?,
            },
            totals: counts(0),
            hours: (this_hour + 1 - CHART_HOURS..=this_hour)
                .map(|hour| HourCounts { hour: format_date(hour * HOUR_MS), counts: counts(hour) })
                .collect(),
        }))
    }
}
