//! XML, as far as paths read it: elements and attributes by their names, without prefixes.
//!
//! `pieces` is the one caller of the parser. A [`Document`] is what paths look things up in, and
//! [`elements`] cuts a batch into its events.

mod document;
mod pieces;
mod split;

pub(super) use document::{Document, Siblings};
pub use pieces::{declared_encoding, is_readable};
pub use split::elements;
