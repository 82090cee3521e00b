//! Long polls. They share one timer, since an object may have only 10,000.

use std::collections::BTreeMap;

use futures_channel::oneshot;

/// How late a long poll may end.
pub const TICK_MS: i64 = 100;

#[derive(Default)]
pub struct Watchers {
    /// By waiter, then by arrival: when to give up. Dropping the sender wakes the poll.
    polls: BTreeMap<(i64, u64), (i64, oneshot::Sender<()>)>,
    arrivals: u64,
    pub is_ticking: bool,
}

impl Watchers {
    /// Gives what ends when the waiter is woken, or at `until`.
    pub fn watch(&mut self, waiter: i64, until: i64) -> oneshot::Receiver<()> {
        let (sender, receiver) = oneshot::channel();
        self.arrivals += 1;
        self.polls.insert((waiter, self.arrivals), (until, sender));
        receiver
    }

    pub fn wake(&mut self, waiter: i64) {
        self.polls.extract_if((waiter, 0)..=(waiter, u64::MAX), |_, _| true).for_each(drop);
    }

    /// Ends the polls whose time is up, and says whether any is left.
    pub fn tick(&mut self, now: i64) -> bool {
        self.polls.retain(|_, (until, _)| *until > now);
        self.is_ticking = !self.polls.is_empty();
        self.is_ticking
    }
}
