//! Asking for one page of a list that can span endpoints.

use serde::{Deserialize, Serialize};

use crate::base::codec::RawJson;
use crate::model::ids::ObjectName;
use crate::model::status::CallbackStatus;

/// Which callbacks to list or change. Empty lists let everything through.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CallbackFilter {
    /// Any of these.
    pub statuses: Vec<String>,
    /// To any of these origins or orchestrators.
    pub destinations: Vec<String>,
}

impl CallbackFilter {
    /// The statuses of the callbacks that can be redelivered or cancelled.
    pub const UNSENT: [CallbackStatus; 2] = [CallbackStatus::Pending, CallbackStatus::Failed];

    /// The same, with [`Self::UNSENT`] if it names no status.
    pub fn or_unsent(&self) -> Self {
        let mut filter = self.clone();
        if filter.statuses.is_empty() {
            filter.statuses = Self::UNSENT.map(|status| status.as_str().to_owned()).into();
        }
        filter
    }
}

/// A place in the one order that all lists share, whichever endpoints they span.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    /// Compared first.
    pub created_at: i64,
    /// Orders items of different endpoints that have one date.
    pub object: ObjectName,
    /// Orders one endpoint's items that have one date.
    pub seq: i64,
}

impl Position {
    /// The place that comes after every item of this date.
    pub fn last_of(created_at: i64) -> Self {
        Self { created_at, object: ObjectName::LAST, seq: 0 }
    }
}

/// Where a page begins, and which way it runs.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Start {
    /// The first page.
    Newest,
    /// The page after this item.
    OlderThan(Position),
    /// The page before this item.
    NewerThan(Position),
}

/// The `count` items that are nearest to `start`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Window {
    /// The page's near end.
    pub start: Start,
    /// The most items to answer.
    pub count: usize,
    /// The edge knows what a [`Listed`] with no item means. That of 0.1.0 does not.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_stop_short: bool,
    /// The edge has no use for items from before this date, for now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<i64>,
    /// Other endpoints have given `count` items up to this place, so none past it can be shown yet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filled_by: Option<Position>,
}

impl Window {
    /// Whether an item at this place would be left for a later page.
    pub fn is_filled_before(&self, place: Position) -> bool {
        let is_oldest_first = matches!(self.start, Start::NewerThan(_));
        self.filled_by.is_some_and(|last| if is_oldest_first { place > last } else { place < last })
    }
}

/// An item of a list, which the edge can merge with others without reading it.
#[derive(Serialize, Deserialize)]
pub struct Listed {
    /// Its place in the order.
    pub position: Position,
    /// As the API shows it. `None`: the search stopped before this place, and may find more there.
    pub item: Option<RawJson>,
}
