//! Memory that no promise rests on. It outlives a rollback, and is lost in a crash.

use std::collections::{BTreeMap, VecDeque};

use super::lookback_keys::Key;
use super::searches::Search;
use crate::base::throttle::{LogThrottle, RateLimit};

#[derive(Default)]
pub struct Volatile {
    /// Waiters whose long polls should look again.
    pub settled: Vec<i64>,
    /// The one that has waited longest for the alarm comes first.
    pub searches: VecDeque<Search>,
    /// The last that was looked at for room.
    pub last_lookback_key: Key,
    pub ingest_rate: RateLimit,
    /// Spent only by requests that are past `ingest_rate` and resume a waiter.
    pub resume_rate: RateLimit,
    pub handshake_rate: RateLimit,
    pub logs: LogThrottle,
    pub refusals: Refusals,
    pub shedding: Shedding,
}

/// Refused requests that have yet to be written to `tallies`.
#[derive(Default)]
pub struct Refusals {
    /// By reason: how many, and when the last came.
    pub unsaved: BTreeMap<String, (i64, i64)>,
    pub save_at: i64,
}

#[derive(Default)]
pub struct Shedding {
    pub last_delivery: i64,
    pub resting_until: i64,
    /// The size at which storage said that it was full, on a plan that allows less than the setting.
    pub real_limit: Option<i64>,
}
