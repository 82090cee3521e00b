//! When the counters are saved. The stored document is a checkpoint, and the rows that were added
//! after it, its *tail*, say what has happened since: each waiter there was created, and each
//! delivery joined the history and resumed the waiter that it names.
//!
//! A transaction saves the counters only if they differ from what a load would make of those. So no
//! operation has to know of this, and a plain create or resume pays nothing for them.

use super::counters::{self, Counters};
use super::database::{Database, Table};
use crate::base::error::Result;
use crate::base::sql::params;
use crate::base::time::earliest;
use crate::model::status::WaiterStatus;

/// A load reads fewer deliveries than this. Waiters are counted by their row numbers, at no cost.
const TAIL_DELIVERIES: i64 = 100;

pub struct Checkpoint {
    saved: Counters,
    /// How many of the tail's deliveries name a waiter.
    resumed: i64,
    first_arrival: Option<i64>,
    /// A row has gone from the tail, which would now be misread.
    has_gap: bool,
}

impl Checkpoint {
    fn of(saved: Counters) -> Self {
        Self { saved, resumed: 0, first_arrival: None, has_gap: false }
    }

    /// `last_delivery` is the table's newest row.
    pub(super) fn load(db: &Database, last_delivery: i64) -> Result<Self> {
        let saved = counters::load(db)?;
        if last_delivery <= saved.saved_after_delivery {
            return Ok(Self::of(saved));
        }
        let tail = "SELECT count(first_resumed), min(created_at) FROM deliveries WHERE seq > ?";
        let (resumed, first_arrival) =
            db.sql.first(tail, params![saved.saved_after_delivery])?.unwrap_or_default();
        Ok(Self { resumed, first_arrival, ..Self::of(saved) })
    }

    /// The counters that storage stands for, if its newest waiter is this one.
    pub(super) fn counters(&self, last_waiter: i64) -> Counters {
        let mut counters = self.saved;
        counters.last_waiter = last_waiter.max(self.saved.last_waiter);
        counters.waiting += counters.last_waiter - self.saved.last_waiter;
        counters.note_ended(WaiterStatus::Resumed, self.resumed);
        counters.unswept_since = earliest([counters.unswept_since, self.first_arrival]);
        counters
    }

    /// Called for every delivery that is stored.
    pub fn note_delivery(&mut self, created_at: i64, first_resumed: Option<i64>) {
        self.first_arrival = earliest([self.first_arrival, Some(created_at)]);
        self.resumed += i64::from(first_resumed.is_some());
    }

    /// Called for every waiter and delivery that is deleted.
    pub fn note_deleted(&mut self, table: Table, seq: i64) {
        self.has_gap |= match table {
            Table::Waiters => seq > self.saved.last_waiter,
            Table::Deliveries => seq > self.saved.saved_after_delivery,
            Table::Callbacks => false,
        };
    }

    /// Ends every transaction.
    pub(super) fn save_if_needed(
        &mut self,
        db: &Database,
        counters: &mut Counters,
        last_delivery: i64,
    ) -> Result<()> {
        let is_long = last_delivery - self.saved.saved_after_delivery >= TAIL_DELIVERIES;
        if is_long || self.has_gap || *counters != self.counters(counters.last_waiter) {
            counters.saved_after_delivery = last_delivery;
            counters::save(db, counters)?;
            *self = Self::of(*counters);
        }
        Ok(())
    }
}
