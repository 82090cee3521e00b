//! Public keys that a provider publishes: where to fetch them for a request, and reading the answer.
//!
//! A request may name its key, and anyone may have sent that request. So all that it can choose is
//! one plain file name, under an address that the source gives.

use super::certificate::Certificate;
use super::encoding::Encoding::Base64Url;
use super::key::Key;
use super::key_format::unarmor;
use super::public_key::PublicKey;
use crate::base::http::Headers;
use crate::base::limits::{KEY_NAME_BYTES, KEY_SET_KEYS};
use crate::event::Json;
use crate::source::request::{Field, Refusal, edit};

/// Stands for a key's id in a URL or a body.
pub const KEY_ID: &str = "{kid}";
/// Stands for the endpoint's secret, as a JSON string, in a body.
pub const SECRET: &str = "{secret}";

/// Where a provider's keys are.
pub struct PublishedKeys {
    pub place: KeyPlace,
    /// Where a request names its key: by id, or a certificate by URL. By default, a token's `kid`.
    pub named_in: Option<Field>,
}

/// How a key is found.
pub enum KeyPlace {
    /// The URL of a JSON Web Key Set.
    Set(String),
    /// The folders that a certificate may be in. Each is a URL that ends in a slash.
    Folders(Vec<String>),
    /// A call that gives the key of one id.
    ById { url: String, credentials: Credentials },
}

/// How a call for a key shows the endpoint's secret, which is then a key to the provider's API. Only
/// presets have any, so that no config can have a stored secret sent to a host of its choice.
pub enum Credentials {
    None,
    Bearer,
    /// A POST with this JSON.
    InBody(String),
}

/// A fetch that gives the keys for one request. It may hold a secret, so it has no `Debug`.
pub struct KeyRequest {
    /// Where to fetch from.
    pub url: String,
    /// Any credentials, and the body's type.
    pub headers: Headers,
    /// With one, the fetch is a POST.
    pub body: Option<String>,
    /// The id of the key that the request claims to be signed with.
    pub key_id: Option<String>,
    /// Whether this is the provider's one set, whatever the request says.
    pub is_for_set: bool,
}

impl KeyPlace {
    /// The URLs that the source itself gives.
    pub fn urls(&self) -> &[String] {
        match self {
            Self::Set(url) | Self::ById { url, .. } => std::slice::from_ref(url),
            Self::Folders(folders) => folders,
        }
    }

    /// The fetch for a request that calls its key `name`.
    pub fn request(&self, name: Option<String>, secrets: &[Key]) -> Result<KeyRequest, Refusal> {
        let get = |url, key_id| {
            let is_for_set = matches!(self, Self::Set(_));
            KeyRequest { url, headers: Headers::new(), body: None, key_id, is_for_set }
        };
        match (self, name) {
            (Self::Set(url), key_id) => Ok(get(url.clone(), key_id)),
            (_, None) => Err(Refusal::MissingSignature),
            (Self::Folders(folders), Some(url)) => {
                let holds = |folder: &String| url.strip_prefix(folder).is_some_and(is_plain_name);
                if folders.iter().any(holds) {
                    Ok(get(url, None))
                } else {
                    Err(Refusal::UntrustedKey)
                }
            }
            (Self::ById { .. }, Some(id)) if !is_plain_name(&id) => Err(Refusal::UntrustedKey),
            (Self::ById { url, credentials }, Some(id)) => {
                let secret = || secrets.first().and_then(Key::text).ok_or(Refusal::NoSecret);
                let mut request = get(url.replace(KEY_ID, &id), Some(id.clone()));
                let header = match credentials {
                    Credentials::None => return Ok(request),
                    Credentials::Bearer => ("authorization", format!("Bearer {}", secret()?)),
                    Credentials::InBody(body) => {
                        let body = body.replace(KEY_ID, &id);
                        request.body = Some(body.replace(SECRET, &edit::quote(secret()?)));
                        ("content-type", "application/json".to_owned())
                    }
                };
                request.headers.insert(header.0.to_owned(), header.1);
                Ok(request)
            }
        }
    }
}

/// Nothing in it can leave a folder, start a query or end a JSON string.
fn is_plain_name(name: &str) -> bool {
    name.len() <= KEY_NAME_BYTES
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

/// The keys in what a provider answered: a key set, one key, or a certificate in PEM. One that has
/// expired is left out. `None` if the answer holds no key that we can read.
pub fn keys_in(document: &[u8], now_ms: i64) -> Option<Vec<Key>> {
    let text = str::from_utf8(document).ok()?;
    let Ok(json) = Json::parse(text) else {
        let certificate = Certificate::from_der(&unarmor(text)?)?;
        let is_live = now_ms <= *certificate.valid.end();
        return Some(Vec::from_iter(is_live.then(|| certificate.key.into())));
    };
    // Plaid's one key is under `key`, and Circle's under `data`.
    let alone = json.get("key").or(json.get("data")).unwrap_or(json);
    let entries = json.get("keys").and_then(Json::elements).into_iter().flatten().chain([alone]);
    let keys: Vec<_> =
        entries.filter_map(|entry| Some((entry, read_key(entry)?))).take(KEY_SET_KEYS).collect();
    let is_live = |entry: Json| {
        let seconds = entry.get("expired_at").and_then(Json::scalar);
        seconds.is_none_or(|it| it.parse().is_ok_and(|seconds: i64| seconds > now_ms / 1_000))
    };
    let named = |(entry, key): (Json, PublicKey)| {
        Key::from(key).with_id(entry.get("kid").and_then(Json::as_str).as_deref())
    };
    (!keys.is_empty()).then(|| keys.into_iter().filter(|it| is_live(it.0)).map(named).collect())
}

/// A JSON Web Key for signatures, or an object with a `publicKey` in base64.
fn read_key(entry: Json) -> Option<PublicKey> {
    let text = |name| entry.get(name)?.as_str();
    let bytes = |name| Base64Url.decode(&text(name)?);
    let point = || Some([vec![0x04], bytes("x")?, bytes("y")?].concat());
    if text("use").is_some_and(|purpose| purpose != "sig") {
        return None;
    }
    if let Some(der) = text("publicKey") {
        return PublicKey::from_any_der(&unarmor(&der)?);
    }
    match (text("kty").as_deref(), text("crv").as_deref()) {
        (Some("RSA"), _) => PublicKey::rsa(&bytes("n")?, &bytes("e")?),
        (_, Some("P-256")) => point()?.as_slice().try_into().ok().map(PublicKey::P256),
        (_, Some("P-384")) => point()?.as_slice().try_into().ok().map(PublicKey::P384),
        (_, Some("Ed25519") | None) => PublicKey::ed25519(&bytes("x")?),
        _ => None,
    }
}
