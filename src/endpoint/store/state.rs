//! What an endpoint keeps in memory between operations. All of it can be read again from storage,
//! and is, whenever a transaction's fate is in doubt.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::backfills::{self, Backfill};
use super::checkpoint::Checkpoint;
use super::config::{self, ParsedConfig};
use super::counters::Counters;
use super::database::{Database, Table};
use super::due_times::DueTimes;
use super::fan_outs::{self, FanOut};
use super::lookback_keys::{self, Coverage};
use super::schema::MIGRATIONS;
use super::shapes::{self, Shape};
use super::{callback_counts, notices, paging, waiters};
use crate::base::error::Result;
use crate::model::ids::ObjectName;
use crate::model::messages::summary::Activity;

pub struct State {
    /// The tables were made by the open transaction, and stay only if it creates an endpoint.
    pub is_blank: bool,
    pub parsed: Rc<ParsedConfig>,
    pub counters: Counters,
    pub checkpoint: Checkpoint,
    pub shapes: Rc<Vec<Shape>>,
    pub lookback: Rc<Coverage>,
    /// No lookback key is from an hour that began before this.
    pub oldest_lookback_hour: Option<i64>,
    pub backfills: Vec<Backfill>,
    /// The oldest first. No two have the same match key.
    pub fan_outs: Vec<FanOut>,
    pub last_delivery: i64,
    pub last_callback: i64,
    /// Callbacks before this one are in `callback_counts`. None of their row numbers is used again.
    pub first_uncounted_callback: i64,
    /// Never runs backwards, so rows are in order of time as well as of `seq`.
    pub clock: i64,
    /// The dates of the newest records that storage had.
    pub newest_when_loaded: Activity,
    /// No waiter expires before this.
    pub next_expiry: Option<i64>,
    pub next_due: DueTimes,
    /// The endpoints that notices are queued for, of which this one may be one.
    pub owed_notices: BTreeSet<ObjectName>,
    /// Rows that another release set aside may be left to put back.
    pub may_put_back: bool,
    /// The whole database goes once the open transaction has committed.
    pub is_to_be_freed: bool,
}

impl State {
    /// Whether this delivery has yet to be offered to some of its waiters.
    pub fn is_fanning_out(&self, delivery: i64) -> bool {
        self.fan_outs.iter().any(|it| it.delivery == delivery)
    }

    /// Whether this is a first partition whose config has yet to reach some other.
    pub fn is_spreading(&self) -> bool {
        let config = &self.parsed.config;
        config.kin.last_ever > 0
            && config.status != config::Status::Absent
            && self.counters.told.version < config.version
    }

    /// The row numbers of the newest waiter, delivery and callback.
    pub(super) fn last_rows(&self) -> [i64; 3] {
        [self.counters.last_waiter, self.last_delivery, self.last_callback]
    }

    pub(super) fn load(db: &Database) -> Result<Self> {
        db.live_keys.take();
        db.has_health.take();
        let is_blank = db.sql.migrate(MIGRATIONS)? == 0;
        let waiter = paging::last(db, Table::Waiters)?;
        let delivery = paging::last(db, Table::Deliveries)?;
        let callback = paging::last(db, Table::Callbacks)?;
        let checkpoint = Checkpoint::load(db, delivery.seq)?;
        let counters = checkpoint.counters(waiter.seq);
        let first_uncounted_callback = callback_counts::first_uncounted(db)?;
        Ok(Self {
            is_blank,
            parsed: ParsedConfig::new(config::load(db)?),
            counters,
            checkpoint,
            shapes: Rc::new(shapes::all(db)?),
            lookback: Rc::new(lookback_keys::load_coverage(db)?),
            oldest_lookback_hour: lookback_keys::oldest_hour(db)?,
            backfills: backfills::all(db)?,
            fan_outs: fan_outs::all(db)?,
            last_delivery: delivery.seq.max(counters.tallied_through),
            last_callback: callback
                .seq
                .max(first_uncounted_callback - 1)
                .max(counters.latency.through),
            first_uncounted_callback,
            clock: waiter.created_at.max(delivery.created_at).max(callback.created_at),
            newest_when_loaded: Activity {
                waiters: waiter.created_at,
                deliveries: delivery.created_at,
                callbacks: callback.created_at,
                changed: 0,
            },
            next_expiry: waiters::next_expiry(db)?,
            next_due: DueTimes::load(db)?,
            owed_notices: match counters.groups.last_notice {
                0 => BTreeSet::new(),
                _ => notices::peers(db)?,
            },
            may_put_back: counters.set_aside > 0,
            is_to_be_freed: false,
        })
    }

    /// Notes that the destination has a callback to send at this time.
    pub fn note_due(&mut self, destination: &str, at: i64) {
        self.next_due.note(destination, at);
    }
}
