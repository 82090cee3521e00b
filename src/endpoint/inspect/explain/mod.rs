//! "Why is my run still waiting?" Each cause that is named has been seen in storage.
//!
//! `search` goes through the stored deliveries for the waiter's own values, `compare` says how each
//! that has them fits, and `misses` makes causes and cures of the nearest. `causes` adds the rest.
//! On a partitioned endpoint the edge then has each other partition search, by way of `partitions`.

mod causes;
mod compare;
mod groups;
mod misses;
mod partitions;
mod search;
mod streams;

pub use self::causes::{explain, refusal_causes};
pub use self::partitions::search_for_stranger;
