//! What a path finds, decoded as far as matching and filters need.

use std::borrow::Cow;

use super::json::Json;
use super::number::Number;

/// Enough to recognise a value by, and little to store with each delivery.
const SHOWN_CHARS: usize = 200;

/// The value at a path. An array or an object is known only by its kind.
#[derive(Debug, Clone, PartialEq)]
pub enum Value<'a> {
    Missing,
    Null,
    Bool(bool),
    Number(Number<'a>),
    String(Cow<'a, str>),
    OverlongNumber,
    Array,
    Object,
}

impl<'a> Value<'a> {
    /// The text that `match` compares.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Bool(value) => Some(bool_text(*value)),
            Self::Number(number) => Some(number.as_str()),
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// As [`Value::text`], without a copy.
    pub fn into_text(self) -> Option<Cow<'a, str>> {
        match self {
            Self::Bool(value) => Some(Cow::Borrowed(bool_text(value))),
            Self::Number(number) => Some(number.into_text()),
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// The same value, free of the text that it was read from.
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Number(number) => Value::Number(number.into_owned()),
            Self::String(text) => Value::String(text.into_owned().into()),
            Self::Missing => Value::Missing,
            Self::Null => Value::Null,
            Self::Bool(value) => Value::Bool(value),
            Self::OverlongNumber => Value::OverlongNumber,
            Self::Array => Value::Array,
            Self::Object => Value::Object,
        }
    }

    /// A text that any two values have in common if a filter's `==` holds between them.
    pub fn into_equality_key(self) -> Option<Cow<'a, str>> {
        let text = self.into_text()?;
        let respelled = Number::parse(&text).ok().filter(|number| number.as_str() != text);
        Some(respelled.map(|number| number.into_owned().into_text()).unwrap_or(text))
    }

    /// The value for people to read, or `None` if it is missing.
    pub fn describe(&self) -> Option<String> {
        let text = match self {
            Self::Null => "null",
            Self::OverlongNumber => "a number with too many digits",
            Self::Array => "an array",
            Self::Object => "an object",
            _ => self.text()?,
        };
        Some(shorten(text))
    }
}

impl<'a> From<Json<'a>> for Value<'a> {
    fn from(json: Json<'a>) -> Self {
        match json.text().as_bytes().first() {
            Some(b'"') => json.as_str().map_or(Self::Missing, Self::String),
            Some(b'{') => Self::Object,
            Some(b'[') => Self::Array,
            Some(b't') => Self::Bool(true),
            Some(b'f') => Self::Bool(false),
            Some(b'n') => Self::Null,
            _ => Number::parse(json.text()).map_or(Self::OverlongNumber, Self::Number),
        }
    }
}

impl<'a> Json<'a> {
    /// The text that `match` compares. Null, objects, arrays and over-long numbers have none.
    pub fn scalar(self) -> Option<Cow<'a, str>> {
        Value::from(self).into_text()
    }
}

/// Cuts text that is shown to people.
pub fn shorten(text: &str) -> String {
    let mut chars = text.chars();
    let mut shown: String = chars.by_ref().take(SHOWN_CHARS).collect();
    shown.extend(chars.next().map(|_| '…'));
    shown
}

fn bool_text(value: bool) -> &'static str {
    if value { "true" } else { "false" }
}
