//! The stateless Worker. It validates, verifies and routes; every decision about stored state
//! belongs to an object.
//!
//! [`Edge::handle`] gives each request to one of three parts:
//!
//! - `ingest` takes providers' webhooks. It is the hot path, and never touches the route table.
//! - [`api`] serves the routes that need a key, each a row of [`api::ROUTES`].
//! - `public` serves the dashboard's files, `/health` and the OpenAPI file.
//!
//! They share the request's `context`, and reach endpoints and the registry through `objects`.

pub mod api;
mod context;
mod health;
mod ingest;
mod objects;
#[cfg(not(target_arch = "wasm32"))]
pub mod openapi;
mod public;
mod routing;
mod runtime;

use serde_json::json;

pub use self::context::Request;
use self::context::RequestContext;
pub use self::public::StaticFile;
use self::routing::API_PATH;
pub use self::runtime::{Address, EdgeRuntime};
use crate::base::error::{Code, Result};
use crate::base::http::Response;
use crate::base::runtime::log;
use crate::model::ids::INGEST_PATH;
use crate::model::settings::Settings;

/// What one isolate keeps between requests. Plain data only: a request that awaits something which
/// another request started is cancelled.
pub struct Edge {
    settings: Settings,
    dashboard: &'static [StaticFile],
    caches: ingest::Caches,
    key_check: health::KeyCheck,
}

impl Edge {
    /// Starts an isolate's edge, with nothing cached.
    pub fn new(settings: Settings, dashboard: &'static [StaticFile]) -> Self {
        Self {
            settings,
            dashboard,
            caches: ingest::Caches::default(),
            key_check: health::KeyCheck::default(),
        }
    }

    /// Answers one request, and logs a failure that is ours and not the caller's.
    pub async fn handle(&self, runtime: &impl EdgeRuntime, request: &Request) -> Response {
        let cx = RequestContext::new(&self.settings, runtime, request);
        self.respond(&cx).await.unwrap_or_else(|error| {
            let event = match error.code {
                Code::NotConfigured => "not_configured",
                Code::StorageFull => "storage_full",
                Code::Unavailable => "internal_error",
                _ => return error.response(),
            };
            log(runtime, "error", event, json!({ "error": error.message }));
            error.response()
        })
    }

    async fn respond(&self, cx: &RequestContext<'_, impl EdgeRuntime>) -> Result<Response> {
        let path = cx.url.path;
        if let Some(opaque) = path.strip_prefix(INGEST_PATH) {
            return ingest::serve(cx, &self.caches, opaque.trim_end_matches('/')).await;
        }
        if path.starts_with("/api/") || path == "/metrics" {
            // Boxed, so that the hot path above does not carry the API's state.
            return Box::pin(api::serve(cx, path.strip_prefix(API_PATH).unwrap_or(path))).await;
        }
        Box::pin(public::serve(cx, self.dashboard, &self.key_check)).await
    }
}
