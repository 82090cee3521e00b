//! What the edge asks of an endpoint's object, and the answers that it reads itself.
//!
//! The edge has already validated each command. During a deploy a new edge can reach an old object
//! and the reverse, so a field added here needs a default, and none may change its meaning.

mod approval;
mod bulk;
mod command;
mod content;
mod definition;
mod groups;
mod ingest;
mod listing;
mod lookback;
mod new_waiter;
mod partitions;
mod repairs;
pub mod shared;

pub use self::approval::{Answer, Answered, ApprovalView, Stage};
pub use self::bulk::{CallbackSelection, Changed};
pub use self::command::{Command, Message};
pub use self::content::{ErasureCounts, ErasureSlice, Selector, Sought};
pub use self::definition::{Definition, Deletion, Resealing, StoredDefinition, Subscriber};
pub use self::groups::{
    CreatedGroup, MemberState, MemberStates, NewGroup, News, Notice, Receipt, Seat,
};
pub use self::ingest::{ActiveVerifier, Content, IncomingEvent, Ingest, Ingested, VerifierState};
pub use self::listing::{CallbackFilter, Listed, Position, Start, Window};
pub use self::lookback::{Lookback, Pick, Reach};
pub use self::new_waiter::{Created, NewWaiter, StreamEnd, Timeout};
pub use self::partitions::{
    Coverage, Elsewhere, Follow, Followed, Inquiry, PartitionAlert, Replica, Stranger,
};
pub use self::repairs::{ExplainPlace, Offer, Rematch, RematchPlace, Resolution, Since, Sliced};
pub use crate::base::codec::RawJson;
