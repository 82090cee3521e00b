//! What an approval's page is made from, and what its form brings back.

use serde::{Deserialize, Serialize};

use crate::model::api::Approval;

/// All that someone who has an approval's link may know of it.
#[derive(Serialize, Deserialize)]
pub struct ApprovalView {
    /// What it asks.
    pub approval: Approval,
    /// Whether it can still be answered, or how it ended.
    pub stage: Stage,
}

/// Where an approval stands.
#[derive(Serialize, Deserialize)]
pub enum Stage {
    /// It can be answered.
    Open {
        /// When its time runs out.
        until: i64,
    },
    /// Its endpoint is disabled, so it takes no answer for now.
    Paused,
    /// Someone answered it.
    Decided {
        /// `None` if the decision has been erased.
        choice: Option<String>,
        /// When they did.
        at: i64,
    },
    /// Nobody answered in time.
    TimedOut {
        /// When its time ran out.
        at: i64,
    },
    /// Its waiter was cancelled.
    Withdrawn {
        /// When it was.
        at: i64,
    },
}

/// What a visitor submitted, not yet checked against the approval.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Answer {
    /// `None` unless the form had exactly one.
    pub choice: Option<String>,
    /// `None` if it was blank.
    pub comment: Option<String>,
    /// From Cloudflare Access, and never from the request.
    pub email: Option<String>,
}

/// What became of an [`Answer`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Answered {
    /// It is the decision, made now or by an earlier copy.
    Stands,
    /// The approval had ended in another way.
    TooLate,
    /// The endpoint is disabled.
    Paused,
    /// It has none of the approval's choices.
    UnknownChoice,
    /// Its comment is past the limit.
    CommentTooLong,
}
