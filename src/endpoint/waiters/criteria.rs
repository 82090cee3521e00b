//! "Does this delivery match this waiter?" Ingest, lookback and repairs all ask it here.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::base::limits::MATCH_VALUE_BYTES;
use crate::event::filter::Filter;
use crate::event::{EventView, Path};

/// What a waiter wants of a delivery.
#[derive(Clone, Copy)]
pub struct Criteria<'a> {
    /// The text that each path must have.
    pub expected: &'a BTreeMap<Path, String>,
    pub filter: Option<&'a Filter>,
}

/// The text at a path, as `match` compares it. `None` if it can equal nothing.
pub fn text_at<'a>(view: &EventView<'a>, path: &Path) -> Option<Cow<'a, str>> {
    view.text(path).filter(|text| text.len() <= MATCH_VALUE_BYTES)
}

pub fn has_value(view: &EventView, path: &Path, expected: &str) -> bool {
    text_at(view, path).as_deref() == Some(expected)
}

impl<'a> Criteria<'a> {
    /// For a waiter that was found by a match key, which stands for its values.
    pub fn beyond_match_key(filter: Option<&'a Filter>) -> Self {
        static NO_VALUES: BTreeMap<Path, String> = BTreeMap::new();
        Self { expected: &NO_VALUES, filter }
    }

    pub fn has_values(self, view: &EventView) -> bool {
        self.expected.iter().all(|(path, expected)| has_value(view, path, expected))
    }

    pub fn are_met_by(self, view: &EventView) -> bool {
        self.has_values(view) && self.filter.is_none_or(|filter| filter.passes(view))
    }
}
