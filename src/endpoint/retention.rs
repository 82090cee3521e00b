//! Keeping storage bounded: sweeps that purge by age, and shedding when room runs short. Both work
//! in slices, and neither touches what a live waiter or a pending callback needs.

use super::deliveries::Delivery;
use super::listing::Table;
use super::outbox::Callback;
use super::state::{State, earliest};
use super::{CallbackStatus, Endpoint, Tx};
use crate::base::error::{Code, Result};
use crate::base::limits::{FULL_PERCENT, HOUR_MS, SECOND_MS, SHED_PERCENT, SLICE_ROWS};
use crate::base::runtime::Host;
use crate::base::sql::{Db, FAR, params};
use crate::model::settings::Settings;

/// How long shedding rests after a pass over every delivery.
const SHED_REST_MS: i64 = 2 * SECOND_MS;

/// How far the sweep under way has come. If this is lost, the sweep starts again.
#[derive(Default)]
pub struct Sweep {
    /// Fixed at the start, so that nothing ages into the part that has been passed.
    cutoff: Option<i64>,
    last_waiter: (i64, i64),
    last_delivery: i64,
    left_some: bool,
}

#[derive(Default)]
pub struct Shedding {
    last_delivery: i64,
    resting_until: i64,
    /// The size at which storage said that it was full, on a plan that allows less than the setting.
    real_limit: Option<i64>,
}

impl Shedding {
    /// Past the limit that is known already, it was we who refused, and there is nothing to learn.
    pub fn learn_limit(&mut self, db: &Db, settings: &Settings) {
        if self.is_past(FULL_PERCENT, db, settings) == Ok(false) {
            self.real_limit = Some(db.used_bytes());
        }
    }

    pub fn limit(&self, settings: &Settings) -> Result<i64> {
        Ok(self.real_limit.unwrap_or(FAR).min(*settings.storage_bytes.get()?))
    }

    fn is_past(&self, percent: i64, db: &Db, settings: &Settings) -> Result<bool> {
        Ok(db.is_larger_than(self.limit(settings)? * percent / 100))
    }
}

/// A sweep also takes what would expire within this time, so that sweeps are few and none is late.
fn slack_ms(retention_ms: i64) -> i64 {
    (retention_ms / 20).min(HOUR_MS)
}

impl State {
    /// With a retention that does not parse, nothing is purged.
    pub fn next_sweep(&self, settings: &Settings) -> Option<i64> {
        let retention_ms = settings.retention_ms.get().ok()?;
        let oldest_expires =
            self.counters.unswept_since.map(|since| since.saturating_add(*retention_ms).min(FAR));
        earliest([oldest_expires, self.counters.sweep_again_at])
    }
}

impl Endpoint {
    pub(super) fn make_room(&mut self, host: &dyn Host) -> Result<()> {
        let shedding = &self.scratch.shedding;
        let is_short = shedding.is_past(SHED_PERCENT, &self.db, &self.settings)?;
        if is_short && host.now() >= shedding.resting_until {
            self.transact(host, |tx| tx.shed())?;
        }
        Ok(())
    }
}

impl Tx<'_> {
    /// Called for every record that starts to age now.
    pub(super) fn keep_until_swept(&mut self) {
        self.state.counters.unswept_since.get_or_insert(self.now);
    }

    pub(super) fn check_room(&self) -> Result<()> {
        if self.scratch.shedding.is_past(FULL_PERCENT, self.db, self.settings)? {
            return Err(Code::StorageFull.error(
                "This endpoint's storage is nearly full (WEBHOOK_STORAGE_LIMIT), and what is left is \
                 still needed. Try again once callbacks are accepted and waiters purged.",
            ));
        }
        Ok(())
    }

    fn shed(&mut self) -> Result<()> {
        let from = self.scratch.shedding.last_delivery + 1;
        let slice = self.kept_deliveries(from..FAR)?;
        let mut shed = 0;
        let mut is_short = true;
        for seq in &slice {
            self.scratch.shedding.last_delivery = *seq;
            let delivery = self.kept_delivery(*seq)?;
            if !self.is_needed(&delivery, |callback| callback.status != CallbackStatus::Accepted)? {
                self.drop_unasked(&delivery)?;
                shed += 1;
                is_short = self.scratch.shedding.is_past(SHED_PERCENT, self.db, self.settings)?;
                if !is_short {
                    break;
                }
            }
        }
        if is_short && slice.len() < SLICE_ROWS {
            self.scratch.shedding.last_delivery = 0;
            self.scratch.shedding.resting_until =
                if shed == 0 { self.now + SHED_REST_MS } else { 0 };
        }
        if shed > 0 {
            self.advance_first_kept()?;
            self.warn("deliveries_shed", shed, serde_json::json!({}));
        }
        Ok(())
    }

    /// One slice of the sweep, if one is due.
    pub(super) fn sweep(&mut self) -> Result<()> {
        if self.state.next_sweep(self.settings).is_none_or(|at| at > self.now) {
            return Ok(());
        }
        let retention_ms = *self.settings.retention_ms.get()?;
        let cutoff = *self
            .state
            .sweep
            .cutoff
            .get_or_insert(self.now - retention_ms + slack_ms(retention_ms));
        // Waiters go first, since they hold their deliveries.
        if self.sweep_waiters(cutoff)?
            && self.sweep_deliveries(cutoff)?
            && self.sweep_tombstones()?
        {
            self.plan_next_sweep(cutoff, slack_ms(retention_ms).max(SECOND_MS))?;
        }
        Ok(())
    }

    /// True once none is left to look at, as for the next two.
    fn sweep_waiters(&mut self, cutoff: i64) -> Result<bool> {
        let (settled_at, seq) = self.state.sweep.last_waiter;
        let slice: Vec<(i64, i64)> = self.db.all(
            "SELECT settled_at, seq FROM waiters
             WHERE settled_at BETWEEN ?1 AND ?3 AND (settled_at > ?1 OR seq > ?2)
             ORDER BY settled_at, seq LIMIT ?4",
            params![settled_at, seq, cutoff, SLICE_ROWS],
        )?;
        for position in &slice {
            self.state.sweep.last_waiter = *position;
            let waiter = self.kept_waiter(position.1)?;
            let callbacks = self.callbacks(&waiter.callbacks())?;
            if callbacks.iter().any(|callback| outlasts(callback, cutoff)) {
                self.state.sweep.left_some = true;
            } else {
                self.remove_waiter(&waiter, callbacks)?;
            }
        }
        Ok(slice.len() < SLICE_ROWS)
    }

    fn sweep_deliveries(&mut self, cutoff: i64) -> Result<bool> {
        let end = self.first_since(Table::Deliveries, cutoff + 1)?;
        let slice = self.kept_deliveries(self.state.sweep.last_delivery + 1..end)?;
        for seq in &slice {
            self.state.sweep.last_delivery = *seq;
            let delivery = self.kept_delivery(*seq)?;
            if self.is_needed(&delivery, |callback| outlasts(callback, cutoff))? {
                self.state.sweep.left_some = true;
            } else {
                self.drop_unasked(&delivery)?;
            }
        }
        Ok(slice.len() < SLICE_ROWS)
    }

    fn sweep_tombstones(&mut self) -> Result<bool> {
        self.db.write(
            "DELETE FROM deliveries WHERE seq IN (
                SELECT seq FROM deliveries WHERE size IS NULL AND dedupe_until <= ? LIMIT ?)",
            params![self.now, SLICE_ROWS],
        )?;
        Ok(self.next_tombstone_expiry()?.is_none_or(|at| at > self.now))
    }

    fn next_tombstone_expiry(&self) -> Result<Option<i64>> {
        self.db.value("SELECT min(dedupe_until) FROM deliveries WHERE size IS NULL", &[])
    }

    fn plan_next_sweep(&mut self, cutoff: i64, rest_ms: i64) -> Result<()> {
        let waiter = self
            .db
            .value("SELECT min(settled_at) FROM waiters WHERE settled_at > ?", params![cutoff])?;
        let delivery = self.db.value(
            "SELECT created_at FROM deliveries WHERE seq >= ? AND size IS NOT NULL ORDER BY seq LIMIT 1",
            params![self.first_since(Table::Deliveries, cutoff + 1)?],
        )?;
        let left_some = std::mem::take(&mut self.state.sweep).left_some;
        let again = earliest([left_some.then_some(self.now), self.next_tombstone_expiry()?]);
        self.state.counters.unswept_since = earliest([waiter, delivery]);
        self.state.counters.sweep_again_at = again.map(|at| at.max(self.now + rest_ms));
        self.advance_first_kept()?;
        self.prune_shapes()
    }

    fn kept_deliveries(&self, seqs: std::ops::Range<i64>) -> Result<Vec<i64>> {
        let rows = self.db.all(
            "SELECT seq FROM deliveries WHERE seq >= ? AND seq < ? AND size IS NOT NULL ORDER BY seq LIMIT ?",
            params![seqs.start.max(self.state.counters.first_kept), seqs.end, SLICE_ROWS],
        )?;
        Ok(rows.into_iter().map(|(seq,)| seq).collect())
    }

    /// So that no scan has to pass the same tombstones again.
    fn advance_first_kept(&mut self) -> Result<()> {
        let first = self.db.value(
            "SELECT seq FROM deliveries WHERE seq >= ? AND size IS NOT NULL ORDER BY seq LIMIT 1",
            params![self.state.counters.first_kept],
        )?;
        self.state.counters.first_kept = first.unwrap_or(self.state.last_delivery + 1);
        Ok(())
    }

    fn is_needed(&self, delivery: &Delivery, holds: impl Fn(&Callback) -> bool) -> Result<bool> {
        let waiter = "SELECT 1 FROM waiters WHERE delivery = ? LIMIT 1";
        Ok(delivery.matched > 0 && self.db.value::<bool>(waiter, params![delivery.seq])?.is_some()
            || self.callbacks(&delivery.details.callbacks())?.iter().any(holds))
    }

    /// Lookback must know what it can no longer see. An erasure is left out of that: it was meant,
    /// and counting it would refuse every other run's lookback for up to a day.
    fn drop_unasked(&mut self, delivery: &Delivery) -> Result<()> {
        let is_original = delivery.own_url_of.is_none() && delivery.replay_of.is_none();
        if is_original && delivery.seq >= self.config().first_delivery {
            let dropped = &mut self.state.counters.dropped_through;
            *dropped = Some(delivery.created_at).max(*dropped);
        }
        self.drop_content(delivery)
    }
}

/// Retention runs from a callback's last attempt. One that failed stays to be redelivered, and a
/// run that was told late can still fetch its event.
fn outlasts(callback: &Callback, cutoff: i64) -> bool {
    callback.status == CallbackStatus::Pending || callback.updated_at > cutoff
}
