//! Custom sources, in Trigger.dev's format: the fields that every scheme takes, and the two schemes
//! that show the secret itself.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::checks::{body_path, event_field, fault, header_name, not_blank, read};
use super::signed;
use crate::base::http::Response;
use crate::source::request::{Batch, Field, List};
use crate::source::scheme::{KeyFormat, Proof, Token};
use crate::source::verify::{
    Accepted, Answers, GetHandshake, Handshake, Identity, Reply, Source, UnsignedHandshake,
};

const SETUP: &str =
    "Give the sender and this endpoint the same secret, or set the sender's public key.";

/// The fields of [`Common`], which every scheme takes.
const COMMON_FIELDS: [&str; 9] = [
    "batch",
    "eventTypeHeader",
    "formPayload",
    "getHandshake",
    "handshake",
    "idempotencyField",
    "response",
    "setupPrompt",
    "verifyToken",
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Common {
    batch: Option<BatchConfig>,
    event_type_header: Option<String>,
    form_payload: Option<FormPayload>,
    get_handshake: Option<GetHandshake>,
    handshake: Option<HandshakeConfig>,
    idempotency_field: Option<IdempotencyField>,
    response: Option<ResponseConfig>,
    setup_prompt: Option<String>,
    verify_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BatchConfig {
    path: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FormPayload {
    field: String,
}

#[derive(Deserialize)]
#[serde(tag = "from", rename_all = "lowercase", deny_unknown_fields)]
enum IdempotencyField {
    Header { name: String },
    Body { name: String },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct HandshakeConfig {
    match_path: String,
    match_value: String,
    respond_path: Option<String>,
    respond_status: Option<u16>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ResponseConfig {
    accepted_status: Option<u16>,
    accepted_body: Option<AcceptedBody>,
    rejected_status: Option<u16>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum AcceptedBody {
    Json,
    Empty,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct SharedSecret {
    placement: Placement,
    field_name: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Placement {
    Header,
    Bearer,
    Basic,
    Body,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct UrlSecret {
    placement: String,
    param_name: String,
}

/// The source that a config with a `scheme` describes.
pub fn parse(mut fields: Map<String, Value>) -> Result<Source, String> {
    let scheme = fields.remove("scheme").unwrap_or_default();
    let common = COMMON_FIELDS.iter().filter_map(|name| fields.remove_entry(*name)).collect();
    let (proof, key_format) = match scheme.as_str() {
        Some("hmac") => signed::hmac(fields)?,
        Some("asymmetric") => signed::asymmetric(fields)?,
        Some("shared-secret") => read::<SharedSecret>(fields)?.proof()?,
        Some("url-secret") => read::<UrlSecret>(fields)?.proof()?,
        _ => return Err(fault("scheme", "expected hmac, asymmetric, shared-secret or url-secret")),
    };
    read::<Common>(common)?.source(proof, key_format)
}

impl SharedSecret {
    fn proof(self) -> Result<(Proof, KeyFormat), String> {
        let name = self.field_name.ok_or(fault("fieldName", "required with this placement"));
        let (token, key_format) = match self.placement {
            Placement::Header => {
                (Token::Header(header_name("fieldName", &name?)?), KeyFormat::HeaderText)
            }
            Placement::Bearer => (Token::Bearer, KeyFormat::HeaderText),
            Placement::Basic => (Token::Basic, KeyFormat::Text),
            Placement::Body => (Token::Event(not_blank("fieldName", &name?)?), KeyFormat::Text),
        };
        Ok((Proof::Token(token), key_format))
    }
}

impl UrlSecret {
    fn proof(self) -> Result<(Proof, KeyFormat), String> {
        if self.placement != "query" {
            return Err(fault("placement", "must be `query`: an ingest URL's path is fixed"));
        }
        Ok((Proof::Token(Token::Query(not_blank("paramName", &self.param_name)?)), KeyFormat::Text))
    }
}

impl Common {
    fn source(self, proof: Proof, key_format: KeyFormat) -> Result<Source, String> {
        let payload_field = self.form_payload.map(|it| not_blank("formPayload.field", &it.field));
        let takes_repeats = proof.signature().is_none();
        Ok(Source {
            name: "custom",
            setup: self.setup_prompt.map_or(SETUP.into(), Into::into),
            key_format,
            proofs: vec![proof],
            unsigned_handshakes: Vec::from_iter(get_handshake(
                self.get_handshake,
                self.verify_token,
            )?),
            handshakes: Vec::from_iter(self.handshake.map(HandshakeConfig::build).transpose()?),
            payload_field: payload_field.transpose()?,
            batch: self.batch.map(BatchConfig::build).transpose()?,
            identity: Identity {
                takes_repeats,
                ..identity(self.idempotency_field, self.event_type_header)?
            },
            answers: self.response.map(ResponseConfig::build).transpose()?.unwrap_or_default(),
            ..Source::default()
        })
    }
}

fn identity(id: Option<IdempotencyField>, type_header: Option<String>) -> Result<Identity, String> {
    const FIELD: &str = "idempotencyField.name";
    let id = match id {
        None => vec![],
        Some(IdempotencyField::Header { name }) => {
            vec![Field::Header(vec![header_name(FIELD, &name)?])]
        }
        Some(IdempotencyField::Body { name }) => vec![event_field(FIELD, name)?],
    };
    let kind_header = type_header.map(|name| header_name("eventTypeHeader", &name)).transpose()?;
    let kind_headers = Vec::from_iter(kind_header);
    Ok(Identity { adds_time: id.is_empty(), id, kind_headers, ..Identity::default() })
}

fn get_handshake(
    config: Option<GetHandshake>,
    token: Option<String>,
) -> Result<Option<UnsignedHandshake>, String> {
    let (parameters, token) = match (config, token) {
        (None, None) => return Ok(None),
        (Some(parameters), Some(token)) => (parameters, token),
        _ => return Err(fault("verifyToken", "it and getHandshake must be given together")),
    };
    if parameters.match_param.is_some() != parameters.match_value.is_some() {
        return Err(fault("getHandshake.matchParam", "it and matchValue must be given together"));
    }
    not_blank("getHandshake.tokenParam", &parameters.token_param)?;
    not_blank("getHandshake.challengeParam", &parameters.challenge_param)?;
    Ok(Some(UnsignedHandshake::Get {
        parameters,
        verify_token: Some(not_blank("verifyToken", &token)?),
    }))
}

impl BatchConfig {
    fn build(self) -> Result<Batch, String> {
        let path = self.path.map(|path| body_path("batch.path", path)).transpose()?;
        Ok(Batch::List(List { path, wrapper: None }))
    }
}

impl HandshakeConfig {
    fn build(self) -> Result<Handshake, String> {
        let status = status("handshake.respondStatus", self.respond_status, &[200, 204])?;
        let reply = match self.respond_path {
            Some(path) if status == 200 => Reply::Echo(event_field("handshake.respondPath", path)?),
            _ => Reply::Fixed(Response::empty(status)),
        };
        not_blank("handshake.matchValue", &self.match_value)?;
        let when = event_field("handshake.matchPath", self.match_path)?;
        Ok(Handshake { when, equals: self.match_value, reply })
    }
}

impl ResponseConfig {
    fn build(self) -> Result<Answers, String> {
        let accepted = status("response.acceptedStatus", self.accepted_status, &[200, 202, 204])?;
        let refused = status("response.rejectedStatus", self.rejected_status, &[400, 401, 403])?;
        let accepted = if accepted == 204 || self.accepted_body == Some(AcceptedBody::Empty) {
            Accepted::Fixed(Response::empty(accepted))
        } else {
            Accepted::Receipt(accepted)
        };
        Ok(Answers { accepted, refused_status: refused, refused_has_body: true })
    }
}

/// The first of `allowed` is the default.
fn status(field: &str, given: Option<u16>, allowed: &[u16]) -> Result<u16, String> {
    let status = allowed.iter().find(|status| given.is_none_or(|given| given == **status));
    status.copied().ok_or_else(|| fault(field, &format!("must be one of {allowed:?}")))
}
