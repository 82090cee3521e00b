//! What the edge asks of an endpoint's object, and the answers that it reads itself.
//!
//! The edge has already validated each command. During a deploy a new edge can reach an old object
//! and the reverse, so a field added here needs a default, and none may change its meaning.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::base::http::Headers;
use crate::event::Path;
use crate::model::ids::{ObjectName, RowRef};
use crate::model::messages::registry::Grant;
use crate::model::target::Target;

pub type RawJson = Box<RawValue>;

#[derive(Serialize, Deserialize)]
pub struct Message {
    /// Set when the caller named the endpoint by its `wh_` id, which a re-creation outdates.
    pub id_nonce: Option<Vec<u8>>,
    /// The caller named no endpoint and is asking them all, so a deleted one is no error.
    pub across_all: bool,
    /// From the registry, once the object has asked to be listed. Otherwise 0.
    pub ticket: i64,
    /// For the URLs in the answer.
    pub origin: String,
    pub command: Command,
}

#[derive(Serialize, Deserialize)]
pub enum Command {
    Put {
        declared_id: String,
        definition: Box<Definition>,
        secret: Option<String>,
    },
    Describe,
    SetActive(bool),
    Delete,
    /// Answers whether the registry may forget the entry that has this ticket.
    Retire {
        ticket: i64,
    },
    /// With no `secret`, the object makes one and returns it.
    SetSecret {
        secret: Option<String>,
        overlap_ms: i64,
    },
    ConfirmSecret,
    Reseal,
    /// `refused` counts, by reason, the requests that failed against verifier `version`.
    Verifier {
        version: i64,
        refused: BTreeMap<String, i64>,
    },
    Source,
    Ingest(Ingest),
    Create {
        waiter: Box<NewWaiter>,
        grant: Option<Grant>,
    },
    Release {
        epoch: i64,
    },
    Waiter {
        waiter: RowRef,
        hold_ms: i64,
    },
    Attach {
        waiter: RowRef,
        target: Box<Target>,
    },
    Cancel(RowRef),
    Explain(RowRef),
    RedeliverWaiter(RowRef),
    EraseWaiter(RowRef),
    Delivery(RowRef),
    Replay {
        delivery: RowRef,
        subscriber: Option<String>,
    },
    EraseDelivery(RowRef),
    Waiters {
        statuses: Vec<String>,
        tags: Vec<String>,
        window: Window,
    },
    Deliveries {
        statuses: Vec<String>,
        period: Range<i64>,
        window: Window,
    },
    Callbacks {
        filter: CallbackFilter,
        window: Window,
    },
    Redeliver(CallbackFilter),
    Stats,
}

impl Command {
    /// Whether a second copy does no harm when the first arrived and only its answer was lost.
    pub fn is_repeatable(&self) -> bool {
        match self {
            Self::Create { waiter, .. } => waiter.idempotency_key.is_some(),
            Self::SetSecret { secret, .. } => secret.is_some(),
            Self::ConfirmSecret | Self::Replay { .. } => false,
            _ => true,
        }
    }
}

/// All that a PUT says of an endpoint, but for its secret. Stored as it is here.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Definition {
    pub source: serde_json::Value,
    pub metadata: Option<RawJson>,
    pub tenant_id: Option<String>,
    pub external_ref: Option<String>,
    pub resume: Option<Target>,
    pub subscribers: Vec<Subscriber>,
    pub dedupe_window_ms: Option<i64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Subscriber {
    pub id: String,
    pub filter: Option<String>,
    pub target: Target,
}

#[derive(Serialize, Deserialize)]
pub struct Deletion {
    pub id: String,
    pub declared_id: String,
}

/// What the edge needs in order to verify. Any change to it changes `version`.
#[derive(Serialize, Deserialize)]
pub struct VerifierState {
    pub version: i64,
    /// `None`: there is no such endpoint, or it is disabled.
    pub active: Option<ActiveVerifier>,
}

#[derive(Serialize, Deserialize)]
pub struct ActiveVerifier {
    pub source: serde_json::Value,
    pub secrets: Vec<String>,
    pub url_nonce: Vec<u8>,
    /// Earlier waiters belong to a deleted endpoint of the same name.
    pub first_waiter: i64,
}

#[derive(Serialize, Deserialize)]
pub struct Ingest {
    pub url: RowRef,
    pub verifier_version: i64,
    pub content: Content,
}

#[derive(Serialize, Deserialize)]
pub enum Content {
    Events { headers: Headers, body_hash: String, events: Vec<IncomingEvent> },
    Handshake,
    OfferedSecret(String),
}

#[derive(Serialize, Deserialize)]
pub struct IncomingEvent {
    pub json: Range<usize>,
    pub external_id: Option<String>,
    pub dedupe_key: String,
    pub dedupe_window_ms: i64,
}

#[derive(Serialize, Deserialize)]
pub enum Ingested {
    Accepted {
        delivery_id: Option<String>,
    },
    /// The verifier that passed the request has since changed. Nothing was stored.
    Stale,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct NewWaiter {
    /// The text that each path must have. Empty for a waiter with its own URL.
    pub expected: BTreeMap<Path, String>,
    /// `match` as it was written, to show again.
    pub written_match: Option<RawJson>,
    pub filter: Option<String>,
    pub timeout: Timeout,
    pub tags: Vec<String>,
    pub context: Option<RawJson>,
    pub idempotency_key: Option<String>,
    pub key_ttl: Option<Timeout>,
    pub resume: Option<Target>,
    pub lookback_ms: Option<i64>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Timeout {
    After(i64),
    At(i64),
}

impl Timeout {
    pub fn deadline(self, now: i64) -> i64 {
        match self {
            Self::After(ms) => now.saturating_add(ms).min(crate::base::sql::FAR),
            Self::At(at) => at,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Created {
    Waiter(RawJson),
    /// The endpoint's share of the environment's limit is used up. Nothing was stored.
    #[serde(rename = "NeedsLease")]
    NeedsQuota {
        declared_id: String,
        live: i64,
    },
}

/// Empty lists let everything through.
#[derive(Clone, Serialize, Deserialize)]
pub struct CallbackFilter {
    pub statuses: Vec<String>,
    pub destinations: Vec<String>,
}

/// A place in the one order that all lists share, whichever endpoints they span.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub created_at: i64,
    pub object: ObjectName,
    pub seq: i64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Start {
    Newest,
    OlderThan(Position),
    NewerThan(Position),
}

/// The `count` items that are nearest to `start`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Window {
    pub start: Start,
    pub count: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Listed {
    pub position: Position,
    pub item: RawJson,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    pub declared_id: String,
    pub live_waiters: i64,
    pub callbacks: CallbackStats,
    pub storage: StorageStats,
    pub totals: Counts,
    pub hours: Vec<HourCounts>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CallbackStats {
    pub pending: i64,
    pub failed: i64,
    pub oldest_pending_at: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StorageStats {
    pub used_bytes: i64,
    pub limit_bytes: i64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Counts {
    pub routed: i64,
    pub unmatched: i64,
    pub filtered: i64,
    pub duplicate: i64,
    pub refused: BTreeMap<String, i64>,
}

#[derive(Serialize, Deserialize)]
pub struct HourCounts {
    pub hour: String,
    #[serde(flatten)]
    pub counts: Counts,
}
