//! The endpoint role: one Durable Object for each endpoint, which holds its waiters, deliveries and
//! callbacks. Start with [`Actor`].
//!
//! Each part imports only from those above it:
//!
//! | Part | Job |
//! |---|---|
//! | `store` | The tables, all their SQL, and the transaction |
//! | `ids`, `sealing`, `latency`, `tally`, `whole_delivery` | What most operations need: ids, keys, counts, an event in memory |
//! | `scan` | Going through records by their content |
//! | `room` | Keeping storage bounded |
//! | `outbox` | Queueing, sending and retrying callbacks |
//! | `waiters` | Creating and ending waiters |
//! | `groups` | Waiters that wait for other waiters |
//! | `admin` | What an operator changes |
//! | `alerts` | Noticing what loses runs, and telling the operator |
//! | `deliveries` | Taking verified events, and matching them |
//! | `repairs` | Mending waits that missed their events |
//! | `inspect` | What the API shows |
//! | `object` | Messages, the alarm and long polls: the only part that awaits |
//!
//! An operation is a function of an open transaction, and does no I/O but SQL.

mod admin;
mod alerts;
mod deliveries;
mod groups;
mod ids;
mod inspect;
mod latency;
mod object;
mod outbox;
mod repairs;
mod room;
mod scan;
mod sealing;
mod store;
mod tally;
mod waiters;
mod whole_delivery;

pub use self::object::{Actor, EndpointRuntime, Outcomes};
