//! JSON Schemas for what a derive cannot tell: JSON that is kept as it was written, and bodies that
//! are made outside this folder. Native builds only.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use super::values::{Always, Date, DeliveryId};
use crate::base::error::Code;
use crate::base::limits::MATCH_PATHS;

/// Your own data: any object of up to 4 KiB.
#[derive(JsonSchema)]
pub struct Metadata(pub serde_json::Map<String, Value>);

/// The fields of a URL's query. One that is repeated is an array of its values.
#[derive(JsonSchema)]
#[schemars(extend("additionalProperties" = {
    "anyOf": [{ "type": "string" }, { "type": "array", "items": { "type": "string" } }],
}))]
pub struct Query(pub serde_json::Map<String, Value>);

/// A length of time, in whole units.
#[derive(JsonSchema)]
#[schemars(extend("examples" = ["30s", "10m", "1h30m", "2d", "1w"]))]
pub struct Duration(pub String);

/// Paths under `event.`, `header.`, `query.` or `webhook.`, and the value that each must equal.
#[derive(JsonSchema)]
#[schemars(extend(
    "additionalProperties" = { "type": ["string", "number", "boolean"] },
    "minProperties" = 1,
    "maxProperties" = MATCH_PATHS,
))]
pub struct Match(pub serde_json::Map<String, Value>);

/// A preset's name, a preset with options, or a custom scheme.
#[derive(JsonSchema)]
#[serde(untagged)]
pub enum Source {
    /// A preset's name.
    Name(String),
    /// A preset, with whatever options it takes.
    #[schemars(extend("additionalProperties" = true))]
    Preset {
        /// The preset's name.
        preset: String,
    },
    /// A custom scheme, with whatever options it takes.
    #[schemars(extend("additionalProperties" = true))]
    Custom {
        /// How a request proves who sent it.
        scheme: String,
    },
}

/// Why a request failed.
#[derive(JsonSchema)]
#[serde(rename = "Error")]
pub struct ErrorBody {
    /// What is wrong and how to mend it.
    pub error: String,
    /// What a program tells errors apart by.
    pub code: Code,
    /// With `webhook_waiter_limit`: `endpoint_limit`, `environment_limit`, `shape_limit` or
    /// `timeout_too_long`. At ingest: why the request was refused, such as `signature_mismatch`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// What a provider is told once its webhook is stored.
#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    /// Always true: a failure is an error.
    pub received: Always<true>,
    /// Absent at a settled waiter's URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delivery_id: Option<DeliveryId>,
}

impl JsonSchema for Date {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Date".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "date-time" })
    }
}

impl<const VALUE: bool> JsonSchema for Always<VALUE> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Always{VALUE}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "const": VALUE })
    }
}

/// Rewrites a callback's body as one whole object for each kind of recipient, so that each can
/// forbid other fields. A subscriber is only ever sent a delivery.
pub(super) fn split_by_recipient(schema: &mut Schema) {
    let (Some(Value::Object(shared)), Some(Value::Array(required)), Some(Value::Array(kinds))) =
        (schema.remove("properties"), schema.remove("required"), schema.remove("anyOf"))
    else {
        return;
    };
    let bodies = kinds.iter().filter_map(|kind| {
        let mut fields = shared.clone();
        fields.extend(kind.get("properties")?.as_object()?.clone());
        let mut required = [required.as_slice(), kind.get("required")?.as_array()?].concat();
        if fields.contains_key("subscriberId") {
            fields.insert("type".into(), json!({ "const": "delivery" }));
            fields.insert("ok".into(), json!({ "const": true }));
            fields.remove("error");
            let output = fields.get("output")?.pointer("/anyOf/0/anyOf/0")?.clone();
            fields.insert("output".into(), output);
            required.push("output".into());
        } else {
            let kind = fields.get_mut("type")?.as_object_mut()?;
            kind.insert("not".into(), json!({ "const": "delivery" }));
        }
        Some(json!({
            "description": kind.get("description"),
            "type": "object",
            "properties": fields,
            "required": required,
        }))
    });
    schema.insert("oneOf".into(), bodies.collect());
    schema.remove("type");
}
