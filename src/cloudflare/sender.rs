//! The senders' Durable Object class, which also holds relays' sockets.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::{JsString, Uint8Array};
use wasm_bindgen::prelude::*;

use super::calls::{Callee, as_result};
use super::http::{self, IdentityTransformStream, JsBytes, Request, Response, moved_out};
use super::js::{self, Env, ObjectState};
use super::objects::{SENDER_BUSY, ring, serve};
use super::outbound::make_call;
use super::platform::Platform;
use super::requests;
use super::sockets::{self, Hibernating, PASS_HEADER, WebSocket};
use super::storage::ObjectSql;
use super::tasks::{self, Pending, Thrown};
use crate::base::error::Result;
use crate::base::limits::CLIENT_MESSAGE_CHARS;
use crate::base::socket::Socket;
use crate::base::sql::Sql;
use crate::edge::Address;
use crate::model::ids::ObjectName;
use crate::model::settings::Settings;
use crate::sender::{Answer, Call, Sender, SenderRuntime};

const NORMAL_CLOSE: u16 = 1_000;

#[wasm_bindgen]
pub struct SenderObject {
    state: ObjectState,
    sender: Rc<Sender<Platform<SenderRole>>>,
}

#[wasm_bindgen]
impl SenderObject {
    #[wasm_bindgen(constructor)]
    pub fn new(state: ObjectState, env: Env) -> Self {
        let (settings, role) = (Rc::new(Settings::read(&env)), SenderRole(state.clone()));
        Self { state, sender: Sender::new(Platform { env, role }, settings) }
    }

    /// Answers once the batch has ended, with all its lines. A busy sender has none.
    pub fn answer(&self, message: Uint8Array, reply: Pending) {
        let sender = Rc::clone(&self.sender);
        let answer = async move {
            let lines = RefCell::new(Vec::new());
            if let Some(batch) = sender.accept(JsBytes::new(message)).await? {
                batch.run(|more| lines.borrow_mut().extend(more)).await;
            }
            as_result(lines.take())
        };
        requests::run(reply, Box::pin(answer));
    }

    /// Answers with headers at once, so that the endpoint's fetch stops counting among its six.
    pub fn fetch(&self, request: &Request, response: Pending) {
        if let Some(pass) = request.header(PASS_HEADER) {
            response.settle(self.connect(&pass).map(Into::into));
            return tasks::run();
        }
        let (state, sender) = (self.state.clone(), Rc::clone(&self.sender));
        serve(request, response, async move |message| {
            let stream = IdentityTransformStream::new();
            let writer = stream.writable().get_writer()?;
            let Some(batch) = sender.accept(message).await? else {
                return http::response(SENDER_BUSY, &[], None).map(Into::into);
            };
            state.spawn(async move {
                // If the endpoint has died these writes fail, and its leases cover for them.
                batch.run(|line| js::ignore(writer.write(&moved_out(line)))).await;
                js::ignore(writer.close());
            });
            http::streamed_response(&stream.readable()).map(Into::into)
        });
    }

    pub fn alarm(&self, done: Pending) {
        let sender = Rc::clone(&self.sender);
        ring(done, async move { sender.catch_up().await });
    }

    #[wasm_bindgen(js_name = webSocketMessage)]
    pub fn web_socket_message(&self, socket: WebSocket, message: &JsValue) {
        // A long one is not even copied in, since WASM's memory never shrinks.
        let text = message.dyn_ref::<JsString>().filter(|it| it.length() <= CLIENT_MESSAGE_CHARS);
        let text = text.and_then(|text| text.as_string());
        self.sender.on_message(&Hibernating::of(&self.state, socket), text.as_deref());
        tasks::run();
    }

    #[wasm_bindgen(js_name = webSocketClose)]
    pub fn web_socket_close(&self, socket: WebSocket) {
        let socket = Hibernating::of(&self.state, socket);
        self.sender.on_close(&socket);
        socket.close(NORMAL_CLOSE);
        tasks::run();
    }
}

impl SenderObject {
    fn connect(&self, pass: &str) -> Thrown<Response> {
        let (client, server) = sockets::pair()?;
        self.sender.on_connect(Hibernating::accept(&self.state, server)?, pass);
        let sender = Rc::clone(&self.sender);
        self.state.spawn(async move { drop(sender.catch_up().await) });
        http::response(101, &[], Some(&client))
    }
}

struct SenderRole(ObjectState);

impl SenderRuntime for Platform<SenderRole> {
    type Socket = Hibernating;

    fn send(&self, call: Call) -> impl Future<Output = Answer> {
        make_call(&self.env, call)
    }

    /// A test's clock replaces `Date.now`, and leaves the constructor alone.
    fn receivers_now(&self) -> i64 {
        js_sys::Date::new_0().get_time() as i64
    }

    fn sockets(&self) -> Vec<Hibernating> {
        Hibernating::all(&self.role.0)
    }

    fn storage(&self) -> Box<dyn Sql> {
        ObjectSql::boxed(self.role.0.storage())
    }

    fn set_alarm(&self, at: i64) -> Result<()> {
        self.role.0.set_alarm(at)
    }

    fn call(&self, to: ObjectName, message: Vec<u8>) -> impl Future<Output = Result<Vec<u8>>> {
        Callee::at(&self.env, Address::Endpoint(to)).ask_abortably(message)
    }

    fn call_registry(&self, message: Vec<u8>) -> impl Future<Output = Result<Vec<u8>>> {
        Callee::at(&self.env, Address::Registry).ask_abortably(message)
    }
}
