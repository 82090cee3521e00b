//! What an endpoint hands to a sender, and the lines in which the sender reports.
//!
//! The two can be of different releases, so each job and each line is read alone: one that cannot
//! be read is retried, and the rest go on.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::connection::News;
use crate::base::codec;
use crate::model::ids::ObjectName;
use crate::model::target::Target;

/// The header of the message that an endpoint hands to a sender, which reads `J` as raw JSON.
#[derive(Serialize, Deserialize)]
pub struct SendBatch<J = Job> {
    /// How many of the sender's fetches the batch takes at once.
    pub slots: usize,
    /// How many the sender has: fewer than six for the last sender of a low concurrency setting.
    #[serde(rename = "lane_slots")]
    pub sender_slots: usize,
    /// In the order in which they start.
    pub jobs: Vec<J>,
    /// Set if the batch is for a relay's listeners.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relayed: Option<Relayed>,
    /// Set if it is for the tails, and has no jobs. It is refused if none of them wants it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub news: Option<News>,
}

impl SendBatch {
    /// A batch that only brings news.
    pub fn of_news(news: News) -> Self {
        Self { slots: 0, sender_slots: 0, jobs: Vec::new(), relayed: None, news: Some(news) }
    }
}

/// What a relay must know of a batch. One object does for it what many senders do for a URL.
#[derive(Serialize, Deserialize)]
pub struct Relayed {
    /// The relay's name.
    pub relay: String,
    /// Whom to tell when a listener connects, should there be none now. A probe does not wait.
    pub endpoint: Option<ObjectName>,
    /// What that endpoint knows the batch's destination as.
    pub destination: String,
    /// How many calls the relay may have out, for all endpoints together.
    pub all_slots: usize,
    /// What the batch may hold in memory at once.
    pub bytes: usize,
}

/// One attempt at one callback.
#[derive(Serialize, Deserialize)]
pub struct Job {
    /// The `webhook-id`.
    pub id: String,
    /// The callback's first waiter, which names a Workflows event unless the target does.
    pub waiter_id: Option<String>,
    /// Where the callback goes.
    pub target: Target,
    /// The body's pieces within the message. Jobs share the piece that holds their event.
    pub body: Vec<Range<usize>>,
}

/// What came of one job: one line of the stream that a sender answers with.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome<V = Verdict> {
    /// The job's index in its batch.
    pub job: usize,
    /// What the endpoint should do about it.
    pub verdict: V,
}

impl Outcome {
    /// The line that a sender writes.
    pub fn to_line(&self) -> Vec<u8> {
        let mut line = serde_json::to_vec(self).unwrap_or_default();
        line.push(b'\n');
        line
    }

    /// A line that names no job is dropped, and its job counts as lost when the stream ends.
    fn from_line(line: &[u8]) -> Option<Self> {
        let Outcome::<&RawValue> { job, verdict } = serde_json::from_slice(line).ok()?;
        let verdict = codec::parse(verdict.get().as_bytes());
        Some(Self { job, verdict: verdict.unwrap_or_else(|error| Verdict::retry(error.message)) })
    }
}

/// Puts a sender's lines together again from a stream's chunks, which can end anywhere.
#[derive(Default)]
pub struct OutcomeReader {
    unfinished: Vec<u8>,
}

impl OutcomeReader {
    /// The outcomes whose lines end in `chunk`.
    pub fn read(&mut self, chunk: &[u8]) -> Vec<Outcome> {
        self.unfinished.extend(chunk);
        let end = memchr::memrchr(b'\n', &self.unfinished).map_or(0, |newline| newline + 1);
        let lines = self.unfinished.drain(..end);
        lines
            .as_slice()
            .split_inclusive(|byte| *byte == b'\n')
            .filter_map(Outcome::from_line)
            .collect()
    }
}

/// What an attempt means for its callback.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    /// The target took it.
    Accepted,
    /// It failed in a way that may pass.
    Retry {
        /// Shown as the callback's last error.
        error: String,
        /// The least wait that the target asked for.
        not_before_ms: i64,
    },
    /// The engine knows no such run. It has finished, or is about to start.
    NoSuchRun {
        /// Shown as the callback's last error.
        error: String,
    },
    /// It failed in a way that no retry would change.
    Final {
        /// Shown as the callback's last error.
        error: String,
    },
    /// Never started, so it costs no attempt.
    Skipped,
    /// Never started, since its relay has no listener. The relay will say when one connects.
    Unheard {
        /// Orders this against those words, which can overtake it.
        ticket: i64,
    },
}

impl Verdict {
    /// A failure to be retried on the usual schedule.
    pub fn retry(error: impl Into<String>) -> Self {
        Self::Retry { error: error.into(), not_before_ms: 0 }
    }
}

/// The last error of an attempt whose connection failed, before or after its request was taken.
pub const CONNECTION_FAILED: &str = "The connection failed";
/// How the last error begins when an attempt has run out of time.
pub const NO_ANSWER: &str = "No answer";
/// How the last error begins when a callback that only wakes a run has found no run to wake.
pub const RUN_NOT_WAITING: &str = "The run has ended, or is not waiting yet";
