//! Payloads that a sender wraps in base64 or in a signed token, opened so that paths can read them.

use data_encoding::{BASE64_NOPAD, BASE64URL_NOPAD};
use serde::Deserialize;

use super::edit::{quote, with_path};
use crate::event::Json;

/// A text member that holds a payload.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wrapped {
    pub path: String,
    pub format: Wrapping,
}

/// How a payload is written as text.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Wrapping {
    Base64,
    /// The claims of a JSON Web Token. Opening one does not check its signature.
    Jwt,
}

impl Wrapped {
    /// The payload as JSON text, or the wrapping itself if it holds no text. `None` if it is missing.
    ///
    /// It is found just as a proof finds what is signed. Otherwise a body could hold a genuine
    /// envelope where only the proof looks, and be taken whole as the event.
    pub fn payload(&self, body: Json) -> Option<String> {
        let wrapping = body.scalar_at(&self.path)?;
        Some(match self.format.open(&wrapping) {
            Some(text) if Json::parse(&text).is_ok() => text,
            text => quote(text.as_deref().unwrap_or(&wrapping)),
        })
    }

    /// `event` with the payload in the place of its wrapping, which is found through objects only.
    /// `None` if it is missing, or holds bytes that are not text.
    pub fn opened_in(&self, event: Json) -> Option<String> {
        let wrapping =
            self.path.split('.').try_fold(event, |it, key| it.members().and(it.get(key)))?;
        let text = self.format.open(&wrapping.as_str()?)?;
        let with = |payload: &str| with_path(event, &self.path, Some(payload));
        // Checked again as a whole, since the payload's depth adds to its place's.
        let as_json = Json::parse(&text).ok().map(|json| with(json.text()));
        Some(as_json.filter(|it| Json::parse(it).is_ok()).unwrap_or_else(|| with(&quote(&text))))
    }
}

impl Wrapping {
    fn open(self, wrapping: &str) -> Option<String> {
        let encoded = match self {
            Self::Base64 => wrapping,
            Self::Jwt => wrapping.split('.').nth(1)?,
        };
        let text = String::from_utf8(decode_base64(encoded)?).ok()?;
        let is_binary = text.bytes().any(|byte| byte < b' ' && !b"\t\n\r".contains(&byte));
        (!is_binary).then_some(text)
    }
}

/// In either alphabet, padded or not, and across lines.
fn decode_base64(text: &str) -> Option<Vec<u8>> {
    let digits: Vec<u8> = text.bytes().filter(|byte| !b"=\r\n".contains(byte)).collect();
    BASE64_NOPAD.decode(&digits).or_else(|_| BASE64URL_NOPAD.decode(&digits)).ok()
}
