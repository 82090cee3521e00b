//! What is looked for, and how nearly a value can resemble it.

use memchr::memmem::Finder;

use super::fold::Folded;
use super::walk::{Role, Text};

/// A text or a value to look for.
#[derive(Clone)]
pub struct Term {
    pub(super) text: String,
    /// Finds the text, folded and without the space around it.
    pub(super) folded: Finder<'static>,
}

/// How something resembles a [`Term`], the closest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// A value that `match` would take for it.
    Same,
    /// The name of an object's member is exactly it.
    SameName,
    /// A value that differs only in case, or in the space around it.
    Alike,
    /// A value that has it inside, in any case.
    Part,
    /// So has the name of an object's member.
    PartOfName,
}

impl Term {
    /// A number is given in its plain form, as `match` compares it.
    pub fn new(text: &str) -> Self {
        let folded = Finder::new(Folded::default().text(text.trim())).into_owned();
        Self { text: text.to_owned(), folded }
    }

    /// How all of a text resembles it, if it does. `folded` is that text, trimmed and folded.
    pub(super) fn whole_likeness(&self, text: &Text, folded: &[u8]) -> Option<Likeness> {
        match (text.role, text.plain == Some(&self.text)) {
            (Role::Value, true) => Some(Likeness::Same),
            (Role::Name, true) => Some(Likeness::SameName),
            (Role::Value, false) => (folded == self.folded.needle()).then_some(Likeness::Alike),
            (Role::Name, false) => None,
        }
    }
}
