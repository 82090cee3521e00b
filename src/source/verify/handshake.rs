//! Requests that test an endpoint's URL. They get an answer and are never deliveries.

use serde_json::json;

use super::verified::Verified;
use crate::base::digest::{self, Hash};
use crate::base::http::Response;
use crate::base::limits::UNSIGNED_HANDSHAKE_BYTES;
use crate::source::request::{Field, Scope};
use crate::source::scheme::{Encoding, Key};

/// How a handshake is recognised, and what it is told.
pub struct Handshake {
    pub when: Field,
    /// `None`: any value.
    pub equals: Option<String>,
    pub reply: Reply,
}

/// What the sender wants back from a handshake.
pub enum Reply {
    Fixed(Response),
    /// The field, as plain text.
    Echo(Field),
    /// The field, as this member of a JSON object.
    EchoInJson(Field, String),
    /// The field, as this header of the response.
    EchoInHeader(Field, String, Response),
    /// A GET of the URL in the field, which must begin in one of these ways.
    Visit(Field, Vec<String>),
    /// Zoom wants its token back with a MAC under the signing secret. Unverified, that would sign
    /// any text for anyone.
    Zoom,
}

impl Handshake {
    /// What comes of the request in `scope`, if it is this handshake. `key` is what verified it.
    pub fn answer(&self, scope: &Scope, key: Option<&Key>) -> Option<Verified> {
        let value = self.when.read(scope)?;
        if self.equals.as_ref().is_some_and(|wanted| *wanted != value) {
            return None;
        }
        let read = |field: &Field| field.read(scope).unwrap_or_default();
        Some(Verified::Handshake(match &self.reply {
            Reply::Fixed(response) => response.clone(),
            Reply::Echo(field) => Response::text(200, read(field).as_bytes()),
            Reply::EchoInJson(field, member) => {
                Response::json(200, json!({member: read(field)}).to_string())
            }
            Reply::EchoInHeader(field, name, response) => {
                with_echo(response.clone(), name, &read(field))
            }
            Reply::Visit(field, beginnings) => {
                let (url, response) = (read(field).into_owned(), Response::empty(200));
                if beginnings.iter().any(|beginning| url.starts_with(beginning)) {
                    return Some(Verified::Confirmation { url, response });
                }
                Response::text(400, "The URL to confirm at is not the provider's own.")
            }
            Reply::Zoom => {
                let token = scope.event?.at("payload.plainToken")?.as_str()?;
                let mac = digest::hmac(Hash::Sha256, key?.mac_key()?, &[token.as_bytes()]);
                let body =
                    json!({"plainToken": token, "encryptedToken": Encoding::Hex.encode(&mac)});
                Response::json(200, body.to_string())
            }
        }))
    }
}

/// Adds a header of the sender's text, unless that is long or no header could hold it.
pub fn with_echo(response: Response, name: &str, text: &str) -> Response {
    let fits = text.len() <= UNSIGNED_HANDSHAKE_BYTES
        && text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if fits { response.header(name.to_owned(), text) } else { response }
}
