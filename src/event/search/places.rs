//! Where several values are in one delivery. An event can be megabytes, so one pass finds them all.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::fold::Folded;
use super::sightings::{Sighting, keep};
use super::term::{Likeness, Term};
use super::walk::{self, Role, Text};
use crate::event::view::EventView;

/// Finds values whole, in any case. Being part of another says nothing: `ord_12` has `ord_1` in it.
pub struct Places<'v, 'e> {
    view: &'v EventView<'e>,
    values: Vec<&'v str>,
    found: OnceCell<BTreeMap<&'v str, Vec<Sighting>>>,
}

impl<'v, 'e> Places<'v, 'e> {
    /// Reads nothing until it is asked about one of the values.
    pub fn new(view: &'v EventView<'e>, values: impl IntoIterator<Item = &'v String>) -> Self {
        let values = values.into_iter().map(String::as_str).collect();
        Self { view, values, found: OnceCell::new() }
    }

    /// The closest first. A value that it was not made with has none.
    pub fn of(&self, value: &str) -> &[Sighting] {
        self.found.get_or_init(|| self.find()).get(value).map_or(&[], Vec::as_slice)
    }

    fn find(&self) -> BTreeMap<&'v str, Vec<Sighting>> {
        let mut terms: Vec<_> = self.values.iter().map(|it| (Term::new(it), Vec::new())).collect();
        let mut folding = Folded::default();
        walk::delivery(self.view, &mut |text| {
            let folded = folding.text(text.written.trim());
            for (term, found) in &mut terms {
                if let Some(likeness) = term.whole_likeness(&text, folded) {
                    keep(found, likeness, &text, 0);
                }
            }
        });
        if let Some(body) = self.view.plain_text() {
            for (term, found) in &mut terms {
                self.view.count_scan(body.len());
                if let Some(place) = place_as_word(&body, &term.text) {
                    let at = &|| "event".to_owned();
                    let text = Text { written: &body, plain: None, role: Role::Value, at };
                    keep(found, Likeness::Part, &text, place);
                }
            }
        }
        self.view.count_steps(folding.slow_chars);
        self.values.iter().copied().zip(terms.into_iter().map(|(_, found)| found)).collect()
    }
}

/// In a body that is plain text, a value is whole if what is on each side could be no part of an id.
fn place_as_word(text: &str, value: &str) -> Option<usize> {
    let is_in_id = |c: char| c.is_alphanumeric() || "_-.@".contains(c);
    text.match_indices(value).map(|(at, _)| at).find(|at| {
        !text.get(..*at).unwrap_or_default().ends_with(is_in_id)
            && !text.get(at + value.len()..).unwrap_or_default().starts_with(is_in_id)
    })
}
