//! The operations that have no row in the route table: those that need no key, and the callback.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::operations::{ok, operation, path_parameters, responses};
use super::schemas::Schemas;
use crate::edge::api::{ROUTES, Route};
use crate::model::api::schema::Receipt;
use crate::model::api::{Alert, CallbackBody, Decision, Health};
use crate::model::ids::{APPROVAL_PATH, INGEST_PATH};

/// Each path outside the API's, with its operations by method.
pub fn paths(schemas: &mut Schemas) -> BTreeMap<String, Map<String, Value>> {
    let get = |tag: &str, id: &str, summary: &str, responses: Value| {
        let operation = json!({
            "operationId": id,
            "tags": [tag],
            "summary": summary,
            "security": [],
            "responses": responses,
        });
        Map::from_iter([("get".into(), operation)])
    };
    let file = |id, summary, content_type| {
        get(
            "Dashboard",
            id,
            summary,
            json!({ "200": ok(content_type, json!({ "type": "string" })) }),
        )
    };
    let healthy = ok("application/json", schemas.answer::<Health>());
    let health = responses([("200", healthy)], |status| status == 503).into();
    let description = json!({ "200": ok("application/json", json!({ "type": "object" })) });
    let redirect = json!({ "3XX": { "description": "To /dashboard." } });
    let ingest_path = format!("{INGEST_PATH}{{opaque}}");
    let approval_path = format!("{APPROVAL_PATH}{{opaque}}");
    let paths = [
        (ingest_path.as_str(), ingest(&ingest_path, schemas)),
        (approval_path.as_str(), approval(&approval_path, schemas)),
        ("/metrics", metrics(schemas)),
        ("/health", get("Service", "getHealth", "Check the settings", health)),
        ("/openapi.json", get("Service", "getDescription", "Read this document", description)),
        ("/", get("Dashboard", "getRoot", "Go to the dashboard", redirect)),
        ("/dashboard", file("getDashboard", "The dashboard's page", "text/html")),
        (
            "/dashboard/app.js",
            file("getDashboardScript", "The dashboard's script", "text/javascript"),
        ),
        ("/dashboard/app.css", file("getDashboardStyles", "The dashboard's styles", "text/css")),
    ];
    paths.into_iter().map(|(path, item)| (path.to_owned(), item)).collect()
}

/// The table's `/metrics` again, where Prometheus looks for it.
fn metrics(schemas: &mut Schemas) -> Map<String, Value> {
    let at_root = ROUTES.iter().filter(|route| route.path == "/metrics").map(|route| {
        let route = Route { operation_id: "getMetrics", summary: "Read metrics", ..*route };
        (route.method.to_lowercase(), operation(&route, schemas))
    });
    at_root.collect()
}

fn ingest(path: &str, schemas: &mut Schemas) -> Map<String, Value> {
    let own =
        || json!({ "description": "The source's own answer, for a provider that needs one." });
    let stored = json!({
        "description": "Stored, with its matches. A duplicate gets the first copy's id. Some \
            sources, and handshakes, answer with another body.",
        "content": { "application/json": { "schema": schemas.answer::<Receipt>() } },
    });
    let post = json!({
        "operationId": "ingest",
        "tags": ["Ingest"],
        "summary": "Receive a webhook",
        "description": "Providers call this, and may add a query or more path. The signature is \
            checked over the bytes as sent.",
        "security": [],
        "requestBody": {
            "description": "5 MiB at most, as sent and once inflated.",
            "content": { "*/*": {} },
        },
        "responses": responses(
            [("200", stored), ("2XX", own()), ("4XX", own())],
            |status| matches!(status, 400 | 404 | 413 | 429 | 503),
        ),
    });
    let failed = json!({ "description": "The check failed, or the event was refused." });
    let get = json!({
        "operationId": "ingestHandshake",
        "tags": ["Ingest"],
        "summary": "Answer a provider's check of the URL",
        "description": "A GET that is no handshake gets 200 and stores nothing, as a HEAD does. \
            Where the source has `acceptGet` it is a delivery, whose event is the query's fields.",
        "security": [],
        "responses": responses(
            [("200", own()), ("4XX", failed)],
            |status| matches!(status, 404 | 503),
        ),
    });
    let mut item = path_parameters(path);
    item.extend([("post".into(), post), ("get".into(), get)]);
    item
}

fn approval(path: &str, schemas: &mut Schemas) -> Map<String, Value> {
    let page = |description: &str| json!({ "description": description, "content": { "text/html": { "schema": { "type": "string" } } } });
    let failed = page("The link leads nowhere, or the request failed.");
    let get = json!({
        "operationId": "getApprovalPage",
        "tags": ["Ingest"],
        "summary": "Show an approval to a person",
        "description": "It changes nothing. `?choice=` preselects a choice.",
        "security": [],
        "responses": { "200": page("The form, or how the approval ended."), "default": failed },
    });
    let form = json!({
        "type": "object",
        "properties": { "choice": { "type": "string" }, "comment": { "type": "string" } },
        "required": ["choice"],
    });
    let post = json!({
        "operationId": "answerApproval",
        "tags": ["Ingest"],
        "summary": "Answer an approval",
        "description": "The page's form posts here. The first valid answer resumes the waiter, \
            with a `Decision` as its event.",
        "security": [],
        "x-event": schemas.answer::<Decision>(),
        "requestBody": {
            "required": true,
            "content": { "application/x-www-form-urlencoded": { "schema": form } },
        },
        "responses": {
            "303": { "description": "To the page, which shows how the approval ended." },
            "400": page("The form again: the choice is unknown, or the comment too long."),
            "403": page("The form again: another site sent this one."),
            "default": failed,
        },
    });
    let mut item = path_parameters(path);
    item.extend([("get".into(), get), ("post".into(), post)]);
    item
}

/// The request that a target is sent.
pub fn callback(schemas: &mut Schemas) -> Value {
    let summary = "A waiter settled, or a subscriber has a delivery";
    signed_post("callback", summary, "in no order", schemas.answer::<CallbackBody>())
}

/// The request that `ALERT_URL` is sent.
pub fn alert(schemas: &mut Schemas) -> Value {
    let summary = "An endpoint is losing runs, or no longer is";
    signed_post("alert", summary, "in order within a kind", schemas.answer::<Alert>())
}

fn signed_post(id: &str, summary: &str, order: &str, body: Value) -> Value {
    let header = |name: &str, description: &str| {
        json!({
            "name": name,
            "in": "header",
            "required": true,
            "description": description,
            "schema": { "type": "string" },
        })
    };
    json!({
        "operationId": id,
        "tags": ["Callbacks"],
        "summary": summary,
        "description": format!("Signed as Standard Webhooks specifies. At least once, {order}."),
        "security": [],
        "parameters": [
            header("webhook-id", "The same on every attempt."),
            header("webhook-timestamp", "This attempt's time, in Unix seconds."),
            header("webhook-signature", "One signature for each callback secret."),
        ],
        "requestBody": {
            "required": true,
            "content": { "application/json": { "schema": body } },
        },
        "responses": {
            "2XX": { "description": "Accepted." },
            "410": { "description": "Stop retrying." },
            "default": { "description": "Retry." },
        },
    })
}
