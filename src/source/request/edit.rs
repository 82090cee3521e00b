//! Changing one member of a JSON object. Every other value keeps its text, digit for digit.

use crate::event::Json;

/// `object` with `key` set to the JSON text `value`, or dropped. Every duplicate of `key` goes.
/// Anything but an object counts as an empty one.
pub fn with_member(object: Json, key: &str, mut value: Option<&str>) -> String {
    let mut text = String::with_capacity(object.text().len());
    text.push('{');
    for (name, old) in object.members().into_iter().flatten() {
        if let Some(value) = if name == key { value.take() } else { Some(old.text()) } {
            push_member(&mut text, &name, value);
        }
    }
    if let Some(value) = value {
        push_member(&mut text, key, value);
    }
    text.push('}');
    text
}

/// As [`with_member`], at the end of a dotted path. Objects on the way are made as needed.
pub fn with_path(object: Json, path: &str, value: Option<&str>) -> String {
    let Some((key, rest)) = path.split_once('.') else { return with_member(object, path, value) };
    let inner = with_path(object.get(key).unwrap_or(Json::trusted("{}")), rest, value);
    with_member(object, key, Some(&inner))
}

/// `value` with what is at a dotted path removed. `None` if there is nothing at `path`.
pub fn without_path(value: Json, path: &str) -> Option<String> {
    let (key, rest) = path.split_once('.').map_or((path, None), |(key, rest)| (key, Some(rest)));
    let inner = value.get(key)?;
    let inner = match rest {
        Some(rest) => Some(without_path(inner, rest)?),
        None => None,
    };
    let Some(elements) = value.elements() else {
        return Some(with_member(value, key, inner.as_deref()));
    };
    // Null keeps the places of the elements that follow.
    let mut texts: Vec<_> = elements.map(Json::text).collect();
    *texts.get_mut(key.parse::<usize>().ok()?)? = inner.as_deref().unwrap_or("null");
    Some(format!("[{}]", texts.join(",")))
}

/// `text` as a JSON string.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn push_member(object: &mut String, name: &str, value: &str) {
    if object.len() > "{".len() {
        object.push(',');
    }
    object.extend([&quote(name), ":", value]);
}
