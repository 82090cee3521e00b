//! How each source writes its secret or public key, and decoding that text into a key.

use serde::Deserialize;

use super::certificate::Certificate;
use super::encoding::Encoding;
use super::key::Key;
use super::public_key::{PublicAlgorithm, PublicKey};
use crate::base::digest::{self, Hash};
use crate::base::unicode;

const STANDARD_SECRET_PREFIX: &str = "whsec_";
const STANDARD_PUBLIC_KEY_PREFIX: &str = "whpk_";

/// How a public key is written as text.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PublicKeyEncoding {
    #[default]
    Pem,
    SpkiDerBase64,
    RawHex,
    RawBase64,
}

/// How the text that a user sets as an endpoint's secret becomes a key.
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
    /// Text, in Unicode's normal form KD.
    DecomposedText,
    /// Text, whose SHA-1 is the key.
    HashedText,
    /// What follows an optional prefix, decoded.
    Encoded {
        prefix: String,
        encoding: Option<Encoding>,
    },
    /// Standard Webhooks: base64 after an optional `whsec_`, or a `whpk_` public key.
    Standard,
    /// As `Standard` after `whsec_`, and plain text otherwise.
    StandardOrText,
    /// For a sender that signs with the text of some secrets, and as `Standard` with others.
    StandardAndText,
    Public(PublicAlgorithm, PublicKeyEncoding),
    /// The certificate at the root of the chain that requests carry.
    RootCertificate,
    None,
}

impl KeyFormat {
    /// The key that `text` stands for, or what is wrong with it.
    pub fn decode(&self, text: &str) -> Result<Key, String> {
        // Some dashboards show a Standard Webhooks secret with the signature's version before it.
        let standard = text.strip_prefix("v1,").unwrap_or(text);
        let bytes = match self {
            Self::None => return Err("this source takes no secret".to_owned()),
            Self::Public(algorithm, encoding) => return public_key(*algorithm, *encoding, text),
            Self::RootCertificate => return root_certificate(text),
            Self::Standard if text.starts_with(STANDARD_PUBLIC_KEY_PREFIX) => {
                let raw = text.trim_start_matches(STANDARD_PUBLIC_KEY_PREFIX);
                return public_key(PublicAlgorithm::Ed25519, PublicKeyEncoding::RawBase64, raw);
            }
            Self::StandardAndText if !text.is_empty() => {
                let decoded = Self::Standard.decode(text).ok();
                return Ok(Key::text_or(
                    text,
                    decoded.as_ref().and_then(Key::mac_key).map(Vec::from),
                ));
            }
            Self::StandardOrText if !standard.starts_with(STANDARD_SECRET_PREFIX) => text.into(),
            Self::Standard | Self::StandardOrText | Self::StandardAndText => {
                decode_after(STANDARD_SECRET_PREFIX, Some(Encoding::Base64), standard)?
            }
            Self::Encoded { prefix, encoding } => decode_after(prefix, *encoding, text)?,
            Self::HeaderText if text.contains(char::is_control) => {
                return Err("the secret travels in a header, so it must be one line".to_owned());
            }
            Self::Text | Self::ShortText | Self::HeaderText => text.into(),
            Self::HtmlText => decode_html(text).into(),
            Self::DecomposedText => unicode::nfkd(text).into(),
            Self::HashedText => digest::hash(Hash::Sha1, &[text.as_bytes()]),
        };
        if bytes.is_empty() || text.is_empty() {
            return Err("the secret is empty".to_owned());
        }
        Ok(Key::secret(text, bytes))
    }

    /// A new secret in this format, where one can be made.
    pub fn generate(&self, random: &[u8; 32]) -> Option<String> {
        let (prefix, encoding) = match self {
            Self::Text
            | Self::HeaderText
            | Self::HtmlText
            | Self::DecomposedText
            | Self::HashedText => ("", Encoding::Hex),
            Self::Standard | Self::StandardOrText | Self::StandardAndText => {
                (STANDARD_SECRET_PREFIX, Encoding::Base64)
            }
            Self::Encoded { prefix, encoding } => (&**prefix, encoding.unwrap_or(Encoding::Hex)),
            Self::ShortText => return Some(Encoding::Hex.encode(random.first_chunk::<20>()?)),
            Self::Public(..) | Self::RootCertificate | Self::None => return None,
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
    key.map(Key::from).ok_or_else(|| {
        format!("this source takes the sender's {algorithm} public key {form}, and this is not one")
    })
}

fn root_certificate(text: &str) -> Result<Key, String> {
    let certificate = unarmor(text).and_then(|der| Certificate::from_der(&der));
    let problem =
        "this source takes the sender's root certificate in PEM form, and this is not one";
    certificate.map(|it| it.key.into()).ok_or_else(|| problem.to_owned())
}

/// The bytes in the first PEM block. Lines are not checked: forms and env files join or escape them.
pub(super) fn unarmor(text: &str) -> Option<Vec<u8>> {
    let content = text.split("-----").nth(2).unwrap_or(text).replace("\\n", "");
    Encoding::Base64.decode(&content.split_whitespace().collect::<String>())
}
