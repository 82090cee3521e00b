//! The registry: the list of endpoints with their summaries, the ledger of the environment's waiter
//! limit, the keys that have been issued, and the record of which master keys are in use.
//!
//! Each of an endpoint's partitions has a row of its own, named as `shop#5` is. The registry is one
//! object, which calls nobody. A delivery succeeds whether or not it answers.

mod directory;
mod keys;
mod list;
mod master_keys;
mod object;
mod place;
mod quota;
mod schema;
mod select;
mod survey;

pub use self::object::Registry;
