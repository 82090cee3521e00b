//! A merged list is made in *passes*. A pass covers the time back to some date, and asks every
//! endpoint that may have a record from then on. The registry picks the date so that those are few.
//! When a pass has been used up another follows, which reaches further.
//!
//! A pass that has too many endpoints for one request gives empty pages until it has asked them
//! all. The cursor remembers those that had the nearest items, and later pages ask only them.

use serde::{Deserialize, Serialize};

use crate::base::limits::REMEMBERED_ENDPOINTS;
use crate::model::messages::endpoint::{Listed, Position};

/// The way in which a request moves through the list.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    NewestFirst,
    OldestFirst,
}

impl Order {
    pub fn compare(self, one: &Position, other: &Position) -> std::cmp::Ordering {
        if self == Self::NewestFirst { other.cmp(one) } else { one.cmp(other) }
    }

    /// A cursor leaves out its own place. This is the one from which `place` is the next.
    pub fn just_before(self, place: Position) -> Position {
        let step = if self == Self::NewestFirst { 1 } else { -1 };
        Position { seq: place.seq.saturating_add(step), ..place }
    }

    pub fn reversed(self) -> Self {
        if self == Self::NewestFirst { Self::OldestFirst } else { Self::NewestFirst }
    }
}

/// How far a pass has got.
#[derive(Serialize, Deserialize)]
pub struct Pass {
    pub order: Order,
    /// How many endpoints that have gone quiet it reaches back to.
    pub width: usize,
    /// It covers the records from this date on. `None` until it has begun.
    pub since: Option<i64>,
    /// The name at which the endpoints that it has yet to ask begin.
    pub unasked: Option<String>,
    /// Of those that it has asked, only these have anything left before `limit`. Each is in hex.
    pub holders: Vec<String>,
    /// The nearest item of the endpoints that there was no room to remember.
    pub limit: Option<Position>,
}

impl Pass {
    pub fn new(order: Order, width: usize) -> Self {
        let unasked = Some(String::new());
        Self { order, width, since: None, unasked, holders: Vec::new(), limit: None }
    }

    /// The first place that it says nothing of, unless it covers the rest of the list.
    pub fn end(&self, list_start: i64) -> Option<Position> {
        let since = self.since.filter(|it| self.order == Order::NewestFirst && *it > list_start);
        let too_old = since.map(|since| Position::last_of(since - 1));
        self.limit.or(too_old)
    }

    /// Remembers the endpoints that these entries, which are in order, came from.
    pub fn remember(&mut self, entries: impl Iterator<Item = Listed>) {
        self.holders.clear();
        for Listed { position, .. } in entries {
            let holder = position.object.to_string();
            if self.holders.contains(&holder) {
                continue;
            }
            if self.holders.len() == REMEMBERED_ENDPOINTS {
                self.limit = Some(position);
                return;
            }
            self.holders.push(holder);
        }
    }
}
