//! Checks on what people wrote, with errors that name the field.

use serde::de::{DeserializeOwned, Deserializer};

use crate::base::error::{Code, Error, Result};
use crate::base::limits::NAME_CHARS;
use crate::base::time::parse_duration;

/// A request's body: a JSON object, or nothing at all.
pub fn from_body<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    let invalid = |problem: String| Code::InvalidRequest.error(problem);
    let json = match body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii_start() {
        [] => b"{}",
        json @ [b'{', ..] => json,
        _ => return Err(invalid("The body must be a JSON object.".into())),
    };
    let mut parser = serde_json::Deserializer::from_slice(json);
    let value = read(&mut parser).map_err(invalid)?;
    parser.end().map_err(|problem| invalid(describe(&problem)))?;
    Ok(value)
}

/// Reads JSON that is parsed already. The error names the field, and never quotes its value.
pub fn from_value<T: DeserializeOwned>(value: serde_json::Value) -> std::result::Result<T, String> {
    read(value)
}

fn read<'de, T: DeserializeOwned>(
    json: impl Deserializer<'de, Error = serde_json::Error>,
) -> std::result::Result<T, String> {
    serde_path_to_error::deserialize(json).map_err(|error| {
        match error.path().to_string().as_str() {
            "." | "?" => describe(error.inner()),
            field => format!("{field}: {}", describe(error.inner())),
        }
    })
}

fn describe(problem: &serde_json::Error) -> String {
    let message = problem.to_string();
    if !problem.is_data() {
        return format!("The body is not valid JSON ({message}).");
    }
    let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(before, _)| before);
    match message.rsplit_once(", expected ") {
        // The first half quotes the value, which may be a secret in the wrong place.
        Some((_, expected)) if message.starts_with("invalid ") => format!("expected {expected}"),
        _ => message.to_owned(),
    }
}

/// A field that takes one string or several.
#[derive(serde::Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub enum Texts {
    /// A bare string.
    One(String),
    /// A list.
    Many(Vec<String>),
}

impl Texts {
    /// The strings, however they were written.
    pub fn into_vec(self) -> Vec<String> {
        match self {
            Self::One(text) => vec![text],
            Self::Many(texts) => texts,
        }
    }
}

/// Reads a field such as `10m` as milliseconds.
pub fn duration(field: &str, text: &str) -> Result<i64> {
    parse_duration(text)
        .ok_or_else(|| Error::invalid(field, "must be a duration such as 30s, 10m, 1h30m or 2d"))
}

/// Refuses a text that is empty or has more than `most` characters.
pub fn check_length(field: &str, text: &str, most: usize) -> Result<()> {
    if (1..=most).contains(&text.chars().count()) {
        return Ok(());
    }
    Err(Error::invalid(field, format!("must have 1 to {most} characters")))
}

/// Whether this could be an endpoint's declared id, a subscriber's id or a relay's name.
pub fn is_name(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_.:-".contains(c);
    (1..=NAME_CHARS).contains(&text.len()) && text.chars().all(is_allowed)
}

/// The error for a `field` that fails [`is_name`].
pub fn bad_name(field: &str) -> Error {
    Error::invalid(
        field,
        format!("must be 1 to {NAME_CHARS} of letters, digits, `_`, `.`, `:` and `-`"),
    )
}
