//! What an endpoint hands to a sender, and what the sender reports.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::model::target::Target;

/// The header of the frame that an endpoint hands to a sender.
#[derive(Serialize, Deserialize)]
pub struct SendBatch {
    /// How many of the sender's fetches the flight takes at once.
    pub slots: usize,
    /// How many the sender has: fewer than six on the last lane of a low concurrency setting.
    pub lane_slots: usize,
    pub jobs: Vec<Job>,
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    /// The `webhook-id`.
    pub id: String,
    pub waiter_id: Option<String>,
    pub target: Target,
    /// The body's pieces within the frame. Jobs share the piece that holds their event.
    pub body: Vec<Range<usize>>,
}

/// One line of the stream.
#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub job: usize,
    pub verdict: Verdict,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Accepted,
    Retry {
        error: String,
        not_before_ms: i64,
    },
    /// The engine knows no such run. It has finished, or is about to start.
    NoSuchRun {
        error: String,
    },
    Final {
        error: String,
    },
    /// Never started, so it costs no attempt.
    Skipped,
}

impl Verdict {
    pub fn retry(error: impl Into<String>) -> Self {
        Self::Retry { error: error.into(), not_before_ms: 0 }
    }
}
