//! The shape that every list has.

use serde::{Deserialize, Serialize};

/// One page of a list.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[cfg_attr(not(target_arch = "wasm32"), schemars(rename = "{T}Page"))]
pub struct Page<T> {
    /// The items on this page. A search may find few or none, and still have a `next`.
    pub data: Vec<T>,
    /// How to get the pages on either side.
    pub pagination: Pagination,
    /// How many items the whole list has: only on a first page, and only where they are counted
    /// already. Past 100 endpoints it can be a minute old.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<i64>,
}

/// The cursors of the neighbouring pages. Each is absent where the list ends.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct Pagination {
    /// Pass as `page[after]` for older items.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
    /// Pass as `page[before]` for newer items.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous: Option<String>,
}

impl Pagination {
    /// For work that only goes forwards.
    pub fn onwards(next: String) -> Self {
        Self { next: Some(next), previous: None }
    }
}
