//! Any number of endpoints can be listed and counted, at a cost that does not follow their number.

mod figures;
mod lists;
mod reporting;
mod scopes;
mod searching;
pub mod support;
