//! A place that a path can come to: in the JSON that was sent, or in what a string there holds.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;
use std::rc::Rc;

use super::json::Json;
use super::layer::{Content, Layer};
use super::value::Value;
use super::xml::Siblings;

/// `<a/>`
const SHORTEST_ELEMENT_BYTES: usize = 4;

#[derive(Clone)]
pub enum Node<'a> {
    Sent(Json<'a>),
    /// A range of the layer's JSON text, or of its XML's entries.
    Held(Rc<Layer>, Range<usize>),
}

/// What is at a node.
pub enum Form<'n> {
    Json(Json<'n>),
    Xml(Siblings<'n>),
}

/// Names a node by where it is in memory, and so only for as long as its layer lives.
pub type NodeId = (usize, usize, usize);

impl<'a> Node<'a> {
    pub fn top_of(layer: Rc<Layer>) -> Self {
        let range = match &layer.content {
            Content::Json(text) => 0..text.len(),
            Content::Xml(document) => document.top().range,
        };
        Self::Held(layer, range)
    }

    pub fn form(&self) -> Form<'_> {
        match self {
            Self::Sent(json) => Form::Json(*json),
            Self::Held(layer, range) => match &layer.content {
                Content::Json(text) => {
                    Form::Json(Json::trusted(text.get(range.clone()).unwrap_or_default()))
                }
                Content::Xml(document) => Form::Xml(document.at(range.clone())),
            },
        }
    }

    /// The node of something that was found in this one's [`form`](Self::form).
    pub fn part(&self, part: Form) -> Self {
        match (self, self.form(), part) {
            (Self::Sent(whole), _, Form::Json(part)) => {
                let text = whole.text().get(part.range_in(whole.text()));
                Self::Sent(Json::trusted(text.unwrap_or_default()))
            }
            (Self::Held(layer, range), Form::Json(whole), Form::Json(part)) => {
                let Range { start, end } = part.range_in(whole.text());
                Self::Held(Rc::clone(layer), range.start + start..range.start + end)
            }
            (Self::Held(layer, _), _, Form::Xml(part)) => Self::Held(Rc::clone(layer), part.range),
            // JSON has no XML parts, nor XML any of JSON.
            _ => self.clone(),
        }
    }

    /// An array's elements, or each of the XML elements, even if there is only one.
    pub fn elements(&self) -> impl Iterator<Item = Self> {
        let (json, xml) = match self.form() {
            Form::Json(json) => (json.elements(), None),
            Form::Xml(siblings) => (None, Some(siblings.each())),
        };
        let json = json.into_iter().flatten().map(Form::Json);
        json.chain(xml.into_iter().flatten().map(Form::Xml)).map(|part| self.part(part))
    }

    /// Whether it is an array, or an XML element that is repeated.
    pub fn is_list(&self) -> bool {
        match self.form() {
            Form::Json(json) => json.elements().is_some(),
            Form::Xml(siblings) => siblings.range.len() > 1,
        }
    }

    /// A string's content, or an XML element's text.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        match self.form() {
            Form::Json(json) => json.as_str(),
            Form::Xml(siblings) => siblings.text().map(Cow::Borrowed),
        }
    }

    pub fn value(&self) -> Value<'a> {
        match (self, self.form()) {
            (Self::Sent(json), _) => (*json).into(),
            (_, Form::Json(json)) => Value::from(json).into_owned(),
            (_, Form::Xml(siblings)) => {
                siblings.text().map_or(Value::Object, |text| Value::String(text.to_owned().into()))
            }
        }
    }

    /// How many strings it is inside.
    pub fn depth(&self) -> usize {
        match self {
            Self::Sent(_) => 0,
            Self::Held(layer, _) => layer.depth,
        }
    }

    /// No more than it took to write.
    pub fn bytes(&self) -> usize {
        match self.form() {
            Form::Json(json) => json.text().len(),
            Form::Xml(siblings) => {
                siblings.text().map_or(0, str::len) + siblings.range.len() * SHORTEST_ELEMENT_BYTES
            }
        }
    }

    pub fn id(&self) -> NodeId {
        match self {
            Self::Sent(json) => (json.text().as_ptr().addr(), 0, 0),
            Self::Held(layer, range) => (Rc::as_ptr(layer).addr(), range.start, range.end),
        }
    }

    fn spelling(&self) -> Result<&str, NodeId> {
        match self.form() {
            Form::Json(json) => Ok(json.text()),
            Form::Xml(_) => Err(self.id()),
        }
    }
}

/// JSON that is written alike is equal, wherever it is.
impl Ord for Node<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.spelling().cmp(&other.spelling())
    }
}

impl PartialOrd for Node<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Node<'_> {}
