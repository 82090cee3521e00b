//! The ways in which a request shows who sent it.

use super::jwt::Jwt;
use super::key::Key;
use super::signature::{Carrier, Checked, Signature};
use super::timestamp::Timestamp;
use super::token::Token;
use super::twilio;
use crate::source::request::{Body, Field, List, Refusal};

/// One way in which a sender shows that a request is its own.
pub enum Proof {
    Signature(Signature),
    /// Every element of a batch carries a signature of its own.
    EachElement(List, Signature),
    Token(Token),
    Jwt(Jwt),
    Twilio,
    /// None but knowing the URL.
    UrlAlone,
}

/// A proof that held.
pub struct Proven<'a> {
    pub proof: &'a Proof,
    pub key: Option<&'a Key>,
    pub signed_time: Option<String>,
    /// As in [`Checked`].
    pub weak_message: Option<[u8; 32]>,
    /// The body's form fields were signed, not its bytes, so it may be read in no other way.
    pub as_form: bool,
}

/// The first proof that holds, or the most telling reason why none does.
pub fn check_any<'a>(
    proofs: &'a [Proof],
    body: &Body,
    keys: &'a [Key],
    now_ms: i64,
) -> Result<Proven<'a>, Refusal> {
    let mut reason = Refusal::MissingSignature;
    for proof in proofs {
        match proof.check(body, keys, now_ms) {
            Ok(proven) => return Ok(proven),
            Err(refusal) => reason = reason.max(refusal),
        }
    }
    Err(reason)
}

impl Proof {
    fn check<'a>(
        &'a self,
        body: &Body,
        keys: &'a [Key],
        now_ms: i64,
    ) -> Result<Proven<'a>, Refusal> {
        let by = |key| Proven {
            proof: self,
            key,
            signed_time: None,
            weak_message: None,
            as_form: false,
        };
        let by_checked = |Checked { key, signed_time, weak_message }| Proven {
            signed_time,
            weak_message,
            ..by(Some(key))
        };
        Ok(match self {
            Self::Signature(signature) => by_checked(signature.check(body, None, keys, now_ms)?),
            Self::EachElement(list, signature) => {
                let mut signer = None;
                for element in list.elements(body.json()?)?.unwrap_or_default() {
                    signer = Some(signature.check(body, Some(element), keys, now_ms)?.key);
                }
                by(Some(signer.ok_or(Refusal::MissingSignature)?))
            }
            Self::Token(token) => by(Some(token.check(body, keys)?)),
            Self::Twilio => Proven {
                as_form: twilio::signs_form(body.request),
                ..by(Some(twilio::check(body.request, keys)?))
            },
            Self::Jwt(jwt) => by_checked(jwt.check(body, keys, now_ms)?),
            Self::UrlAlone => by(None),
        })
    }

    /// The signature, if this proof is one that a config can describe.
    pub fn signature(&self) -> Option<&Signature> {
        match self {
            Self::Signature(signature) | Self::EachElement(_, signature) => Some(signature),
            _ => None,
        }
    }

    /// The time that this proof checks.
    pub fn timestamp(&self) -> Option<&Timestamp> {
        match self {
            Self::Jwt(jwt) => jwt.timestamp.as_ref(),
            _ => self.signature()?.timestamp.as_ref(),
        }
    }

    pub fn timestamp_mut(&mut self) -> Option<&mut Timestamp> {
        match self {
            Self::Signature(signature) | Self::EachElement(_, signature) => {
                signature.timestamp.as_mut()
            }
            Self::Jwt(jwt) => jwt.timestamp.as_mut(),
            _ => None,
        }
    }

    /// Whether a change to `field` of the event, or of a batch's element, would be noticed.
    pub fn covers(&self, field: &Field, of_element: bool) -> bool {
        match self {
            Self::Signature(signature) if of_element => {
                field.is_in_event() && signature.covers_body()
            }
            Self::Signature(signature) | Self::EachElement(_, signature) => signature.covers(field),
            Self::Jwt(jwt) => field.is_in_event() && jwt.covers_event(),
            Self::Twilio => field.is_in_event(),
            Self::Token(_) | Self::UrlAlone => false,
        }
    }

    /// Whether the query's field `name` is a part of this proof, and so must not be stored.
    pub fn travels_in_query(&self, name: &str) -> bool {
        // A retry may have a time of its own.
        if matches!(self.timestamp(), Some(Timestamp { field: Field::Query(field), .. }) if field == name)
        {
            return true;
        }
        match (self, self.signature().map(|signature| &signature.carrier)) {
            (
                Self::Token(Token::Query(field))
                | Self::Jwt(Jwt { place: Field::Query(field), .. }),
                _,
            )
            | (_, Some(Carrier::Query(field))) => field == name,
            (Self::Twilio, _) => name == twilio::BODY_HASH_PARAMETER,
            _ => false,
        }
    }

    /// Whether the header `name` holds this proof, and so must not be stored.
    pub fn travels_in_header(&self, name: &str) -> bool {
        match (self, self.signature().map(|signature| &signature.carrier)) {
            (Self::Token(Token::Header(header)), _) => header == name,
            (Self::Jwt(Jwt { place: Field::Header(headers), .. }), _)
            | (_, Some(Carrier::Headers(headers))) => headers.iter().any(|header| header == name),
            _ => false,
        }
    }
}
