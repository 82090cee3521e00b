//! Reading an endpoint's `source`: a preset's name, a preset with options, or a custom config.

use serde_json::{Map, Value};

use super::custom;
use super::options::from_preset;
use super::reception::Reception;
use crate::source::presets::{self, Preset};
use crate::source::verify::Source;

impl Source {
    /// Builds the source that an endpoint's config describes. The error starts with the field at
    /// fault, as in `source.signatureHeader: ...`.
    pub fn parse(config: &Value) -> Result<Self, String> {
        match config {
            Value::String(name) => from_preset(find("source", name)?, Map::new()),
            Value::Object(fields) => {
                let mut fields = fields.clone();
                Reception::take_from(&mut fields)?.apply(from_fields(fields)?)
            }
            _ => Err("source: expected a preset's name, such as \"stripe\", or an object".into()),
        }
    }
}

fn from_fields(mut fields: Map<String, Value>) -> Result<Source, String> {
    if fields.contains_key("scheme") {
        return custom::parse(fields);
    }
    let Some(Value::String(name)) = fields.remove("preset") else {
        return Err("source: give `preset` a provider's name, or give a `scheme`".into());
    };
    from_preset(find("source.preset", &name)?, fields)
}

fn find(field: &str, name: &str) -> Result<&'static Preset, String> {
    presets::find(name).ok_or_else(|| {
        let name: String = name.chars().take(64).collect();
        let names = presets::by_name().iter().map(|it| it.name).collect::<Vec<_>>().join(", ");
        format!("{field}: no preset is called `{name}`. Give a custom config, or one of: {names}")
    })
}
