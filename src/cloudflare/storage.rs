//! [`Sql`] over a Durable Object's storage.

use std::cell::RefCell;
use std::collections::BTreeMap;

use js_sys::{Object, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};

use super::js;
use crate::base::error::{Error, Result};
use crate::base::sql::{self, Param, Sql, Value};

thread_local! {
    /// By address and length, so that each statement's text crosses into JavaScript once.
    static STATEMENTS: RefCell<BTreeMap<(usize, usize), JsValue>> = RefCell::default();
}

pub struct ObjectSql {
    storage: js::Storage,
    sql: js::SqlStorage,
}

impl ObjectSql {
    pub fn boxed(storage: js::Storage) -> Box<dyn Sql> {
        Box::new(Self { sql: storage.sql(), storage })
    }
}

impl Sql for ObjectSql {
    fn query(&self, statement: &'static str, params: &[Param]) -> Result<Vec<Vec<Value>>> {
        let text = STATEMENTS.with_borrow_mut(|statements| {
            let key = (statement.as_ptr().addr(), statement.len());
            statements.entry(key).or_insert_with(|| statement.into()).clone()
        });
        let params: Vec<_> = params.iter().map(to_js).collect();
        let cursor = self.sql.exec(&text, &params).map_err(failure)?;
        if !sql::returns_rows(statement) {
            return Ok(Vec::new());
        }
        // Much faster than iterating `raw()`. A row's values are in column order, as long as no
        // two columns have one name, which the native tests check of every statement.
        let rows = cursor.to_array().map_err(failure)?;
        let values = |row: JsValue| {
            Object::values::<JsValue>(row.unchecked_ref()).iter().map(from_js).collect()
        };
        Ok(rows.iter().map(values).collect())
    }

    /// Only an exception rolls back: returning an error would keep the earlier writes.
    fn transaction(&self, work: &mut dyn FnMut() -> bool) -> Result<()> {
        let mut commits = true;
        let outcome = self.storage.transaction_sync(&mut || {
            commits = work();
            if commits { Ok(()) } else { Err(JsValue::NULL) }
        });
        if commits { outcome.map_err(failure) } else { Ok(()) }
    }

    /// With SQLite it takes effect at once. The promise only says when that is durable.
    fn delete_all(&self) -> Result<()> {
        self.storage.delete_all().map(js::unawaited).map_err(failure)
    }

    fn used_bytes(&self) -> i64 {
        self.sql.database_size().map_or(0, |bytes| bytes as i64)
    }
}

fn failure(thrown: JsValue) -> Error {
    sql::failure(&js::message(&thrown))
}

fn to_js(param: &Param) -> JsValue {
    match *param {
        Param::Null => JsValue::NULL,
        Param::Int(int) => (int as f64).into(),
        Param::Text(text) => text.into(),
        Param::Blob(blob) => Uint8Array::from(blob).into(),
    }
}

fn from_js(value: JsValue) -> Value {
    if let Some(number) = value.as_f64() {
        Value::Int(number as i64)
    } else if let Some(text) = value.as_string() {
        Value::Text(text)
    } else if value.is_null() {
        Value::Null
    } else {
        Value::Blob(Uint8Array::new(&value).to_vec())
    }
}
