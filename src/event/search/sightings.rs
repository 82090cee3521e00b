//! Where in a record a term is.

use percent_encoding::percent_decode_str;

use super::fold::Folded;
use super::term::{Likeness, Term};
use super::walk::{self, Role, Text};
use crate::event::json::Json;
use crate::event::value::shorten;
use crate::event::view::EventView;

/// The places that are kept for one record, since a term can be in millions.
const MOST_SIGHTINGS: usize = 8;
/// How much of a long value is shown ahead of the term.
const LEAD_BYTES: usize = 40;
/// About how many bytes are percent-decoded in the time of a comparison.
const DECODED_IN_A_STEP: usize = 2;

/// One place where a term is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sighting {
    /// The path that holds it. It goes on into the JSON or XML that a string holds.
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
    decoded_bytes: usize,
}

impl<'t> Sightings<'t> {
    /// Starts with none.
    pub fn of(term: &'t Term) -> Self {
        Self { term, folded: Folded::default(), found: Vec::new(), decoded_bytes: 0 }
    }

    /// Looks in the event, the query and the headers, which counts among the view's steps.
    pub fn in_delivery(&mut self, view: &EventView) {
        walk::delivery(view, &mut |text| self.look(&text));
        view.count_steps(self.decoded_bytes / DECODED_IN_A_STEP + self.folded.slow_chars);
    }

    /// Looks at one value, whose path is `at`.
    pub fn in_text(&mut self, at: &dyn std::fmt::Display, value: &str) {
        let at = &|| at.to_string();
        self.look(&Text { written: value, plain: Some(value), role: Role::Value, at });
    }

    /// Looks at every name and value in JSON whose path is `root`.
    pub fn in_json(&mut self, root: &str, json: Json) {
        walk::texts(root, json, &mut |text| self.look(&text));
    }

    /// What has been found.
    pub fn closest_first(self) -> Vec<Sighting> {
        self.found
    }

    fn look(&mut self, found: &Text) {
        let (text, finder) = (found.written.trim(), &self.term.folded);
        let folded = self.folded.text(text);
        let whole = self.term.whole_likeness(found, folded);
        // Nothing is a part of everything, which is not worth saying.
        let place = finder.find(folded).filter(|_| !finder.needle().is_empty() || text.is_empty());
        let place = place.or_else(|| self.place_once_decoded(text));
        let part = if found.role == Role::Value { Likeness::Part } else { Likeness::PartOfName };
        let Some(likeness) = whole.or(place.map(|_| part)) else { return };
        keep(&mut self.found, likeness, found, place.unwrap_or(0));
    }

    /// About where the term is in a URL or a form that a value holds.
    fn place_once_decoded(&mut self, text: &str) -> Option<usize> {
        let finder = &self.term.folded;
        if finder.needle().is_empty() || memchr::memchr2(b'%', b'+', text.as_bytes()).is_none() {
            return None;
        }
        self.decoded_bytes += text.len();
        [text, &text.replace('+', " ")].into_iter().find_map(|text| {
            finder.find(self.folded.text(&percent_decode_str(text).decode_utf8_lossy()))
        })
    }
}

/// Adds a sighting to one term's, if it is among the closest. The term is at `place` in the text.
pub(super) fn keep(found: &mut Vec<Sighting>, likeness: Likeness, text: &Text, place: usize) {
    let rank = found.partition_point(|it| it.likeness <= likeness);
    if rank < MOST_SIGHTINGS {
        let excerpt = excerpt(text.written.trim(), place);
        found.insert(rank, Sighting { at: (text.at)(), likeness, excerpt });
        found.truncate(MOST_SIGHTINGS);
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
