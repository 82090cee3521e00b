//! What the edge verifies a provider's request with, and what it then hands to the object.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::base::http::Headers;
use crate::model::ids::RowRef;
use crate::model::partition::Partitioning;
use crate::source::WeakSignature;

/// What the edge needs in order to verify an endpoint's requests.
#[derive(Serialize, Deserialize)]
pub struct VerifierState {
    /// Changes whenever the rest does.
    pub version: i64,
    /// `None`: there is no such endpoint, or it is disabled.
    pub active: Option<ActiveVerifier>,
}

/// How an enabled endpoint's requests are verified.
#[derive(Serialize, Deserialize)]
pub struct ActiveVerifier {
    /// As in its definition.
    pub source: serde_json::Value,
    /// Unsealed. A request may be signed with any of them.
    pub secrets: Vec<String>,
    /// What the endpoint's own ingest URL must hold.
    pub url_nonce: Vec<u8>,
    /// The first waiter whose URL counts. Earlier ones belong to a deleted endpoint of the same
    /// name.
    pub first_waiter: i64,
    /// Where its events go, if it is partitioned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partition: Option<Partitioning>,
    /// If it is, when each of the `secrets` expires. The other partitions have no secrets, so they
    /// cannot tell the edge that one has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secrets_until: Vec<Option<i64>>,
}

/// A provider's request that has passed the edge's verifier.
#[derive(Serialize, Deserialize)]
pub struct Ingest {
    /// The URL that it came to: a waiter's own, or the endpoint's at row 0.
    pub url: RowRef,
    /// Of the verifier that passed it.
    pub verifier_version: i64,
    /// The same in every message that is sent for this request. An edge of 0.1.0 sends none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request_id: Option<String>,
    /// What it brought.
    pub content: Content,
}

/// What a provider's request can bring.
#[derive(Serialize, Deserialize)]
pub enum Content {
    /// A delivery, or a batch of them.
    Events {
        /// The request's headers, without those that hold credentials.
        headers: Headers,
        /// The query's fields as the text of a JSON object, likewise.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        query: Option<String>,
        /// A hash of the request's body. Empty if the body is its one event, which has an id.
        body_hash: String,
        /// Set if the request's signature would fit other bodies too.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        weak_signature: Option<WeakSignature>,
        /// In the provider's order.
        events: Vec<IncomingEvent>,
    },
    /// A check that the URL is alive, which stores nothing.
    Handshake,
    /// A secret that the provider chose, which the owner must confirm.
    OfferedSecret(String),
}

/// One event of a request.
#[derive(Serialize, Deserialize)]
pub struct IncomingEvent {
    /// Where its text is among the message's payloads.
    pub json: Range<usize>,
    /// The provider's id for it, to be shown.
    pub external_id: Option<String>,
    /// What a second copy of it would have too.
    pub dedupe_key: String,
    /// What a copy that 0.1.0 stored has in its place, if that differs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key_without_query: Option<String>,
    /// How long that key is kept, unless the endpoint says otherwise.
    pub dedupe_window_ms: i64,
}

/// The answer to an [`Ingest`].
#[derive(Serialize, Deserialize)]
pub enum Ingested {
    /// It is committed, now or by an earlier copy.
    Accepted {
        /// For the provider's answer. `None` if there is no delivery to name.
        delivery_id: Option<String>,
        /// The first partition has been refusing requests, and wants a `NoteAccepted`.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        ends_refusals: bool,
    },
    /// The verifier that passed the request has since changed, so it must be checked again.
    Stale,
}
