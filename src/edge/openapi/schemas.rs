//! The JSON Schemas of the types that operations use, made as strict as the server is.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use crate::edge::api::Shape;

/// Collects each type that is referred to. A field can be optional on the way in and always
/// present on the way out, so each direction has its generator.
pub struct Schemas {
    requests: SchemaGenerator,
    answers: SchemaGenerator,
}

impl Schemas {
    pub fn new() -> Self {
        let settings = SchemaSettings::draft2020_12()
            .with(|settings| settings.definitions_path = "/components/schemas".into())
            .with_transform(RecursiveTransform(unwrap_description))
            .with_transform(RecursiveTransform(bound_integer))
            .with_transform(RecursiveTransform(forbid_optional_nulls))
            .with_transform(RecursiveTransform(forbid_other_fields));
        Self {
            requests: settings.clone().for_deserialize().into(),
            answers: settings.for_serialize().into(),
        }
    }

    /// A reference to a type that the server sends.
    pub fn answer<T: JsonSchema>(&mut self) -> Value {
        self.answers.subschema_for::<T>().into()
    }

    /// A reference to a row's answer.
    pub fn answer_of(&mut self, shape: Shape) -> Value {
        (shape.schema)(&mut self.answers).into()
    }

    /// A reference to a row's body.
    pub fn request_of(&mut self, shape: Shape) -> Value {
        (shape.schema)(&mut self.requests).into()
    }

    /// Whether the body that `reference` names cannot be left out.
    pub fn has_required_field(&self, reference: &Value) -> bool {
        let name =
            reference.get("$ref").and_then(Value::as_str).and_then(|it| it.rsplit('/').next());
        name.and_then(|name| self.requests.definitions().get(name)?.get("required")).is_some()
    }

    /// Every type that has been referred to, by name.
    pub fn finish(mut self) -> Map<String, Value> {
        let mut all = self.requests.take_definitions(true);
        all.extend(self.answers.take_definitions(true));
        all
    }
}

/// A doc comment's line breaks are only where its lines were full.
fn unwrap_description(schema: &mut Schema) {
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.replace('\n', " ");
    }
}

/// Every integer of the API is a count or a size, whichever Rust type holds it.
fn bound_integer(schema: &mut Schema) {
    if schema.get("format").and_then(Value::as_str).is_some_and(|it| it.contains("int")) {
        schema.remove("format");
        schema.ensure_object().entry("minimum").or_insert(json!(0));
    }
}

/// An optional field is left out, and never null, unless its type says that `nullClears` it.
/// `Option` alone does not say which.
fn forbid_optional_nulls(schema: &mut Schema) {
    if schema.remove("nullClears").is_some() {
        return;
    }
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    let Some(Value::Object(fields)) = schema.get_mut("properties") else { return };
    let optional = fields.iter_mut().filter(|(name, _)| !required.contains(&json!(name)));
    for field in optional.filter_map(|(_, field)| field.as_object_mut()) {
        if let Some([kind, null]) = field.get("type").and_then(Value::as_array).map(Vec::as_slice)
            && null == "null"
        {
            field.insert("type".into(), kind.clone());
        }
        if let Some(Value::Array(values)) = field.get_mut("enum") {
            values.retain(|value| !value.is_null());
        }
        if let Some([Value::Object(value), null]) =
            field.get("anyOf").and_then(Value::as_array).map(Vec::as_slice)
            && *null == json!({ "type": "null" })
        {
            let mut value = value.clone();
            field.remove("anyOf");
            value.append(field);
            *field = value;
        }
    }
}

/// An object has the fields of its struct and no others, unless its schema says otherwise.
fn forbid_other_fields(schema: &mut Schema) {
    if schema.get("properties").is_some() {
        schema.ensure_object().entry("additionalProperties").or_insert(json!(false));
    }
}
