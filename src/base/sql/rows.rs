//! Result rows as structs and tuples.

use serde::de::DeserializeOwned;

use super::values::{FromValue, Stored, Value};
use crate::base::error::{Error, Result};

/// A result row, read from left to right.
pub struct Row(std::vec::IntoIter<Value>);

impl Row {
    pub(super) fn read<T: FromRow>(values: Vec<Value>) -> Result<T> {
        T::from_row(&mut Self(values.into_iter()))
    }

    /// Reads the next column.
    pub fn take<T: FromValue>(&mut self) -> Result<T> {
        self.0.next().and_then(T::from_value).ok_or_else(unreadable)
    }

    /// Reads the next column as the JSON of a `T`.
    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.take().map(|Stored(value)| value)
    }
}

pub(super) fn unreadable() -> Error {
    Error::unavailable("A stored row could not be read")
}

/// A type that a whole row can be read as.
pub trait FromRow: Sized {
    /// Takes the columns in the order in which the statement selects them.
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
