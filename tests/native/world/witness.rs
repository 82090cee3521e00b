//! Tells the simulator what each endpoint durably did, in order. No caller could know that: its
//! answer may be lost, or be an error although the write persisted.

use std::rc::Rc;

use futures_util::FutureExt;
use hookwait::base::codec;
use hookwait::base::error::{Code, Error, Result};
use hookwait::endpoint::Actor;
use hookwait::endpoint::EndpointRuntime;
use hookwait::model::messages::endpoint::{Command, Message};
use serde_json::Value;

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
    pub command: Command,
    pub answer: Result<Value>,
    /// The object said that it had failed, and `answer` is what it did, if anything.
    pub is_disowned: bool,
}

/// A message on its way through an endpoint's object.
pub struct Watched {
    label: usize,
    message: Buffer,
    rehearsed: Option<Vec<u8>>,
}

impl Watched {
    /// Called in the turn that handles the message. `None` if nobody is watching.
    pub fn begin(object: &Object, label: usize, message: &Buffer) -> Option<Self> {
        object.platform.witness.borrow().as_ref()?;
        let may_hide_answer = matches!(
            object.disk.mishap.get(),
            Some(Mishap::CommitFailsYetPersists(_) | Mishap::AlarmWriteFails)
        );
        let mut rehearsed = None;
        if may_hide_answer && can_rehearse(object, message) {
            rehearsed = rehearse(object, message.clone());
        } else if may_hide_answer {
            object.call_off_mishap();
        }
        Some(Self { label, message: message.clone(), rehearsed })
    }

    /// Called once the turn that made `reply` is durable.
    pub fn report(self, object: &Object, reply: Vec<u8>) {
        let said = decode(reply);
        let is_disowned = said.as_ref().is_err_and(|error| error.code == Code::Unavailable);
        let answer = match self.rehearsed {
            Some(rehearsed) if is_disowned => decode(rehearsed),
            _ => said,
        };
        let Message { command, .. } = codec::header(&self.message).unwrap();
        if let Some(witness) = &*object.platform.witness.borrow() {
            witness(Commit { label: self.label, object, command, answer, is_disowned });
        }
    }
}

fn decode(reply: Vec<u8>) -> Result<Value> {
    codec::decode_reply(reply).map(|json| serde_json::from_slice(&json).unwrap())
}

fn can_rehearse(object: &Object, message: &Buffer) -> bool {
    let Message { command, .. } = codec::header(message).unwrap();
    let stores =
        matches!(command, Command::Ingest(_) | Command::Create { .. } | Command::Replay { .. });
    !stores || object.platform.can_rehearse_storing.get()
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

    fn dispatch(
        &self,
        _: &str,
        _: Vec<u8>,
    ) -> impl Future<Output = Result<Option<Stream>>> + use<> {
        std::future::ready(Err(Error::unavailable("A rehearsal sends nothing")))
    }
}
