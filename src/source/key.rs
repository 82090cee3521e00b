//! Secrets and public keys: how each source writes them, and the checks made with them.

use data_encoding::BASE64URL_NOPAD;
use p256::ecdsa::signature::Verifier;
use p256::ecdsa::signature::hazmat::PrehashVerifier;
use rsa::pkcs1::DecodeRsaPublicKey;
use rsa::pkcs8::DecodePublicKey;
use serde::Deserialize;

use super::encoding::Encoding;
use crate::base::digest;
use crate::base::limits::KEY_SET_KEYS;

const STANDARD_SECRET_PREFIX: &str = "whsec_";
const STANDARD_PUBLIC_KEY_PREFIX: &str = "whpk_";

/// A decoded secret or public key. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone)]
pub struct Key(Material);

#[derive(Clone)]
enum Material {
    Secret { text: String, bytes: Vec<u8> },
    Public(Box<PublicKey>),
}

#[derive(Clone)]
pub enum PublicKey {
    Ed25519(ed25519_dalek::VerifyingKey),
    P256(p256::ecdsa::VerifyingKey),
    P384(p384::ecdsa::VerifyingKey),
    Rsa(rsa::PublicKey),
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum PublicAlgorithm {
    #[serde(rename = "ed25519")]
    Ed25519,
    #[serde(rename = "ecdsa-p256")]
    P256,
    #[serde(rename = "ecdsa-p384")]
    P384,
    #[serde(rename = "rsa-sha256")]
    Rsa,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PublicKeyEncoding {
    #[default]
    Pem,
    SpkiDerBase64,
    RawHex,
    RawBase64,
}

#[derive(Default)]
pub enum KeyFormat {
    #[default]
    Text,
    /// Text, for a sender that takes no more than 40 characters.
    ShortText,
    /// Text that travels as it is in a header.
    HeaderText,
    /// Text in which WordPress decodes HTML's five special characters.
    HtmlText,
    /// What follows an optional prefix, decoded.
    Encoded {
        prefix: String,
        encoding: Option<Encoding>,
    },
    /// Standard Webhooks: base64 after an optional `whsec_`, or a `whpk_` public key.
    Standard,
    /// As `Standard` after `whsec_`, and plain text otherwise.
    StandardOrText,
    Public(PublicAlgorithm, PublicKeyEncoding),
    None,
}

impl Key {
    /// The secret as the user gave it.
    pub(super) fn text(&self) -> Option<&str> {
        match &self.0 {
            Material::Secret { text, .. } => Some(text),
            Material::Public(_) => None,
        }
    }

    /// Never a public key, with which anyone could make a MAC.
    pub(super) fn mac_key(&self) -> Option<&[u8]> {
        match &self.0 {
            Material::Secret { bytes, .. } => Some(bytes),
            Material::Public(_) => None,
        }
    }

    pub(super) fn public(&self) -> Option<&PublicKey> {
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

impl KeyFormat {
    pub fn decode(&self, text: &str) -> Result<Key, String> {
        // Some dashboards show a Standard Webhooks secret with the signature's version before it.
        let standard = text.strip_prefix("v1,").unwrap_or(text);
        let bytes = match self {
            Self::None => return Err("this source takes no secret".to_owned()),
            Self::Public(algorithm, encoding) => return public_key(*algorithm, *encoding, text),
            Self::Standard if text.starts_with(STANDARD_PUBLIC_KEY_PREFIX) => {
                let raw = text.trim_start_matches(STANDARD_PUBLIC_KEY_PREFIX);
                return public_key(PublicAlgorithm::Ed25519, PublicKeyEncoding::RawBase64, raw);
            }
            Self::StandardOrText if !standard.starts_with(STANDARD_SECRET_PREFIX) => text.into(),
            Self::Standard | Self::StandardOrText => {
                decode_after(STANDARD_SECRET_PREFIX, Some(Encoding::Base64), standard)?
            }
            Self::Encoded { prefix, encoding } => decode_after(prefix, *encoding, text)?,
            Self::HeaderText if text.contains(char::is_control) => {
                return Err("the secret travels in a header, so it must be one line".to_owned());
            }
            Self::Text | Self::ShortText | Self::HeaderText => text.into(),
            Self::HtmlText => decode_html(text).into(),
        };
        if bytes.is_empty() {
            return Err("the secret is empty".to_owned());
        }
        Ok(Key(Material::Secret { text: text.to_owned(), bytes }))
    }

    pub fn generate(&self, random: &[u8; 32]) -> Option<String> {
        let (prefix, encoding) = match self {
            Self::Text | Self::HeaderText | Self::HtmlText => ("", Encoding::Hex),
            Self::Standard | Self::StandardOrText => (STANDARD_SECRET_PREFIX, Encoding::Base64),
            Self::Encoded { prefix, encoding } => (&**prefix, encoding.unwrap_or(Encoding::Hex)),
            Self::ShortText => return Some(Encoding::Hex.encode(random.first_chunk::<20>()?)),
            Self::Public(..) | Self::None => return None,
        };
        Some(format!("{prefix}{}", encoding.encode(random)))
    }
}

fn decode_after(prefix: &str, encoding: Option<Encoding>, text: &str) -> Result<Vec<u8>, String> {
    let rest = text.strip_prefix(prefix).unwrap_or(text);
    let Some(encoding) = encoding else { return Ok(rest.into()) };
    encoding.decode_key(rest).ok_or_else(|| {
        let name = if encoding == Encoding::Hex { "hexadecimal" } else { "base64" };
        let after = if prefix.is_empty() { String::new() } else { format!(" after `{prefix}`") };
        format!("this source's secret is {name}{after}, and this one is not: copy it again, whole")
    })
}

fn decode_html(text: &str) -> String {
    // The ampersand goes last, so that `&amp;lt;` is decoded once.
    const ENTITIES: [(&str, &str); 7] = [
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&quot;", "\""),
        ("&#039;", "'"),
        ("&#39;", "'"),
        ("&#x27;", "'"),
        ("&amp;", "&"),
    ];
    ENTITIES.iter().fold(text.to_owned(), |text, (entity, plain)| text.replace(entity, plain))
}

fn public_key(
    algorithm: PublicAlgorithm,
    encoding: PublicKeyEncoding,
    text: &str,
) -> Result<Key, String> {
    let raw = |encoding: Encoding| PublicKey::ed25519(&encoding.decode_key(text)?);
    let der = || PublicKey::from_der(algorithm, &unarmor(text)?);
    let (key, form) = match encoding {
        PublicKeyEncoding::Pem => (der(), "in PEM form"),
        PublicKeyEncoding::SpkiDerBase64 => (der(), "as base64 of its SPKI form"),
        PublicKeyEncoding::RawHex => (raw(Encoding::Hex), "as 64 hexadecimal digits"),
        PublicKeyEncoding::RawBase64 => (raw(Encoding::Base64), "as base64 of its 32 bytes"),
    };
    let kind = algorithm.name();
    key.map(Key::from).ok_or_else(|| {
        format!("this source takes the sender's {kind} public key {form}, and this is not one")
    })
}

/// The bytes in a PEM block. Lines are not checked: forms and env files join or escape them.
fn unarmor(text: &str) -> Option<Vec<u8>> {
    let content = text.split("-----").nth(2).unwrap_or(text).replace("\\n", "");
    Encoding::Base64.decode(&content.split_whitespace().collect::<String>())
}

/// The Ed25519 keys in a JSON Web Key Set.
pub fn from_key_set(document: &[u8]) -> Vec<Key> {
    let set: serde_json::Value = serde_json::from_slice(document).unwrap_or_default();
    let decode = |key: &serde_json::Value| {
        let x = key.get("x")?.as_str()?.trim_end_matches('=');
        let is_ed25519 = key.get("crv").is_none_or(|curve| curve == "Ed25519");
        PublicKey::ed25519(&BASE64URL_NOPAD.decode(x.as_bytes()).ok()?).filter(|_| is_ed25519)
    };
    let keys = set.get("keys").and_then(serde_json::Value::as_array).into_iter().flatten();
    keys.filter_map(decode).map(Key::from).take(KEY_SET_KEYS).collect()
}

impl PublicAlgorithm {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ed25519 => "Ed25519",
            Self::P256 => "ECDSA P-256",
            Self::P384 => "ECDSA P-384",
            Self::Rsa => "RSA",
        }
    }
}

impl PublicKey {
    /// A weak key, such as all zeros, would verify signatures that anyone can make.
    fn ed25519(bytes: &[u8]) -> Option<Self> {
        let key = ed25519_dalek::VerifyingKey::try_from(bytes).ok()?;
        (!key.is_weak()).then_some(Self::Ed25519(key))
    }

    fn from_der(algorithm: PublicAlgorithm, der: &[u8]) -> Option<Self> {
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
