//! What an endpoint's partitions tell each other, and what explain carries between them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::definition::Definition;
use super::repairs::ExplainPlace;
use crate::event::Path;
use crate::model::api::{AlertKind, Cause, NearDelivery};
use crate::model::status::WaiterStatus;

/// The endpoint as its first partition has it, for another to copy. A repeat is harmless.
#[derive(Serialize, Deserialize)]
pub struct Follow {
    /// The id that its owner chose.
    pub declared_id: String,
    /// The partition that this is for.
    pub partition: u8,
    /// Of the first partition's config. It orders these messages.
    pub version: i64,
    /// `None` if the endpoint is being deleted.
    pub endpoint: Option<Replica>,
    /// The endpoint has been refusing requests, and would like to hear of one that it accepts.
    pub refusing_since: Option<i64>,
}

/// All that a partition needs of its endpoint's config. It gets no secret.
#[derive(Serialize, Deserialize)]
pub struct Replica {
    /// With its targets opened, if they open.
    pub definition: Definition,
    /// It has not been disabled.
    pub is_active: bool,
    /// `None` if it has no secret. Otherwise, whether the master key opens that.
    pub secret_opens: Option<bool>,
    /// Of its `wh_` id.
    pub id_nonce: Vec<u8>,
    /// Of its own URL.
    pub url_nonce: Vec<u8>,
    /// When it was first put.
    pub created_at: i64,
}

/// The answer to a [`Follow`].
#[derive(Serialize, Deserialize)]
pub struct Followed {
    /// False while it has waiters left to cancel.
    pub is_done: bool,
    /// When it last stored a delivery, if it was asked and that is since the refusals began.
    pub accepted_at: Option<i64>,
}

/// A trouble in another partition, or its end, for the first to alert on.
#[derive(Serialize, Deserialize)]
pub struct PartitionAlert {
    /// Where it is.
    pub partition: u8,
    /// What is wrong, or was.
    pub kind: AlertKind,
    /// Whether it still is.
    pub is_firing: bool,
    /// Orders one partition's alerts.
    pub at: i64,
    /// It follows the endpoint's name in a sentence.
    pub text: String,
}

/// What a waiter's own partition cannot tell of it alone.
#[derive(Serialize, Deserialize)]
pub struct Inquiry {
    /// What the others need to know of it.
    pub waiter: Stranger,
    /// Its partition.
    pub partition: u8,
    /// The last partition to search for its event. `None` if none need be.
    pub search_through: Option<u8>,
    /// Where its own partition's search ended.
    pub own: ExplainPlace,
}

/// A waiter, as a partition that does not hold it sees it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stranger {
    /// The text that each path must have.
    pub expected: BTreeMap<Path, String>,
    /// What a delivery must also pass.
    pub filter: Option<String>,
    /// Whether it still waits, or how it ended.
    pub status: WaiterStatus,
    /// When it was created.
    pub created_at: i64,
    /// Its deadline.
    pub expires_at: i64,
    /// When it ended.
    pub settled_at: Option<i64>,
}

/// What other partitions have found out about a waiter.
#[derive(Default, Serialize, Deserialize)]
pub struct Elsewhere {
    /// What their deliveries show.
    pub misses: Vec<Cause>,
    /// Those deliveries, or else a recent one.
    pub nearest: Vec<NearDelivery>,
    /// The requests that the first partition has counted as refused.
    pub refusals: Vec<Cause>,
    /// How much they have looked at.
    pub coverage: Coverage,
}

/// How far a search of other partitions has come.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Coverage {
    /// How many deliveries have been looked at.
    pub deliveries: usize,
    /// How many could not be.
    pub missing: i64,
    /// Some came since the waiter was created, or have its values.
    pub has_any: bool,
    /// None is left.
    pub is_finished: bool,
}

impl Coverage {
    /// With one more partition's, after which there may be others.
    pub fn and(self, other: Self) -> Self {
        Self {
            deliveries: self.deliveries.saturating_add(other.deliveries),
            missing: self.missing.saturating_add(other.missing),
            has_any: self.has_any || other.has_any,
            is_finished: false,
        }
    }
}
