//! A whole deployment in virtual time: the production core and its SQL, on a stand-in for
//! Cloudflare that enforces the limits which local workerd does not.
//!
//! Nothing runs between a test's calls. Messages take no time, so once a call returns, the
//! callbacks that it caused have had their first attempt.

mod alarm;
mod capacity;
mod disk;
mod edge;
mod executor;
mod faults;
mod http;
mod invocation;
mod object;
mod old_release;
mod partitioned;
mod platform;
mod providers;
mod receiver;
mod sender;
mod socket;
mod tests;
mod witness;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

pub use faults::{Faults, Mishap};
use futures_channel::oneshot;
use hookwait::base::codec::{MessageWriter, decode_reply};
use hookwait::edge::Address;
use hookwait::model::ids::ObjectName;
pub use http::{Reply, Request, hmac_sha256};
pub use object::Object;
pub use partitioned::{DOES_NOT_APPLY, SWITCH};
pub use platform::{Part, Platform};
pub use receiver::{Reaction, Received};
use rusqlite::Connection;
use serde_json::Value;
pub use socket::{FORWARD_TO, Wire};
pub use witness::Commit;

/// 2030-01-01T00:00:00Z.
pub const START_MS: i64 = 1_893_456_000_000;
pub const ORIGIN: &str = "https://hooks.example.com";
pub const API_KEY: &str = "test-api-key-0123456789abcdef0123456789";
pub const MASTER_KEY: &str = "test-master-key-0123456789abcdef0123456789";
pub const ID_KEY: &str = "test-id-key-0123456789abcdef0123456789";
pub const CALLBACK_SECRET: &str = "whsec_dGVzdC1jYWxsYmFjay1zZWNyZXQtMDEyMzQ1Njc4OWFi";
/// What [`World::deliver`] signs with.
pub const STRIPE_SECRET: &str = "whsec_test_stripe_secret";
/// Stands for the registry wherever an endpoint's declared id names an object.
pub const REGISTRY: &str = "(registry)";

/// No request takes this long, whatever goes wrong.
const REQUEST_MS: i64 = 3_600_000;

pub struct World {
    pub platform: Rc<Platform>,
    /// The endpoints that the [`SWITCH`] has partitioned.
    partitioned: RefCell<BTreeSet<String>>,
}

/// A request that has been sent.
pub struct Pending(oneshot::Receiver<Reply>);

impl Pending {
    /// Gives the reply once, if it has come.
    pub fn reply(&mut self) -> Option<Reply> {
        self.0.try_recv().unwrap()
    }
}

/// Settings.
impl World {
    pub fn new(seed: u64) -> Self {
        Self { platform: Platform::new(seed), partitioned: RefCell::default() }
            .with_var("HOOKWAIT_API_KEY", API_KEY)
            .with_var("HOOKWAIT_MASTER_KEY", MASTER_KEY)
            .with_var("HOOKWAIT_ID_KEY", ID_KEY)
            .with_var("HOOKWAIT_CALLBACK_SECRET", CALLBACK_SECRET)
    }

    pub fn with_var(self, name: &str, value: impl ToString) -> Self {
        self.set_var(name, value);
        self
    }

    /// A service or Workflows binding. Calls through it reach the receiver.
    pub fn with_binding(self, name: &str) -> Self {
        self.platform.env.borrow_mut().bindings.insert(name.to_owned());
        self.restart();
        self
    }

    /// Deploys again with this setting. An empty value unsets it.
    pub fn set_var(&self, name: &str, value: impl ToString) {
        self.platform.env.borrow_mut().vars.insert(name.to_owned(), value.to_string());
        self.restart();
    }

    /// Until [`World::finish_deploy`], this part keeps the settings that it has now.
    pub fn hold_back(&self, part: Part) {
        let env = self.platform.env.borrow().clone();
        self.platform.held_back.borrow_mut().entry(part).or_insert(env);
    }

    /// The same for an endpoint's object, by its declared id.
    pub fn hold_back_object(&self, id: &str) {
        self.hold_back(self.object(id).part());
    }

    /// Until [`World::finish_deploy`], the object knows only 0.1.0's commands and fields.
    pub fn hold_back_at_0_1_0(&self, id: &str) {
        self.object(id).is_0_1_0.set(true);
    }

    /// Every part that was held back gets today's code and settings.
    pub fn finish_deploy(&self) {
        self.platform.held_back.take();
        self.platform.objects.borrow().values().for_each(|object| object.is_0_1_0.set(false));
        self.restart();
    }
}

/// Requests and time.
impl World {
    /// `path` is under `/api/v1/webhooks`. A null `body` is left out.
    pub fn api(&self, method: &str, path: &str, body: Value) -> Reply {
        self.send(Request::api(method, path, &body))
    }

    pub fn get(&self, path: &str) -> Reply {
        self.api("GET", path, Value::Null)
    }

    /// As Stripe would, with [`STRIPE_SECRET`]. `event` is a JSON value or its text.
    pub fn deliver(&self, url: &str, event: impl ToString) -> Reply {
        self.send(Request::stripe(url, STRIPE_SECRET, &event.to_string(), self.now()))
    }

    /// Time passes only if the request waits for it.
    pub fn send(&self, request: Request) -> Reply {
        self.finish(self.start(request))
    }

    /// Requests that are started one after another run together, once the world next moves.
    pub fn start(&self, request: Request) -> Pending {
        let (reply, replied) = oneshot::channel();
        self.start_then(request, |it| drop(reply.send(it)));
        Pending(replied)
    }

    pub fn start_then(&self, request: Request, on_reply: impl FnOnce(Reply) + 'static) {
        let serving = edge::serve(Rc::clone(&self.platform), request, None);
        self.platform.spawn(async { on_reply(serving.await) });
    }

    pub fn finish(&self, mut pending: Pending) -> Reply {
        let deadline = self.now() + REQUEST_MS;
        loop {
            if let Some(reply) = pending.reply() {
                self.advance(0);
                self.expect_allowed(&reply);
                return reply;
            }
            assert!(self.platform.executor.step(deadline), "a request was never answered");
        }
    }

    pub fn now(&self) -> i64 {
        self.platform.now()
    }

    /// Runs everything that is due in the next `ms`, each at its own time.
    pub fn advance(&self, ms: i64) {
        self.platform.executor.run_until(self.now() + ms);
    }
}

/// The outside.
impl World {
    /// Until this is called, every callback gets 200.
    pub fn on_callback(&self, script: impl FnMut(&Received) -> Reaction + 'static) {
        self.platform.receiver.script.replace(Some(Box::new(script)));
    }

    /// Opens a WebSocket. `path` is under `/api/v1/webhooks`.
    pub fn connect(&self, path: &str, key: &str) -> Wire {
        let wire = Wire::open(&self.platform, path, key);
        self.advance(0);
        wire
    }

    /// Connects a listener that has the API key.
    pub fn listen(&self, relay: &str) -> Wire {
        self.connect(&format!("/relays/{relay}/listen"), API_KEY)
    }

    /// Gives a sender a batch as an endpoint would, and returns the lines that it answers with.
    pub fn hand_to_sender(&self, message: Vec<u8>) -> Vec<u8> {
        sender::run_alone(&self.platform, message.into())
    }

    /// The registry's answer to a command, as an edge of any release might send it.
    pub fn hand_to_registry(&self, command: &Value) -> Value {
        let message = MessageWriter::default().finish(command).unwrap();
        let (registry, reply) = (self.object(REGISTRY), Rc::new(RefCell::new(None)));
        let slot = Rc::clone(&reply);
        self.platform.spawn(async move {
            let answer = registry.receive(Vec::new(), message.into()).await;
            slot.replace(answer);
        });
        self.advance(100);
        serde_json::from_slice(&decode_reply(reply.take().unwrap()).unwrap()).unwrap()
    }

    /// Every attempt so far, accepted or not.
    pub fn received(&self) -> Vec<Received> {
        self.platform.receiver.received.borrow().clone()
    }

    /// The same, and forgets them.
    pub fn take_received(&self) -> Vec<Received> {
        self.platform.receiver.received.take()
    }

    pub fn logs(&self) -> Vec<Value> {
        self.platform.logs.borrow().iter().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// Objects, each named by its endpoint's declared id, as `shop#3` or as [`REGISTRY`].
impl World {
    /// Its fields count requests and alarm runs, and switch faults on.
    pub fn object(&self, id: &str) -> Rc<Object> {
        self.expect_one_object(id);
        let is_registry = id == REGISTRY;
        let address =
            if is_registry { Address::Registry } else { Address::Endpoint(ObjectName::of(id)) };
        self.platform.object(address)
    }

    /// How many objects with storage have ever been named, by the core or by the test.
    pub fn object_count(&self) -> usize {
        self.platform.objects.borrow().len()
    }

    /// After writing through it, [`World::crash`] the object so that it reads its storage again.
    pub fn db(&self, id: &str) -> Rc<Connection> {
        Rc::clone(&self.object(id).disk.connection)
    }

    pub fn alarm(&self, id: &str) -> Option<i64> {
        self.object(id).alarm.at()
    }

    pub fn lose_alarm(&self, id: &str) {
        let object = self.object(id);
        object.alarm.lose(&object);
    }

    pub fn crash(&self, id: &str) {
        self.objects_of(id).iter().for_each(|object| object.crash());
    }

    /// Every isolate, object and sender loses its memory.
    pub fn restart(&self) {
        self.platform.restart();
    }

    /// From now on, each of the object's statements fails if `fails` says so of its text.
    pub fn fail_sql(&self, id: &str, fails: impl Fn(&str) -> bool + 'static) {
        self.object(id).disk.failing.replace(Some(Box::new(fails)));
    }

    pub fn spoil_next_turn(&self, id: &str, mishap: Mishap) {
        self.object(id).next_mishap.set(Some(mishap));
    }

    /// The platform's own limit on the object's database, which the core is not told.
    pub fn cap_storage(&self, id: &str, bytes: Option<i64>) {
        self.object(id).disk.cap_bytes.set(bytes);
    }

    pub fn on_commit(&self, witness: impl Fn(Commit) + 'static) {
        self.platform.witness.replace(Some(Box::new(witness)));
    }

    /// After every turn of every object, and after that turn's commit has been told.
    pub fn on_turn(&self, witness: impl Fn(&Object) + 'static) {
        self.platform.turn_witness.replace(Some(Box::new(witness)));
    }

    pub fn set_faults(&self, faults: Faults) {
        self.platform.faults.set(faults);
    }
}

/// The parts hold each other, so they are taken apart by hand.
impl Drop for World {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.restart();
            self.platform.executor.clear();
            self.platform.objects.take();
            self.platform.kept_by_senders.take();
            self.platform.receiver.script.take();
            self.platform.witness.take();
            self.platform.turn_witness.take();
        }
    }
}
