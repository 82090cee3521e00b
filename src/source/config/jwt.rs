//! The custom scheme `jwt`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::checks::{event_field, fault, not_blank, read, short_list, tolerance_ms};
use super::signed::{SecretTransform, Unit};
use super::template::ValueSource;
use crate::source::scheme::{
    Algorithm, Jwt, JwtAlgorithm, KeyFormat, Proof, PublicKeyEncoding, TimeFormat, Timestamp,
};

/// A signer's certificate, and two authorities between it and the root.
const CHAIN_CERTIFICATES: usize = 3;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct JwtConfig {
    token: ValueSource,
    algorithms: Vec<JwtAlgorithm>,
    #[serde(default)]
    claims: BTreeMap<String, Value>,
    body_hash_claim: Option<String>,
    url_claim: Option<String>,
    timestamp: Option<TimeClaim>,
    certificate_extensions: Option<Vec<String>>,
    secret: Option<SecretTransform>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct TimeClaim {
    claim: String,
    unit: Option<Unit>,
    tolerance_seconds: f64,
}

/// The proof and key format of a `jwt` config. With `has_keys`, its keys are fetched.
pub fn jwt(fields: Map<String, Value>, has_keys: bool) -> Result<(Proof, KeyFormat), String> {
    let mut config: JwtConfig = read(fields)?;
    let key_format = config.key_format(has_keys)?;
    let claim = |field, name: Option<String>| name.map(|name| not_blank(field, &name)).transpose();
    let jwt = Jwt {
        place: config.token.field("token")?,
        algorithms: config.algorithms,
        claims: short_list("claims", config.claims, claim_values)?,
        body_hash_claim: claim("bodyHashClaim", config.body_hash_claim)?,
        url_claim: claim("urlClaim", config.url_claim)?,
        timestamp: config.timestamp.map(TimeClaim::build).transpose()?,
        chain_marks: config.certificate_extensions.map_or(Ok(Vec::new()), chain_marks)?,
    };
    if jwt.place.is_in_event() && jwt.body_hash_claim.is_some() {
        return Err(fault("bodyHashClaim", "a token that is in the body cannot hold its hash"));
    }
    Ok((Proof::Jwt(jwt), key_format))
}

impl JwtConfig {
    fn key_format(&mut self, has_keys: bool) -> Result<KeyFormat, String> {
        let algorithms: Vec<_> = self.algorithms.iter().map(|it| it.algorithm()).collect();
        let macs = algorithms.iter().filter(|it| matches!(it, Algorithm::Hmac(_))).count();
        let has_chain = self.certificate_extensions.is_some();
        match (algorithms.as_slice(), self.secret.take()) {
            ([], _) => Err(fault("algorithms", "cannot be empty")),
            _ if has_chain && (has_keys || macs > 0) => {
                Err(fault("certificateExtensions", "cannot go with `keys` or an HS algorithm"))
            }
            (all, secret) if all.len() == macs => Ok(secret.unwrap_or_default().key_format()),
            _ if macs > 0 => Err(fault("algorithms", "cannot mix HS algorithms with others")),
            (_, Some(_)) => Err(fault("secret", "is only for HS algorithms")),
            _ if has_chain => Ok(KeyFormat::RootCertificate),
            ([Algorithm::Public { algorithm, .. }, others @ ..], _)
                if has_keys || others.is_empty() =>
            {
                Ok(KeyFormat::Public(*algorithm, PublicKeyEncoding::Pem))
            }
            _ => Err(fault(
                "algorithms",
                "one public key has one algorithm. Give one, or give `keys`",
            )),
        }
    }
}

impl TimeClaim {
    fn build(self) -> Result<Timestamp, String> {
        let format = match self.unit {
            Some(Unit::Milliseconds) => TimeFormat::Milliseconds,
            Some(Unit::Either) => TimeFormat::Unix,
            Some(Unit::Seconds) | None => TimeFormat::Seconds,
        };
        let tolerance = tolerance_ms("timestamp.toleranceSeconds", self.tolerance_seconds)?;
        let field = event_field("timestamp.claim", self.claim)?;
        Ok(Timestamp { field, format, tolerance_ms: Some(tolerance), required: true })
    }
}

fn claim_values((name, given): (String, Value)) -> Result<(String, Vec<String>), String> {
    let field = format!("claims.{name}");
    let problem = || fault(&field, "must be text, a number or a boolean, or a list of them");
    let values = match given {
        Value::Array(values) if !values.is_empty() => values,
        value => vec![value],
    };
    let text = |value| match value {
        Value::String(text) => not_blank(&field, &text),
        Value::Bool(_) | Value::Number(_) => Ok(value.to_string()),
        _ => Err(problem()),
    };
    Ok((name, short_list(&field, values, text)?))
}

fn chain_marks(ids: Vec<String>) -> Result<Vec<String>, String> {
    let is_id =
        |id: &String| id.contains('.') && id.split('.').all(|arc| arc.parse::<u32>().is_ok());
    if (1..=CHAIN_CERTIFICATES).contains(&ids.len()) && ids.iter().all(is_id) {
        return Ok(ids);
    }
    let problem = "must list one to three ids, such as `1.2.840.113635.100.6.11.1`";
    Err(fault("certificateExtensions", problem))
}
