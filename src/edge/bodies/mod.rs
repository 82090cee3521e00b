//! Request bodies, kept within what an isolate can hold.
//!
//! `upload` reads one body in pieces, and asks `budget` for each piece's memory before it does.

mod budget;
mod upload;

pub use self::budget::Budget;
pub use self::upload::Upload;
