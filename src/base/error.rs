//! The one error type. It is the API's error body, and what an object sends back to the edge.

use serde::{Deserialize, Serialize};

use crate::base::http::Response;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    /// What is wrong and how to mend it. Never holds a secret, a payload or a target's path.
    #[serde(rename = "error")]
    pub message: String,
    pub code: Code,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Limit>,
    /// From an object to the edge alone: register this declared id, and ask again with the ticket.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unlisted: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    InvalidRequest,
    WebhookFilterInvalid,
    Unauthorized,
    WebhookEndpointNotFound,
    NotFound,
    MethodNotAllowed,
    PayloadTooLarge,
    WebhookWaiterLimit,
    IdempotencyKeyReused,
    EndpointDisabled,
    TooManyTargets,
    StillNeeded,
    RateLimited,
    NotConfigured,
    StorageFull,
    /// Our own fault, or the platform's. The operation may or may not have happened.
    // Also what a code from a later release is read as.
    #[serde(other)]
    Unavailable,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Limit {
    #[serde(rename = "endpoint_limit")]
    Endpoint,
    #[serde(rename = "environment_limit")]
    Environment,
    #[serde(rename = "shape_limit")]
    Shapes,
    #[serde(rename = "timeout_too_long")]
    Timeout,
}

impl Code {
    /// Clients retry 408, 409, 429 and 5xx, so a refusal that will not change uses none of them.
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
            | Self::StillNeeded => 422,
            Self::RateLimited => 429,
            Self::NotConfigured | Self::StorageFull | Self::Unavailable => 503,
        }
    }

    pub fn error(self, message: impl Into<String>) -> Error {
        Error { message: message.into(), code: self, reason: None, unlisted: None }
    }
}

impl Limit {
    pub fn error(self, message: impl Into<String>) -> Error {
        Error { reason: Some(self), ..Code::WebhookWaiterLimit.error(message) }
    }
}

impl Error {
    pub fn invalid(field: &str, problem: impl std::fmt::Display) -> Self {
        Code::InvalidRequest.error(format!("{field}: {problem}"))
    }

    pub fn not_found(what: &str) -> Self {
        Code::NotFound.error(format!("No such {what}. It may have been purged or erased."))
    }

    pub fn unknown_url() -> Self {
        Code::NotFound.error("No active endpoint or waiter has this URL.")
    }

    pub fn endpoint_not_found() -> Self {
        Code::WebhookEndpointNotFound.error("No such endpoint. It may have been deleted.")
    }

    pub fn unavailable(problem: impl std::fmt::Display) -> Self {
        Code::Unavailable.error(format!("{problem}. Try again."))
    }

    pub fn response(&self) -> Response {
        let body = serde_json::to_vec(self).unwrap_or_default();
        let response = Response::json(self.code.status(), body);
        match self.code {
            Code::Unauthorized => response.header("www-authenticate", "Bearer"),
            Code::RateLimited | Code::Unavailable => response.header("retry-after", "1"),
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
