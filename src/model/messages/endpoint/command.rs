//! The commands that an endpoint's object takes.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::approval::Answer;
use super::bulk::CallbackSelection;
use super::content::{ErasureSlice, Sought};
use super::definition::Definition;
use super::groups::{NewGroup, Notice, Seat};
use super::ingest::{Content, Ingest};
use super::listing::{CallbackFilter, Window};
use super::new_waiter::NewWaiter;
use super::partitions::{Elsewhere, Follow, PartitionAlert, Stranger};
use super::repairs::{ExplainPlace, Rematch, RematchPlace, Resolution};
use crate::base::error::Error;
use crate::model::access::Access;
use crate::model::ids::RowRef;
use crate::model::messages::directory::EndpointFilter;
use crate::model::messages::registry::Grant;
use crate::model::target::Target;

/// The header of a message to an endpoint's object.
#[derive(Serialize, Deserialize)]
pub struct Message {
    /// Set when the caller named the endpoint by its `wh_` id, which a re-creation outdates.
    pub id_nonce: Option<Vec<u8>>,
    /// The caller named no endpoint and is asking them all, so a deleted one is no error.
    pub across_all: bool,
    /// From the registry, once the object has asked to be listed. Otherwise 0.
    pub ticket: i64,
    /// For the URLs in the answer.
    pub origin: String,
    /// The fingerprint of the edge's master key, with a command that stores a secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub master_key: Option<String>,
    /// What the caller's key is held to. The command is then sent as [`Command::Restricted`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub access: Option<Box<Access>>,
    /// The caller wants only this tenant's records. The command is then sent in the same way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant_id: Option<String>,
    /// The edge has chosen this partition, or is asking each. Otherwise a partitioned endpoint
    /// refuses whatever its first partition cannot answer alone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub knows_partitions: bool,
    /// What the object is to do.
    pub command: Command,
}

impl Message {
    /// A message from one endpoint's object to another's.
    pub fn between_objects(command: Command) -> Self {
        let (id_nonce, across_all, ticket, origin, master_key, access) = Default::default();
        let (tenant_id, knows_partitions) = (None, false);
        Self {
            id_nonce,
            across_all,
            ticket,
            origin,
            master_key,
            access,
            tenant_id,
            knows_partitions,
            command,
        }
    }

    /// The same message, for a caller that is held to `access`.
    pub fn restricted(self, access: Option<Access>) -> Self {
        let is_placed = matches!(&self.command, Command::Put { definition, .. }
            if definition.partition.is_some() || definition.location_hint.is_some());
        if access.is_none() && self.tenant_id.is_none() && !is_placed {
            return self;
        }
        Self {
            access: access.map(Box::new),
            command: Command::Restricted(Box::new(self.command)),
            ..self
        }
    }

    /// The same message, with its command taken out of any [`Command::Restricted`].
    pub fn unwrapped(self) -> Self {
        match self.command {
            Command::Restricted(command) => Self { command: *command, ..self },
            _ => self,
        }
    }
}

/// Every operation of an endpoint's object.
#[derive(Serialize, Deserialize)]
pub enum Command {
    /// Any command whose message has an `access` or a `tenant_id`, and a `Put` with a partition or a
    /// location. 0.1.0 must refuse it: it would ignore those fields.
    Restricted(Box<Command>),
    /// Whole messages of several requests, by their places among this one's payloads.
    Shared(Vec<Range<usize>>),
    /// Creates the endpoint, or replaces its definition.
    Put {
        /// The id that its owner chose.
        declared_id: String,
        /// All of it but the secret.
        definition: Box<Definition>,
        /// `None` leaves the secret out of this change.
        secret: Option<String>,
        /// The version of the `StoredDefinition` that this is a change to, which must still hold.
        #[serde(skip_serializing_if = "Option::is_none")]
        if_version: Option<i64>,
    },
    /// Answers its `StoredDefinition`, for the edge to change a part of.
    Definition,
    /// Answers the endpoint as the API shows it.
    Describe,
    /// Enables or disables it.
    SetActive(bool),
    /// Deletes it and cancels a slice of its waiters. Answers a `Deletion`.
    Delete,
    /// From the first partition: be as it is. Answers a `Followed`.
    Follow(Box<Follow>),
    /// To the first partition, from another.
    PartitionAlert(PartitionAlert),
    /// Tells the first partition that another has accepted a delivery.
    NoteAccepted,
    /// Answers whether the registry may forget the endpoint.
    Retire {
        /// Of the registration that would be forgotten.
        ticket: i64,
    },
    /// Replaces the secret that deliveries are verified with.
    SetSecret {
        /// With none, the object makes one and returns it.
        secret: Option<String>,
        /// How long the old secret goes on verifying.
        overlap_ms: i64,
    },
    /// Puts the secret that a provider offered into use.
    ConfirmSecret,
    /// What 0.1.0 sends in place of `ResealUnder`. It names no key, so it is refused.
    Reseal,
    /// Seals the stored secrets again. Answers a `Resealing`.
    ResealUnder {
        /// The fingerprint that the object's own master key must have.
        key: String,
    },
    /// Answers a `VerifierState`.
    Verifier {
        /// Of the verifier that the edge has.
        version: i64,
        /// Counts, by reason, the requests that failed against that version.
        refused: BTreeMap<String, i64>,
    },
    /// Answers its source with nothing sealed, for signing a test event.
    Source,
    /// Takes a request that the edge has verified. Answers an `Ingested`.
    Ingest(Ingest),
    /// Creates a waiter. Answers a `Created`.
    Create {
        /// What it waits for.
        waiter: Box<NewWaiter>,
        /// New quota, if the last try needed some.
        grant: Option<Grant>,
    },
    /// The same for a stream or an approval, which 0.1.0 must refuse: it would drop their fields
    /// from a `Create`, and make a plain waiter.
    CreateExtended {
        /// What it waits for.
        waiter: Box<NewWaiter>,
        /// New quota, if the last try needed some.
        grant: Option<Grant>,
    },
    /// Answers the `ApprovalView` for the page at this link.
    Approval(RowRef),
    /// Takes a person's answer to an approval. Answers an `Answered`.
    Decide {
        /// The link that it was posted to.
        link: RowRef,
        /// What was posted, and by whom.
        answer: Answer,
    },
    /// Creates a group. Answers a `CreatedGroup`.
    CreateGroup(Box<NewGroup>),
    /// Answers the `MemberStates` of these waiters.
    Members(Vec<Seat>),
    /// The same, and keeps them for the group that is about to be made of them.
    FutureMembers(Vec<Seat>),
    /// Answers the `CreatedGroup` of a group that exists.
    GroupProgress(RowRef),
    /// Acts on what another endpoint has to tell about groups. Answers a `Receipt`.
    Notices(Vec<Notice>),
    /// Tells the object that the edge refused a create of its own, for want of quota.
    NoteRefusal(Error),
    /// Gives back the quota that is not in use, and answers the `Holding` that is left.
    Release {
        /// Grants up to this one are void from now on.
        epoch: i64,
    },
    /// Answers a waiter as the API shows it.
    Waiter {
        /// The one to show.
        waiter: RowRef,
        /// How long to wait for it to settle first.
        hold_ms: i64,
        /// For a group: the wait is also over once more than this many members have ended.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        ended: Option<usize>,
        /// The caller is only looking, so the result does not count as handed over.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_peek: bool,
    },
    /// Answers a page of a stream's events.
    Events {
        /// The stream.
        waiter: RowRef,
        /// The page starts after the event with this number.
        after: i64,
        /// How long to wait first for such an event, or for the stream's end.
        hold_ms: i64,
        /// The caller is only looking, so the events do not count as handed over.
        is_peek: bool,
    },
    /// Adds a target to a waiter, and calls it now if the waiter has settled.
    Attach {
        /// The one that gets the target.
        waiter: RowRef,
        /// Where to call.
        target: Box<Target>,
        /// A target that it takes the place of. An object that ignores this only calls that too.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        replaces: Option<Box<Target>>,
    },
    /// Cancels a waiter, if it is still live.
    Cancel(RowRef),
    /// Cancels a slice of the live waiters that have a tag. Answers a `Sliced` count.
    CancelTagged {
        /// What they have in common.
        tag: String,
        /// Only count them.
        is_dry_run: bool,
        /// The rows that earlier slices have left.
        seqs: Option<Range<i64>>,
    },
    /// Resumes a live waiter by hand, and answers it as the API shows it.
    Resolve {
        /// The one to resume.
        waiter: RowRef,
        /// What its run is given.
        with: Resolution,
    },
    /// Does a slice of a rematch. Answers `Sliced` counts.
    Rematch {
        /// The same in every slice.
        request: Box<Rematch>,
        /// Where the last slice left off.
        from: Option<RematchPlace>,
    },
    /// Answers why a waiter has not resumed, as far as one slice of the search can tell.
    Explain(RowRef),
    /// The same, after one more slice.
    ExplainFurther {
        /// The waiter.
        waiter: RowRef,
        /// Where the last slice stopped.
        from: ExplainPlace,
    },
    /// Does a slice of the search for another partition's waiter. Answers a `Sliced` `Elsewhere`.
    ExplainStranger {
        /// What it waits for.
        waiter: Box<Stranger>,
        /// Where the last slice stopped.
        from: Option<ExplainPlace>,
    },
    /// Answers the causes that refused requests make for another partition's waiter.
    ExplainRefusals(Box<Stranger>),
    /// Answers why a waiter has not resumed, given what other partitions have found.
    ExplainWith {
        /// The waiter.
        waiter: RowRef,
        /// Where its own partition's search ended.
        from: ExplainPlace,
        /// What the others found.
        elsewhere: Box<Elsewhere>,
    },
    /// Sends a settled waiter's callbacks again.
    RedeliverWaiter(RowRef),
    /// Erases what is stored of a waiter.
    EraseWaiter(RowRef),
    /// Answers a delivery as the API shows it.
    Delivery(RowRef),
    /// Routes a stored delivery again.
    Replay {
        /// The one to route.
        delivery: RowRef,
        /// Sends it to this subscriber alone.
        subscriber: Option<String>,
    },
    /// Erases a delivery's content.
    EraseDelivery(RowRef),
    /// The same, after cancelling the pending callbacks that carry it.
    CancelAndEraseDelivery(RowRef),
    /// Answers what erasing a delivery would do.
    PreviewErasure(RowRef),
    /// Erases a slice of the records that a selector takes. Answers `Changed` `ErasureCounts`.
    EraseMatching(ErasureSlice),
    /// Answers `Listed` hits.
    Search {
        /// What to find.
        sought: Sought,
        /// Which part of the list.
        window: Window,
    },
    /// Answers `Listed` waiters.
    Waiters {
        /// Any of these, or all if there are none.
        statuses: Vec<String>,
        /// Any of these, or all if there are none.
        tags: Vec<String>,
        /// Which part of the list.
        window: Window,
        /// A deleted endpoint answers with the waiters that it left behind.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        even_if_deleted: bool,
    },
    /// Answers `Listed` deliveries.
    Deliveries {
        /// Any of these, or all if there are none.
        statuses: Vec<String>,
        /// When they arrived.
        period: Range<i64>,
        /// Which part of the list.
        window: Window,
    },
    /// The same with a filter, which 0.1.0 must refuse: it would drop that, and list them all.
    DeliveriesWhere {
        /// What each must pass.
        filter: String,
        /// Any of these, or all if there are none.
        statuses: Vec<String>,
        /// When they arrived.
        period: Range<i64>,
        /// Which part of the list.
        window: Window,
    },
    /// Answers `Listed` callbacks.
    Callbacks {
        /// Which to list.
        filter: CallbackFilter,
        /// Which part of the list.
        window: Window,
    },
    /// Sends a slice of these callbacks again. Answers a `Changed`.
    Redeliver(CallbackSelection),
    /// Cancels a slice of these callbacks. Answers a `Changed`.
    CancelCallbacks(CallbackSelection),
    /// Answers as `Redeliver` would, and changes nothing.
    CountRedeliverable(CallbackSelection),
    /// Answers as `CancelCallbacks` would, and changes nothing.
    CountCancellable(CallbackSelection),
    /// Sends again a slice of the unaccepted callbacks that carry a delivery. Answers a `Changed`.
    RedeliverDelivery {
        /// The one that they carry.
        delivery: RowRef,
        /// The callbacks' rows that earlier slices have left.
        seqs: Range<i64>,
    },
    /// From a relay: the callbacks that were waiting for a listener can go.
    Listening {
        /// Where they are owed.
        destination: String,
        /// That of the relay's latest `Unheard` for the destination.
        ticket: i64,
        /// They are to go from the alarm. The platform cuts off objects that call each other back
        /// and forth, as a relay and a long line of endpoints would.
        from_alarm: bool,
    },
    /// From the tails' object: report new deliveries. Answers a `Tailing`, or null.
    Tailed,
    /// Answers the endpoint's counts.
    Stats,
    /// Answers its `Summary`.
    Summarize,
    /// The same, for the registry to keep. From then on the endpoint reports its changes.
    Enlist {
        /// Its name in the registry, which an object that holds nothing does not know.
        declared_id: String,
    },
    /// Answers its row of the overview, or null if it has none that passes the filter.
    OverviewRow(EndpointFilter),
}

impl Command {
    /// The command that creates this waiter.
    pub fn create(waiter: Box<NewWaiter>, grant: Option<Grant>) -> Self {
        if waiter.stream.is_some() || waiter.approval.is_some() {
            Self::CreateExtended { waiter, grant }
        } else {
            Self::Create { waiter, grant }
        }
    }

    /// Whether it stores a secret, or may, that the edge's master key must go on opening.
    pub fn seals(&self) -> bool {
        matches!(self, Self::Put { .. } | Self::SetSecret { .. } | Self::ConfirmSecret)
    }

    /// Whether every partition must know of it before it is answered.
    pub fn changes_config(&self) -> bool {
        self.seals() || matches!(self, Self::SetActive(_) | Self::Delete)
    }

    /// Whether it lists, counts or changes many records, which a deleted endpoint may have left.
    pub fn goes_through_records(&self) -> bool {
        matches!(
            self,
            Self::Waiters { .. }
                | Self::Deliveries { .. }
                | Self::DeliveriesWhere { .. }
                | Self::Search { .. }
                | Self::EraseMatching(_)
                | Self::Summarize
                | Self::Callbacks { .. }
                | Self::Redeliver(_)
                | Self::CancelCallbacks(_)
                | Self::CountRedeliverable(_)
                | Self::CountCancellable(_)
        )
    }

    /// Whether it comes from another endpoint's object, or another partition's.
    pub fn is_from_peer(&self) -> bool {
        matches!(self, Self::Notices(_) | Self::Follow(_) | Self::PartitionAlert(_))
    }

    /// Whether it comes in bursts, and nearly always takes the object only a moment.
    pub fn can_share_a_call(&self) -> bool {
        match self {
            Self::Ingest(Ingest { content: Content::Events { events, .. }, .. }) => {
                events.len() == 1
            }
            Self::Create { waiter, .. } | Self::CreateExtended { waiter, .. } => {
                waiter.lookback.is_none()
            }
            _ => false,
        }
    }

    /// Whether a second copy does no harm when the first arrived and only its answer was lost.
    pub fn is_repeatable(&self) -> bool {
        match self {
            Self::Create { waiter, .. } | Self::CreateExtended { waiter, .. } => {
                waiter.idempotency_key.is_some()
            }
            Self::SetSecret { secret, .. } => secret.is_some(),
            Self::ConfirmSecret | Self::Replay { .. } => false,
            _ => true,
        }
    }
}
