//! Handing callbacks, alerts and news to senders, and taking in what comes of them.

use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::Either;

use super::parts::Actor;
use crate::base::codec;
use crate::base::error::Result;
use crate::base::limits::{
    ATTEMPT_MS, CALLBACK_LEASE_MS, SECOND_MS, SEND_BATCHES_PER_INVOCATION, SEND_TURN_RECORDS,
};
use crate::base::runtime::within;
use crate::endpoint::object::runtime::{EndpointRuntime, Outcomes};
use crate::endpoint::outbox::alerts::Outgoing;
use crate::endpoint::outbox::{BatchId, Dispatcher, alerts};
use crate::model::messages::connection::TAILS;
use crate::model::messages::sender::{OutcomeReader, Verdict};

impl<R: EndpointRuntime> Actor<R> {
    /// Hands over a turn's share of what is due. The rest follows when the gathering ends.
    pub(super) fn send(self: &Rc<Self>) -> Result<()> {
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
            let armed = self.alarm.arm(&self.runtime, batch.leased_until);
            if batch.is_answered_whole {
                let lines = self.runtime.call_sender(&batch.sender, batch.message);
                self.runtime.spawn(Rc::clone(self).follow_whole(batch.id, lines));
            } else {
                let answer = self.runtime.dispatch(&batch.sender, batch.message);
                self.runtime.spawn(Rc::clone(self).follow(batch.id, answer));
            }
            self.gather();
            armed?;
        }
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
                self.after(|dispatcher| dispatcher.on_accepted(id, self.runtime.now()));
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

    /// The same, of one whose sender says it all at once.
    async fn follow_whole(
        self: Rc<Self>,
        id: BatchId,
        lines: impl Future<Output = Result<Vec<u8>>>,
    ) {
        let lines = lines.await;
        let is_refused = lines.as_ref().is_ok_and(Vec::is_empty);
        self.after(|dispatcher| {
            if let Some(lines) = lines.ok().filter(|_| !is_refused) {
                dispatcher.on_accepted(id, self.runtime.now());
                dispatcher.on_outcomes(id, OutcomeReader::default().read(&lines));
            }
            let rest = if is_refused { Verdict::Skipped } else { interrupted() };
            dispatcher.on_ended(id, &rest, self.runtime.now());
        });
    }

    fn after(self: &Rc<Self>, event: impl FnOnce(&mut Dispatcher)) {
        event(&mut self.dispatcher.borrow_mut());
        self.gather();
    }

    pub(super) fn send_alert(self: &Rc<Self>) {
        if !self.dispatcher.borrow().has_free_fetch() {
            return;
        }
        let next =
            self.alert_poster.borrow_mut().next_message(&self.store.borrow(), self.runtime.now());
        let Some(Outgoing { id, to, message }) = next else { return };
        self.share_fetches();
        let answer =
            match to {
                Some(first) => Either::Left(self.runtime.call(first, None, message).map(|reply| {
                    reply.and_then(codec::decode_reply).ok().map(|_| Verdict::Accepted)
                })),
                None => Either::Right(only_verdict(self.runtime.dispatch(alerts::SENDER, message))),
            };
        let actor = Rc::clone(self);
        self.runtime.spawn(async move {
            let verdict = within(&actor.runtime, CALLBACK_LEASE_MS, answer).await;
            let verdict = verdict.flatten().unwrap_or_else(interrupted);
            let (poster, store) = (&actor.alert_poster, &actor.store);
            poster.borrow_mut().finish(&mut store.borrow_mut(), &actor.runtime, &id, &verdict);
            actor.share_fetches();
            actor.gather();
        });
    }

    pub(super) fn tell_tails(self: &Rc<Self>) {
        if !self.dispatcher.borrow().has_free_fetch() {
            return;
        }
        let next = self.herald.borrow_mut().next_message(&mut self.store.borrow_mut());
        let Some(message) = next else { return };
        self.share_fetches();
        let (actor, answer) = (Rc::clone(self), self.runtime.dispatch(TAILS, message));
        self.runtime.spawn(async move {
            let Actor { runtime, herald, store, .. } = &*actor;
            let answer = within(runtime, ATTEMPT_MS, answer).await.and_then(Result::ok);
            let is_wanted = answer.map(|accepted| accepted.is_some());
            let rest_ms = herald.borrow_mut().finish(&mut store.borrow_mut(), runtime, is_wanted);
            actor.share_fetches();
            runtime.sleep(rest_ms).await;
            herald.borrow_mut().is_resting = false;
            actor.gather();
        });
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
