//! What a verified request must also say.
//!
//! A key that signs for all of a provider's customers proves only the provider: any of them can aim a
//! webhook at any URL. A pin names the one account whose events an endpoint takes.

use crate::event::Json;
use crate::source::request::{Field, Refusal, Scope, Unverified};
use crate::source::scheme::{Proof, Signature, Token, same_secret};

/// Where a request shows a source's `verifyToken`, if nothing that is signed names the account.
pub const URL_TOKEN_PARAMETER: &str = "token";

/// A value that a request must have.
pub enum Pin {
    /// A signed field, and the values that it may have.
    OneOf(Field, Vec<String>),
    /// A field that is not signed. Where both are there, it repeats one that is, in either case.
    Repeats { field: Field, signed: Field },
    /// A field that is signed as one of several lines, and so must not take in its neighbours.
    OneLine(Field),
}

impl Pin {
    pub fn check(&self, scope: &Scope) -> Result<(), Refusal> {
        match self {
            Self::OneOf(field, values) => match field.read(scope) {
                Some(text) if values.iter().any(|value| *value == text) => Ok(()),
                _ => Err(Refusal::WrongAccount),
            },
            Self::Repeats { field, signed } => match (field.read(scope), signed.read(scope)) {
                (Some(text), Some(signed)) if !text.eq_ignore_ascii_case(&signed) => {
                    Err(Refusal::SignatureMismatch)
                }
                _ => Ok(()),
            },
            Self::OneLine(field) => match field.read(scope) {
                Some(text) if text.contains('\n') => Err(Refusal::SignatureMismatch),
                _ => Ok(()),
            },
        }
    }
}

/// Refuses a request whose URL does not hold `token`.
pub fn check_url_token(request: &Unverified, token: &str) -> Result<(), Refusal> {
    let shown = Token::in_query(request, URL_TOKEN_PARAMETER);
    let holds = shown.iter().any(|shown| same_secret(shown, token));
    if holds { Ok(()) } else { Err(Refusal::VerifyTokenMismatch) }
}

/// Refuses a query in which a waiter's path would find something other than the field that was
/// signed: beside `data.id=1`, an added `data={"id":2}` is what `query.data.id` reads.
pub fn check_signed_query(
    proof: &Proof,
    request: &Unverified,
    stored_query: Option<&str>,
) -> Result<(), Refusal> {
    let Some(stored) = stored_query.map(Json::trusted) else { return Ok(()) };
    let is_hidden = |field: &Field| {
        let Field::Query(name) = field else { return false };
        let found = stored.scalar_at(name).filter(|text| !text.is_empty());
        let is_kept = found.is_some() || stored.get(name).is_some();
        is_kept && found != field.read(&Scope::new(request, None))
    };
    let mut signed = proof.signature().into_iter().flat_map(Signature::fields);
    if signed.any(is_hidden) { Err(Refusal::SignatureMismatch) } else { Ok(()) }
}
