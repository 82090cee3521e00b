//! Ruling a record out by its raw text, without reading it as JSON.

use std::cell::{Cell, RefCell};

use memchr::memchr;
use memchr::memmem::Finder;
use percent_encoding::percent_decode;

use super::fold::Folded;
use super::term::Term;
use crate::event::filter::Filter;
use crate::event::number::Number;

/// About how much text is folded, and how much is searched, in the time of a comparison.
const FOLDED_IN_A_STEP: usize = 32;
const SEARCHED_IN_A_STEP: usize = 128;
const DECODED_IN_A_STEP: usize = 4;

/// Passes all JSON in which some terms can be sighted, and little else.
pub struct Sieve {
    /// Text passes if it has all the needles of any of these.
    ways: Vec<Vec<Needle>>,
    /// Some needle has a character that a URL would write with a `%`.
    may_be_percent_encoded: bool,
    folded: RefCell<Folded>,
    steps: Cell<usize>,
}

/// What folded text must have if a term is in it.
struct Needle {
    finder: Finder<'static>,
    is_number: bool,
}

impl Sieve {
    /// For text that has every one of the terms.
    pub fn all(terms: &[Term]) -> Self {
        Self::ways(vec![terms.to_vec()])
    }

    /// For text that has at least one of them.
    pub fn any(terms: &[Term]) -> Self {
        Self::ways(terms.iter().map(|term| vec![term.clone()]).collect())
    }

    /// For text that has every term of at least one of the `ways`.
    pub fn ways(ways: Vec<Vec<Term>>) -> Self {
        let ways: Vec<Vec<_>> =
            ways.iter().map(|terms| terms.iter().map(Needle::of).collect()).collect();
        let mut bytes = ways.iter().flatten().flat_map(|needle| needle.finder.needle());
        let may_be_percent_encoded =
            bytes.any(|byte| !byte.is_ascii_alphanumeric() && !b"-_.".contains(byte));
        Self { ways, may_be_percent_encoded, folded: RefCell::default(), steps: Cell::new(0) }
    }

    /// For the event, query and headers of a delivery that passes the filter.
    pub fn of_filter(filter: &Filter) -> Self {
        let ways = filter.required_values().into_iter().map(|values| {
            let in_text = values.into_iter().filter(|(path, _)| !path.is_of_webhook());
            in_text.map(|(_, value)| Term::new(&value)).collect()
        });
        Self::ways(ways.collect())
    }

    /// Whether the terms may be in these pieces of JSON, taken together.
    pub fn passes(&self, pieces: &[&str]) -> bool {
        if self.ways.iter().any(Vec::is_empty) {
            return true;
        }
        let mut folded = self.folded.borrow_mut();
        let text = folded.json(pieces);
        let mut steps = text.len() / FOLDED_IN_A_STEP;
        let decoded = self.decoded_again(text);
        steps += decoded.len() / DECODED_IN_A_STEP;
        let mut has_exponent = None;
        let mut has = |needle: &Needle| {
            steps += 1 + (text.len() + decoded.len()) / SEARCHED_IN_A_STEP;
            [text, &decoded].iter().any(|text| needle.finder.find(text).is_some())
                || needle.is_number && *has_exponent.get_or_insert_with(|| any_exponent(text))
        };
        let passes = self.ways.iter().any(|needles| needles.iter().all(&mut has))
            // The escapes of a string that is deeper still may spell anything.
            || memchr(b'\\', &decoded).is_some()
            || [text, &decoded].into_iter().any(has_intricate_xml);
        steps += std::mem::take(&mut folded.slow_chars);
        self.steps.update(|so_far| so_far.saturating_add(steps));
        passes
    }

    /// The work that has been done since the last call, counted in comparisons.
    pub fn take_steps(&self) -> usize {
        self.steps.take()
    }

    /// What folded text comes to if its strings hold JSON or URLs. For most text, nothing.
    fn decoded_again(&self, text: &[u8]) -> Vec<u8> {
        let mut decoded = Vec::new();
        if memchr(b'\\', text).is_some() {
            decoded.extend(Folded::default().json(&[&String::from_utf8_lossy(text)]));
        }
        if self.may_be_percent_encoded && memchr(b'%', text).is_some() {
            let both = [text, &decoded].concat();
            decoded.extend(Folded::default().text(&percent_decode(&both).decode_utf8_lossy()));
        }
        decoded
    }
}

impl Needle {
    /// The term's longest stretch with nothing that has another spelling: a filter escapes quotes
    /// and backslashes again, a form writes a space as a plus, and XML has entities and line ends.
    fn of(term: &Term) -> Self {
        let stretches = term.folded.needle().split(|byte| b"'\\ \"&<>\n".contains(byte));
        let longest = stretches.max_by_key(|stretch| stretch.len()).unwrap_or_default();
        let is_number = Number::parse(&term.text).is_ok();
        Self { finder: Finder::new(longest).into_owned(), is_number }
    }
}

/// Whether a string holds XML that may spell a value in another way: with a character reference, or
/// in two pieces with markup between them.
fn has_intricate_xml(text: &[u8]) -> bool {
    /// As they are written in XML, and in XML that an element's text holds.
    const MARKS: [&[u8]; 8] =
        [b"&#", b"<!", b"<?", b"&amp;#", b"&lt;!", b"&lt;?", b"&amp;amp;", b"&amp;lt;"];
    let starts_string = |at: usize| {
        let before = text.get(..at).unwrap_or_default().trim_ascii_end();
        before.ends_with(b"\"") || before.ends_with("\u{feff}".as_bytes())
    };
    let is_mark = |at: usize| {
        let rest = text.get(at..).unwrap_or_default();
        let is_declaration = rest.starts_with(b"<?xml ") && starts_string(at);
        MARKS.iter().any(|mark| rest.starts_with(mark)) && !is_declaration
    };
    memchr::memchr_iter(b'<', text).any(starts_string)
        && memchr::memchr2_iter(b'<', b'&', text).any(is_mark)
}

/// Whether a value may be a number with an exponent. Every other spelling of a number has its plain
/// form inside it.
fn any_exponent(text: &[u8]) -> bool {
    memchr::memchr_iter(b'e', text).filter_map(|at| text.split_at_checked(at)).any(
        |(before, after)| {
            let in_digits =
                |byte: &&u8| byte.is_ascii_digit() || matches!(byte, b'.' | b'-' | b'+');
            let is_edge = |byte: Option<&u8>| {
                byte.is_none_or(|byte| {
                    byte.is_ascii_whitespace() || b"\"',:[]{}<>&;\\".contains(byte)
                })
            };
            before.last().is_some_and(u8::is_ascii_digit)
                && is_edge(before.iter().rev().find(|byte| !in_digits(byte)))
                && is_edge(after.iter().skip(1).find(|byte| !in_digits(byte)))
        },
    )
}
