//! Filters: parse, print and evaluate. `docs/matching.md` has the grammar.
//!
//! Nothing fails open: evaluation cannot fail, and a clause whose value is missing or of the wrong
//! kind is false. The grammar has no negation that could turn such a clause true.

mod evaluate;
mod parse;
mod reader;
mod syntax;

use std::fmt;

use crate::base::limits::FILTER_BYTES;
use crate::event::{EventView, Path};
use syntax::Expression;

/// A parsed filter. Filters that differ only in spelling are equal.
#[derive(Debug, Clone)]
pub struct Filter {
    root: Expression,
    written: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FilterError {
    /// In characters from the start of the filter, counting from 1.
    pub column: usize,
    pub message: String,
}

/// Why a delivery did not pass a filter.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Miss {
    pub clause: String,
    /// What the clause read, for people. `None` if that is missing.
    pub actual: Option<String>,
}

impl Filter {
    pub fn parse(text: &str) -> Result<Self, FilterError> {
        Ok(Self { root: parse::filter(text)?, written: text.to_owned() })
    }

    /// As [`Filter::check`], without the cost of saying why not.
    pub fn passes(&self, facts: &EventView) -> bool {
        self.root.check(facts).is_ok()
    }

    pub fn check(&self, facts: &EventView) -> Result<(), Miss> {
        self.root.check(facts).map_err(|failure| failure.clause.miss(facts))
    }

    /// Every namespaced path in the filter, in order.
    pub fn paths(&self) -> Vec<&Path> {
        self.root.paths()
    }
}

impl PartialEq for Filter {
    fn eq(&self, other: &Self) -> bool {
        self.root == other.root
    }
}

/// The canonical spelling, which parses back to an equal filter. Where its spaces and plain numbers
/// would pass the size limit, the spelling as written stands in.
impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let canonical = self.root.to_string();
        f.write_str(if canonical.len() <= FILTER_BYTES { &canonical } else { &self.written })
    }
}

impl fmt::Display for FilterError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "column {}: {}", self.column, self.message)
    }
}

impl std::error::Error for FilterError {}

impl fmt::Display for Miss {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let clause = &self.clause;
        match self.actual.as_deref() {
            None => write!(f, "`{clause}` is false: the field is missing"),
            Some("") => write!(f, "`{clause}` is false: found an empty string"),
            Some(actual) => write!(f, "`{clause}` is false: found {actual}"),
        }
    }
}
