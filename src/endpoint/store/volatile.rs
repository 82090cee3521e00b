//! Memory that no promise rests on. It outlives a rollback, and is lost in a crash.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use super::alerts::Alerts;
use super::callbacks::Callback;
use super::lookback_keys::Key;
use super::previews::Preview;
use super::reporting::Written;
use super::searches::Search;
use crate::base::throttle::{LogThrottle, RateLimit};
use crate::model::api::AlertKind;

#[derive(Default)]
pub struct Volatile {
    /// Waiters whose long polls should look again.
    pub settled: Vec<i64>,
    /// The oldest comes first.
    pub first_attempts: Vec<FirstAttempt>,
    /// The one that has waited longest for the alarm comes first.
    pub searches: VecDeque<Search>,
    /// The one that was last worked on comes first.
    pub previews: VecDeque<Preview>,
    /// How many live waiters have been given another match key. Each outdates what a request that
    /// is between slices remembers of a key's waiters.
    pub renamed_waiters: u64,
    /// By destination, the ticket with which its relay last said that somebody is listening.
    pub listening: BTreeMap<String, i64>,
    pub tails: Tails,
    pub key_pass: KeyPass,
    pub ingest_rate: RateLimit,
    /// Spent only by requests that are past `ingest_rate` and resume a waiter.
    pub resume_rate: RateLimit,
    pub handshake_rate: RateLimit,
    pub logs: LogThrottle,
    pub refusals: Refusals,
    pub room: Room,
    /// `None` unless `ALERT_URL` is set.
    pub alerts: Option<Alerts>,
    /// No waiter before this one is live.
    pub first_live_waiter: i64,
    pub written: Written,
    /// How many transactions have been begun, which is the number of the open one.
    pub transactions: u64,
    /// The number of the latest that committed a change, other than the evictor's own.
    last_writer: u64,
    last_evicting: u64,
}

/// A callback that was stored already leased, and has yet to be handed over.
pub struct FirstAttempt {
    pub callback: Callback,
    /// The part of its body that its delivery gives, if it has one.
    pub closing: Option<Rc<[u8]>>,
}

/// What those who tail the endpoint have asked for, and been told.
#[derive(Default)]
pub struct Tails {
    /// How often it has been asked to report. An answer that nobody cares is void if one overtook it.
    pub requests: u64,
    /// The latest delivery that they have been told of.
    pub told_through: Option<i64>,
    /// It is new or may have changed hands, so it may have a tail that has never asked it.
    pub must_ask: bool,
}

/// Refused requests that have yet to be written to `tallies`.
#[derive(Default)]
pub struct Refusals {
    /// By reason: how many, and when the last came.
    pub unsaved: BTreeMap<String, (i64, i64)>,
    /// They are saved by this time, however many more come.
    pub save_by: i64,
    /// When the first came of those that no accepted delivery, or change of secret, has followed.
    pub since: Option<i64>,
}

/// A pass through lookback's keys, for room.
#[derive(Default)]
pub struct KeyPass {
    /// The last that it looked at. `None` between passes.
    pub last: Option<Key>,
    /// How many may have lost their delivery since it began.
    pub stranded_since: i64,
}

/// How the evictor is faring.
#[derive(Default)]
pub struct Room {
    pub is_short: bool,
    /// The latest slice freed some room, and there is more history to look at.
    pub is_freeing: bool,
    /// Set while room is short and the front has nothing left to take.
    pub stuck: Option<Stuck>,
    /// A transaction's number.
    pub second_walk_began_in: u64,
    pub second_walk_rests_until: i64,
    /// Counted while the endpoint is full, to cut that rest short.
    pub ended_callbacks: i64,
    pub is_trial_counted: bool,
    /// The size at which storage said that it was full, if that was below the limit as we knew it.
    pub real_limit: Option<i64>,
}

#[derive(Clone, Copy)]
pub struct Stuck {
    pub at: i64,
    pub transaction: u64,
}

impl Volatile {
    /// Something has happened that may call for this kind of alert by that time.
    pub fn check_alert_at(&mut self, kind: AlertKind, at: i64) {
        if let Some(alerts) = &mut self.alerts {
            alerts.check_at(kind, at);
        }
    }

    /// Marks the open transaction as the evictor's, which gives the evictor no reason to look again.
    pub fn note_evicting(&mut self) {
        self.last_evicting = self.transactions;
    }

    pub(super) fn note_written(&mut self) {
        if self.transactions != self.last_evicting {
            self.last_writer = self.transactions;
        }
    }

    pub fn has_written_since(&self, transaction: u64) -> bool {
        self.last_writer > transaction
    }
}
