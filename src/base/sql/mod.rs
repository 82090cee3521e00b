//! Synchronous access to SQLite: an object's storage in production, rusqlite in tests. The
//! platform provides an [`Sql`], and the core uses it through a [`Db`].

mod db;
mod driver;
mod migrations;
mod rows;
// The macros name it from wherever they are used.
pub(crate) mod values;

pub use self::db::Db;
pub use self::driver::{Sql, compiled_once, failure, returns_rows};
pub use self::rows::{FromRow, Row};
pub use self::values::{FAR, FromValue, Param, Stored, ToParam, Value};
pub(crate) use self::values::{params, stored_as_text};
