//! Meta batches at three levels: entries, their changes, and each change's messages or statuses.
//! Messenger's and Instagram's entries list their messages directly.
//!
//! An update means little without what surrounds it, such as the phone number it was sent to. So
//! each keeps its envelope, with one element in every list, and a path reads the same in all.

use super::edit::with_member;
use super::refusal::Refusal;
use crate::base::limits::{BATCH_ELEMENTS, EVENT_BYTES};
use crate::event::Json;

const UPDATE_LISTS: [&str; 2] = ["messages", "statuses"];

/// The JSON of each message, status or other change in a body.
pub fn updates(body: Json) -> Result<Vec<String>, Refusal> {
    split(body, "entry", |entry| match entry.get("messaging") {
        Some(_) => split(entry, "messaging", |message| Ok(vec![message.text().to_owned()])),
        None => split(entry, "changes", split_change),
    })
}

/// A copy of `parent` for each piece of each element of its list `key`.
fn split(
    parent: Json,
    key: &str,
    pieces: impl Fn(Json) -> Result<Vec<String>, Refusal>,
) -> Result<Vec<String>, Refusal> {
    let envelope = with_member(parent, key, Some("[]"));
    let mut copies = Copies::default();
    for element in elements(parent, key) {
        for piece in pieces(element)? {
            copies.push(with_only(Json::trusted(&envelope), key, &piece))?;
        }
    }
    Ok(copies.or_whole(parent))
}

fn split_change(change: Json) -> Result<Vec<String>, Refusal> {
    let mut copies = Copies::default();
    let value = change.get("value").unwrap_or(Json::trusted("{}"));
    if UPDATE_LISTS.iter().flat_map(|key| elements(value, key)).nth(1).is_none() {
        return Ok(copies.or_whole(change));
    }
    let contacts: Vec<_> = elements(value, "contacts")
        .filter_map(|it| Some((it.get("wa_id")?.scalar()?, it)))
        .collect();
    let drop = |text: String, key: &&str| with_member(Json::trusted(&text), key, None);
    let shared = UPDATE_LISTS.iter().chain(&["contacts"]).fold(value.text().to_owned(), drop);
    let envelope = with_member(change, "value", Some("{}"));

    for key in UPDATE_LISTS {
        for update in elements(value, key) {
            let mut text = with_only(Json::trusted(&shared), key, update.text());
            let person = update.get("from").or(update.get("recipient_id")).and_then(Json::scalar);
            if let Some((_, contact)) = contacts.iter().find(|(id, _)| Some(id) == person.as_ref())
            {
                text = with_only(Json::trusted(&text), "contacts", contact.text());
            }
            copies.push(with_member(Json::trusted(&envelope), "value", Some(&text)))?;
        }
    }
    Ok(copies.texts)
}

fn elements<'a>(parent: Json<'a>, key: &str) -> impl Iterator<Item = Json<'a>> + use<'a> {
    parent.get(key).and_then(Json::elements).into_iter().flatten()
}

fn with_only(parent: Json, key: &str, element: &str) -> String {
    with_member(parent, key, Some(&format!("[{element}]")))
}

/// Copying envelopes multiplies them, so the total is bounded as it grows.
#[derive(Default)]
struct Copies {
    texts: Vec<String>,
    bytes: usize,
}

impl Copies {
    fn push(&mut self, text: String) -> Result<(), Refusal> {
        self.bytes += text.len();
        self.texts.push(text);
        if self.texts.len() > BATCH_ELEMENTS {
            return Err(Refusal::TooManyElements);
        }
        if self.bytes > EVENT_BYTES { Err(Refusal::TooLarge) } else { Ok(()) }
    }

    fn or_whole(self, whole: Json) -> Vec<String> {
        if self.texts.is_empty() { vec![whole.text().to_owned()] } else { self.texts }
    }
}
