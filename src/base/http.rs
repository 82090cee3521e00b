//! HTTP as the core sees it: plain values, free of any runtime's types.

use std::borrow::Cow;
use std::collections::BTreeMap;

/// Header values by lower-case name. A repeated header's values are joined with `, `.
pub type Headers = BTreeMap<String, String>;

/// A whole response, for the runtime to send.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Response {
    /// The HTTP status.
    pub status: u16,
    /// By lower-case name, in the order in which they are sent.
    pub headers: Vec<(Cow<'static, str>, String)>,
    /// Empty for none.
    pub body: Vec<u8>,
}

impl Response {
    /// A response with no headers and no body.
    pub fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Vec::new() }
    }

    /// A response whose body is JSON already.
    pub fn json(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self::with_body(status, "application/json", body)
    }

    /// A plain text response. It is `nosniff`, because handshakes echo text that the sender chose.
    pub fn text(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self::with_body(status, "text/plain; charset=utf-8", body)
            .header("x-content-type-options", "nosniff")
    }

    /// A response with a body of any type.
    pub fn with_body(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: vec![("content-type".into(), content_type.to_owned())],
            body: body.into(),
        }
    }

    /// Adds a header.
    #[must_use]
    pub fn header(mut self, name: impl Into<Cow<'static, str>>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }
}
