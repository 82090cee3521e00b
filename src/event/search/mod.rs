//! Finding a text or a value wherever it is in JSON, with no path to go by.
//!
//! A [`Sieve`] rules out most records by their raw text, at little more than the cost of copying
//! it. [`Sightings`] then goes through each value of the rest, and says where a [`Term`] is.
//! [`Places`] does so for several whole values at once.

mod fold;
mod places;
mod sieve;
mod sightings;
mod term;
mod values;
mod walk;

pub use places::Places;
pub use sieve::Sieve;
pub use sightings::{Sighting, Sightings};
pub use term::{Likeness, Term};
