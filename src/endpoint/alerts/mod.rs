//! Noticing each failure that loses runs, and telling `ALERT_URL` when it begins and ends.
//!
//! Nothing polls. An operation that meets a sign of trouble only asks, in memory, for the alarm to
//! check that kind. Start with `watch`, which says when a check runs and what comes of it. Each
//! kind has a file with its condition and its words, and `outbox::alerts` does the sending.

mod callbacks;
mod finding;
mod missed;
mod partitions;
mod refusals;
mod storage;
mod stuck_waiters;
mod waiter_limit;
mod watch;

pub use self::partitions::hear;
pub use self::stuck_waiters::note_unclaimed;
pub use self::watch::{check, due, firing, note_alarm, note_refusal};
