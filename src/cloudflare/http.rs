//! The runtime's requests, responses and streams, and the bytes that they carry.

use std::ops::Range;

use js_sys::{Object, Promise, Uint8Array};
use wasm_bindgen::prelude::*;

use super::js;
use super::tasks::{Thrown, resolved};
use crate::base::runtime::Bytes;

#[wasm_bindgen(raw_module = "hookwait:glue/http.ts")]
extern "C" {
    #[wasm_bindgen(js_name = addHeader)]
    pub fn add_header(name: &str, value: &str);
    #[wasm_bindgen(catch)]
    pub fn response(status: u16, body: &[u8], socket: Option<&JsValue>) -> Thrown<Response>;
    #[wasm_bindgen(js_name = textResponse, catch)]
    pub fn text_response(status: u16, body: &str) -> Thrown<Response>;
    #[wasm_bindgen(js_name = streamedResponse, catch)]
    pub fn streamed_response(body: &ReadableStream) -> Thrown<Response>;
    #[wasm_bindgen(js_name = discardBody)]
    pub fn discard_body(response: &Response);
}

#[wasm_bindgen]
extern "C" {
    /// What a request and a response have in common.
    pub type Message;
    #[wasm_bindgen(method, getter)]
    fn headers(this: &Message) -> Headers;
    #[wasm_bindgen(method, getter)]
    pub fn body(this: &Message) -> Option<ReadableStream>;
    #[wasm_bindgen(method, catch)]
    fn bytes(this: &Message) -> Thrown<Promise>;

    #[wasm_bindgen(extends = Message)]
    pub type Request;
    #[wasm_bindgen(extends = Message)]
    pub type Response;
    #[wasm_bindgen(method, getter)]
    pub fn status(this: &Response) -> u16;

    type Headers;
    #[wasm_bindgen(method, catch)]
    fn get(this: &Headers, name: &str) -> Thrown<Option<String>>;

    pub type ReadableStream;
    #[wasm_bindgen(method, js_name = getReader, catch)]
    fn get_reader(this: &ReadableStream, options: &Object) -> Thrown<Reader>;
    pub type Reader;
    #[wasm_bindgen(method, catch)]
    fn read(this: &Reader) -> Thrown<Promise>;
    #[wasm_bindgen(method, js_name = readAtLeast, catch)]
    fn read_at_least(this: &Reader, bytes: u32, into: &Uint8Array) -> Thrown<Promise>;
    #[wasm_bindgen(js_name = Object)]
    type ReadResult;
    #[wasm_bindgen(method, getter)]
    fn value(this: &ReadResult) -> Option<Uint8Array>;

    #[wasm_bindgen(js_name = Uint8Array)]
    type Copyable;
    #[wasm_bindgen(method, js_name = subarray)]
    fn copy_in(this: &Copyable, start: usize, end: usize) -> Vec<u8>;

    pub type IdentityTransformStream;
    #[wasm_bindgen(constructor)]
    pub fn new() -> IdentityTransformStream;
    #[wasm_bindgen(method, getter)]
    pub fn readable(this: &IdentityTransformStream) -> ReadableStream;
    #[wasm_bindgen(method, getter)]
    pub fn writable(this: &IdentityTransformStream) -> WritableStream;
    pub type WritableStream;
    #[wasm_bindgen(method, js_name = getWriter, catch)]
    pub fn get_writer(this: &WritableStream) -> Thrown<Writer>;
    pub type Writer;
    #[wasm_bindgen(method)]
    pub fn write(this: &Writer, chunk: &Uint8Array) -> Promise;
    #[wasm_bindgen(method)]
    pub fn close(this: &Writer) -> Promise;
}

impl Message {
    pub fn header(&self, name: &str) -> Option<String> {
        self.headers().get(name).ok()?
    }

    pub fn whole_body(&self) -> impl Future<Output = Thrown<JsBytes>> + use<> {
        let reading = resolved(self.bytes());
        async { reading.await.map(JsBytes::new) }
    }
}

impl Reader {
    /// One that gives each chunk as it comes.
    pub fn of_chunks(stream: &ReadableStream) -> Thrown<Self> {
        stream.get_reader(&Object::new())
    }

    pub async fn chunk(&self) -> Thrown<Option<Uint8Array>> {
        Ok(resolved::<ReadResult>(self.read()).await?.value())
    }

    /// One that gives pieces of the size that is asked for.
    pub fn of_pieces(stream: &ReadableStream) -> Thrown<Self> {
        stream.get_reader(&js::object(&[("mode", &"byob".into())]))
    }

    /// The next `bytes` in one buffer, however they were sent. Fewer only at the end.
    pub async fn piece(&self, bytes: u32) -> Thrown<JsBytes> {
        let reading = self.read_at_least(bytes, &Uint8Array::new_with_length(bytes));
        Ok(JsBytes::new(resolved::<ReadResult>(reading).await?.value().unwrap_or_default()))
    }
}

/// The length that a request gives for its body. One too large to count is the largest there is.
pub fn declared_length(content_length: &str) -> Option<usize> {
    content_length.parse::<u64>().ok().map(|length| length.try_into().unwrap_or(usize::MAX))
}

/// Takes the bytes, so that WASM's copy is freed before anything is awaited.
pub fn moved_out(bytes: Vec<u8>) -> Uint8Array {
    Uint8Array::from(bytes.as_slice())
}

/// Bytes on the JavaScript heap, which is collected. WASM's memory only grows.
#[derive(Default)]
pub struct JsBytes {
    array: Uint8Array,
    size: usize,
}

impl JsBytes {
    pub fn new(array: Uint8Array) -> Self {
        Self { size: array.length() as usize, array }
    }
}

impl Bytes for JsBytes {
    fn size(&self) -> usize {
        self.size
    }

    fn read(&self, range: Range<usize>) -> Vec<u8> {
        self.array.unchecked_ref::<Copyable>().copy_in(range.start, range.end)
    }
}
