//! What dry runs of a rematch have found so far. It is kept in memory alone: a dry run that finds
//! its own gone works it out again.

use std::collections::BTreeMap;

use crate::model::messages::endpoint::Offer;

/// One dry run that needs more slices.
#[derive(Default)]
pub struct Preview {
    /// What its next slice finds it by.
    pub name: String,
    /// The deliveries before this have been taken into account.
    pub next: Offer,
    pub by_waiter: BTreeMap<i64, WouldTake>,
}

/// What one waiter would have made of them.
#[derive(Clone, Copy, Default)]
pub struct WouldTake {
    /// For a stream, how many events it would have gained.
    pub events: i64,
    pub has_ended: bool,
}
