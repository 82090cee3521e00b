//! What an endpoint that reports to the registry keeps track of: whether its summary is out of date,
//! and what it has written that the registry must hear of at once.

use serde::{Deserialize, Serialize};

use crate::base::limits::{MINUTE_MS, SECOND_MS};
use crate::model::messages::summary::Activity;

/// The least time from one report to the next, and so to a retry.
pub const REPORT_MS: i64 = MINUTE_MS;
/// A report waits this long after a change, to take in the callback that follows a delivery.
const SETTLE_MS: i64 = 5 * SECOND_MS;

/// Stored, so that a report is not lost with the object's memory. It changes twice a minute at most.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Reporting {
    /// When the latest summary was made.
    pub as_of: i64,
    /// When to send the next. `None` while the registry has one that is up to date.
    pub due_at: Option<i64>,
    /// The latest is on its way, and nothing has changed since.
    pub is_sent: bool,
}

impl Reporting {
    /// Has a report fall due, unless one is due already.
    pub(super) fn note_change(&mut self, now: i64) {
        if self.due_at.is_none() || self.is_sent {
            self.due_at = Some((self.as_of + REPORT_MS).max(now + SETTLE_MS));
            self.is_sent = false;
        }
    }
}

/// What has been written since the object started.
#[derive(Default)]
pub struct Written {
    pub activity: Activity,
    /// It has stored a record since a request was last answered.
    pub has_new_records: bool,
}

impl Written {
    /// Notes a change. `grew` says whether it added a waiter, a delivery and a callback.
    pub(super) fn note(&mut self, grew: [bool; 3], now: i64, reporting: &Reporting) {
        let [waiters, deliveries, callbacks] = grew.map(|has| if has { now } else { 0 });
        let change = Activity { waiters, deliveries, callbacks, changed: reporting.as_of + 1 };
        self.activity = self.activity.or_later(change);
        self.has_new_records |= grew.contains(&true);
    }

    /// Notes the records that were there at the start, whose announcement may have died in a crash.
    pub(super) fn note_stored(&mut self, newest: Activity) {
        self.activity = self.activity.or_later(newest);
    }
}
