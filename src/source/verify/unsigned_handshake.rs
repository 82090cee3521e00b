//! Requests that test an endpoint's URL and carry no proof, so that anyone may have sent them.

use serde::Deserialize;

use super::handshake::Handshake;
use super::verified::Verified;
use crate::base::digest::{self, Hash};
use crate::base::http::Response;
use crate::base::limits::UNSIGNED_HANDSHAKE_BYTES;
use crate::event::Json;
use crate::source::request::{DELIVERY_METHODS, Refusal, Scope, Unverified, form};
use crate::source::scheme::{Encoding, Key, PublicKey, same_secret};

/// A request that the sender does not sign, recognised before any proof is checked.
pub enum UnsignedHandshake {
    /// A small form with this field, which must get 200.
    Ping(&'static str),
    Get {
        parameters: GetHandshake,
        verify_token: Option<String>,
    },
    /// A request by this method, which is answered even before the endpoint has a secret.
    Open(&'static str, Handshake),
    /// Notion's first request, which holds the secret.
    Offer,
    /// A first request with the secret in this header.
    OfferIn(String),
    /// Standard Webhooks' `webhook-challenge`. The answer is made with a key derived for this
    /// purpose, so it can never pass for a delivery's signature.
    Challenge {
        endpoint_id: Option<String>,
    },
}

/// The query parameters of a GET that shows a token and wants its challenge echoed.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetHandshake {
    pub match_param: Option<String>,
    pub match_value: Option<String>,
    pub token_param: String,
    pub challenge_param: String,
}

impl UnsignedHandshake {
    /// What comes of `request`, or `None` if it is not this handshake.
    pub fn answer(&self, request: &Unverified, keys: &[Key]) -> Option<Result<Verified, Refusal>> {
        let response = match self {
            Self::Get { parameters, verify_token } if request.method == "GET" => {
                parameters.answer(request, verify_token.as_deref())?
            }
            Self::Open(method, handshake) if request.method == *method => {
                let answer = handshake.answer(&Scope::new(request, small_json(request)), None);
                return answer.filter(is_small).map(Ok);
            }
            Self::Get { .. } | Self::Open(..) => return None,
            _ if !DELIVERY_METHODS.contains(&request.method) => return None,
            Self::Ping(field) => is_ping(request, field).then(|| Ok(Response::empty(200)))?,
            Self::Offer => {
                return offered_secret(request).map(|it| it.map(Verified::OfferedSecret));
            }
            Self::OfferIn(header) => {
                let secret =
                    request.header(header).filter(|it| it.len() <= UNSIGNED_HANDSHAKE_BYTES);
                return secret.map(|it| Ok(Verified::OfferedSecret(it.to_owned())));
            }
            Self::Challenge { endpoint_id } => {
                answer_challenge(request.header("webhook-challenge")?, keys, endpoint_id.as_deref())
            }
        };
        Some(response.map(Verified::Handshake))
    }
}

impl GetHandshake {
    fn answer(
        &self,
        request: &Unverified,
        token: Option<&str>,
    ) -> Option<Result<Response, Refusal>> {
        let challenge = request.query(&self.challenge_param)?;
        if let Some(name) = &self.match_param
            && request.query(name).as_deref() != self.match_value.as_deref()
        {
            return None;
        }
        Some(match (request.query(&self.token_param), token) {
            (Some(shown), Some(token)) if same_secret(&shown, token) => {
                Ok(Response::text(200, challenge.as_bytes()))
            }
            _ => Err(Refusal::VerifyTokenMismatch),
        })
    }
}

/// An echo repeats a stranger's text.
fn is_small(answer: &Verified) -> bool {
    matches!(answer, Verified::Handshake(it) if it.body.len() <= UNSIGNED_HANDSHAKE_BYTES)
}

fn small_json<'a>(request: &Unverified<'a>) -> Option<Json<'a>> {
    let body = Some(request.body).filter(|body| body.len() <= UNSIGNED_HANDSHAKE_BYTES)?;
    Json::parse(str::from_utf8(body).ok()?).ok()
}

/// A chat message can hold `&ssl_check=1`, so a ping is only a form with no field but its own.
fn is_ping(request: &Unverified, field: &str) -> bool {
    let is_pings = |name: &str| name == field || name == "token";
    request.body.len() <= UNSIGNED_HANDSHAKE_BYTES
        && form::field(request.body, field).is_some()
        && form_urlencoded::parse(request.body).all(|(name, _)| is_pings(&name))
}

/// A signature made with the offered secret proves nothing, but a wrong one shows a garbled offer.
fn offered_secret(request: &Unverified) -> Option<Result<String, Refusal>> {
    let secret = small_json(request)?.get("verification_token")?.as_str()?;
    let mac = digest::hmac(Hash::Sha256, secret.as_bytes(), &[request.body]);
    let expected = format!("sha256={}", Encoding::Hex.encode(&mac));
    let intact = request.header("x-notion-signature").is_none_or(|shown| shown == expected);
    let usable = intact && !secret.trim().is_empty();
    Some(usable.then(|| secret.trim().to_owned()).ok_or(Refusal::SignatureMismatch))
}

fn answer_challenge(
    challenge: &str,
    keys: &[Key],
    endpoint_id: Option<&str>,
) -> Result<Response, Refusal> {
    let key = keys.first().ok_or(Refusal::NoSecret)?;
    let (version, endpoint_key) = match (key.mac_key(), key.public(), endpoint_id) {
        (Some(secret), _, _) => ("v1", secret.to_vec()),
        (_, Some(PublicKey::Ed25519(key)), Some(id)) => {
            ("v2a", [key.as_bytes(), &b"."[..], id.as_bytes()].concat())
        }
        (_, Some(PublicKey::Ed25519(key)), None) => ("v1a", key.as_bytes().to_vec()),
        _ => return Err(Refusal::NoSecret),
    };
    let derived = digest::hmac(Hash::Sha256, &endpoint_key, &[b"wev-v1"]);
    let mac = digest::hmac(Hash::Sha256, &derived, &[challenge.as_bytes()]);
    let answer = format!("{version},{}", Encoding::Base64.encode(&mac));
    Ok(Response::empty(204).header("webhook-challenge-response", answer))
}
