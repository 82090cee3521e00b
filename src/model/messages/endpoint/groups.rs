//! A request for a group, and the notices that pass between a group's endpoint and its members'.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::codec::RawJson;
use crate::base::error::{Error, Result};
use crate::model::access::Extent;
use crate::model::api::{MemberStatus, Rest, WaitFor, WaiterId};
use crate::model::ids::{IdKey, ObjectName};
use crate::model::status::WaiterStatus;
use crate::model::target::Target;

/// A group that is to be created, on its first member's endpoint.
#[derive(Clone, Serialize, Deserialize)]
pub struct NewGroup {
    /// Each once, as its endpoint spells it.
    pub members: Vec<WaiterId>,
    /// What it waits for.
    pub wait_for: WaitFor,
    /// What becomes of those that still wait when it ends.
    pub rest: Rest,
    /// What lists can find it by.
    pub tags: Vec<String>,
    /// The caller's own JSON, which its callbacks echo.
    pub context: Option<RawJson>,
    /// Its first target.
    pub resume: Option<Target>,
    /// A second create with this key gets the first one's group.
    pub key: String,
    /// The caller gave no key, and this one lasts only as long as the edge may repeat itself.
    pub is_key_brief: bool,
    /// The latest deadline of the members that the edge could read.
    pub expires_at: i64,
    /// Where its members are, if the edge could read them all.
    #[serde(default)]
    pub extent: Extent,
    /// Why no new group may be made of these members. It does not hide one that the key names.
    pub refusal: Option<Error>,
}

/// The answer to a [`NewGroup`].
#[derive(Serialize, Deserialize)]
pub struct CreatedGroup {
    /// The group's id, which is a waiter's.
    pub id: WaiterId,
    /// The latest of its members' deadlines.
    pub expires_at: i64,
    /// The key was known.
    pub is_cached: bool,
    /// It may have ended already.
    pub status: WaiterStatus,
    /// Every member has reported, so that `status` takes account of those that had ended.
    pub is_formed: bool,
}

/// A member, and its place in its group's list.
#[derive(Clone, Serialize, Deserialize)]
pub struct Seat(pub usize, pub WaiterId);

impl Seat {
    /// Sorts members by the endpoint that they are on.
    pub fn by_endpoint(
        key: &IdKey,
        seats: impl IntoIterator<Item = Self>,
    ) -> Result<BTreeMap<ObjectName, Vec<Self>>> {
        let mut sorted = BTreeMap::<_, Vec<_>>::new();
        for seat in seats {
            sorted.entry(key.open_waiter(&seat.1.0)?.0).or_default().push(seat);
        }
        Ok(sorted)
    }
}

/// How a member is doing.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct MemberState {
    /// Its place in its group's list.
    pub position: usize,
    /// Whether it still waits, or how it ended.
    pub status: MemberStatus,
    /// When it ended, or 0.
    pub ended_at: i64,
    /// Its deadline, or 0 in a report that follows the first.
    pub expires_at: i64,
    /// Told only to the edge: how many live groups it is waiting in.
    #[serde(default)]
    pub groups: usize,
}

/// How some members are doing, as the edge is told.
#[derive(Serialize, Deserialize)]
pub struct MemberStates {
    /// One for each.
    pub states: Vec<MemberState>,
    /// Where they are.
    pub extent: Extent,
}

/// One thing that an endpoint must tell another, or itself, about a group. A repeat is harmless.
#[derive(Clone, Serialize, Deserialize)]
pub struct Notice {
    /// The group that it is about.
    pub group: WaiterId,
    /// What there is to tell.
    pub news: News,
}

/// What a [`Notice`] says. All but a report go from the group to its members on one endpoint.
#[derive(Clone, Serialize, Deserialize)]
pub enum News {
    /// These are members: keep them, and report on them now and when each ends.
    Join(Vec<Seat>),
    /// How members are doing. Those that have ended are in the order in which they did.
    Report(Vec<MemberState>),
    /// The group has ended, and these were still waiting as far as it knew.
    End(Vec<Seat>, Rest),
    /// The group no longer needs these to be kept.
    Release(Vec<Seat>),
}

impl Notice {
    /// How many members it names.
    pub fn size(&self) -> usize {
        match &self.news {
            News::Join(seats) | News::End(seats, _) | News::Release(seats) => seats.len(),
            News::Report(states) => states.len(),
        }
    }
}

/// The answer to some notices.
#[derive(Default, Serialize, Deserialize)]
pub struct Receipt {
    /// How many were acted on, from the first. The others are to be sent again.
    pub taken: usize,
    /// Reports for the sender.
    pub replies: Vec<Notice>,
}
