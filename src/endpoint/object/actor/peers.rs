//! Groups' notices, to this endpoint and to others, changes for its other partitions, and reports to
//! the registry.

use std::cell::RefCell;
use std::rc::Rc;

use futures_util::future::Either;

use super::parts::Actor;
use crate::base::error::{Error, Result};
use crate::base::limits::{
    ATTEMPT_MS, FAILURE_PAUSE_MS, SEND_BATCHES_PER_INVOCATION, SPREADING_MS,
};
use crate::base::runtime::{Host, within};
use crate::endpoint::groups::inbox;
use crate::endpoint::object::reporter::Reporter;
use crate::endpoint::object::runtime::EndpointRuntime;
use crate::endpoint::object::spreader::{Errand, Spreader};
use crate::endpoint::outbox::notices::Courier;
use crate::endpoint::store::Store;

impl<R: EndpointRuntime> Actor<R> {
    /// A group hears of a member on its own endpoint in the turn that ends the member, so that both
    /// become durable together. Should that fail, the alarm tries again.
    pub(super) fn take_own_notices(&self) {
        let mut store = self.store.borrow_mut();
        if store.cached_state().is_some_and(inbox::has_own)
            && self.runtime.now() >= self.own_notices_paused_until.get()
            && let Err(error) = store.transact(&self.runtime, inbox::take_own)
        {
            store.volatile.logs.error(&self.runtime, "internal_error", &error);
            self.own_notices_paused_until.set(self.runtime.now() + FAILURE_PAUSE_MS);
        }
    }

    fn may_call_peer(&self) -> bool {
        !self.is_called_by_peer.get()
            && self.batches_this_invocation.get() < SEND_BATCHES_PER_INVOCATION
            && self.dispatcher.borrow().has_free_fetch()
    }

    pub(super) fn send_notices(self: &Rc<Self>) {
        while self.may_call_peer() {
            let next = self.with(&self.courier, Courier::next_message);
            let Some((sent, message)) = next else { break };
            self.batches_this_invocation.update(|count| count + 1);
            self.on_reply(self.runtime.call(sent.to, None, message), |actor, reply| {
                actor.with(&actor.courier, |it, store, host| it.finish(store, host, sent, reply));
            });
        }
    }

    pub(super) fn tell_partitions(self: &Rc<Self>) {
        while self.may_call_peer() {
            let next = self.with(&self.spreader, Spreader::next_message);
            let Some((sent, message)) = next else { break };
            self.batches_this_invocation.update(|count| count + 1);
            let reply = match sent.errand {
                Errand::Register => Either::Left(self.runtime.call_registry(message)),
                Errand::Tell { to, near, .. } => {
                    Either::Right(self.runtime.call(to, near, message))
                }
            };
            self.on_reply(reply, |actor, reply| {
                actor.with(&actor.spreader, |it, store, host| it.finish(store, host, sent, reply));
            });
        }
    }

    /// For a change that has been committed. Fails unless it reaches every partition in time.
    pub(super) async fn until_spread(&self) -> Result<()> {
        let spread = self.spreader.borrow_mut().until_spread(&self.store.borrow());
        let Some(spread) = spread else { return Ok(()) };
        within(&self.runtime, SPREADING_MS, spread).await.map(drop).ok_or_else(|| {
            Error::unavailable("The change is stored, but is still on its way to some partitions")
        })
    }

    pub(super) fn tell_registry(self: &Rc<Self>) {
        if !self.dispatcher.borrow().has_free_fetch() {
            return;
        }
        let next = self.with(&self.reporter, Reporter::next_message);
        let Some((sent, message)) = next else { return };
        self.on_reply(self.runtime.call_registry(message), |actor, reply| {
            actor.with(&actor.reporter, |it, store, host| it.finish(store, host, sent, reply));
        });
    }

    /// Has one of the parts that call other objects do some work, which may take or free a fetch.
    fn with<Part, T>(
        &self,
        part: &RefCell<Part>,
        work: impl FnOnce(&mut Part, &mut Store, &dyn Host) -> T,
    ) -> T {
        let result = work(&mut part.borrow_mut(), &mut self.store.borrow_mut(), &self.runtime);
        self.share_fetches();
        result
    }

    /// Gives `finish` another object's reply once it comes, or an error if it takes too long.
    fn on_reply(
        self: &Rc<Self>,
        reply: impl Future<Output = Result<Vec<u8>>> + 'static,
        finish: impl FnOnce(&Self, Result<Vec<u8>>) + 'static,
    ) {
        let actor = Rc::clone(self);
        self.runtime.spawn(async move {
            let reply = within(&actor.runtime, ATTEMPT_MS, reply).await;
            finish(&actor, reply.unwrap_or_else(|| Err(Error::unavailable("It did not answer"))));
            actor.gather();
        });
    }
}
