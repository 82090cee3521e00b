//! Sender objects do the fetching, so that an endpoint's six fetches are never spent on a
//! destination that hangs. A sender stores nothing and calls nobody back: it takes a flight of
//! callbacks, or refuses it, and streams each one's outcome.

mod call;
mod runtime;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures_util::future::join_all;

pub use self::call::{Answer, Call};
pub use self::runtime::SenderRuntime;
use crate::base::codec;
use crate::base::error::Result;
use crate::base::limits::{ATTEMPT_MS, FETCHES_IN_FLIGHT, FLIGHT_START_MS};
use crate::base::runtime::{Bytes, within};
use crate::model::messages::sender::Verdict;
use crate::model::messages::sender::{Job, Outcome, SendBatch};
use crate::model::settings::Settings;

pub struct Sender<R> {
    runtime: R,
    settings: Rc<Settings>,
    busy_slots: Cell<usize>,
}

impl<R: SenderRuntime> Sender<R> {
    pub fn new(runtime: R, settings: Rc<Settings>) -> Rc<Self> {
        Rc::new(Self { runtime, settings, busy_slots: Cell::new(0) })
    }

    /// `None` when busy. Otherwise the caller must run the flight to its end.
    pub fn accept<B: Bytes>(self: &Rc<Self>, frame: B) -> Result<Option<Flight<R, B>>> {
        let manifest: SendBatch = codec::header(&frame)?;
        let busy_slots = self.busy_slots.get() + manifest.slots;
        if busy_slots > manifest.lane_slots.min(FETCHES_IN_FLIGHT) {
            return Ok(None);
        }
        self.busy_slots.set(busy_slots);
        Ok(Some(Flight {
            sender: Rc::clone(self),
            frame,
            slots: manifest.slots,
            jobs: RefCell::new(manifest.jobs.into_iter().enumerate()),
            start_by: self.runtime.now() + FLIGHT_START_MS,
        }))
    }
}

pub struct Flight<R, B> {
    sender: Rc<Sender<R>>,
    frame: B,
    slots: usize,
    jobs: RefCell<std::iter::Enumerate<std::vec::IntoIter<Job>>>,
    start_by: i64,
}

impl<R: SenderRuntime, B: Bytes> Flight<R, B> {
    pub async fn run(self, write_line: impl Fn(Vec<u8>)) {
        join_all((0..self.slots).map(|_| self.use_slot(&write_line))).await;
    }

    async fn use_slot(&self, write_line: &impl Fn(Vec<u8>)) {
        while let Some((index, job)) = self.next_job() {
            let outcome = Outcome { job: index, verdict: self.attempt(&job).await };
            let mut line = serde_json::to_vec(&outcome).unwrap_or_default();
            line.push(b'\n');
            write_line(line);
        }
        self.sender.busy_slots.update(|busy| busy - 1);
    }

    fn next_job(&self) -> Option<(usize, Job)> {
        self.jobs.borrow_mut().next()
    }

    async fn attempt(&self, job: &Job) -> Verdict {
        let Sender { runtime, settings, .. } = &*self.sender;
        if runtime.now() > self.start_by {
            return Verdict::Skipped;
        }
        let sending = match Call::new(job, self.body(job), settings, runtime.now()) {
            Ok(call) => runtime.send(call),
            Err(error) => return Verdict::retry(error.message),
        };
        let answer = within(runtime, ATTEMPT_MS, sending).await.unwrap_or(Answer::TimedOut);
        answer.verdict(job.target.engine(), runtime.now())
    }

    fn body(&self, job: &Job) -> Vec<u8> {
        job.body.iter().map(|piece| self.frame.read(piece.clone())).collect::<Vec<_>>().concat()
    }
}
