//! Hashes and MACs over a message given in parts, so that a large body is never joined first.

use hmac::{EagerHash, Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256, Sha384, Sha512};

/// The hash functions that signatures can use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Hash {
    /// SHA-1, which some providers still sign with.
    Sha1,
    /// SHA-256.
    Sha256,
    /// SHA-384.
    Sha384,
    /// SHA-512.
    Sha512,
}

/// The SHA-256 of the parts, one after another.
pub fn sha256(parts: &[&[u8]]) -> [u8; 32] {
    #[cfg(target_arch = "wasm32")]
    if let Some(Ok(hash)) = super::native_crypto::native_hash("sha256", parts).map(Vec::try_into) {
        return hash;
    }
    parts.iter().fold(Sha256::new(), Digest::chain_update).finalize().into()
}

/// The hash of the parts, one after another.
pub fn hash(hash: Hash, parts: &[&[u8]]) -> Vec<u8> {
    fn with<D: Digest>(parts: &[&[u8]]) -> Vec<u8> {
        parts.iter().fold(D::new(), Digest::chain_update).finalize().to_vec()
    }
    #[cfg(target_arch = "wasm32")]
    if let Some(hash) = super::native_crypto::native_hash(hash.into(), parts) {
        return hash;
    }
    match hash {
        Hash::Sha1 => with::<sha1::Sha1>(parts),
        Hash::Sha256 => with::<Sha256>(parts),
        Hash::Sha384 => with::<Sha384>(parts),
        Hash::Sha512 => with::<Sha512>(parts),
    }
}

/// The HMAC of the parts, one after another.
pub fn hmac(hash: Hash, key: &[u8], parts: &[&[u8]]) -> Vec<u8> {
    #[cfg(target_arch = "wasm32")]
    if let Some(mac) = super::native_crypto::native_hmac(hash.into(), key, parts) {
        return mac;
    }
    match hash {
        Hash::Sha1 => hmac_with::<sha1::Sha1>(key, parts),
        Hash::Sha256 => hmac_with::<Sha256>(key, parts),
        Hash::Sha384 => hmac_with::<Sha384>(key, parts),
        Hash::Sha512 => hmac_with::<Sha512>(key, parts),
    }
}

fn hmac_with<D: EagerHash>(key: &[u8], parts: &[&[u8]]) -> Vec<u8> {
    parts.iter().fold(keyed::<D>(key), Mac::chain_update).finalize().into_bytes().to_vec()
}

#[expect(clippy::expect_used, reason = "HMAC takes a key of any length")]
fn keyed<D: EagerHash>(key: &[u8]) -> Hmac<D> {
    Hmac::new_from_slice(key).expect("any key length")
}

/// A key for many short messages. Taking it in is half of the work, and is done once.
#[derive(Clone)]
pub struct KeyedSha256(Hmac<Sha256>);

impl KeyedSha256 {
    /// Takes the key in.
    pub fn new(key: &[u8]) -> Self {
        Self(keyed(key))
    }

    /// The HMAC of the parts, one after another.
    pub fn hmac(&self, parts: &[&[u8]]) -> [u8; 32] {
        parts.iter().fold(self.0.clone(), Mac::chain_update).finalize().into_bytes().into()
    }
}

/// Compares in time that depends on the lengths alone.
pub fn constant_time_eq(a: &[u8], b: &[u8]) -> bool {
    subtle::ConstantTimeEq::ct_eq(a, b).into()
}
