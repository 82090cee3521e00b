//! The stateless edge: the ingest URLs, the API and the dashboard's files. It validates, verifies
//! and routes; every decision about stored state belongs to an object.

mod auth;
mod endpoints;
mod ingest;
mod key_sets;
mod leases;
mod lists;
mod metrics;
mod new_waiter;
mod objects;
mod query;
mod routes;
mod runtime;
mod verifiers;
mod waiters;

use serde_json::json;

pub use self::runtime::{Address, EdgeRuntime};
use crate::base::error::{Code, Error, Result};
use crate::base::http::{Headers, Response};
use crate::base::runtime::log;
use crate::model::ids::INGEST_PATH;
use crate::model::settings::Settings;

pub const API_PATH: &str = "/api/v1/webhooks";
const OPENAPI: &str = include_str!("openapi.json");
const DASHBOARD_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    connect-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'";

/// All but the body, which is read only once the request has earned it.
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Headers,
}

pub struct StaticFile {
    pub path: &'static str,
    pub content_type: &'static str,
    pub body: &'static str,
}

/// What one isolate keeps between requests. Plain data only: a request that awaits something which
/// another request started is cancelled.
pub struct Edge {
    settings: Settings,
    dashboard: &'static [StaticFile],
    verifiers: verifiers::Verifiers,
    key_sets: key_sets::KeySets,
}

/// One request being served.
struct RequestContext<'a, R> {
    edge: &'a Edge,
    settings: &'a Settings,
    runtime: &'a R,
    request: &'a Request,
    url: UrlParts<'a>,
    calls: std::cell::Cell<usize>,
}

/// Cut from the URL as it was sent, since some providers sign those very characters.
struct UrlParts<'a> {
    origin: &'a str,
    path: &'a str,
    query: &'a str,
    path_and_query: &'a str,
}

impl<'a> UrlParts<'a> {
    fn of(url: &'a str) -> Self {
        let third_slash = url.match_indices('/').nth(2);
        let (origin, path_and_query) = third_slash.map_or((url, "/"), |(at, _)| url.split_at(at));
        let (path, query) = path_and_query.split_once('?').unwrap_or((path_and_query, ""));
        Self { origin, path, query, path_and_query }
    }
}

impl Edge {
    pub fn new(settings: Settings, dashboard: &'static [StaticFile]) -> Self {
        Self { settings, dashboard, verifiers: Default::default(), key_sets: Default::default() }
    }

    pub async fn handle(&self, runtime: &impl EdgeRuntime, request: &Request) -> Response {
        let url = UrlParts::of(&request.url);
        let exchange = RequestContext {
            edge: self,
            settings: &self.settings,
            runtime,
            request,
            url,
            calls: 0.into(),
        };
        exchange.respond().await.unwrap_or_else(|error| {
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
}

impl<R: EdgeRuntime> RequestContext<'_, R> {
    async fn respond(&self) -> Result<Response> {
        let path = self.url.path;
        if let Some(opaque) = path.strip_prefix(INGEST_PATH) {
            return self.ingest(opaque.trim_end_matches('/')).await;
        }
        if path.starts_with("/api/") || path == "/metrics" {
            // Boxed, so that the hot path above does not carry every route's state.
            let response =
                Box::pin(self.serve_api(path.strip_prefix(API_PATH).unwrap_or(path))).await?;
            return Ok(response.header("cache-control", "no-store"));
        }
        self.serve_public(path)
    }

    fn serve_public(&self, path: &str) -> Result<Response> {
        let file = self.edge.dashboard.iter().find(|file| file.path == path.trim_end_matches('/'));
        let response = match (path, file) {
            ("/", _) => Response::empty(302).header("location", "/dashboard"),
            ("/openapi.json", _) => Response::json(200, OPENAPI),
            ("/health", _) => {
                self.settings.check()?;
                let health = json!({ "status": "ok", "version": env!("CARGO_PKG_VERSION") });
                Response::json(200, health.to_string())
            }
            (_, Some(file)) => Response::with_body(200, file.content_type, file.body)
                .header("content-security-policy", DASHBOARD_POLICY)
                .header("x-content-type-options", "nosniff")
                .header("referrer-policy", "no-referrer"),
            _ => return Err(no_route()),
        };
        if !matches!(self.request.method.as_str(), "GET" | "HEAD") {
            return Ok(wrong_method(&["GET"]));
        }
        Ok(response.header("cache-control", "no-cache"))
    }

    fn origin(&self) -> Result<&str> {
        Ok(self.settings.public_url.get()?.as_deref().unwrap_or(self.url.origin))
    }
}

fn no_route() -> Error {
    Code::NotFound.error("No such route. GET /openapi.json lists them.")
}

fn wrong_method(allowed: &[&str]) -> Response {
    let allowed = allowed.join(", ");
    Code::MethodNotAllowed
        .error(format!("This route takes {allowed}."))
        .response()
        .header("allow", allowed)
}
