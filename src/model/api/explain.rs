//! The answer to "why is my run still waiting?"

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::paging::Pagination;
use super::values::{Date, DeliveryId, WaiterId};
use crate::event::Path;
use crate::model::status::WaiterStatus;

/// Why a waiter has not resumed, or why its run has not been told.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct Explanation {
    /// The waiter that it is about.
    pub id: WaiterId,
    /// Whether it still waits, or how it ended.
    pub status: WaiterStatus,
    /// Its state and the likeliest cause, in a sentence or two.
    pub summary: String,
    /// The likeliest first.
    pub causes: Vec<Cause>,
    /// The deliveries that have its values, the nearest first. If none does, the latest delivery.
    pub nearest: Vec<NearDelivery>,
    /// How much was looked at.
    pub searched: Searched,
    /// Present while more deliveries are left to search.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pagination: Option<Pagination>,
}

/// One thing, seen in storage, that stands in a run's way.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Cause {
    /// Nothing has reached the waiter's URL since it was created.
    NoDeliveries(PlainCause),
    /// Only other events have come, and nothing points to a fault.
    NotYet(PlainCause),
    /// A delivery has the awaited value at another path.
    ValueElsewhere(ElsewhereCause),
    /// A delivery has the awaited value, but for its case or the space around it.
    ValueMismatch(DeliveryCause),
    /// A delivery lacks one of the match's paths, and has its value where no path would match it.
    PathMissing(DeliveryCause),
    /// A delivery matched, but failed the filter.
    FilterFailed(DeliveryCause),
    /// A stream has taken events, and the latest failed its `until`.
    UntilNotMet(DeliveryCause),
    /// A delivery matches, but came before the waiter.
    ArrivedBeforeWaiter(DeliveryCause),
    /// A delivery matches, but came after the waiter had ended.
    ArrivedAfterWaiter(DeliveryCause),
    /// A copy would have matched, but the first came before the waiter.
    DuplicateDropped(DeliveryCause),
    /// A delivery matches, but came to another waiter's own URL.
    WrongUrl(DeliveryCause),
    /// The endpoint refused requests.
    Refused(RefusalCause),
    /// The waiter has ended, but a target has not accepted its callback.
    CallbackFailing(CallbackCause),
    /// The endpoint has no secret to verify with.
    NoSecret(PlainCause),
    /// The endpoint is disabled.
    EndpointDisabled(PlainCause),
    /// The waiter was cancelled.
    Cancelled(PlainCause),
    /// Nobody has answered an approval.
    Undecided(PlainCause),
    /// A member of this group is still waiting.
    MemberWaiting(WaiterCause),
    /// A member's endpoint has yet to answer this group.
    MemberUnheard(WaiterCause),
    /// A member of this group ended without resuming.
    MemberFailed(WaiterCause),
    /// The waiter was cancelled because a group that it was in ended.
    GroupEnded(WaiterCause),
}

impl Cause {
    /// What is wrong and how to mend it, whatever the kind.
    pub fn message(&self) -> &str {
        match self {
            Self::NoDeliveries(it)
            | Self::NotYet(it)
            | Self::Cancelled(it)
            | Self::NoSecret(it)
            | Self::EndpointDisabled(it)
            | Self::Undecided(it) => &it.message,
            Self::ValueMismatch(it)
            | Self::PathMissing(it)
            | Self::FilterFailed(it)
            | Self::UntilNotMet(it)
            | Self::ArrivedBeforeWaiter(it)
            | Self::ArrivedAfterWaiter(it)
            | Self::DuplicateDropped(it)
            | Self::WrongUrl(it) => &it.message,
            Self::MemberWaiting(it)
            | Self::MemberUnheard(it)
            | Self::MemberFailed(it)
            | Self::GroupEnded(it) => &it.message,
            Self::ValueElsewhere(it) => &it.message,
            Self::Refused(it) => &it.message,
            Self::CallbackFailing(it) => &it.message,
        }
    }
}

/// A cause whose kind says it all.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema), schemars(inline))]
pub struct PlainCause {
    /// What is wrong and how to mend it.
    pub message: String,
}

/// A cause that lies in one delivery.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "camelCase")]
pub struct DeliveryCause {
    /// What is wrong and how to mend it.
    pub message: String,
    /// The delivery that shows it.
    pub delivery_id: DeliveryId,
    /// What would mend it, the best first.
    pub cures: Vec<Cure>,
}

/// A value that a delivery has at another path than the waiter's.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "camelCase")]
pub struct ElsewhereCause {
    /// What is wrong and how to mend it.
    pub message: String,
    /// The delivery that has the value.
    pub delivery_id: DeliveryId,
    /// Where the waiter looks for it.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "String"))]
    pub path: Path,
    /// Where it is.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "String"))]
    pub found_at: Path,
    /// What would mend it, the best first.
    pub cures: Vec<Cure>,
}

/// A request that would give a live waiter the delivery that it missed.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Cure {
    /// `POST /waiters/{waiter}/resolve`, which resumes this waiter alone.
    #[serde(rename_all = "camelCase")]
    Resolve {
        /// The delivery to resume it with.
        delivery_id: DeliveryId,
    },
    /// `POST /endpoints/{endpoint}/rematch`, for all waiters like it. Preview it with `dryRun`.
    Rematch {
        /// The endpoint's declared id.
        endpoint: String,
        /// By wrong path, the right one.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(
            not(target_arch = "wasm32"),
            schemars(with = "Option<BTreeMap<String, String>>")
        )]
        rename: Option<BTreeMap<Path, Path>>,
        /// How far to look before each waiter's creation, if the delivery came early.
        #[serde(skip_serializing_if = "Option::is_none")]
        since: Option<String>,
    },
}

/// A cause that lies in another waiter: a member, or a group.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "camelCase")]
pub struct WaiterCause {
    /// What is wrong and how to mend it.
    pub message: String,
    /// The waiter to explain next.
    pub waiter_id: WaiterId,
}

/// Requests that failed verification for one reason.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "camelCase")]
pub struct RefusalCause {
    /// What is wrong and how to mend it.
    pub message: String,
    /// How many requests were refused.
    pub count: i64,
    /// When the last one came.
    pub last_at: Date,
    /// Why they were refused, such as `signature_mismatch`.
    pub reason: String,
}

/// A callback whose latest attempt failed.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "camelCase")]
pub struct CallbackCause {
    /// What is wrong and how to mend it.
    pub message: String,
    /// How many times it has been sent.
    pub attempts: i64,
    /// A URL's origin, an engine's name, or `relay:` and a relay's.
    pub destination: String,
    /// Why the latest attempt failed.
    pub last_error: String,
}

/// A stored delivery, compared with what the waiter wants.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct NearDelivery {
    /// The id to read it by.
    pub delivery_id: DeliveryId,
    /// When it was stored.
    pub created_at: Date,
    /// It is about what the waiter waits for. Otherwise it is another run's, and differs by right.
    pub is_own: bool,
    /// One for each path of the match.
    pub paths: Vec<PathCheck>,
    /// Where it failed the filter, if it is the waiter's own.
    pub filter: Option<FilterMiss>,
}

/// One path of a match, compared with a delivery.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PathCheck {
    /// Where the value is read from.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "String"))]
    pub path: Path,
    /// The value that the waiter wants, as text.
    pub expected: String,
    /// What the delivery has there.
    pub actual: Option<String>,
    /// The delivery has nothing there.
    pub missing: bool,
    /// The two are equal.
    pub matches: bool,
    /// Where else the delivery has the value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub found_at: Option<String>,
}

/// The part of a filter that a delivery failed.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct FilterMiss {
    /// The comparison that was false.
    pub clause: String,
    /// What the delivery has at its path.
    pub actual: Option<String>,
}

/// How much an explanation rests on.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct Searched {
    /// Every stored delivery has been looked at, and none is `missing`.
    pub complete: bool,
    /// How many have been looked at.
    pub deliveries: usize,
    /// How many are unreadable, or came since the waiter was created and are erased or dropped.
    pub missing: i64,
}
