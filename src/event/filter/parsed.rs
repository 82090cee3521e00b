//! A filter that has been parsed: what the rest of the Worker holds and asks.

use std::borrow::Cow;
use std::fmt;

use super::error::FilterError;
use super::evaluate::Miss;
use super::parse;
use super::required::RequiredValues;
use super::syntax::{Clause, Comparison, Expression, Joiner, Literal, Test};
use crate::base::limits::FILTER_BYTES;
use crate::event::path::Path;
use crate::event::view::EventView;

/// A condition that a delivery must meet to resume a waiter. Filters that differ only in spelling
/// are equal.
#[derive(Debug, Clone)]
pub struct Filter {
    root: Expression,
    written: String,
}

impl Filter {
    /// Reads a filter, refusing one that breaks the grammar or its limits.
    pub fn parse(text: &str) -> Result<Self, FilterError> {
        Ok(Self { root: parse::filter(text)?, written: text.to_owned() })
    }

    /// `filter`, which now also passes only where `path` is missing or is `value`.
    pub fn narrowed(filter: Option<Self>, path: &Path, value: &str) -> Self {
        let equals = |literal| {
            Expression::Clause(Clause::Field(
                path.clone(),
                Test::Compare(Comparison::Equal, literal),
            ))
        };
        let either = [Literal::String(value.to_owned()), Literal::Null].map(equals);
        let parts = filter.map(|it| it.root).into_iter();
        let parts = parts.chain([Expression::joined(Joiner::Or, either.into())]);
        let root = Expression::joined(Joiner::And, parts.collect());
        Self { written: root.to_string(), root }
    }

    /// As [`Filter::check`], without the cost of saying why not.
    pub fn passes(&self, view: &EventView) -> bool {
        self.root.check(view).is_ok()
    }

    /// Tests a delivery, and names the clause to blame if it does not pass.
    pub fn check(&self, view: &EventView) -> Result<(), Miss> {
        self.root.check(view).map_err(|failure| failure.clause.miss(view))
    }

    /// Every namespaced path in the filter, in order.
    pub fn paths(&self) -> Vec<&Path> {
        self.root.paths()
    }

    /// Every value that is written in the filter, as `match` would compare it.
    pub fn values(&self) -> Vec<Cow<'_, str>> {
        self.root.values()
    }

    /// The ways that it might pass. A delivery that passes has all the values of at least one.
    pub fn required_values(&self) -> Vec<RequiredValues<'_>> {
        self.root.required_values()
    }

    /// About how much memory it takes.
    pub fn memory_bytes(&self) -> usize {
        size_of::<Self>() + 2 * self.written.len() + self.root.parts() * size_of::<Expression>()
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
