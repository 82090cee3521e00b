//! How a provider retries, and the two limits that follow from it. A signed time is taken for as
//! long as a retry may still carry it. A duplicate is known for as long as a retry may come, and
//! for as long as a copy verifies.

use crate::base::limits::{DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS};
use crate::source::verify::Source;

/// How long a retry may carry its first time, where the provider does not say. Few retry for longer.
const ASSUMED_SPAN_MS: i64 = 3 * DAY_MS;

/// What a provider does when an attempt fails.
#[derive(Clone, Copy)]
pub struct Retries {
    /// From the first attempt to the last. `None`: not known.
    pub span_ms: Option<i64>,
    /// Each attempt is known to be signed with its own time: the provider's docs, source or
    /// standard say so, or its own library refuses an older time.
    pub signed_afresh: bool,
}

/// It makes one attempt.
pub const ONCE: Retries = resigned(0);
/// Nothing is known of its retries.
pub const UNKNOWN: Retries = Retries { span_ms: None, signed_afresh: false };
/// It signs each attempt afresh, and does not say for how long it retries.
pub const RESIGNED: Retries = Retries { span_ms: None, signed_afresh: true };
/// Svix sends for it.
pub const BY_SVIX: Retries = resigned(28 * HOUR_MS / SECOND_MS);

/// It retries for so many seconds, and a retry may carry the first attempt's time.
pub const fn retried(seconds: i64) -> Retries {
    Retries { span_ms: Some(seconds * SECOND_MS), signed_afresh: false }
}

/// It retries for so many seconds, and signs each attempt afresh.
pub const fn resigned(seconds: i64) -> Retries {
    Retries { signed_afresh: true, ..retried(seconds) }
}

impl Retries {
    /// Widens the source's tolerance and duplicate window to cover these retries.
    pub(super) fn cover(self, source: &mut Source) {
        // An assumed span widens the window only by way of a tolerance, as it can drop a real event.
        source.identity.least_window_ms = self.span_ms.map_or(0, with_margin);
        let oldest_ms = with_margin(self.span_ms.unwrap_or(ASSUMED_SPAN_MS));
        source.set_tolerance(
            |own_ms| if self.signed_afresh { own_ms } else { own_ms.max(oldest_ms) },
        );
    }
}

/// A schedule is nominal: queues and jitter make the last attempt late.
fn with_margin(span_ms: i64) -> i64 {
    span_ms + if span_ms < 30 * MINUTE_MS { 5 * MINUTE_MS } else { HOUR_MS }
}
