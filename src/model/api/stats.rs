//! An endpoint's counts, for the dashboard and for metrics.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::values::Date;

/// What an endpoint holds, and what it has received.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    /// The id that you chose for the endpoint.
    pub declared_id: String,
    /// How many waiters are still waiting.
    pub live_waiters: i64,
    /// The callbacks that no target has accepted.
    pub callbacks: CallbackStats,
    /// How full it is.
    pub storage: StorageStats,
    /// How far back the history is whole: no later delivery or wait has gone, but by erasure.
    #[serde(default)]
    pub retained_since: Option<Date>,
    /// Stored records that this release could not read, and has set aside until another is deployed.
    #[serde(default)]
    pub set_aside: i64,
    /// Since the endpoint was created.
    pub totals: Counts,
    /// The last 24, oldest first.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(length(equal = 24)))]
    pub hours: Vec<HourCounts>,
}

/// The callbacks of an endpoint that no target has accepted.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CallbackStats {
    /// Those that are still being tried.
    pub pending: i64,
    /// Those that were given up, which can be redelivered.
    pub failed: i64,
    /// Those that were called off, and are still stored.
    #[serde(default)]
    pub cancelled: i64,
    /// When the oldest pending one was queued, leaving out those whose run is not there to wake.
    pub oldest_pending_at: Option<Date>,
}

/// How full an endpoint's storage is.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct StorageStats {
    /// What its database takes up.
    pub used_bytes: i64,
    /// What it may take up.
    pub limit_bytes: i64,
}

/// What came to an endpoint, by what became of it.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct Counts {
    /// Deliveries that a waiter or a subscriber took.
    pub routed: i64,
    /// Deliveries that nothing took, though waiters were live.
    pub unmatched: i64,
    /// Deliveries that no subscriber took, while no waiter was live.
    pub filtered: i64,
    /// Repeats of an earlier delivery.
    pub duplicate: i64,
    /// Refused requests, by reason.
    pub refused: BTreeMap<String, i64>,
}

/// The counts of one hour.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct HourCounts {
    /// When the hour began.
    pub hour: Date,
    /// What came during it.
    #[serde(flatten)]
    pub counts: Counts,
}
