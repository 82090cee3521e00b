//! Writes the OpenAPI 3.1 file from the route table and the API's types. Native builds only: the
//! Worker serves the copy in `docs/`, which a test keeps current.

mod operations;
mod schemas;
mod unlisted;

use serde_json::{Map, Value, json};

use self::operations::{error_responses, operation, path_parameters};
use self::schemas::Schemas;
use crate::edge::api::ROUTES;
use crate::edge::routing::API_PATH;

/// The whole description of the API.
pub fn document() -> Value {
    let mut schemas = Schemas::new();
    let mut paths = unlisted::paths(&mut schemas);
    for route in ROUTES {
        let path = paths.entry(format!("{API_PATH}{}", route.path));
        let item = path.or_insert_with(|| path_parameters(route.path));
        item.insert(route.method.to_lowercase(), operation(route, &mut schemas));
    }
    let tags = [
        "Endpoints",
        "Waiters",
        "Callbacks",
        "Deliveries",
        "Ingest",
        "Keys",
        "Service",
        "Dashboard",
    ];
    let bearer = |about: &str| json!({ "type": "http", "scheme": "bearer", "description": about });
    let (callback, alert) = (unlisted::callback(&mut schemas), unlisted::alert(&mut schemas));
    let responses: Map<_, _> = error_responses(&mut schemas).collect();
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "hookwait",
            "version": "1",
            "summary": "Pause a workflow run until a verified webhook arrives.",
            "description": "Unknown body fields and query parameters are refused by name. Any \
                `filter[name]` parameter may also be written `name`, and null stands for an \
                optional field left out, except in a PATCH.",
            "license": { "name": "MIT", "identifier": "MIT" },
        },
        "servers": [{ "url": "/" }],
        "security": [{ "apiKey": [] }],
        "tags": tags.map(|name| json!({ "name": name })),
        "paths": paths,
        "webhooks": { "callback": { "post": callback }, "alert": { "post": alert } },
        "components": {
            "securitySchemes": {
                "apiKey": bearer("HOOKWAIT_API_KEY"),
                "readKey": bearer("A key with the role `read`"),
                "waiterKey": bearer("HOOKWAIT_WAITER_KEY, or a key with the role `run`"),
            },
            "responses": responses,
            "schemas": schemas.finish(),
        },
    })
}
