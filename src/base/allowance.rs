//! A count of something that the requests in one isolate share, up to a limit.

use std::cell::Cell;
use std::rc::Rc;

/// How much is in use. Clones count together.
#[derive(Clone, Default)]
pub struct Allowance(Rc<Cell<usize>>);

/// Part of an [`Allowance`], which is given back when this is dropped.
pub struct Share {
    of: Allowance,
    amount: usize,
}

impl Allowance {
    /// `None` if `amount` more would pass `limit`. The first taker is never refused, so that an
    /// amount over the limit does not wait for ever.
    pub fn take(self, amount: usize, limit: usize) -> Option<Share> {
        let used = self.0.get();
        (used == 0 || used.saturating_add(amount) <= limit).then(|| {
            self.0.set(used + amount);
            Share { of: self, amount }
        })
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.of.0.update(|used| used - self.amount);
    }
}
