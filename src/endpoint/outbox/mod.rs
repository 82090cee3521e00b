//! The outbox: a callback is queued in the transaction that causes it, and sent afterwards.
//!
//! To send, the endpoint leases what is due, and only once that is committed hands it to a sender.
//! If either dies, the lease runs out and the callback is due again. An outcome counts only under
//! the lease that it was sent with.
//!
//! Whatever makes a callback due sets its `due_at`, which also ends any wait for its destination,
//! and calls `State::note_due`.

pub mod alerts;
mod batch;
mod body;
pub mod cancel;
mod capacity;
mod dispatch;
mod first_attempts;
pub mod news;
pub mod notices;
mod outage;
mod outcome;
pub mod queue;
pub mod redeliver;
mod retry;
pub mod subscribers;
pub mod unheard;

pub use self::batch::EVENT_ERASED;
pub use self::body::callback_type;
pub use self::capacity::BatchId;
pub use self::dispatch::{Dispatcher, find_destinations};
pub use self::outage::next_attempt;
