//! Credentials are removed before anything is stored or matched.

use std::borrow::Cow;

use crate::base::http::Headers;
use crate::event::Json;
use crate::source::request::{Field, edit};
use crate::source::scheme::{Carrier, Key, Proof, Token};

/// Words that mark a header as a credential, whoever added it: a relay passes on other senders'.
const CREDENTIAL_WORDS: [&str; 10] = [
    "apikey",
    "authorization",
    "cookie",
    "hmac",
    "hmacsignature",
    "jwt",
    "password",
    "secret",
    "signature",
    "token",
];
/// Endings that show a header to be about a credential, or to be none despite its words.
const HARMLESS_ENDINGS: [&str; 3] = ["-id", "-timestamp", "-idempotency-token"];
const VERIFF_API_KEY: &str = "x-auth-client";
/// Identity proxies in front of the Worker.
const PROXY_PREFIXES: [&str; 3] = ["cf-access-", "x-amzn-oidc-", "x-ms-token-"];
/// Where proxies repeat the URL, which can itself be the credential or hold one in its query.
const URL_HEADERS: [&str; 7] = [
    "referer",
    "x-envoy-original-path",
    "x-forwarded-uri",
    "x-forwarded-url",
    "x-original-uri",
    "x-original-url",
    "x-rewrite-url",
];
/// A shorter secret turns up inside unrelated values by chance.
const DISTINCTIVE_SECRET_BYTES: usize = 12;
const MASK: &str = "[secret]";

/// Whether the header of this lower-case name is a credential, of these proofs or anyone's.
pub fn removes_header(proofs: &[Proof], name: &str) -> bool {
    is_credential(name) || proofs.iter().any(|proof| proof.travels_in_header(name))
}

fn is_credential(name: &str) -> bool {
    let says_so = name.split(['-', '_']).any(|word| CREDENTIAL_WORDS.contains(&word))
        && !HARMLESS_ENDINGS.iter().any(|ending| name.ends_with(ending));
    says_so
        || name.ends_with("api-key")
        || name == VERIFF_API_KEY
        || URL_HEADERS.contains(&name)
        || PROXY_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether the query's field of this name is a credential, by the rules for headers.
pub fn removes_from_query(proofs: &[Proof], name: &str) -> bool {
    // `sig` is what signed URLs call a signature.
    name.eq_ignore_ascii_case("sig")
        || is_credential(&as_header_name(name))
        || proofs.iter().any(|proof| proof.travels_in_query(name))
}

/// `accessToken` and `auth[token]` as a header would spell them: lower-case words, and hyphens.
fn as_header_name(name: &str) -> String {
    let mut spelled = String::with_capacity(name.len());
    let mut follows_lower_case = false;
    for c in name.trim_end_matches(']').chars() {
        if follows_lower_case && c.is_ascii_uppercase() {
            spelled.push('-');
        }
        spelled.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { '-' });
        follows_lower_case = c.is_ascii_lowercase();
    }
    spelled
}

/// Whether a name or a value in a query holds one of the secrets. One that was pasted into the URL
/// has its plus signs read as spaces.
pub fn is_secret_in_query(keys: &[Key], text: &str) -> bool {
    holds_secret(keys, text) || holds_secret(keys, &text.replace(' ', "+"))
}

fn holds_secret(keys: &[Key], value: &str) -> bool {
    keys.iter().filter_map(Key::text).any(|secret| {
        value == secret || (secret.len() >= DISTINCTIVE_SECRET_BYTES && value.contains(secret))
    })
}

/// Whether `field` is read from a header that is removed. A custom source may name its signature's
/// header as its id.
pub fn removes_field(proofs: &[Proof], field: &Field) -> bool {
    matches!(field, Field::Header(names) if names.iter().any(|name| removes_header(proofs, name)))
}

/// The headers without those named as credentials. Also drops a header of any name that holds one
/// of the secrets.
pub fn headers(headers: &Headers, keys: &[Key], is_removed: impl Fn(&str) -> bool) -> Headers {
    let kept =
        headers.iter().filter(|(name, value)| !is_removed(name) && !holds_secret(keys, value));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// Drops secrets and signatures that travel in the body. A signature there covers only a part of
/// the event, so whoever read it could send it again with the rest changed.
pub fn event<'a>(proofs: &[Proof], mut json: Cow<'a, str>) -> Cow<'a, str> {
    for proof in proofs {
        if let Proof::Token(Token::Event(name) | Token::EachElement(_, name)) = proof {
            let event = Json::trusted(&json);
            if event.get(name).is_some() && event.members().is_some() {
                json = edit::with_member(event, name, None).into();
            }
            json = without(json, name);
        }
        if let Some(Carrier::Event(paths)) = proof.signature().map(|it| &it.carrier) {
            // Only text is a signature: Mailgun's is at `signature`, or in an object of that name.
            for path in paths {
                if Json::trusted(&json).at(path).and_then(Json::as_str).is_some() {
                    json = without(json, path);
                }
            }
        }
    }
    json
}

/// Masks the secrets wherever the event holds them. A sender that is given its secret in a URL or a
/// field may repeat that anywhere in its event.
pub fn echoed_secrets<'a, 's>(
    secrets: impl Iterator<Item = &'s str>,
    mut json: Cow<'a, str>,
) -> Cow<'a, str> {
    for secret in secrets.filter(|it| it.len() >= DISTINCTIVE_SECRET_BYTES) {
        let in_url: String = form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        for spelling in [secret, &in_url] {
            let masked = json.contains(spelling).then(|| json.replace(spelling, MASK));
            // Outside a string it was a coincidence, and masking it would break the JSON.
            json = masked.filter(|it| Json::parse(it).is_ok()).map_or(json, Cow::Owned);
        }
    }
    json
}

/// The event without what is at a dotted path.
pub fn without<'a>(json: Cow<'a, str>, path: &str) -> Cow<'a, str> {
    edit::without_path(Json::trusted(&json), path).map_or(json, Cow::Owned)
}
