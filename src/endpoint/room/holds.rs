//! What the evictor may take, and what must stay for now.

use super::results;
use super::retention::Retention;
use crate::base::sql::FAR;
use crate::endpoint::store::callbacks::Callback;
use crate::endpoint::store::deliveries::Delivery;
use crate::endpoint::store::stream_events::EventCallbacks;
use crate::endpoint::store::waiters::Waiter;
use crate::model::status::CallbackStatus;

pub enum Ruling {
    /// Its retention is over.
    Aged,
    /// Nothing needs it, and room is short.
    Early,
    /// Age can take it no sooner than this.
    HeldUntil(i64),
}

/// The rules as they stand at one moment.
#[derive(Clone, Copy)]
pub struct Rules {
    pub retention: Retention,
    pub now: i64,
    pub is_short_of_room: bool,
    /// Dropping other history has not been enough.
    pub is_very_short: bool,
}

impl Rules {
    pub fn for_waiter(
        self,
        waiter: &Waiter,
        its_callbacks: &[Callback],
        events: &EventCallbacks,
    ) -> Ruling {
        let since = waiter.settled_at.unwrap_or(self.now).max(events.updated_at);
        if events.any_pending {
            return Ruling::HeldUntil(since + self.retention.ms);
        }
        if results::is_handed_over(waiter, its_callbacks, events) {
            return self.for_history(since, its_callbacks);
        }
        let is_short_of_room =
            self.is_short_of_room && results::is_known_cancel(waiter, its_callbacks, events);
        // Its run may look for the result at any time until the wait would have timed out.
        match (Self { is_short_of_room, ..self }).for_history(since, its_callbacks) {
            Ruling::HeldUntil(until) => Ruling::HeldUntil(until.max(waiter.expires_at)),
            _ if waiter.expires_at > self.now => Ruling::HeldUntil(waiter.expires_at),
            ruling => ruling,
        }
    }

    /// One that a kept waiter has is looked at again when that waiter goes.
    pub fn for_delivery(
        self,
        delivery: &Delivery,
        subscribers_callbacks: &[Callback],
        has_waiter: bool,
    ) -> Ruling {
        if has_waiter {
            return Ruling::HeldUntil(FAR);
        }
        // A subscriber that was given up on can still have it redelivered, so it goes last.
        let has_failed = subscribers_callbacks.iter().any(|it| it.status == CallbackStatus::Failed);
        let is_short_of_room = if has_failed { self.is_very_short } else { self.is_short_of_room };
        Self { is_short_of_room, ..self }.for_history(delivery.created_at, subscribers_callbacks)
    }

    /// Retention runs from a callback's last attempt. One that failed stays to be redelivered, and
    /// a run that was told late can still fetch its event.
    fn for_history(self, since: i64, callbacks: &[Callback]) -> Ruling {
        let since = callbacks.iter().map(|it| it.updated_at).fold(since, i64::max);
        let held = Ruling::HeldUntil(since + self.retention.ms);
        if callbacks.iter().any(|callback| callback.status == CallbackStatus::Pending) {
            held
        } else if since <= self.retention.cutoff(self.now) {
            Ruling::Aged
        } else if self.is_short_of_room {
            Ruling::Early
        } else {
            held
        }
    }
}
