//! Recursive descent, with a function for each rule of the grammar.

use super::error::FilterError;
use super::reader::Reader;
use super::syntax::{Clause, Comparison, Expression, Joiner, Literal, Quantifier, Search, Test};
use crate::base::limits::{FILTER_BYTES, FILTER_CLAUSES, FILTER_DEPTH, NUMBER_DIGITS};
use crate::event::number::{Number, NumberError};
use crate::event::path::Path;

type Parsed<T> = Result<T, FilterError>;

const OPERATORS: &str = "an operator (==, !=, <, <=, >, >=, in, not in, startsWith, endsWith or \
                         contains)";
const VALUES: &str = "a value (a string in single quotes, a number, true, false or null)";

/// The expression that the whole of `text` spells.
pub fn filter(text: &str) -> Parsed<Expression> {
    if text.len() > FILTER_BYTES {
        let fitting = text.char_indices().take_while(|(at, c)| at + c.len_utf8() <= FILTER_BYTES);
        let message = format!("a filter takes at most {FILTER_BYTES} bytes");
        return Err(FilterError { column: fitting.count() + 1, message });
    }
    let mut parser = Parser { reader: Reader::new(text), clauses: 0, depth: 0 };
    let root = parser.alternatives()?;
    parser.reader.require("", "`&&`, `||` or the end of the filter")?;
    Ok(root)
}

struct Parser<'a> {
    reader: Reader<'a>,
    clauses: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn alternatives(&mut self) -> Parsed<Expression> {
        self.joined(Joiner::Or, |parser| parser.joined(Joiner::And, Self::term))
    }

    fn joined(
        &mut self,
        joiner: Joiner,
        part: fn(&mut Self) -> Parsed<Expression>,
    ) -> Parsed<Expression> {
        let mut parts = vec![part(self)?];
        while self
            .reader
            .take(|token| token.parse::<Joiner>().ok().filter(|j| *j == joiner))
            .is_some()
        {
            parts.push(part(self)?);
        }
        Ok(Expression::joined(joiner, parts))
    }

    fn term(&mut self) -> Parsed<Expression> {
        let start = self.reader;
        if !self.reader.skip("(") {
            return self.clause().map(Expression::Clause);
        }
        if self.depth == FILTER_DEPTH {
            return Err(start.error(format!("parentheses nest at most {FILTER_DEPTH} deep")));
        }
        self.depth += 1;
        let group = self.alternatives()?;
        self.depth -= 1;
        self.reader.require(")", "`&&`, `||` or `)`")?;
        Ok(group)
    }

    fn clause(&mut self) -> Parsed<Clause> {
        let start = self.reader;
        self.clauses += 1;
        if self.clauses > FILTER_CLAUSES {
            return Err(start.error(format!("a filter takes at most {FILTER_CLAUSES} clauses")));
        }
        let subject = self.path_text()?;
        if let Some(quantifier) = self.reader.operator::<Quantifier>() {
            return self.elements(array_path(subject, start)?, quantifier);
        }
        // With any other test it is likelier to be a slip for a field, and would never match.
        let is_text = subject == "event" && self.reader.peek() == "contains";
        let left = if is_text { Path::WHOLE_EVENT } else { path(subject, start)? };
        match self.other_field()? {
            Some((comparison, right)) => Ok(Clause::TwoFields(left, comparison, right)),
            None => Ok(Clause::Field(left, self.test()?)),
        }
    }

    /// Takes a comparison and a path, if both come next.
    fn other_field(&mut self) -> Parsed<Option<(Comparison, Path)>> {
        let mut ahead = self.reader;
        let comparison = ahead.operator::<Comparison>();
        let has_namespace = |text: &&str| {
            ["event.", "header.", "query.", "webhook."]
                .iter()
                .any(|namespace| text.starts_with(namespace))
        };
        let Some((comparison, text)) = comparison.zip(ahead.peek_path().filter(has_namespace))
        else {
            return Ok(None);
        };
        let right = path(text, ahead)?;
        ahead.pass(text);
        self.reader = ahead;
        Ok(Some((comparison, right)))
    }

    fn elements(&mut self, array: Option<Path>, quantifier: Quantifier) -> Parsed<Clause> {
        self.reader.require("(", "`(`")?;
        let start = self.reader;
        let keys =
            Path::check_keys(self.path_text()?).map_err(|why| start.error(why.to_string()))?;
        let test = self.test()?;
        self.reader.require(")", "`)`, as `any` and `all` take one clause")?;
        Ok(Clause::Elements { array, quantifier, keys: keys.to_owned(), test })
    }

    fn path_text(&mut self) -> Parsed<&'a str> {
        let text = self.reader.peek_path().ok_or_else(|| self.reader.expected("a path"))?;
        self.reader.pass(text);
        Ok(text)
    }

    fn test(&mut self) -> Parsed<Test> {
        if let Some(comparison) = self.reader.operator::<Comparison>() {
            let operand = match comparison {
                Comparison::Equal | Comparison::NotEqual => self.literal()?,
                _ => self.number("a number")?,
            };
            Ok(Test::Compare(comparison, operand))
        } else if let Some(search) = self.reader.operator::<Search>() {
            Ok(Test::Search(search, self.reader.string()?))
        } else if self.reader.skip("contains") {
            Ok(Test::Contains(match self.reader.peek() {
                "'" => Literal::String(self.reader.string()?),
                _ => self.number("a string in single quotes, or a number")?,
            }))
        } else if self.reader.skip("in") {
            Ok(Test::In(self.list()?))
        } else if self.reader.skip("not") {
            self.reader.require("in", "`in`")?;
            Ok(Test::NotIn(self.list()?))
        } else {
            Err(self.reader.expected(OPERATORS))
        }
    }

    /// Never empty: `not in []` would pass every delivery.
    fn list(&mut self) -> Parsed<Vec<Literal>> {
        self.reader.require("[", "a list such as ['a', 'b']")?;
        let mut literals = vec![self.literal()?];
        while self.reader.skip(",") {
            literals.push(self.literal()?);
        }
        self.reader.require("]", "`,` or `]`")?;
        Ok(literals)
    }

    fn literal(&mut self) -> Parsed<Literal> {
        if self.reader.peek() == "'" {
            return self.reader.string().map(Literal::String);
        }
        let keyword = self.reader.take(|token| match token {
            "null" => Some(Literal::Null),
            _ => token.parse().ok().map(Literal::Bool),
        });
        keyword.map_or_else(|| self.number(VALUES), Ok)
    }

    fn number(&mut self, expected: &str) -> Parsed<Literal> {
        let token = self.reader.peek();
        let number = Number::parse(token).map_err(|why| match why {
            NumberError::Syntax => self.reader.expected(expected),
            NumberError::TooLong => {
                self.reader.error(format!("a number takes at most {NUMBER_DIGITS} plain digits"))
            }
        })?;
        self.reader.pass(token);
        Ok(Literal::Number(number.into_owned()))
    }
}

fn path(text: &str, start: Reader) -> Parsed<Path> {
    Path::parse(text).map_err(|why| start.error(why.to_string()))
}

fn array_path(text: &str, start: Reader) -> Parsed<Option<Path>> {
    if text == "event" {
        return Ok(None);
    }
    let array = path(text, start)?;
    match array.event_keys().or(array.query_keys()) {
        Some(_) => Ok(Some(array)),
        None => Err(start.error("`any` and `all` need an array, and only the event holds arrays")),
    }
}
