//! How the API shows a stream: a waiter that takes many events.

use serde::Serialize;
use serde_json::value::RawValue;

use super::results::Author;
use super::values::{Always, DeliveryId};
use crate::base::http::Headers;
use crate::model::status::WaiterStatus;

/// What ends a stream, and how far it has come.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct StreamSummary {
    /// As given at create, or null.
    pub until: Option<String>,
    /// As given at create, or else 1,000.
    pub max_events: i64,
    /// How many events it has taken.
    pub event_count: i64,
}

/// A run of a stream's events, in the order of their commits.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct StreamPage<'a> {
    /// Up to 4 MiB of events, or one that is larger.
    pub data: Vec<StreamEvent<'a>>,
    /// Whether the stream still waits, or how it ended.
    pub status: WaiterStatus,
    /// The stream already has events beyond this page.
    pub has_more: bool,
}

/// One of a stream's events.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct StreamEvent<'a> {
    /// Its place in the stream, from 1, with no gaps.
    pub n: i64,
    /// The verified body.
    pub event: &'a RawValue,
    /// Lower-case names, without signatures or other credentials.
    pub headers: Headers,
    /// The fields of the URL's query, without credentials. Absent if there are none.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "Option<super::schema::Query>"))]
    pub query: Option<Box<RawValue>>,
    /// The id to read it by.
    pub delivery_id: DeliveryId,
    /// The delivery was erased: `event` is null and `headers` is empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event_erased: Option<Always<true>>,
    /// Present if the stream was ended by hand, with this event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolved_by: Option<Author>,
}
