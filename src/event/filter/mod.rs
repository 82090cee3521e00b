//! Filters: parse, print and evaluate. `docs/matching.md` has the grammar.
//!
//! Nothing fails open: evaluation cannot fail, and a clause whose value is missing or of the wrong
//! kind is false. The grammar has no negation that could turn such a clause true.

mod error;
mod evaluate;
mod parse;
mod parsed;
mod reader;
mod required;
mod syntax;

pub use error::FilterError;
pub use evaluate::Miss;
pub use parsed::Filter;
pub use required::RequiredValues;
