//! Sender objects do the fetching, so that an endpoint's six fetches are never spent on a
//! destination that hangs. A sender takes a batch of callbacks, or refuses it, and streams each
//! one's outcome. Start at [`Sender::accept`].
//!
//! A relay's sender holds its listeners' WebSockets, and has them make the calls. It keeps no
//! callback either: only the names of the endpoints that found nobody listening. One more
//! object holds the sockets of those who tail deliveries.

mod batch;
mod call;
mod connections;
mod engines;
mod nudges;
mod object;
mod relay;
mod runtime;
mod signing;
mod step_functions;
mod tails;
mod verdict;
mod waiting;

pub use self::batch::AcceptedBatch;
pub use self::object::Sender;
pub use self::runtime::{Answer, Call, HeldSocket, SenderRuntime};
