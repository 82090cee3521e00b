//! A custom source's `keys`, which say where public keys are fetched, and its `pins`.

use serde::Deserialize;
use url::Url;

use super::checks::{fault, not_blank, short_list};
use super::template::ValueSource;
use crate::source::request::Field;
use crate::source::scheme::{Credentials, KEY_ID, KeyFormat, KeyPlace, Part, Proof, PublishedKeys};
use crate::source::verify::{Pin, Source};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct KeysConfig {
    jwks_url: Option<String>,
    key_url: Option<String>,
    certificate_folders: Option<Vec<String>>,
    named_in: Option<ValueSource>,
    #[serde(default)]
    unpinned: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PinConfig {
    source: ValueSource,
    one_of: Vec<String>,
}

impl KeysConfig {
    /// Has `source`, which is complete in all else, verify with these keys.
    pub fn apply(self, source: &mut Source) -> Result<(), String> {
        if !matches!(source.key_format, KeyFormat::Public(..)) {
            return Err(fault("keys", "only a source that checks with a public key can fetch one"));
        }
        if !self.unpinned && !names_account(source) {
            let problem = "fetched keys usually sign for all of a provider's customers. Name your \
                           account in `pins` or `claims`, or set `requireUrlToken`. If only your \
                           events can verify as it is, set `keys.unpinned`";
            return Err(fault("keys", problem));
        }
        let place = match (self.jwks_url, self.key_url, self.certificate_folders) {
            (Some(url), None, None) => KeyPlace::Set(url),
            (None, Some(url), None) => {
                KeyPlace::ById { url: key_url(url)?, credentials: Credentials::None }
            }
            (None, None, Some(folders)) if !folders.is_empty() => {
                KeyPlace::Folders(short_list("keys.certificateFolders", folders, folder)?)
            }
            _ => return Err(fault("keys", "give one of jwksUrl, keyUrl and certificateFolders")),
        };
        let has_kid = matches!(source.proofs.first(), Some(Proof::Jwt(_)));
        let needs_name = match place {
            KeyPlace::Set(_) => false,
            KeyPlace::ById { .. } => !has_kid,
            KeyPlace::Folders(_) => true,
        };
        if needs_name && self.named_in.is_none() {
            return Err(fault("keys.namedIn", "required, to say where a request names its key"));
        }
        let named_in = self.named_in.map(|it| it.field("keys.namedIn")).transpose()?;
        source.published_keys = Some(PublishedKeys { place, named_in });
        source.key_format = KeyFormat::None;
        Ok(())
    }
}

/// An issuer is the provider, and so is no pin.
fn names_account(source: &Source) -> bool {
    let is_bound = |proof: &Proof| match proof {
        Proof::Jwt(jwt) => jwt.url_claim.is_some() || jwt.claims.iter().any(|it| it.0 != "iss"),
        _ => proof.signature().is_some_and(|it| it.message.contains(&Part::Url)),
    };
    !source.pins.is_empty() || source.url_token.is_some() || source.proofs.iter().all(is_bound)
}

/// The id comes after the host, so that no request chooses one.
fn key_url(url: String) -> Result<String, String> {
    let has_fixed_host = url.split_once(KEY_ID).is_some_and(|(start, _)| {
        let origin = Url::parse(start).map(|it| it.origin().ascii_serialization());
        origin.is_ok_and(|origin| start.starts_with(&format!("{origin}/")))
    });
    let problem = "must be a URL with {kid} after its host, which is in lower case";
    if has_fixed_host { Ok(url) } else { Err(fault("keys.keyUrl", problem)) }
}

/// Without its last slash, a folder would also be the start of other hosts' names.
fn folder(text: String) -> Result<String, String> {
    match Url::parse(&text) {
        Ok(url) if url.query().is_none() && url.fragment().is_none() => {
            Ok(format!("{}/", url.as_str().trim_end_matches('/')))
        }
        _ => Err(fault("keys.certificateFolders", "each must be a URL with no query")),
    }
}

impl PinConfig {
    pub fn build(self, source: &Source) -> Result<Pin, String> {
        let field = self.source.field("pins.source")?;
        // What an envelope holds is signed if the envelope is.
        let signed = match &source.envelope {
            Some(envelope) if field.is_in_event() => Field::Event(vec![envelope.path.clone()]),
            _ => field.clone(),
        };
        if !source.proofs.iter().all(|proof| proof.covers(&signed, false)) {
            return Err(fault("pins.source", "is not signed, so anyone could give it your value"));
        }
        if self.one_of.is_empty() {
            return Err(fault("pins.oneOf", "cannot be empty"));
        }
        let values = short_list("pins.oneOf", self.one_of, |it| not_blank("pins.oneOf", &it))?;
        Ok(Pin::OneOf(field, values))
    }
}
