//! Holding a long poll until its waiter has news.

use std::rc::Rc;

use super::parts::Actor;
use crate::base::limits::LONG_POLLS;
use crate::endpoint::object::access;
use crate::endpoint::object::runtime::EndpointRuntime;
use crate::endpoint::object::watchers::TICK_MS;
use crate::endpoint::store::{groups, stream_events};
use crate::endpoint::waiters::end;
use crate::model::ids::RowRef;
use crate::model::messages::endpoint::Message;

/// How far the caller knows a live waiter to have got.
#[derive(Clone, Copy)]
pub(super) enum Known {
    /// This many of a stream's events.
    Events(i64),
    /// The endings of this many of a group's members.
    Endings(usize),
}

impl<R: EndpointRuntime> Actor<R> {
    /// Returns once the waiter is no longer waiting, or has got beyond what is `known`, or in
    /// `ms`. It returns at once if the isolate holds all the polls that it may.
    pub(super) async fn hold(
        self: &Rc<Self>,
        message: &Message,
        id: &RowRef,
        known: Option<Known>,
        ms: i64,
    ) {
        let held = (ms > 0).then(|| self.runtime.long_polls().take(1, LONG_POLLS));
        let Some(_held) = held.flatten() else { return };
        let until = self.runtime.now() + ms;
        while self.runtime.now() < until {
            let found = self.store.borrow_mut().transact(&self.runtime, |tx| {
                access::admit(tx, message)?;
                let waiter = end::current(tx, id)?;
                let has_news = match known {
                    Some(Known::Endings(n)) => {
                        groups::find(tx.db, waiter.seq)?.is_some_and(|group| group.ended > n)
                    }
                    Some(Known::Events(n)) => {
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
}
