//! The work that the alarm does, other than sending: one table row for each kind.

use crate::base::error::Result;
use crate::base::limits::FAILURE_PAUSE_MS;
use crate::base::runtime::Host;
use crate::endpoint::admin::{delete, upgrade};
use crate::endpoint::alerts;
use crate::endpoint::deliveries::fan_out;
use crate::endpoint::groups::{inbox, release};
use crate::endpoint::outbox::{self, subscribers};
use crate::endpoint::room::{evictor, free, lookback_keys, size_trial};
use crate::endpoint::store::{State, Store, Tx};
use crate::endpoint::tally;
use crate::endpoint::waiters::{end, lookback};

struct Task {
    /// When it next has something to do. One that waits for another task is not due, or the alarm
    /// would spin while that one rests after a failure.
    due: fn(&State, &Store) -> Option<i64>,
    /// Does a bounded share of that.
    slice: fn(&mut Tx) -> Result<()>,
}

const AT_ONCE: i64 = 0;

const TASKS: &[Task] = &[
    Task { due: |state, _| state.may_put_back.then_some(AT_ONCE), slice: upgrade::put_back },
    Task { due: |state, _| fan_out::due(state), slice: fan_out::take_over },
    Task { due: |state, _| end::due(state), slice: end::expire },
    Task { due: |state, _| inbox::has_own(state).then_some(AT_ONCE), slice: inbox::take_own },
    Task { due: |state, _| state.counters.groups.next_check, slice: release::slice },
    Task {
        due: |state, store| lookback::queue::is_due(state, &store.volatile).then_some(AT_ONCE),
        slice: lookback::queue::slice,
    },
    Task { due: |state, _| lookback_keys::next_expiry(state), slice: lookback_keys::expire },
    Task {
        due: |state, _| state.next_due.next_scan(state.clock),
        slice: outbox::find_destinations,
    },
    Task {
        due: |state, _| state.counters.unfollowed.map(|_| AT_ONCE),
        slice: subscribers::continue_following,
    },
    Task { due: |state, _| tally::is_behind(state).then_some(AT_ONCE), slice: tally::catch_up },
    Task {
        due: |state, _| tally::are_callbacks_behind(state).then_some(AT_ONCE),
        slice: tally::count_callbacks,
    },
    Task {
        due: |state, _| delete::can_continue(state).then_some(AT_ONCE),
        slice: delete::continue_deleting,
    },
    Task {
        due: |state, store| upgrade::next_backfill(state, &store.settings).map(|_| AT_ONCE),
        slice: upgrade::backfill,
    },
    Task { due: evictor::due, slice: evictor::slice },
    Task { due: size_trial::due, slice: size_trial::slice },
    Task {
        due: |_, store| tally::refusals_due(&store.volatile.refusals),
        slice: tally::save_refusals,
    },
    Task { due: |_, store| alerts::due(&store.volatile), slice: alerts::check },
    Task { due: free::due, slice: free::slice },
];

#[derive(Default)]
pub struct Background {
    /// For each of the [`TASKS`], when its rest after a failure ends.
    paused_until: [i64; TASKS.len()],
}

impl Background {
    /// One slice of each task. Each commits alone, so that one that keeps failing holds up no other.
    pub fn run(&mut self, store: &mut Store, host: &dyn Host) {
        alerts::note_alarm(store, host);
        for (task, paused_until) in TASKS.iter().zip(&mut self.paused_until) {
            if host.now() >= *paused_until
                && let Err(error) = task.run_if_due(store, host)
            {
                store.volatile.logs.error(host, "alarm_error", &error);
                *paused_until = host.now() + FAILURE_PAUSE_MS;
            }
        }
    }

    pub fn next_wake(&self, store: &Store) -> Option<i64> {
        let state = store.cached_state()?;
        let tasks = TASKS.iter().zip(self.paused_until);
        tasks
            .filter_map(|(task, paused_until)| Some((task.due)(state, store)?.max(paused_until)))
            .min()
    }
}

impl Task {
    fn run_if_due(&self, store: &mut Store, host: &dyn Host) -> Result<()> {
        store.load(host)?;
        let is_due = |state: &State| {
            (self.due)(state, store).is_some_and(|at| at <= state.clock.max(host.now()))
        };
        if store.cached_state().is_some_and(is_due) {
            store.transact(host, self.slice)
        } else {
            Ok(())
        }
    }
}
