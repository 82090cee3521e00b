//! Questions about many endpoints that the registry answers from their summaries.

use serde::{Deserialize, Serialize};

use super::summary::{Figures, Summary};
use crate::base::sql::FAR;
use crate::model::api::Totals;
use crate::model::ids::split_name;

/// An endpoint as the registry lists it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Registration {
    /// The id that its owner chose, with a `#` and a number for any partition but the first.
    pub declared_id: String,
    /// From the last time that it was registered.
    pub ticket: i64,
}

/// Which endpoints are worth asking. The answer may have more, and never has fewer.
#[derive(Serialize, Deserialize)]
pub struct Narrowing {
    /// Only this tenant's.
    pub tenant_id: Option<String>,
    /// What they will be asked for.
    pub need: Need,
}

/// What the edge is looking for.
#[derive(Clone, Serialize, Deserialize)]
pub enum Need {
    /// Every endpoint, and every deleted one that may still have records.
    All,
    /// The endpoints that exist.
    Existing(EndpointFilter),
    /// Those, deleted or not, that may have such records.
    Holding(RecordFilter),
}

/// Which of the endpoints that exist to show. The default lets all through.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct EndpointFilter {
    /// Part of the declared id or of the source's name, in lower case.
    pub name: String,
    /// Only those that have a problem.
    pub is_in_trouble: bool,
}

/// Records of some kind, from some period.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct RecordFilter {
    /// Their kind.
    pub records: Records,
    /// The earliest date that is wanted.
    pub since: i64,
    /// The latest.
    pub until: i64,
    /// Has the registry choose a later `since`, so that few endpoints need be asked.
    pub recent: Option<Recent>,
}

impl RecordFilter {
    /// All such records, of whatever date.
    pub fn all(records: Records) -> Self {
        Self { records, since: 0, until: FAR, recent: None }
    }
}

/// Only back to the newest record of the `count`th endpoint that has been quiet since `before`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Recent {
    /// Endpoints that may have a record from this date on are all wanted.
    pub before: i64,
    /// How many of the others are.
    pub count: usize,
}

/// The kinds of record that the registry can tell an endpoint has none of.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Records {
    /// Waiters and groups.
    Waiters,
    /// Those of them that are waiting.
    LiveWaiters,
    /// Deliveries.
    Deliveries,
    /// Callbacks.
    Callbacks,
    /// Those of them that no target has accepted.
    UnacceptedCallbacks,
    /// Any of these.
    Any,
}

/// The answer to a `List` that has a [`Narrowing`].
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Selected {
    /// From 0.1.0, which narrows nothing.
    Plain(Vec<Registration>),
    /// From later releases.
    Narrowed(Narrowed),
}

/// Some of the endpoints that a [`Narrowing`] lets through.
#[derive(Default, Serialize, Deserialize)]
pub struct Narrowed {
    /// In order of id.
    pub endpoints: Vec<Registration>,
    /// The `since` that the registry chose, if it was asked to and left out an endpoint by it.
    pub since: Option<i64>,
    /// How many of the tenant's endpoints exist, if those were asked for and the registry knows.
    pub existing: Option<i64>,
    /// Some endpoints should be reporting, and have yet to be told.
    pub has_unenlisted: bool,
}

/// How to come by the figures of some endpoints.
#[derive(Serialize, Deserialize)]
pub enum Plan {
    /// They are few enough to ask. These are all of them.
    AskAll(Vec<Registration>),
    /// Enlist these, whose summaries are missing or out of date, and then ask the registry.
    Refresh(Vec<Registration>),
}

/// The figures of many endpoints.
#[derive(Default, Serialize, Deserialize)]
pub struct Survey {
    /// Their sums, for the overview and for lists.
    pub totals: Totals,
    /// The groups that are waiting.
    pub live_groups: i64,
    /// The callbacks that were called off, and are still stored.
    pub cancelled_callbacks: i64,
    /// Those that have metrics of their own, by declared id. `None`: it did not answer.
    pub named: Vec<(String, Option<Figures>)>,
    /// The rest together, if there are any.
    pub others: Option<Figures>,
}

impl Survey {
    /// Counts an endpoint that was asked.
    pub fn add(&mut self, summary: Summary) {
        self.totals.endpoints += i64::from(summary.created_at.is_some());
        self.totals.in_trouble += i64::from(summary.is_in_trouble);
        self.live_groups += summary.live_groups;
        let Some(figures) = summary.figures else { return };
        self.totals.live_waiters += figures.live_waiters;
        self.totals.pending_callbacks += figures.callbacks.pending;
        self.totals.failed_callbacks += figures.callbacks.failed;
        self.cancelled_callbacks += figures.callbacks.cancelled;
        self.named.push((split_name(&summary.declared_id).0.to_owned(), Some(figures)));
    }
}
