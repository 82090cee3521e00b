//! The runtime's own interfaces, where `worker` lacks them, lets exceptions pass through Rust or
//! copies more than it must. Every call that can throw is caught.

use std::ops::Range;

use js_sys::{Array, Object, Promise, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;
use worker::web_sys;

use crate::base::error::Error;
use crate::base::runtime::Bytes;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = setTimeout, catch)]
    pub fn set_timeout(callback: &Closure<dyn FnMut()>, ms: f64) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(js_name = clearTimeout)]
    pub fn clear_timeout(timer: &JsValue);
    #[wasm_bindgen(js_namespace = crypto, js_name = getRandomValues)]
    pub fn get_random_values(bytes: &mut [u8]);
    #[wasm_bindgen(catch)]
    pub fn fetch(url: &str, init: &Object) -> Result<Promise, JsValue>;

    /// A Durable Object namespace.
    pub type Namespace;
    #[wasm_bindgen(method, js_name = getByName, catch)]
    pub fn get_by_name(this: &Namespace, name: &str) -> Result<Fetcher, JsValue>;

    /// An object's stub, or a service binding.
    pub type Fetcher;
    #[wasm_bindgen(method, catch, js_name = fetch)]
    pub fn send(this: &Fetcher, url: &str, init: &Object) -> Result<Promise, JsValue>;

    pub type Workflow;
    #[wasm_bindgen(method, catch)]
    pub fn get(this: &Workflow, id: &str) -> Result<Promise, JsValue>;
    pub type WorkflowInstance;
    #[wasm_bindgen(method, js_name = sendEvent, catch)]
    pub fn send_event(this: &WorkflowInstance, event: &Object) -> Result<Promise, JsValue>;

    /// What the edge is handed with each request.
    #[derive(Clone)]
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
    #[wasm_bindgen(method, js_name = transactionSync, catch)]
    pub fn transaction_sync(
        this: &Storage,
        work: &mut dyn FnMut() -> Result<(), JsValue>,
    ) -> Result<(), JsValue>;
    #[wasm_bindgen(method, js_name = deleteAll, catch)]
    pub fn delete_all(this: &Storage) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, js_name = getAlarm, catch)]
    pub fn get_alarm(this: &Storage) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, js_name = setAlarm, catch)]
    pub fn set_alarm(this: &Storage, epoch_ms: f64) -> Result<(), JsValue>;

    pub type SqlStorage;
    #[wasm_bindgen(method, catch, variadic)]
    pub fn exec(
        this: &SqlStorage,
        statement: &JsValue,
        params: &[JsValue],
    ) -> Result<Cursor, JsValue>;
    #[wasm_bindgen(method, getter, js_name = databaseSize, catch)]
    pub fn database_size(this: &SqlStorage) -> Result<f64, JsValue>;
    pub type Cursor;
    #[wasm_bindgen(method, js_name = toArray, catch)]
    pub fn to_array(this: &Cursor) -> Result<Array, JsValue>;
    #[wasm_bindgen(js_namespace = Array, js_name = from, catch)]
    pub fn collect(iterator: &JsValue) -> Result<Array, JsValue>;

    pub type IdentityTransformStream;
    #[wasm_bindgen(constructor)]
    pub fn new() -> IdentityTransformStream;
    #[wasm_bindgen(method, getter)]
    pub fn readable(this: &IdentityTransformStream) -> web_sys::ReadableStream;
    #[wasm_bindgen(method, getter)]
    pub fn writable(this: &IdentityTransformStream) -> web_sys::WritableStream;

    pub type ByteStream;
    #[wasm_bindgen(method, js_name = getReader, catch)]
    pub fn get_reader(this: &ByteStream, options: &Object) -> Result<ByteReader, JsValue>;
    #[derive(Clone)]
    pub type ByteReader;
    #[wasm_bindgen(method, js_name = readAtLeast, catch)]
    pub fn read_at_least(
        this: &ByteReader,
        bytes: u32,
        into: &Uint8Array,
    ) -> Result<Promise, JsValue>;

    #[wasm_bindgen(js_name = Object)]
    pub type ReadResult;
    #[wasm_bindgen(method, getter)]
    pub fn value(this: &ReadResult) -> Option<Uint8Array>;
}

/// Awaits a call that may throw at once or reject later.
pub async fn resolved<T: JsCast>(promise: Result<Promise, JsValue>) -> Result<T, JsValue> {
    Ok(wasm_bindgen_futures::JsFuture::from(promise?).await?.unchecked_into())
}

/// For a promise whose failure would change nothing.
pub fn unawaited(promise: Promise) {
    thread_local! {
        static IGNORE: Closure<dyn FnMut(JsValue)> = Closure::new(drop);
    }
    IGNORE.with(|ignore| drop(promise.catch(ignore)));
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

/// Takes the bytes, so that WASM's copy is freed before anything is awaited.
pub fn moved_out(bytes: Vec<u8>) -> Uint8Array {
    Uint8Array::from(bytes.as_slice())
}

pub fn header_list(headers: impl IntoIterator<Item = (impl AsRef<str>, String)>) -> Array {
    headers
        .into_iter()
        .map(|(name, value)| Array::of2(&name.as_ref().into(), &value.into()))
        .collect()
}

pub async fn whole_body(promise: Result<Promise, JsValue>) -> Result<JsBytes, JsValue> {
    Ok(JsBytes(Uint8Array::new(&resolved(promise).await?)))
}

impl ByteReader {
    pub fn of(stream: web_sys::ReadableStream) -> Result<Self, JsValue> {
        stream.unchecked_into::<ByteStream>().get_reader(&object(&[("mode", &"byob".into())]))
    }

    /// The next `bytes` in one buffer, however they were sent. Fewer only at the end.
    pub async fn next(&self, bytes: u32) -> Result<JsBytes, JsValue> {
        let reading = self.read_at_least(bytes, &Uint8Array::new_with_length(bytes));
        Ok(resolved::<ReadResult>(reading).await?.value().map(JsBytes).unwrap_or_default())
    }
}

/// The length that a request gives for its body. One too large to count is the largest there is.
pub fn declared_length(content_length: &str) -> Option<usize> {
    content_length.parse::<u64>().ok().map(|length| length.try_into().unwrap_or(usize::MAX))
}

pub struct Chunks(web_sys::ReadableStreamDefaultReader);

impl Chunks {
    pub fn of(stream: &web_sys::ReadableStream) -> Self {
        Self(stream.get_reader().unchecked_into())
    }

    pub async fn next(&self) -> Result<Option<Uint8Array>, JsValue> {
        Ok(resolved::<ReadResult>(Ok(self.0.read())).await?.value())
    }

    /// `None` as soon as there is more than `limit`.
    pub async fn up_to(self, limit: usize) -> Result<Option<JsBytes>, JsValue> {
        let (chunks, mut size) = (Array::new(), 0);
        while let Some(chunk) = self.next().await? {
            size += chunk.length() as usize;
            if size > limit {
                return Ok(None);
            }
            chunks.push(&chunk);
        }
        let joined = web_sys::Blob::new_with_u8_array_sequence(&chunks)?;
        whole_body(Ok(joined.array_buffer())).await.map(Some)
    }
}

/// Bytes on the JavaScript heap, which is collected. WASM's memory only grows.
#[derive(Default)]
pub struct JsBytes(pub Uint8Array);

impl Bytes for JsBytes {
    fn size(&self) -> usize {
        self.0.length() as usize
    }

    fn read(&self, range: Range<usize>) -> Vec<u8> {
        self.0.subarray(range.start as u32, range.end as u32).to_vec()
    }
}
