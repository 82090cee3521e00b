//! Twilio signs the URL and a form's fields. Any other body is bound by a hash in the URL.

use std::collections::BTreeSet;

use url::{Position, Url};

use super::encoding::Encoding;
use super::key::Key;
use super::signature::Algorithm;
use crate::base::digest::{self, Hash};
use crate::source::request::{Refusal, Unverified, form};

/// Where Twilio puts its HMAC, in base64.
pub const SIGNATURE_HEADER: &str = "x-twilio-signature";
/// The query parameter that binds a body which is not a form.
pub const BODY_HASH_PARAMETER: &str = "bodySHA256";
const SHA256_BYTES: usize = 32;

/// Whether the signature covers the body's form fields, not its hash.
pub fn signs_form(request: &Unverified) -> bool {
    request.query(BODY_HASH_PARAMETER).is_none()
}

/// The key that signed the request.
pub fn check<'k>(request: &Unverified, keys: &'k [Key]) -> Result<&'k Key, Refusal> {
    let text = request.header(SIGNATURE_HEADER).ok_or(Refusal::MissingSignature)?;
    let signature = Encoding::Base64.decode(text).ok_or(Refusal::SignatureMismatch)?;
    // A second header names the hash, but the signature's length already tells it.
    let hash = if signature.len() == SHA256_BYTES { Hash::Sha256 } else { Hash::Sha1 };
    let signatures = [signature];
    let fields = signed_fields(request)?;
    let urls = spellings(request.url);
    let signed_by = |key: &&Key| {
        let signed = |message: &[&[u8]]| Algorithm::Hmac(hash).signed(key, message, &signatures);
        urls.iter().any(|url| signed(&[url.as_bytes(), fields.as_bytes()]))
    };
    keys.iter().find(signed_by).ok_or(Refusal::SignatureMismatch)
}

/// What follows the URL in the signed text.
pub fn signed_fields(request: &Unverified) -> Result<String, Refusal> {
    if let Some(claimed) = request.query(BODY_HASH_PARAMETER) {
        let holds = Encoding::Hex.decode(&claimed) == Some(digest::sha256(&[request.body]).into());
        return if holds { Ok(String::new()) } else { Err(Refusal::SignatureMismatch) };
    }
    let mut fields = form::url_encoded(request.body)?;
    fields.sort_unstable();
    fields.dedup();
    Ok(fields.iter().flat_map(|(name, value)| [&**name, &**value]).collect())
}

/// Twilio's products differ on whether the port is signed, and on how the query is escaped.
fn spellings(as_sent: &str) -> BTreeSet<String> {
    let mut urls = BTreeSet::from([as_sent.to_owned()]);
    if let Ok(url) = Url::parse(as_sent) {
        let (scheme, host) = (url.scheme(), url.host_str().unwrap_or_default());
        let port = url.port_or_known_default().unwrap_or_default();
        let rest = &url[Position::BeforePath..];
        // Parsing a URL escapes an apostrophe in its query, and Twilio does not.
        for rest in [rest, &rest.replace("%27", "'")] {
            urls.insert(format!("{scheme}://{host}{rest}"));
            urls.insert(format!("{scheme}://{host}:{port}{rest}"));
        }
    }
    urls
}
