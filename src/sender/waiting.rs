//! All that a sender stores: the endpoints that have yet to be told that somebody has connected.
//! A relay's are those that found nobody listening, and the tails' are those that a new one covers.

use super::runtime::SenderRuntime;
use crate::base::error::{Error, Result};
use crate::base::sql::{Db, params};
use crate::model::ids::ObjectName;

/// A released migration never changes.
const MIGRATIONS: &[&[&str]] = &[&[
    // No ticket is used twice, so that an answer to an old nudge cannot remove a new row.
    "CREATE TABLE waiting (
        ticket      INTEGER PRIMARY KEY AUTOINCREMENT,
        endpoint    BLOB NOT NULL,
        destination TEXT NOT NULL,
        UNIQUE (endpoint, destination)
    )",
]];

const ADD: &str = "REPLACE INTO waiting (endpoint, destination) VALUES (?, ?)";

/// A ticket, an endpoint, and the destination at which that endpoint owes callbacks.
pub type Waiting = (i64, ObjectName, String);

/// Gives the endpoint a new ticket, later than all before it.
pub fn add(runtime: &impl SenderRuntime, endpoint: ObjectName, destination: &str) -> Result<i64> {
    transact(runtime, |db| {
        db.write(ADD, params![endpoint, destination])?;
        let ticket = db.value("SELECT max(ticket) FROM waiting", &[])?;
        ticket.ok_or_else(|| Error::unavailable("A row was not stored"))
    })
}

/// The same for a tail, which has no destination.
pub fn add_all(
    runtime: &impl SenderRuntime,
    mut endpoints: impl Iterator<Item = ObjectName>,
) -> Result<()> {
    transact(runtime, |db| endpoints.try_for_each(|endpoint| db.write(ADD, params![endpoint, ""])))
}

/// Up to `count`, the longest waiting first.
pub fn first(runtime: &impl SenderRuntime, count: usize) -> Result<Vec<Waiting>> {
    let first = "SELECT ticket, endpoint, destination FROM waiting ORDER BY ticket LIMIT ?";
    transact(runtime, |db| db.all(first, params![count]))
}

pub fn remove(runtime: &impl SenderRuntime, ticket: i64) -> Result<()> {
    transact(runtime, |db| db.write("DELETE FROM waiting WHERE ticket = ?", params![ticket]))
}

fn transact<T>(runtime: &impl SenderRuntime, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
    let db = Db::new(runtime.storage());
    db.transaction(|| db.migrate(MIGRATIONS).and_then(|_| work(&db)), |_| true)
}
