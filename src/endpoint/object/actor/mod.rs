//! The asynchronous shell around an endpoint's operations.
//!
//! Start at `entry`. Every event ends in `advance`, which starts the calls of `peers` and `senders`,
//! and the end of each call is an event in its turn.

mod advance;
mod entry;
mod ingest;
mod parts;
mod peers;
mod polls;
mod senders;
mod shared;

pub use self::parts::Actor;
