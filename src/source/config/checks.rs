//! The checks that every kind of config makes of its fields. Each error names the field at fault.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::base::limits::{
    PATH_BYTES, SECOND_MS, SOURCE_LIST_ENTRIES, SPARE_HEADERS, URL_TOKEN_CHARS,
};
use crate::source::request::Field;

/// The error for a `problem` with one field.
pub fn fault(field: &str, problem: &str) -> String {
    format!("source.{field}: {problem}")
}

/// Deserialises `fields`, naming the path to any that does not fit.
pub fn read<T: DeserializeOwned>(fields: Map<String, Value>) -> Result<T, String> {
    serde_path_to_error::deserialize(Value::Object(fields)).map_err(|error| {
        match error.path().iter().next() {
            Some(_) => fault(&error.path().to_string(), &error.inner().to_string()),
            None => format!("source: {}", error.inner()),
        }
    })
}

/// `text` trimmed, unless that leaves nothing.
pub fn not_blank(field: &str, text: &str) -> Result<String, String> {
    let text = text.trim();
    if text.is_empty() { Err(fault(field, "cannot be empty")) } else { Ok(text.to_owned()) }
}

/// `name` in lower case, if a header can be called that.
pub fn header_name(field: &str, name: &str) -> Result<String, String> {
    let name = not_blank(field, name)?;
    if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
    {
        return Err(fault(field, "not a header name: it holds a space, a colon or the like"));
    }
    Ok(name.to_ascii_lowercase())
}

/// As [`header_name`], for a header of our answer whose value a stranger chooses. The others would
/// let that stranger speak to a browser in the dashboard's name.
pub fn answer_header(field: &str, name: &str) -> Result<String, String> {
    const FOR_BROWSERS: [&str; 6] =
        ["access-control-", "content-", "location", "refresh", "set-cookie", "transfer-"];
    let name = header_name(field, name)?;
    if FOR_BROWSERS.iter().any(|start| name.starts_with(start)) {
        return Err(fault(field, "cannot be a header that a browser acts on"));
    }
    Ok(name)
}

/// Each of `entries` built, unless there are too many.
pub fn short_list<T, U>(
    field: &str,
    entries: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    build: impl FnMut(T) -> Result<U, String>,
) -> Result<Vec<U>, String> {
    let entries = entries.into_iter();
    if entries.len() > SOURCE_LIST_ENTRIES {
        return Err(fault(field, &format!("takes {SOURCE_LIST_ENTRIES} entries at most")));
    }
    entries.map(build).collect()
}

/// A `verifyToken` that is all that keeps other customers' events out.
pub fn url_token(token: &str) -> Result<String, String> {
    if token.trim().chars().count() < URL_TOKEN_CHARS {
        return Err(fault(
            "verifyToken",
            &format!("must have {URL_TOKEN_CHARS} characters or more"),
        ));
    }
    Ok(token.trim().to_owned())
}

/// A timestamp's tolerance, in milliseconds.
pub fn tolerance_ms(field: &str, seconds: f64) -> Result<i64, String> {
    if seconds < 1.0 {
        return Err(fault(field, "must be 1 or more, or no request could arrive in time"));
    }
    Ok((seconds * SECOND_MS as f64) as i64)
}

/// A header and its alternatives, each given after its field's name.
pub fn header_names(first: (&str, &str), rest: (&str, &[String])) -> Result<Vec<String>, String> {
    if rest.1.len() > SPARE_HEADERS {
        return Err(fault(rest.0, &format!("takes {SPARE_HEADERS} headers at most")));
    }
    let others = rest.1.iter().map(|name| header_name(rest.0, name));
    [header_name(first.0, first.1)].into_iter().chain(others).collect()
}

/// The place in the event that a dotted path names.
pub fn event_field(field: &str, path: String) -> Result<Field, String> {
    Ok(Field::Event(vec![body_path(field, path)?]))
}

/// `path`, if it is a dotted path that an event could have.
pub fn body_path(field: &str, path: String) -> Result<String, String> {
    if path.len() > PATH_BYTES || path.split('.').any(str::is_empty) {
        return Err(fault(field, "must be a short dotted path into the body, such as `data.id`"));
    }
    Ok(path)
}
