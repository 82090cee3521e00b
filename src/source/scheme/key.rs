//! What proofs are checked with: a shared secret or a public key.

use data_encoding::BASE64URL_NOPAD;

use super::public_key::PublicKey;
use crate::base::limits::KEY_SET_KEYS;

/// A decoded secret or public key. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone)]
pub struct Key(Material);

#[derive(Clone)]
enum Material {
    /// `other_bytes` is a second reading of the text, which the sender may use instead.
    Secret {
        text: String,
        bytes: Vec<u8>,
        other_bytes: Option<Vec<u8>>,
    },
    Public(Box<PublicKey>),
}

impl Key {
    /// A shared secret: `text` as the user gave it, and the `bytes` that it stands for.
    pub(super) fn secret(text: &str, bytes: Vec<u8>) -> Self {
        Self(Material::Secret { text: text.to_owned(), bytes, other_bytes: None })
    }

    /// A shared secret that is a key as it is written, and also stands for `decoded`.
    pub(super) fn text_or(text: &str, decoded: Option<Vec<u8>>) -> Self {
        Self(Material::Secret { text: text.to_owned(), bytes: text.into(), other_bytes: decoded })
    }

    /// The key that a sender would have made of this secret by not decoding it.
    pub(in crate::source) fn undecoded(&self) -> Option<Self> {
        self.text().map(|text| Self::text_or(text, None))
    }

    /// The secret as the user gave it.
    pub(in crate::source) fn text(&self) -> Option<&str> {
        match &self.0 {
            Material::Secret { text, .. } => Some(text),
            Material::Public(_) => None,
        }
    }

    /// The bytes that key an HMAC. Never a public key, with which anyone could make a MAC.
    pub(in crate::source) fn mac_key(&self) -> Option<&[u8]> {
        match &self.0 {
            Material::Secret { bytes, .. } => Some(bytes),
            Material::Public(_) => None,
        }
    }

    /// Each reading of the secret that the sender may key an HMAC with.
    pub(super) fn mac_keys(&self) -> impl Iterator<Item = &[u8]> {
        let other = match &self.0 {
            Material::Secret { other_bytes, .. } => other_bytes.as_deref(),
            Material::Public(_) => None,
        };
        self.mac_key().into_iter().chain(other)
    }

    pub(in crate::source) fn public(&self) -> Option<&PublicKey> {
        match &self.0 {
            Material::Secret { .. } => None,
            Material::Public(key) => Some(key),
        }
    }
}

impl From<PublicKey> for Key {
    fn from(key: PublicKey) -> Self {
        Self(Material::Public(Box::new(key)))
    }
}

/// The Ed25519 keys in a JSON Web Key Set.
pub fn keys_from_set(document: &[u8]) -> Vec<Key> {
    let set: serde_json::Value = serde_json::from_slice(document).unwrap_or_default();
    let decode = |key: &serde_json::Value| {
        let x = key.get("x")?.as_str()?.trim_end_matches('=');
        let is_ed25519 = key.get("crv").is_none_or(|curve| curve == "Ed25519");
        PublicKey::ed25519(&BASE64URL_NOPAD.decode(x.as_bytes()).ok()?).filter(|_| is_ed25519)
    };
    let keys = set.get("keys").and_then(serde_json::Value::as_array).into_iter().flatten();
    keys.filter_map(decode).map(Key::from).take(KEY_SET_KEYS).collect()
}
