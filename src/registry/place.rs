//! Which jurisdiction the deployment's data is in.
//!
//! One name is another object in each jurisdiction, so a change of the setting would show an empty
//! deployment. The registry that is in none can be reached whatever the setting is. It holds either
//! the data, or only the name of the jurisdiction that does.

use super::{keys, select};
use crate::base::error::Result;
use crate::base::sql::{Db, params};
use crate::model::environment::misconfigured;

/// Fails if there is data, and it is not in `jurisdiction`.
pub fn check(db: &Db, jurisdiction: Option<&str>, will_store: bool) -> Result<()> {
    let noted: Option<String> = db.value("SELECT jurisdiction FROM place", &[])?;
    if noted.as_deref() == jurisdiction {
        return Ok(());
    }
    if noted.is_none() && !has_data(db)? {
        let note = || db.write("INSERT INTO place VALUES (?)", params![jurisdiction]);
        return if will_store { note() } else { Ok(()) };
    }
    let (now, was) = (jurisdiction.unwrap_or("unset"), noted.as_deref().unwrap_or("unset"));
    let problem = format!(
        "is {now}, but was {was} when this deployment's data was stored, and data cannot move. \
         Change it back, or deploy a Worker with another name"
    );
    Err(misconfigured("JURISDICTION", problem))
}

fn has_data(db: &Db) -> Result<bool> {
    Ok(!select::all(db, None, "", 1)?.is_empty() || !keys::page(db, None, 1)?.is_empty())
}
