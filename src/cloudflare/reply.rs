//! An object's reply as an HTTP response. A short one, as every delivery's is, travels in a header:
//! a body is a stream to set up, pump and await, which costs more than the rest of the hop.

use js_sys::Promise;
use wasm_bindgen::prelude::*;

use super::http::{self, Response};
use super::tasks::{Thrown, resolved};
use crate::base::limits::KIB;

const HEADER_BYTES: usize = KIB;

#[wasm_bindgen(raw_module = "hookwait:glue/http.ts")]
extern "C" {
    #[wasm_bindgen(js_name = replyInHeader, catch)]
    fn reply_in_header(reply: &str) -> Thrown<Response>;
    #[wasm_bindgen(js_name = replyOf)]
    fn reply_of(sending: Promise) -> Promise;
}

pub fn to_response(reply: Vec<u8>) -> Thrown<Response> {
    let fits_a_header = reply.len() <= HEADER_BYTES && reply.iter().all(u8::is_ascii_graphic);
    match fits_a_header.then(|| str::from_utf8(&reply)) {
        Some(Ok(text)) => reply_in_header(text),
        _ => http::response(200, &reply, None),
    }
}

pub fn read(sending: Thrown<Promise>) -> impl Future<Output = Thrown<Vec<u8>>> {
    let reading = resolved::<JsValue>(sending.map(reply_of));
    async {
        let reply = reading.await?;
        Ok(match reply.as_string() {
            Some(text) => text.into_bytes(),
            None => reply.unchecked_into::<js_sys::Uint8Array>().to_vec(),
        })
    }
}
