//! The one error type. It is the API's error body, and what an object sends back to the edge.

use serde::{Deserialize, Serialize};

use crate::base::http::Response;

/// A result whose error can be shown to the caller.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a request failed, in the form that its caller gets.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    /// What is wrong and how to mend it. Never holds a secret, a payload or a target's path.
    #[serde(rename = "error")]
    pub message: String,
    /// The kind of failure, for programs to act on.
    pub code: Code,
    /// Which limit refused a waiter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Limit>,
    /// From an object to the edge alone: register this declared id, and ask again with the ticket.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unlisted: Option<String>,
    /// From an object to the edge alone: the message did not allow for these, so nothing was done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partitions: Option<Box<Partitions>>,
    /// The platform turned a call away since its object has too many. Repeating it would add to them.
    #[serde(skip)]
    pub is_overload: bool,
}

/// How an endpoint's records are spread over objects.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Partitions {
    /// The path that it is partitioned by. `None` if only a deleted namesake was.
    pub by: Option<String>,
    /// The number of its last partition.
    pub last: u8,
    /// The same, counting those of deleted namesakes, which may have left records behind.
    pub last_ever: u8,
}

/// The kinds of failure. Each has one HTTP status.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[cfg_attr(not(target_arch = "wasm32"), schemars(rename = "ErrorCode"))]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// The request is malformed, or a field has a value that it may not.
    InvalidRequest,
    /// A filter does not parse.
    WebhookFilterInvalid,
    /// The key is missing or wrong, or does not open this route.
    Unauthorized,
    /// No endpoint has this id.
    WebhookEndpointNotFound,
    /// No such route, waiter, delivery or ingest URL.
    NotFound,
    /// The path exists, but takes other methods.
    MethodNotAllowed,
    /// The body is past its limit.
    PayloadTooLarge,
    /// A [`Limit`] refused the waiter.
    WebhookWaiterLimit,
    /// The idempotency key belongs to a waiter that waits for something else.
    IdempotencyKeyReused,
    /// The endpoint is disabled.
    EndpointDisabled,
    /// The waiter has as many targets as it may.
    TooManyTargets,
    /// It cannot be erased while a waiter or a callback depends on it.
    StillNeeded,
    /// A subscriber's callback for this event is still being retried, so a replay would double it.
    StillPending,
    /// The wait or the event that was asked for has been and gone: it was dropped early for room.
    ResultExpired,
    /// The waiter has already ended, so it cannot be resolved.
    TooLate,
    /// Requests are coming faster than the endpoint takes them.
    RateLimited,
    /// A setting is missing or wrong, and an operator must mend it.
    NotConfigured,
    /// The endpoint has no room to store more.
    StorageFull,
    /// A delivery has more replays or callbacks than one request erases. Repeat the request.
    ErasureUnfinished,
    /// A stored record cannot be read by this release, and has been set aside.
    UnreadableRecord,
    /// The body did not arrive in time, or there was no memory for it. Nothing was done.
    BodyNotRead,
    /// Our own fault, or the platform's. The operation may or may not have happened.
    // Also what a code from a later release is read as.
    #[serde(other)]
    Unavailable,
}

/// The limits that can refuse a new waiter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Limit {
    /// Live waiters on one endpoint.
    #[serde(rename = "endpoint_limit")]
    Endpoint,
    /// Live waiters on all endpoints together.
    #[serde(rename = "environment_limit")]
    Environment,
    /// Different sets of `match` paths among an endpoint's live waiters.
    #[serde(rename = "shape_limit")]
    Shapes,
    /// The longest timeout.
    #[serde(rename = "timeout_too_long")]
    Timeout,
}

impl Code {
    /// The HTTP status that it is sent with. Clients retry 408, 409, 429 and 5xx, so a refusal that
    /// will not change uses none of them.
    pub fn status(self) -> u16 {
        match self {
            Self::InvalidRequest | Self::WebhookFilterInvalid => 400,
            Self::Unauthorized => 401,
            Self::WebhookEndpointNotFound | Self::NotFound => 404,
            Self::MethodNotAllowed => 405,
            Self::PayloadTooLarge => 413,
            Self::WebhookWaiterLimit
            | Self::IdempotencyKeyReused
            | Self::EndpointDisabled
            | Self::TooManyTargets
            | Self::StillNeeded
            | Self::StillPending
            | Self::TooLate
            | Self::ResultExpired => 422,
            Self::RateLimited => 429,
            Self::NotConfigured
            | Self::StorageFull
            | Self::ErasureUnfinished
            | Self::UnreadableRecord
            | Self::BodyNotRead
            | Self::Unavailable => 503,
        }
    }

    /// An error of this kind.
    pub fn error(self, message: impl Into<String>) -> Error {
        Error {
            message: message.into(),
            code: self,
            reason: None,
            unlisted: None,
            partitions: None,
            is_overload: false,
        }
    }
}

impl Limit {
    /// The refusal of a waiter by this limit.
    pub fn error(self, message: impl Into<String>) -> Error {
        Error { reason: Some(self), ..Code::WebhookWaiterLimit.error(message) }
    }
}

impl Error {
    /// Bad input, with the field at fault named first.
    pub fn invalid(field: &str, problem: impl std::fmt::Display) -> Self {
        Code::InvalidRequest.error(format!("{field}: {problem}"))
    }

    /// No waiter or delivery, as `what` says, has the id that was given.
    pub fn not_found(what: &str) -> Self {
        Code::NotFound.error(format!("No such {what}. It may have been purged or erased."))
    }

    /// An ingest URL leads nowhere. It does not say why, since anyone can ask.
    pub fn unknown_url() -> Self {
        Code::NotFound.error("No active endpoint or waiter has this URL.")
    }

    /// No endpoint has the id that was given.
    pub fn endpoint_not_found() -> Self {
        Code::WebhookEndpointNotFound.error("No such endpoint. It may have been deleted.")
    }

    /// A failure that a retry may get past. `problem` has no full stop.
    pub fn unavailable(problem: impl std::fmt::Display) -> Self {
        Code::Unavailable.error(format!("{problem}. Try again."))
    }

    /// The error as the API sends it.
    pub fn response(&self) -> Response {
        let shown = Self { partitions: None, ..self.clone() };
        let body = serde_json::to_vec(&shown).unwrap_or_default();
        let response = Response::json(self.code.status(), body);
        match self.code {
            Code::Unauthorized => response.header("www-authenticate", "Bearer"),
            Code::RateLimited | Code::BodyNotRead | Code::Unavailable => {
                response.header("retry-after", "1")
            }
            _ => response,
        }
    }
}

/// For JSON that we wrote ourselves. The parser's own message can quote it, so it is left out.
impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::unavailable(format!("An internal record did not parse ({:?})", error.classify()))
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}
