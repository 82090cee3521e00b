//! What an operator does about runs that missed their events, and how far long work has come.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::base::codec::RawJson;
use crate::event::Path;
use crate::model::ids::RowRef;

/// What one slice of long work came to.
#[derive(Serialize, Deserialize)]
pub struct Sliced<T, Place> {
    /// What it did, or found.
    #[serde(flatten)]
    pub done: T,
    /// Where the next slice starts, if any work is left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rest: Option<Place>,
}

/// What a waiter is resumed with by hand.
#[derive(Clone, Serialize, Deserialize)]
pub enum Resolution {
    /// A delivery that its endpoint has stored.
    Delivery(RowRef),
    /// An event that the operator wrote.
    Event(RawJson),
}

/// Which live waiters to offer the stored deliveries again, and at which paths.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rematch {
    /// By old path, the new one. If there are any, only waiters with an old path are meant.
    pub rename: BTreeMap<Path, Path>,
    /// Only waiters with this tag are meant.
    pub tag: Option<String>,
    /// Reaches deliveries that came before a waiter.
    pub since: Option<Since>,
    /// Only count what it would do.
    pub is_dry_run: bool,
}

/// How far back from a waiter's creation a rematch looks.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Since {
    /// By this many milliseconds.
    Before(i64),
    /// To this time.
    At(i64),
}

/// How far a rematch has come.
#[derive(Clone, Serialize, Deserialize)]
pub struct RematchPlace {
    /// When its first slice ran.
    pub began_at: i64,
    /// A hash of that and the request, for which alone this place is right.
    pub name: String,
    /// The waiters that it has not finished with.
    pub waiters: Range<i64>,
    /// What is next to be offered to them.
    pub offer: Offer,
}

/// A place among the deliveries, and among the waiters that one of them is offered to.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Offer {
    /// The delivery's row.
    pub delivery: i64,
    /// The waiters of shapes with lower ids have had it.
    pub shape: i64,
    /// So have this shape's, up to this row.
    pub after_waiter: i64,
}

/// How far explain has come in its search of the deliveries.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ExplainPlace {
    /// The row of the waiter that it is about.
    pub waiter: i64,
    /// The rows that are left of those which came since the waiter was created.
    pub since: Range<i64>,
    /// The same, of those which came before.
    pub before: Range<i64>,
    /// How many have been looked at.
    pub searched: usize,
    /// How many could not be.
    pub missing: i64,
    /// The rows of the nearest that it has found.
    pub nearest: Vec<i64>,
}
