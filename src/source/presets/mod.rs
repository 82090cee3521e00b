//! The providers known by name. Each is one row in its kind's table, written in the words of
//! `terms`.

mod given;
mod kinds;
mod lookup;
mod preset;
mod proof_terms;
mod retries;
mod terms;

pub use given::{Given, Setting, sns_origin};
pub use lookup::{by_name, find};
pub use preset::Preset;
pub use terms::{header, standard_v2a};
