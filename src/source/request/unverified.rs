//! A request as it arrived, before anything is known of its sender.

use std::borrow::Cow;

use super::form;
use crate::base::http::Headers;

/// The methods that can carry an event. GET and HEAD never deliver: link previews and scanners send
/// them to any URL they see.
pub const DELIVERY_METHODS: [&str; 3] = ["POST", "PUT", "PATCH"];

/// A request to an ingest URL, which anyone may have sent.
pub struct Unverified<'a> {
    /// The HTTP method, in upper case.
    pub method: &'a str,
    /// The public origin, then the path and query as sent.
    pub url: &'a str,
    /// Every header, credentials included, by lower-case name.
    pub headers: &'a Headers,
    /// The bytes as sent, which is what a signature covers.
    pub body: &'a [u8],
}

impl Unverified<'_> {
    /// A header's value, by its lower-case name. An empty header counts as missing.
    pub(in crate::source) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The first value of a query parameter, decoded.
    pub(in crate::source) fn query(&self, name: &str) -> Option<Cow<'_, str>> {
        let (_, query) = self.url.split_once('?')?;
        form::field(query.as_bytes(), name)
    }
}
