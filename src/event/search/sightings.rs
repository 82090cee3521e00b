//! Where in a record a term is.

use percent_encoding::percent_decode_str;

use super::fold::Folded;
use super::term::{Likeness, Term};
use super::walk::{self, Role};
use crate::event::json::Json;
use crate::event::value::shorten;
use crate::event::view::EventView;

/// The places that are kept for one record, since a term can be in millions.
const MOST_SIGHTINGS: usize = 8;
/// How much of a long value is shown ahead of the term.
const LEAD_BYTES: usize = 40;
/// About how many comparisons take as long as folding and searching a short value.
const VALUE_STEPS: usize = 8;
/// And about how many bytes are percent-decoded in that time.
const VALUE_BYTES: usize = 16;

/// One place where a term is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sighting {
    /// The path that holds it. It goes on into JSON that a string holds, where `match` may not.
    pub at: String,
    /// How nearly what is there resembles it.
    pub likeness: Likeness,
    /// What is there, cut to a length that people can read.
    pub excerpt: String,
}

/// Gathers the closest sightings of one term, from the parts of a record that it is shown.
pub struct Sightings<'t> {
    term: &'t Term,
    folded: Folded,
    /// The closest first and, among equals, the first to be met.
    found: Vec<Sighting>,
    values: usize,
}

impl EventView<'_> {
    /// Where the term is in the event and the headers, the closest first.
    pub fn sightings(&self, term: &Term) -> Vec<Sighting> {
        let mut sightings = Sightings::of(term);
        sightings.in_delivery(self);
        sightings.closest_first()
    }
}

impl<'t> Sightings<'t> {
    /// Starts with none.
    pub fn of(term: &'t Term) -> Self {
        Self { term, folded: Folded::default(), found: Vec::new(), values: 0 }
    }

    /// Looks in the event and the headers, which counts among the view's steps.
    pub fn in_delivery(&mut self, view: &EventView) {
        self.in_json("event", view.event());
        for (name, value) in view.headers() {
            self.in_text(&format_args!("header.{name}"), value);
        }
        view.count_scan(view.event().text().len());
        view.count_steps(self.values.saturating_mul(VALUE_STEPS) + self.folded.slow_chars);
    }

    /// Looks at one value, whose path is `at`.
    pub fn in_text(&mut self, at: &dyn std::fmt::Display, value: &str) {
        self.look(value, value == self.term.text, Role::Value, || at.to_string());
    }

    /// Looks at every name and value in JSON whose path is `root`.
    pub fn in_json(&mut self, root: &str, json: Json) {
        self.walk(&|| root.to_owned(), json, false);
    }

    /// What has been found.
    pub fn closest_first(self) -> Vec<Sighting> {
        self.found
    }

    /// A string may hold JSON, as a queue's message does. That is walked too, one level deep.
    fn walk(&mut self, root: &dyn Fn() -> String, json: Json, is_in_string: bool) {
        walk::each(json, |scalar, role, way| {
            let at = || walk::path(&root(), way);
            if let Some(string) = scalar.as_str() {
                let may_be_json = !is_in_string && string.trim_start().starts_with(['{', '[']);
                if may_be_json && let Ok(inner) = Json::parse(&string) {
                    self.walk(&at, inner, true);
                }
                self.look(&string, string == self.term.text, role, at);
            } else if !scalar.is_null() {
                let is_same = scalar.scalar().is_some_and(|plain| plain == self.term.text);
                self.look(scalar.text(), is_same, role, at);
            }
        });
    }

    fn look(&mut self, text: &str, is_same: bool, role: Role, at: impl FnOnce() -> String) {
        self.values += 1;
        let (text, finder) = (text.trim(), &self.term.folded);
        let folded = self.folded.text(text);
        // Nothing is a part of everything, which is not worth saying.
        let place = finder.find(folded).filter(|_| !finder.needle().is_empty() || text.is_empty());
        let is_alike = folded == finder.needle();
        let place = place.or_else(|| self.place_once_decoded(text));
        let likeness = match (role, place) {
            (Role::Value, _) if is_same => Likeness::Same,
            (Role::Name, _) if is_same => Likeness::SameName,
            (_, None) => return,
            (Role::Value, _) if is_alike => Likeness::Alike,
            (Role::Value, _) => Likeness::Part,
            (Role::Name, _) => Likeness::PartOfName,
        };
        let rank = self.found.partition_point(|it| it.likeness <= likeness);
        if rank < MOST_SIGHTINGS {
            let excerpt = excerpt(text, place.unwrap_or(0));
            self.found.insert(rank, Sighting { at: at(), likeness, excerpt });
            self.found.truncate(MOST_SIGHTINGS);
        }
    }

    /// About where the term is in a URL or a form that a value holds.
    fn place_once_decoded(&mut self, text: &str) -> Option<usize> {
        let finder = &self.term.folded;
        if finder.needle().is_empty() || memchr::memchr2(b'%', b'+', text.as_bytes()).is_none() {
            return None;
        }
        self.values += text.len() / VALUE_BYTES;
        [text, &text.replace('+', " ")].into_iter().find_map(|text| {
            finder.find(self.folded.text(&percent_decode_str(text).decode_utf8_lossy()))
        })
    }
}

/// Starts at a word, so that a URL is never shown without the part by which it is known for one.
/// Folding changes the length of few characters, so `place` in the folded text is near enough.
fn excerpt(text: &str, place: usize) -> String {
    let before = text.get(..text.floor_char_boundary(place)).unwrap_or_default();
    let words = before.rmatch_indices(' ').map(|(space, _)| space + 1);
    let start = words.enumerate().take_while(|(n, start)| *n == 0 || place - start <= LEAD_BYTES);
    match start.last().filter(|_| place > LEAD_BYTES).and_then(|(_, start)| text.get(start..)) {
        Some(rest) => format!("…{}", shorten(rest)),
        None => shorten(text),
    }
}
