//! Searching for records by what they hold, and erasing them by it.

use std::ops::{AddAssign, Range};

use serde::{Deserialize, Serialize};

use crate::model::ids::RowRef;

/// What a search is for: a text, or the record that an id or a URL names.
#[derive(Clone, Serialize, Deserialize)]
pub enum Sought {
    /// Any part of a value, in any case.
    Text(String),
    /// This waiter.
    Waiter(RowRef),
    /// The waiter that has this as its own URL, or as its approval's link.
    Url(RowRef),
    /// This delivery.
    Delivery(RowRef),
    /// This callback's waiters or, if it is a subscriber's, its delivery.
    Callback(RowRef),
}

/// Which records an erasure takes.
#[derive(Clone, Serialize, Deserialize)]
pub enum Selector {
    /// Those that have this whole value, as `match` compares it.
    Value(String),
    /// Deliveries that pass this filter, and waiters whose `match` does.
    Filter(String),
}

/// One slice of an erasure.
#[derive(Clone, Serialize, Deserialize)]
pub struct ErasureSlice {
    /// What the records have in common.
    pub selector: Selector,
    /// Counts them, and erases none.
    pub is_dry_run: bool,
    /// The records that earlier slices have left, numbered as the object pleases.
    pub left: Range<i64>,
}

/// What some slices of an erasure came to.
#[derive(Default, Serialize, Deserialize)]
pub struct ErasureCounts {
    /// Records that went.
    pub erased: usize,
    /// Records that had to stay.
    pub still_needed: usize,
    /// Records that have the value, but not as a whole one.
    pub near_matches: usize,
}

impl AddAssign for ErasureCounts {
    fn add_assign(&mut self, other: Self) {
        self.erased += other.erased;
        self.still_needed += other.still_needed;
        self.near_matches += other.near_matches;
    }
}
