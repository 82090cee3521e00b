//! The values that a delivery must have to pass a filter. They let many filters be indexed, so that
//! a delivery is tested only against those that it might pass.

use std::borrow::Cow;

use super::syntax::{Clause, Comparison, Expression, Joiner, Literal, Test};
use crate::event::path::Path;
use crate::event::value::Value;

/// Each way is an index entry, and `&&` multiplies them. A part that would pass this is left out.
const MOST_WAYS: usize = 256;

/// One way that a filter might pass: each path with the
/// [`equality_key`](crate::event::EventView::equality_key) that it must have.
pub type RequiredValues<'f> = Vec<(&'f Path, Cow<'f, str>)>;

fn nothing<'f>() -> Vec<RequiredValues<'f>> {
    vec![Vec::new()]
}

impl Expression {
    /// A delivery that passes has all the values of at least one of these.
    pub fn required_values(&self) -> Vec<RequiredValues<'_>> {
        let ways = match self {
            Self::Clause(Clause::Field(path, Test::Compare(Comparison::Equal, literal))) => {
                any_of(path, std::slice::from_ref(literal))
            }
            Self::Clause(Clause::Field(path, Test::In(literals))) => any_of(path, literals),
            Self::Clause(_) => nothing(),
            Self::Joined(Joiner::And, parts) => {
                parts.iter().map(Self::required_values).fold(nothing(), both)
            }
            Self::Joined(Joiner::Or, parts) => {
                parts.iter().flat_map(Self::required_values).collect()
            }
        };
        if ways.len() > MOST_WAYS || ways.iter().any(Vec::is_empty) { nothing() } else { ways }
    }
}

/// `null` asks whether a value is there, which no key can say.
fn any_of<'f>(path: &'f Path, literals: &'f [Literal]) -> Vec<RequiredValues<'f>> {
    let key = |literal: &'f Literal| literal.value().and_then(Value::into_equality_key);
    literals.iter().map(|it| key(it).map(|key| (path, key)).into_iter().collect()).collect()
}

fn both<'f>(
    left: Vec<RequiredValues<'f>>,
    right: Vec<RequiredValues<'f>>,
) -> Vec<RequiredValues<'f>> {
    if left.len() * right.len() > MOST_WAYS {
        return left;
    }
    left.iter().flat_map(|one| right.iter().map(move |other| [&one[..], other].concat())).collect()
}
