//! Which destinations have callbacks to send, and when: as many of the soonest as memory may hold.
//!
//! Storing this would cost every callback a row. So it is found by a scan of the outbox's index, a
//! slice of destinations at a time, which starts again when one that was dropped falls due.

use std::collections::{BTreeMap, BTreeSet};

use super::callbacks;
use super::database::Database;
use crate::base::error::Result;
use crate::base::time::earliest;

/// Destinations that one slice of the scan reads.
const SCAN_DESTINATIONS: usize = 100;
/// Destinations kept in memory.
const KEPT: usize = 4_000;

#[derive(Default)]
pub struct DueTimes {
    by_destination: BTreeMap<String, i64>,
    by_time: BTreeSet<(i64, String)>,
    /// The last destination that the scan under way has read, and the first of its next slice.
    scanned_through: Option<String>,
    /// The soonest time of those that were dropped since the scan began.
    rescan_at: Option<i64>,
}

impl DueTimes {
    /// Reads the first slice, which is nearly always all.
    pub fn load(db: &Database) -> Result<Self> {
        let mut times = Self::default();
        times.scan(db)?;
        Ok(times)
    }

    /// Each destination, after a time before which it has nothing to send. The soonest is first.
    pub fn iter(&self) -> impl Iterator<Item = (i64, &str)> {
        self.by_time.iter().map(|(at, destination)| (*at, destination.as_str()))
    }

    /// Whether the destination may have something to send by now.
    pub fn is_due(&self, destination: &str, now: i64) -> bool {
        self.by_destination.get(destination).is_some_and(|at| *at <= now)
    }

    /// Brings the destination's time forward to `at`, unless it is sooner already.
    pub fn note(&mut self, destination: &str, at: i64) {
        if self.by_destination.get(destination).is_none_or(|known| at < *known) {
            self.set(destination, Some(at));
        }
    }

    /// `None`: the destination is owed nothing.
    pub fn set(&mut self, destination: &str, at: Option<i64>) {
        if let Some((destination, known)) = self.by_destination.remove_entry(destination) {
            self.by_time.remove(&(known, destination));
        }
        if let Some(at) = at {
            self.by_destination.insert(destination.to_owned(), at);
            self.by_time.insert((at, destination.to_owned()));
        }
        if self.by_time.len() > KEPT
            && let Some((at, latest)) = self.by_time.pop_last()
        {
            self.by_destination.remove(&latest);
            self.rescan_at = earliest([self.rescan_at, Some(at)]);
        }
    }

    /// When to read another slice. Not while half of memory is work that could be done now, since
    /// what was read would be dropped.
    pub fn next_scan(&self, now: i64) -> Option<i64> {
        let at = if self.scanned_through.is_some() { now } else { self.rescan_at? };
        self.iter().nth(KEPT / 2).is_none_or(|(due, _)| due > now).then_some(at)
    }

    /// Reads the next slice, or starts again.
    pub fn scan(&mut self, db: &Database) -> Result<()> {
        let from = self.scanned_through.as_deref();
        let slice = callbacks::next_due_by_destination(db, from, SCAN_DESTINATIONS)?;
        if from.is_none() {
            self.rescan_at = None;
        }
        slice.iter().for_each(|(destination, at)| self.note(destination, *at));
        self.scanned_through = slice.into_iter().nth(SCAN_DESTINATIONS - 1).map(|(last, _)| last);
        Ok(())
    }
}
