//! "Does this delivery hold this waiter's values, at other paths?" Explain and the `stuck_waiters`
//! alert both ask it here.
//!
//! A value is evidence only if it could hardly be there by chance: another order's quantity of 3
//! is not what a waiter for pull request 3 has missed.

use std::collections::BTreeMap;

use super::criteria::{has_value, text_at};
use crate::event::search::{Likeness, Places};
use crate::event::{EventView, Path};

/// A shorter number is as likely to be an amount or a count as an id.
const ID_DIGITS: usize = 6;

/// For each of a waiter's paths that does not have its value, where that is. A rematch with these
/// names gives the delivery the waiter's match key.
pub type Moved = BTreeMap<Path, Path>;

/// `None` if every value is in its place, or one is nowhere, or they may be there by chance.
/// `places` are those of the expected values in this delivery.
pub fn moved(
    expected: &BTreeMap<Path, String>,
    view: &EventView,
    places: &Places,
) -> Option<Moved> {
    let out_of_place = expected.iter().filter(|(path, value)| !has_value(view, path, value));
    let moved: Moved = out_of_place
        .map(|(path, value)| Some((path.clone(), place_of(view, places, path, value)?)))
        .collect::<Option<_>>()?;
    let is_telling = expected.values().any(|value| looks_like_an_id(value))
        || moved.iter().all(|(path, found_at)| names_agree(path, found_at));
    (is_telling && !moved.is_empty()).then_some(moved)
}

/// Where the value is: by choice under a name like that of the path at which it was expected.
fn place_of(view: &EventView, places: &Places, expected_at: &Path, value: &str) -> Option<Path> {
    // A status that is now `refunded` is not misplaced, though `paid` is there as the last one.
    let is_contradicted = |actual: &str| !looks_like_an_id(value) || are_of_a_kind(actual, value);
    if text_at(view, expected_at).is_some_and(|actual| is_contradicted(&actual)) {
        return None;
    }
    let same = places.of(value).iter().filter(|it| it.likeness == Likeness::Same);
    // A name may be empty or too long, or the nested reading may hide one that has a dot.
    let paths = same.filter_map(|it| Path::parse(&it.at).ok());
    let readable = paths.filter(|path| has_value(view, path, value));
    let is_word = value.contains(char::is_alphabetic) && value.parse::<bool>().is_err();
    let best = readable.min_by_key(|path| !names_agree(expected_at, path));
    best.filter(|path| is_word || looks_like_an_id(value) || names_agree(expected_at, path))
}

/// As `ord_81` and `ord_7` are, or two numbers of one length. An event that has one at the waiter's
/// path is that order's, and only refers to the other.
fn are_of_a_kind(one: &str, other: &str) -> bool {
    fn prefix(id: &str) -> Option<&str> {
        let letters = id.split(|c: char| !c.is_alphabetic()).next();
        // A UUID can begin with a letter or two.
        letters.filter(|it| it.len() > 2 || !it.is_empty() && id.starts_with(&format!("{it}_")))
    }
    let is_number = |id: &str| id.bytes().all(|byte| byte.is_ascii_digit());
    prefix(one).is_some_and(|it| prefix(other) == Some(it))
        || is_number(one) && is_number(other) && one.len() == other.len()
}

/// As `ord_81`, `20481234` and `ann@example.com` do, and `paid`, `true` and `42` do not.
pub fn looks_like_an_id(value: &str) -> bool {
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    digits >= ID_DIGITS || value.contains('@') || digits > 0 && value.contains(char::is_alphabetic)
}

/// How a path ends, in letters and digits alone.
pub struct Name {
    last: String,
    last_two: String,
}

impl Name {
    pub fn of(path: &impl ToString) -> Self {
        let plain = |part: &str| part.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let path = path.to_string();
        let mut segments = path.rsplit('.').map(plain);
        let last = segments.next().unwrap_or_default();
        Self { last_two: segments.next().unwrap_or_default() + &last, last }
    }

    /// As `order_id`, `orderId` and `order.id` do.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.last == other.last || self.last == other.last_two || self.last_two == other.last
    }
}

fn names_agree(one: &Path, other: &Path) -> bool {
    Name::of(one).agrees_with(&Name::of(other))
}
