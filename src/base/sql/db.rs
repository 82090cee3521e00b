//! Queries, writes and transactions.

use std::cell::Cell;

use super::driver::Sql;
use super::rows::{FromRow, Row, unreadable};
use super::values::{FAR, FromValue, Param, Value};
use crate::base::error::{Error, Result};
use crate::base::limits::KIB;

/// More than one statement adds beyond its values, with every page split that it could cause.
const WRITE_OVERHEAD_BYTES: usize = 64 * KIB;

/// A database with typed reads, which keeps track of its writes and its size.
pub struct Db {
    sql: Box<dyn Sql>,
    /// The statements of the latest transaction that tried to change something.
    writes: Cell<usize>,
    /// The size when it was last measured, plus the most that has been added since.
    size_bound: Cell<i64>,
}

impl Db {
    /// Wraps the platform's database, and runs no statement yet.
    pub fn new(sql: Box<dyn Sql>) -> Self {
        Self { sql, writes: Cell::new(0), size_bound: Cell::new(FAR) }
    }

    /// Runs a statement that changes something and returns no rows.
    pub fn write(&self, statement: &'static str, params: &[Param]) -> Result<()> {
        self.note_write(params);
        self.sql.query(statement, params).map(drop)
    }

    /// Runs a statement that ends in `RETURNING seq`, and says how many rows it changed.
    pub fn write_counting(&self, statement: &'static str, params: &[Param]) -> Result<i64> {
        self.note_write(params);
        Ok(self.sql.query(statement, params)?.len() as i64)
    }

    fn note_write(&self, params: &[Param]) {
        self.writes.update(|count| count + 1);
        let added = params.iter().map(Param::size).sum::<usize>() * 2 + WRITE_OVERHEAD_BYTES;
        self.size_bound.update(|bound| bound.saturating_add_unsigned(added as u64));
    }

    /// Every row of a query. It fails if any cannot be read.
    pub fn all<T: FromRow>(&self, statement: &'static str, params: &[Param]) -> Result<Vec<T>> {
        self.sql.query(statement, params)?.into_iter().map(Row::read).collect()
    }

    /// Like [`Db::all`], but a row that cannot be read spoils only itself. Each comes with its
    /// first column, which must be the row's number, so that the caller can set it aside.
    pub fn each<T: FromRow>(
        &self,
        statement: &'static str,
        params: &[Param],
    ) -> Result<Vec<(i64, Result<T>)>> {
        let numbered = |values: Vec<Value>| {
            let seq = values.first().cloned().and_then(i64::from_value).ok_or_else(unreadable)?;
            Ok((seq, Row::read(values)))
        };
        self.sql.query(statement, params)?.into_iter().map(numbered).collect()
    }

    /// The only column of every row.
    pub fn column<T: FromValue>(
        &self,
        statement: &'static str,
        params: &[Param],
    ) -> Result<Vec<T>> {
        Ok(self.all(statement, params)?.into_iter().map(|(value,)| value).collect())
    }

    /// A query's first row, if it has any.
    pub fn first<T: FromRow>(
        &self,
        statement: &'static str,
        params: &[Param],
    ) -> Result<Option<T>> {
        Ok(self.all(statement, params)?.into_iter().next())
    }

    /// The first row's only column. `None` if there is no row, or it is null.
    pub fn value<T: FromValue>(
        &self,
        statement: &'static str,
        params: &[Param],
    ) -> Result<Option<T>> {
        Ok(self.first::<(Option<T>,)>(statement, params)?.and_then(|(value,)| value))
    }

    /// Runs `work`, and commits what it wrote if it succeeds and `commit` says so of its result.
    pub fn transaction<T>(
        &self,
        work: impl FnOnce() -> Result<T>,
        commit: impl Fn(&T) -> bool,
    ) -> Result<T> {
        self.writes.set(0);
        let mut work = Some(work);
        let mut result = None;
        self.sql.transaction(&mut || {
            result = work.take().map(|work| work());
            matches!(&result, Some(Ok(value)) if commit(value))
        })?;
        result.unwrap_or_else(|| Err(Error::unavailable("A transaction did not run")))
    }

    /// Whether the latest transaction tried to change anything.
    pub fn wrote(&self) -> bool {
        self.writes() > 0
    }

    /// How many of its statements did.
    pub fn writes(&self) -> usize {
        self.writes.get()
    }

    /// Drops every table, outside any transaction.
    pub fn delete_all(&self) -> Result<()> {
        self.sql.delete_all()
    }

    /// Measures the database.
    pub fn used_bytes(&self) -> i64 {
        self.size_bound.set(self.sql.used_bytes());
        self.size_bound.get()
    }

    /// Whether the database has passed a size. It measures only when the answer could be yes, since
    /// measuring costs as much as a query.
    pub fn is_larger_than(&self, bytes: i64) -> bool {
        self.size_bound.get() > bytes && self.used_bytes() > bytes
    }
}
