//! How the API shows a group: a waiter that waits for other waiters, its members.

use serde::{Deserialize, Serialize};

use super::values::{Always, WaiterId};
use crate::base::sql::stored_as_text;
use crate::model::status::WaiterStatus;

/// What a group waits for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(untagged, expecting = r#"expected "any", "all", "settled" or a number of members"#)]
pub enum WaitFor {
    /// A rule that suits any number of members.
    Rule(GroupRule),
    /// This many members have resumed.
    Count(usize),
}

/// `any`: one member has resumed. `all`: each has. `settled`: each has ended, in any way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "lowercase")]
pub enum GroupRule {
    /// One member has resumed.
    Any,
    /// Every member has resumed.
    All,
    /// Every member has ended, in any way.
    Settled,
}

impl WaitFor {
    /// How many of `size` members must resume. `None` if they need only end.
    pub fn needed(self, size: usize) -> Option<usize> {
        match self {
            Self::Rule(GroupRule::Any) => Some(1),
            Self::Rule(GroupRule::All) => Some(size),
            Self::Rule(GroupRule::Settled) => None,
            Self::Count(count) => Some(count),
        }
    }
}

/// What becomes of the members that still wait when their group ends.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "lowercase")]
pub enum Rest {
    /// They are cancelled.
    #[default]
    Cancel,
    /// They go on waiting.
    Keep,
}

/// What a group waits for, and how far it has got.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct GroupSummary {
    /// As given at create.
    pub wait_for: WaitFor,
    /// As given at create.
    pub rest: Rest,
    /// How many members it has.
    pub size: usize,
    /// How many of them have reported that they ended.
    pub ended: usize,
    /// How many of those resumed.
    pub resumed: usize,
}

/// One of a group's members, as it is now.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct Member {
    /// The id to read its event by.
    pub id: WaiterId,
    /// Whether it still waits, or how it ended.
    pub status: MemberStatus,
}

/// A waiter's status, as its group knows it.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MemberStatus {
    /// It is live.
    Waiting,
    /// It has its result.
    Resumed,
    /// Its deadline came first.
    TimedOut,
    /// It was cancelled before either.
    Cancelled,
    /// It was erased or purged before the group learned how it had ended. It counts as cancelled.
    Gone,
}
stored_as_text!(MemberStatus);

impl From<WaiterStatus> for MemberStatus {
    fn from(status: WaiterStatus) -> Self {
        match status {
            WaiterStatus::Waiting => Self::Waiting,
            WaiterStatus::Resumed => Self::Resumed,
            WaiterStatus::TimedOut => Self::TimedOut,
            WaiterStatus::Cancelled => Self::Cancelled,
        }
    }
}

/// The result of a group that has resumed.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct GroupResult {
    /// There is an `output`.
    pub ok: Always<true>,
    /// Which members resumed it.
    pub output: GroupOutput,
}

/// What a group gives its run. The events are read from the members.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct GroupOutput {
    /// The members that counted, in the order in which they resumed.
    pub resumed: Vec<WaiterId>,
}
