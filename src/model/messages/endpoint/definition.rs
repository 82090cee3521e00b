//! An endpoint as its owner declares it.

use serde::{Deserialize, Serialize};

use crate::base::codec::RawJson;
use crate::model::partition::Partitioning;
use crate::model::place::LocationHint;
use crate::model::target::Target;

/// All that a PUT says of an endpoint, but for its secret. Stored as it is here.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Definition {
    /// The provider's name or a custom scheme, as it was written.
    pub source: serde_json::Value,
    /// The owner's own JSON, which is copied into every delivery.
    pub metadata: Option<RawJson>,
    /// The owner's name for whom the endpoint serves.
    pub tenant_id: Option<String>,
    /// The owner's name for the endpoint in another system.
    pub external_ref: Option<String>,
    /// The target of waiters that are created without one.
    pub resume: Option<Target>,
    /// Those that get every delivery which passes their filter.
    pub subscribers: Vec<Subscriber>,
    /// How long a duplicate is known. `None`: as the source has it.
    pub dedupe_window_ms: Option<i64>,
    /// Fixed at creation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partition: Option<Partitioning>,
    /// Fixed at creation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location_hint: Option<LocationHint>,
}

/// A target that takes deliveries without waiting for any one of them.
#[derive(Clone, Serialize, Deserialize)]
pub struct Subscriber {
    /// Unique within its endpoint.
    pub id: String,
    /// The deliveries that it takes. `None`: all.
    pub filter: Option<String>,
    /// Where they go.
    pub target: Target,
}

/// An endpoint's definition as it is now. Its targets' URLs are still sealed.
#[derive(Serialize, Deserialize)]
pub struct StoredDefinition {
    /// The id that its owner chose.
    pub declared_id: String,
    /// Rises with every change.
    pub version: i64,
    /// What a `Put` would give to leave it as it is.
    pub definition: Definition,
}

/// The endpoint that a `Delete` removed.
#[derive(Serialize, Deserialize)]
pub struct Deletion {
    /// Its `wh_` id.
    pub id: String,
    /// What the registry lists it by.
    pub declared_id: String,
    /// It has more waiters to cancel. Its alarm does that, and so does each further `Delete`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unfinished: bool,
}

/// What a `ResealUnder` found.
#[derive(Serialize, Deserialize)]
pub struct Resealing {
    /// The endpoint has a secret to verify with.
    pub has_secrets: bool,
    /// False once it is deleted and its records have gone, when nobody need ask it again.
    #[serde(rename = "may_hold_urls")]
    pub may_have_records: bool,
}

impl Definition {
    /// Its `resume`, and then its subscribers' targets.
    pub fn targets_mut(&mut self) -> impl Iterator<Item = &mut Target> {
        self.resume.iter_mut().chain(self.subscribers.iter_mut().map(|it| &mut it.target))
    }

    /// The metadata as the API shows it: an object, even if none was given.
    pub fn metadata_or_empty(&self) -> serde_json::Result<RawJson> {
        self.metadata.clone().map_or_else(|| serde_json::from_str("{}"), Ok)
    }
}
