//! The list of endpoints, by which lists and totals find their objects.

use super::schema::next_number;
use crate::base::error::Result;
use crate::base::sql::{Db, params};
use crate::model::messages::registry::Registration;

/// Lists an endpoint, if it is not listed, and gives it a new ticket.
pub fn register(db: &Db, declared_id: &str) -> Result<i64> {
    let ticket = next_number(db)?;
    db.write(
        "INSERT INTO endpoints (declared_id, ticket) VALUES (?1, ?2)
         ON CONFLICT DO UPDATE SET ticket = ?2",
        params![declared_id, ticket],
    )?;
    Ok(ticket)
}

/// Drops an endpoint, and its quota with it, unless it has been registered since `ticket`.
pub fn forget(db: &Db, declared_id: &str, ticket: i64) -> Result<()> {
    db.write(
        "DELETE FROM endpoints WHERE declared_id = ? AND ticket = ?",
        params![declared_id, ticket],
    )
}

/// Up to `count` registrations in order of id, starting at `from`.
pub fn page(db: &Db, from: &str, count: usize) -> Result<Vec<Registration>> {
    let rows = db.all(
        "SELECT declared_id, ticket FROM endpoints WHERE declared_id >= ?
         ORDER BY declared_id LIMIT ?",
        params![from, count],
    )?;
    Ok(rows.into_iter().map(|(declared_id, ticket)| Registration { declared_id, ticket }).collect())
}
