//! Senders' public keys, and checking a signature with one.

use p256::ecdsa::signature::Verifier;
use p256::ecdsa::signature::hazmat::PrehashVerifier;
use rsa::pkcs1::DecodeRsaPublicKey;
use rsa::pkcs8::DecodePublicKey;
use serde::Deserialize;
use strum::Display;

use crate::base::digest;

/// The key of a sender that signs with a private one.
#[derive(Clone)]
pub enum PublicKey {
    Ed25519(ed25519_dalek::VerifyingKey),
    P256(p256::ecdsa::VerifyingKey),
    P384(p384::ecdsa::VerifyingKey),
    Rsa(rsa::PublicKey),
}

/// A kind of public key. It is read by its name in a config, and displayed by its name for people.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Display)]
pub enum PublicAlgorithm {
    #[serde(rename = "ed25519")]
    Ed25519,
    #[serde(rename = "ecdsa-p256")]
    #[strum(to_string = "ECDSA P-256")]
    P256,
    #[serde(rename = "ecdsa-p384")]
    #[strum(to_string = "ECDSA P-384")]
    P384,
    #[serde(rename = "rsa-sha256")]
    #[strum(to_string = "RSA")]
    Rsa,
}

impl PublicKey {
    /// A weak key, such as all zeros, would verify signatures that anyone can make.
    pub(super) fn ed25519(bytes: &[u8]) -> Option<Self> {
        let key = ed25519_dalek::VerifyingKey::try_from(bytes).ok()?;
        (!key.is_weak()).then_some(Self::Ed25519(key))
    }

    pub(super) fn from_der(algorithm: PublicAlgorithm, der: &[u8]) -> Option<Self> {
        match algorithm {
            PublicAlgorithm::Ed25519 => Self::ed25519(
                ed25519_dalek::VerifyingKey::from_public_key_der(der).ok()?.as_bytes(),
            ),
            PublicAlgorithm::P256 => DecodePublicKey::from_public_key_der(der).ok().map(Self::P256),
            PublicAlgorithm::P384 => DecodePublicKey::from_public_key_der(der).ok().map(Self::P384),
            PublicAlgorithm::Rsa => rsa::PublicKey::from_public_key_der(der)
                .ok()
                .or_else(|| rsa::PublicKey::from_pkcs1_der(der).ok())
                .map(Self::Rsa),
        }
    }

    /// Whether any of `signatures` is this key's over `message`. ECDSA's may be DER or `r‖s`.
    pub fn signed(&self, message: &[&[u8]], signatures: &[Vec<u8>]) -> bool {
        let mut signatures = signatures.iter().map(Vec::as_slice);
        match self {
            Self::Ed25519(key) => {
                let message = message.concat();
                signatures
                    .flat_map(ed25519_dalek::Signature::from_slice)
                    .any(|signature| key.verify_strict(&message, &signature).is_ok())
            }
            Self::P256(key) => {
                use p256::ecdsa::Signature;
                let hash = digest::sha256(message);
                signatures
                    .flat_map(|bytes| Signature::from_der(bytes).or(Signature::from_slice(bytes)))
                    .any(|signature| key.verify_prehash(&hash, &signature).is_ok())
            }
            Self::P384(key) => {
                use p384::ecdsa::Signature;
                let message = message.concat();
                signatures
                    .flat_map(|bytes| Signature::from_der(bytes).or(Signature::from_slice(bytes)))
                    .any(|signature| key.verify(&message, &signature).is_ok())
            }
            Self::Rsa(key) => {
                let hash = digest::sha256(message);
                signatures.any(|it| key.pkcs1v15_verify_prehash::<sha2::Sha256>(&hash, it).is_ok())
            }
        }
    }
}
