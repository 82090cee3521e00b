//! The registry: the list of endpoints, the ledger of the environment's waiter limit, the
//! keys that have been issued, and the record of which master keys are in use.
//!
//! It is one object, which calls nobody and is never on a delivery's path.

mod keys;
mod list;
mod master_keys;
mod object;
mod quota;
mod schema;

pub use self::object::Registry;
