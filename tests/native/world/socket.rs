//! WebSockets, and the clients at their far ends: a listener passes each call to the receiver.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use data_encoding::BASE64URL_NOPAD;
use futures_util::future::{Either, select};
use hookwait::base::socket::Socket;
use hookwait::sender::{Answer, HeldSocket};
use serde_json::{Value, json};

use super::executor::Group;
use super::http::Request;
use super::platform::{Part, Platform};
use super::{edge, sender};

/// Where every listener forwards to.
pub const FORWARD_TO: &str = "https://private.example.com";
/// The least that Cloudflare, and Python's client, have allowed.
const MESSAGE_BYTES: usize = 1 << 20;
const BROKEN: u16 = 1_006;

/// One connection, from the handshake to its close.
#[derive(Clone)]
pub struct Wire(Rc<State>);

struct State {
    platform: Rc<Platform>,
    /// The sender's object that took it.
    holder: RefCell<Option<String>>,
    note: RefCell<Option<String>>,
    close_code: Cell<Option<u16>>,
    /// Every text message that has reached the client.
    messages: RefCell<Vec<Value>>,
    /// The body of the call that is arriving.
    body: RefCell<Vec<u8>>,
    /// It reads and answers nothing.
    is_hung: Cell<bool>,
    /// Nor has it pinged since then.
    vanished_at: Cell<Option<i64>>,
    work: Group,
}

/// What a test does as the client.
impl Wire {
    /// Starts a handshake as a standard client would. `path` is under the API's prefix.
    pub fn open(platform: &Rc<Platform>, path: &str, key: &str) -> Self {
        let key = BASE64URL_NOPAD.encode(key.as_bytes());
        let request = Request::new("GET", &format!("/api/v1/webhooks{path}"), "")
            .with_header("upgrade", "websocket")
            .with_header("sec-websocket-protocol", &format!("hookwait.v1, hookwait.key.{key}"));
        let wire = Self(Rc::new(State {
            platform: Rc::clone(platform),
            holder: RefCell::default(),
            note: RefCell::default(),
            close_code: Cell::default(),
            messages: RefCell::default(),
            body: RefCell::default(),
            is_hung: Cell::default(),
            vanished_at: Cell::default(),
            work: Group::default(),
        }));
        let handshake = edge::serve(Rc::clone(platform), request, Some(wire.clone()));
        platform.spawn(async { assert_eq!(handshake.await.status, 101) });
        wire
    }

    pub fn close_code(&self) -> Option<u16> {
        self.0.close_code.get()
    }

    pub fn is_hung(&self) -> bool {
        self.0.is_hung.get()
    }

    /// The messages of this type that it has had.
    pub fn messages(&self, kind: &str) -> Vec<Value> {
        self.0.messages.borrow().iter().filter(|it| it["type"] == kind).cloned().collect()
    }

    pub fn say(&self, text: String) {
        let wire = self.clone();
        self.0.platform.spawn(async move {
            let platform = &wire.0.platform;
            platform.executor.sleep(platform.roll(0..=platform.faults.get().latency_ms)).await;
            if wire.close_code().is_none() {
                wire.tell_holder(|sender| sender.on_message(&wire, Some(&text)));
            }
        });
    }

    /// Its process is killed, and the server hears of that.
    pub fn kill(&self) {
        self.0.platform.executor.kill(&self.0.work);
        if self.close_code().is_none() {
            self.cut();
            self.tell_holder(|sender| sender.on_close(self));
        }
    }

    /// It goes on pinging, and does nothing else.
    pub fn hang(&self) {
        self.0.is_hung.set(true);
        self.0.platform.executor.kill(&self.0.work);
    }

    /// Its laptop's lid is shut, and the server hears nothing.
    pub fn vanish(&self) {
        self.hang();
        self.0.vanished_at.update(|at| at.or(Some(self.0.platform.clock(Part::Senders))));
    }

    fn tell_holder(&self, event: impl FnOnce(&sender::Core)) {
        if let Some(name) = &*self.0.holder.borrow() {
            event(&sender::SenderObject::invoked(&self.0.platform, name).sender);
        }
    }

    fn forward(&self, call: &Value, body: Vec<u8>) {
        let (wire, call, platform) = (self.clone(), call.clone(), Rc::clone(&self.0.platform));
        let batch = platform.batch_in_hand.get();
        sender::risk_death(&platform, self.0.holder.borrow().as_ref().unwrap());
        self.0.platform.executor.spawn(&self.0.work, async move {
            platform.batch_in_hand.set(batch);
            platform.note("call through a relay");
            let url = format!("{FORWARD_TO}{}", call["path"].as_str().unwrap());
            let headers = serde_json::from_value(call["headers"].clone()).unwrap();
            let posting = Box::pin(platform.receiver.post(&platform, url, headers, body));
            let timeout = platform.executor.sleep(call["timeoutMs"].as_i64().unwrap());
            let mut answer = match select(posting, timeout).await {
                Either::Left((Answer::Status { status, retry_after }, _)) => {
                    json!({ "status": status, "retryAfter": retry_after })
                }
                Either::Left(_) => json!({ "error": "unreachable" }),
                Either::Right(_) => json!({ "error": "timeout" }),
            };
            (answer["type"], answer["id"]) = ("answer".into(), call["id"].clone());
            wire.say(answer.to_string());
        });
    }
}

/// What the platform does with it.
impl Wire {
    pub(super) fn give_to(&self, holder: &str) {
        self.0.holder.replace(Some(holder.to_owned()));
    }

    pub(super) fn cut(&self) {
        self.close(BROKEN);
    }

    fn is_reading(&self) -> bool {
        self.close_code().is_none() && !self.0.is_hung.get()
    }
}

impl PartialEq for Wire {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Socket for Wire {
    fn send_text(&self, text: &str) {
        if self.is_reading() {
            assert!(self.0.body.borrow().is_empty(), "a message came inside a body");
            self.0.messages.borrow_mut().push(serde_json::from_str(text).unwrap());
        }
    }

    fn send_bytes(&self, bytes: &[u8]) {
        assert!(bytes.len() <= MESSAGE_BYTES);
        if self.is_reading() {
            self.0.body.borrow_mut().extend(bytes);
            let call = self.0.messages.borrow().last().cloned().unwrap();
            if call["size"] == self.0.body.borrow().len() {
                self.forward(&call, self.0.body.take());
            }
        }
    }

    fn close(&self, code: u16) {
        if self.close_code().is_none() && code == 4_408 {
            self.0.platform.note("listener is found dead");
        }
        self.0.close_code.update(|first| first.or(Some(code)));
    }
}

impl HeldSocket for Wire {
    fn set_note(&self, note: &str) {
        assert!(note.len() <= 2_048, "the platform keeps no more");
        self.0.note.replace(Some(note.to_owned()));
    }

    fn note(&self) -> Option<String> {
        self.0.note.borrow().clone()
    }

    fn pinged_at(&self) -> Option<i64> {
        self.0.vanished_at.get().or(Some(self.0.platform.clock(Part::Senders)))
    }
}
