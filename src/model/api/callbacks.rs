//! What a callback says, and how the API shows one.
//!
//! Every attempt of a callback has the same bytes, even across a deploy, so the fields of
//! [`CallbackBody`] and its parts keep their order.

use serde::Serialize;
use serde_json::value::RawValue;

use super::endpoints::EndpointRef;
use super::groups::GroupOutput;
use super::paging::Pagination;
use super::results::{Output, WaiterError};
use super::values::{Always, Date, DeliveryId, WaiterId};
use crate::model::status::{CallbackStatus, WaiterStatus};

/// What a callback POSTs to its target.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[cfg_attr(not(target_arch = "wasm32"), schemars(transform = super::schema::split_by_recipient))]
#[serde(rename_all = "camelCase")]
pub struct CallbackBody<'a> {
    /// What happened.
    pub r#type: CallbackType,
    /// Whom it is for.
    #[serde(flatten)]
    pub recipient: CallbackRecipient,
    /// True with an `output`, and false with an `error`.
    pub ok: bool,
    /// `output` has no event: read it from the waiter or the delivery.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event_omitted: Option<Always<true>>,
    /// Why the waiter ended without an event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<WaiterError>,
    /// The delivery that caused it, or a group's members.
    // Last, so that a fan-out can write it once and append it to each recipient's opening.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<CallbackOutput<'a>>,
}

/// What a callback carries.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema), schemars(inline))]
#[serde(untagged)]
pub enum CallbackOutput<'a> {
    /// For a subscriber, or a waiter that is no group.
    Delivery(Output<'a>),
    /// For a group.
    Group(GroupOutput),
}

/// What a callback reports.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub enum CallbackType {
    /// A stream took a delivery, and waits for more.
    #[serde(rename = "waiter.event")]
    Event,
    /// A delivery matched the waiter, or was a stream's last.
    #[serde(rename = "waiter.resumed")]
    Resumed,
    /// The waiter's time ran out.
    #[serde(rename = "waiter.timed_out")]
    TimedOut,
    /// The waiter was cancelled, or its endpoint deleted.
    #[serde(rename = "waiter.cancelled")]
    Cancelled,
    /// A delivery passed the subscriber's filter.
    #[serde(rename = "delivery")]
    Delivery,
}

impl CallbackType {
    /// The type that reports a waiter's status. Only a stream reports while it still waits.
    pub fn of(status: WaiterStatus) -> Self {
        match status {
            WaiterStatus::Waiting => Self::Event,
            WaiterStatus::Resumed => Self::Resumed,
            WaiterStatus::TimedOut => Self::TimedOut,
            WaiterStatus::Cancelled => Self::Cancelled,
        }
    }
}

/// Whom a callback is for.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum CallbackRecipient {
    /// For one waiter.
    Waiter(CallbackWaiter),
    /// For a named engine with `batch = true`.
    Batch {
        /// Waiters that ended together, for one reason.
        #[cfg_attr(not(target_arch = "wasm32"), schemars(length(min = 1, max = crate::base::limits::BATCH_WAITERS)))]
        waiters: Vec<CallbackWaiter>,
    },
    /// For a subscriber.
    Subscriber {
        /// The id that you chose for it.
        subscriber_id: String,
    },
}

/// A waiter, as a callback names it.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "camelCase")]
pub struct CallbackWaiter {
    /// The id that its create answered.
    pub waiter_id: WaiterId,
    /// `webhook:<declared id>`, then the waiter's own.
    pub tags: Vec<String>,
    /// The waiter's context, or null.
    pub context: Option<Box<RawValue>>,
    /// For a stream, the place of `output` among its events, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub n: Option<i64>,
    /// For a stream that has ended, how many events it took.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event_count: Option<i64>,
}

/// One message to one target, and how its attempts have gone.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Callback {
    /// Its `webhook-id` header. Like `type` and `createdAt`, null while its waiter still waits.
    pub id: Option<String>,
    /// The endpoint that sends it.
    pub endpoint: EndpointRef,
    /// What it reports.
    pub r#type: Option<CallbackType>,
    /// A URL's origin, an engine's name, or `relay:` and a relay's.
    pub destination: String,
    /// Whether the target has accepted it.
    pub status: CallbackStatus,
    /// How many times it has been sent.
    pub attempts: i64,
    /// Why the latest attempt failed, or why it was cancelled.
    pub last_error: Option<String>,
    /// When it is next sent, while it is pending.
    pub next_attempt_at: Option<Date>,
    /// When it was queued.
    pub created_at: Option<Date>,
    /// The waiter that it reports on: for a batch, the first.
    pub waiter_id: Option<WaiterId>,
    /// How many waiters it reports on.
    pub waiter_count: usize,
    /// The subscriber that it is for, if it is for no waiter.
    pub subscriber_id: Option<String>,
    /// The delivery that it carries.
    pub delivery_id: Option<DeliveryId>,
    /// That delivery has been erased, so the callback cannot be sent again.
    pub event_erased: bool,
}

/// Confirms that callbacks are being sent again.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct Redelivered {
    /// The same as `pagination.next`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
    /// Present while more is left: repeat the request with its `next` as `page[after]`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pagination: Option<Pagination>,
    /// How many callbacks, by this request. In a dry run, how many would be.
    pub redelivered: usize,
}

impl Redelivered {
    /// The answer for this many, with the cursor to the rest if there is any.
    pub fn new(redelivered: usize, next: Option<String>) -> Self {
        Self { pagination: next.clone().map(Pagination::onwards), next, redelivered }
    }
}

/// Confirms that callbacks will not be sent.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct CancelledCallbacks {
    /// How many callbacks, by this request. In a dry run, how many would be.
    pub cancelled: usize,
    /// Present while more is left: repeat the request with its `next` as `page[after]`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pagination: Option<Pagination>,
}
