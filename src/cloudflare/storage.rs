//! [`Sql`] over a Durable Object's storage.

use std::cell::RefCell;
use std::collections::BTreeMap;

use wasm_bindgen::prelude::*;

use super::js;
use super::tasks::Thrown;
use crate::base::error::{Error, Result};
use crate::base::sql::{self, Param, Sql, Value};

#[wasm_bindgen(raw_module = "hookwait:glue/sql.ts")]
extern "C" {
    #[wasm_bindgen(js_name = bind)]
    fn bind_null();
    #[wasm_bindgen(js_name = bind)]
    fn bind_number(value: f64);
    #[wasm_bindgen(js_name = bind)]
    fn bind_text(value: &str);
    #[wasm_bindgen(js_name = bind)]
    fn bind_bytes(value: &[u8]);
    #[wasm_bindgen(catch)]
    fn execute(sql: &js::SqlStorage, statement: &JsValue, has_rows: bool) -> Thrown<usize>;

    #[wasm_bindgen(js_name = columnCount)]
    fn column_count() -> usize;
    #[wasm_bindgen(js_name = nextKind)]
    fn next_kind() -> u8;
    #[wasm_bindgen(js_name = takeValue)]
    fn take_null();
    #[wasm_bindgen(js_name = takeValue)]
    fn take_number() -> f64;
    #[wasm_bindgen(js_name = takeValue)]
    fn take_text() -> String;
    #[wasm_bindgen(js_name = takeValue)]
    fn take_bytes() -> Vec<u8>;

    fn transact(storage: &js::Storage, work: &mut dyn FnMut() -> bool) -> JsValue;
}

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
        let rows = STATEMENTS.with_borrow_mut(|statements| {
            let key = (statement.as_ptr().addr(), statement.len());
            let text =
                statements.entry(key).or_insert_with(|| sql::compiled_once(statement).into());
            // Nothing may allocate from here on: if memory grew, the bound bytes would be gone.
            params.iter().for_each(bind);
            execute(&self.sql, text, sql::returns_rows(statement))
        });
        let row = |_| (0..column_count()).map(|_| take_value()).collect();
        Ok((0..rows.map_err(failure)?).map(row).collect())
    }

    fn transaction(&self, work: &mut dyn FnMut() -> bool) -> Result<()> {
        let thrown = transact(&self.storage, &mut || work());
        if thrown.is_undefined() { Ok(()) } else { Err(failure(thrown)) }
    }

    /// With SQLite it takes effect at once. The promise only says when that is durable.
    fn delete_all(&self) -> Result<()> {
        self.storage.delete_all().map(js::ignore).map_err(failure)
    }

    fn used_bytes(&self) -> i64 {
        self.sql.database_size().map_or(0, |bytes| bytes as i64)
    }
}

fn failure(thrown: JsValue) -> Error {
    sql::failure(&js::message(&thrown))
}

fn bind(param: &Param) {
    match *param {
        Param::Null => bind_null(),
        Param::Int(int) => bind_number(int as f64),
        Param::Text(text) => bind_text(text),
        Param::Blob(blob) => bind_bytes(blob),
    }
}

fn take_value() -> Value {
    match next_kind() {
        1 => Value::Int(take_number() as i64),
        2 => Value::Text(take_text()),
        3 => Value::Blob(take_bytes()),
        _ => {
            take_null();
            Value::Null
        }
    }
}
