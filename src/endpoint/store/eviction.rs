//! What the evictor remembers between slices. It is part of the `counters` document.

use serde::{Deserialize, Serialize};

use crate::base::time::earliest;

/// A place in the history: the last ended waiter and the last delivery that a walk has passed.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Cursor {
    pub settled_at: i64,
    pub waiter: i64,
    pub delivery: i64,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Eviction {
    /// Every record up to here has been looked at once.
    pub front: Cursor,
    /// How many records were left behind the front, at most.
    pub held: i64,
    /// One of those may be due to go a retention after this time.
    pub released_since: Option<i64>,
    pub second_walk: Option<SecondWalk>,
    /// When the oldest row of `old_keys` expires.
    pub keys_expire_at: Option<i64>,
    /// The time of the latest record that has gone, by age or for room.
    pub dropped_through: Option<i64>,
}

/// A walk over the records behind the front, with what it has found so far.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct SecondWalk {
    pub cursor: Cursor,
    pub held: i64,
    pub released_since: Option<i64>,
}

/// What is known of the size that the plan allows.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct SizeTrial {
    /// The database has been this large.
    pub proven_bytes: i64,
    /// Trials of a larger size that have been begun since.
    pub failures: i64,
    /// Until this time, `proven_bytes` is taken to be the limit.
    pub refused_until: i64,
}

impl Eviction {
    /// Notes that a record which may be behind the front can go a retention after `since`.
    pub fn note_released(&mut self, since: i64) {
        self.released_since = earliest([self.released_since, Some(since)]);
        if let Some(walk) = &mut self.second_walk {
            walk.released_since = earliest([walk.released_since, Some(since)]);
        }
    }

    /// Whether age calls for a second walk.
    pub fn is_overdue(&self, now: i64, retention_ms: i64) -> bool {
        self.released_since.is_some_and(|since| since + retention_ms <= now)
    }

    pub fn note_key(&mut self, until: i64) {
        self.keys_expire_at.get_or_insert(until);
    }

    pub fn note_dropped(&mut self, time: i64) {
        self.dropped_through = self.dropped_through.max(Some(time));
    }
}
