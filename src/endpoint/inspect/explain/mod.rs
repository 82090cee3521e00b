//! "Why is my run still waiting?" Each cause that is named has been seen in storage.

mod causes;
mod groups;
mod nearest;
mod streams;

pub use self::causes::explain;
