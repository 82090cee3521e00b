//! The state of all endpoints at a glance.

use serde::{Deserialize, Serialize};

use super::endpoints::Endpoint;
use super::paging::Pagination;
use super::stats::Stats;

/// A page of endpoints with their counts and their health.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[cfg_attr(not(target_arch = "wasm32"), schemars(rename = "Overview"))]
pub struct Overview<Row = OverviewRow> {
    /// By declared id. A page can be short, or empty, and still have a `next`.
    pub data: Vec<Row>,
    /// How to get the next page.
    pub pagination: Pagination,
    /// Only on the first page. `filter[name]` and `filter[health]` do not narrow them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub totals: Option<Totals>,
}

/// One endpoint, as it is now.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct OverviewRow {
    /// What it is.
    pub endpoint: Endpoint,
    /// Its counts.
    pub stats: Stats,
    /// What needs an operator's attention. Empty if it is healthy.
    pub problems: Vec<Problem>,
}

/// Something about an endpoint that can cost a run its event.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Problem {
    /// It needs a secret and has none.
    NoSecret,
    /// It has refused requests, and accepted none since.
    Refusing,
    /// A callback has failed, or has been pending for five minutes.
    CallbacksFailing,
    /// It is nearly full of what cannot be dropped.
    Storage,
    /// An alert is firing.
    Alert,
}

/// Sums over many endpoints. Past 100 endpoints they can be a minute old.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    /// The endpoints that exist.
    pub endpoints: i64,
    /// Those that have a problem.
    pub in_trouble: i64,
    /// Waiters that are still waiting.
    pub live_waiters: i64,
    /// Callbacks that are still being tried, those of deleted endpoints among them.
    pub pending_callbacks: i64,
    /// Callbacks that were given up, those of deleted endpoints among them.
    pub failed_callbacks: i64,
    /// Endpoints that these figures leave out: they did not answer, or have yet to report after an
    /// upgrade. Each request reaches some hundreds more.
    pub uncounted: i64,
}
