//! What comes of a request that a source did not refuse.

use serde::{Deserialize, Serialize};

use crate::base::http::{Headers, Response};

/// What a request turned out to be.
pub enum Verified {
    /// A delivery from the sender, to be recorded.
    Events(Arrival),
    /// Not a delivery: a handshake, a ping or an empty batch, with its answer.
    Handshake(Response),
    /// A handshake that is complete only once we have called the sender.
    Confirmation {
        /// What to GET.
        url: String,
        /// The answer, if that succeeds.
        response: Response,
    },
    /// A secret that the sender proposes. Nothing vouches for it until an operator does.
    OfferedSecret(String),
}

/// The events of one verified request, and what they share.
#[derive(Debug)]
pub struct Arrival {
    /// The request's headers, without credentials.
    pub headers: Headers,
    /// The query's fields as a JSON object, without credentials. `None` if that leaves none.
    pub query: Option<String>,
    /// SHA-256 of the body, once inflated. `None` if it can be worked out from the event when it is
    /// read, which most never are.
    pub body_hash: Option<[u8; 32]>,
    /// Set if the signature would fit other bodies too.
    pub weak_signature: Option<WeakSignature>,
    /// The body's event, or each of a batch's. Never empty.
    pub events: Vec<Event>,
}

/// A signature that binds its body only by a checksum, and so may be used for one body alone.
#[derive(Debug, Serialize, Deserialize)]
pub struct WeakSignature {
    /// The hash of what was signed.
    pub key: String,
    /// How long its body must be remembered.
    pub window_ms: i64,
}

/// One event, ready to be stored and matched.
#[derive(Debug)]
pub struct Event {
    /// The event as valid JSON, without credentials.
    pub json: String,
    /// That text is the body, byte for byte.
    pub is_whole_body: bool,
    /// The sender's id for the event, cut short for display.
    pub external_id: Option<String>,
    /// Equal for an event and its retries.
    pub dedupe_key: [u8; 32],
    /// The key that 0.1.0 gave it, if that is another: it left the query out.
    pub key_without_query: Option<[u8; 32]>,
    /// How long a later event with the same key counts as a duplicate.
    pub dedupe_window_ms: i64,
}
