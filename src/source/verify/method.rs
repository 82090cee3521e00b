//! Requests whose method brings no event: a check of the URL, and a browser's preflight.

use super::source::Source;
use crate::base::http::Response;
use crate::source::request::{DELIVERY_METHODS, Refusal, Unverified};

/// The longest that any browser remembers a preflight.
const PREFLIGHT_SECONDS: &str = "86400";

impl Source {
    /// Whether a page on any origin may send events. Only where the URL is the credential, since a
    /// page can keep no secret.
    pub fn is_open_to_browsers(&self) -> bool {
        self.own_urls_only() && !self.is_approval
    }

    /// What comes of a request that is no handshake. `None` if it may bring an event.
    pub(super) fn answer_by_method(
        &self,
        request: &Unverified,
    ) -> Option<Result<Response, Refusal>> {
        match request.method {
            method if DELIVERY_METHODS.contains(&method) => None,
            "GET" if self.accepts_get => None,
            // Providers check a URL before they save it. Link previews and scanners come too.
            "GET" | "HEAD" => Some(Ok(Response::empty(200))),
            "OPTIONS" if self.is_open_to_browsers() => Some(Ok(preflight(request))),
            _ => Some(Err(Refusal::MethodNotAllowed)),
        }
    }
}

/// The edge adds the allowed origin, as it does to every answer from such a source.
fn preflight(request: &Unverified) -> Response {
    // A star would not stand for `authorization`.
    let headers = request.header("access-control-request-headers").unwrap_or("*");
    Response::empty(204)
        .header("access-control-allow-methods", DELIVERY_METHODS.join(", "))
        .header("access-control-allow-headers", headers)
        .header("access-control-max-age", PREFLIGHT_SECONDS)
}
