//! Reading an endpoint's `source`: a preset's name, a preset with options, or a custom config.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::handshake::Probe;
use super::key::{KeyFormat, PublicAlgorithm, PublicKeyEncoding};
use super::presets::{self, Preset, Setting};
use super::{Source, custom};
use crate::base::limits::SECOND_MS;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Options {
    tolerance_seconds: Option<f64>,
    verify_token: Option<String>,
    header_prefix: Option<String>,
    public_key_encoding: Option<PublicKeyEncoding>,
    endpoint_id: Option<String>,
    user_id: Option<String>,
    jwks_url: Option<String>,
}

impl Source {
    /// The error starts with the field at fault, as in `source.signatureHeader: ...`.
    pub fn parse(config: &Value) -> Result<Self, String> {
        match config {
            Value::String(name) => from_preset(find("source", name)?, Map::new()),
            Value::Object(fields) if fields.contains_key("scheme") => custom::parse(fields.clone()),
            Value::Object(fields) => {
                let mut options = fields.clone();
                let Some(Value::String(name)) = options.remove("preset") else {
                    return Err(
                        "source: give `preset` a provider's name, or give a `scheme`".into()
                    );
                };
                from_preset(find("source.preset", &name)?, options)
            }
            _ => Err("source: expected a preset's name, such as \"stripe\", or an object".into()),
        }
    }
}

fn find(field: &str, name: &str) -> Result<&'static Preset, String> {
    presets::find(name).ok_or_else(|| {
        let name: String = name.chars().take(64).collect();
        let names = presets::all().map(|preset| preset.name).collect::<Vec<_>>().join(", ");
        format!("{field}: no preset is called `{name}`. Give a custom config, or one of: {names}")
    })
}

fn from_preset(preset: &Preset, options: Map<String, Value>) -> Result<Source, String> {
    let mut source = preset.source();
    let known: Vec<_> = preset.settings().into_iter().map(Setting::name).collect();
    if let Some(unknown) = options.keys().find(|name| !known.contains(&name.as_str())) {
        let takes = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        return Err(fault(
            unknown,
            &format!("not an option of {}, which takes {takes}", preset.name),
        ));
    }
    if source.account.is_some() && options.get("userId").is_none_or(Value::is_null) {
        let why = "required, because the same keys sign every customer's webhooks";
        return Err(fault("userId", why));
    }
    read::<Options>(options)?.apply(&mut source)?;
    Ok(source)
}

impl Options {
    fn apply(self, source: &mut Source) -> Result<(), String> {
        if let Some(prefix) = self.header_prefix {
            let name = format!("{}-eventid", prefix.trim().trim_end_matches('-'));
            source.identity.id = vec![presets::header(&header_name("headerPrefix", &name)?)];
        }
        if let Some(encoding) = self.public_key_encoding {
            source.key_format = KeyFormat::Public(PublicAlgorithm::Ed25519, encoding);
        }
        if let (Some(user_id), Some((_, account))) = (self.user_id, &mut source.account) {
            *account = not_blank("userId", &user_id)?;
        }
        if let Some(url) = self.jwks_url {
            let url = url::Url::parse(&url).map_err(|_| fault("jwksUrl", "not a URL"))?;
            source.key_set_url = Some(url.into());
        }
        if let Some(token) = self.verify_token {
            set_verify_token(source, not_blank("verifyToken", &token)?);
        }
        if let Some(id) = self.endpoint_id {
            set_endpoint_id(source, not_blank("endpointId", &id)?)?;
        }
        if let Some(seconds) = self.tolerance_seconds {
            let tolerance_ms = tolerance_ms("toleranceSeconds", seconds)?;
            let signatures = source.proofs.iter_mut().filter_map(|proof| proof.signature_mut());
            for timestamp in signatures.filter_map(|signature| signature.timestamp.as_mut()) {
                timestamp.tolerance_ms = Some(tolerance_ms);
            }
        }
        Ok(())
    }
}

fn set_verify_token(source: &mut Source, token: String) {
    if let Some(Probe::Get { verify_token, .. }) = source.probes.first_mut() {
        *verify_token = Some(token);
    }
}

fn set_endpoint_id(source: &mut Source, id: String) -> Result<(), String> {
    if id.contains('.') {
        return Err(fault("endpointId", "cannot hold a dot"));
    }
    source.proofs.push(presets::standard_v2a(&id));
    source.probes = vec![Probe::Challenge { endpoint_id: Some(id) }];
    Ok(())
}

pub fn fault(field: &str, problem: &str) -> String {
    format!("source.{field}: {problem}")
}

pub fn read<T: DeserializeOwned>(fields: Map<String, Value>) -> Result<T, String> {
    serde_path_to_error::deserialize(Value::Object(fields)).map_err(|error| {
        match error.path().iter().next() {
            Some(_) => fault(&error.path().to_string(), &error.inner().to_string()),
            None => format!("source: {}", error.inner()),
        }
    })
}

pub fn not_blank(field: &str, text: &str) -> Result<String, String> {
    let text = text.trim();
    if text.is_empty() { Err(fault(field, "cannot be empty")) } else { Ok(text.to_owned()) }
}

pub fn header_name(field: &str, name: &str) -> Result<String, String> {
    let name = not_blank(field, name)?;
    if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
    {
        return Err(fault(field, "not a header name: it holds a space, a colon or the like"));
    }
    Ok(name.to_ascii_lowercase())
}

pub fn tolerance_ms(field: &str, seconds: f64) -> Result<i64, String> {
    if seconds < 1.0 {
        return Err(fault(field, "must be 1 or more, or no request could arrive in time"));
    }
    Ok((seconds * SECOND_MS as f64) as i64)
}
