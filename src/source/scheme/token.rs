//! Senders that sign nothing, and show the secret itself.

use std::borrow::Cow;

use super::encoding::Encoding;
use super::key::Key;
use crate::base::digest;
use crate::base::limits::SIGNATURE_CANDIDATES;
use crate::event::Json;
use crate::source::request::{Body, List, Refusal, Unverified};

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
    /// That field, in every element of a batch.
    EachElement(List, String),
}

impl Token {
    /// The key whose secret the request shows.
    pub fn check<'k>(&self, body: &Body, keys: &'k [Key]) -> Result<&'k Key, Refusal> {
        let request = body.request;
        let shown = match self {
            Self::Header(name) => request.header(name).into_iter().map(Cow::from).collect(),
            Self::AnyHeader => {
                request.headers.values().take(SIGNATURE_CANDIDATES).map(Cow::from).collect()
            }
            Self::Bearer => authorization(request, "bearer").into_iter().map(Cow::from).collect(),
            Self::Basic => basic(request).unwrap_or_default(),
            Self::Query(name) => Self::in_query(request, name),
            Self::Event(name) => in_event(body.json()?, name),
            Self::EachElement(list, name) => {
                let mut key = Err(Refusal::MissingSignature);
                for element in list.elements(body.json()?)?.unwrap_or_default() {
                    key = Ok(shown_key(&in_event(element, name), keys)?);
                }
                return key;
            }
        };
        shown_key(&shown, keys)
    }

    /// A secret pasted into a URL keeps its plus signs, which a query reads as spaces.
    pub fn in_query<'a>(request: &'a Unverified, name: &str) -> Vec<Cow<'a, str>> {
        let spellings = |text: Cow<'a, str>| [text.replace(' ', "+").into(), text];
        request.query(name).into_iter().flat_map(spellings).collect()
    }
}

fn shown_key<'k>(shown: &[Cow<str>], keys: &'k [Key]) -> Result<&'k Key, Refusal> {
    if shown.is_empty() {
        return Err(Refusal::MissingSignature);
    }
    let is_shown = |secret| shown.iter().any(|text| same_secret(text, secret));
    keys.iter().find(|key| key.text().is_some_and(is_shown)).ok_or(Refusal::SignatureMismatch)
}

fn in_event<'a>(event: Json<'a>, name: &str) -> Vec<Cow<'a, str>> {
    Vec::from_iter(event.get(name).or_else(|| event.at(name)).and_then(Json::scalar))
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
