//! What makes two requests the same event.
//!
//! Taking two events for one loses a run, and that is worse than taking a retry for a new event.
//! So an id stands alone only if it is signed and never recurs.

use crate::base::digest;
use crate::base::limits::{
    DEDUPE_BY_BODY_MS, DEDUPE_BY_ID_MS, DEDUPE_WINDOW_MS, EXTERNAL_ID_BYTES,
};
use crate::event::Json;
use crate::source::request::{Field, Origin, Scope, edit};
use crate::source::scheme::{Proof, Proven};

/// How one sender's retries are told from its new events.
#[derive(Default)]
pub struct Identity {
    /// The parts of the sender's event id. Without the first, an event has none.
    pub id: Vec<Field>,
    /// The sender does not promise that the id is unique.
    pub id_recurs: bool,
    /// Headers that tell apart events with the same body, such as the event's type.
    pub kind_headers: Vec<String>,
    /// Members of the event that change from one attempt to the next.
    pub attempt_fields: Vec<&'static str>,
    /// Distinct events can have the same body, and so only the signed time tells them apart.
    pub adds_time: bool,
    /// Distinct events can have the same body, and without an id nothing tells them apart.
    pub takes_repeats: bool,
    /// In a request that only shows the secret, the id is not an event's.
    pub id_needs_signature: bool,
    /// How long after the first copy another may still come and be verified.
    pub least_window_ms: i64,
}

/// One event's identity: a later event with this key, within the window, is a duplicate.
pub struct KnownAs {
    pub external_id: Option<String>,
    pub key: [u8; 32],
    pub window_ms: i64,
    has_signed_id: bool,
}

impl KnownAs {
    /// The key once `additions` to the URL count too, if they do. They never count beside a signed
    /// id, or anyone who had seen a request could make it new by adding a query.
    pub fn key_at(&self, additions: Option<&str>) -> Option<[u8; 32]> {
        let additions = additions.filter(|_| !self.has_signed_id)?;
        Some(key_of(&[b"at URL", &self.key, additions.as_bytes()]))
    }
}

impl Identity {
    /// The identity of the event in `scope`.
    pub fn of(&self, scope: &Scope, origin: Origin, proven: &Proven) -> KnownAs {
        let has_id = !self.id_needs_signature || proven.proof.signature().is_some();
        let Some(mut id) = self.read_id(scope).filter(|_| has_id) else {
            let time = proven.signed_time.as_deref().filter(|_| self.adds_time).unwrap_or_default();
            let key = key_of(&[b"content", &self.content(scope, origin), time.as_bytes()]);
            // The news of an empty request is in its headers, or is that it came at all.
            let is_new = self.takes_repeats || scope.request.body.is_empty();
            let window_ms = if is_new { 0 } else { self.window_ms(false) };
            return KnownAs { external_id: None, key, window_ms, has_signed_id: false };
        };
        let has_signed_id = self.id_is_signed(proven.proof, matches!(origin, Origin::Element));
        let key = if has_signed_id && !self.id_recurs {
            key_of(&[b"id", id.as_bytes()])
        } else {
            key_of(&[b"id and content", id.as_bytes(), &self.content(scope, origin)])
        };
        id.truncate(id.floor_char_boundary(EXTERNAL_ID_BYTES));
        KnownAs { external_id: Some(id), key, window_ms: self.window_ms(true), has_signed_id }
    }

    /// For how long a copy of an event is a duplicate.
    pub fn window_ms(&self, has_id: bool) -> i64 {
        let usual_ms = if has_id { DEDUPE_BY_ID_MS } else { DEDUPE_BY_BODY_MS };
        self.least_window_ms.clamp(usual_ms, DEDUPE_WINDOW_MS)
    }

    /// Whether the id alone tells events apart, under this proof.
    pub fn id_suffices(&self, proof: &Proof, of_element: bool) -> bool {
        !self.id_recurs && self.id_is_signed(proof, of_element)
    }

    fn id_is_signed(&self, proof: &Proof, of_element: bool) -> bool {
        self.id.iter().all(|field| proof.covers(field, of_element))
    }

    /// Joined as Adyen joins what it signs: a colon moved between two fields makes no new event.
    fn read_id(&self, scope: &Scope) -> Option<String> {
        let (first, rest) = self.id.split_first()?;
        let mut id = first.read(scope)?.into_owned();
        for field in rest {
            id.extend([":", &field.read(scope).unwrap_or_default()]);
        }
        Some(id)
    }

    fn content(&self, scope: &Scope, origin: Origin) -> [u8; 32] {
        let steady = self.attempt_fields.iter().fold(None, |text: Option<String>, field| {
            let event = text.as_deref().map(Json::trusted).or(scope.event);
            event.and_then(|event| edit::without_path(event, field)).or(text)
        });
        let hash = match (steady, origin) {
            (Some(text), _) => digest::sha256(&[text.as_bytes()]),
            (None, Origin::Body(hash)) => hash.get(),
            (None, _) => digest::sha256(&[scope.event.map_or("", Json::text).as_bytes()]),
        };
        let kind = |name: &String| scope.request.header(name).unwrap_or_default().as_bytes();
        key_of(&self.kind_headers.iter().map(kind).chain([&hash[..]]).collect::<Vec<_>>())
    }
}

/// Each part goes in with its length, so that no two lists give the same bytes.
fn key_of(parts: &[&[u8]]) -> [u8; 32] {
    let lengths: Vec<_> = parts.iter().map(|part| (part.len() as u64).to_be_bytes()).collect();
    let framed = lengths.iter().zip(parts).flat_map(|(length, part)| [&length[..], part]);
    digest::sha256(&framed.collect::<Vec<_>>())
}
