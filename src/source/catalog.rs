//! The presets described, for `docs/providers.md` and the client's list of sources. Each line is
//! read from what the verifier runs.

use super::presets::{self, Preset};
use super::request::{Batch, Field};
use super::scheme::{Algorithm, Framed, Jwt, Part, Proof, Signature, Timestamp, Token};
use super::verify::Source;
use crate::base::time::format_duration;

/// What users are told of one preset. Its sentences are Markdown.
pub struct PresetSummary {
    /// What an endpoint's `source` calls it.
    pub name: &'static str,
    /// Where the user finds the secret.
    pub secret: &'static str,
    /// What the signature covers, or where the secret is shown.
    pub proof: String,
    /// What tells a retry from a new event.
    pub duplicates: String,
    /// For how long a copy is a duplicate. `None` if every request is a new event.
    pub window_ms: Option<i64>,
    /// How far a signed time may be from now, if one is checked.
    pub tolerance_ms: Option<i64>,
    /// From the provider's first attempt to its last, if that is known.
    pub retries_ms: Option<i64>,
    /// Whether each attempt is known to be signed with its own time.
    pub signed_afresh: bool,
    /// The strongest thing that it has been checked against. Empty if it checks no proof.
    pub evidence: &'static str,
    /// The options that a config can give it, such as `toleranceSeconds`.
    pub options: Vec<&'static str>,
    /// Those of them that it must give.
    pub required_options: Vec<&'static str>,
    /// The filter that skips progress reports on a waiter's own URL.
    pub final_status_filter: Option<&'static str>,
}

/// Every preset, in the order of their names.
pub fn entries() -> impl Iterator<Item = PresetSummary> {
    presets::by_name().into_iter().map(summary)
}

fn summary(preset: &Preset) -> PresetSummary {
    let source = preset.source();
    let (proof, duplicates) = if source.is_approval() {
        ("nothing".into(), "the first answer stands".into())
    } else {
        (proofs(&source), duplicates(&source))
    };
    let identity = &source.identity;
    let has_id = !identity.id.is_empty();
    let has_window = (has_id || !identity.takes_repeats) && !source.is_approval();
    PresetSummary {
        name: preset.name,
        secret: preset.setup,
        proof,
        duplicates,
        window_ms: has_window.then(|| identity.window_ms(has_id)),
        tolerance_ms: source.timestamp().and_then(|timestamp| timestamp.tolerance_ms),
        retries_ms: preset.retries.span_ms,
        signed_afresh: preset.retries.signed_afresh,
        evidence: if source.own_urls_only() { "" } else { preset.evidence.into() },
        options: preset.option_names(),
        required_options: preset.required.iter().map(Into::into).collect(),
        final_status_filter: source.final_status_filter,
    }
}

fn proofs(source: &Source) -> String {
    // Standard Webhooks' public-key form signs the same things as its MAC.
    let mut proofs: Vec<_> = source.proofs.iter().collect();
    proofs.dedup_by_key(|proof| proof.signature().map(|it| &it.message).ok_or(describe(proof)));
    proofs.dedup_by_key(|proof| describe(proof));
    proofs.into_iter().map(describe).collect::<Vec<_>>().join(", or ")
}

fn describe(proof: &Proof) -> String {
    match proof {
        Proof::Signature(signature) => signed(signature),
        Proof::EachElement(_, signature) => format!("per item, {}", signed(signature)),
        Proof::Token(Token::Header(name) | Token::Query(name) | Token::Event(name)) => {
            format!("the secret itself in `{name}`")
        }
        Proof::Token(Token::EachElement(_, name)) => {
            format!("per item, the secret itself in `{name}`")
        }
        Proof::Token(Token::AnyHeader) => "the secret itself in any header".to_owned(),
        Proof::Token(Token::Bearer) => "the secret itself as a bearer token".to_owned(),
        Proof::Token(Token::Basic) => "the secret itself as a Basic password".to_owned(),
        Proof::Twilio => "HMAC-SHA1 or -SHA256 of URL, and form fields or body".to_owned(),
        Proof::Jwt(jwt) => token(jwt),
        Proof::UrlAlone => "nothing".to_owned(),
    }
}

fn signed(signature: &Signature) -> String {
    let algorithm = match signature.algorithm {
        Algorithm::Hmac(hash) => format!("HMAC-{}", <&str>::from(hash).to_uppercase()),
        Algorithm::Digest(_) => "keyed hash".to_owned(),
        Algorithm::Public { algorithm, .. } => algorithm.to_string(),
    };
    let name = |part: &Part| match part {
        Part::Text(_) => None,
        Part::Body | Part::BodySha256Hex => Some("body".to_owned()),
        Part::BodyCrc32 => Some("the body's CRC-32".to_owned()),
        Part::Timestamp => Some("time".to_owned()),
        Part::Method => Some("method".to_owned()),
        Part::Url | Part::UnescapedUrl => Some("URL".to_owned()),
        Part::Field(field) | Part::Framed(Framed { field, .. }) => Some(code(field)),
    };
    let parts = signature.message.iter().filter_map(name).collect::<Vec<_>>().join(", ");
    let only = if signature.covers_body() { "" } else { " **only**" };
    format!("{algorithm} of {parts}{only}{}", within(signature.timestamp.as_ref()))
}

fn token(jwt: &Jwt) -> String {
    let algorithm = jwt.algorithms.first().map_or("", |it| it.name());
    let covers = match (jwt.covers_event(), jwt.url_claim.is_some()) {
        (true, true) => " over URL, body",
        (true, false) => " over body",
        (false, _) => ", which does **not** cover the body",
    };
    format!("{algorithm} token{covers}{}", within(jwt.timestamp.as_ref()))
}

fn within(timestamp: Option<&Timestamp>) -> String {
    let tolerance = timestamp.and_then(|timestamp| timestamp.tolerance_ms);
    tolerance.map(|ms| format!(" (±{})", format_duration(ms))).unwrap_or_default()
}

fn duplicates(source: &Source) -> String {
    let identity = &source.identity;
    if identity.takes_repeats && identity.id.is_empty() {
        return "every request is a new event".into();
    }
    let batched = source.batch.is_some();
    let mut parts = match identity.id.as_slice() {
        [_, _, _, _, ..] => vec!["the signed fields".to_owned()],
        id => id.iter().map(code).collect(),
    };
    let stands_alone = source.proofs.first().is_some_and(|it| identity.id_suffices(it, batched));
    if parts.is_empty() || !stands_alone {
        let content = if batched { "element" } else { "body" };
        parts.push(match identity.attempt_fields.as_slice() {
            [] => content.to_owned(),
            fields => format!("{content} without `{}`", fields.join("` and `")),
        });
        let is_timed = identity.adds_time && identity.id.is_empty();
        parts.extend(is_timed.then(|| "time".to_owned()));
        parts.extend(identity.kind_headers.first().map(|name| format!("`{name}`")));
    }
    let each = match &source.batch {
        Some(Batch::List(_)) => "batch: ",
        Some(Batch::Meta) => "nested batch: ",
        None => "",
    };
    let when = if identity.id_needs_signature { "if signed: " } else { each };
    format!("{when}{}", parts.join(" + "))
}

fn code(field: &Field) -> String {
    format!("`{}`", field.name())
}
