//! Secrets at rest, under XChaCha20-Poly1305.
//!
//! The master key seals the few values in an endpoint's config. One of those is a [`DataKey`], which
//! seals the URLs in its records, so that replacing the master key rewrites no record.
//!
//! A sealed value is `v1.` and then base64 of `nonce | ciphertext`. It is bound to its endpoint,
//! so one copied into another endpoint's storage does not open.

use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use data_encoding::{BASE64, HEXLOWER};
use serde::{Deserialize, Serialize};

use crate::base::digest::{Hash, hmac, sha256};
use crate::base::error::{Code, Error, Result};
use crate::base::runtime::{Host, random};
use crate::model::rotating::Rotating;

const FORMAT: &str = "v1.";
const NONCE_BYTES: usize = 24;
/// The hex digits in a fingerprint.
pub const FINGERPRINT_CHARS: usize = 16;

/// `HOOKWAIT_MASTER_KEY`, ready to seal and open endpoints' secrets.
pub struct MasterKey {
    ciphers: Rotating<XChaCha20Poly1305>,
    /// What its values are called wherever two parties must agree on them.
    pub fingerprints: Fingerprints,
}

/// Names for the master keys that some isolate or object has, from which neither can be learned.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprints {
    /// Of the key that it seals with.
    pub current: String,
    /// Of the key that it only opens with.
    pub previous: Option<String>,
}

/// An endpoint's own key. It seals equal texts to equal values, so they compare without it.
pub struct DataKey {
    cipher: XChaCha20Poly1305,
    nonce_key: [u8; 32],
}

impl MasterKey {
    /// Derives a cipher and a fingerprint from each value of the setting.
    pub fn new(keys: Rotating<String>) -> Self {
        let fingerprint = |key: &String| {
            let mut hex = HEXLOWER.encode(&sha256(&[b"hookwait fingerprint ", key.as_bytes()]));
            hex.truncate(FINGERPRINT_CHARS);
            hex
        };
        let fingerprints = Fingerprints {
            current: fingerprint(&keys.current),
            previous: keys.previous.as_ref().map(fingerprint),
        };
        Self { ciphers: keys.map(|key| cipher_from(&key)), fingerprints }
    }

    /// A secret in the form in which `endpoint` stores it, under the current key.
    pub fn seal(&self, host: &dyn Host, endpoint: &str, secret: &str) -> Result<String> {
        seal_with(&self.ciphers.current, random(host), endpoint, secret)
    }

    /// The secret that `endpoint` sealed under the current key or the previous one.
    pub fn open(&self, endpoint: &str, sealed: &str) -> Result<String> {
        self.ciphers.both().find_map(|cipher| open_with(cipher, endpoint, sealed)).ok_or_else(
            || {
                Code::NotConfigured.error(
                    "HOOKWAIT_MASTER_KEY does not open this endpoint's stored secret. Set the key \
                 that sealed it as HOOKWAIT_MASTER_KEY_PREVIOUS, or set the secret again.",
                )
            },
        )
    }
}

impl Fingerprints {
    /// Whether what is sealed under the named key opens here.
    pub fn includes(&self, fingerprint: &str) -> bool {
        self.current == fingerprint || self.previous.as_deref() == Some(fingerprint)
    }

    /// Fails if these keys are from before a rotation that a reseal has acted on. What they sealed
    /// now would be missed by that reseal, and lost with the old key.
    pub fn check_not_behind(&self, rotation: Option<&Self>) -> Result<()> {
        let is_ahead = |rotation: &Self| {
            rotation.previous.as_ref() == Some(&self.current) && !self.includes(&rotation.current)
        };
        if rotation.is_some_and(is_ahead) {
            return Err(Error::unavailable(
                "This request met a HOOKWAIT_MASTER_KEY that a reseal has replaced. The new one \
                 can take 5 minutes to reach every part of the Worker",
            ));
        }
        Ok(())
    }
}

impl DataKey {
    /// The text of a new key, for the master key to seal.
    pub fn generate(host: &dyn Host) -> String {
        BASE64.encode(&random::<32>(host))
    }

    /// The key that [`DataKey::generate`] gave this text for.
    pub fn new(text: &str) -> Self {
        Self {
            cipher: cipher_from(text),
            nonce_key: sha256(&[b"hookwait nonce ", text.as_bytes()]),
        }
    }

    /// The nonce is a MAC of the message, so it repeats only where the whole message does.
    pub fn seal(&self, bound_to: &str, text: &str) -> Result<String> {
        let mac =
            hmac(Hash::Sha256, &self.nonce_key, &[bound_to.as_bytes(), b" ", text.as_bytes()]);
        seal_with(&self.cipher, *mac.first_chunk().ok_or_else(not_sealed)?, bound_to, text)
    }

    /// `None` unless this key sealed it, bound to the same text.
    pub fn open(&self, bound_to: &str, sealed: &str) -> Option<String> {
        open_with(&self.cipher, bound_to, sealed)
    }
}

/// The error for a target whose URL no master key that is set leads to.
pub fn url_does_not_open() -> Error {
    Code::NotConfigured.error(
        "HOOKWAIT_MASTER_KEY does not open a stored URL. Set the key that sealed it as \
         HOOKWAIT_MASTER_KEY_PREVIOUS. If that is lost, give the URL again: PUT the endpoint, or \
         attach it to its waiter.",
    )
}

fn cipher_from(key: &str) -> XChaCha20Poly1305 {
    XChaCha20Poly1305::new(&sha256(&[b"hookwait seal ", key.as_bytes()]).into())
}

fn not_sealed() -> Error {
    Error::unavailable("A secret could not be sealed")
}

fn seal_with(
    cipher: &XChaCha20Poly1305,
    nonce: [u8; NONCE_BYTES],
    bound_to: &str,
    text: &str,
) -> Result<String> {
    let payload = Payload { msg: text.as_bytes(), aad: bound_to.as_bytes() };
    let sealed = cipher.encrypt(&nonce.into(), payload).map_err(|_| not_sealed())?;
    Ok(FORMAT.to_owned() + &BASE64.encode(&[&nonce, sealed.as_slice()].concat()))
}

fn open_with(cipher: &XChaCha20Poly1305, bound_to: &str, sealed: &str) -> Option<String> {
    let bytes = BASE64.decode(sealed.strip_prefix(FORMAT)?.as_bytes()).ok()?;
    let (nonce, msg) = bytes.split_first_chunk::<NONCE_BYTES>()?;
    let text = cipher.decrypt(nonce.into(), Payload { msg, aad: bound_to.as_bytes() }).ok()?;
    String::from_utf8(text).ok()
}
