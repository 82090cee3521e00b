//! More words for the tables of presets: tokens, fetched keys, pins, wrappings and echoes.

pub use super::given::{Given, sns_origin};
pub use super::preset::pinned;
use crate::base::digest::Hash;
pub use crate::base::digest::Hash::Sha256;
use crate::base::limits::MINUTE_MS;
pub use crate::source::request::Wrapping;
use crate::source::request::{Field, Wrapped};
pub use crate::source::scheme::JwtAlgorithm::{Es256, Hs256, Hs384, Hs512, Rs256};
pub use crate::source::scheme::PublicAlgorithm::{Rsa, RsaSha1};
use crate::source::scheme::{
    Algorithm, Carrier, Jwt, JwtAlgorithm, KeyFormat, Part, Proof, PublishedKeys, Signature,
    TimeFormat, Timestamp, Token,
};
pub use crate::source::scheme::{Credentials, Framed, KEY_ID, KeyPlace, SECRET};
pub use crate::source::verify::Pin;
use crate::source::verify::{Handshake, Reply, Source, URL_TOKEN_PARAMETER, UnsignedHandshake};

pub fn query(name: &str) -> Field {
    Field::Query(name.to_owned())
}

/// The secret itself, which the user adds to the URL as `?token=`.
pub fn token_in_url() -> Token {
    Token::Query(URL_TOKEN_PARAMETER.to_owned())
}

/// A field between two texts. If it is missing, so are they.
pub fn framed(before: &str, field: Field, after: &str) -> Framed {
    Framed { before: before.to_owned(), field, after: after.to_owned(), in_lower_case: false }
}

impl From<Framed> for Part {
    fn from(framed: Framed) -> Self {
        Self::Framed(framed)
    }
}

impl Signature {
    /// In this parameter of the query, and not in a header.
    pub(super) fn in_query(self, name: &str) -> Self {
        Self { carrier: Carrier::Query(name.to_owned()), ..self }
    }

    /// Not an HMAC, but the hash of the message and then the secret.
    pub(super) fn digest(self, hash: Hash) -> Self {
        Self { algorithm: Algorithm::Digest(hash), ..self }
    }
}

// Tokens

/// A JSON Web Token. The methods below say what it must claim.
pub fn jwt(place: Field, algorithms: &[JwtAlgorithm]) -> Jwt {
    Jwt {
        place,
        algorithms: algorithms.to_vec(),
        claims: Vec::new(),
        body_hash_claim: None,
        url_claim: None,
        timestamp: None,
        chain_marks: Vec::new(),
    }
}

impl Jwt {
    pub(super) fn claims(mut self, name: &str, one_of: impl IntoIterator<Item: ToString>) -> Self {
        self.claims.push((name.to_owned(), one_of.into_iter().map(|it| it.to_string()).collect()));
        self
    }

    pub(super) fn body_hash_in(self, claim: &str) -> Self {
        Self { body_hash_claim: Some(claim.to_owned()), ..self }
    }

    pub(super) fn url_in(self, claim: &str) -> Self {
        Self { url_claim: Some(claim.to_owned()), ..self }
    }

    /// Checks the time in a claim, with five minutes' tolerance. The preset's retries may widen that.
    pub(super) fn timed(self, claim: &str, format: TimeFormat) -> Self {
        let (field, tolerance_ms) = (Field::Event(vec![claim.to_owned()]), Some(5 * MINUTE_MS));
        Self { timestamp: Some(Timestamp { field, format, tolerance_ms, required: true }), ..self }
    }
}

impl From<Jwt> for Proof {
    fn from(jwt: Jwt) -> Self {
        Self::Jwt(jwt)
    }
}

// Sources

impl Source {
    /// The keys are fetched. The endpoint has a secret only if the fetch needs one.
    pub(super) fn keys_at(self, place: KeyPlace, named_in: Option<Field>) -> Self {
        let key_format = match &place {
            KeyPlace::ById {
                credentials: Credentials::Bearer | Credentials::InBody(_), ..
            } => KeyFormat::HeaderText,
            _ => KeyFormat::None,
        };
        Self { published_keys: Some(PublishedKeys { place, named_in }), key_format, ..self }
    }

    /// A signed field must have one of these values.
    pub(super) fn pin(mut self, field: Field, one_of: impl IntoIterator<Item: ToString>) -> Self {
        self.pins.push(Pin::OneOf(field, one_of.into_iter().map(|it| it.to_string()).collect()));
        self
    }

    /// Nothing that is signed names the account, so the URL must hold this token.
    pub(super) fn pin_url(self, token: &str) -> Self {
        Self { url_token: Some(token.to_owned()), ..self }
    }

    /// The event is wrapped in this member of the body.
    pub(super) fn enveloped(self, path: &str, format: Wrapping) -> Self {
        Self { envelope: Some(Wrapped { path: path.to_owned(), format }), ..self }
    }

    /// A member of the event that is opened where it stands.
    pub(super) fn opening(mut self, path: &str, format: Wrapping) -> Self {
        self.wrapped.push(Wrapped { path: path.to_owned(), format });
        self
    }

    /// An unsigned request by `method` in which `when` has a value, or with `equals`, that value.
    pub(super) fn challenge(
        self,
        method: &'static str,
        when: Field,
        equals: Option<&str>,
        reply: Reply,
    ) -> Self {
        let handshake = Handshake { when, equals: equals.map(str::to_owned), reply };
        self.unsigned_handshake(UnsignedHandshake::Open(method, handshake))
    }

    /// The sender wants this header back, whenever it sends it.
    pub(super) fn echoes_header(mut self, name: &str) -> Self {
        self.echoed_headers.push(name.to_owned());
        self
    }
}
