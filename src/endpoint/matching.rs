//! Resuming the waiters that have a probe, once each one's filter has passed.

use std::collections::BTreeMap;

use super::Tx;
use super::settle::Settlement;
use super::state::stored_filter;
use super::waiters::Attachment;
use crate::base::error::Result;
use crate::base::limits::{MIB, SLICE_ROWS};
use crate::base::sql::{Stored, params};
use crate::event::EventView;
use crate::event::filter::Filter;

/// Filter text that one request keeps parsed: 10,000 filters of 200 bytes.
const KEPT_FILTER_BYTES: usize = 2 * MIB;

/// By probe, the waiters whose filters failed an earlier element of this request's batch. Without
/// it, each element would read and parse them all again.
#[derive(Default)]
pub struct PassedOver {
    by_probe: BTreeMap<String, Vec<(i64, Filter)>>,
    filter_bytes: usize,
}

/// A waiter's row number, filter and targets.
type Probed = (i64, Option<String>, Stored<Vec<Attachment>>);

impl Tx<'_> {
    pub(super) fn resume_probed(
        &mut self,
        probe: String,
        facts: &EventView,
        settlement: &mut Settlement,
        passed_over: &mut PassedOver,
    ) -> Result<()> {
        if let Some(waiters) = passed_over.by_probe.get_mut(&probe) {
            for (seq, _) in waiters.extract_if(.., |(_, filter)| filter.passes(facts)) {
                self.settle(seq, self.kept_waiter(seq)?.targets, settlement)?;
            }
            return Ok(());
        }
        let mut left = Some(Vec::new());
        let mut after = Some(0);
        while let Some(seq) = after {
            let page = self.probed_page(&probe, seq)?;
            after = page.get(SLICE_ROWS - 1).map(|(seq, ..)| *seq);
            for (seq, text, Stored(targets)) in page {
                let filter = text.as_deref().map(stored_filter).transpose()?;
                let Some(filter) = filter.filter(|filter| !filter.passes(facts)) else {
                    self.settle(seq, targets, settlement)?;
                    continue;
                };
                passed_over.filter_bytes =
                    passed_over.filter_bytes.saturating_add(text.map_or(0, |it| it.len()));
                left = left.filter(|_| passed_over.filter_bytes <= KEPT_FILTER_BYTES);
                if let Some(left) = &mut left {
                    left.push((seq, filter));
                }
            }
        }
        passed_over.by_probe.extend(left.map(|left| (probe, left)));
        Ok(())
    }

    fn probed_page(&self, probe: &str, after: i64) -> Result<Vec<Probed>> {
        self.db.all(
            "SELECT seq, filter, targets FROM waiters INDEXED BY waiters_by_probe
             WHERE status = 'waiting' AND probe = ? AND seq > ? AND expires_at > ?
             ORDER BY seq LIMIT ?",
            params![probe, after, self.now, SLICE_ROWS],
        )
    }
}
