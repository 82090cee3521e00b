//! Calls to our own objects, and their replies.
//!
//! A small message goes as a call of the object's `answer` method, which is the quickest way in. A
//! fetch can do what that cannot: be aborted, be answered by degrees, carry a WebSocket, and leave
//! a large message unread until the object has room for it.

use js_sys::{Promise, Uint8Array};
use wasm_bindgen::prelude::*;

use super::http::{self, JsBytes, Response, add_header, moved_out};
use super::js::{self, Env};
use super::outbound::{AbortController, Abortable};
use super::sockets::PASS_HEADER;
use super::tasks::{Thrown, resolved};
use crate::base::error::{Error, Result};
use crate::base::limits::{KIB, SMALL_BODY_BYTES};
use crate::base::runtime::Bytes;
use crate::edge::Address;

/// How the runtime says that an object has no methods. Until a deploy reaches it, 0.1.0's has none.
const NO_METHODS: &str = "does not support RPC";
/// Where an object of 0.1.0 puts a short reply, in the place of a body.
const REPLY_HEADER: &str = "reply";
/// How the runtime says that an object has too many calls. Its `overloaded` flag says less: that is
/// also set when one costly call has passed the limit on CPU time or memory.
const TOO_MANY_CALLS: &str = "is overloaded";

#[wasm_bindgen(raw_module = "hookwait:glue/http.ts")]
extern "C" {
    #[wasm_bindgen(js_name = askObject, catch)]
    fn ask_object(
        namespace: &JsValue,
        name: &str,
        location_hint: Option<&str>,
        message: &Uint8Array,
    ) -> Thrown<Promise>;
    #[wasm_bindgen(js_name = fetchObject, catch)]
    fn fetch_object(
        namespace: &JsValue,
        name: &str,
        location_hint: Option<&str>,
        body: Option<&Uint8Array>,
        abort: Option<&AbortController>,
    ) -> Thrown<Promise>;
}

/// An object, as the runtime finds it.
pub struct Callee {
    namespace: JsValue,
    name: String,
    location_hint: Option<&'static str>,
}

impl Callee {
    pub fn at(env: &Env, address: Address) -> Self {
        let (binding, name, location_hint) = match address {
            Address::Registry => ("REGISTRY", "registry".to_owned(), None),
            // `glue/place.ts` binds it.
            Address::UnrestrictedRegistry => ("UNRESTRICTED_REGISTRY", "registry".to_owned(), None),
            Address::Endpoint(object) => ("ENDPOINTS", object.to_string(), None),
            Address::EndpointNear(object, near) => {
                ("ENDPOINTS", object.to_string(), Some(near.into()))
            }
        };
        Self { namespace: js::property(env, binding), name, location_hint }
    }

    pub fn sender(env: &Env, name: &str) -> Self {
        Self { namespace: js::property(env, "SENDERS"), name: name.to_owned(), location_hint: None }
    }

    /// Starts to send a message, and gives its reply. It cannot be aborted.
    pub fn ask(self, message: Uint8Array) -> impl Future<Output = Thrown<Vec<u8>>> {
        let asking = resolved(match message.length() as usize <= SMALL_BODY_BYTES {
            true => ask_object(&self.namespace, &self.name, self.location_hint, &message),
            false => self.fetch(Some(&message), None),
        });
        async move {
            let reply: JsValue = match asking.await {
                Err(thrown) if js::message(&thrown).contains(NO_METHODS) => {
                    resolved(self.fetch(Some(&message), None)).await
                }
                reply => reply,
            }?;
            match reply.as_string() {
                Some(text) => Ok(text.into_bytes()),
                None if reply.is_instance_of::<Uint8Array>() => {
                    Ok(JsBytes::new(reply.unchecked_into()).read_all())
                }
                None => reply_in(reply.unchecked_into()).await,
            }
        }
    }

    /// The same, as a fetch that is given back if this is dropped before the reply has come.
    pub fn ask_abortably(self, message: Vec<u8>) -> impl Future<Output = Result<Vec<u8>>> {
        self.post(message, reply_in)
    }

    /// Starts a fetch that is given back if this is dropped before `read` has finished with it.
    pub fn post<T>(
        self,
        message: Vec<u8>,
        read: impl AsyncFnOnce(Response) -> Thrown<T>,
    ) -> impl Future<Output = Result<T>> {
        let started = Abortable::new().map(|abortable| {
            let sending = self.fetch(Some(&moved_out(message)), Some(&abortable.controller));
            (resolved(sending), abortable)
        });
        let reading = async move {
            let (response, abortable) = started?;
            read(response.await?).await.inspect(|_| abortable.disarm())
        };
        async { reading.await.map_err(unreachable) }
    }

    /// Asks a sender's object for a WebSocket, and gives the client's end.
    pub async fn open_socket(self, pass: &str) -> Thrown<JsValue> {
        add_header("upgrade", "websocket");
        add_header(PASS_HEADER, pass);
        Ok(js::property(&resolved::<JsValue>(self.fetch(None, None)).await?, "webSocket"))
    }

    fn fetch(&self, body: Option<&Uint8Array>, abort: Option<&AbortController>) -> Thrown<Promise> {
        fetch_object(&self.namespace, &self.name, self.location_hint, body, abort)
    }
}

async fn reply_in(response: Response) -> Thrown<Vec<u8>> {
    match response.header(REPLY_HEADER) {
        Some(reply) => Ok(reply.into_bytes()),
        None => Ok(response.whole_body().await?.read_all()),
    }
}

/// The error for what a call threw.
pub fn unreachable(thrown: JsValue) -> Error {
    let is_overload = js::message(&thrown).contains(TOO_MANY_CALLS);
    Error { is_overload, ..js::failure("An object could not be reached", &thrown) }
}

/// What an object's `answer` returns. The runtime passes a short text quickest. It limits the size
/// of a result, but not that of a response's body.
pub fn as_result(reply: Vec<u8>) -> Thrown<JsValue> {
    if reply.len() > SMALL_BODY_BYTES {
        return as_response(reply);
    }
    let text = (reply.len() <= KIB).then(|| str::from_utf8(&reply).ok()).flatten();
    Ok(text.map_or_else(|| Uint8Array::from(reply.as_slice()).into(), JsValue::from_str))
}

/// What its `fetch` returns.
pub fn as_response(reply: Vec<u8>) -> Thrown<JsValue> {
    http::response(200, &reply, None).map(Into::into)
}
