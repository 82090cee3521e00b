//! A preset's options, such as `toleranceSeconds`, and what each changes in its source.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::checks::{fault, header_name, not_blank, read, tolerance_ms, url_token};
use crate::source::presets::{self, Given, Preset, Setting, sns_origin};
use crate::source::scheme::{KeyFormat, KeyPlace, PublicAlgorithm, PublicKeyEncoding};
use crate::source::verify::{Source, UnsignedHandshake};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Options {
    tolerance_seconds: Option<f64>,
    verify_token: Option<String>,
    header_prefix: Option<String>,
    public_key_encoding: Option<PublicKeyEncoding>,
    endpoint_id: Option<String>,
    jwks_url: Option<String>,
}

/// The preset's source with `options` applied. An option that it does not take is refused.
pub fn from_preset(preset: &Preset, options: Map<String, Value>) -> Result<Source, String> {
    let known = preset.option_names();
    if let Some(unknown) = options.keys().find(|name| !known.contains(&name.as_str())) {
        let takes = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        return Err(fault(
            unknown,
            &format!("not an option of {}, which takes {takes}", preset.name),
        ));
    }
    let mut source = preset.source_from(&given(preset, &options)?);
    read::<Options>(options)?.apply(&mut source)?;
    Ok(source)
}

/// The options that a pinned preset is built from, each checked.
fn given(preset: &Preset, options: &Map<String, Value>) -> Result<Given, String> {
    let mut given = Given::default();
    for (name, value) in options.iter().filter(|_| !preset.required.is_empty()) {
        match value {
            Value::String(text) => drop(given.0.insert(name.clone(), not_blank(name, text)?)),
            Value::Null => {}
            _ if name == "toleranceSeconds" => {}
            _ => return Err(fault(name, "must be text")),
        }
    }
    if let Some(missing) = preset.required.iter().find(|it| given.list(**it).is_empty()) {
        let why = "required, because the same keys sign every customer's webhooks";
        return Err(fault(missing.into(), &format!("{why}. {}", preset.setup)));
    }
    if !given.text(Setting::VerifyToken).is_empty() {
        url_token(given.text(Setting::VerifyToken))?;
    }
    if given.list(Setting::TopicArn).iter().any(|arn| sns_origin(arn).is_none()) {
        return Err(fault("topicArn", "must be like `arn:aws:sns:us-east-1:123456789012:orders`"));
    }
    if !["", "production", "sandbox"].contains(&&*given.text(Setting::Environment).to_lowercase()) {
        return Err(fault("environment", "must be `production` or `sandbox`"));
    }
    Ok(given)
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
        if let (Some(url), Some(keys)) = (self.jwks_url, &mut source.published_keys) {
            let url = url::Url::parse(&url).map_err(|_| fault("jwksUrl", "not a URL"))?;
            keys.place = KeyPlace::Set(url.into());
        }
        if let Some(token) = self.verify_token {
            set_verify_token(source, not_blank("verifyToken", &token)?);
        }
        if let Some(id) = self.endpoint_id {
            set_endpoint_id(source, not_blank("endpointId", &id)?)?;
        }
        if let Some(seconds) = self.tolerance_seconds {
            let tolerance_ms = tolerance_ms("toleranceSeconds", seconds)?;
            source.set_tolerance(|_| tolerance_ms);
        }
        Ok(())
    }
}

fn set_verify_token(source: &mut Source, token: String) {
    if let Some(UnsignedHandshake::Get { verify_token, .. }) =
        source.unsigned_handshakes.first_mut()
    {
        *verify_token = Some(token);
    }
}

fn set_endpoint_id(source: &mut Source, id: String) -> Result<(), String> {
    if id.contains('.') {
        return Err(fault("endpointId", "cannot hold a dot"));
    }
    source.proofs.push(presets::standard_v2a(&id));
    source.unsigned_handshakes = vec![UnsignedHandshake::Challenge { endpoint_id: Some(id) }];
    Ok(())
}
