//! The registry: the list of endpoints, and the ledger of the environment's waiter limit.
//!
//! It is one object, which calls nobody and is never on a delivery's path.

mod list;
mod object;
mod quota;
mod schema;

pub use self::object::Registry;
