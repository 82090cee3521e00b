//! The `counters` document: every running figure in one row, so that an operation pays for one
//! write at most. [`checkpoint`](super::checkpoint) says when it is saved.

use serde::{Deserialize, Serialize};

use super::database::Database;
use super::documents;
use super::eviction::{Eviction, SizeTrial};
use super::reporting::Reporting;
use crate::base::error::Result;
use crate::base::limits::LATENCY_BOUNDS_MS;
use crate::base::time::earliest;
use crate::model::api::EndedWaiters;
use crate::model::messages::registry::Grant;
use crate::model::status::WaiterStatus;

const NAME: &str = "counters";

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Counters {
    /// Waiters that are not settled, even if their time is up. A group is not one of them.
    pub waiting: i64,
    pub last_waiter: i64,
    /// The newest delivery when these were last saved.
    pub(super) saved_after_delivery: i64,
    pub grant: Grant,
    /// Deliveries up to here are counted in `tallies`. No row number up to here is used again.
    pub tallied_through: i64,
    /// No delivery before this one has content.
    pub first_kept: i64,
    /// When the latest delivery that retention took had arrived. Lookback cannot see that far.
    pub dropped_through: Option<i64>,
    /// The same, of those that were dropped early for room.
    pub evicted_through: Option<i64>,
    /// The time of the oldest record that the evictor has yet to look at.
    pub unswept_since: Option<i64>,
    pub eviction: Eviction,
    pub size_trial: SizeTrial,
    /// About how many lookback keys have outlived their delivery. It errs on the high side.
    pub stranded_keys: i64,
    /// The callbacks, from the first row number to before the second, that may have yet to follow
    /// a change of the subscribers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfollowed: Option<(i64, i64)>,
    /// The last delivery that 0.1.0 stored, and when. Dedupe keys up to there leave out the query.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_before_queries: Option<(i64, i64)>,
    /// Rows in `set_aside`.
    pub set_aside: i64,
    pub groups: GroupCounters,
    pub ended: EndedWaiters,
    pub latency: Latency,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusing: Option<Refusing>,
    /// `None` until it is enlisted, as no endpoint of a small deployment is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reporting: Option<Reporting>,
    /// Somebody was tailing it when it last heard.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_tailed: bool,
    /// In a first partition: what all the others are known to have heard.
    #[serde(skip_serializing_if = "Told::is_nothing")]
    pub told: Told,
    /// In another: the first is refusing requests, and wants to hear of the next that is accepted.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_acceptance_awaited: bool,
}

/// What a first partition has told another. Both only ever rise.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Told {
    /// Of its config.
    pub version: i64,
    /// When the latest run of refusals began.
    pub refusing_since: i64,
}

impl Told {
    fn is_nothing(&self) -> bool {
        *self == Self::default()
    }
}

impl Counters {
    /// Called for every record that joins the history, with the time that gives it its place there.
    pub fn note_history(&mut self, time: i64) {
        if time <= self.eviction.front.settled_at {
            // It may sort behind the evictor's front, which has come as far as that moment.
            self.eviction.held += 1;
            self.eviction.note_released(time);
        }
        self.unswept_since = earliest([self.unswept_since, Some(time)]);
    }

    /// So many waiters, of which none is a group, have ended in this way.
    pub fn note_ended(&mut self, status: WaiterStatus, count: i64) {
        self.waiting -= count;
        match status {
            WaiterStatus::Resumed => self.ended.resumed += count,
            WaiterStatus::TimedOut => self.ended.timed_out += count,
            WaiterStatus::Cancelled => self.ended.cancelled += count,
            WaiterStatus::Waiting => {}
        }
    }
}

/// How long accepted callbacks took.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Latency {
    /// Callbacks up to here are counted, or will be as they are accepted. No row number up to here
    /// is used again.
    pub through: i64,
    /// One for each bound, and one for those past the last. None includes another.
    pub counts: [i64; LATENCY_BOUNDS_MS.len() + 1],
    pub sum_ms: i64,
}

/// Requests have been refused, and no delivery accepted since.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Refusing {
    pub since: i64,
    /// The secret or the source has been changed since the last of them.
    pub is_mended: bool,
}

/// These spare an endpoint that has nothing to do with groups every statement about them.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct GroupCounters {
    /// Rows in `groups`.
    pub stored: i64,
    /// No group is due to be checked before this.
    pub next_check: Option<i64>,
    pub last_notice: i64,
    pub has_had_members: bool,
}

pub(super) fn load(db: &Database) -> Result<Counters> {
    documents::load(db, NAME)
}

pub(super) fn save(db: &Database, counters: &Counters) -> Result<()> {
    documents::save(db, NAME, counters)
}
