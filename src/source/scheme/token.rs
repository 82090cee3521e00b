//! Senders that sign nothing, and show the secret itself.

use std::borrow::Cow;

use super::encoding::Encoding;
use super::key::Key;
use crate::base::digest;
use crate::base::limits::SIGNATURE_CANDIDATES;
use crate::source::request::{Body, Refusal, Unverified};

/// Where the secret is shown.
pub enum Token {
    Header(String),
    /// A header whose name the user chooses on each request.
    AnyHeader,
    Bearer,
    /// The password, or `user:password` whole.
    Basic,
    Query(String),
    /// A field of the event, by name or by dotted path.
    Event(String),
}

impl Token {
    /// The key whose secret the request shows.
    pub fn check<'k>(&self, body: &Body, keys: &'k [Key]) -> Result<&'k Key, Refusal> {
        let shown = self.shown(body)?;
        if shown.is_empty() {
            return Err(Refusal::MissingSignature);
        }
        let is_shown = |secret| shown.iter().any(|text| same_secret(text, secret));
        keys.iter().find(|key| key.text().is_some_and(is_shown)).ok_or(Refusal::SignatureMismatch)
    }

    fn shown<'a>(&self, body: &'a Body) -> Result<Vec<Cow<'a, str>>, Refusal> {
        let request = body.request;
        Ok(match self {
            Self::Header(name) => request.header(name).into_iter().map(Cow::from).collect(),
            Self::AnyHeader => {
                request.headers.values().take(SIGNATURE_CANDIDATES).map(Cow::from).collect()
            }
            Self::Bearer => authorization(request, "bearer").into_iter().map(Cow::from).collect(),
            Self::Basic => basic(request).unwrap_or_default(),
            Self::Query(name) => {
                // A secret pasted into a URL keeps its plus signs, which a query reads as spaces.
                let spellings = |text: Cow<'a, str>| [text.replace(' ', "+").into(), text];
                request.query(name).into_iter().flat_map(spellings).collect()
            }
            Self::Event(name) => {
                let event = body.json()?;
                let value = event.get(name).or_else(|| event.at(name));
                value.and_then(|value| value.scalar()).into_iter().collect()
            }
        })
    }
}

/// Whether two secrets are equal. Compares hashes, so that the time taken does not tell the
/// secret's length either.
pub fn same_secret(a: &str, b: &str) -> bool {
    digest::constant_time_eq(&digest::sha256(&[a.as_bytes()]), &digest::sha256(&[b.as_bytes()]))
}

fn authorization<'a>(request: &'a Unverified, scheme: &str) -> Option<&'a str> {
    let (given, credentials) = request.header("authorization")?.split_once(' ')?;
    given.eq_ignore_ascii_case(scheme).then(|| credentials.trim())
}

fn basic(request: &Unverified) -> Option<Vec<Cow<'static, str>>> {
    let pair =
        String::from_utf8(Encoding::Base64.decode(authorization(request, "basic")?)?).ok()?;
    let password = pair.split_once(':').map(|(_, password)| password.to_owned());
    Some(password.into_iter().chain([pair]).map(Cow::Owned).collect())
}
