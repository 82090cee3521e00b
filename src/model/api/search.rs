//! How the API shows what a search found, and what an erasure took.

use serde::Serialize;

use super::paging::Pagination;
use super::values::{Always, Date, DeliveryId};

/// A record that holds the text which was searched for.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct SearchHit {
    /// What kind of record it is.
    pub r#type: RecordType,
    /// The waiter's id, or the delivery's.
    pub id: String,
    /// The declared id of its endpoint, which may have been deleted.
    pub endpoint: String,
    /// The path that holds the text, such as `event.data.id`, `header.x-id`, `match.event.order`,
    /// `tags.0` or `context.email`. Of several, it is the closest to the text.
    pub at: String,
    /// What is at that path, cut to 200 characters around the text.
    pub excerpt: String,
    /// The record's status.
    pub status: &'static str,
    /// When the record was stored.
    pub created_at: Date,
}

/// The kinds of record that hold what users and providers send.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum RecordType {
    /// A wait, live or ended.
    Waiter,
    /// A verified event.
    Delivery,
}

/// One page of an erasure by content.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Erasure {
    /// The deliveries and waiters that this page erased, or in a dry run would have.
    pub erased: usize,
    /// Those that it left: live waiters, and records that a pending callback carries.
    pub still_needed: usize,
    /// Those that it left because they have `value` only inside a longer text, or in another case.
    /// A search for the value lists them.
    pub near_matches: usize,
    /// Has a `next` while more records are left to look at.
    pub pagination: Pagination,
}

/// What erasing one delivery would do.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ErasurePreview {
    /// How many would go: an original and all its replays hold one event, and go together.
    pub deliveries: usize,
    /// The original that would go too, if this is a replay.
    pub original: Option<DeliveryId>,
    /// Unless both are 0, the erasure needs `cancelCallbacks`.
    pub pending_callbacks: PendingCallbacks,
}

/// Those who have yet to accept a delivery, or a replay of it.
#[derive(Default, Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct PendingCallbacks {
    /// Calls to subscribers.
    pub subscribers: usize,
    /// Waiters that it resumed, whose runs have not been told.
    pub runs: i64,
}

/// Confirms that a delivery is gone for good, with its replays.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct ErasedDelivery {
    /// Always true: a failure is an error.
    pub erased: Always<true>,
    /// The id that it had.
    pub id: DeliveryId,
    /// It was a replay, and this is its original, which has gone too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original: Option<DeliveryId>,
}
