//! Rust values as a statement's parameters, and columns as Rust values.

use serde::de::DeserializeOwned;

/// A value bound to a statement. Integers cross as doubles, so each must be within 2^53.
#[derive(Debug, Clone, Copy)]
pub enum Param<'a> {
    /// `NULL`.
    Null,
    /// An `INTEGER`.
    Int(i64),
    /// A `TEXT`.
    Text(&'a str),
    /// A `BLOB`.
    Blob(&'a [u8]),
}

impl Param<'_> {
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Null | Self::Int(_) => 0,
            Self::Text(text) => text.len(),
            Self::Blob(blob) => blob.len(),
        }
    }
}

/// Later than any time and larger than any row number, yet exact as a double.
pub const FAR: i64 = 1 << 52;

/// A type that `params!` can bind.
pub trait ToParam {
    /// The value as SQLite takes it.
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

/// A statement's parameters, from values of any [`ToParam`] types.
macro_rules! params {
    ($($value:expr),* $(,)?) => { &[$($crate::base::sql::values::ToParam::to_param(&$value)),*] };
}
pub(crate) use params;

/// One column of a result row.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    /// `NULL`.
    Null,
    /// An `INTEGER`.
    Int(i64),
    /// A `TEXT`.
    Text(String),
    /// A `BLOB`.
    Blob(Vec<u8>),
}

/// A type that a column can be read as.
pub trait FromValue: Sized {
    /// `None` if the column holds something else.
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

        impl $crate::base::sql::values::ToParam for $name {
            fn to_param(&self) -> $crate::base::sql::values::Param<'_> {
                $crate::base::sql::values::Param::Text(self.as_str())
            }
        }

        impl $crate::base::sql::values::FromValue for $name {
            fn from_value(value: $crate::base::sql::values::Value) -> Option<Self> {
                <String as $crate::base::sql::values::FromValue>::from_value(value)?.parse().ok()
            }
        }
    )*};
}
pub(crate) use stored_as_text;
