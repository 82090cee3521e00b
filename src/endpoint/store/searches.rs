//! The lookbacks that need more than one turn. They are kept in memory alone: a create asks again
//! until it is answered, and so starts its search afresh if this is lost.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use crate::event::Path;
use crate::model::messages::endpoint::{Pick, StreamEnd};

/// One create's search, and how far it has come.
pub struct Search {
    /// What a repeat of the create finds it by.
    pub name: Vec<u8>,
    pub expected: BTreeMap<Path, String>,
    pub filter: Option<String>,
    pub pick: Pick,
    pub stream: Option<StreamEnd>,
    /// For a stream, the matches so far that do not end it, oldest first, and the size of them all.
    pub earlier: Vec<i64>,
    pub earlier_bytes: usize,
    /// When its create first came. The window does not slide while it is searched.
    pub began_at: i64,
    /// When its create last came.
    pub asked_at: i64,
    /// No delivery in its window arrived before this.
    pub since: i64,
    /// The deliveries that it has not ruled out, oldest first. Its result stays among them.
    pub left: VecDeque<Range<i64>>,
    /// It has yet to take the deliveries after this one into `left`.
    pub last_delivery: i64,
    /// It has its answer, as of `last_delivery`.
    pub has_answer: bool,
    /// Up to this time, a match may have been dropped for room without a trace.
    pub unknown_through: Option<i64>,
}

impl Search {
    /// Whether there is work left, on an endpoint whose newest delivery is this one.
    pub fn is_behind(&self, last_delivery: i64) -> bool {
        !self.has_answer || self.last_delivery < last_delivery
    }
}
