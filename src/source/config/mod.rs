//! Building a source from an endpoint's `source` field. A config that could never verify is
//! refused, with an error that names the field at fault.
//!
//! Start with `parse`, which chooses between a preset's `options` and a `custom` config.

mod challenges;
mod checks;
mod custom;
mod jwt;
mod options;
mod parse;
mod reception;
mod signed;
mod template;
mod trust;
