//! The custom schemes that carry a signature: `hmac`, `digest` and `asymmetric`.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::checks::{body_path, fault, header_names, not_blank, read, tolerance_ms};
use super::template::{self, TEMPLATE, ValueSource};
use crate::base::digest::Hash;
use crate::source::request::Field;
use crate::source::scheme::{
    Algorithm, Carrier, Encoding, KeyFormat, Label, Layout, Part, Proof, PublicAlgorithm,
    PublicKeyEncoding, Signature, TimeFormat, Timestamp,
};

/// What all three schemes take. Each takes its own fields out first.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Signed {
    encoding: Encoding,
    signature_header: Option<String>,
    signature_query: Option<String>,
    signature_path: Option<String>,
    #[serde(default)]
    additional_signature_headers: Vec<String>,
    #[serde(default)]
    signature: Extraction,
    timestamp: Option<TimestampConfig>,
    signing_string: Value,
}

#[derive(Deserialize)]
struct Hmac {
    algorithm: HashName,
    secret: Option<SecretTransform>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Asymmetric {
    algorithm: PublicAlgorithm,
    prehash: Option<Prehash>,
    #[serde(default)]
    public_key_encoding: PublicKeyEncoding,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum HashName {
    Sha1,
    Sha256,
    Sha384,
    Sha512,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Prehash {
    Sha256,
}

/// How a shared secret is read.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct SecretTransform {
    encoding: SecretEncoding,
    strip_prefix: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum SecretEncoding {
    #[default]
    Utf8,
    Base64,
    Hex,
    Sha1,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Extraction {
    item_separator: Option<String>,
    group_separator: Option<String>,
    field_separator: Option<String>,
    field: Option<String>,
    first_field: Option<String>,
    /// Items are always trimmed: no signature starts or ends with a space.
    #[serde(rename = "trim")]
    _trim: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct TimestampConfig {
    source: ValueSource,
    unit: Option<Unit>,
    format: Option<Format>,
    tolerance_seconds: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    Seconds,
    Milliseconds,
    Either,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Format {
    Unix,
    Iso8601,
    HttpDate,
}

/// The proof and key format of an `hmac` or `digest` config.
pub fn with_secret(
    mut fields: Map<String, Value>,
    algorithm: fn(Hash) -> Algorithm,
) -> Result<(Proof, KeyFormat), String> {
    let own: Hmac = read(take(&mut fields, &["algorithm", "secret"]))?;
    let hash = match own.algorithm {
        HashName::Sha1 => Hash::Sha1,
        HashName::Sha256 => Hash::Sha256,
        HashName::Sha384 => Hash::Sha384,
        HashName::Sha512 => Hash::Sha512,
    };
    let proof = read::<Signed>(fields)?.proof(algorithm(hash))?;
    Ok((proof, own.secret.unwrap_or_default().key_format()))
}

impl SecretTransform {
    pub fn key_format(self) -> KeyFormat {
        let encoding = match self.encoding {
            SecretEncoding::Utf8 => None,
            SecretEncoding::Base64 => Some(Encoding::Base64),
            SecretEncoding::Hex => Some(Encoding::Hex),
            SecretEncoding::Sha1 => return KeyFormat::HashedText,
        };
        KeyFormat::Encoded { prefix: self.strip_prefix, encoding }
    }
}

/// The proof and key format of an `asymmetric` config.
pub fn asymmetric(mut fields: Map<String, Value>) -> Result<(Proof, KeyFormat), String> {
    let Asymmetric { algorithm, prehash, public_key_encoding: encoding } =
        read(take(&mut fields, &["algorithm", "prehash", "publicKeyEncoding"]))?;
    let is_raw = matches!(encoding, PublicKeyEncoding::RawHex | PublicKeyEncoding::RawBase64);
    if is_raw && algorithm != PublicAlgorithm::Ed25519 {
        let problem = "only an ed25519 key has a raw form: use pem or spki-der-base64";
        return Err(fault("publicKeyEncoding", problem));
    }
    let prehash = prehash.is_some();
    let proof = read::<Signed>(fields)?.proof(Algorithm::Public { algorithm, prehash })?;
    Ok((proof, KeyFormat::Public(algorithm, encoding)))
}

fn take(fields: &mut Map<String, Value>, names: &[&str]) -> Map<String, Value> {
    names.iter().filter_map(|name| fields.remove_entry(*name)).collect()
}

impl Signed {
    fn proof(self, algorithm: Algorithm) -> Result<Proof, String> {
        let others = self.additional_signature_headers;
        let carrier = match (self.signature_header, self.signature_query, self.signature_path) {
            (Some(name), None, None) => Carrier::Headers(header_names(
                ("signatureHeader", &name),
                ("additionalSignatureHeaders", &others),
            )?),
            (None, Some(name), None) if others.is_empty() => {
                Carrier::Query(not_blank("signatureQuery", &name)?)
            }
            (None, None, Some(path)) if others.is_empty() => {
                Carrier::Event(vec![body_path("signaturePath", path)?])
            }
            _ => return Err(fault("signatureHeader", "give it, signatureQuery or signaturePath")),
        };
        let mut signature = Signature {
            algorithm,
            encoding: self.encoding,
            carrier,
            layout: self.signature.layout(self.encoding)?,
            message: vec![Part::Body],
            timestamp: None,
        };
        signature.timestamp = self.timestamp.map(|it| it.build(&signature)).transpose()?;
        if self.signing_string != "raw" {
            signature.message = template::message(self.signing_string, &signature)?;
        }
        if !signature.covers_body() && !signature.fields().any(Field::is_in_event) {
            return Err(fault(TEMPLATE, "signs nothing of the event: add {body}"));
        }
        match signature.carrier {
            Carrier::Event(_) if signature.covers_body() => {
                Err(fault("signaturePath", "a signature that is in the body can sign only fields"))
            }
            Carrier::Query(_) if signature.message.contains(&Part::Url) => {
                Err(fault("signatureQuery", "a signature that is in the URL cannot sign the URL"))
            }
            _ => Ok(Proof::Signature(signature)),
        }
    }
}

impl Extraction {
    fn layout(self, encoding: Encoding) -> Result<Layout, String> {
        let given = |text: Option<String>| text.filter(|text| !text.is_empty());
        let label = match (given(self.field), given(self.field_separator)) {
            (None, None) => None,
            (Some(name), Some(separator)) if !name.contains(&separator) => {
                Some(Label { name, separator })
            }
            (Some(_), Some(_)) => return Err(fault("signature.field", "holds the fieldSeparator")),
            (Some(_), None) => {
                return Err(fault("signature.fieldSeparator", "required with field"));
            }
            (None, Some(_)) => {
                return Err(fault("signature.field", "required with fieldSeparator"));
            }
        };
        let [item_separator, group_separator, first_item] =
            [self.item_separator, self.group_separator, self.first_field].map(given);
        if first_item.is_some() && (label.is_some() || item_separator.is_none()) {
            return Err(fault("signature.firstField", "needs itemSeparator, and no field"));
        }
        for (field, separator) in [
            ("signature.itemSeparator", &item_separator),
            ("signature.groupSeparator", &group_separator),
        ] {
            let Some(separator) = separator else { continue };
            let in_label = |it: &Label| [&*it.name, &it.separator].concat().contains(separator);
            let in_signature = separator.chars().all(|it| match encoding {
                Encoding::Hex => it.is_ascii_hexdigit(),
                Encoding::Base64 => it.is_ascii_alphanumeric() || "+/".contains(it),
                Encoding::Base64Url => it.is_ascii_alphanumeric() || "-_".contains(it),
            });
            if in_signature || label.as_ref().is_some_and(in_label) {
                let problem = "would split the signature, or its field from its value";
                return Err(fault(field, problem));
            }
        }
        Ok(Layout { item_separator, group_separator, label, first_item })
    }
}

impl TimestampConfig {
    fn build(self, signature: &Signature) -> Result<Timestamp, String> {
        let Part::Field(field) = self.source.part("timestamp.source", signature)? else {
            return Err(fault(
                "timestamp.source",
                "must be a header, a signatureField, the query or the body",
            ));
        };
        let (format, punctuation) = match (self.format, self.unit) {
            (Some(Format::Iso8601), _) => (TimeFormat::Iso8601, "-:.+"),
            (Some(Format::HttpDate), _) => (TimeFormat::HttpDate, ", :"),
            (_, Some(Unit::Milliseconds)) => (TimeFormat::Milliseconds, ""),
            (_, Some(Unit::Either)) => (TimeFormat::Unix, ""),
            _ => (TimeFormat::Seconds, ""),
        };
        let in_time = |it: char| it.is_ascii_alphanumeric() || punctuation.contains(it);
        let Layout { item_separator, group_separator, .. } = &signature.layout;
        let mut separators = item_separator.iter().chain(group_separator);
        if matches!(field, Field::Item(_)) && separators.any(|it| it.chars().all(in_time)) {
            return Err(fault(
                "timestamp.format",
                "a separator in signature would split such a time",
            ));
        }
        let tolerance =
            self.tolerance_seconds.map(|it| tolerance_ms("timestamp.toleranceSeconds", it));
        Ok(Timestamp { field, format, tolerance_ms: tolerance.transpose()?, required: true })
    }
}
