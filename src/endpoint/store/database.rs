//! The endpoint's database, as the rest of the endpoint sees it: something to hand to a table's
//! functions. It also notices the rows that this release cannot read.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use super::live_keys::LiveKeys;
use crate::base::error::{Code, Result};
use crate::base::sql::{Db, FromRow, Param, Sql, stored_as_text};

/// The tables that hold records.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Table {
    Waiters,
    Deliveries,
    Callbacks,
}
stored_as_text!(Table);

pub struct Database {
    pub(super) sql: Db,
    /// Met by the open transaction, which sets them aside as it ends.
    pub(super) unreadable: RefCell<BTreeSet<(Table, i64)>>,
    pub(super) live_keys: RefCell<LiveKeys>,
    /// Whether any destination has a row of health, if that is known. Usually none has.
    pub(super) has_health: Cell<Option<bool>>,
}

/// A row of one of the [`Table`]s, selected with its `seq` first.
pub(super) trait Record: FromRow {
    const TABLE: Table;
}

/// The records that a query found, less those that could not be read.
pub struct Slice<T> {
    pub records: Vec<T>,
    /// How many rows there were, and the last one's `seq`, whether or not they could be read.
    pub rows: usize,
    pub last_seq: Option<i64>,
}

impl Database {
    pub(super) fn new(sql: Box<dyn Sql>) -> Self {
        let (unreadable, live_keys, has_health) = Default::default();
        Self { sql: Db::new(sql), unreadable, live_keys, has_health }
    }

    pub fn used_bytes(&self) -> i64 {
        self.sql.used_bytes()
    }

    /// Costs nothing while the answer is surely no.
    pub fn is_larger_than(&self, bytes: i64) -> bool {
        self.sql.is_larger_than(bytes)
    }

    /// Turns a failure to understand a row into the error that [`unless_unreadable`] knows.
    pub(super) fn understood<T>(&self, table: Table, seq: i64, read: Result<T>) -> Result<T> {
        read.map_err(|_| {
            self.unreadable.borrow_mut().insert((table, seq));
            Code::UnreadableRecord.error(
                "A stored record that this needs cannot be read. If a newer hookwait wrote it, \
                 deploy that release again.",
            )
        })
    }

    pub(super) fn record<T: Record>(
        &self,
        statement: &'static str,
        params: &[Param],
    ) -> Result<Option<T>> {
        let row = self.sql.each(statement, params)?.into_iter().next();
        row.map(|(seq, read)| self.understood(T::TABLE, seq, read)).transpose()
    }

    pub(super) fn records<T: Record>(
        &self,
        statement: &'static str,
        params: &[Param],
    ) -> Result<Slice<T>> {
        let rows = self.sql.each(statement, params)?;
        let readable = |(seq, read)| self.understood(T::TABLE, seq, read).ok();
        Ok(Slice {
            rows: rows.len(),
            last_seq: rows.last().map(|row| row.0),
            records: rows.into_iter().filter_map(readable).collect(),
        })
    }
}

/// For work on one record of many: `None` if it met an unreadable row, so that the rest can go on.
pub fn unless_unreadable<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.code == Code::UnreadableRecord => Ok(None),
        result => result.map(Some),
    }
}
