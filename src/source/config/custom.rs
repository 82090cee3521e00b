//! Custom sources, in Trigger.dev's format: the fields that every scheme takes, and the two schemes
//! that show the secret itself.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::challenges::Challenge;
use super::checks::{
    answer_header, body_path, event_field, fault, header_name, not_blank, read, short_list,
    url_token,
};
use super::trust::{KeysConfig, PinConfig};
use super::{jwt, signed};
use crate::base::http::Response;
use crate::source::request::{Batch, Field, List, Wrapped, Wrapping};
use crate::source::scheme::{Algorithm, KeyFormat, Proof, Token};
use crate::source::verify::{
    Accepted, Answers, GetHandshake, Handshake, Identity, Reply, Source, UnsignedHandshake,
};

const SETUP: &str =
    "Give the sender and this endpoint the same secret, or set the sender's public key.";

/// The fields of [`Common`], which every scheme takes.
const COMMON_FIELDS: [&str; 17] = [
    "batch",
    "challenges",
    "echoHeaders",
    "envelope",
    "eventTypeHeader",
    "formPayload",
    "getHandshake",
    "handshake",
    "idempotencyField",
    "keys",
    "offeredSecretHeader",
    "pins",
    "requireUrlToken",
    "response",
    "setupPrompt",
    "verifyToken",
    "wrapped",
];

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Common {
    batch: Option<BatchConfig>,
    challenges: Vec<Challenge>,
    echo_headers: Vec<String>,
    envelope: Option<Wrapped>,
    event_type_header: Option<String>,
    form_payload: Option<FormPayload>,
    get_handshake: Option<GetHandshake>,
    handshake: Option<HandshakeConfig>,
    idempotency_field: Option<IdempotencyField>,
    keys: Option<KeysConfig>,
    offered_secret_header: Option<String>,
    pins: Vec<PinConfig>,
    require_url_token: bool,
    response: Option<ResponseConfig>,
    setup_prompt: Option<String>,
    verify_token: Option<String>,
    wrapped: Vec<Wrapped>,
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
    Element,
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
    let common: Common =
        read(COMMON_FIELDS.iter().filter_map(|name| fields.remove_entry(*name)).collect())?;
    let (proof, key_format) = match scheme.as_str() {
        Some("hmac") => signed::with_secret(fields, Algorithm::Hmac)?,
        Some("digest") => signed::with_secret(fields, Algorithm::Digest)?,
        Some("jwt") => jwt::jwt(fields, common.keys.is_some())?,
        Some("asymmetric") => signed::asymmetric(fields)?,
        Some("shared-secret") => read::<SharedSecret>(fields)?.proof(common.batch.as_ref())?,
        Some("url-secret") => read::<UrlSecret>(fields)?.proof()?,
        _ => {
            return Err(fault(
                "scheme",
                "expected hmac, digest, asymmetric, jwt, shared-secret or url-secret",
            ));
        }
    };
    common.source(proof, key_format)
}

impl SharedSecret {
    fn proof(self, batch: Option<&BatchConfig>) -> Result<(Proof, KeyFormat), String> {
        let name = self.field_name.ok_or(fault("fieldName", "required with this placement"));
        let (token, key_format) = match self.placement {
            Placement::Header => {
                (Token::Header(header_name("fieldName", &name?)?), KeyFormat::HeaderText)
            }
            Placement::Bearer => (Token::Bearer, KeyFormat::HeaderText),
            Placement::Basic => (Token::Basic, KeyFormat::Text),
            Placement::Body => (Token::Event(not_blank("fieldName", &name?)?), KeyFormat::Text),
            Placement::Element => {
                let batch = batch.ok_or(fault("batch", "required with this placement"))?;
                (
                    Token::EachElement(batch.list()?, not_blank("fieldName", &name?)?),
                    KeyFormat::Text,
                )
            }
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
    fn source(mut self, proof: Proof, key_format: KeyFormat) -> Result<Source, String> {
        let url_token = self.take_url_token()?;
        let payload_field = self.form_payload.map(|it| not_blank("formPayload.field", &it.field));
        let takes_repeats =
            proof.signature().is_none() && !proof.covers(&Field::Event(Vec::new()), false);
        let envelope = envelope(self.envelope, &proof)?;
        let mut source = Source {
            name: "custom",
            setup: self.setup_prompt.map_or(SETUP.into(), Into::into),
            key_format,
            proofs: vec![proof],
            url_token,
            envelope,
            wrapped: short_list("wrapped", self.wrapped, |it| wrapped("wrapped.path", it))?,
            echoed_headers: short_list("echoHeaders", self.echo_headers, |name| {
                answer_header("echoHeaders", &name)
            })?,
            unsigned_handshakes: Vec::from_iter(get_handshake(
                self.get_handshake,
                self.verify_token,
            )?),
            handshakes: Vec::from_iter(self.handshake.map(HandshakeConfig::build).transpose()?),
            payload_field: payload_field.transpose()?,
            batch: self.batch.map(|it| it.list()).transpose()?.map(Batch::List),
            identity: Identity {
                takes_repeats,
                ..identity(self.idempotency_field, self.event_type_header)?
            },
            answers: self.response.map(ResponseConfig::build).transpose()?.unwrap_or_default(),
            ..Source::default()
        };
        short_list("challenges", self.challenges, |it| it.add_to(&mut source))?;
        if let Some(name) = self.offered_secret_header {
            let name = header_name("offeredSecretHeader", &name)?;
            source.unsigned_handshakes.push(UnsignedHandshake::OfferIn(name));
        }
        source.pins = short_list("pins", self.pins, |it| it.build(&source))?;
        self.keys.map_or(Ok(()), |keys| keys.apply(&mut source))?;
        Ok(source)
    }

    /// Leaves `verifyToken` only if a GET handshake needs it too.
    fn take_url_token(&mut self) -> Result<Option<String>, String> {
        if !self.require_url_token {
            return Ok(None);
        }
        let token = url_token(self.verify_token.as_deref().unwrap_or_default())?;
        self.verify_token.take_if(|_| self.get_handshake.is_none());
        Ok(Some(token))
    }
}

/// A token in the body signs only its own claims, so those are the event.
fn envelope(given: Option<Wrapped>, proof: &Proof) -> Result<Option<Wrapped>, String> {
    match (given, proof) {
        (given, Proof::Jwt(jwt)) if jwt.place.is_in_event() => match given {
            None => Ok(Some(Wrapped { path: jwt.place.name().into(), format: Wrapping::Jwt })),
            Some(_) => Err(fault("envelope", "a token that is in the body is the envelope")),
        },
        (given, _) => given.map(|it| wrapped("envelope.path", it)).transpose(),
    }
}

fn wrapped(field: &str, given: Wrapped) -> Result<Wrapped, String> {
    Ok(Wrapped { path: body_path(field, given.path)?, ..given })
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
    fn list(&self) -> Result<List, String> {
        let path = self.path.clone().map(|path| body_path("batch.path", path)).transpose()?;
        Ok(List { path, wrapper: None })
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
        Ok(Handshake { when, equals: Some(self.match_value), reply })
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
