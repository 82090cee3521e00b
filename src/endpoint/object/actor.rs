//! The asynchronous shell around an endpoint's operations. After every event it does the same
//! things: wake long polls, tell the registry, send what is due, and arm the one alarm.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::background::Background;
use super::reporter::Reporter;
use super::runtime::{EndpointRuntime, Outcomes};
use super::turns::Turns;
use super::watchers::{TICK_MS, Watchers};
use super::{access, commands};
use crate::base::allowance::Share;
use crate::base::codec;
use crate::base::error::{Error, Result};
use crate::base::limits::{
    ANNOUNCEMENT_WAIT_MS, ATTEMPT_MS, BETWEEN_SLICES_MS, CALLBACK_LEASE_MS, FAILURE_PAUSE_MS,
    LARGE_MESSAGE_BYTES, LONG_POLLS, MINUTE_MS, SECOND_MS, SEND_BATCHES_PER_INVOCATION,
    SEND_TURN_RECORDS, SMALL_EVENT_BYTES,
};
use crate::base::runtime::{Bytes, within};
use crate::base::sql::Sql;
use crate::base::time::earliest;
use crate::endpoint::deliveries::budget::Budget;
use crate::endpoint::deliveries::ingest::Intake;
use crate::endpoint::deliveries::matching::Work;
use crate::endpoint::deliveries::passed_over::PassedOver;
use crate::endpoint::groups::inbox;
use crate::endpoint::outbox::alerts::{self, AlertPoster};
use crate::endpoint::outbox::notices::Courier;
use crate::endpoint::outbox::{BatchId, Dispatcher};
use crate::endpoint::store::{Store, stream_events};
use crate::endpoint::waiters::end;
use crate::model::ids::RowRef;
use crate::model::messages::endpoint::{Command, Message};
use crate::model::messages::sender::{OutcomeReader, Verdict};
use crate::model::settings::Settings;

/// An alarm can be a minute late. One that is later than that has been lost.
const ALARM_LOST_MS: i64 = MINUTE_MS;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Alarm {
    Unknown,
    Unset,
    At(i64),
}

/// One endpoint, for as long as its object is in memory. The platform calls [`Actor::handle`] and
/// [`Actor::on_alarm`].
pub struct Actor<R> {
    runtime: R,
    store: RefCell<Store>,
    background: RefCell<Background>,
    dispatcher: RefCell<Dispatcher>,
    courier: RefCell<Courier>,
    reporter: RefCell<Reporter>,
    alert_poster: RefCell<AlertPoster>,
    watchers: RefCell<Watchers>,
    turns: RefCell<Turns>,
    passed_over: RefCell<PassedOver>,
    alarm: Cell<Alarm>,
    batches_this_invocation: Cell<usize>,
    is_gathering: Cell<bool>,
    /// The latest invocation came from another endpoint. The platform cuts off objects that call
    /// each other back and forth, so notices then wait for the alarm.
    is_called_by_peer: Cell<bool>,
    /// A failure discards the state that sending reads, so it must not recur in every turn.
    own_notices_paused_until: Cell<i64>,
}

impl<R: EndpointRuntime> Actor<R> {
    /// Starts an endpoint on its database, which it does not read until it is asked something.
    pub fn new(runtime: R, sql: Box<dyn Sql>, settings: Rc<Settings>) -> Rc<Self> {
        Rc::new(Self {
            runtime,
            store: RefCell::new(Store::new(sql, settings)),
            background: RefCell::default(),
            dispatcher: RefCell::default(),
            courier: RefCell::default(),
            reporter: RefCell::default(),
            alert_poster: RefCell::default(),
            watchers: RefCell::default(),
            turns: RefCell::default(),
            passed_over: RefCell::default(),
            alarm: Cell::new(Alarm::Unknown),
            batches_this_invocation: Cell::new(0),
            is_gathering: Cell::new(false),
            is_called_by_peer: Cell::new(false),
            own_notices_paused_until: Cell::new(0),
        })
    }

    /// Answers one message from the edge.
    pub async fn handle(self: &Rc<Self>, request: impl Bytes) -> Vec<u8> {
        let reply = codec::encode_reply(self.answer(request).await);
        // A large reply is a read's, and must not stay in memory across an await.
        let announced = (reply.len() <= SMALL_EVENT_BYTES)
            .then(|| self.reporter.borrow_mut().until_announced(&mut self.store.borrow_mut()));
        if let Some(announced) = announced.flatten()
            && within(&self.runtime, ANNOUNCEMENT_WAIT_MS, announced).await.is_none()
        {
            self.reporter.borrow_mut().stop_waiting();
        }
        reply
    }

    /// Does a slice of the timed work. An error means that the alarm could not be armed again, and
    /// the platform must retry. A failure of the work is none: six would make it drop the alarm.
    pub fn on_alarm(self: &Rc<Self>) -> Result<()> {
        self.alarm.set(Alarm::Unset);
        self.batches_this_invocation.set(0);
        self.is_called_by_peer.set(false);
        self.background.borrow_mut().run(&mut self.store.borrow_mut(), &self.runtime);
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
        self.batches_this_invocation.set(0);
        let mut share = None;
        if request.size() > LARGE_MESSAGE_BYTES && self.turns.borrow().is_running {
            self.next_turn(&mut share, request.size()).await?;
        }
        let message = codec::header(&request).map(Message::unwrapped)?;
        self.is_called_by_peer.set(matches!(message.command, Command::Notices(_)));
        if let Command::Ingest(ingest) = &message.command
            && let Some(intake) = Intake::of(ingest)
        {
            // Boxed, so that a held poll does not carry its state.
            return Box::pin(self.take_events(intake, &request, share)).await;
        }
        match &message.command {
            Command::Waiter { waiter, hold_ms, .. } => {
                self.hold(&message, waiter, None, *hold_ms).await
            }
            Command::Events { waiter, after, hold_ms, .. } => {
                self.hold(&message, waiter, Some(*after), *hold_ms).await;
            }
            _ => {}
        }
        let answer = commands::handle(&mut self.store.borrow_mut(), &self.runtime, message);
        // No 200 goes out for work that no alarm would finish.
        self.advance().and(answer)
    }

    /// Runs slices until one gives the answer. The first waits for nothing.
    async fn take_events(
        self: &Rc<Self>,
        mut intake: Intake<'_>,
        payloads: &impl Bytes,
        mut share: Option<Share>,
    ) -> Result<Vec<u8>> {
        let is_batch = intake.is_batch();
        loop {
            let is_out_of_turn = share.is_none() && self.turns.borrow().is_running;
            let budget = if is_out_of_turn { Budget::out_of_turn } else { Budget::slice };
            let answer = commands::take_events(
                &mut self.store.borrow_mut(),
                &self.runtime,
                &mut intake,
                payloads,
                &mut Work {
                    budget: budget(&self.runtime),
                    passed_over: &mut self.passed_over.borrow_mut(),
                    is_batch,
                },
            );
            if let Some(answer) = self.advance().and(answer).transpose() {
                // A request that came out of turn leaves the index to those that are taking turns.
                if !is_out_of_turn {
                    self.passed_over.take();
                }
                return answer;
            }
            self.next_turn(&mut share, payloads.size()).await?;
        }
    }

    /// Waits for the request's turn. `share` is its part of the memory that such requests may hold.
    async fn next_turn(self: &Rc<Self>, share: &mut Option<Share>, bytes: usize) -> Result<()> {
        if share.is_none() {
            let joined = self.turns.borrow().join(bytes);
            *share = Some(commands::counted(&mut self.store.borrow_mut(), &self.runtime, joined)?);
        }
        let turn = self.turns.borrow_mut().wait();
        if !std::mem::replace(&mut self.turns.borrow_mut().is_running, true) {
            let actor = Rc::clone(self);
            self.runtime.spawn(async move {
                actor.runtime.sleep(BETWEEN_SLICES_MS).await;
                while actor.turns.borrow_mut().give_next() {
                    actor.runtime.sleep(BETWEEN_SLICES_MS).await;
                }
                actor.passed_over.take();
            });
        }
        let _given = turn.await;
        Ok(())
    }

    /// Returns once the waiter is no longer waiting, or has an event beyond `after_event`, or in
    /// `ms`. It returns at once if the isolate holds all the polls that it may.
    async fn hold(
        self: &Rc<Self>,
        message: &Message,
        id: &RowRef,
        after_event: Option<i64>,
        ms: i64,
    ) {
        let held = (ms > 0).then(|| self.runtime.long_polls().take(1, LONG_POLLS));
        let Some(_held) = held.flatten() else { return };
        let until = self.runtime.now() + ms;
        while self.runtime.now() < until {
            let found = self.store.borrow_mut().transact(&self.runtime, |tx| {
                access::admit(tx, message)?;
                let waiter = end::current(tx, id)?;
                let has_news = match after_event {
                    Some(n) => {
                        waiter.stream.is_none() || stream_events::count(tx.db, waiter.seq)? > n
                    }
                    None => false,
                };
                Ok((waiter.is_waiting() && !has_news).then_some((waiter.seq, waiter.expires_at)))
            });
            let Ok(Some((seq, expires_at))) = found else { return };
            let woken = self.watchers.borrow_mut().watch(seq, until.min(expires_at));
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
        self.take_own_notices();
        for waiter in std::mem::take(&mut self.store.borrow_mut().volatile.settled) {
            self.watchers.borrow_mut().wake(waiter);
        }
        self.tell_registry();
        if !self.is_gathering.get() {
            self.dispatcher
                .borrow_mut()
                .record_outcomes(&mut self.store.borrow_mut(), &self.runtime);
            self.send_alert();
            self.send_notices();
            self.send()?;
        }
        self.next_alarm().map_or(Ok(()), |at| self.arm(at))
    }

    /// The one place that decides when to wake. `None`: an idle endpoint costs nothing.
    fn next_alarm(&self) -> Option<i64> {
        let (mut store, now) = (self.store.borrow_mut(), self.runtime.now());
        if store.load(&self.runtime).is_err() {
            return Some(now + FAILURE_PAUSE_MS);
        }
        // What is being gathered goes in a moment. Its alarm is only in case we die first.
        let send_from = if self.is_gathering.get() { now + CALLBACK_LEASE_MS } else { now };
        let dispatcher = self.dispatcher.borrow();
        let notices = |state| self.courier.borrow().next_wake(state, dispatcher.has_free_fetch());
        let sending = earliest([
            dispatcher.next_wake(&store, now),
            store.cached_state().and_then(notices),
            self.alert_poster.borrow().next_wake(&store, dispatcher.has_free_fetch()),
        ]);
        // With no fetch free, it goes when one is, and this alarm is only in case we die first.
        let report_from = if dispatcher.has_free_fetch() { now } else { now + CALLBACK_LEASE_MS };
        earliest([
            self.background.borrow().next_wake(&store),
            sending.map(|at| at.max(send_from)),
            self.reporter.borrow().next_wake(&store).map(|at| at.max(report_from)),
        ])
    }

    /// A group hears of a member on its own endpoint in the turn that ends the member, so that both
    /// become durable together. Should that fail, the alarm tries again.
    fn take_own_notices(&self) {
        let mut store = self.store.borrow_mut();
        if store.cached_state().is_some_and(inbox::has_own)
            && self.runtime.now() >= self.own_notices_paused_until.get()
            && let Err(error) = store.transact(&self.runtime, inbox::take_own)
        {
            store.volatile.logs.error(&self.runtime, "internal_error", &error);
            self.own_notices_paused_until.set(self.runtime.now() + FAILURE_PAUSE_MS);
        }
    }

    fn send_notices(self: &Rc<Self>) {
        while !self.is_called_by_peer.get()
            && self.batches_this_invocation.get() < SEND_BATCHES_PER_INVOCATION
            && self.dispatcher.borrow().has_free_fetch()
        {
            let next =
                self.with_courier(|courier, store| courier.next_message(store, &self.runtime));
            let Some((sent, message)) = next else { break };
            self.batches_this_invocation.update(|count| count + 1);
            let (actor, reply) = (Rc::clone(self), self.runtime.call(sent.to, message));
            self.runtime.spawn(async move {
                let reply = actor.in_time(reply).await;
                actor.with_courier(|courier, store| {
                    courier.finish(store, &actor.runtime, sent, reply)
                });
                actor.gather();
            });
        }
    }

    fn with_courier<T>(&self, work: impl FnOnce(&mut Courier, &mut Store) -> T) -> T {
        let result = work(&mut self.courier.borrow_mut(), &mut self.store.borrow_mut());
        self.share_fetches();
        result
    }

    fn send_alert(self: &Rc<Self>) {
        if !self.dispatcher.borrow().has_free_fetch() {
            return;
        }
        let next =
            self.alert_poster.borrow_mut().next_message(&self.store.borrow(), self.runtime.now());
        let Some((id, message)) = next else { return };
        self.share_fetches();
        let (actor, answer) = (Rc::clone(self), self.runtime.dispatch(alerts::SENDER, message));
        self.runtime.spawn(async move {
            let verdict = within(&actor.runtime, CALLBACK_LEASE_MS, only_verdict(answer)).await;
            let verdict = verdict.flatten().unwrap_or_else(interrupted);
            let (poster, store) = (&actor.alert_poster, &actor.store);
            poster.borrow_mut().finish(&mut store.borrow_mut(), &actor.runtime, &id, &verdict);
            actor.share_fetches();
            actor.gather();
        });
    }

    fn tell_registry(self: &Rc<Self>) {
        if !self.dispatcher.borrow().has_free_fetch() {
            return;
        }
        let next = self.with_reporter(|it, store| it.next_message(store, &self.runtime));
        let Some((sent, message)) = next else { return };
        let (actor, reply) = (Rc::clone(self), self.runtime.call_registry(message));
        self.runtime.spawn(async move {
            let reply = actor.in_time(reply).await;
            actor.with_reporter(|it, store| it.finish(store, &actor.runtime, sent, reply));
            actor.gather();
        });
    }

    fn with_reporter<T>(&self, work: impl FnOnce(&mut Reporter, &mut Store) -> T) -> T {
        let result = work(&mut self.reporter.borrow_mut(), &mut self.store.borrow_mut());
        self.share_fetches();
        result
    }

    /// Callbacks get the fetches that notices, alerts and the registry are not using.
    fn share_fetches(&self) {
        let in_use = self.courier.borrow().in_flight()
            + self.reporter.borrow().in_flight()
            + self.alert_poster.borrow().in_flight();
        self.dispatcher.borrow_mut().leave_fetches(in_use);
    }

    /// Another object's reply, or an error if it takes too long.
    async fn in_time(&self, reply: impl Future<Output = Result<Vec<u8>>>) -> Result<Vec<u8>> {
        let reply = within(&self.runtime, ATTEMPT_MS, reply).await;
        reply.unwrap_or_else(|| Err(Error::unavailable("It did not answer")))
    }

    /// Hands over a turn's share of what is due. The rest follows when the gathering ends.
    fn send(self: &Rc<Self>) -> Result<()> {
        let mut records = 0;
        while records < SEND_TURN_RECORDS
            && self.batches_this_invocation.get() < SEND_BATCHES_PER_INVOCATION
        {
            let next = self
                .dispatcher
                .borrow_mut()
                .next_batch(&mut self.store.borrow_mut(), &self.runtime);
            let Some(batch) = next else { break };
            records += batch.records;
            self.batches_this_invocation.update(|count| count + 1);
            // The alarm comes before the work: if we die now, it repeats this batch.
            let armed = self.arm(batch.leased_until);
            let answer = self.runtime.dispatch(&batch.sender, batch.message);
            self.runtime.spawn(Rc::clone(self).follow(batch.id, answer));
            self.gather();
            armed?;
        }
        Ok(())
    }

    /// Lets the events that are already queued run first, so that their callbacks share a batch
    /// and their outcomes a commit. An idle endpoint waits for nothing.
    fn gather(self: &Rc<Self>) {
        if self.is_gathering.replace(true) {
            return;
        }
        let actor = Rc::clone(self);
        self.runtime.spawn(async move {
            actor.runtime.sleep(0).await;
            actor.is_gathering.set(false);
            // There is nobody to answer, and the last batch's alarm is still set.
            if let Err(error) = actor.advance() {
                actor.store.borrow_mut().volatile.logs.error(&actor.runtime, "alarm_error", &error);
            }
        });
    }

    /// Only ever moves the alarm earlier. One that rings early finds nothing to do and is set again.
    fn arm(&self, at: i64) -> Result<()> {
        let now = self.runtime.now();
        let at = at.max(now + 1);
        if matches!(self.alarm.get(), Alarm::At(armed) if (now - ALARM_LOST_MS..=at).contains(&armed))
        {
            return Ok(());
        }
        self.alarm.set(Alarm::Unset);
        self.runtime.set_alarm(at)?;
        self.alarm.set(Alarm::At(at));
        Ok(())
    }

    /// Takes in what a sender says of a batch, to its end.
    async fn follow(
        self: Rc<Self>,
        id: BatchId,
        answer: impl Future<Output = Result<Option<R::Outcomes>>>,
    ) {
        // Once its lease is over the batch is forgotten, and its fetch must not still be open.
        let rest = match within(&self.runtime, CALLBACK_LEASE_MS - SECOND_MS, answer).await {
            Some(Ok(Some(mut stream))) => {
                self.after(|dispatcher| dispatcher.on_accepted(id));
                let mut reader = OutcomeReader::default();
                while let Some(chunk) = stream.next_chunk().await {
                    self.after(|dispatcher| dispatcher.on_outcomes(id, reader.read(&chunk)));
                }
                interrupted()
            }
            Some(Ok(None)) => Verdict::Skipped,
            Some(Err(_)) | None => interrupted(),
        };
        self.after(|dispatcher| dispatcher.on_ended(id, &rest, self.runtime.now()));
    }

    fn after(self: &Rc<Self>, event: impl FnOnce(&mut Dispatcher)) {
        event(&mut self.dispatcher.borrow_mut());
        self.gather();
    }
}

fn interrupted() -> Verdict {
    Verdict::retry("The sender was interrupted")
}

/// What a sender says of a batch that has one job. `None` if it is cut off first.
async fn only_verdict(
    answer: impl Future<Output = Result<Option<impl Outcomes>>>,
) -> Option<Verdict> {
    let Some(mut stream) = answer.await.ok()? else { return Some(Verdict::Skipped) };
    let (mut reader, mut outcomes) = (OutcomeReader::default(), Vec::new());
    while let Some(chunk) = stream.next_chunk().await {
        outcomes.extend(reader.read(&chunk));
    }
    outcomes.pop().map(|outcome| outcome.verdict)
}
