//! The runtime's bindings and storage, and JavaScript's own values. Every call that can throw is
//! caught.

use js_sys::{Object, Promise, Reflect};
use wasm_bindgen::prelude::*;

use crate::base::error::Error;

#[wasm_bindgen(raw_module = "hookwait:glue/http.ts")]
extern "C" {
    /// For a promise whose failure would change nothing.
    pub fn ignore(promise: Promise);
}

#[wasm_bindgen]
extern "C" {
    /// The Worker's settings and bindings.
    #[derive(Clone, PartialEq)]
    pub type Env;

    pub type Workflow;
    #[wasm_bindgen(method, catch)]
    pub fn get(this: &Workflow, id: &str) -> Result<Promise, JsValue>;
    pub type WorkflowInstance;
    #[wasm_bindgen(method, js_name = sendEvent, catch)]
    pub fn send_event(this: &WorkflowInstance, event: &Object) -> Result<Promise, JsValue>;

    /// What the edge is handed with each request.
    pub type ExecutionContext;
    #[wasm_bindgen(method, js_name = waitUntil)]
    pub fn wait_until(this: &ExecutionContext, task: &Promise);
    #[wasm_bindgen(method, getter)]
    pub fn access(this: &ExecutionContext) -> Option<Access>;

    /// What a request has if Cloudflare Access let it in.
    pub type Access;
    #[wasm_bindgen(method, js_name = getIdentity, catch)]
    pub fn get_identity(this: &Access) -> Result<Promise, JsValue>;

    #[derive(Clone)]
    pub type ObjectState;
    #[wasm_bindgen(method, getter)]
    pub fn storage(this: &ObjectState) -> Storage;
    #[wasm_bindgen(method, js_name = waitUntil)]
    pub fn wait_until(this: &ObjectState, task: &Promise);

    pub type Storage;
    #[wasm_bindgen(method, getter)]
    pub fn sql(this: &Storage) -> SqlStorage;
    #[wasm_bindgen(method, js_name = deleteAll, catch)]
    pub fn delete_all(this: &Storage) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, js_name = getAlarm, catch)]
    pub fn get_alarm(this: &Storage) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, js_name = setAlarm, catch)]
    pub fn set_alarm(this: &Storage, epoch_ms: f64) -> Result<(), JsValue>;

    pub type SqlStorage;
    #[wasm_bindgen(method, getter, js_name = databaseSize, catch)]
    pub fn database_size(this: &SqlStorage) -> Result<f64, JsValue>;
}

pub fn object(fields: &[(&str, &JsValue)]) -> Object {
    let object = Object::new();
    for (name, value) in fields {
        // Setting a property of a plain object cannot fail.
        let _ = Reflect::set(&object, &JsValue::from_str(name), value);
    }
    object
}

pub fn property(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &JsValue::from_str(name)).unwrap_or_default()
}

pub fn message(thrown: &JsValue) -> String {
    property(thrown, "message").as_string().or_else(|| thrown.as_string()).unwrap_or_default()
}

pub fn failure(what: &str, thrown: &JsValue) -> Error {
    Error::unavailable(format!("{what} ({})", message(thrown)))
}

impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        js_sys::Error::new(&error.message).into()
    }
}
