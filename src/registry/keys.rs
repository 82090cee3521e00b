//! The keys that have been issued, each known by its hash alone.

use crate::base::error::Result;
use crate::base::limits::DAY_MS;
use crate::base::sql::{Db, FAR, Stored, params};
use crate::model::access::IssuedKey;
use crate::model::api::KeyId;

/// Stores a key, unless this is a repeat of the message that did.
pub fn add(db: &Db, key: &IssuedKey) -> Result<()> {
    db.write(
        "INSERT INTO keys (id, hash, json) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        params![key.id.0, key.hash, serde_json::to_string(key)?],
    )
}

/// The key that has this hash, unless it has been deleted.
pub fn find(db: &Db, hash: &str) -> Result<Option<IssuedKey>> {
    let find = "SELECT json FROM keys WHERE hash = ? AND deleted_at IS NULL";
    Ok(db.value(find, params![hash])?.map(|Stored(key)| key))
}

/// Up to `count` keys with their numbers, newest first, from those numbered below `before`.
pub fn page(db: &Db, before: Option<i64>, count: usize) -> Result<Vec<(i64, IssuedKey)>> {
    let rows = db.all(
        "SELECT seq, json FROM keys WHERE seq < ? AND deleted_at IS NULL
         ORDER BY seq DESC LIMIT ?",
        params![before.unwrap_or(FAR), count],
    )?;
    Ok(rows.into_iter().map(|(seq, Stored(key))| (seq, key)).collect())
}

/// Deletes a key, and gives its hash if this message or a repeat of it did so. The row stays for a
/// day, so that a late copy of the message that added it cannot bring it back.
pub fn delete(db: &Db, KeyId(id): &KeyId, now: i64) -> Result<Option<String>> {
    db.write("DELETE FROM keys WHERE deleted_at < ?", params![now - DAY_MS])?;
    db.write(
        "UPDATE keys SET deleted_at = ? WHERE id = ? AND deleted_at IS NULL",
        params![now, id],
    )?;
    db.value("SELECT hash FROM keys WHERE id = ? AND deleted_at = ?", params![id, now])
}
