//! Netlify sends an HS256 JSON Web Token that holds the body's hash.

use data_encoding::BASE64URL_NOPAD;
use serde::{Deserialize, Serialize};

use super::encoding::Encoding;
use super::key::Key;
use super::signature::Algorithm;
use crate::base::digest::{self, Hash};
use crate::source::request::{Refusal, Unverified};

/// Where Netlify puts its token.
pub const SIGNATURE_HEADER: &str = "x-webhook-signature";

#[derive(PartialEq, Serialize, Deserialize)]
struct Claims {
    iss: String,
    sha256: String,
}

impl Claims {
    fn of(body: &[u8]) -> Self {
        Self { iss: "netlify".to_owned(), sha256: Encoding::Hex.encode(&digest::sha256(&[body])) }
    }
}

/// The key that signed a token for the request's body.
pub fn check<'k>(request: &Unverified, keys: &'k [Key]) -> Result<&'k Key, Refusal> {
    let token = request.header(SIGNATURE_HEADER).ok_or(Refusal::MissingSignature)?;
    signer(token, request.body, keys).ok_or(Refusal::SignatureMismatch)
}

/// The token's own `alg` is never read: it is HS256 or it fails.
fn signer<'k>(token: &str, body: &[u8], keys: &'k [Key]) -> Option<&'k Key> {
    let decode = |part: &str| BASE64URL_NOPAD.decode(part.as_bytes()).ok();
    let (signed, signature) = token.rsplit_once('.')?;
    let signatures = [decode(signature)?];
    let hs256 = Algorithm::Hmac(Hash::Sha256);
    let key = keys.iter().find(|key| hs256.signed(key, &[signed.as_bytes()], &signatures))?;
    let claims: Claims = serde_json::from_slice(&decode(signed.split_once('.')?.1)?).ok()?;
    (claims == Claims::of(body)).then_some(key)
}

/// The token that Netlify would send with `body`.
pub fn token(mac_key: &[u8], body: &[u8]) -> String {
    let header = BASE64URL_NOPAD.encode(br#"{"alg":"HS256","typ":"JWT"}"#);
    let claims = serde_json::to_vec(&Claims::of(body)).unwrap_or_default();
    let signed = format!("{header}.{}", BASE64URL_NOPAD.encode(&claims));
    let mac = digest::hmac(Hash::Sha256, mac_key, &[signed.as_bytes()]);
    format!("{signed}.{}", BASE64URL_NOPAD.encode(&mac))
}
