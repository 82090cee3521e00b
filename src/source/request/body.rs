//! From a body's bytes to JSON text: as JSON if it is that, else as a form, else as a string.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::io::{self, Read};

use flate2::read::{MultiGzDecoder, ZlibDecoder};

use super::refusal::Refusal;
use super::unverified::Unverified;
use super::{charset, form};
use crate::base::limits::{BODY_BYTES, EVENT_BYTES};
use crate::base::{digest, exact_alloc};
use crate::event::{Json, JsonError, xml};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A request's body, decoded at most once and only when asked.
pub struct Body<'a> {
    pub request: &'a Unverified<'a>,
    payload_field: Option<&'a str>,
    decoded: OnceCell<Result<Decoded<'a>, Refusal>>,
}

/// A body once it has been inflated and written as JSON.
pub struct Decoded<'a> {
    /// Valid JSON. A plain JSON body is borrowed.
    pub text: Cow<'a, str>,
    pub body_hash: BodyHash<'a>,
    /// A retry may then have another boundary or wrapping, and so another hash.
    is_made_of_parts: bool,
}

/// The SHA-256 of a body once inflated, which is worked out only if it is asked for.
pub struct BodyHash<'a> {
    bytes: &'a [u8],
    hash: OnceCell<[u8; 32]>,
}

/// Where in the body an event was found.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// It is the body, which has this hash. Bytes that decode to the same text still differ in it.
    Body(&'a BodyHash<'a>),
    /// It is made of a multipart body's parts, or was wrapped in the body.
    Parts,
    Element,
}

impl<'a> BodyHash<'a> {
    fn of(bytes: &'a [u8]) -> Self {
        Self { bytes, hash: OnceCell::new() }
    }

    pub fn get(&self) -> [u8; 32] {
        *self.hash.get_or_init(|| digest::sha256(&[self.bytes]))
    }

    /// The same, for when the bytes are gone.
    fn kept(&self) -> BodyHash<'static> {
        BodyHash { bytes: &[], hash: self.get().into() }
    }
}

impl<'a> Body<'a> {
    /// Wraps a request whose event may be the JSON in the form field `payload_field`.
    pub fn new(request: &'a Unverified<'a>, payload_field: Option<&'a str>) -> Self {
        Self { request, payload_field, decoded: OnceCell::new() }
    }

    /// The body as JSON, for a proof that reads it.
    pub fn json(&self) -> Result<Json<'_>, Refusal> {
        let decoded = self.decoded.get_or_init(|| self.decode());
        decoded.as_ref().map(Decoded::json).map_err(|refusal| *refusal)
    }

    /// The decoded body, reusing the work if a proof has already read it.
    pub fn into_decoded(mut self) -> Result<Decoded<'a>, Refusal> {
        self.decoded.take().unwrap_or_else(|| self.decode())
    }

    /// The bytes as a URL-encoded form, whatever they look like and whatever the headers say.
    pub fn into_form(self) -> Result<Decoded<'a>, Refusal> {
        let bytes = self.request.body;
        check_escaped_size(&exact_alloc::lossy(bytes))?;
        let text = form::to_json(&form::url_encoded(bytes)?).into();
        Ok(Decoded { text, body_hash: BodyHash::of(bytes), is_made_of_parts: false })
    }

    fn decode(&self) -> Result<Decoded<'a>, Refusal> {
        let Some(inflated) = inflate(self.request)? else { return self.read(self.request.body) };
        let Decoded { text, body_hash, is_made_of_parts } = self.read(&inflated)?;
        Ok(Decoded {
            text: text.into_owned().into(),
            body_hash: body_hash.kept(),
            is_made_of_parts,
        })
    }

    fn read<'b>(&self, bytes: &'b [u8]) -> Result<Decoded<'b>, Refusal> {
        let body_hash = BodyHash::of(bytes);
        let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
        let content_type = self.request.header("content-type").unwrap_or_default();
        let text = charset::decode(bytes, content_type);
        // Before the content type, which senders get wrong and signatures do not cover.
        if is_json(&text)? {
            return Ok(Decoded { text, body_hash, is_made_of_parts: false });
        }
        check_escaped_size(&text)?;
        // Many HTTP clients call any body a form, unless they are told otherwise.
        if form::is_url_encoded(content_type) && xml::is_readable(&text) {
            let text = exact_alloc::to_string(&text).into();
            return Ok(Decoded { text, body_hash, is_made_of_parts: false });
        }
        // A form's fields borrow from the text. Parts are copied, so for those it is freed first.
        let text = (!form::is_multipart(content_type)).then_some(text);
        let bytes = text.as_deref().map_or(bytes, str::as_bytes);
        let fields = form::parse(content_type, bytes)?;
        let text = match (self.payload(fields.as_ref(), bytes), &fields) {
            (Some(payload), _) if is_json(&payload)? => payload.into_owned(),
            (_, Some(fields)) => form::to_json(fields),
            (_, None) => exact_alloc::to_string(&exact_alloc::lossy(bytes)),
        };
        let is_made_of_parts = fields.is_some() && form::is_multipart(content_type);
        Ok(Decoded { text: text.into(), body_hash, is_made_of_parts })
    }

    fn payload<'b>(
        &self,
        fields: Option<&'b form::Fields>,
        bytes: &'b [u8],
    ) -> Option<Cow<'b, str>> {
        let wanted = self.payload_field?;
        let Some(fields) = fields else { return form::field(bytes, wanted) };
        fields.iter().find(|(name, _)| name == wanted).map(|(_, value)| Cow::Borrowed(&**value))
    }
}

impl<'a> Decoded<'a> {
    pub fn json(&self) -> Json<'_> {
        Json::trusted(&self.text)
    }

    /// Puts a payload, as valid JSON, in the place of the body that wrapped it.
    pub fn replace_with(&mut self, payload: String) {
        (self.text, self.is_made_of_parts) = (payload.into(), true);
    }

    /// The text, and where that is if this body is one event.
    pub fn take_event(&mut self) -> (Cow<'a, str>, Origin<'_>) {
        let origin =
            if self.is_made_of_parts { Origin::Parts } else { Origin::Body(&self.body_hash) };
        (std::mem::take(&mut self.text), origin)
    }
}

fn is_json(text: &str) -> Result<bool, Refusal> {
    match Json::parse(text) {
        Ok(_) => Ok(true),
        Err(JsonError::Syntax) => Ok(false),
        Err(JsonError::TooDeep) => Err(Refusal::TooDeep),
    }
}

/// JSON writes most control characters in six bytes, so a body of them would grow sixfold.
fn check_escaped_size(text: &str) -> Result<(), Refusal> {
    let most_bytes = |byte: u8| match byte {
        b'\t' | b'\n' | b'\r' | b'"' | b'\\' => 2,
        ..b' ' => r"\u0000".len(),
        _ => 1,
    };
    let too_large = text.bytes().map(most_bytes).sum::<usize>() > EVENT_BYTES;
    if too_large { Err(Refusal::TooLarge) } else { Ok(()) }
}

/// `None` where the bytes are to be read as they are.
fn inflate(request: &Unverified) -> Result<Option<Vec<u8>>, Refusal> {
    let encoding = request.header("content-encoding").unwrap_or_default().to_ascii_lowercase();
    let inflated = match encoding.trim() {
        "gzip" | "x-gzip" => read_past_limit(MultiGzDecoder::new(request.body)).ok(),
        "deflate" => read_past_limit(ZlibDecoder::new(request.body)).ok(),
        "br" | "zstd" | "compress" => None,
        _ => return Ok(None),
    };
    match inflated {
        Some(bytes) if bytes.len() > BODY_BYTES => Err(Refusal::TooLarge),
        Some(bytes) => Ok(Some(bytes)),
        // A proxy inflated it and left the header on.
        None if str::from_utf8(request.body).is_ok() => Ok(None),
        None => Err(Refusal::BadEncoding),
    }
}

/// Stops one byte past the limit.
fn read_past_limit(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(BODY_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
