//! A preset's options, such as `toleranceSeconds`, and what each changes in its source.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::checks::{fault, header_name, not_blank, read, tolerance_ms};
use crate::source::presets::{self, Preset};
use crate::source::scheme::{KeyFormat, PublicAlgorithm, PublicKeyEncoding};
use crate::source::verify::{Source, UnsignedHandshake};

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

/// The preset's source with `options` applied. An option that it does not take is refused.
pub fn from_preset(preset: &Preset, options: Map<String, Value>) -> Result<Source, String> {
    let mut source = preset.source();
    let known = preset.option_names();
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
