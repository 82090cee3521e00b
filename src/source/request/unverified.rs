//! A request as it arrived, before anything is known of its sender.

use std::borrow::Cow;

use super::form;
use crate::base::http::Headers;

/// What the path of every ingest URL starts with. Its id comes next.
pub const INGEST_PATH: &str = "/webhooks/v1/ingest/";
/// The methods that carry an event to any source. Link previews and scanners send GET and HEAD to
/// any URL they see.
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
        form::field(self.query_text().as_bytes(), name)
    }

    /// What follows the `?`, as it was sent.
    pub(in crate::source) fn query_text(&self) -> &str {
        self.url.split_once('?').unwrap_or_default().1
    }

    /// What follows the id in the URL's path, without the slashes around it.
    pub(in crate::source) fn further_path(&self) -> &str {
        let path = self.url.split('?').next().unwrap_or_default();
        let from_id = path.split_once(INGEST_PATH).unwrap_or_default().1;
        from_id.split_once('/').unwrap_or_default().1.trim_matches('/')
    }
}
