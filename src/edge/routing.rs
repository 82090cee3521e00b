//! Where the API is, and the answers to a request that fits no route.

use crate::base::error::{Code, Error};
use crate::base::http::Response;

/// What every path in the route table is under.
pub const API_PATH: &str = "/api/v1/webhooks";

/// For a path that nothing serves.
pub fn no_route() -> Error {
    Code::NotFound.error("No such route. GET /openapi.json lists them.")
}

/// For a path that is served, but only to the `allowed` methods.
pub fn wrong_method(allowed: &[&str]) -> Response {
    let allowed = allowed.join(", ");
    Code::MethodNotAllowed
        .error(format!("This route takes {allowed}."))
        .response()
        .header("allow", allowed)
}
