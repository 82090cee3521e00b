//! The list of endpoints: those that exist, and deleted ones that still owe a callback.

use super::directory;
use super::schema::next_number;
use crate::base::error::Result;
use crate::base::sql::{Db, FromRow, Row, params};
use crate::model::messages::registry::Registration;

/// Lists an endpoint, if it is not listed, and gives it a new ticket.
pub fn register(db: &Db, declared_id: &str) -> Result<i64> {
    let ticket = next_number(db)?;
    db.write(
        "INSERT INTO endpoints (declared_id, ticket) VALUES (?1, ?2)
         ON CONFLICT DO UPDATE SET ticket = ?2",
        params![declared_id, ticket],
    )?;
    directory::add(db, declared_id, ticket)?;
    Ok(ticket)
}

/// Drops an endpoint, and its quota with it, unless it has been registered since `ticket`.
pub fn forget(db: &Db, declared_id: &str, ticket: i64) -> Result<()> {
    directory::unlist(db, declared_id, ticket)?;
    db.write(
        "DELETE FROM endpoints WHERE declared_id = ? AND ticket = ?",
        params![declared_id, ticket],
    )
}

impl FromRow for Registration {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self { declared_id: row.take()?, ticket: row.take()? })
    }
}

/// Up to `count` registrations in order of id, starting at `from`.
///
/// An edge of 0.1.0 asks for these. It would look for a partition in the wrong object, find nothing
/// there, and have it forgotten, after which no list, erasure or reseal would reach it.
pub fn page(db: &Db, from: &str, count: usize) -> Result<Vec<Registration>> {
    db.all(
        "SELECT declared_id, ticket FROM endpoints WHERE declared_id >= ? AND NOT instr(declared_id, '#')
         ORDER BY declared_id LIMIT ?",
        params![from, count],
    )
}

/// The registrations of an endpoint's partitions, the first among them.
pub fn partitions(db: &Db, declared_id: &str) -> Result<Vec<Registration>> {
    db.all(
        "SELECT declared_id, ticket FROM endpoints WHERE declared_id >= ?1 AND declared_id < ?1 || '$'",
        params![declared_id],
    )
}
