//! Knowing an event that has been stored already: the provider sent it again, or the edge repeated
//! a message whose answer was lost.

use crate::base::error::Result;
use crate::base::limits::REPEATED_MESSAGE_MS;
use crate::endpoint::store::Tx;
use crate::endpoint::store::deliveries::{self, Delivery, REQUEST_KEY_PREFIX};
use crate::endpoint::{ids, tally};
use crate::model::ids::RowRef;
use crate::model::messages::endpoint::{IncomingEvent, Ingest};

/// What a second copy of an event would have too.
pub struct DedupeKey {
    key: Vec<u8>,
    window_ms: i64,
    /// The key of a copy that 0.1.0 may have stored, and that release's last row.
    before_queries: Option<(Vec<u8>, i64)>,
}

impl DedupeKey {
    /// The key of the event at `position` in a request. With no dedupe window it names the
    /// request, if that has an id, so that the provider's own copies are new deliveries.
    pub fn of(tx: &Tx, request: &Ingest, position: usize, event: &IncomingEvent) -> Option<Self> {
        let scoped = |key: &str| ids::scoped_key(tx, request.url.seq, key);
        let window_ms = tx.config().definition.dedupe_window_ms.unwrap_or(event.dedupe_window_ms);
        if window_ms > 0 {
            let last = tx.state.counters.last_before_queries;
            let last = last.filter(|(_, arrived_at)| *arrived_at > tx.now - window_ms);
            let earlier = event.key_without_query.as_ref().zip(last);
            let before_queries = earlier.map(|(key, (seq, _))| (scoped(key), seq));
            return Some(Self { key: scoped(&event.dedupe_key), window_ms, before_queries });
        }
        let key = scoped(&format!("{} {position}", request.request_id.as_ref()?));
        let key = [REQUEST_KEY_PREFIX, &key].concat();
        Some(Self { key, window_ms: REPEATED_MESSAGE_MS, before_queries: None })
    }

    /// Counts this copy and names the first, if there is one. The window runs from the first, and
    /// never slides.
    pub fn count_copy(&self, tx: &mut Tx) -> Result<Option<RowRef>> {
        let with = |key| deliveries::by_dedupe_key(tx.db, key, tx.now - self.window_ms, tx.now);
        let mut first = with(&self.key)?;
        if let (None, Some((key, last))) = (&first, &self.before_queries) {
            first = with(key)?.filter(|first| first.seq <= *last);
        }
        let is_from_provider = !self.key.starts_with(REQUEST_KEY_PREFIX);
        if let Some(first) = first.as_ref().filter(|_| is_from_provider) {
            deliveries::count_copy(tx.db, first.seq, tx.state.counters.last_waiter)?;
            tally::duplicate(tx)?;
        }
        Ok(first)
    }

    /// Makes this delivery the first copy.
    pub fn give_to(self, delivery: &mut Delivery) {
        delivery.dedupe_until = Some(delivery.created_at + self.window_ms);
        delivery.dedupe_key = Some(self.key);
    }
}
