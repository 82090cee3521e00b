//! An endpoint's counts, for the dashboard and for metrics.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::alerts::AlertKind;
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
    /// When the oldest of them was created.
    #[serde(default)]
    pub oldest_waiter_at: Option<Date>,
    /// The waiters that have ended, leaving out groups.
    #[serde(default)]
    pub ended_waiters: EndedWaiters,
    /// The callbacks that no target has accepted.
    pub callbacks: CallbackStats,
    /// How long deliveries took to reach their targets.
    #[serde(default)]
    pub callback_latency: Histogram,
    /// Set while it has refused requests and accepted no delivery since. A new secret or source
    /// clears it too.
    #[serde(default)]
    pub refusing_since: Option<Date>,
    /// Each reason for which it has refused requests, the latest first.
    #[serde(default)]
    pub refusals: Vec<RefusalStats>,
    /// The alerts that are firing. Empty if `ALERT_URL` is not set.
    #[serde(default)]
    pub alerts: Vec<AlertKind>,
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

/// How many waiters have ended in each way.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct EndedWaiters {
    /// Those that got their event.
    pub resumed: i64,
    /// Those whose time ran out.
    pub timed_out: i64,
    /// Those that were cancelled.
    pub cancelled: i64,
}

/// The times from a delivery's being given to a waiter or subscriber until its callback was accepted.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Histogram {
    /// The shortest bound first. Each includes those before it.
    pub buckets: Vec<Bucket>,
    /// How many callbacks were timed, however long they took.
    pub count: i64,
    /// All of their times together.
    pub sum_ms: i64,
}

/// How many callbacks were accepted within some time.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Bucket {
    /// The bound.
    pub within_ms: i64,
    /// How many took no longer.
    pub count: i64,
}

/// The requests that an endpoint has refused for one reason.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RefusalStats {
    /// As the sender was told it, such as `signature_mismatch`.
    pub reason: String,
    /// Since the endpoint was created.
    pub count: i64,
    /// When the latest was refused.
    pub last_at: Date,
    /// The cause, and how to mend it.
    pub advice: String,
    /// It is among the reasons for which the endpoint is refusing now.
    pub is_current: bool,
}

/// The callbacks of an endpoint that no target has accepted.
#[derive(Default, Serialize, Deserialize)]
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
#[derive(Default, Serialize, Deserialize)]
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
