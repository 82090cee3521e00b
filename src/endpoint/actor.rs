//! The asynchronous shell around [`Endpoint`]. After every event it does the same three things:
//! wake long polls, send what is due, and arm the one alarm.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::lanes::FlightId;
use super::watchers::{TICK_MS, Watchers};
use super::{Endpoint, WaiterStatus};
use crate::base::codec;
use crate::base::error::Result;
use crate::base::limits::{CALLBACK_LEASE_MS, MINUTE_MS, SEND_BATCHES_PER_INVOCATION};
use crate::base::runtime::Bytes;
use crate::base::sql::Sql;
use crate::endpoint::{EndpointRuntime, Outcomes};
use crate::model::ids::RowRef;
use crate::model::messages::endpoint::{Command, Message};
use crate::model::messages::sender::Verdict;
use crate::model::settings::Settings;

/// An alarm can be a minute late. One that is later than that has been lost.
const ALARM_LOST_MS: i64 = MINUTE_MS;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Alarm {
    Unknown,
    Unset,
    At(i64),
}

pub struct Actor<R> {
    runtime: R,
    endpoint: RefCell<Endpoint>,
    watchers: RefCell<Watchers>,
    alarm: Cell<Alarm>,
    flights_this_invocation: Cell<usize>,
    is_gathering: Cell<bool>,
}

impl<R: EndpointRuntime> Actor<R> {
    pub fn new(runtime: R, sql: Box<dyn Sql>, settings: Rc<Settings>) -> Rc<Self> {
        Rc::new(Self {
            runtime,
            endpoint: RefCell::new(Endpoint::new(sql, settings)),
            watchers: RefCell::default(),
            alarm: Cell::new(Alarm::Unknown),
            flights_this_invocation: Cell::new(0),
            is_gathering: Cell::new(false),
        })
    }

    /// Answers one frame from the edge.
    pub async fn handle(self: &Rc<Self>, request: impl Bytes) -> Vec<u8> {
        codec::encode_reply(self.answer(request).await)
    }

    /// An error means that the alarm could not be armed again, and the platform must retry.
    /// Failures of the work itself are not errors: after six the platform would drop the alarm.
    pub fn on_alarm(self: &Rc<Self>) -> Result<()> {
        self.alarm.set(Alarm::Unset);
        self.flights_this_invocation.set(0);
        self.endpoint.borrow_mut().on_alarm(&self.runtime);
        self.advance()
    }

    async fn answer(self: &Rc<Self>, request: impl Bytes) -> Result<Vec<u8>> {
        if self.alarm.get() == Alarm::Unknown {
            let alarm = self.runtime.alarm().await?;
            // The alarm may have run, or another request have set it, in the meantime.
            if self.alarm.get() == Alarm::Unknown {
                self.alarm.set(alarm.map_or(Alarm::Unset, Alarm::At));
            }
        }
        self.flights_this_invocation.set(0);
        let message: Message = codec::header(&request)?;
        if let Command::Waiter { waiter, hold_ms: hold_ms @ 1.. } = &message.command {
            self.hold(waiter, self.runtime.now() + hold_ms).await;
        }
        let answer = self.endpoint.borrow_mut().handle(&self.runtime, message, &request);
        // No 200 goes out for work that no alarm would finish.
        self.advance().and(answer)
    }

    /// Returns once the waiter is no longer waiting, or at `until`.
    async fn hold(self: &Rc<Self>, id: &RowRef, until: i64) {
        while self.runtime.now() < until {
            let found =
                self.endpoint.borrow_mut().transact(&self.runtime, |tx| tx.current_waiter(id));
            let Some(waiter) = found.ok().filter(|it| it.status == WaiterStatus::Waiting) else {
                return;
            };
            let woken = self.watchers.borrow_mut().watch(waiter.seq, until.min(waiter.expires_at));
            let Some(woken) = woken else { return };
            self.keep_ticking();
            let _cancelled = woken.await;
        }
    }

    fn keep_ticking(self: &Rc<Self>) {
        if std::mem::replace(&mut self.watchers.borrow_mut().is_ticking, true) {
            return;
        }
        let actor = Rc::clone(self);
        self.runtime.spawn(async move {
            while actor.watchers.borrow_mut().tick(actor.runtime.now()) {
                actor.runtime.sleep(TICK_MS).await;
            }
        });
    }

    fn advance(self: &Rc<Self>) -> Result<()> {
        for waiter in std::mem::take(&mut self.endpoint.borrow_mut().scratch.settled) {
            self.watchers.borrow_mut().wake(waiter);
        }
        if !self.is_gathering.get() {
            self.endpoint.borrow_mut().record_outcomes(&self.runtime);
            self.send()?;
        }
        // What is being gathered goes in a moment. Its alarm is only in case we die first.
        let grace_ms = if self.is_gathering.get() { CALLBACK_LEASE_MS } else { 0 };
        self.arm(|endpoint| endpoint.next_alarm(&self.runtime, self.runtime.now() + grace_ms))
    }

    fn send(self: &Rc<Self>) -> Result<()> {
        while self.flights_this_invocation.get() < SEND_BATCHES_PER_INVOCATION {
            let Some(departure) = self.endpoint.borrow_mut().next_departure(&self.runtime) else {
                break;
            };
            self.flights_this_invocation.update(|count| count + 1);
            // The alarm comes before the work: if we die now, it repeats this flight.
            let armed = self.arm(|_| Some(departure.leased_until));
            let answer = self.runtime.dispatch(&departure.sender, departure.frame);
            self.runtime.spawn(Rc::clone(self).follow(departure.id, answer));
            self.gather();
            armed?;
        }
        Ok(())
    }

    /// Lets the events that are already queued run first, so that their callbacks share a flight
    /// and their outcomes a commit. An idle endpoint waits for nothing.
    fn gather(self: &Rc<Self>) {
        if self.is_gathering.replace(true) {
            return;
        }
        let actor = Rc::clone(self);
        self.runtime.spawn(async move {
            actor.runtime.sleep(0).await;
            actor.is_gathering.set(false);
            // There is nobody to answer, and the last flight's alarm is still set.
            if let Err(error) = actor.advance() {
                actor.endpoint.borrow_mut().scratch.logs.error(
                    &actor.runtime,
                    "alarm_error",
                    &error,
                );
            }
        });
    }

    /// Only ever moves the alarm earlier. One that rings early finds nothing to do and is set again.
    fn arm(&self, when: impl FnOnce(&mut Endpoint) -> Option<i64>) -> Result<()> {
        let now = self.runtime.now();
        let Some(at) = when(&mut self.endpoint.borrow_mut()).map(|at| at.max(now + 1)) else {
            return Ok(());
        };
        if matches!(self.alarm.get(), Alarm::At(armed) if (now - ALARM_LOST_MS..=at).contains(&armed))
        {
            return Ok(());
        }
        self.alarm.set(Alarm::Unset);
        self.runtime.set_alarm(at)?;
        self.alarm.set(Alarm::At(at));
        Ok(())
    }

    async fn follow(
        self: Rc<Self>,
        id: FlightId,
        answer: impl Future<Output = Result<Option<R::Outcomes>>>,
    ) {
        let lost = Verdict::retry("The sender was interrupted");
        let rest = match answer.await {
            Ok(Some(outcomes)) => {
                self.after(|endpoint| endpoint.scratch.lanes.note_accepted(id));
                self.read_outcomes(id, outcomes).await;
                lost
            }
            Ok(None) => Verdict::Skipped,
            Err(_) => lost,
        };
        self.after(|endpoint| endpoint.on_ended(id, &rest, self.runtime.now()));
    }

    async fn read_outcomes(self: &Rc<Self>, id: FlightId, mut stream: R::Outcomes) {
        let mut reader = crate::model::messages::sender::OutcomeReader::default();
        while let Some(chunk) = stream.next_chunk().await {
            let outcomes = reader.read(&chunk);
            self.after(|endpoint| endpoint.on_outcomes(id, outcomes));
        }
    }

    fn after(self: &Rc<Self>, event: impl FnOnce(&mut Endpoint)) {
        event(&mut self.endpoint.borrow_mut());
        self.gather();
    }
}
