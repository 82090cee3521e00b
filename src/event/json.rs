//! A borrowed view of JSON text that reads as JavaScript's `JSON.parse` would, with exact numbers.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::de::{Deserializer, IgnoredAny, Visitor};

use super::number::Number;
use super::scan;
use crate::base::limits::EVENT_DEPTH;

/// One valid JSON value. Of duplicate keys the last wins, and a lone surrogate reads as U+FFFD.
#[derive(Debug, Clone, Copy)]
pub struct Json<'a>(&'a str);

/// Why text cannot be an event.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JsonError {
    /// It is not JSON.
    Syntax,
    /// Valid, but nested deeper than [`EVENT_DEPTH`].
    TooDeep,
}

impl<'a> Json<'a> {
    /// Checks the text's syntax and depth, without building anything from it.
    pub fn parse(text: &'a str) -> Result<Self, JsonError> {
        // Ignoring a value checks its syntax alone, without recursion, so this takes what
        // `JSON.parse` takes and `serde_json::Value` would not: `1e999`, lone surrogates.
        serde_json::from_str::<IgnoredAny>(text).map_err(|_| JsonError::Syntax)?;
        if scan::nests_deeper_than(text, EVENT_DEPTH) {
            return Err(JsonError::TooDeep);
        }
        Ok(Self::trusted(text))
    }

    /// Wraps text without checking it. For text that [`Json::parse`] accepted earlier. Other text
    /// gives nonsense, never a panic.
    pub fn trusted(text: &'a str) -> Self {
        Self(text.trim_matches(scan::is_space))
    }

    /// The value as it was written, without the space around it.
    pub fn text(self) -> &'a str {
        self.0
    }

    /// Where this value is in text that holds it.
    pub(super) fn range_in(self, whole: &str) -> Range<usize> {
        let start = self.0.as_ptr().addr() - whole.as_ptr().addr();
        start..start + self.0.len()
    }

    /// An object's member, or an array's element if `key` is an index.
    pub fn get(self, key: &str) -> Option<Self> {
        match self.members() {
            Some(members) => members.filter(|(name, _)| name == key).last().map(|(_, value)| value),
            None => self.elements()?.nth(array_index(key)?),
        }
    }

    /// The value at keys joined by dots, such as `items.0.id`.
    pub fn at(self, dotted: &str) -> Option<Self> {
        dotted.split('.').try_fold(self, Self::get)
    }

    /// An array's elements, or `None` for any other value.
    pub fn elements(self) -> Option<impl Iterator<Item = Self>> {
        self.0.strip_prefix('[').map(Items)
    }

    /// Members in the order written, duplicates included.
    pub fn members(self) -> Option<impl Iterator<Item = (Cow<'a, str>, Self)>> {
        let mut items = Items(self.0.strip_prefix('{')?);
        let members = std::iter::from_fn(move || Some((items.next()?, items.next()?)));
        Some(members.filter_map(|(key, value)| Some((key.as_str()?, value))))
    }

    /// A string's content with its escapes decoded, or `None` for any other value.
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        let content = self.0.strip_prefix('"')?.strip_suffix('"')?;
        if !content.contains('\\') {
            return Some(Cow::Borrowed(content));
        }
        let decoded = serde_json::Deserializer::from_str(self.0).deserialize_bytes(LossyString);
        decoded.ok().map(Cow::Owned)
    }

    /// Whether the value is `null` itself, as a missing one is not.
    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    /// Whether a number anywhere inside is an integer past JavaScript's safe range, or too long to
    /// tell. `JSON.parse` may round such a number.
    pub fn has_unsafe_integer(self) -> bool {
        const ALWAYS_SAFE_DIGITS: usize = 15;
        scan::numbers(self.0)
            .filter(|text| text.len() > ALWAYS_SAFE_DIGITS || text.contains(['e', 'E']))
            .any(|text| Number::parse(text).ok().is_none_or(|number| number.is_unsafe_integer()))
    }
}

/// As in JavaScript, `01` and `+1` are not indexes.
pub(super) fn array_index(key: &str) -> Option<usize> {
    if key != "0" && key.starts_with(['0', '+']) { None } else { key.parse().ok() }
}

/// The keys and values in what is left of a container's text.
pub(super) struct Items<'a>(pub &'a str);

impl<'a> Iterator for Items<'a> {
    type Item = Json<'a>;

    fn next(&mut self) -> Option<Json<'a>> {
        let (item, rest) = scan::split_item(self.0)?;
        self.0 = rest;
        Some(Json(item))
    }
}

/// `serde_json` refuses a lone surrogate in a string, but hands it over in bytes, as WTF-8.
struct LossyString;

impl Visitor<'_> for LossyString {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        const SURROGATE_FIRST_BYTE: u8 = 0xED;
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            // A surrogate is three invalid bytes and must become one character.
            if chunk.invalid().first() == Some(&SURROGATE_FIRST_BYTE) {
                text.push(char::REPLACEMENT_CHARACTER);
            }
        }
        Ok(text)
    }
}
