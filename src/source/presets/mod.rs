//! The providers known by name. Each is one row in its kind's table, written in the words of
//! `terms`.

mod kinds;
mod lookup;
mod preset;
mod retries;
mod terms;

pub use lookup::{by_name, find};
pub use preset::Preset;
pub use terms::{header, standard_v2a};
