//! Telling those who tail the endpoint that it has new deliveries.
//!
//! No promise rests on this, so it is not queued: a tail reads the list itself, and word that is
//! lost is made good by the next.

use crate::base::codec::MessageWriter;
use crate::base::error::Result;
use crate::base::limits::{MINUTE_MS, SECOND_MS};
use crate::base::runtime::Host;
use crate::endpoint::store::config::Config;
use crate::endpoint::store::{Store, Table, Tx};
use crate::model::messages::connection::{News, Tailing};
use crate::model::messages::sender::SendBatch;

/// The least time between two reports, so that a busy endpoint makes ten a second.
const REST_MS: i64 = 100;
/// Failures in a row after which a report is dropped.
const ATTEMPTS: usize = 3;
/// Longer than it takes to ask every endpoint. A tail may have missed a delivery of this age.
const RECENT_MS: i64 = 10 * MINUTE_MS;

/// Somebody has begun to tail the endpoint. Answers with news, if it may have missed some.
pub fn begin(tx: &mut Tx) -> Result<Option<Tailing>> {
    if !tx.config().exists() {
        return Ok(None);
    }
    tx.state.counters.is_tailed = true;
    tx.volatile.tails.requests += 1;
    tx.volatile.tails.told_through = Some(tx.state.last_delivery);
    let first_recent = tx.first_since(Table::Deliveries, tx.now - RECENT_MS)?;
    let has_recent = first_recent.max(1) <= tx.state.last_delivery;
    let config = tx.config();
    let last_partition = if config.kin.partition == 0 { config.last_partition() } else { 0 };
    Ok(Some(Tailing { news: has_recent.then(|| news(config)), last_partition }))
}

fn news(config: &Config) -> News {
    News { declared_id: config.declared_id.clone(), tenant_id: config.definition.tenant_id.clone() }
}

/// Sends an endpoint's reports, one at a time. It is only memory.
#[derive(Default)]
pub struct Herald {
    /// While one is on its way, how many requests to report had come when it left.
    sent_after: Option<u64>,
    pub is_resting: bool,
    failures: usize,
}

impl Herald {
    /// How many of the endpoint's fetches it has.
    pub fn in_flight(&self) -> usize {
        self.sent_after.iter().len()
    }

    /// The report that is due, if any, which must be answered with [`Herald::finish`].
    pub fn next_message(&mut self, store: &mut Store) -> Option<Vec<u8>> {
        let (state, tails) = (store.cached_state()?, &store.volatile.tails);
        let has_news = state.counters.is_tailed && tails.told_through != Some(state.last_delivery);
        if self.is_resting || !(has_news || tails.must_ask) {
            return None;
        }
        let (news, last_delivery) = (news(&state.parsed.config), state.last_delivery);
        let message = MessageWriter::default().finish(&SendBatch::of_news(news)).ok()?;
        (self.sent_after, self.is_resting) = (Some(tails.requests), true);
        let tails = &mut store.volatile.tails;
        (tails.told_through, tails.must_ask) = (Some(last_delivery), false);
        Some(message)
    }

    /// `is_wanted` is `None` if there was no answer. Gives the time to rest for.
    pub fn finish(&mut self, store: &mut Store, host: &dyn Host, is_wanted: Option<bool>) -> i64 {
        let is_overtaken = self.sent_after.take() != Some(store.volatile.tails.requests);
        let Some(is_wanted) = is_wanted.map(|it| it || is_overtaken) else {
            self.failures = (self.failures + 1) % ATTEMPTS;
            store.volatile.tails.must_ask |= self.failures > 0;
            return SECOND_MS;
        };
        self.failures = 0;
        let is_known = store.cached_state().is_some_and(|it| it.counters.is_tailed == is_wanted);
        let note = |tx: &mut Tx| {
            tx.state.counters.is_tailed = is_wanted;
            Ok(())
        };
        if !is_known && let Err(error) = store.transact(host, note) {
            store.volatile.logs.error(host, "internal_error", &error);
        }
        if is_wanted { REST_MS } else { 0 }
    }
}
