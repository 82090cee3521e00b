//! What proofs are checked with: a shared secret or a public key.

use super::public_key::PublicKey;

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
    Public {
        key: Box<PublicKey>,
        id: Option<String>,
    },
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
            Material::Public { .. } => None,
        }
    }

    /// The bytes that key an HMAC. Never a public key, with which anyone could make a MAC.
    pub(in crate::source) fn mac_key(&self) -> Option<&[u8]> {
        match &self.0 {
            Material::Secret { bytes, .. } => Some(bytes),
            Material::Public { .. } => None,
        }
    }

    /// Each reading of the secret that the sender may key an HMAC with.
    pub(super) fn mac_keys(&self) -> impl Iterator<Item = &[u8]> {
        let other = match &self.0 {
            Material::Secret { other_bytes, .. } => other_bytes.as_deref(),
            Material::Public { .. } => None,
        };
        self.mac_key().into_iter().chain(other)
    }

    pub(in crate::source) fn public(&self) -> Option<&PublicKey> {
        match &self.0 {
            Material::Secret { .. } => None,
            Material::Public { key, .. } => Some(key),
        }
    }

    /// What the provider calls a key that it publishes.
    pub fn id(&self) -> Option<&str> {
        match &self.0 {
            Material::Secret { .. } => None,
            Material::Public { id, .. } => id.as_deref(),
        }
    }

    /// Whether this can be the key that a request calls `id`. Either may go without one.
    pub fn may_be(&self, id: Option<&str>) -> bool {
        self.id().zip(id).is_none_or(|(own, id)| own == id)
    }

    pub(super) fn with_id(mut self, given: Option<&str>) -> Self {
        if let Material::Public { id, .. } = &mut self.0 {
            *id = given.map(str::to_owned);
        }
        self
    }
}

impl From<PublicKey> for Key {
    fn from(key: PublicKey) -> Self {
        Self(Material::Public { key: Box::new(key), id: None })
    }
}
