//! A signature over a message that is put together from parts of the request.

use std::borrow::Cow;

use super::encoding::Encoding;
use super::key::Key;
use super::public_key::PublicAlgorithm;
use super::timestamp::Timestamp;
use crate::base::digest::{self, Hash};
use crate::base::limits::{PUBLIC_KEY_SIGNATURES, SIGNATURE_CANDIDATES};
use crate::event::Json;
use crate::source::request::{Body, Field, Refusal, Scope};

/// How a sender signs: what, with which algorithm, and where it puts the result.
#[derive(Clone)]
pub struct Signature {
    pub algorithm: Algorithm,
    pub encoding: Encoding,
    pub carrier: Carrier,
    pub layout: Layout,
    pub message: Vec<Part>,
    pub timestamp: Option<Timestamp>,
}

/// How a signature is made from a message and a key.
#[derive(Clone, Copy)]
pub enum Algorithm {
    Hmac(Hash),
    /// A plain hash of the message, and then the secret.
    Digest(Hash),
    /// With `prehash`, what is signed is the message's SHA-256.
    Public {
        algorithm: PublicAlgorithm,
        prehash: bool,
    },
}

/// Where signatures are found. Any one that matches is enough, which lets senders rotate keys.
#[derive(Clone)]
pub enum Carrier {
    Headers(Vec<String>),
    Event(Vec<String>),
    Query(String),
}

/// How a carrier's text is divided. By default all of it is the signature.
#[derive(Clone, Default)]
pub struct Layout {
    pub item_separator: Option<String>,
    /// What is between whole lists, where a sender writes one for each of its keys.
    pub group_separator: Option<String>,
    pub label: Option<Label>,
    /// What the first item is called, where it is no signature and items have no names.
    pub first_item: Option<String>,
}

/// Items are a name, `separator` and a value, and signatures are those called `name`.
#[derive(Clone)]
pub struct Label {
    pub name: String,
    pub separator: String,
}

/// One piece of the signed message.
#[derive(Clone, PartialEq, Eq)]
pub enum Part {
    Text(String),
    Body,
    BodySha256Hex,
    /// In decimal. Whoever has one signed body can make another with the same CRC.
    BodyCrc32,
    Timestamp,
    Method,
    Url,
    /// The URL with the escapes of reserved characters decoded, or failing that, as sent.
    UnescapedUrl,
    Field(Field),
    Framed(Framed),
}

/// A field between two texts, which are left out with it when it is missing.
#[derive(Clone, PartialEq, Eq)]
pub struct Framed {
    pub before: String,
    pub field: Field,
    pub after: String,
    pub in_lower_case: bool,
}

/// What is known once a signature has held.
pub struct Checked<'k> {
    pub key: &'k Key,
    /// The timestamp's text, if the signature covers it.
    pub signed_time: Option<String>,
    /// The hash of what was signed, if other bodies can be made to give the same text.
    pub weak_message: Option<[u8; 32]>,
}

impl Signature {
    /// Checks the signature against each key, and then its time. `element` is the batch element
    /// that carries the signature, where each carries its own.
    pub fn check<'k>(
        &self,
        body: &Body,
        element: Option<Json>,
        keys: &'k [Key],
        now_ms: i64,
    ) -> Result<Checked<'k>, Refusal> {
        let event = || element.map_or_else(|| body.json(), Ok);
        let in_event = matches!(self.carrier, Carrier::Event(_));
        let mut scope = Scope::new(body.request, in_event.then(event).transpose()?);
        let texts = self.carrier.texts(&scope);
        let items = self.layout.items(&texts);
        let signatures = self.signatures(&items)?;

        scope.items = &items;
        if self.fields().any(Field::is_in_event) {
            scope.event = Some(event()?);
        }
        let checked = self.signer(&scope, &signatures, keys).ok_or(Refusal::SignatureMismatch)?;

        // After the signature, so that only a genuine request is ever reported as stale.
        let Some(timestamp) = &self.timestamp else { return Ok(checked) };
        if timestamp.field.is_in_event() {
            scope.event = Some(event()?);
        }
        let time = timestamp.field.read(&scope);
        timestamp.check(time.as_deref(), now_ms)?;
        let signed_time = time.filter(|_| self.covers(&timestamp.field)).map(Cow::into_owned);
        Ok(Checked { signed_time, ..checked })
    }

    /// Whether the message holds the body, or the body's hash.
    pub fn covers_body(&self) -> bool {
        self.message
            .iter()
            .any(|part| matches!(part, Part::Body | Part::BodySha256Hex | Part::BodyCrc32))
    }

    /// Whether a change to `field` would break the signature.
    pub fn covers(&self, field: &Field) -> bool {
        (field.is_in_event() && self.covers_body()) || self.fields().any(|signed| signed == field)
    }

    /// The fields that the message is made from.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.message.iter().filter_map(|part| match part {
            Part::Field(field) | Part::Framed(Framed { field, .. }) => Some(field),
            Part::Timestamp => self.timestamp.as_ref().map(|timestamp| &timestamp.field),
            _ => None,
        })
    }

    /// The message in pieces, so that the body is not copied. A missing field is empty.
    pub fn pieces<'a>(&'a self, scope: &Scope<'a>, url: &'a str) -> Vec<Cow<'a, [u8]>> {
        let read = |field: &Field| match field.read(scope).unwrap_or_default() {
            Cow::Borrowed(text) => Cow::Borrowed(text.as_bytes()),
            Cow::Owned(text) => Cow::Owned(text.into_bytes()),
        };
        let body = scope.request.body;
        let piece = |part: &'a Part| match part {
            Part::Text(text) => text.as_bytes().into(),
            Part::Body => body.into(),
            Part::BodySha256Hex => {
                Encoding::Hex.encode(&digest::sha256(&[body])).into_bytes().into()
            }
            Part::BodyCrc32 => {
                let mut crc = flate2::Crc::new();
                crc.update(body);
                crc.sum().to_string().into_bytes().into()
            }
            Part::Timestamp => {
                self.timestamp.as_ref().map(|it| read(&it.field)).unwrap_or_default()
            }
            Part::Method => scope.request.method.as_bytes().into(),
            Part::Url | Part::UnescapedUrl => url.as_bytes().into(),
            Part::Field(field) => read(field),
            Part::Framed(framed) => framed.text(scope).unwrap_or_default().into_bytes().into(),
        };
        self.message.iter().map(piece).collect()
    }

    fn signatures(&self, items: &[(&str, &str)]) -> Result<Vec<Vec<u8>>, Refusal> {
        let name = self.layout.label.as_ref().map_or("", |label| &label.name);
        let mut texts = items.iter().filter(|(item, _)| *item == name).peekable();
        texts.peek().ok_or(Refusal::MissingSignature)?;
        let most = match self.algorithm {
            Algorithm::Hmac(_) | Algorithm::Digest(_) => SIGNATURE_CANDIDATES,
            Algorithm::Public { .. } => PUBLIC_KEY_SIGNATURES,
        };
        // A signature may follow its key's id and a colon or a bar, as Paystack's and Braintree's do.
        let decoded =
            texts.filter_map(|(_, text)| self.encoding.decode(text.rsplit([':', '|']).next()?));
        let signatures: Vec<_> = decoded.take(most).collect();
        if signatures.is_empty() { Err(Refusal::SignatureMismatch) } else { Ok(signatures) }
    }

    fn signer<'k>(
        &self,
        scope: &Scope,
        signatures: &[Vec<u8>],
        keys: &'k [Key],
    ) -> Option<Checked<'k>> {
        let as_sent = scope.request.url;
        let unescaped = self.message.contains(&Part::UnescapedUrl).then(|| unescape_url(as_sent));
        let mut urls =
            unescaped.as_deref().filter(|url| *url != as_sent).into_iter().chain([as_sent]);
        urls.find_map(|url| {
            let pieces = self.pieces(scope, url);
            let message: Vec<&[u8]> = pieces.iter().map(AsRef::as_ref).collect();
            let key = keys.iter().find(|key| self.algorithm.signed(key, &message, signatures))?;
            let is_weak = self.message.contains(&Part::BodyCrc32);
            let weak_message = is_weak.then(|| digest::sha256(&message));
            Some(Checked { key, signed_time: None, weak_message })
        })
    }
}

impl Algorithm {
    /// Whether any of `signatures` was made with `key`.
    pub fn signed(self, key: &Key, message: &[&[u8]], signatures: &[Vec<u8>]) -> bool {
        let Self::Public { algorithm, prehash } = self else {
            let mut macs = key.mac_keys().filter_map(|secret| self.mac(secret, message));
            let is_shown =
                |mac: Vec<u8>| signatures.iter().any(|it| digest::constant_time_eq(it, &mac));
            return macs.any(is_shown);
        };
        key.public().is_some_and(|key| match prehash {
            true => key.signed(algorithm, &[&digest::sha256(message)], signatures),
            false => key.signed(algorithm, message, signatures),
        })
    }

    /// The signature that a shared secret makes. `None` where it takes a private key.
    pub fn mac(self, secret: &[u8], message: &[&[u8]]) -> Option<Vec<u8>> {
        match self {
            Self::Hmac(hash) => Some(digest::hmac(hash, secret, message)),
            Self::Digest(hash) => Some(digest::hash(hash, &[message, &[secret]].concat())),
            Self::Public { .. } => None,
        }
    }
}

impl Framed {
    fn text(&self, scope: &Scope) -> Option<String> {
        let value = self.field.read(scope)?;
        let value = if self.in_lower_case { value.to_ascii_lowercase().into() } else { value };
        Some([&self.before, &*value, &self.after].concat())
    }
}

impl Carrier {
    fn texts<'a>(&self, scope: &Scope<'a>) -> Vec<Cow<'a, str>> {
        match self {
            Self::Headers(names) => {
                names.iter().filter_map(|name| scope.request.header(name)).map(Cow::from).collect()
            }
            Self::Event(paths) => {
                paths.iter().filter_map(|path| scope.event?.at(path)?.as_str()).collect()
            }
            // Base64 that a sender did not escape has plus signs, which a query reads as spaces.
            Self::Query(name) => {
                Vec::from_iter(scope.request.query(name).map(|it| it.replace(' ', "+").into()))
            }
        }
    }
}

impl Layout {
    /// Names and values. Without a label, the name of a signature is empty.
    fn items<'a>(&'a self, texts: &'a [Cow<str>]) -> Vec<(&'a str, &'a str)> {
        // No header holds a line feed, so it leaves the text whole.
        let [groups, items] =
            [&self.group_separator, &self.item_separator].map(|it| it.as_deref().unwrap_or("\n"));
        let lists = texts.iter().flat_map(|text| text.split(groups));
        let items = lists.flat_map(|list| list.split(items).map(str::trim).enumerate());
        let named = |(position, item): (usize, &'a str)| match (&self.first_item, &self.label) {
            (Some(name), _) if position == 0 => Some((name.as_str(), item)),
            (_, Some(label)) => item.split_once(&label.separator),
            _ => Some(("", item)),
        };
        items.take(SIGNATURE_CANDIDATES).filter_map(named).collect()
    }
}

fn unescape_url(url: &str) -> String {
    let unescape = |url: String, reserved: char| {
        url.replace(&format!("%{:02X}", u32::from(reserved)), reserved.encode_utf8(&mut [0; 4]))
    };
    ":/?@!$'()*,;".chars().fold(url.to_owned(), unescape)
}
