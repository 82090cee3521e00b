//! An object's reply as an HTTP response. A short one, as every delivery's is, travels in a header:
//! a body is a stream to set up, pump and await, which costs more than the rest of the hop.

use wasm_bindgen::JsValue;
use worker::web_sys::Response;

use super::js;
use crate::base::limits::KIB;
use crate::base::runtime::Bytes;

const HEADER: &str = "reply";
const HEADER_BYTES: usize = KIB;

pub fn to_response(reply: Vec<u8>) -> Result<Response, JsValue> {
    let fits_a_header = reply.len() <= HEADER_BYTES && reply.iter().all(u8::is_ascii_graphic);
    if !fits_a_header {
        return Response::new_with_opt_js_u8_array(Some(&js::moved_out(reply)));
    }
    let response = Response::new()?;
    response.headers().set(HEADER, &String::from_utf8_lossy(&reply))?;
    Ok(response)
}

pub async fn read(
    sending: impl Future<Output = Result<Response, JsValue>>,
) -> Result<Vec<u8>, JsValue> {
    let response = sending.await?;
    match response.headers().get(HEADER)? {
        Some(reply) => Ok(reply.into_bytes()),
        None => Ok(js::whole_body(response.array_buffer()).await?.read_all()),
    }
}
