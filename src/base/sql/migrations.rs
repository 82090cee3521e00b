//! Bringing a database's schema up to this release's, and refusing one from a later release.

use super::db::Db;
use super::values::params;
use crate::base::error::{Code, Result};

impl Db {
    /// Applies the migrations that this database lacks, and returns the version that it had.
    /// The version lives in a table, since objects may not use `PRAGMA user_version`.
    pub fn migrate(&self, migrations: &[&[&'static str]]) -> Result<usize> {
        self.write("CREATE TABLE IF NOT EXISTS schema_version (version INTEGER NOT NULL)", &[])?;
        let found = self.value("SELECT max(version) FROM schema_version", &[])?.unwrap_or(0);
        let Some(missing) = migrations.get(found..) else {
            return Err(Code::NotConfigured.error(format!(
                "This database has schema version {found}, from a newer hookwait than this one \
                 (version {}). It was left untouched: deploy the newer release again.",
                migrations.len()
            )));
        };
        for (version, statements) in (found + 1..).zip(missing) {
            statements.iter().try_for_each(|statement| self.write(statement, &[]))?;
            self.write("INSERT INTO schema_version VALUES (?)", params![version])?;
        }
        Ok(found)
    }
}
