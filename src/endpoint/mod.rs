//! One endpoint's state machine. It does no I/O but SQL, and never awaits.
//!
//! One operation is one transaction, which also writes the outbox. Each has a file, as methods of
//! [`Tx`]. [`Actor`] is the thin asynchronous shell that arms the alarm and calls the senders.

mod actor;
mod commands;
mod configure;
mod create;
mod deliveries;
mod delivery_view;
mod dispatch;
mod erase;
mod explain;
mod ingest;
mod lanes;
mod letter;
mod listing;
mod lookback;
mod matching;
mod outbox;
mod retention;
mod retry;
mod route;
mod runtime;
mod schema;
mod secrets;
mod settle;
mod shapes;
mod state;
mod stats;
mod throttle;
mod waiters;
mod watchers;

use std::rc::Rc;

pub use actor::Actor;
pub use runtime::{EndpointRuntime, Outcomes};

use crate::base::error::{Code, Result};
use crate::base::limits::SECOND_MS;
use crate::base::runtime::Host;
use crate::base::sql::{Db, Sql};
use crate::model::ids::Kind;
use crate::model::settings::Settings;
use crate::model::status::{CallbackStatus, WaiterStatus};
use state::{Config, Setup, State, Status, earliest, save_document};

/// How long background work rests after it fails. The alarm stays armed throughout.
const FAILURE_PAUSE_MS: i64 = 5 * SECOND_MS;

struct Endpoint {
    db: Db,
    settings: Rc<Settings>,
    state: Option<State>,
    /// The latest transaction found no tables, so there is no background work to look for.
    is_blank: bool,
    scratch: Scratch,
}

/// Memory that no promise rests on. It outlives a rollback and is lost in a crash.
#[derive(Default)]
struct Scratch {
    /// Waiters whose long polls should look again.
    settled: Vec<i64>,
    lanes: lanes::Lanes,
    /// Ended, but still leased in storage.
    unrecorded: Vec<dispatch::Attempt>,
    ingest_rate: throttle::RateLimit,
    handshake_rate: throttle::RateLimit,
    logs: throttle::LogThrottle,
    refusals: stats::Refusals,
    shedding: retention::Shedding,
    timers_paused_until: i64,
    sending_paused_until: i64,
}

/// An open transaction.
struct Tx<'a> {
    db: &'a Db,
    settings: &'a Settings,
    host: &'a dyn Host,
    now: i64,
    state: &'a mut State,
    scratch: &'a mut Scratch,
}

impl Endpoint {
    fn new(sql: Box<dyn Sql>, settings: Rc<Settings>) -> Self {
        Self {
            db: Db::new(sql),
            settings,
            state: None,
            is_blank: false,
            scratch: Scratch::default(),
        }
    }

    /// Runs `work` as one transaction. State in memory survives only if storage surely agrees with
    /// it: a commit that reports failure may have persisted.
    fn transact<T>(
        &mut self,
        host: &dyn Host,
        work: impl FnOnce(&mut Tx) -> Result<T>,
    ) -> Result<T> {
        let Self { db, settings, state: slot, is_blank, scratch } = self;
        let mut counters_before = None;
        let run = || {
            let state = match slot {
                Some(state) => state,
                None => slot.insert(State::load(db)?),
            };
            counters_before = Some(state.counters);
            state.clock = state.clock.max(host.now());
            let result = work(&mut Tx { db, settings, host, now: state.clock, state, scratch });
            *is_blank = state.is_blank;
            if result.is_ok() && counters_before != Some(state.counters) {
                save_document(db, "counters", &state.counters)?;
            }
            Ok((result?, state.is_blank))
        };
        // Asking about an endpoint that was never created leaves nothing stored.
        let result = db.transaction(run, |(_, is_blank)| !is_blank).map(|(value, _)| value);

        let failure = result.as_ref().err().map(|error| error.code);
        let is_untouched = !db.wrote() && counters_before == slot.as_ref().map(|it| it.counters);
        if *is_blank || failure.is_some_and(|code| code == Code::Unavailable || !is_untouched) {
            *slot = None;
        }
        if failure == Some(Code::StorageFull) {
            scratch.shedding.learn_limit(db, settings);
        }
        result
    }

    /// One slice of each kind of timed work. Each commits alone, so that one that keeps failing
    /// holds up no other.
    fn on_alarm(&mut self, host: &dyn Host) {
        if host.now() < self.scratch.timers_paused_until {
            return;
        }
        let steps: [fn(&mut Tx) -> Result<()>; 3] =
            [|tx| tx.expire(), |tx| tx.continue_deleting(), |tx| tx.sweep()];
        for step in steps {
            if let Err(error) = self.transact(host, step) {
                self.scratch.logs.error(host, "alarm_error", &error);
                self.scratch.timers_paused_until = host.now() + FAILURE_PAUSE_MS;
            }
        }
    }

    /// The one place that decides when to wake. `None`: an idle endpoint costs nothing.
    fn next_alarm(&mut self, host: &dyn Host, send_from: i64) -> Option<i64> {
        if self.state.is_none() && !self.is_blank && self.transact(host, |_| Ok(())).is_err() {
            return Some(host.now() + FAILURE_PAUSE_MS);
        }
        let state = self.state.as_ref()?;
        let deleting = (state.setup.config.status == Status::Deleting).then_some(0);
        let timers = earliest([state.next_expiry, deleting, state.next_sweep(&self.settings)]);
        let sending = self.scratch.lanes.next_wake(&state.next_due, self.concurrency(), host.now());
        earliest([
            timers.map(|at| at.max(self.scratch.timers_paused_until)),
            sending.map(|at| at.max(self.scratch.sending_paused_until).max(send_from)),
        ])
    }

    /// A bad setting must not strand callbacks, so it leaves one lane.
    fn concurrency(&self) -> usize {
        let setting = self.settings.callback_concurrency.get().ok();
        setting
            .and_then(|it| usize::try_from(*it).ok())
            .unwrap_or(crate::base::limits::FETCHES_IN_FLIGHT)
    }
}

impl Tx<'_> {
    fn config(&self) -> &Config {
        &self.state.setup.config
    }

    /// For when the setup must be read while the transaction changes.
    fn setup(&self) -> Rc<Setup> {
        Rc::clone(&self.state.setup)
    }

    /// Outdates the verifier that the edge has cached.
    fn save_config(&mut self, config: Config) -> Result<()> {
        self.store_config(Config { version: config.version + 1, ..config })
    }

    fn store_config(&mut self, config: Config) -> Result<()> {
        save_document(self.db, "config", &config)?;
        self.state.setup = Setup::new(config);
        self.state.is_blank = false;
        Ok(())
    }

    fn id(&self, kind: Kind, seq: i64, nonce: &[u8]) -> Result<String> {
        Ok(self.settings.id_key.get()?.mint(kind, self.state.setup.object, seq, nonce))
    }

    fn endpoint_id(&self) -> Result<String> {
        self.id(Kind::Endpoint, 0, &self.config().id_nonce)
    }

    fn ingest_url(&self, origin: &str, seq: i64, nonce: &[u8]) -> Result<String> {
        Ok(format!("{origin}{}{}", crate::model::ids::INGEST_PATH, self.id(Kind::Url, seq, nonce)?))
    }

    /// A key for an index, which means nothing to a later endpoint of the same name.
    fn scoped_key(&self, scope: i64, key: &[u8]) -> Vec<u8> {
        let hash =
            crate::base::digest::sha256(&[&self.config().id_nonce, &scope.to_le_bytes(), key]);
        hash.into_iter().take(16).collect()
    }
}
