//! What a sender is told. Some insist on a certain status or body.

use serde_json::json;

use crate::base::http::Response;
use crate::source::request::{DELIVERY_METHODS, Refusal};

/// The statuses and bodies that one sender expects.
pub struct Answers {
    pub accepted: Accepted,
    pub refused_status: u16,
    pub refused_has_body: bool,
}

/// The answer to a request that was taken.
pub enum Accepted {
    /// JSON that names the delivery, with this status.
    Receipt(u16),
    Fixed(Response),
}

impl Default for Answers {
    fn default() -> Self {
        Self { accepted: Accepted::Receipt(200), refused_status: 400, refused_has_body: true }
    }
}

impl Answers {
    pub fn accepted(&self, delivery_id: Option<&str>) -> Response {
        match (&self.accepted, delivery_id) {
            (Accepted::Fixed(response), _) => response.clone(),
            (Accepted::Receipt(status), None) => Response::json(*status, r#"{"received":true}"#),
            (Accepted::Receipt(status), Some(id)) => {
                let id = json!(id);
                Response::json(*status, format!(r#"{{"received":true,"deliveryId":{id}}}"#))
            }
        }
    }

    pub fn refused(&self, refusal: Refusal) -> Response {
        let error = |status, code| {
            let body = json!({"error": refusal.message(), "code": code, "reason": refusal.code()});
            Response::json(status, body.to_string())
        };
        match refusal {
            Refusal::TooLarge | Refusal::TooManyElements => error(413, "payload_too_large"),
            Refusal::MethodNotAllowed => {
                error(405, "method_not_allowed").header("allow", DELIVERY_METHODS.join(", "))
            }
            Refusal::UnfinishedBody | Refusal::TooBusy => {
                error(503, "body_not_read").header("retry-after", "1")
            }
            Refusal::TooDeep | Refusal::BadEncoding => error(400, "invalid_request"),
            _ if self.refused_has_body => error(self.refused_status, "invalid_request"),
            _ => Response::empty(self.refused_status),
        }
    }
}
