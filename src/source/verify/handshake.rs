//! Signed requests that test an endpoint's URL. They get an answer and are never deliveries.

use serde_json::json;

use crate::base::digest::{self, Hash};
use crate::base::http::Response;
use crate::source::request::{Field, Scope};
use crate::source::scheme::{Encoding, Key};

/// A signed request, recognised after it has been verified.
pub struct Handshake {
    pub when: Field,
    pub equals: String,
    pub reply: Reply,
}

/// What the sender wants back from a handshake.
pub enum Reply {
    Fixed(Response),
    Echo(Field),
    /// Zoom wants its token back with a MAC under the signing secret. Unverified, that would sign
    /// any text for anyone.
    Zoom,
}

impl Handshake {
    /// The reply, if the verified request in `scope` is this handshake.
    pub fn answer(&self, scope: &Scope, key: Option<&Key>) -> Option<Response> {
        if self.when.read(scope)? != self.equals {
            return None;
        }
        Some(match &self.reply {
            Reply::Fixed(response) => response.clone(),
            Reply::Echo(field) => {
                Response::text(200, field.read(scope).unwrap_or_default().as_bytes())
            }
            Reply::Zoom => {
                let token = scope.event?.at("payload.plainToken")?.as_str()?;
                let mac = digest::hmac(Hash::Sha256, key?.mac_key()?, &[token.as_bytes()]);
                let body =
                    json!({"plainToken": token, "encryptedToken": Encoding::Hex.encode(&mac)});
                Response::json(200, body.to_string())
            }
        })
    }
}
