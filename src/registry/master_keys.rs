//! Which master keys endpoints have sealed under, so that one that is deleted too soon is noticed
//! without asking them all.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::list;
use crate::base::error::{Error, Result};
use crate::base::sql::{Db, Stored, params};
use crate::model::seal::Fingerprints;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    /// Fingerprints. Something may be sealed under each, until a reseal shows otherwise.
    in_use: BTreeSet<String>,
    /// The change of key that the last reseal set out to complete.
    rotation: Option<Fingerprints>,
}

impl Record {
    /// Keys that open everything are the deployment's, so objects may be sealing with them.
    fn check(&mut self, keys: &Fingerprints) -> bool {
        let opens_all = self.in_use.iter().all(|key| keys.includes(key));
        if opens_all {
            self.note(keys);
        }
        opens_all
    }

    fn note(&mut self, keys: &Fingerprints) {
        // 0.1.0 kept no record, and may have sealed under either.
        if self.in_use.is_empty() {
            self.in_use.extend(keys.previous.clone());
        }
        self.in_use.insert(keys.current.clone());
    }
}

/// Whether these keys open all that is stored.
pub fn check(db: &Db, keys: &Fingerprints) -> Result<bool> {
    if list::page(db, "", 1)?.is_empty() {
        return Ok(true);
    }
    update(db, |record| Ok(record.check(keys)))
}

/// Notes that something is sealed under the current key, which a reseal must not have replaced.
pub fn note_use(db: &Db, keys: &Fingerprints) -> Result<()> {
    let is_first = list::page(db, "", 1)?.is_empty();
    update(db, |record| {
        keys.check_not_behind(record.rotation.as_ref())?;
        if is_first {
            record.in_use = BTreeSet::from([keys.current.clone()]);
        }
        record.note(keys);
        Ok(())
    })
}

/// From now on no endpoint is listed for an edge that has only the old key, so none can be created
/// under it on a page that the reseal has passed.
pub fn begin_reseal(db: &Db, keys: &Fingerprints) -> Result<()> {
    update(db, |record| {
        keys.check_not_behind(record.rotation.as_ref())?;
        record.check(keys);
        if keys.previous.is_some() {
            record.rotation = Some(keys.clone());
        }
        Ok(())
    })
}

/// Every endpoint has been sealed under the current key, so no other is in use.
pub fn end_reseal(db: &Db, keys: &Fingerprints) -> Result<()> {
    update(db, |record| {
        if record.rotation.as_ref().is_some_and(|it| it.previous.as_ref() == Some(&keys.current)) {
            return Err(Error::unavailable("A reseal under another key has begun since this one"));
        }
        record.in_use = BTreeSet::from([keys.current.clone()]);
        Ok(())
    })
}

/// Writes only if `change` changes something.
fn update<T>(db: &Db, change: impl FnOnce(&mut Record) -> Result<T>) -> Result<T> {
    let stored = db.value("SELECT json FROM master_keys", &[])?;
    let before = stored.map_or_else(Record::default, |Stored(record)| record);
    let mut record = before.clone();
    let answer = change(&mut record)?;
    if record != before {
        db.write("UPDATE master_keys SET json = ?", params![serde_json::to_string(&record)?])?;
    }
    Ok(answer)
}
