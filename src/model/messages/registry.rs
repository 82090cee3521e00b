//! What the edge and the endpoints ask of the registry, and its answers.

use serde::{Deserialize, Serialize};

use super::directory::Narrowing;
pub use super::directory::Registration;
use super::summary::{Activity, Summary};
use crate::model::access::IssuedKey;
use crate::model::api::KeyId;
use crate::model::seal::Fingerprints;

/// The header of a message to the registry.
#[derive(Serialize, Deserialize)]
pub enum Command {
    /// Lists an endpoint and answers a ticket, which orders what follows against any `Forget`.
    Register {
        /// The endpoint to list.
        declared_id: String,
        /// The edge's master keys, which must not be from before a reseal.
        #[serde(skip_serializing_if = "Option::is_none")]
        keys: Option<Fingerprints>,
    },
    /// Drops an endpoint from the list.
    Forget {
        /// The endpoint to drop.
        declared_id: String,
        /// Nothing happens if the id has been registered since this ticket.
        ticket: i64,
    },
    /// Answers [`Registration`]s in order of id.
    List {
        /// The least id to answer.
        from: String,
        /// The most to answer.
        count: usize,
        /// With one, the answer is a `Selected`. Without, it has only first partitions.
        #[serde(skip_serializing_if = "Option::is_none")]
        narrowing: Option<Narrowing>,
    },
    /// Answers the [`Registration`] of each partition of the endpoint that has this declared id.
    ListPartitions(String),
    /// Answers the [`Registration`]s of endpoints to enlist: none, while the deployment is small.
    ToEnlist {
        /// One that has just been changed, which is among them even if it reports already.
        changed: Option<String>,
        /// The most others to answer.
        count: usize,
    },
    /// Notes how late an endpoint's records can be.
    Announce {
        /// The endpoint that says so.
        declared_id: String,
        /// The dates.
        activity: Activity,
    },
    /// Keeps the summaries of endpoints that report their changes.
    Report {
        /// One for each.
        summaries: Vec<Summary>,
        /// Deleted endpoints whose last record has gone.
        gone: Vec<Registration>,
    },
    /// Answers the `Plan` for counting endpoints.
    Plan {
        /// Only this tenant's.
        tenant_id: Option<String>,
        /// The edge's time.
        now: i64,
    },
    /// Answers a `Survey` of the summaries.
    Survey {
        /// Only this tenant's.
        tenant_id: Option<String>,
        /// Without this, it has only the sums.
        with_figures: bool,
    },
    /// Answers whether these master keys open all that endpoints have sealed.
    CheckKeys(Fingerprints),
    /// Notes that an endpoint has sealed something under the current one of these.
    UseKeys(Fingerprints),
    /// As `List`, with the dropped endpoints that may still have records.
    ListToReseal {
        /// The rotation that the reseal completes.
        keys: Fingerprints,
        /// The least id to answer.
        from: String,
        /// The most to answer.
        count: usize,
    },
    /// Notes that a page of `ListToReseal` has been sealed again.
    Resealed {
        /// As it was listed with.
        keys: Fingerprints,
        /// Those that hold nothing any more.
        emptied: Vec<Registration>,
        /// Every page before it has been too, and none follows.
        is_last: bool,
    },
    /// To the registry that is in no jurisdiction. Fails unless the deployment's data is in this
    /// one, or there is none yet.
    CheckPlace {
        /// As the edge reads the setting.
        jurisdiction: Option<String>,
        /// Something is about to be stored there, so the data counts as being there from now on.
        will_store: bool,
    },
    /// Stores a new key.
    AddKey(IssuedKey),
    /// Answers the [`IssuedKey`] that has this hash, or null.
    FindKey(String),
    /// Answers [`IssuedKey`]s, each after its number, newest first.
    ListKeys {
        /// The last number of the page before.
        before: Option<i64>,
        /// The most to answer.
        count: usize,
    },
    /// Deletes a key. Answers its hash, or null if there is no such key.
    DeleteKey {
        /// The key to delete.
        id: KeyId,
        /// The edge's time, by which a repeat of this message is known.
        now: i64,
    },
    /// Asks for a larger share of the environment's waiter limit, and gets a [`QuotaAnswer`].
    #[serde(rename = "Lease")]
    RequestQuota {
        /// The endpoint that needs it.
        declared_id: String,
        /// Its live waiters. It needs room for one more.
        live: i64,
        /// The environment's limit, as the edge reads it.
        limit: i64,
        /// What other holders have given back, which is recorded first.
        released: Vec<Holding>,
    },
}

/// Leave for one endpoint to have some number of live waiters.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grant {
    /// Orders grants, so that a late one cannot undo a newer one.
    pub epoch: i64,
    /// The live waiters that it allows in all.
    pub total: i64,
    /// The limit that it was granted under. A grant is void once the setting changes.
    pub limit: i64,
}

/// The quota that one endpoint holds, as the registry has it or as the endpoint reports it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holding {
    /// The holder.
    pub declared_id: String,
    /// The latest grant that this figure takes account of.
    pub epoch: i64,
    /// The live waiters that it may have.
    pub total: i64,
}

/// The answer to [`Command::RequestQuota`].
#[derive(Serialize, Deserialize)]
pub enum QuotaAnswer {
    /// There is room for at least one more waiter.
    Granted(Grant),
    /// Others hold it all, though they may not be using it.
    Exhausted {
        /// The largest come first.
        holders: Vec<Holding>,
        /// Whether no holder is left out.
        complete: bool,
    },
}
