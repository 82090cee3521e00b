//! How much one transaction of ingest may do. The clock stands still while code runs, so work is
//! counted, each kind at about the nanoseconds that it takes in WASM.

use crate::base::limits::BUSY_INGEST_DIVISOR;
use crate::base::runtime::Host;

/// A piece of work that has been done.
#[derive(Clone, Copy)]
pub enum Cost {
    /// An event was looked at, whatever became of it.
    Element,
    /// So many bytes of events and their details were copied, scanned or stored.
    Bytes(usize),
    /// So many match keys or index keys were worked out and looked up.
    Keys(usize),
    /// A query brought so many waiters.
    Page(usize),
    /// A filter of so many bytes was parsed, or indexed.
    FilterText(usize),
    /// Filters took so many [steps](crate::event::EventView::take_steps).
    FilterSteps(usize),
    /// So many waiters were ended, deliveries stored or callbacks queued.
    Rows(i64),
}

/// What is left of a slice. Work is paid for after it is done, so every slice makes progress.
pub struct Budget {
    slice_ns: i64,
    left_ns: i64,
}

impl Budget {
    pub fn slice(host: &dyn Host) -> Self {
        Self { slice_ns: host.slice_ns(), left_ns: host.slice_ns() }
    }

    /// For a request that has not waited its turn while others do.
    pub fn out_of_turn(host: &dyn Host) -> Self {
        Self { left_ns: host.slice_ns() / BUSY_INGEST_DIVISOR, ..Self::slice(host) }
    }

    pub fn spend(&mut self, cost: Cost) {
        self.left_ns -= match cost {
            Cost::Element => 40_000,
            Cost::Bytes(bytes) => 8 * bytes as i64,
            Cost::Keys(keys) => 2_000 * keys as i64,
            Cost::Page(waiters) => 20_000 + 4_000 * waiters as i64,
            Cost::FilterText(bytes) => 1_000 + 20 * bytes as i64,
            Cost::FilterSteps(steps) => 50 * steps as i64,
            Cost::Rows(rows) => 30_000 * rows,
        };
    }

    pub fn is_spent(&self) -> bool {
        self.left_ns <= 0
    }

    /// Whether even the extra has gone that is allowed for filling a batched callback.
    pub fn is_overdrawn(&self) -> bool {
        self.left_ns <= -self.slice_ns
    }
}
