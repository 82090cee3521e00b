//! What the repairs that change many waiters answer.

use serde::{Deserialize, Serialize};

use super::paging::Pagination;
use super::values::Date;

/// What one request of a rematch did or, in a dry run, would do. Add up the pages.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Rematched {
    /// Live waiters that were mended, and offered the stored deliveries.
    pub waiters: usize,
    /// Those of them that a stored delivery resumed.
    pub resumed: usize,
    /// Waiters that were left as they are, because their match would have had one path twice.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped: Option<usize>,
    /// Present if deliveries that it should have looked at had been dropped. Every delivery from
    /// this time on was searched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub searched_since: Option<Date>,
    /// Present while more is left to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pagination: Option<Pagination>,
}

/// What one request of a cancel by tag did or, in a dry run, would do. Add up the pages.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct CancelledWaiters {
    /// Live waiters that were cancelled.
    pub cancelled: usize,
    /// Present while more is left to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pagination: Option<Pagination>,
}
