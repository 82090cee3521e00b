//! The stateless Worker. It validates, verifies and routes; every decision about stored state
//! belongs to an object.
//!
//! [`Edge::handle`] gives each request to one of four parts:
//!
//! - `ingest` takes providers' webhooks. It is the hot path, and never touches the route table.
//! - [`api`] serves the routes that need a key, each a row of [`api::ROUTES`].
//! - `approval` serves the pages on which people answer approvals.
//! - `public` serves the dashboard's files, `/health` and the OpenAPI file.
//!
//! They share the request's `context`, read its body through `bodies`, and reach endpoints and the
//! registry through `objects`. In a burst, deliveries and creates get there by `sharing` a call.

pub mod api;
mod approval;
mod bodies;
mod callers;
mod context;
mod health;
mod ingest;
mod objects;
#[cfg(not(target_arch = "wasm32"))]
pub mod openapi;
mod public;
mod routing;
mod runtime;
mod sharing;
mod whereabouts;

use std::cell::RefCell;

use self::bodies::Budget;
pub use self::context::Request;
use self::context::RequestContext;
pub use self::public::StaticFile;
use self::routing::API_PATH;
pub use self::runtime::{Address, EdgeRuntime};
use self::sharing::SharedCalls;
use self::whereabouts::Whereabouts;
use crate::base::error::{Code, Error, Result};
use crate::base::http::Response;
use crate::base::throttle::LogThrottle;
use crate::model::ids::{APPROVAL_PATH, INGEST_PATH};
use crate::model::key_cache::KeyCache;
use crate::model::settings::Settings;

/// What one isolate keeps between requests. Plain data only: a request that awaits something which
/// another request started is cancelled.
pub struct Edge {
    settings: Settings,
    dashboard: &'static [StaticFile],
    caches: ingest::Caches,
    key_check: health::KeyCheck,
    keys: KeyCache,
    bodies: Budget,
    shared_calls: SharedCalls,
    whereabouts: Whereabouts,
    logs: RefCell<LogThrottle>,
}

impl Edge {
    /// Starts an isolate's edge, with nothing cached.
    pub fn new(settings: Settings, dashboard: &'static [StaticFile]) -> Self {
        let (caches, key_check, keys, bodies, shared_calls, whereabouts, logs) = Default::default();
        Self {
            settings,
            dashboard,
            caches,
            key_check,
            keys,
            bodies,
            shared_calls,
            whereabouts,
            logs,
        }
    }

    /// Answers one request, and logs a failure that is ours and not the caller's.
    pub async fn handle(&self, runtime: &impl EdgeRuntime, request: &Request) -> Response {
        let Self { settings, bodies, keys, shared_calls, whereabouts, .. } = self;
        let cx = RequestContext::new(
            settings,
            bodies,
            keys,
            shared_calls,
            whereabouts,
            runtime,
            request,
        );
        let mut response = self.respond(&cx).await;
        let is_missing = |error: &Error| error.code.status() == 404 && cx.has_called();
        if response.as_ref().is_err_and(is_missing) {
            response = Box::pin(objects::check_not_hidden(&cx)).await.and(response);
        }
        let response = response.unwrap_or_else(|error| {
            self.log(runtime, &error);
            let is_for_a_person = cx.url.path.starts_with(APPROVAL_PATH);
            if is_for_a_person { approval::failure(&error) } else { error.response() }
        });
        // Errors too, or a page could not tell a refusal from a failure of the network.
        match cx.is_open_to_browsers.get() {
            true => response.header("access-control-allow-origin", "*"),
            false => response,
        }
    }

    fn log(&self, runtime: &impl EdgeRuntime, error: &Error) {
        let event = match error.code {
            Code::NotConfigured => "not_configured",
            Code::StorageFull => "storage_full",
            Code::Unavailable => "internal_error",
            _ => return,
        };
        self.logs.borrow_mut().error(runtime, event, error);
    }

    async fn respond(&self, cx: &RequestContext<'_, impl EdgeRuntime>) -> Result<Response> {
        let path = cx.url.path;
        // Each is boxed, so that a request carries the state of its own part alone.
        if let Some(from_id) = path.strip_prefix(INGEST_PATH) {
            // Some senders add a path of their own, such as the event's topic.
            let opaque = from_id.split('/').next().unwrap_or_default();
            return Box::pin(ingest::serve(cx, &self.caches, opaque)).await;
        }
        if path.starts_with("/api/") || path == "/metrics" {
            return Box::pin(api::serve(cx, path.strip_prefix(API_PATH).unwrap_or(path))).await;
        }
        if let Some(id) = path.strip_prefix(APPROVAL_PATH) {
            return Box::pin(approval::serve(cx, id.trim_end_matches('/'))).await;
        }
        Box::pin(public::serve(cx, self.dashboard, &self.key_check)).await
    }
}
