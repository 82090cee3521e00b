//! Forms, URL-encoded and multipart, as objects of their fields.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::convert::Infallible;

use futures_util::{FutureExt, stream};
use serde::Serialize;

use super::refusal::Refusal;
use crate::base::exact_alloc;
use crate::base::limits::FORM_FIELDS;

/// The media type of a plain HTML form.
pub const URL_ENCODED: &str = "application/x-www-form-urlencoded";

/// A form's names and values, in the order sent.
pub type Fields<'a> = Vec<(Cow<'a, str>, Cow<'a, str>)>;

/// A body's fields, in either kind of form. `None` unless `content_type` names a form and `bytes`
/// hold one.
pub fn parse<'a>(content_type: &str, bytes: &'a [u8]) -> Result<Option<Fields<'a>>, Refusal> {
    if is_url_encoded(content_type) {
        // A form escapes its own spaces, so these are the line end of a file or of `echo`.
        return url_encoded(bytes.trim_ascii_end()).map(Some);
    }
    let Ok(boundary) = multer::parse_boundary(content_type) else { return Ok(None) };
    // The whole body is at hand, so the parser never waits.
    multipart(bytes, boundary).now_or_never().and_then(Result::ok).map(within_limit).transpose()
}

/// Whether `content_type` names a plain HTML form.
pub fn is_url_encoded(content_type: &str) -> bool {
    content_type.split(';').next().unwrap_or_default().trim().eq_ignore_ascii_case(URL_ENCODED)
}

/// Whether `content_type` names a multipart form, with its boundary.
pub fn is_multipart(content_type: &str) -> bool {
    multer::parse_boundary(content_type).is_ok()
}

/// The fields of a URL-encoded form, refused if there are too many.
pub fn url_encoded(bytes: &[u8]) -> Result<Fields<'_>, Refusal> {
    within_limit(form_urlencoded::parse(bytes).take(FORM_FIELDS + 1).collect())
}

/// The first value of `name` in a URL-encoded form or a query.
pub fn field<'a>(bytes: &'a [u8], name: &str) -> Option<Cow<'a, str>> {
    let mut fields = form_urlencoded::parse(bytes).take(FORM_FIELDS);
    fields.find(|(field, _)| field == name).map(|(_, value)| value)
}

/// The fields as a JSON object. A repeated field becomes an array of its values.
pub fn to_json(fields: &Fields) -> String {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Value<'a> {
        One(&'a str),
        Many(&'a [&'a str]),
    }

    let mut values = BTreeMap::<&str, Vec<&str>>::new();
    for (name, value) in fields {
        values.entry(name).or_default().push(value);
    }
    let members = values.iter().map(|(name, values)| match values.as_slice() {
        [value] => (name, Value::One(value)),
        values => (name, Value::Many(values)),
    });
    exact_alloc::to_string(&members.collect::<BTreeMap<_, _>>())
}

async fn multipart(bytes: &[u8], boundary: String) -> multer::Result<Fields<'static>> {
    let whole = stream::iter([Ok::<_, Infallible>(bytes.to_vec())]);
    let mut parts = multer::Multipart::new(whole, boundary);
    let mut fields = Fields::new();
    while fields.len() <= FORM_FIELDS
        && let Some(part) = parts.next_field().await?
    {
        let name = part.name().unwrap_or_default().to_owned();
        let value = exact_alloc::lossy(&part.bytes().await?).into_owned();
        fields.push((name.into(), value.into()));
    }
    Ok(fields)
}

fn within_limit(fields: Fields) -> Result<Fields, Refusal> {
    if fields.len() > FORM_FIELDS { Err(Refusal::TooManyElements) } else { Ok(fields) }
}
