//! The one synchronous door to SQLite: an object's storage in production, rusqlite in tests.

use std::cell::Cell;

use serde::de::DeserializeOwned;

use crate::base::error::{Code, Error, Result};

pub trait Sql {
    /// Statements are static: users' text is only ever a parameter.
    fn query(&self, statement: &'static str, params: &[Param]) -> Result<Vec<Vec<Value>>>;
    /// Commits if `work` returns true, and otherwise rolls back.
    fn transaction(&self, work: &mut dyn FnMut() -> bool) -> Result<()>;
    fn used_bytes(&self) -> i64;
}

/// Turns SQLite's complaint into our error. Its text names no bound value.
pub fn failure(message: &str) -> Error {
    if message.contains("database or disk is full") {
        Code::StorageFull.error("This endpoint's storage is full. Try again shortly.")
    } else {
        Error::unavailable(format!("Storage failed ({message})"))
    }
}

/// Integers cross as doubles, so each must be within 2^53.
#[derive(Debug, Clone, Copy)]
pub enum Param<'a> {
    Null,
    Int(i64),
    Text(&'a str),
    Blob(&'a [u8]),
}

impl Param<'_> {
    fn size(&self) -> usize {
        match self {
            Self::Null | Self::Int(_) => 0,
            Self::Text(text) => text.len(),
            Self::Blob(blob) => blob.len(),
        }
    }
}

/// More than one statement adds beyond its values, with every page split that it could cause.
const WRITE_OVERHEAD_BYTES: usize = 64 * crate::base::limits::KIB;

/// Later than any time and larger than any row number, yet exact as a double.
pub const FAR: i64 = 1 << 52;

pub trait ToParam {
    fn to_param(&self) -> Param<'_>;
}

macro_rules! to_param {
    ($($type:ty => |$value:ident| $param:expr;)*) => {$(
        impl ToParam for $type {
            fn to_param(&self) -> Param<'_> {
                let $value = self;
                $param
            }
        }
    )*};
}

to_param! {
    i64 => |value| Param::Int(*value);
    usize => |value| Param::Int(i64::try_from(*value).unwrap_or(FAR));
    str => |value| Param::Text(value);
    String => |value| Param::Text(value);
    [u8] => |value| Param::Blob(value);
    Vec<u8> => |value| Param::Blob(value);
}

impl<T: ToParam + ?Sized> ToParam for &T {
    fn to_param(&self) -> Param<'_> {
        (**self).to_param()
    }
}

impl<T: ToParam> ToParam for Option<T> {
    fn to_param(&self) -> Param<'_> {
        self.as_ref().map_or(Param::Null, T::to_param)
    }
}

macro_rules! params {
    ($($value:expr),* $(,)?) => { &[$($crate::base::sql::ToParam::to_param(&$value)),*] };
}
pub(crate) use params;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    Null,
    Int(i64),
    Text(String),
    Blob(Vec<u8>),
}

pub trait FromValue: Sized {
    fn from_value(value: Value) -> Option<Self>;
}

macro_rules! from_value {
    ($($type:ty: $pattern:pat => $result:expr;)*) => {$(
        impl FromValue for $type {
            fn from_value(value: Value) -> Option<Self> {
                if let $pattern = value { $result } else { None }
            }
        }
    )*};
}

from_value! {
    i64: Value::Int(int) => Some(int);
    usize: Value::Int(int) => int.try_into().ok();
    bool: Value::Int(int) => Some(int != 0);
    String: Value::Text(text) => Some(text);
    Vec<u8>: Value::Blob(blob) => Some(blob);
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value) -> Option<Self> {
        if value == Value::Null { Some(None) } else { T::from_value(value).map(Some) }
    }
}

/// A column that holds JSON.
pub struct Stored<T>(pub T);

impl<T: DeserializeOwned> FromValue for Stored<T> {
    fn from_value(value: Value) -> Option<Self> {
        match value {
            Value::Text(text) => serde_json::from_str(&text).ok().map(Self),
            Value::Blob(bytes) => serde_json::from_slice(&bytes).ok().map(Self),
            Value::Null | Value::Int(_) => None,
        }
    }
}

/// Lets enums that derive strum's `EnumString`, `IntoStaticStr` and `VariantNames` be SQL
/// parameters and columns, under their variants' names.
macro_rules! stored_as_text {
    ($($name:ty),*) => {$(
        impl $name {
            /// Every variant's name, in order.
            #[allow(dead_code, reason = "not every enum is a list's filter")]
            pub const NAMES: &[&str] = <Self as strum::VariantNames>::VARIANTS;

            /// The variant's name, as it is stored.
            pub fn as_str(self) -> &'static str {
                self.into()
            }
        }

        impl $crate::base::sql::ToParam for $name {
            fn to_param(&self) -> $crate::base::sql::Param<'_> {
                $crate::base::sql::Param::Text(self.as_str())
            }
        }

        impl $crate::base::sql::FromValue for $name {
            fn from_value(value: $crate::base::sql::Value) -> Option<Self> {
                <String as $crate::base::sql::FromValue>::from_value(value)?.parse().ok()
            }
        }
    )*};
}
pub(crate) use stored_as_text;

/// A result row, read from left to right.
pub struct Row(std::vec::IntoIter<Value>);

impl Row {
    pub fn take<T: FromValue>(&mut self) -> Result<T> {
        self.0.next().and_then(T::from_value).ok_or_else(unreadable)
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.take().map(|Stored(value)| value)
    }
}

fn unreadable() -> Error {
    Error::unavailable("A stored row could not be read")
}

pub trait FromRow: Sized {
    fn from_row(row: &mut Row) -> Result<Self>;
}

macro_rules! tuple_from_row {
    ($(($($column:ident),*))*) => {$(
        impl<$($column: FromValue),*> FromRow for ($($column,)*) {
            fn from_row(row: &mut Row) -> Result<Self> {
                Ok(($(row.take::<$column>()?,)*))
            }
        }
    )*};
}

tuple_from_row! { (A) (A, B) (A, B, C) (A, B, C, D) }

pub struct Db {
    sql: Box<dyn Sql>,
    wrote: Cell<bool>,
    /// The size when it was last measured, plus the most that has been added since.
    size_bound: Cell<i64>,
}

impl Db {
    pub fn new(sql: Box<dyn Sql>) -> Self {
        Self { sql, wrote: Cell::new(false), size_bound: Cell::new(FAR) }
    }

    pub fn write(&self, statement: &'static str, params: &[Param]) -> Result<()> {
        self.wrote.set(true);
        let added = params.iter().map(Param::size).sum::<usize>() * 2 + WRITE_OVERHEAD_BYTES;
        self.size_bound.update(|bound| bound.saturating_add_unsigned(added as u64));
        self.sql.query(statement, params).map(drop)
    }

    pub fn all<T: FromRow>(&self, statement: &'static str, params: &[Param]) -> Result<Vec<T>> {
        let rows = self.sql.query(statement, params)?;
        rows.into_iter().map(|row| T::from_row(&mut Row(row.into_iter()))).collect()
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
            Ok((seq, T::from_row(&mut Row(values.into_iter()))))
        };
        self.sql.query(statement, params)?.into_iter().map(numbered).collect()
    }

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

    /// Commits what `work` wrote if `commit` says so of its result.
    pub fn transaction<T>(
        &self,
        work: impl FnOnce() -> Result<T>,
        commit: impl Fn(&T) -> bool,
    ) -> Result<T> {
        self.wrote.set(false);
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
        self.wrote.get()
    }

    pub fn used_bytes(&self) -> i64 {
        self.size_bound.set(self.sql.used_bytes());
        self.size_bound.get()
    }

    /// Measures only when the answer could be yes, since measuring costs as much as a query.
    pub fn is_larger_than(&self, bytes: i64) -> bool {
        self.size_bound.get() > bytes && self.used_bytes() > bytes
    }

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
