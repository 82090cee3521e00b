//! How the API shows a waiter, from its creation to its result.

use serde::Serialize;
use serde_json::value::RawValue;

use super::approvals::Approval;
use super::callbacks::Callback;
use super::endpoints::EndpointRef;
use super::groups::{GroupResult, GroupSummary, Member};
use super::results::{Output, WaiterError};
use super::streams::StreamSummary;
use super::values::{Always, Date, DeliveryId, EndpointId, WaiterId};
use crate::model::status::WaiterStatus;

/// A waiter that has just been created, or found again by its idempotency key.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CreatedWaiter {
    /// The id to read it, wait on it and cancel it by.
    pub id: WaiterId,
    /// The waiter's own URL, when it has no match. An approval's is the link to give a person.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// When it times out. For a group, when the last of its members does.
    pub expires_at: Date,
    /// The idempotency key was known, and this is its waiter.
    pub is_cached: bool,
    /// One that is cached, or that looked back, may have ended already.
    pub status: WaiterStatus,
    /// Present if the start of its lookback's window had been dropped for room. Every delivery
    /// from this time on was searched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub searched_since: Option<Date>,
}

/// A waiter in a list.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct WaiterSummary {
    /// The id to read it, wait on it and cancel it by.
    pub id: WaiterId,
    /// Whether it still waits, or how it ended.
    pub status: WaiterStatus,
    /// The endpoint whose deliveries it waits for. For a group, its first member's.
    pub endpoint: EndpointRef,
    /// As given at create, or null.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "Option<super::schema::Match>"))]
    pub r#match: Option<Box<RawValue>>,
    /// As given at create, or null.
    pub filter: Option<String>,
    /// Present if it is a stream.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream: Option<StreamSummary>,
    /// What the page at its `url` asks, on an `approval` endpoint.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
    /// `webhook:<declared id>`, then the waiter's own.
    pub tags: Vec<String>,
    /// The waiter's own URL, when it has no match.
    pub url: Option<String>,
    /// When it began to wait.
    pub created_at: Date,
    /// When it times out, unless it has ended by then. For a group, when its last member does.
    pub expires_at: Date,
    /// When it ended.
    pub settled_at: Option<Date>,
    /// The delivery that resumed it.
    pub delivery_id: Option<DeliveryId>,
    /// One for each of its targets.
    pub callbacks: Vec<Callback>,
    /// Present if it is a group.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<GroupSummary>,
}

/// A waiter with its context and its result.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Waiter<'a> {
    /// All that a list shows of it.
    #[serde(flatten)]
    pub summary: WaiterSummary,
    /// As given at create, or null.
    pub context: Option<Box<RawValue>>,
    /// Null while it waits.
    pub result: Option<AnyResult<'a>>,
    /// Present if it is a group: its members, in the order in which they were given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub members: Option<Vec<Member>>,
    /// Present while it is a member of any groups: up to 100 of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member_of: Option<Vec<WaiterId>>,
}

/// How a waiter of either kind ended.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema), schemars(inline))]
#[serde(untagged)]
pub enum AnyResult<'a> {
    /// Any result but that of a group which resumed.
    Plain(WaitResult<'a>),
    /// It is a group, and it resumed.
    Group(GroupResult),
}

/// How a waiter ended.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum WaitResult<'a> {
    /// A delivery resumed it.
    Resumed {
        /// There is an `output`.
        ok: Always<true>,
        /// The delivery.
        output: Output<'a>,
    },
    /// A delivery resumed it, and has since been erased.
    Erased {
        /// There is an `output`.
        ok: Always<true>,
        /// The delivery was erased: `event` is null and `headers` is empty.
        event_erased: Always<true>,
        /// What is left of the delivery.
        output: ErasedOutput,
    },
    /// It timed out or was cancelled.
    Failed {
        /// There is an `error`.
        ok: Always<false>,
        /// Which of the two.
        error: WaiterError,
    },
}

impl WaitResult<'_> {
    /// The result of a waiter whose delivery is no longer stored.
    pub fn erased(delivery_id: DeliveryId, EndpointRef { id, declared_id }: EndpointRef) -> Self {
        let endpoint = ErasedEndpoint { declared_id, id, metadata: Empty {} };
        let output = ErasedOutput { delivery_id, endpoint, event: (), headers: Empty {} };
        Self::Erased { ok: Always, event_erased: Always, output }
    }
}

/// An output with nothing but its ids.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ErasedOutput {
    delivery_id: DeliveryId,
    endpoint: ErasedEndpoint,
    event: (),
    headers: Empty,
}

#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "camelCase")]
struct ErasedEndpoint {
    declared_id: String,
    id: EndpointId,
    metadata: Empty,
}

#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema), schemars(inline))]
#[serde(deny_unknown_fields)]
struct Empty {}

/// Whether a cancel came in time.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Cancellation {
    /// The waiter is cancelled, by this request or an earlier one.
    Cancelled {
        /// No delivery can resume it now.
        cancelled: Always<true>,
    },
    /// The waiter had already resumed or timed out.
    TooLate {
        /// Nothing changed.
        cancelled: Always<false>,
        /// The delivery that resumed it. Absent when it timed out, or is a group.
        #[serde(skip_serializing_if = "Option::is_none")]
        delivery_id: Option<DeliveryId>,
        /// Why not.
        #[cfg_attr(not(target_arch = "wasm32"), schemars(extend("const" = "too_late")))]
        reason: &'static str,
    },
}

impl Cancellation {
    /// The answer for a waiter that is cancelled.
    pub const CANCELLED: Self = Self::Cancelled { cancelled: Always };

    /// The answer for a waiter that `delivery_id` resumed or, with none, that timed out.
    pub fn too_late(delivery_id: Option<DeliveryId>) -> Self {
        Self::TooLate { cancelled: Always, delivery_id, reason: "too_late" }
    }
}
