//! What the edge tells the object that it hands a WebSocket to.

use serde::{Deserialize, Serialize};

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
    /// By the object's clock.
    #[serde(default)]
    pub connected_at: i64,
}
