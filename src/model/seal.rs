//! Secrets at rest: XChaCha20-Poly1305 under a key derived from the master key.
//!
//! A sealed value is `v1.` and then base64 of `nonce | ciphertext`. It is bound to its endpoint,
//! so one copied into another endpoint's storage does not open.

use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use data_encoding::BASE64;

use crate::base::digest::sha256;
use crate::base::error::{Code, Error, Result};
use crate::base::runtime::{Host, random};
use crate::model::rotating::Rotating;

const FORMAT: &str = "v1.";
const NONCE_BYTES: usize = 24;

/// `HOOKWAIT_MASTER_KEY`, ready to seal and open endpoints' secrets.
pub struct MasterKey(Rotating<XChaCha20Poly1305>);

impl MasterKey {
    /// Derives a cipher from each value of the setting.
    pub fn new(keys: Rotating<String>) -> Self {
        Self(keys.map(|key| {
            XChaCha20Poly1305::new(&sha256(&[b"hookwait seal ", key.as_bytes()]).into())
        }))
    }

    /// A secret in the form in which `endpoint` stores it, under the current key.
    pub fn seal(&self, host: &dyn Host, endpoint: &str, secret: &str) -> Result<String> {
        let nonce = random::<NONCE_BYTES>(host);
        let payload = Payload { msg: secret.as_bytes(), aad: endpoint.as_bytes() };
        let sealed = self.0.current.encrypt(&nonce.into(), payload);
        let sealed = sealed.map_err(|_| Error::unavailable("A secret could not be sealed"))?;
        Ok(FORMAT.to_owned() + &BASE64.encode(&[&nonce, sealed.as_slice()].concat()))
    }

    /// The secret that `endpoint` sealed under the current key or the previous one.
    pub fn open(&self, endpoint: &str, sealed: &str) -> Result<String> {
        self.0.both().find_map(|cipher| open_with(cipher, endpoint, sealed)).ok_or_else(|| {
            Code::NotConfigured.error(
                "HOOKWAIT_MASTER_KEY does not open this endpoint's stored secret. Set the key \
                 that sealed it as HOOKWAIT_MASTER_KEY_PREVIOUS, or set the secret again.",
            )
        })
    }
}

fn open_with(cipher: &XChaCha20Poly1305, endpoint: &str, sealed: &str) -> Option<String> {
    let bytes = BASE64.decode(sealed.strip_prefix(FORMAT)?.as_bytes()).ok()?;
    let (nonce, msg) = bytes.split_first_chunk::<NONCE_BYTES>()?;
    let secret = cipher.decrypt(nonce.into(), Payload { msg, aad: endpoint.as_bytes() }).ok()?;
    String::from_utf8(secret).ok()
}
