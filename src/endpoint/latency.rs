//! The time from a delivery to its accepted callback. It costs a wait no write: a callback's row
//! holds both times, and rows are counted when someone looks, when many have gathered, or just
//! before they go. Only one that was still pending then is counted as it is accepted.

use super::store::counters::Latency;
use super::store::{Tx, callbacks};
use crate::base::error::Result;
use crate::base::limits::{INDEX_ROWS, LATENCY_BOUNDS_MS, MINUTE_MS};
use crate::base::sql::FAR;
use crate::model::api::{Bucket, Histogram};

/// Counting waits this long for a pending callback, so that a fan-out is not overtaken.
const PATIENCE_MS: i64 = MINUTE_MS;

impl Latency {
    fn add(&mut self, ms: i64, callbacks: i64) {
        let place = LATENCY_BOUNDS_MS.partition_point(|bound| *bound < ms);
        if let Some(count) = self.counts.get_mut(place) {
            *count += callbacks;
        }
        self.sum_ms += ms * callbacks;
    }
}

/// What is counted, with a slice of the callbacks after it up to `through`.
fn including(tx: &Tx, through: i64) -> Result<Latency> {
    let mut latency = tx.state.counters.latency;
    if through > latency.through {
        let seqs = latency.through + 1..through + 1;
        for (ms, count) in callbacks::times_taken(tx.db, seqs, INDEX_ROWS)? {
            latency.add(ms, count);
        }
        latency.through = through;
    }
    Ok(latency)
}

/// Counts a slice more, stopping short of a pending one that was queued after `fresh_from`.
fn count(tx: &mut Tx, fresh_from: i64) -> Result<()> {
    let counted = tx.state.counters.latency.through;
    if counted < tx.state.last_callback {
        let end = callbacks::end_of_run(tx.db, counted, INDEX_ROWS, fresh_from)?;
        tx.state.counters.latency = including(tx, end.unwrap_or(tx.state.last_callback))?;
    }
    Ok(())
}

/// Counts a slice of the callbacks that have had their time.
pub fn catch_up(tx: &mut Tx) -> Result<()> {
    count(tx, tx.now - PATIENCE_MS)
}

/// Called before accepted callbacks are sent again, which overwrites their times.
pub fn note_resending(tx: &mut Tx) -> Result<()> {
    count(tx, FAR)
}

/// Called before these callbacks are deleted.
pub fn note_removing(tx: &mut Tx, mut seqs: Vec<i64>) -> Result<()> {
    seqs.retain(|seq| *seq > tx.state.counters.latency.through);
    if !seqs.is_empty() {
        for ms in callbacks::times_taken_by(tx.db, &seqs)? {
            tx.state.counters.latency.add(ms, 1);
        }
    }
    Ok(())
}

/// Called before a callback is recorded as accepted under this lease.
pub fn note_accepted(tx: &mut Tx, seq: i64, leased_until: i64) -> Result<()> {
    if seq <= tx.state.counters.latency.through
        && let Some(queued_at) = callbacks::first_queued_at(tx.db, seq, leased_until)?
    {
        tx.state.counters.latency.add(tx.now - queued_at, 1);
    }
    Ok(())
}

/// A later endpoint of the same name counts from nothing.
pub fn forget_all(tx: &mut Tx) {
    tx.state.counters.latency = Latency { through: tx.state.last_callback, ..Latency::default() };
}

/// Every callback that has been accepted so far.
pub fn histogram(tx: &mut Tx) -> Result<Histogram> {
    catch_up(tx)?;
    let Latency { counts, sum_ms, .. } = including(tx, tx.state.last_callback)?;
    let buckets = LATENCY_BOUNDS_MS.into_iter().zip(counts).scan(0, |total, (within_ms, count)| {
        *total += count;
        Some(Bucket { within_ms, count: *total })
    });
    Ok(Histogram { buckets: buckets.collect(), count: counts.iter().sum(), sum_ms })
}
