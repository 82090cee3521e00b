//! The retry schedule.

use std::ops::Range;

use crate::base::limits::{HOUR_MS, MINUTE_MS, RETRY_WINDOW_MS, SECOND_MS};
use crate::endpoint::store::callbacks::{Callback, Round};
use crate::model::engine::Engine;
use crate::model::messages::sender::Verdict;

/// The wait after each failure. After these it is an hour.
const DELAYS_MS: [i64; 7] = [
    SECOND_MS,
    2 * SECOND_MS,
    5 * SECOND_MS,
    15 * SECOND_MS,
    MINUTE_MS,
    5 * MINUTE_MS,
    30 * MINUTE_MS,
];
/// Long enough for a run that was named before it started, short of three days for one that ended.
const NO_SUCH_RUN_WINDOW_MS: i64 = 5 * MINUTE_MS;
/// Inngest says the same of a run that has yet to reach its wait, as one in a queue has. So
/// does a Vercel Workflow's webhook, of any failure behind it.
const UNSURE_RUN_WINDOW_MS: i64 = HOUR_MS;

/// When to try again after `verdict`. `None`: give up.
pub fn next_attempt(callback: &Callback, verdict: &Verdict, now: i64, random: u8) -> Option<i64> {
    let round = &callback.round;
    let (window_ms, not_before_ms) = match verdict {
        Verdict::Retry { not_before_ms, .. } => (RETRY_WINDOW_MS, *not_before_ms),
        // A token is made with its task, and a task that has ended never waits again.
        Verdict::NoSuchRun { .. } if callback.spec.target.takes_one_call() => return None,
        Verdict::NoSuchRun { error } if round.last_error.as_ref() == Some(error) => {
            let is_unsure = matches!(callback.spec.target.engine(), Engine::Inngest | Engine::Http);
            (if is_unsure { UNSURE_RUN_WINDOW_MS } else { NO_SUCH_RUN_WINDOW_MS }, 0)
        }
        // An engine that is coming back from an outage can say so once by mistake.
        Verdict::NoSuchRun { .. } => (RETRY_WINDOW_MS, 0),
        Verdict::Accepted | Verdict::Final { .. } | Verdict::Skipped | Verdict::Unheard { .. } => {
            return None;
        }
    };
    within(now..round.started_at + window_ms, round.failures, not_before_ms, random)
}

/// When to try again what has failed so many times before, if any of its time is `left`.
pub fn within(left: Range<i64>, failures: usize, not_before_ms: i64, random: u8) -> Option<i64> {
    let delay = DELAYS_MS.get(failures).copied().unwrap_or(HOUR_MS);
    // A tenth either way, so that a fan-out that failed together does not return together.
    let jittered = delay * 9 / 10 + delay * i64::from(random) / (5 * 255);
    (!left.is_empty()).then(|| left.start + jittered.max(not_before_ms.min(left.end - left.start)))
}

/// When a callback that is held has its last attempt. An hourly one's comes up to an hour past the
/// window, and this one's at the end of that hour, so that an outage of just three days loses none.
pub fn last_held_attempt(round: &Round) -> i64 {
    round.started_at + RETRY_WINDOW_MS + HOUR_MS
}
