//! Working through the jobs of a batch that has been taken.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures_channel::mpsc;
use futures_util::StreamExt;
use futures_util::future::{join, join_all};
use serde_json::value::RawValue;

use super::call::{Attempt, call_for};
use super::connections::Connections;
use super::relay;
use super::runtime::{Answer, Call, SenderRuntime};
use crate::base::allowance::Share;
use crate::base::codec;
use crate::base::error::{Error, Result};
use crate::base::limits::{ATTEMPT_MS, FETCHES_PER_BATCH, OUTCOMES_GATHER_MS, SEND_BATCH_START_MS};
use crate::base::runtime::{Bytes, within};
use crate::model::messages::sender::{Job, Outcome, SendBatch, Verdict};

/// How a batch's calls are made.
pub enum Channel {
    Fetches,
    Listeners {
        relay: String,
        _memory: Share,
    },
    /// They are not: the relay has no listener, and has noted whom to tell when it has.
    Nobody {
        ticket: i64,
    },
}

/// A batch that holds some of a sender's slots.
pub struct AcceptedBatch<R: SenderRuntime, B> {
    connections: Rc<Connections<R>>,
    busy_slots: Rc<Cell<usize>>,
    channel: Channel,
    message: B,
    slots: usize,
    jobs: RefCell<std::iter::Enumerate<std::vec::IntoIter<Box<RawValue>>>>,
    start_by: i64,
    fetches: Cell<usize>,
}

impl<R: SenderRuntime, B: Bytes> AcceptedBatch<R, B> {
    pub(super) fn new(
        connections: Rc<Connections<R>>,
        busy_slots: Rc<Cell<usize>>,
        channel: Channel,
        message: B,
        SendBatch { slots, jobs, .. }: SendBatch<Box<RawValue>>,
        arrived_at: i64,
    ) -> Self {
        busy_slots.update(|busy| busy + slots);
        let jobs = RefCell::new(jobs.into_iter().enumerate());
        let start_by = arrived_at + SEND_BATCH_START_MS;
        Self {
            connections,
            busy_slots,
            channel,
            message,
            slots,
            jobs,
            start_by,
            fetches: Cell::new(0),
        }
    }

    /// Attempts every job, writes the outcomes as they come, and gives the slots back.
    pub async fn run(self, write_lines: impl Fn(Vec<u8>)) {
        let (lines, mut unwritten) = mpsc::unbounded();
        let slots = (0..self.slots).map(|_| self.use_slot(lines.clone()));
        let sending = join_all(slots);
        drop(lines);
        // Each write costs the endpoint a commit, so those that come close together share one.
        let writing = async {
            while let Some(mut chunk) = unwritten.next().await {
                let gathering = async {
                    while let Some(line) = unwritten.next().await {
                        chunk.extend(line);
                    }
                };
                within(&self.connections.runtime, OUTCOMES_GATHER_MS, gathering).await;
                write_lines(chunk);
            }
        };
        join(sending, writing).await;
    }

    async fn use_slot(&self, lines: mpsc::UnboundedSender<Vec<u8>>) {
        while let Some((index, job)) = self.next_job() {
            let attempt = self.attempt(&job).await;
            let verdict = attempt.unwrap_or_else(|error| Verdict::retry(error.message));
            drop(lines.unbounded_send(Outcome { job: index, verdict }.to_line()));
        }
        self.busy_slots.update(|busy| busy - 1);
    }

    fn next_job(&self) -> Option<(usize, Box<RawValue>)> {
        self.jobs.borrow_mut().next()
    }

    /// Fails if the job cannot be read, or the settings allow no call to its target.
    async fn attempt(&self, job: &RawValue) -> Result<Verdict> {
        let Connections { runtime, settings, .. } = &*self.connections;
        if let Channel::Nobody { ticket } = self.channel {
            return Ok(Verdict::Unheard { ticket });
        }
        if runtime.now() > self.start_by {
            return Ok(Verdict::Skipped);
        }
        let job: Job = codec::parse(job.get().as_bytes())?;
        let answer = match (
            call_for(&job, self.body(&job), settings, runtime.receivers_now())?,
            &self.channel,
        ) {
            (Attempt::Direct(call), Channel::Fetches) => {
                match within(runtime, ATTEMPT_MS, self.fetch(&job, call)).await {
                    Some(Some(answer)) => answer,
                    Some(None) => return Ok(Verdict::Skipped),
                    None => Answer::TimedOut,
                }
            }
            (Attempt::Relayed(call), Channel::Listeners { relay, .. }) if call.relay == *relay => {
                match relay::send(&self.connections, call).await {
                    Ok(answer) => answer,
                    Err(verdict) => return Ok(verdict),
                }
            }
            _ => return Err(Error::unavailable("A change to ORCHESTRATORS is being deployed")),
        };
        Ok(answer.verdict(&job.target, runtime.receivers_now()))
    }

    /// Makes the call, and follows one redirect within its origin. `None` if redirects have used up
    /// the batch's fetches, so that the job has to go with the next.
    async fn fetch(&self, job: &Job, call: Call) -> Option<Answer> {
        let Connections { runtime, settings, .. } = &*self.connections;
        let answer = self.send(call).await?;
        // The call is made again, so that no body waits in memory for a redirect that seldom comes.
        if let Answer::Moved { location, .. } = &answer
            && let Ok(Attempt::Direct(call)) =
                call_for(job, self.body(job), settings, runtime.receivers_now())
            && let Some(call) = call.moved_to(location)
        {
            return self.send(call).await;
        }
        Some(answer)
    }

    async fn send(&self, call: Call) -> Option<Answer> {
        if self.fetches.replace(self.fetches.get() + 1) >= FETCHES_PER_BATCH {
            return None;
        }
        Some(self.connections.runtime.send(call).await)
    }

    fn body(&self, job: &Job) -> Vec<u8> {
        job.body.iter().map(|piece| self.message.read(piece.clone())).collect::<Vec<_>>().concat()
    }
}
