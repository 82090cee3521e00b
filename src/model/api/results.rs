//! What a wait came to, as both a waiter and a callback say it.
//!
//! Every attempt of a callback has the same bytes, even across a deploy, so these fields keep
//! their order.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::values::{DeliveryId, EndpointId};
use crate::base::http::Headers;
use crate::model::status::WaiterStatus;

/// The delivery that a run or a subscriber is given.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Output<'a> {
    /// Present if the waiter was resumed by hand. The event may then not fit its match or filter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolved_by: Option<Author>,
    /// The verified body. Absent only from a callback that says `eventOmitted`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<&'a RawValue>,
    /// Lower-case names, without signatures or other credentials.
    pub headers: Headers,
    /// The fields of the URL's query, without credentials. Absent if there are none.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "Option<super::schema::Query>"))]
    pub query: Option<Box<RawValue>>,
    /// The id to read it by.
    pub delivery_id: DeliveryId,
    /// The endpoint that it came to.
    pub endpoint: EndpointSnapshot,
}

/// Who did by hand what a provider usually does.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "lowercase")]
pub enum Author {
    /// Someone who has the API key.
    Operator,
}

/// An endpoint as it was when a delivery came to it.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct EndpointSnapshot {
    /// Its `wh_` id.
    pub id: EndpointId,
    /// The id that you chose for it.
    pub declared_id: String,
    /// Your own data.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "super::schema::Metadata"))]
    pub metadata: Box<RawValue>,
    /// Your own id for the customer that it serves.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant_id: Option<String>,
    /// Your own reference, such as the account at the provider.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub external_ref: Option<String>,
}

/// Why a waiter ended without an event.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct WaiterError {
    /// The class of error that a client throws for it.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(extend("enum" = [TIMED_OUT.name, CANCELLED.name])))]
    pub name: &'static str,
    /// The same, in a sentence.
    pub message: &'static str,
}

const TIMED_OUT: WaiterError = WaiterError {
    name: "WaitpointTimeoutError",
    message: "The waiter timed out: no matching webhook arrived",
};
const CANCELLED: WaiterError =
    WaiterError { name: "WebhookWaiterCancelledError", message: "The waiter was cancelled" };

impl WaiterError {
    /// The error of a waiter that has this status, if it is a failure.
    pub fn of(status: WaiterStatus) -> Option<Self> {
        match status {
            WaiterStatus::TimedOut => Some(TIMED_OUT),
            WaiterStatus::Cancelled => Some(CANCELLED),
            WaiterStatus::Waiting | WaiterStatus::Resumed => None,
        }
    }
}
