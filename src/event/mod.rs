//! Events: reading JSON exactly, and the paths that name its values.
//!
//! An event stays the text that the provider sent. No tree is built and no number passes through a
//! double: a value is a slice of that text, decoded only when a path reads it. A string that holds
//! JSON or [`xml`] is parsed only when a path goes on into it.
//!
//! Start with [`EventView`], which gives the value at a [`Path`] in one delivery. [`Json`] is the
//! text under it, [`filter`] tests its values, and [`search`] finds one wherever it is.

pub mod filter;
mod finder;
mod index;
mod json;
mod layer;
mod node;
mod number;
mod path;
mod scan;
pub mod search;
mod value;
mod view;
pub mod xml;

pub use json::{Json, JsonError};
pub use number::{Number, NumberError};
pub use path::{Path, PathError};
pub(crate) use value::shorten;
pub use view::{EventView, Webhook};
