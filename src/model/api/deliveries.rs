//! How the API shows a delivery and where it went.

use serde::Serialize;
use serde_json::value::RawValue;

use super::callbacks::Callback;
use super::endpoints::EndpointRef;
use super::results::Author;
use super::values::{Date, DeliveryId, WaiterId};
use crate::base::http::Headers;
use crate::model::status::DeliveryStatus;

/// A delivery in a list.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct DeliverySummary {
    /// The id to read it, replay it and erase it by.
    pub id: DeliveryId,
    /// The endpoint that it came to. Null once the endpoint is deleted.
    pub endpoint: Option<EndpointRef>,
    /// That endpoint's declared id, even once it is deleted.
    pub declared_id: String,
    /// What has become of it.
    pub status: DeliveryStatus,
    /// What the provider calls this kind of event, if a usual header or field says.
    pub event_type: Option<String>,
    /// The provider's id for the event. Null if it gave none.
    pub provider_event_id: Option<String>,
    /// `providerEventId`, or else the hash of the body. Trigger.dev's SDK requires a string.
    pub external_delivery_id: String,
    /// Always false. Trigger.dev's SDK requires the field.
    pub is_test: bool,
    /// How many times the provider sent it.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(range(min = 1)))]
    pub copies: i64,
    /// The delivery that it is a replay of.
    pub replayed_from: Option<DeliveryId>,
    /// The waiter whose own URL it came to.
    pub waiter_id: Option<WaiterId>,
    /// Present if no provider sent it: it was written to resolve that waiter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written_by: Option<Author>,
    /// When it was stored.
    pub created_at: Date,
    /// When its last callback ended or, with none, when it was matched. Null while one of its callbacks is pending.
    pub processed_at: Option<Date>,
}

/// A verified event, and where it went.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Delivery<'a> {
    /// All that a list shows of it.
    #[serde(flatten)]
    pub summary: DeliverySummary,
    /// What a duplicate of it is recognised by.
    pub idempotency_key: String,
    /// The verified body.
    pub event: &'a RawValue,
    /// Lower-case names, without signatures or other credentials.
    pub headers: Headers,
    /// The fields of the URL's query, without credentials. Absent if there are none.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "Option<super::schema::Query>"))]
    pub query: Option<Box<RawValue>>,
    /// SHA-256 of the body, in hex.
    pub raw_body_hash: String,
    /// The first of its targets that failed, and why.
    pub error: Option<String>,
    /// Why nothing took it, when its status is `filtered`.
    pub filter_reason: Option<String>,
    /// A row of type `task` for each subscriber, and one of type `waiter` for all the waiters it
    /// resumed.
    pub targets: Vec<DeliveryTarget>,
    /// The first 100 of the waiters that took it and are still stored.
    pub waiter_ids: Vec<WaiterId>,
    /// Up to 100 of the callbacks that carry it, those that have not been accepted first.
    pub callbacks: Vec<Callback>,
    /// The first 100 of its replays.
    pub replay_ids: Vec<DeliveryId>,
    /// The endpoint's subscribers as they are now. Empty if it cannot be replayed.
    pub replay_targets: Vec<ReplayTarget>,
    /// The same as `createdAt`: a delivery never changes.
    pub updated_at: Date,
}

/// What became of a delivery at one subscriber, or at all the waiters that it resumed.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct DeliveryTarget {
    /// The subscriber's id, or `waiters`.
    pub id: String,
    /// Which of the two this row is.
    pub r#type: DeliveryTargetType,
    /// How far the delivery has got.
    pub status: DeliveryTargetStatus,
    /// Why the subscriber's filter refused it.
    pub reason: Option<String>,
    /// Why the latest attempt at a callback failed.
    pub error: Option<String>,
    /// Always null. Trigger.dev's SDK requires the field.
    pub run_id: (),
    /// Always null. Trigger.dev's SDK requires the field.
    pub session_id: (),
    /// Null in a subscriber's row.
    pub waiters: Option<WaiterCounts>,
}

impl DeliveryTarget {
    /// A subscriber's row, with no reason and no error.
    pub fn subscriber(id: &str, status: DeliveryTargetStatus) -> Self {
        Self {
            id: id.into(),
            r#type: DeliveryTargetType::Task,
            status,
            reason: None,
            error: None,
            run_id: (),
            session_id: (),
            waiters: None,
        }
    }

    /// The row for all the waiters that a delivery resumed, with no error.
    pub fn waiters(counts: WaiterCounts, status: DeliveryTargetStatus) -> Self {
        Self {
            r#type: DeliveryTargetType::Waiter,
            waiters: Some(counts),
            ..Self::subscriber("waiters", status)
        }
    }
}

/// Whom a row of a delivery's targets is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum DeliveryTargetType {
    /// One subscriber.
    Task,
    /// All the waiters that it resumed.
    Waiter,
}

/// How far a delivery has got with one of its targets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum DeliveryTargetStatus {
    /// A callback has yet to be accepted.
    Pending,
    /// Every callback was accepted.
    Succeeded,
    /// A callback was given up or cancelled.
    Failed,
    /// The subscriber's filter refused it.
    Filtered,
}

/// The waiters that a delivery resumed, by whether their runs have been told.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct WaiterCounts {
    /// All of them.
    pub matched: i64,
    /// Those with every callback accepted, or none attached.
    pub resumed: i64,
    /// Those with a callback that was given up or cancelled.
    pub failed: i64,
}

/// A subscriber that a delivery could be replayed to.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ReplayTarget {
    /// The id that you chose for it.
    pub id: String,
    /// Whether a replay that names no subscriber would go to it.
    pub passes_filter: bool,
    /// The event is still being retried there, so a replay to it is refused.
    pub is_retrying: bool,
}

/// A new delivery of a stored event, and whom it is going to.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Replay {
    /// The new delivery.
    pub delivery_id: DeliveryId,
    /// The delivery that it copies.
    pub replayed_from: DeliveryId,
    /// The ids of the subscribers that get it. Empty if none takes it.
    pub sent_to: Vec<String>,
}
