//! The commit protocol: one operation is one synchronous transaction, and what is in memory
//! survives it only if storage surely agrees.

use std::rc::Rc;

use serde_json::{Value, json};

use super::alerts::Alerts;
use super::config::{self, Config, ParsedConfig};
use super::counters::Counters;
use super::database::{Database, Table};
use super::state::State;
use super::view::View;
use super::volatile::Volatile;
use super::{paging, schema, set_aside};
use crate::base::error::{Code, Result};
use crate::base::limits::FULL_PERCENT;
use crate::base::runtime::{Host, log};
use crate::base::sql::Sql;
use crate::model::settings::Settings;

/// One endpoint's database, and all that is remembered of it.
pub struct Store {
    db: Database,
    pub settings: Rc<Settings>,
    state: Option<State>,
    /// The latest transaction found no tables, so there is no background work to look for.
    is_blank: bool,
    pub volatile: Volatile,
}

/// An open transaction: what every operation is given.
pub struct Tx<'a> {
    pub db: &'a Database,
    pub settings: &'a Settings,
    pub host: &'a dyn Host,
    /// One time for the whole transaction, never earlier than the one before.
    pub now: i64,
    pub state: &'a mut State,
    pub volatile: &'a mut Volatile,
    /// What its caller may see: everything, unless it is a key that is held to less.
    pub view: View,
}

/// How things stood as a transaction's work began.
struct Before {
    counters: Counters,
    last_rows: [i64; 3],
    writes: usize,
}

impl Before {
    fn of(db: &Database, state: &State) -> Self {
        Self { counters: state.counters, last_rows: state.last_rows(), writes: db.sql.writes() }
    }
}

impl Store {
    pub fn new(sql: Box<dyn Sql>, settings: Rc<Settings>) -> Self {
        let (db, volatile) = (Database::new(sql), Volatile::default());
        Self { db, settings, state: None, is_blank: false, volatile }
    }

    /// Runs `work` as one transaction, which commits if it succeeds. After a failure the state is
    /// read again unless nothing was touched: a commit that reports failure may have persisted.
    pub fn transact<T>(
        &mut self,
        host: &dyn Host,
        work: impl FnOnce(&mut Tx) -> Result<T>,
    ) -> Result<T> {
        let Self { db, settings, state: slot, is_blank, volatile } = self;
        volatile.transactions += 1;
        let mut counters_before = None;
        let run = || {
            let state = match slot {
                Some(state) => state,
                None => slot.insert(State::load(db)?),
            };
            counters_before = Some(state.counters);
            if volatile.alerts.is_none() && settings.alerts_go_to().is_some() {
                volatile.alerts = Some(Alerts::load(db)?);
            }
            state.clock = state.clock.max(host.now());
            let before = Before::of(db, state);
            let (now, view) = (state.clock, View::default());
            let mut tx = Tx { db, settings, host, now, state, volatile, view };
            let result = work(&mut tx);
            let set_aside = tx.set_aside_unreadable(result.is_ok());
            *is_blank = tx.state.is_blank;
            let value = set_aside.and(result)?;
            tx.note_change(&before);
            state.checkpoint.save_if_needed(db, &mut state.counters, state.last_delivery)?;
            Ok((value, state.is_blank))
        };
        // Asking about an endpoint that was never created leaves nothing stored.
        let result = db.sql.transaction(run, |(_, is_blank)| !is_blank).map(|(value, _)| value);

        let failure = result.as_ref().err().map(|error| error.code);
        let is_untouched =
            !db.sql.wrote() && counters_before == slot.as_ref().map(|it| it.counters);
        if *is_blank || failure.is_some_and(|code| code == Code::Unavailable || !is_untouched) {
            *slot = None;
        }
        if result.is_ok() && db.sql.wrote() {
            volatile.note_written();
        }
        let could_not_migrate = failure == Some(Code::StorageFull) && counters_before.is_none();
        if could_not_migrate {
            db.sql.transaction(|| schema::make_room_to_migrate(db), |()| true)?;
        }
        if slot.take_if(|state| state.is_to_be_freed).is_some() && result.is_ok() {
            db.sql.delete_all()?;
            (*is_blank, *volatile) = (true, Volatile::default());
        }
        // Past the limit that is known already, it was we who refused, and there is nothing to learn.
        if failure == Some(Code::StorageFull) && self.is_past(FULL_PERCENT) == Ok(false) {
            self.volatile.room.real_limit = Some(self.db.used_bytes());
        }
        result
    }

    /// The state as the last transaction left it, if that is known.
    pub fn cached_state(&self) -> Option<&State> {
        self.state.as_ref()
    }

    /// Reads the state if it is not known, and there is one to read.
    pub fn load(&mut self, host: &dyn Host) -> Result<()> {
        if self.state.is_some() || self.is_blank {
            return Ok(());
        }
        self.transact(host, |_| Ok(()))
    }

    /// Whether more than this share of the storage limit is in use.
    pub fn is_past(&self, percent: i64) -> Result<bool> {
        let limit = storage_limit(&self.settings, self.state.as_ref(), &self.volatile)?;
        Ok(self.is_larger_than(limit * percent / 100))
    }

    pub fn is_larger_than(&self, bytes: i64) -> bool {
        self.db.is_larger_than(bytes)
    }
}

/// The setting, or less if the plan has been found to allow less.
fn storage_limit(settings: &Settings, state: Option<&State>, volatile: &Volatile) -> Result<i64> {
    let tried = state.and_then(|state| {
        let trial = state.counters.size_trial;
        (trial.refused_until > state.clock).then_some(trial.proven_bytes)
    });
    let found = [tried, volatile.room.real_limit].into_iter().flatten();
    Ok(found.fold(*settings.storage_bytes.get()?, i64::min))
}

impl Tx<'_> {
    pub fn config(&self) -> &Config {
        &self.state.parsed.config
    }

    /// For when the config must be read while the transaction changes.
    pub fn parsed_config(&self) -> Rc<ParsedConfig> {
        Rc::clone(&self.state.parsed)
    }

    /// Saves a change that outdates the verifier which the edge has cached.
    pub fn save_config(&mut self, config: Config) -> Result<()> {
        self.save_config_keeping_version(Config { version: config.version + 1, ..config })
    }

    pub fn save_config_keeping_version(&mut self, config: Config) -> Result<()> {
        config::save(self.db, &config)?;
        self.state.parsed = ParsedConfig::new(config);
        self.state.is_blank = false;
        Ok(())
    }

    pub fn storage_limit(&self) -> Result<i64> {
        storage_limit(self.settings, Some(self.state), self.volatile)
    }

    /// Whether more than this share of the storage limit is in use.
    pub fn is_past(&self, percent: i64) -> Result<bool> {
        Ok(self.db.is_larger_than(self.storage_limit()? * percent / 100))
    }

    /// The `seq` of the table's oldest row, if it has any.
    pub fn first_row(&self, table: Table) -> Result<Option<i64>> {
        let first = match table {
            Table::Waiters => "SELECT min(seq) FROM waiters",
            Table::Deliveries => "SELECT min(seq) FROM deliveries",
            Table::Callbacks => "SELECT min(seq) FROM callbacks",
        };
        self.db.sql.value(first, &[])
    }

    /// A `seq` that parts the table's rows created before `time` from the rest.
    pub fn first_since(&self, table: Table, time: i64) -> Result<i64> {
        let last = match table {
            Table::Waiters => self.state.counters.last_waiter,
            Table::Deliveries => self.state.last_delivery,
            Table::Callbacks => self.state.last_callback,
        };
        paging::first_since(self.db, table, last, time)
    }

    /// Logs `count` cases of something, now or in a later line. `fields` describes the latest.
    pub fn warn(&mut self, event: &'static str, count: i64, mut fields: Value) {
        let count = self.volatile.logs.due(event, count, self.now);
        if let (Some(count), Some(object)) = (count, fields.as_object_mut()) {
            object.insert("endpoint".into(), json!(self.config().name()));
            object.insert("count".into(), json!(count));
            log(self.host, "warn", event, fields);
        }
    }

    /// If the endpoint reports, and the transaction changed anything other than in order to report,
    /// the registry has yet to hear of that.
    fn note_change(&mut self, before: &Before) {
        let (counters, last_rows) = (self.state.counters, self.state.last_rows());
        let Some(reporting) = &mut self.state.counters.reporting else { return };
        let has_changed = self.db.sql.writes() > before.writes || counters != before.counters;
        if has_changed && counters.reporting == before.counters.reporting {
            let grew = std::array::from_fn(|kind| last_rows.get(kind) > before.last_rows.get(kind));
            reporting.note_change(self.now);
            self.volatile.written.note(grew, self.now, reporting);
            self.volatile.written.note_stored(self.state.newest_when_loaded);
        }
    }

    /// A transaction that is to be rolled back can only report them.
    fn set_aside_unreadable(&mut self, will_commit: bool) -> Result<()> {
        for (table, seq) in self.db.unreadable.take() {
            self.warn("unreadable_records", 1, json!({ "table": table.as_str(), "row": seq }));
            if will_commit {
                let moved = set_aside::add(self.db, table, seq)?;
                self.state.counters.set_aside += moved.rows;
                self.state.counters.waiting -= moved.live_waiters;
            }
        }
        Ok(())
    }
}
