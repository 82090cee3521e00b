//! Splits a filter into tokens, and gives errors their column.

use std::str::FromStr;

use super::error::FilterError;

/// A place in a filter's text, always at the start of a token or at the end.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, rest: text.trim_start() }
    }

    /// The next token: a run of operator symbols, a word, or else one character. Empty at the end.
    pub fn peek(&self) -> &'a str {
        match self.rest.chars().next() {
            Some(first) if is_symbol(first) => self.run(is_symbol),
            Some(first) if is_word(first) => self.run(is_word),
            first => self.rest.get(..first.map_or(0, char::len_utf8)).unwrap_or_default(),
        }
    }

    /// The next token if it is a path. Unlike a word it can hold brackets, as form fields' names
    /// do.
    pub fn peek_path(&self) -> Option<&'a str> {
        self.rest.starts_with(is_word).then(|| self.run(|c| is_word(c) || c == '[' || c == ']'))
    }

    /// Moves past a token that was peeked.
    pub fn pass(&mut self, token: &str) {
        self.rest = self.rest.strip_prefix(token).unwrap_or_default().trim_start();
    }

    /// Takes the next token if `read` makes something of it.
    pub fn take<T>(&mut self, read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let token = self.peek();
        read(token).inspect(|_| self.pass(token))
    }

    /// Takes the next token if it spells one of the operators `T`.
    pub fn operator<T: FromStr>(&mut self) -> Option<T> {
        self.take(|token| token.parse().ok())
    }

    /// Takes the next token if it is `wanted`, and says whether it was.
    pub fn skip(&mut self, wanted: &str) -> bool {
        self.take(|token| (token == wanted).then_some(())).is_some()
    }

    /// Takes `token`, or fails saying what was `expected`.
    pub fn require(&mut self, token: &str, expected: &str) -> Result<(), FilterError> {
        if self.skip(token) { Ok(()) } else { Err(self.expected(expected)) }
    }

    /// Takes a string in single quotes. A backslash escapes a quote or a backslash; before any
    /// other character it stands for itself.
    pub fn string(&mut self) -> Result<String, FilterError> {
        let Some(mut rest) = self.rest.strip_prefix('\'').map(str::chars) else {
            return Err(self.expected("a string in single quotes"));
        };
        let mut string = String::new();
        while let Some(c) = rest.next() {
            match c {
                '\'' => {
                    self.rest = rest.as_str().trim_start();
                    return Ok(string);
                }
                '\\' if rest.as_str().starts_with(['\'', '\\']) => string.extend(rest.next()),
                _ => string.push(c),
            }
        }
        Err(self.error("this string has no closing quote"))
    }

    /// An error at this place.
    pub fn error(&self, message: impl Into<String>) -> FilterError {
        FilterError {
            column: self.text.chars().count() - self.rest.chars().count() + 1,
            message: message.into(),
        }
    }

    /// An error that says `what` should be here, and what is.
    pub fn expected(&self, what: &str) -> FilterError {
        self.error(match self.peek() {
            "" => format!("expected {what}, but the filter ends"),
            "'" => format!("expected {what}, found a string"),
            token => format!("expected {what}, found `{token:.40}`"),
        })
    }

    fn run(&self, belongs: impl Fn(char) -> bool) -> &'a str {
        self.rest.split(|c| !belongs(c)).next().unwrap_or_default()
    }
}

fn is_symbol(c: char) -> bool {
    matches!(c, '=' | '!' | '<' | '>' | '&' | '|')
}

fn is_word(c: char) -> bool {
    !(c.is_whitespace() || is_symbol(c) || matches!(c, '(' | ')' | '[' | ']' | ',' | '\'' | '"'))
}
