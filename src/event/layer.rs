//! What a string can hold that a path goes on into: JSON, as a queue's message does, or XML.

use std::borrow::Cow;

use super::json::Json;
use super::xml::Document;
use crate::base::limits::STRING_LAYERS;

/// The content of one string, parsed.
pub struct Layer {
    pub content: Content,
    /// How many strings it is inside.
    pub depth: usize,
}

pub enum Content {
    /// A valid object or array.
    Json(String),
    Xml(Document),
}

impl Layer {
    /// Whether a text that is inside `depth` strings is worth parsing.
    pub fn may_be_in(text: &str, depth: usize) -> bool {
        depth < STRING_LAYERS && start_of(text).starts_with(['{', '[', '<'])
    }

    /// What the text holds. Each layer has the limits of an event.
    pub fn parse(text: Cow<str>, depth: usize) -> Option<Self> {
        if !Self::may_be_in(&text, depth) {
            return None;
        }
        let start = start_of(&text);
        let content = if start.starts_with('<') {
            Content::Xml(Document::parse(start)?)
        } else {
            let json = Json::parse(start).ok()?.text();
            Content::Json(if json.len() == text.len() { text.into_owned() } else { json.into() })
        };
        Some(Self { content, depth: depth + 1 })
    }
}

fn start_of(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim_ascii_start()
}
