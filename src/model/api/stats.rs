//! An endpoint's counts, for the dashboard and for metrics.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::alerts::AlertKind;
use super::values::Date;

/// What an endpoint holds, and what it has received.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    /// The id that you chose for the endpoint.
    pub declared_id: String,
    /// How many waiters are still waiting.
    pub live_waiters: i64,
    /// When the oldest of them was created.
    #[serde(default)]
    pub oldest_waiter_at: Option<Date>,
    /// The waiters that have ended, leaving out groups.
    #[serde(default)]
    pub ended_waiters: EndedWaiters,
    /// The callbacks that no target has accepted.
    pub callbacks: CallbackStats,
    /// How long deliveries took to reach their targets.
    #[serde(default)]
    pub callback_latency: Histogram,
    /// Set while it has refused requests and accepted no delivery since. A new secret or source
    /// clears it too.
    #[serde(default)]
    pub refusing_since: Option<Date>,
    /// Each reason for which it has refused requests, the latest first.
    #[serde(default)]
    pub refusals: Vec<RefusalStats>,
    /// The alerts that are firing. Empty if `ALERT_URL` is not set.
    #[serde(default)]
    pub alerts: Vec<AlertKind>,
    /// How full it is.
    pub storage: StorageStats,
    /// How far back the history is whole: no later delivery or wait has gone, but by erasure.
    #[serde(default)]
    pub retained_since: Option<Date>,
    /// Stored records that this release could not read, and has set aside until another is deployed.
    #[serde(default)]
    pub set_aside: i64,
    /// Since the endpoint was created.
    pub totals: Counts,
    /// The last 24, oldest first.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(length(equal = 24)))]
    pub hours: Vec<HourCounts>,
    /// Present if the endpoint is partitioned: a row for each. The other figures are their sums.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partitions: Option<Vec<PartitionStats>>,
}

/// One partition's share of an endpoint.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PartitionStats {
    /// Its number, from 0.
    pub partition: u8,
    /// How many of its waiters are still waiting.
    pub waiting: i64,
    /// How many deliveries it has taken since the endpoint was created, less duplicates.
    pub deliveries: i64,
    /// Its callbacks that are still being tried.
    pub pending_callbacks: i64,
    /// How full it is.
    pub storage: StorageStats,
}

/// How many waiters have ended in each way.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct EndedWaiters {
    /// Those that got their event.
    pub resumed: i64,
    /// Those whose time ran out.
    pub timed_out: i64,
    /// Those that were cancelled.
    pub cancelled: i64,
}

/// The times from a delivery's being given to a waiter or subscriber until its callback was accepted.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Histogram {
    /// The shortest bound first. Each includes those before it.
    pub buckets: Vec<Bucket>,
    /// How many callbacks were timed, however long they took.
    pub count: i64,
    /// All of their times together.
    pub sum_ms: i64,
}

/// How many callbacks were accepted within some time.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Bucket {
    /// The bound.
    pub within_ms: i64,
    /// How many took no longer.
    pub count: i64,
}

/// The requests that an endpoint has refused for one reason.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RefusalStats {
    /// As the sender was told it, such as `signature_mismatch`.
    pub reason: String,
    /// Since the endpoint was created.
    pub count: i64,
    /// When the latest was refused.
    pub last_at: Date,
    /// The cause, and how to mend it.
    pub advice: String,
    /// It is among the reasons for which the endpoint is refusing now.
    pub is_current: bool,
}

/// The callbacks of an endpoint that no target has accepted.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CallbackStats {
    /// Those that are still being tried.
    pub pending: i64,
    /// Those that were given up, which can be redelivered.
    pub failed: i64,
    /// Those that were called off, and are still stored.
    #[serde(default)]
    pub cancelled: i64,
    /// When the oldest pending one was queued, leaving out those whose run is not there to wake.
    pub oldest_pending_at: Option<Date>,
}

/// How full an endpoint's storage is.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct StorageStats {
    /// What its database takes up.
    pub used_bytes: i64,
    /// What it may take up.
    pub limit_bytes: i64,
}

/// What came to an endpoint, by what became of it.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct Counts {
    /// Deliveries that a waiter or a subscriber took.
    pub routed: i64,
    /// Deliveries that nothing took, though waiters were live.
    pub unmatched: i64,
    /// Deliveries that no subscriber took, while no waiter was live.
    pub filtered: i64,
    /// Repeats of an earlier delivery.
    pub duplicate: i64,
    /// Refused requests, by reason.
    pub refused: BTreeMap<String, i64>,
}

/// The counts of one hour.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct HourCounts {
    /// When the hour began.
    pub hour: Date,
    /// What came during it.
    #[serde(flatten)]
    pub counts: Counts,
}

impl Stats {
    /// Its row, as this partition's.
    pub fn as_partition(&self, partition: u8) -> PartitionStats {
        PartitionStats {
            partition,
            waiting: self.live_waiters,
            deliveries: self.totals.routed + self.totals.unmatched + self.totals.filtered,
            pending_callbacks: self.callbacks.pending,
            storage: self.storage,
        }
    }

    /// Adds another partition's. The first's `alerts` already speak for all.
    pub fn add(&mut self, other: Self) {
        self.live_waiters += other.live_waiters;
        self.oldest_waiter_at = Date::earlier(self.oldest_waiter_at, other.oldest_waiter_at);
        self.ended_waiters.add(other.ended_waiters);
        self.callbacks.add(&other.callbacks);
        self.callback_latency.add(&other.callback_latency);
        self.refusing_since = Date::earlier(self.refusing_since, other.refusing_since);
        other.refusals.into_iter().for_each(|refusals| self.add_refusals(refusals));
        self.storage.add(&other.storage);
        self.retained_since = self.retained_since.max(other.retained_since);
        self.set_aside += other.set_aside;
        self.totals.add(&other.totals);
        for HourCounts { hour, counts } in &mut self.hours {
            other.hours.iter().filter(|it| it.hour == *hour).for_each(|it| counts.add(&it.counts));
        }
    }

    fn add_refusals(&mut self, more: RefusalStats) {
        match self.refusals.iter_mut().find(|it| it.reason == more.reason) {
            Some(known) => {
                known.count += more.count;
                known.last_at = known.last_at.max(more.last_at);
                known.is_current |= more.is_current;
            }
            None => self.refusals.push(more),
        }
        self.refusals.sort_by_key(|it| Reverse(it.last_at));
    }
}

impl EndedWaiters {
    /// Adds another object's.
    pub fn add(&mut self, other: Self) {
        self.resumed += other.resumed;
        self.timed_out += other.timed_out;
        self.cancelled += other.cancelled;
    }
}

impl Histogram {
    fn add(&mut self, other: &Self) {
        self.buckets.iter_mut().zip(&other.buckets).for_each(|(it, more)| it.count += more.count);
        self.count += other.count;
        self.sum_ms += other.sum_ms;
    }
}

impl CallbackStats {
    /// Adds another object's.
    pub fn add(&mut self, other: &Self) {
        self.pending += other.pending;
        self.failed += other.failed;
        self.cancelled += other.cancelled;
        self.oldest_pending_at = Date::earlier(self.oldest_pending_at, other.oldest_pending_at);
    }
}

impl StorageStats {
    /// Adds another object's.
    pub fn add(&mut self, other: &Self) {
        self.used_bytes += other.used_bytes;
        self.limit_bytes += other.limit_bytes;
    }
}

impl Counts {
    /// Adds another object's.
    pub fn add(&mut self, other: &Self) {
        self.routed += other.routed;
        self.unmatched += other.unmatched;
        self.filtered += other.filtered;
        self.duplicate += other.duplicate;
        for (reason, count) in &other.refused {
            *self.refused.entry(reason.clone()).or_default() += count;
        }
    }
}
