//! The two custom schemes that carry a signature in a header: `hmac` and `asymmetric`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::event_field;
use crate::base::digest::Hash;
use crate::base::limits::{SIGNED_PARTS, SPARE_HEADERS};
use crate::source::config::{fault, header_name, read, tolerance_ms};
use crate::source::encoding::Encoding;
use crate::source::field::Field;
use crate::source::key::{KeyFormat, PublicAlgorithm, PublicKeyEncoding};
use crate::source::proof::Proof;
use crate::source::signature::{Algorithm, Carrier, Label, Layout, Part, Signature};
use crate::source::timestamp::{TimeFormat, Timestamp};

const TEMPLATE: &str = "signingString.template";

/// What both schemes take. Each takes its own fields out first.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Signed {
    encoding: Encoding,
    signature_header: String,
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
    Sha512,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Prehash {
    Sha256,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
struct SecretTransform {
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
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Extraction {
    item_separator: Option<String>,
    field_separator: Option<String>,
    field: Option<String>,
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
enum Unit {
    Seconds,
    Milliseconds,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Format {
    Unix,
    Iso8601,
    HttpDate,
}

#[derive(Deserialize)]
#[serde(tag = "from", rename_all = "camelCase", deny_unknown_fields)]
enum ValueSource {
    Header {
        name: String,
        #[serde(default)]
        fallback: Vec<String>,
    },
    SignatureField {
        field: String,
    },
    Body {
        path: String,
    },
    Url {},
    Constant {
        value: String,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HasTemplate {
    signing_string: Template,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "\"raw\", or an object with a `template`")]
struct Template {
    template: String,
    #[serde(default)]
    vars: BTreeMap<String, ValueSource>,
}

pub fn hmac(mut fields: Map<String, Value>) -> Result<(Proof, KeyFormat), String> {
    let own: Hmac = read(take(&mut fields, &["algorithm", "secret"]))?;
    let hash = match own.algorithm {
        HashName::Sha1 => Hash::Sha1,
        HashName::Sha256 => Hash::Sha256,
        HashName::Sha512 => Hash::Sha512,
    };
    let secret = own.secret.unwrap_or_default();
    let encoding = match secret.encoding {
        SecretEncoding::Utf8 => None,
        SecretEncoding::Base64 => Some(Encoding::Base64),
        SecretEncoding::Hex => Some(Encoding::Hex),
    };
    let proof = read::<Signed>(fields)?.proof(Algorithm::Hmac(hash))?;
    Ok((proof, KeyFormat::Encoded { prefix: secret.strip_prefix, encoding }))
}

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
        let headers = header_names(
            ("signatureHeader", &self.signature_header),
            ("additionalSignatureHeaders", &self.additional_signature_headers),
        )?;
        let mut signature = Signature {
            algorithm,
            encoding: self.encoding,
            carrier: Carrier::Headers(headers),
            layout: self.signature.layout(self.encoding)?,
            message: vec![Part::Body],
            timestamp: None,
        };
        signature.timestamp = self.timestamp.map(|it| it.build(&signature)).transpose()?;
        if self.signing_string != "raw" {
            let field = Map::from_iter([("signingString".to_owned(), self.signing_string)]);
            signature.message = read::<HasTemplate>(field)?.signing_string.parts(&signature)?;
        }
        if !signature.covers_body() && !signature.fields().any(Field::is_in_event) {
            return Err(fault(TEMPLATE, "signs nothing of the event: add {body}"));
        }
        Ok(Proof::Signature(signature))
    }
}

fn header_names(first: (&str, &str), rest: (&str, &[String])) -> Result<Vec<String>, String> {
    if rest.1.len() > SPARE_HEADERS {
        return Err(fault(rest.0, &format!("takes {SPARE_HEADERS} headers at most")));
    }
    let others = rest.1.iter().map(|name| header_name(rest.0, name));
    [header_name(first.0, first.1)].into_iter().chain(others).collect()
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
        let item_separator = given(self.item_separator);
        if let Some(separator) = &item_separator {
            let in_label = |it: &Label| [&*it.name, &it.separator].concat().contains(separator);
            let in_signature = separator.chars().all(|it| match encoding {
                Encoding::Hex => it.is_ascii_hexdigit(),
                Encoding::Base64 => it.is_ascii_alphanumeric() || "+/".contains(it),
            });
            if in_signature || label.as_ref().is_some_and(in_label) {
                let problem = "would split the signature, or its field from its value";
                return Err(fault("signature.itemSeparator", problem));
            }
        }
        Ok(Layout { item_separator, label })
    }
}

impl TimestampConfig {
    fn build(self, signature: &Signature) -> Result<Timestamp, String> {
        let Part::Field(field) = self.source.part("timestamp.source", signature)? else {
            return Err(fault(
                "timestamp.source",
                "must be a header, a signatureField or the body",
            ));
        };
        let (format, punctuation) = match (self.format, self.unit) {
            (Some(Format::Iso8601), _) => (TimeFormat::Iso8601, "-:.+"),
            (Some(Format::HttpDate), _) => (TimeFormat::HttpDate, ", :"),
            (_, Some(Unit::Milliseconds)) => (TimeFormat::Milliseconds, ""),
            _ => (TimeFormat::Seconds, ""),
        };
        let in_time = |it: char| it.is_ascii_alphanumeric() || punctuation.contains(it);
        let separator = signature.layout.item_separator.as_ref();
        if matches!(field, Field::Item(_)) && separator.is_some_and(|it| it.chars().all(in_time)) {
            return Err(fault(
                "timestamp.format",
                "signature.itemSeparator would split such a time",
            ));
        }
        let tolerance =
            self.tolerance_seconds.map(|it| tolerance_ms("timestamp.toleranceSeconds", it));
        Ok(Timestamp { field, format, tolerance_ms: tolerance.transpose()?, required: true })
    }
}

impl ValueSource {
    fn part(self, at: &str, signature: &Signature) -> Result<Part, String> {
        Ok(Part::Field(match self {
            Self::Url {} => return Ok(Part::Url),
            Self::Constant { value } => return Ok(Part::Text(value)),
            Self::Body { path } => event_field(&format!("{at}.path"), path)?,
            Self::Header { name, fallback } => {
                let (name_at, fallback_at) = (format!("{at}.name"), format!("{at}.fallback"));
                let names = header_names((&name_at, &name), (&fallback_at, &fallback))?;
                if matches!(&signature.carrier, Carrier::Headers(own) if own.first() == names.first())
                {
                    return Err(fault(&name_at, "is the signature's header: use a signatureField"));
                }
                Field::Header(names)
            }
            Self::SignatureField { field } => match &signature.layout {
                Layout { item_separator: Some(_), label: Some(label) } if label.name != field => {
                    Field::Item(field)
                }
                _ => {
                    let problem = "needs signature.itemSeparator and signature.fieldSeparator, and \
                                   a name other than signature.field";
                    return Err(fault(&format!("{at}.field"), problem));
                }
            },
        }))
    }
}

impl Template {
    fn parts(self, signature: &Signature) -> Result<Vec<Part>, String> {
        let mut known = BTreeMap::new();
        if signature.timestamp.is_some() {
            known.insert("timestamp".to_owned(), Part::Timestamp);
        }
        for (name, source) in self.vars {
            let part = source.part(&format!("signingString.vars.{name}"), signature)?;
            known.insert(name, part);
        }
        known.insert("body".to_owned(), Part::Body);

        let mut pieces = self.template.split('{');
        let mut parts = vec![Part::Text(pieces.next().unwrap_or_default().to_owned())];
        for piece in pieces {
            match piece.split_once('}').filter(|(name, _)| is_placeholder(name)) {
                Some((name, text)) => {
                    let part = known.get(name).ok_or_else(|| undefined(name))?;
                    parts.extend([part.clone(), Part::Text(text.to_owned())]);
                }
                None => parts.push(Part::Text(format!("{{{piece}"))),
            }
        }
        if parts.len() > SIGNED_PARTS {
            return Err(fault(TEMPLATE, "has too many placeholders"));
        }
        if parts.iter().filter(|part| **part == Part::Body).count() > 1 {
            return Err(fault(TEMPLATE, "can hold {body} only once"));
        }
        Ok(parts)
    }
}

/// Other braces are text, as in a template that is itself JSON.
fn is_placeholder(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || "_-.".contains(it))
}

fn undefined(name: &str) -> String {
    let place = if name == "timestamp" { "source.timestamp" } else { "signingString.vars" };
    fault(TEMPLATE, &format!("{{{name}}} is not defined in {place}"))
}
