//! A row of the route table as an OpenAPI operation, and the error answers that operations share.

use serde_json::{Map, Value, json};

use super::schemas::Schemas;
use crate::edge::api::{Answer, Body, ENDPOINT, Parameter, ParameterKind, Route};
use crate::model::api::Role;
use crate::model::api::schema::{Duration, ErrorBody};

/// Each error's status, its name among the components, and what it means.
const ERRORS: [(u16, &str, &str); 7] = [
    (400, "BadRequest", "The request is malformed. The message names the field."),
    (401, "Unauthorized", "The key is missing, wrong, or does not open this route."),
    (404, "NotFound", "Nothing has this id."),
    (413, "TooLarge", "The body is too large."),
    (422, "Refused", "The request is well formed but was refused. Nothing changed."),
    (429, "RateLimited", "Too many requests. Retry after the given time."),
    (503, "Unavailable", "A setting is wrong or missing, storage is full, or an object is down."),
];

/// Each parameter that a path can have, and what it means.
const PATH_PARAMETERS: [(&str, &str); 6] = [
    ("endpoint", "The declared id, or the `wh_` id."),
    ("waiter", "A `waitpoint_` id."),
    ("delivery", "A `whd_` id."),
    ("key", "A `key_` id."),
    ("orchestrator", "The name of an entry in `ORCHESTRATORS`."),
    ("opaque", "The end of an endpoint's `url`, or of a waiter's own."),
];

/// The operation that `route` serves.
pub fn operation(route: &Route, schemas: &mut Schemas) -> Value {
    let ok = match route.answer {
        Answer::Json(shape) => ok("application/json", schemas.answer_of(shape)),
        Answer::Metrics => ok("text/plain", json!({ "type": "string" })),
    };
    let names_something =
        route.path.contains('{') || route.query.iter().any(|it| it.label == ENDPOINT.label);
    let can_answer = |status| match status {
        404 => names_something,
        413 => !matches!(route.body, Body::Unread),
        422 => route.may_refuse,
        429 => false,
        _ => true,
    };
    let parameters: Vec<_> = route.query.iter().map(|it| query_parameter(it, schemas)).collect();
    let body = match route.body {
        Body::Json(shape) => Some(schemas.request_of(shape)),
        Body::Unread | Body::Empty => None,
    };
    let mut operation = json!({
        "operationId": route.operation_id,
        "tags": [format!("{:?}", route.tag)],
        "summary": route.summary,
        "description": route.description,
        "security": security(route),
        "parameters": (!parameters.is_empty()).then_some(parameters),
        "requestBody": body.map(|schema| json!({
            "required": schemas.has_required_field(&schema),
            "content": { "application/json": { "schema": schema } },
        })),
        "responses": responses([("200", ok)], can_answer),
    });
    if let Some(fields) = operation.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    operation
}

/// The keys that open it. `None`: only the API key, which is the file's default.
fn security(route: &Route) -> Option<Vec<Value>> {
    let schemes = [(Role::Operator, "apiKey"), (Role::Read, "readKey"), (Role::Run, "waiterKey")];
    let opening = schemes.into_iter().filter(|(role, _)| route.is_open_to(*role));
    Some(Vec::from_iter(opening.map(|(_, name)| json!({ name: [] })))).filter(|it| it.len() > 1)
}

/// A 200 that holds `schema`.
pub fn ok(content_type: &str, schema: Value) -> Value {
    json!({ "description": "OK", "content": { content_type: { "schema": schema } } })
}

/// An operation's `own` responses, and each shared error whose status it `can_answer`.
pub fn responses<const N: usize>(
    own: [(&str, Value); N],
    can_answer: impl Fn(u16) -> bool,
) -> Map<String, Value> {
    let errors =
        ERRORS.iter().filter(|(status, ..)| can_answer(*status)).map(|(status, name, _)| {
            (status.to_string(), json!({ "$ref": format!("#/components/responses/{name}") }))
        });
    own.into_iter().map(|(status, response)| (status.to_owned(), response)).chain(errors).collect()
}

/// The shared errors, by name.
pub fn error_responses(schemas: &mut Schemas) -> impl Iterator<Item = (String, Value)> {
    let content = json!({ "application/json": { "schema": schemas.answer::<ErrorBody>() } });
    ERRORS.into_iter().map(move |(status, name, description)| {
        let headers = match status {
            429 => json!({ "Retry-After": { "required": true, "schema": { "type": "integer" } } }),
            _ => json!({}),
        };
        (name.into(), json!({ "description": description, "headers": headers, "content": content }))
    })
}

/// A path's item, with its parameters and as yet no operation.
pub fn path_parameters(path: &str) -> Map<String, Value> {
    let used = PATH_PARAMETERS.iter().filter(|(name, _)| path.contains(&format!("{{{name}}}")));
    let parameters = used.map(|(name, description)| {
        json!({
            "name": name,
            "in": "path",
            "required": true,
            "description": description,
            "schema": { "type": "string" },
        })
    });
    Map::from_iter([("parameters".into(), parameters.collect())])
}

fn query_parameter(parameter: &Parameter, schemas: &mut Schemas) -> Value {
    json!({
        "name": parameter.label,
        "in": "query",
        "description": parameter.description,
        "schema": match parameter.kind {
            ParameterKind::Text => json!({ "type": "string" }),
            ParameterKind::Duration => schemas.answer::<Duration>(),
            ParameterKind::CountUpTo(most) => {
                json!({ "type": "integer", "minimum": 1, "maximum": most })
            }
        },
    })
}
