//! The `batches` table: the details that the elements of a provider's batch share, stored once. A
//! row is named by the `seq` of the batch's first element, and lasts as long as any element does.

use super::database::Database;
use crate::base::error::Result;
use crate::base::sql::params;

/// Makes the row, unless it is there. The same transaction must then [`add_elements`].
pub fn ensure(db: &Database, batch: i64, details: &impl serde::Serialize) -> Result<()> {
    db.sql.write(
        "INSERT INTO batches VALUES (?, 0, ?) ON CONFLICT DO NOTHING",
        params![batch, serde_json::to_vec(details)?],
    )
}

/// The shared details, as JSON. They are empty if they are damaged.
pub fn details(db: &Database, batch: i64) -> Result<String> {
    let bytes = db.sql.value("SELECT details FROM batches WHERE seq = ?", params![batch])?;
    Ok(bytes.and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default())
}

pub fn add_elements(db: &Database, batch: i64, count: i64) -> Result<()> {
    db.sql.write("UPDATE batches SET elements = elements + ? WHERE seq = ?", params![count, batch])
}

/// The row goes with its last element.
pub(super) fn remove_element(db: &Database, batch: i64) -> Result<()> {
    let last = "DELETE FROM batches WHERE seq = ? AND elements <= 1 RETURNING seq";
    if db.sql.write_counting(last, params![batch])? == 0 {
        add_elements(db, batch, -1)?;
    }
    Ok(())
}
