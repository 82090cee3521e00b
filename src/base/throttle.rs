//! Bounds on how often things happen: requests, and log lines.

use std::collections::BTreeMap;

use serde_json::json;

use super::error::Error;
use super::limits::SECOND_MS;
use super::runtime::{Host, log};

/// An invocation may log 256 KB, so a fan-out cannot have a line for each callback.
const LOG_EVERY_MS: i64 = 10 * SECOND_MS;

/// A token bucket that holds one second's worth. It counts in thousandths of a request.
#[derive(Clone, Copy, Default)]
pub struct RateLimit {
    spent: i64,
    at: i64,
}

impl RateLimit {
    /// Takes one request's share, if it is there.
    pub fn admit(&mut self, per_second: i64, now: i64) -> bool {
        let elapsed_ms = (now - self.at).clamp(0, SECOND_MS);
        *self = Self { spent: (self.spent - elapsed_ms * per_second).max(0), at: now };
        let is_admitted = self.spent + SECOND_MS <= per_second * SECOND_MS;
        if is_admitted {
            self.spent += SECOND_MS;
        }
        is_admitted
    }

    /// Whether one request's share is there, without taking it.
    pub fn would_admit(mut self, per_second: i64, now: i64) -> bool {
        self.admit(per_second, now)
    }
}

/// For each kind of line: when it may next be written, and how many cases have gone unsaid.
#[derive(Default)]
pub struct LogThrottle(BTreeMap<&'static str, (i64, i64)>);

impl LogThrottle {
    /// The count to report, if it is time for a line.
    pub fn due(&mut self, event: &'static str, count: i64, now: i64) -> Option<i64> {
        let (next_at, unsaid) = self.0.entry(event).or_default();
        *unsaid += count;
        (now >= *next_at).then(|| {
            *next_at = now + LOG_EVERY_MS;
            std::mem::take(unsaid)
        })
    }

    /// Logs a failure, or counts it towards the next line of its kind.
    pub fn error(&mut self, host: &dyn Host, event: &'static str, error: &Error) {
        if let Some(count) = self.due(event, 1, host.now()) {
            log(host, "error", event, json!({ "count": count, "error": error.message }));
        }
    }
}
