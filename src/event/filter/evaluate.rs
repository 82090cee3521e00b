//! Decides whether a delivery passes, and which clause to blame if it does not.

use std::cmp::Ordering;
use std::fmt;

use super::syntax::{Clause, Comparison, Expression, Joiner, Literal, Quantifier, Search, Test};
use crate::event::node::Node;
use crate::event::number::Number;
use crate::event::path::Path;
use crate::event::value::{Value, shorten};
use crate::event::view::EventView;

/// Why a delivery did not pass a filter.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Miss {
    /// The clause that was false, in its canonical spelling and cut short.
    pub clause: String,
    /// What the clause read, for people. `None` if that is missing.
    pub actual: Option<String>,
}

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

/// The clause to blame, before the cost of describing it.
pub struct Failure<'f> {
    pub clause: &'f Clause,
    /// How many `&&` parts passed before it.
    progress: usize,
}

impl Expression {
    pub fn check(&self, view: &EventView) -> Result<(), Failure<'_>> {
        match self {
            Self::Clause(clause) if clause.holds(view) => Ok(()),
            Self::Clause(clause) => Err(Failure { clause, progress: 0 }),
            Self::Joined(Joiner::And, parts) => {
                parts.iter().enumerate().try_for_each(|(passed, part)| {
                    part.check(view).map_err(|failure| Failure {
                        progress: failure.progress + passed,
                        ..failure
                    })
                })
            }
            Self::Joined(Joiner::Or, parts) => {
                let failures: Option<Vec<_>> =
                    parts.iter().map(|part| part.check(view).err()).collect();
                // The branch that got furthest is the one most likely meant for this delivery.
                let furthest = failures.into_iter().flatten().rev().max_by_key(|f| f.progress);
                furthest.map_or(Ok(()), Err)
            }
        }
    }
}

impl Clause {
    fn holds(&self, view: &EventView) -> bool {
        match self {
            Self::Field(path, test) => {
                let (value, node) = view.read(path);
                test.holds(view, &value, node.as_ref())
            }
            Self::TwoFields(left, comparison, right) => {
                let (left, right) = (view.value(left), view.value(right));
                view.count_scan(left.text().map_or(0, str::len));
                comparison.holds(&left, &right)
            }
            Self::Elements { array, quantifier, keys, test } => {
                let array = view.array(array.as_ref().unwrap_or(&Path::WHOLE_EVENT));
                let Some(array) = array else { return false };
                let any = |wanted| {
                    view.any_element(&array, keys, &|value, node| {
                        test.holds(view, value, node) == wanted
                    })
                };
                match quantifier {
                    Quantifier::Any => any(true),
                    // An empty array is no evidence that everything is done.
                    Quantifier::All => any(true) && !any(false),
                }
            }
        }
    }

    /// Describes this clause, which is false, and what it read.
    pub fn miss(&self, view: &EventView) -> Miss {
        let actual = match self {
            Self::Field(path, _) | Self::Elements { array: Some(path), .. } => view.describe(path),
            Self::Elements { array: None, .. } => Value::from(view.event()).describe(),
            Self::TwoFields(left, _, right) => {
                let shown = |path| view.describe(path).unwrap_or_else(|| "nothing".to_owned());
                Some(format!("{} against {}", shown(left), shown(right)))
            }
        };
        Miss { clause: shorten(&self.to_string()), actual }
    }
}

impl Test {
    fn holds<'a>(&self, view: &EventView<'a>, value: &Value, node: Option<&Node<'a>>) -> bool {
        view.count_steps(self.operands());
        match self {
            Self::Compare(comparison, literal) => comparison.holds_for_literal(value, literal),
            Self::In(list) => list.iter().any(|l| Comparison::Equal.holds_for_literal(value, l)),
            Self::NotIn(list) => {
                list.iter().all(|l| Comparison::NotEqual.holds_for_literal(value, l))
            }
            Self::Search(search, part) => {
                matches!(value, Value::String(text) if search.finds(text, part))
            }
            Self::Contains(literal) => contains(view, value, node, literal),
        }
    }
}

fn contains<'a>(
    view: &EventView<'a>,
    value: &Value,
    node: Option<&Node<'a>>,
    wanted: &Literal,
) -> bool {
    let equals = |value: &Value| Comparison::Equal.holds_for_literal(value, wanted);
    if let Some(list) = node.filter(|node| node.is_list()) {
        return view.any_element(list, "", &|element, _| {
            view.count_steps(1);
            equals(element)
        });
    }
    let Value::String(text) = value else { return false };
    view.count_scan(text.len());
    match wanted {
        Literal::String(part) => text.contains(part),
        // A form's field or an XML element is a list only when it comes twice.
        _ => equals(value),
    }
}

impl Search {
    fn finds(self, text: &str, part: &str) -> bool {
        match self {
            Self::StartsWith => text.starts_with(part),
            Self::EndsWith => text.ends_with(part),
        }
    }
}

impl Comparison {
    fn holds_for_literal(self, value: &Value, literal: &Literal) -> bool {
        // The literal `null` asks about presence, so any value can answer.
        let Some(operand) = literal.value() else {
            let is_absent = matches!(value, Value::Missing | Value::Null);
            return self == if is_absent { Self::Equal } else { Self::NotEqual };
        };
        self.holds(value, &operand)
    }

    fn holds(self, left: &Value, right: &Value) -> bool {
        match self {
            Self::Equal => equality(left, right) == Some(true),
            Self::NotEqual => equality(left, right) == Some(false),
            Self::Less => order(left, right).is_some_and(Ordering::is_lt),
            Self::AtMost => order(left, right).is_some_and(Ordering::is_le),
            Self::Greater => order(left, right).is_some_and(Ordering::is_gt),
            Self::AtLeast => order(left, right).is_some_and(Ordering::is_ge),
        }
    }
}

/// `None` where the two cannot be compared, so that neither `==` nor `!=` holds.
fn equality(left: &Value, right: &Value) -> Option<bool> {
    match (left, right) {
        (Value::Null, other) | (other, Value::Null) => other.text().map(|_| false),
        (Value::Number(_), Value::String(_)) | (Value::String(_), Value::Number(_)) => {
            Some(order(left, right) == Some(Ordering::Equal))
        }
        _ => Some(left.text()? == right.text()?),
    }
}

fn order(left: &Value, right: &Value) -> Option<Ordering> {
    Some(as_number(left)?.cmp(&as_number(right)?))
}

/// Strings count too, because headers, form fields and metadata hold nothing else.
fn as_number<'v>(value: &'v Value) -> Option<Number<'v>> {
    match value {
        Value::Number(number) => Some(number.borrowed()),
        Value::String(text) => Number::parse(text).ok(),
        _ => None,
    }
}
