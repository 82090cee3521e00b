//! WebSockets: one that the edge takes only to refuse it, and those that hibernate with an object.

use js_sys::{Array, Date};
use wasm_bindgen::prelude::*;

use super::js::{self, ObjectState};
use crate::base::socket::{PING, PONG, Socket};
use crate::sender::HeldSocket;

/// The header in which the edge tells an object who is connecting. A handshake has no body.
pub const PASS_HEADER: &str = "pass";
const OPEN: u16 = 1;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone, PartialEq)]
    pub type WebSocket;
    #[wasm_bindgen(method, catch)]
    pub fn accept(this: &WebSocket) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn send(this: &WebSocket, message: &JsValue) -> Result<(), JsValue>;
    #[wasm_bindgen(method, js_name = close, catch)]
    fn close_with(this: &WebSocket, code: u16) -> Result<(), JsValue>;
    #[wasm_bindgen(method, getter, js_name = readyState)]
    fn ready_state(this: &WebSocket) -> u16;
    #[wasm_bindgen(method, js_name = serializeAttachment, catch)]
    fn serialize_attachment(this: &WebSocket, note: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, js_name = deserializeAttachment, catch)]
    fn deserialize_attachment(this: &WebSocket) -> Result<JsValue, JsValue>;

    type WebSocketPair;
    #[wasm_bindgen(constructor, catch)]
    fn new() -> Result<WebSocketPair, JsValue>;

    type WebSocketRequestResponsePair;
    #[wasm_bindgen(constructor, catch)]
    fn new(request: &str, response: &str) -> Result<WebSocketRequestResponsePair, JsValue>;

    /// The part of an object's state that holds sockets.
    #[derive(Clone)]
    type Hibernation;
    #[wasm_bindgen(method, js_name = acceptWebSocket, catch)]
    fn accept_web_socket(this: &Hibernation, socket: &WebSocket) -> Result<(), JsValue>;
    #[wasm_bindgen(method, js_name = getWebSockets, catch)]
    fn get_web_sockets(this: &Hibernation) -> Result<Array, JsValue>;
    #[wasm_bindgen(method, js_name = setWebSocketAutoResponse, catch)]
    fn set_auto_response(
        this: &Hibernation,
        pair: &WebSocketRequestResponsePair,
    ) -> Result<(), JsValue>;
    #[wasm_bindgen(method, js_name = getWebSocketAutoResponseTimestamp, catch)]
    fn auto_responded_at(this: &Hibernation, socket: &WebSocket) -> Result<Option<Date>, JsValue>;
}

/// The client's end of a new connection, and ours.
pub fn pair() -> Result<(JsValue, WebSocket), JsValue> {
    let pair = WebSocketPair::new()?;
    Ok((js::property(&pair, "0"), js::property(&pair, "1").unchecked_into()))
}

/// Each of these throws on a socket that has closed, which its own event tells of.
impl Socket for WebSocket {
    fn send_text(&self, text: &str) {
        let _ = self.send(&text.into());
    }

    fn send_bytes(&self, bytes: &[u8]) {
        let _ = self.send(&js_sys::Uint8Array::from(bytes));
    }

    fn close(&self, code: u16) {
        let _ = self.close_with(code);
    }
}

/// A socket, with the object that holds it.
pub struct Hibernating(Hibernation, WebSocket);

impl Hibernating {
    pub fn of(state: &ObjectState, socket: WebSocket) -> Self {
        Self(state.clone().unchecked_into(), socket)
    }

    pub fn accept(state: &ObjectState, socket: WebSocket) -> Result<Self, JsValue> {
        let Self(state, socket) = Self::of(state, socket);
        state.set_auto_response(&WebSocketRequestResponsePair::new(PING, PONG)?)?;
        state.accept_web_socket(&socket)?;
        Ok(Self(state, socket))
    }

    /// One that we have closed is listed until its client agrees, which a dead one never does.
    pub fn all(state: &ObjectState) -> Vec<Self> {
        let sockets = state.unchecked_ref::<Hibernation>().get_web_sockets().unwrap_or_default();
        let sockets = sockets.iter().map(|socket| Self::of(state, socket.unchecked_into()));
        sockets.filter(|it| it.1.ready_state() == OPEN).collect()
    }
}

impl PartialEq for Hibernating {
    fn eq(&self, other: &Self) -> bool {
        self.1 == other.1
    }
}

impl Socket for Hibernating {
    fn send_text(&self, text: &str) {
        self.1.send_text(text);
    }

    fn send_bytes(&self, bytes: &[u8]) {
        self.1.send_bytes(bytes);
    }

    fn close(&self, code: u16) {
        self.1.close(code);
    }
}

impl HeldSocket for Hibernating {
    fn set_note(&self, note: &str) {
        let _ = self.1.serialize_attachment(note);
    }

    fn note(&self) -> Option<String> {
        self.1.deserialize_attachment().ok()?.as_string()
    }

    fn pinged_at(&self) -> Option<i64> {
        Some(self.0.auto_responded_at(&self.1).ok()??.get_time() as i64)
    }
}
