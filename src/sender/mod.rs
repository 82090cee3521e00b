//! Sender objects do the fetching, so that an endpoint's six fetches are never spent on a
//! destination that hangs. A sender stores nothing and calls nobody back: it takes a batch of
//! callbacks, or refuses it, and streams each one's outcome. Start at [`Sender::accept`].

mod batch;
mod call;
mod engines;
mod runtime;
mod signing;
mod verdict;

pub use self::batch::{AcceptedBatch, Sender};
pub use self::runtime::{Answer, Call, SenderRuntime};
