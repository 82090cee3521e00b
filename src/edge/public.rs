//! What anyone may read without a key: the dashboard's files, `/health` and the OpenAPI file.

use super::context::RequestContext;
use super::health::{KeyCheck, health};
use super::routing::{no_route, wrong_method};
use super::runtime::EdgeRuntime;
use crate::base::error::Result;
use crate::base::http::Response;

/// The API's description, as `npm run generate` last wrote it.
pub const OPENAPI: &str = include_str!("../../docs/openapi.json");
const DASHBOARD_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    connect-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'";

/// One of the dashboard's files, which are compiled into the Worker.
pub struct StaticFile {
    /// Where it is served.
    pub path: &'static str,
    /// Its `content-type` header.
    pub content_type: &'static str,
    /// Its text.
    pub body: &'static str,
}

/// Answers any request that is for neither an ingest URL nor the API.
pub async fn serve(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    dashboard: &[StaticFile],
    key_check: &KeyCheck,
) -> Result<Response> {
    let path = cx.url.path;
    let file = dashboard.iter().find(|file| file.path == path.trim_end_matches('/'));
    let response = match (path, file) {
        ("/", _) => Response::empty(302).header("location", "/dashboard"),
        ("/openapi.json", _) => Response::json(200, OPENAPI),
        ("/health", _) => Response::json(200, serde_json::to_vec(&health(cx, key_check).await?)?),
        (_, Some(file)) => Response::with_body(200, file.content_type, file.body)
            .header("content-security-policy", DASHBOARD_POLICY)
            .header("x-content-type-options", "nosniff")
            .header("referrer-policy", "no-referrer"),
        _ => return Err(no_route()),
    };
    if !matches!(cx.request.method.as_str(), "GET" | "HEAD") {
        return Ok(wrong_method(&["GET"]));
    }
    Ok(response.header("cache-control", "no-cache"))
}
