//! What an endpoint stores, and the only code that knows its SQL.
//!
//! Start with [`Store::transact`], which gives an operation its [`Tx`]. Each table has a module,
//! with its row as a struct and its statements as functions. They decide nothing, and leave the
//! [`State`] in memory to their callers.

pub mod alerts;
pub mod backfills;
pub mod batches;
pub mod callback_counts;
pub mod callbacks;
mod checkpoint;
pub mod config;
pub mod counters;
mod database;
pub mod deferred;
pub mod deliveries;
pub mod delivery_links;
pub mod delivery_status;
mod documents;
pub mod due_times;
pub mod eviction;
pub mod fan_outs;
pub mod first_resumed;
pub mod groups;
pub mod health;
mod live_keys;
pub mod lookback_keys;
mod match_key;
pub mod memberships;
pub mod notices;
pub mod old_keys;
pub mod paging;
pub mod previews;
pub mod reporting;
mod schema;
pub mod searches;
pub mod set_aside;
pub mod shapes;
mod state;
pub mod stream_events;
pub mod tallies;
pub mod texts;
mod transaction;
pub mod view;
pub mod volatile;
pub mod waiters;

pub use self::database::{Table, unless_unreadable};
pub use self::state::State;
pub use self::transaction::{Store, Tx};
