//! What every paged route takes: a page's size, and its cursor.

use data_encoding::BASE64URL_NOPAD;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::query::{Parameter, ParameterKind, Query};
use crate::base::error::Result;
use crate::base::limits::{ENDPOINTS_PER_REQUEST, PAGE_MAX};

pub const SIZE: Parameter = Parameter {
    label: "page[size]",
    kind: ParameterKind::CountUpTo(PAGE_MAX),
    description: "25 by default.",
};
/// [`SIZE`], for a page of endpoints.
pub const ENDPOINTS_SIZE: Parameter = Parameter {
    kind: ParameterKind::CountUpTo(ENDPOINTS_PER_REQUEST),
    description: "500 by default, or 25 once there are more than 1,000.",
    ..SIZE
};
pub const AFTER: Parameter = Parameter::text("page[after]", "An earlier answer's `next`.");
pub const BEFORE: Parameter = Parameter::text("page[before]", "An earlier answer's `previous`.");

/// A place in some order, as the text that `page[after]` takes.
pub fn encode_cursor(place: &impl Serialize) -> String {
    BASE64URL_NOPAD.encode(&serde_json::to_vec(place).unwrap_or_default())
}

/// The place that a parameter names, if it is given.
pub fn cursor<T: DeserializeOwned>(query: &Query, parameter: &Parameter) -> Result<Option<T>> {
    query.parsed(parameter, "a cursor from an earlier page of this list", |text| {
        serde_json::from_slice(&BASE64URL_NOPAD.decode(text.as_bytes()).ok()?).ok()
    })
}

/// The size that `query` asks for, which may be up to `most`.
pub fn page_size(query: &Query, most: usize) -> Result<Option<usize>> {
    query.parsed(&SIZE, &format!("from 1 to {most}"), |text| {
        text.parse().ok().filter(|size| (1..=most).contains(size))
    })
}
