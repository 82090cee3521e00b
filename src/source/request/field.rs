//! The places in a request that a source reads single values from.

use std::borrow::Cow;

use super::unverified::Unverified;
use crate::event::Json;

/// Where one value, such as an id or a time, is found.
#[derive(Clone, PartialEq, Eq)]
pub enum Field {
    /// The first of these headers that has a value.
    Header(Vec<String>),
    /// The first of these dotted paths that has a value.
    Event(Vec<String>),
    /// A parameter of the query.
    Query(String),
    /// A named item of the signature header, such as Stripe's `t`.
    Item(String),
}

/// What fields are read from. `event` is absent until the body has been decoded.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub request: &'a Unverified<'a>,
    pub event: Option<Json<'a>>,
    pub items: &'a [(&'a str, &'a str)],
}

impl<'a> Scope<'a> {
    pub fn new(request: &'a Unverified<'a>, event: Option<Json<'a>>) -> Self {
        Self { request, event, items: &[] }
    }
}

impl Field {
    /// The field's text in this request. An empty value counts as missing: as an id, it would make
    /// every event one.
    pub fn read<'a>(&self, scope: &Scope<'a>) -> Option<Cow<'a, str>> {
        match self {
            Self::Header(names) => {
                names.iter().find_map(|name| scope.request.header(name)).map(Cow::Borrowed)
            }
            Self::Event(paths) => paths
                .iter()
                .find_map(|path| scope.event?.scalar_at(path).filter(|text| !text.is_empty())),
            Self::Query(name) => scope.request.query(name).filter(|text| !text.is_empty()),
            Self::Item(name) => {
                let item = scope.items.iter().find(|(item, text)| item == name && !text.is_empty());
                item.map(|(_, text)| Cow::Borrowed(*text))
            }
        }
    }

    /// Whether reading the field needs the body decoded.
    pub fn is_in_event(&self) -> bool {
        matches!(self, Self::Event(_))
    }

    /// The first place that is looked in.
    pub fn name(&self) -> &str {
        match self {
            Self::Header(names) | Self::Event(names) => names.first().map_or("", String::as_str),
            Self::Query(name) | Self::Item(name) => name,
        }
    }
}
