//! Where several values are in one delivery. An event can be megabytes, so one pass finds them all.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::fold::Folded;
use super::sightings::{Sighting, keep};
use super::term::Term;
use super::walk;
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
        self.view.count_steps(folding.slow_chars);
        self.values.iter().copied().zip(terms.into_iter().map(|(_, found)| found)).collect()
    }
}
