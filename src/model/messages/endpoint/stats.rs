//! An endpoint's counts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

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
