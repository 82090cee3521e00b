//! What the platform must provide for a database to run on.

use super::values::{Param, Value};
use crate::base::error::{Code, Error, Result};

/// A SQLite database, as the platform provides it.
pub trait Sql {
    /// Runs one statement and returns its rows. It is static: users' text is only ever a parameter.
    fn query(&self, statement: &'static str, params: &[Param]) -> Result<Vec<Vec<Value>>>;
    /// Commits if `work` returns true, and otherwise rolls back.
    fn transaction(&self, work: &mut dyn FnMut() -> bool) -> Result<()>;
    /// The database's size.
    fn used_bytes(&self) -> i64;
    /// Drops every table, and gives the storage back. It cannot be part of a transaction.
    fn delete_all(&self) -> Result<()>;
}

/// Turns SQLite's complaint into our error. Its text names no bound value.
pub fn failure(message: &str) -> Error {
    if message.contains("database or disk is full") {
        Code::StorageFull.error("This endpoint's storage is full. Try again shortly.")
    } else {
        Error::unavailable(format!("Storage failed ({message})"))
    }
}

/// The text that a driver hands to SQLite. A plan may depend on the value of a bare parameter, and
/// the statement is then compiled again each time that it runs. A unary plus hides the value.
pub fn compiled_once(statement: &str) -> String {
    statement.replace('?', "+?")
}

/// Whether a statement has rows to read. Any other has run to its end once it is started.
pub fn returns_rows(statement: &str) -> bool {
    statement.starts_with("SELECT") || statement.ends_with("RETURNING seq")
}
