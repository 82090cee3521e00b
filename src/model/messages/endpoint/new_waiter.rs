//! A request for a waiter, and its answer.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::lookback::Lookback;
use crate::base::codec::RawJson;
use crate::base::sql::FAR;
use crate::event::Path;
use crate::model::api::Approval;
use crate::model::target::Target;

/// A waiter that is to be created.
#[derive(Clone, Serialize, Deserialize)]
pub struct NewWaiter {
    /// The text that each path must have. Empty for a waiter with its own URL.
    pub expected: BTreeMap<Path, String>,
    /// `match` as it was written, to show again.
    pub written_match: Option<RawJson>,
    /// What a delivery must also pass.
    pub filter: Option<String>,
    /// When it stops waiting.
    pub timeout: Timeout,
    /// What lists can find it by.
    pub tags: Vec<String>,
    /// The caller's own JSON, which its callbacks echo.
    pub context: Option<RawJson>,
    /// A second create with this key gets the first one's waiter.
    pub idempotency_key: Option<String>,
    /// When that key is forgotten.
    pub key_ttl: Option<Timeout>,
    /// Its first target. `None`: the endpoint's, if that has one.
    pub resume: Option<Target>,
    /// Which deliveries that have already come may resume it.
    #[serde(rename = "lookback_ms")]
    pub lookback: Option<Lookback>,
    /// The partition of the delivery that `after` names, unless that is the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_partition: Option<u8>,
    /// From the last [`Created::Searching`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub began_at: Option<i64>,
    /// Set if it is a stream.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream: Option<StreamEnd>,
    /// What its page asks, on an `approval` endpoint.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
}

/// Which event is a stream's last. This is also how it is stored.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StreamEnd {
    /// The first that passes this filter.
    pub until: Option<String>,
    /// Or else the one with this number.
    pub max_events: i64,
}

/// A deadline, which only the object's clock can make absolute.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Timeout {
    /// Milliseconds from the create.
    After(i64),
    /// A date.
    At(i64),
}

impl Timeout {
    /// The date that it comes to, for a create at `now`.
    pub fn deadline(self, now: i64) -> i64 {
        match self {
            Self::After(ms) => now.saturating_add(ms).min(FAR),
            Self::At(at) => at,
        }
    }
}

/// The answer to a create.
#[derive(Serialize, Deserialize)]
pub enum Created {
    /// The waiter, as the API shows it.
    Waiter(RawJson),
    /// The endpoint's share of the environment's limit is used up. Nothing was stored.
    #[serde(rename = "NeedsLease")]
    NeedsQuota {
        /// What the registry knows the endpoint by.
        declared_id: String,
        /// Its live waiters.
        live: i64,
    },
    /// Its lookback goes on in the background, and there is no waiter yet: ask again. A 0.1.0 edge
    /// cannot read this, and answers with a 503, so that its client does.
    Searching {
        /// When the create first came, which its window is measured from.
        began_at: i64,
    },
}
