//! The `documents` table: JSON that an endpoint has only one of, by name.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::database::Database;
use crate::base::error::Result;
use crate::base::sql::{Stored, params};

pub(super) fn load<T: DeserializeOwned + Default>(db: &Database, name: &str) -> Result<T> {
    let stored = db.sql.value("SELECT json FROM documents WHERE name = ?", params![name])?;
    Ok(stored.map_or_else(T::default, |Stored(document)| document))
}

pub(super) fn save(db: &Database, name: &str, document: &impl Serialize) -> Result<()> {
    db.sql.write(
        "INSERT INTO documents VALUES (?1, ?2) ON CONFLICT DO UPDATE SET json = ?2",
        params![name, serde_json::to_string(document)?],
    )
}
