//! Tells the simulator what each endpoint durably did, in order. No caller could know that: its
//! answer may be lost, or be an error although the write persisted.

use std::rc::Rc;
use std::task::Poll;

use futures_util::FutureExt;
use hookwait::base::codec;
use hookwait::base::error::{Code, Error, Result};
use hookwait::edge::Address;
use hookwait::endpoint::Actor;
use hookwait::endpoint::EndpointRuntime;
use hookwait::model::ids::{IdKey, Kind, ObjectName};
use hookwait::model::messages::endpoint::{Command, Message};
use hookwait::model::place::LocationHint;
use serde_json::{Value, json};

use super::ID_KEY;
use super::faults::Mishap;
use super::invocation::{Buffer, Invocation};
use super::object::Object;
use super::sender::Stream;

pub type Witness = Box<dyn Fn(Commit)>;
pub type TurnWitness = Box<dyn Fn(&Object)>;

pub struct Commit<'a> {
    /// Of the request that the message was sent for.
    pub label: usize,
    pub object: &'a Object,
    pub command: &'a Command,
    pub answer: Result<Value>,
    /// The object said that it had failed, and `answer` is what it did, if anything.
    pub is_disowned: bool,
    /// It is not from the message's first turn. A delivery that takes several is told of in the
    /// turn that stores it, and again in the turn that answers.
    pub is_belated: bool,
}

/// A message on its way through an endpoint's object.
pub struct Watched {
    label: usize,
    command: Command,
    rehearsed: Option<Vec<u8>>,
}

impl Watched {
    /// Called in the first turn that handles the message. `None` if nobody is watching.
    pub fn begin(object: &Object, label: usize, message: &Buffer) -> Option<Rc<Self>> {
        object.platform.witness.borrow().as_ref()?;
        let Message { command, .. } = codec::header(message).unwrap();
        let may_hide_answer = matches!(
            object.disk.mishap.get(),
            Some(Mishap::CommitFailsYetPersists(_) | Mishap::AlarmWriteFails)
        );
        let rehearsed = match command {
            _ if !may_hide_answer => None,
            // What it stored shows what it did.
            Command::Ingest(_) => None,
            Command::Create { .. } | Command::CreateExtended { .. } | Command::Replay { .. }
                if !object.platform.can_rehearse_storing.get() =>
            {
                object.call_off_mishap();
                None
            }
            _ => rehearse(object, message.clone()),
        };
        Some(Rc::new(Self { label, command, rehearsed }))
    }

    /// Runs one of the message's turns. It has no effect if nothing came of it yet.
    pub fn turn(
        self: &Rc<Self>,
        object: &Object,
        is_belated: bool,
        work: impl FnOnce() -> Poll<Vec<u8>>,
    ) -> (Poll<Vec<u8>>, Option<Effect>) {
        let is_ingest = matches!(self.command, Command::Ingest(_));
        let newest = || is_ingest.then(|| newest_delivery(object)).flatten();
        let (before, poll) = (newest(), work());
        let said = match &poll {
            Poll::Ready(reply) => Some(decode(reply.clone())),
            Poll::Pending => None,
        };
        let is_disowned = matches!(&said, Some(Err(error)) if error.code == Code::Unavailable);
        let is_told = said.is_some() && !is_disowned;
        let stored = || newest().filter(|it| Some(it.0) > before.as_ref().map(|it| it.0));
        let done = match &self.rehearsed {
            _ if is_told => None,
            Some(rehearsed) => Some(decode(rehearsed.clone())),
            None => stored().map(|(seq, nonce)| Ok(accepted(object, seq, &nonce))),
        };
        let watched = Rc::clone(self);
        (poll, done.or(said).map(|answer| Effect { watched, answer, is_disowned, is_belated }))
    }
}

/// What a turn did for a message, to be told if the turn is durable.
pub struct Effect {
    watched: Rc<Watched>,
    answer: Result<Value>,
    is_disowned: bool,
    is_belated: bool,
}

impl Effect {
    pub fn report(self, object: &Object) {
        let Self { watched, answer, is_disowned, is_belated } = self;
        let (label, command) = (watched.label, &watched.command);
        if let Some(witness) = &*object.platform.witness.borrow() {
            witness(Commit { label, object, command, answer, is_disowned, is_belated });
        }
    }
}

fn decode(reply: Vec<u8>) -> Result<Value> {
    codec::decode_reply(reply).map(|json| serde_json::from_slice(&json).unwrap())
}

/// Its row and its nonce. A blank object has no such table.
fn newest_delivery(object: &Object) -> Option<(i64, Vec<u8>)> {
    let query = "SELECT seq, nonce FROM deliveries ORDER BY seq DESC LIMIT 1";
    let mut query = object.disk.connection.prepare_cached(query).ok()?;
    query.query_row([], |row| Ok((row.get(0)?, row.get(1)?))).ok()
}

/// The answer that the request which stored this delivery has coming.
fn accepted(object: &Object, seq: i64, nonce: &[u8]) -> Value {
    let Address::Endpoint(name) = object.address else { unreachable!() };
    let id = IdKey::new(ID_KEY).mint(Kind::Delivery, name, seq, nonce);
    json!({ "Accepted": { "delivery_id": id } })
}

/// The answer that the message would get with nothing going wrong. It draws the same random
/// numbers as the real turn will, and leaves no trace. `None` for a long poll.
fn rehearse(object: &Object, message: Buffer) -> Option<Vec<u8>> {
    let Object { platform, disk, .. } = object;
    let (mishap, entropy) = (disk.mishap.take(), platform.entropy.borrow().clone());
    let runtime = Invocation {
        platform: platform.clone(),
        part: object.part(),
        budget: Rc::default(),
        role: Rehearsal,
    };
    let actor = Actor::new(runtime, disk.sql(), object.settings());
    let mut reply = None;
    disk.savepoint(|| {
        reply = actor.handle(message).now_or_never();
        false
    });
    disk.mishap.set(mishap);
    platform.entropy.replace(entropy);
    reply
}

struct Rehearsal;

impl EndpointRuntime for Invocation<Rehearsal> {
    type Outcomes = Stream;

    fn spawn(&self, _: impl Future<Output = ()> + 'static) {}

    async fn alarm(&self) -> Result<Option<i64>> {
        Ok(None)
    }

    fn set_alarm(&self, _: i64) -> Result<()> {
        Ok(())
    }

    fn call(
        &self,
        _: ObjectName,
        _: Option<LocationHint>,
        _: Vec<u8>,
    ) -> impl Future<Output = Result<Vec<u8>>> + use<> {
        std::future::ready(Err(Error::unavailable("A rehearsal sends nothing")))
    }

    fn call_registry(&self, _: Vec<u8>) -> impl Future<Output = Result<Vec<u8>>> + use<> {
        std::future::ready(Err(Error::unavailable("A rehearsal sends nothing")))
    }

    fn call_sender(&self, _: &str, _: Vec<u8>) -> impl Future<Output = Result<Vec<u8>>> + use<> {
        std::future::ready(Err(Error::unavailable("A rehearsal sends nothing")))
    }

    fn dispatch(
        &self,
        _: &str,
        _: Vec<u8>,
    ) -> impl Future<Output = Result<Option<Stream>>> + use<> {
        std::future::ready(Err(Error::unavailable("A rehearsal sends nothing")))
    }
}
