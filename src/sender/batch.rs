//! Taking a batch if there are slots for it, and working through its jobs.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures_util::future::join_all;
use serde_json::value::RawValue;

use super::call::call_for;
use super::runtime::{Answer, SenderRuntime};
use crate::base::codec;
use crate::base::error::Result;
use crate::base::limits::{ATTEMPT_MS, FETCHES_IN_FLIGHT, SEND_BATCH_START_MS};
use crate::base::runtime::{Bytes, within};
use crate::model::messages::sender::{Job, Outcome, SendBatch, Verdict};
use crate::model::settings::Settings;

/// One sender object. A slot is one of its fetches, and every endpoint shares them.
pub struct Sender<R> {
    runtime: R,
    settings: Rc<Settings>,
    busy_slots: Cell<usize>,
}

impl<R: SenderRuntime> Sender<R> {
    /// A sender with every slot free.
    pub fn new(runtime: R, settings: Rc<Settings>) -> Rc<Self> {
        Rc::new(Self { runtime, settings, busy_slots: Cell::new(0) })
    }

    /// Reserves slots for the batch in `message`, which the caller must then run to its end.
    /// `None` when too few are free.
    pub fn accept<B: Bytes>(self: &Rc<Self>, message: B) -> Result<Option<AcceptedBatch<R, B>>> {
        let batch: SendBatch<Box<RawValue>> = codec::header(&message)?;
        let busy_slots = self.busy_slots.get() + batch.slots;
        if busy_slots > batch.sender_slots.min(FETCHES_IN_FLIGHT) {
            return Ok(None);
        }
        self.busy_slots.set(busy_slots);
        Ok(Some(AcceptedBatch {
            sender: Rc::clone(self),
            message,
            slots: batch.slots,
            jobs: RefCell::new(batch.jobs.into_iter().enumerate()),
            start_by: self.runtime.now() + SEND_BATCH_START_MS,
        }))
    }
}

/// A batch that holds some of a sender's slots.
pub struct AcceptedBatch<R, B> {
    sender: Rc<Sender<R>>,
    message: B,
    slots: usize,
    jobs: RefCell<std::iter::Enumerate<std::vec::IntoIter<Box<RawValue>>>>,
    start_by: i64,
}

impl<R: SenderRuntime, B: Bytes> AcceptedBatch<R, B> {
    /// Attempts every job, writes each outcome as it comes, and gives the slots back.
    pub async fn run(self, write_line: impl Fn(Vec<u8>)) {
        join_all((0..self.slots).map(|_| self.use_slot(&write_line))).await;
    }

    async fn use_slot(&self, write_line: &impl Fn(Vec<u8>)) {
        while let Some((index, job)) = self.next_job() {
            let attempt = self.attempt(&job).await;
            let verdict = attempt.unwrap_or_else(|error| Verdict::retry(error.message));
            write_line(Outcome { job: index, verdict }.to_line());
        }
        self.sender.busy_slots.update(|busy| busy - 1);
    }

    fn next_job(&self) -> Option<(usize, Box<RawValue>)> {
        self.jobs.borrow_mut().next()
    }

    /// Fails if the job cannot be read, or the settings allow no call to its target.
    async fn attempt(&self, job: &RawValue) -> Result<Verdict> {
        let Sender { runtime, settings, .. } = &*self.sender;
        if runtime.now() > self.start_by {
            return Ok(Verdict::Skipped);
        }
        let job: Job = codec::parse(job.get().as_bytes())?;
        let sending = runtime.send(call_for(&job, self.body(&job), settings, runtime.now())?);
        let answer = within(runtime, ATTEMPT_MS, sending).await.unwrap_or(Answer::TimedOut);
        Ok(answer.verdict(&job.target, runtime.now()))
    }

    fn body(&self, job: &Job) -> Vec<u8> {
        job.body.iter().map(|piece| self.message.read(piece.clone())).collect::<Vec<_>>().concat()
    }
}
