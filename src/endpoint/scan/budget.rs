//! How much one turn may scan. The clock stands still during a turn, so each kind of work is
//! charged the time that it is reckoned to take.

use crate::base::limits::SCAN_SLICE_NS;

/// Passing over a row in a block, besides its bytes.
const ROW_NS: usize = 2_500;
/// Reading a record by itself, and showing or erasing it.
const RECORD_NS: usize = 100_000;
/// Bringing one byte from the disk into WASM.
const BYTE_NS: usize = 2;
/// One comparison, as a filter or a sieve counts them.
const STEP_NS: usize = 20;

/// What is left of a turn. The record that spends it may be of any size.
pub struct Budget(usize);

impl Budget {
    /// All that one turn has.
    pub fn slice() -> Self {
        Self(SCAN_SLICE_NS)
    }

    pub fn is_spent(&self) -> bool {
        self.0 == 0
    }

    pub fn pay_for_row(&mut self, bytes: usize) {
        self.pay(ROW_NS + bytes * BYTE_NS);
    }

    pub fn pay_for_record(&mut self) {
        self.pay(RECORD_NS);
    }

    /// A delivery's status is read from the callbacks of every waiter that it resumed.
    pub(super) fn pay_for_status(&mut self, waiters: i64) {
        self.pay(usize::try_from(waiters).unwrap_or(0).saturating_mul(ROW_NS));
    }

    pub fn pay_for_steps(&mut self, steps: usize) {
        self.pay(steps.saturating_mul(STEP_NS));
    }

    fn pay(&mut self, ns: usize) {
        self.0 = self.0.saturating_sub(ns);
    }
}
