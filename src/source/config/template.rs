//! A custom source's `signingString`: a template of the signed message, and where its values are.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::checks::{event_field, fault, header_names, not_blank, read};
use crate::base::limits::SIGNED_PARTS;
use crate::source::request::Field;
use crate::source::scheme::{Carrier, Framed, Layout, Part, Signature};

/// The template's field, as errors name it.
pub const TEMPLATE: &str = "signingString.template";

/// Where a template's variable, or a timestamp, is read from.
#[derive(Deserialize)]
#[serde(tag = "from", rename_all = "camelCase", deny_unknown_fields)]
pub enum ValueSource {
    Header {
        name: String,
        #[serde(default)]
        fallback: Vec<String>,
    },
    SignatureField {
        field: String,
    },
    Body {
        path: String,
    },
    Query {
        name: String,
    },
    Url {},
    Optional {
        value: Box<ValueSource>,
        #[serde(default)]
        before: String,
        #[serde(default)]
        after: String,
    },
    Constant {
        value: String,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HasTemplate {
    signing_string: Template,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "\"raw\", or an object with a `template`")]
struct Template {
    template: String,
    #[serde(default)]
    vars: BTreeMap<String, ValueSource>,
}

/// The parts of the message that a `signingString` other than `"raw"` describes.
pub fn message(signing_string: Value, signature: &Signature) -> Result<Vec<Part>, String> {
    let field = Map::from_iter([("signingString".to_owned(), signing_string)]);
    read::<HasTemplate>(field)?.signing_string.parts(signature)
}

impl ValueSource {
    /// The place in a request. `at` is this config's own field.
    pub fn field(self, at: &str) -> Result<Field, String> {
        match self {
            Self::Body { path } => event_field(&format!("{at}.path"), path),
            Self::Query { name } => not_blank(&format!("{at}.name"), &name).map(Field::Query),
            Self::Header { name, fallback } => {
                let (name_at, fallback_at) = (format!("{at}.name"), format!("{at}.fallback"));
                header_names((&name_at, &name), (&fallback_at, &fallback)).map(Field::Header)
            }
            _ => Err(fault(&format!("{at}.from"), "must be header, query or body")),
        }
    }

    /// The value as a part of `signature`'s message. `at` is this config's own field.
    pub fn part(self, at: &str, signature: &Signature) -> Result<Part, String> {
        Ok(Part::Field(match self {
            Self::Url {} => return Ok(Part::Url),
            Self::Constant { value } => return Ok(Part::Text(value)),
            Self::Optional { value, before, after } => {
                let Part::Field(field) = value.part(&format!("{at}.value"), signature)? else {
                    return Err(fault(&format!("{at}.value"), "must be a field of the request"));
                };
                return Ok(Part::Framed(Framed { before, field, after, in_lower_case: false }));
            }
            Self::Body { .. } | Self::Query { .. } | Self::Header { .. } => {
                let field = self.field(at)?;
                if let (Carrier::Headers(own), Field::Header(names)) = (&signature.carrier, &field)
                    && own.first() == names.first()
                {
                    let problem = "is the signature's header: use a signatureField";
                    return Err(fault(&format!("{at}.name"), problem));
                }
                field
            }
            Self::SignatureField { field } => match &signature.layout {
                Layout { item_separator: Some(_), label: Some(label), .. }
                    if label.name != field =>
                {
                    Field::Item(field)
                }
                Layout { first_item: Some(name), .. } if *name == field => Field::Item(field),
                _ => {
                    let problem = "needs signature.itemSeparator and signature.fieldSeparator, and \
                                   a name other than signature.field; or must be signature.firstField";
                    return Err(fault(&format!("{at}.field"), problem));
                }
            },
        }))
    }
}

impl Template {
    fn parts(self, signature: &Signature) -> Result<Vec<Part>, String> {
        let mut known = BTreeMap::new();
        known.insert("bodySha256".to_owned(), Part::BodySha256Hex);
        known.insert("bodyCrc32".to_owned(), Part::BodyCrc32);
        if signature.timestamp.is_some() {
            known.insert("timestamp".to_owned(), Part::Timestamp);
        }
        for (name, source) in self.vars {
            let part = source.part(&format!("signingString.vars.{name}"), signature)?;
            known.insert(name, part);
        }
        known.insert("body".to_owned(), Part::Body);

        let mut pieces = self.template.split('{');
        let mut parts = vec![Part::Text(pieces.next().unwrap_or_default().to_owned())];
        for piece in pieces {
            match piece.split_once('}').filter(|(name, _)| is_placeholder(name)) {
                Some((name, text)) => {
                    let part = known.get(name).ok_or_else(|| undefined(name))?;
                    parts.extend([part.clone(), Part::Text(text.to_owned())]);
                }
                None => parts.push(Part::Text(format!("{{{piece}"))),
            }
        }
        if parts.len() > SIGNED_PARTS {
            return Err(fault(TEMPLATE, "has too many placeholders"));
        }
        if parts.iter().filter(|part| **part == Part::Body).count() > 1 {
            return Err(fault(TEMPLATE, "can hold {body} only once"));
        }
        Ok(parts)
    }
}

/// Other braces are text, as in a template that is itself JSON.
fn is_placeholder(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || "_-.".contains(it))
}

fn undefined(name: &str) -> String {
    let place = if name == "timestamp" { "source.timestamp" } else { "signingString.vars" };
    fault(TEMPLATE, &format!("{{{name}}} is not defined in {place}"))
}
