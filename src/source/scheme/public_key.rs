//! Senders' public keys, and checking a signature with one.

use p256::ecdsa::signature::Verifier;
use p256::ecdsa::signature::hazmat::PrehashVerifier;
use rsa::BoxedUint;
use rsa::pkcs1::DecodeRsaPublicKey;
use rsa::pkcs8::DecodePublicKey;
use serde::Deserialize;
use strum::Display;

use crate::base::digest::{self, Hash};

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
    #[serde(rename = "rsa-sha1")]
    #[strum(to_string = "RSA")]
    RsaSha1,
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
            PublicAlgorithm::Rsa | PublicAlgorithm::RsaSha1 => {
                rsa::PublicKey::from_public_key_der(der)
                    .ok()
                    .or_else(|| rsa::PublicKey::from_pkcs1_der(der).ok())
                    .map(Self::Rsa)
            }
        }
    }

    /// A key of any kind that we know.
    pub(super) fn from_any_der(der: &[u8]) -> Option<Self> {
        use PublicAlgorithm::{Ed25519, P256, P384, Rsa};
        [Rsa, P256, P384, Ed25519].into_iter().find_map(|kind| Self::from_der(kind, der))
    }

    /// From a modulus and an exponent, both big-endian.
    pub(super) fn rsa(modulus: &[u8], exponent: &[u8]) -> Option<Self> {
        let [modulus, exponent] = [modulus, exponent].map(BoxedUint::from_be_slice_vartime);
        rsa::PublicKey::new(modulus, exponent).ok().map(Self::Rsa)
    }

    /// The usual algorithm for a key of this kind.
    pub(super) fn algorithm(&self) -> PublicAlgorithm {
        match self {
            Self::Ed25519(_) => PublicAlgorithm::Ed25519,
            Self::P256(_) => PublicAlgorithm::P256,
            Self::P384(_) => PublicAlgorithm::P384,
            Self::Rsa(_) => PublicAlgorithm::Rsa,
        }
    }

    /// What the runtime's own crypto says of a signature, if it can say. It hashes the message for
    /// each signature, so it is not given a list. Ed25519 is fast in WASM, and stricter there.
    #[cfg(target_arch = "wasm32")]
    fn runtime_verdict(
        &self,
        algorithm: PublicAlgorithm,
        message: &[&[u8]],
        signature: &[u8],
    ) -> Option<bool> {
        use p256::pkcs8::{EncodePublicKey, LineEnding};

        let (hash, pem, signature) = match (self, algorithm) {
            (Self::P256(key), PublicAlgorithm::P256) => {
                let signature = p256_signature(signature)?.to_der().as_bytes().to_vec();
                (Hash::Sha256, key.to_public_key_pem(LineEnding::LF), signature)
            }
            (Self::P384(key), PublicAlgorithm::P384) => {
                let signature = p384_signature(signature)?.to_der().as_bytes().to_vec();
                (Hash::Sha384, key.to_public_key_pem(LineEnding::LF), signature)
            }
            (Self::Rsa(key), PublicAlgorithm::Rsa) => {
                (Hash::Sha256, key.to_public_key_pem(LineEnding::LF), signature.to_vec())
            }
            (Self::Rsa(key), PublicAlgorithm::RsaSha1) => {
                (Hash::Sha1, key.to_public_key_pem(LineEnding::LF), signature.to_vec())
            }
            _ => return None,
        };
        crate::base::native_crypto::native_verify(hash.into(), &pem.ok()?, message, &signature)
    }

    /// Whether any of `signatures` is this key's over `message`. ECDSA's may be DER or `r‖s`.
    pub fn signed(
        &self,
        algorithm: PublicAlgorithm,
        message: &[&[u8]],
        signatures: &[Vec<u8>],
    ) -> bool {
        #[cfg(target_arch = "wasm32")]
        if let [signature] = signatures
            && let Some(verdict) = self.runtime_verdict(algorithm, message, signature)
        {
            return verdict;
        }
        let mut signatures = signatures.iter().map(Vec::as_slice);
        match self {
            Self::Rsa(key) if algorithm == PublicAlgorithm::RsaSha1 => {
                let hash = digest::hash(Hash::Sha1, message);
                signatures.any(|it| key.pkcs1v15_verify_prehash::<sha1::Sha1>(&hash, it).is_ok())
            }
            _ if algorithm != self.algorithm() => false,
            Self::Ed25519(key) => {
                let message = message.concat();
                signatures
                    .flat_map(ed25519_dalek::Signature::from_slice)
                    .any(|signature| key.verify_strict(&message, &signature).is_ok())
            }
            Self::P256(key) => {
                let hash = digest::sha256(message);
                signatures
                    .filter_map(p256_signature)
                    .any(|signature| key.verify_prehash(&hash, &signature).is_ok())
            }
            Self::P384(key) => {
                let message = message.concat();
                signatures
                    .filter_map(p384_signature)
                    .any(|signature| key.verify(&message, &signature).is_ok())
            }
            Self::Rsa(key) => {
                let hash = digest::sha256(message);
                signatures.any(|it| key.pkcs1v15_verify_prehash::<sha2::Sha256>(&hash, it).is_ok())
            }
        }
    }
}

fn p256_signature(bytes: &[u8]) -> Option<p256::ecdsa::Signature> {
    p256::ecdsa::Signature::from_der(bytes).or(p256::ecdsa::Signature::from_slice(bytes)).ok()
}

fn p384_signature(bytes: &[u8]) -> Option<p384::ecdsa::Signature> {
    p384::ecdsa::Signature::from_der(bytes).or(p384::ecdsa::Signature::from_slice(bytes)).ok()
}
