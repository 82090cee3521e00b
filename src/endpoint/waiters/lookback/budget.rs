//! How much one turn may read. The clock stands still during a turn, so time is counted in bytes
//! of events, and all other work as the bytes that would take as long.

use crate::base::error::Result;
use crate::base::limits::KIB;
use crate::endpoint::store::lookback_keys::Candidate;
use crate::endpoint::store::{Tx, unless_unreadable};
use crate::endpoint::whole_delivery::WholeDelivery;

/// Candidates that one query lists.
pub const PAGE_ROWS: usize = 64;
/// The cost of reading one delivery or one page, whatever is in it.
const READ_BYTES: usize = 8 * KIB;
/// The cost of a row in a page.
const ROW_BYTES: usize = 256;

/// What is left of a turn. The read that spends it may be of any size.
pub struct Budget(pub usize);

impl Budget {
    pub fn is_spent(&self) -> bool {
        self.0 == 0
    }

    /// Paid once the page has been gone through, so that a turn which lists one gets further.
    pub fn pay_for_page(&mut self, page: &[Candidate]) {
        self.0 = self.0.saturating_sub(READ_BYTES + page.len() * ROW_BYTES);
    }

    /// `None` if the candidate is not searchable, or cannot be read.
    pub fn read(&mut self, tx: &Tx, candidate: Candidate) -> Result<Option<WholeDelivery>> {
        if !candidate.is_searchable {
            return Ok(None);
        }
        let delivery = unless_unreadable(WholeDelivery::find(tx, candidate.seq))?.flatten();
        self.pay_for_read(delivery.as_ref().map_or(0, WholeDelivery::output_bytes));
        Ok(delivery)
    }

    pub fn pay_for_read(&mut self, bytes: usize) {
        self.0 = self.0.saturating_sub(READ_BYTES + bytes);
    }
}
