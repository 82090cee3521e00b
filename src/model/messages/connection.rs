//! What the edge tells the object that it hands a WebSocket to, and what endpoints tell tails.

use serde::{Deserialize, Serialize};

/// The name of the sender's object that holds every tail.
pub const TAILS: &str = "tails";

/// Who has connected. It is kept with the socket, so that it outlives the object's memory.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pass {
    /// The hash of the key that it bore.
    pub key_hash: String,
    /// The registry issued that key. Otherwise it is the API key.
    pub is_issued: bool,
    /// What the client calls itself, from one connection to the next.
    pub listener: Option<String>,
    /// `None` for a relay's listener.
    pub tail: Option<Tail>,
    /// By the object's clock.
    #[serde(default)]
    pub connected_at: i64,
}

/// What a tail wants to hear of, within its key's scope.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tail {
    /// Only the endpoint that has this declared id.
    pub endpoint: Option<String>,
}

/// An endpoint may have new deliveries.
#[derive(Serialize, Deserialize)]
pub struct News {
    /// The endpoint.
    pub declared_id: String,
    /// Whose it is now.
    pub tenant_id: Option<String>,
}

/// What an endpoint says when it is asked to report its deliveries.
#[derive(Serialize, Deserialize)]
pub struct Tailing {
    /// Set if a tail may have missed some.
    pub news: Option<News>,
    /// The partitions from 1 to this one must be asked too.
    pub last_partition: u8,
}
