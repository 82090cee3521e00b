//! What the edge asks of the registry, and its answers.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub enum Command {
    /// Answers a ticket. It orders what follows against any attempt to forget the entry.
    Register { declared_id: String },
    /// Takes effect only if the id has not been registered since `ticket`.
    Forget { declared_id: String, ticket: i64 },
    /// Up to `count` entries in order of id, starting at `from`.
    List { from: String, count: usize },
    /// Records what holders gave back, then tries to make room for one more than `live`.
    Lease { declared_id: String, live: i64, limit: i64, released: Vec<Holding> },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub declared_id: String,
    pub ticket: i64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grant {
    pub epoch: i64,
    pub total: i64,
    /// The limit that it was granted under. A grant is void once the setting changes.
    pub limit: i64,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holding {
    pub declared_id: String,
    pub epoch: i64,
    pub total: i64,
}

#[derive(Serialize, Deserialize)]
pub enum Lease {
    Granted(Grant),
    /// Others hold it all, though they may not be using it. The largest come first; `complete`
    /// says that none is left out.
    Exhausted {
        holders: Vec<Holding>,
        complete: bool,
    },
}
