//! The shape of a filter, and its canonical spelling.

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};

use strum::EnumString;

use crate::event::number::Number;
use crate::event::path::Path;
use crate::event::value::Value;

/// A filter, or a part of one in parentheses.
#[derive(Debug, Clone, PartialEq)]
pub enum Expression {
    Clause(Clause),
    /// Two or more parts, none of which has the same joiner.
    Joined(Joiner, Vec<Expression>),
}

/// The smallest part of a filter that is true or false.
#[derive(Debug, Clone, PartialEq)]
pub enum Clause {
    Field(Path, Test),
    TwoFields(Path, Comparison, Path),
    /// With no `array`, the event itself is the array.
    Elements {
        array: Option<Path>,
        quantifier: Quantifier,
        keys: String,
        test: Test,
    },
}

/// An operator with an operand that fits it.
#[derive(Debug, Clone, PartialEq)]
pub enum Test {
    Compare(Comparison, Literal),
    In(Vec<Literal>),
    NotIn(Vec<Literal>),
    Search(Search, String),
    /// A string or a number.
    Contains(Literal),
}

/// A value written in the filter.
#[derive(Debug, Clone, PartialEq)]
pub enum Literal {
    Null,
    Bool(bool),
    Number(Number<'static>),
    String(String),
}

/// What stands between the parts of an expression.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, EnumString)]
pub enum Joiner {
    #[strum(serialize = "&&")]
    And,
    #[strum(serialize = "||")]
    Or,
}

/// How many of an array's elements must pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, EnumString)]
#[strum(serialize_all = "camelCase")]
pub enum Quantifier {
    Any,
    All,
}

/// At which end of a string a part is looked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, EnumString)]
#[strum(serialize_all = "camelCase")]
pub enum Search {
    StartsWith,
    EndsWith,
}

/// How two values must relate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, EnumString)]
pub enum Comparison {
    #[strum(serialize = "==")]
    Equal,
    #[strum(serialize = "!=")]
    NotEqual,
    #[strum(serialize = "<")]
    Less,
    #[strum(serialize = "<=")]
    AtMost,
    #[strum(serialize = ">")]
    Greater,
    #[strum(serialize = ">=")]
    AtLeast,
}

impl Expression {
    /// Joins parts, dropping the parentheses that change nothing.
    pub fn joined(joiner: Joiner, parts: Vec<Self>) -> Self {
        let flattened = parts.into_iter().flat_map(|part| match part {
            Self::Joined(inner, parts) if inner == joiner => parts,
            part => vec![part],
        });
        match <[Self; 1]>::try_from(flattened.collect::<Vec<_>>()) {
            Ok([only]) => only,
            Err(parts) => Self::Joined(joiner, parts),
        }
    }

    /// How many clauses and literals it has.
    pub fn parts(&self) -> usize {
        match self {
            Self::Clause(Clause::Field(_, test) | Clause::Elements { test, .. }) => {
                1 + test.operands()
            }
            Self::Clause(Clause::TwoFields(..)) => 1,
            Self::Joined(_, parts) => parts.iter().map(Self::parts).sum(),
        }
    }

    pub fn paths(&self) -> Vec<&Path> {
        match self {
            Self::Clause(Clause::Field(path, _)) => vec![path],
            Self::Clause(Clause::TwoFields(left, _, right)) => vec![left, right],
            Self::Clause(Clause::Elements { array, .. }) => array.iter().collect(),
            Self::Joined(_, parts) => parts.iter().flat_map(Self::paths).collect(),
        }
    }

    pub fn values(&self) -> Vec<Cow<'_, str>> {
        let literals = match self {
            Self::Clause(Clause::Field(_, test) | Clause::Elements { test, .. }) => match test {
                Test::Compare(_, literal) | Test::Contains(literal) => {
                    std::slice::from_ref(literal)
                }
                Test::In(literals) | Test::NotIn(literals) => literals,
                Test::Search(_, text) => return vec![text.into()],
            },
            Self::Clause(Clause::TwoFields(..)) => &[],
            Self::Joined(_, parts) => return parts.iter().flat_map(Self::values).collect(),
        };
        literals.iter().filter_map(|literal| literal.value()?.into_text()).collect()
    }
}

impl Test {
    /// How many values it compares with.
    pub fn operands(&self) -> usize {
        match self {
            Self::In(literals) | Self::NotIn(literals) => literals.len(),
            Self::Compare(..) | Self::Search(..) | Self::Contains(_) => 1,
        }
    }
}

impl Literal {
    /// `None` for `null`, which asks whether a value is there.
    pub fn value(&self) -> Option<Value<'_>> {
        match self {
            Self::Null => None,
            Self::Bool(value) => Some(Value::Bool(*value)),
            Self::Number(number) => Some(Value::Number(number.borrowed())),
            Self::String(text) => Some(Value::String(Cow::Borrowed(text))),
        }
    }
}

impl Display for Expression {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (joiner, parts) = match self {
            Self::Clause(clause) => return clause.fmt(f),
            Self::Joined(joiner, parts) => (joiner, parts),
        };
        for (position, part) in parts.iter().enumerate() {
            if position > 0 {
                write!(f, " {joiner} ")?;
            }
            match part {
                Self::Joined(Joiner::Or, _) => write!(f, "({part})")?,
                _ => part.fmt(f)?,
            }
        }
        Ok(())
    }
}

impl Display for Clause {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Field(path, test) => write!(f, "{path} {test}"),
            Self::TwoFields(left, comparison, right) => write!(f, "{left} {comparison} {right}"),
            Self::Elements { array, quantifier, keys, test } => {
                let array = array.as_ref().map_or_else(|| "event".to_owned(), Path::to_string);
                write!(f, "{array} {quantifier} ({keys} {test})")
            }
        }
    }
}

impl Display for Test {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Compare(comparison, literal) => write!(f, "{comparison} {literal}"),
            Self::In(literals) => write!(f, "in {}", list(literals)),
            Self::NotIn(literals) => write!(f, "not in {}", list(literals)),
            Self::Search(search, text) => write!(f, "{search} {}", quoted(text)),
            Self::Contains(literal) => write!(f, "contains {literal}"),
        }
    }
}

impl Display for Literal {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => value.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::String(text) => f.write_str(&quoted(text)),
        }
    }
}

fn list(literals: &[Literal]) -> String {
    format!("[{}]", literals.iter().map(Literal::to_string).collect::<Vec<_>>().join(", "))
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'"))
}
