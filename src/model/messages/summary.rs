//! What the registry is told about an endpoint, so that a deployment with thousands can be counted
//! and listed without asking them all.

use serde::{Deserialize, Serialize};

use crate::base::limits::LATENCY_BOUNDS_MS;
use crate::model::api::{
    CallbackStats, Counts, Date, EndedWaiters, Histogram, Stats, StorageStats,
};

/// An endpoint's state in a few hundred bytes.
#[derive(Serialize, Deserialize)]
pub struct Summary {
    /// Its name in the registry, which may be a partition's.
    pub declared_id: String,
    /// Orders its summaries. Every later change is announced with a later [`Activity::changed`].
    pub as_of: i64,
    /// When it was created. `None` once it is deleted.
    pub created_at: Option<i64>,
    /// Whose it is, or was.
    pub tenant_id: Option<String>,
    /// Its preset's name, or `custom`. Empty once it is deleted.
    pub source: String,
    /// It has a problem that the overview shows.
    pub is_in_trouble: bool,
    /// Groups that are waiting, which its figures do not count among the live waiters.
    pub live_groups: i64,
    /// The date of its oldest record, if it has any.
    pub oldest_at: Option<i64>,
    /// When a waiter next expires or a callback is next tried, which will change this.
    pub due_at: Option<i64>,
    /// The dates of its newest records.
    pub activity: Activity,
    /// `None` once it is deleted and none of its callbacks needs attention.
    pub figures: Option<Figures>,
}

impl Summary {
    /// Whether it is deleted and its last record has gone, so that nobody need ask it again.
    pub fn is_gone(&self) -> bool {
        self.created_at.is_none() && self.oldest_at.is_none()
    }

    /// With what a survey counts of another partition of its endpoint.
    pub fn with_partition(mut self, other: Self) -> Self {
        self.created_at = self.created_at.or(other.created_at);
        self.is_in_trouble |= other.is_in_trouble;
        self.live_groups += other.live_groups;
        if let Some(figures) = &other.figures {
            self.figures.get_or_insert_default().add(figures);
        }
        self
    }
}

/// For each kind of record, a date that none of an endpoint's is later than. 0 if it has had none.
///
/// These only ever rise, so that messages which carry them can be repeated or overtake each other.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Activity {
    /// Of waiters and groups.
    pub waiters: i64,
    /// Of deliveries.
    pub deliveries: i64,
    /// Of callbacks.
    pub callbacks: i64,
    /// A summary from before this is out of date.
    pub changed: i64,
}

impl Activity {
    /// The later of the two, for each kind.
    pub fn or_later(self, other: Self) -> Self {
        Self {
            waiters: self.waiters.max(other.waiters),
            deliveries: self.deliveries.max(other.deliveries),
            callbacks: self.callbacks.max(other.callbacks),
            changed: self.changed.max(other.changed),
        }
    }

    /// Whether `other` says nothing that this does not.
    pub fn covers(self, other: Self) -> bool {
        self.or_later(other) == self
    }

    /// The same, with room for `ms` more of each kind of record that there has been.
    pub fn extended(self, ms: i64) -> Self {
        let [waiters, deliveries, callbacks] = [self.waiters, self.deliveries, self.callbacks]
            .map(|date| if date > 0 { date + ms } else { 0 });
        let changed = self.changed.max(waiters).max(deliveries).max(callbacks);
        Self { waiters, deliveries, callbacks, changed }
    }
}

/// What `/metrics` gives of one endpoint, or of several together.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Figures {
    /// What has come to it.
    pub totals: Counts,
    /// Waiters that have not ended.
    pub live_waiters: i64,
    /// When the oldest of them was created.
    pub oldest_waiter_at: Option<Date>,
    /// Those that have ended.
    pub ended_waiters: EndedWaiters,
    /// The callbacks that no target has accepted.
    pub callbacks: CallbackStats,
    /// How long those that were accepted took.
    pub latency: Latencies,
    /// How full it is.
    pub storage: StorageStats,
}

/// A [`Histogram`] in brief, since the registry reads one for each endpoint.
#[derive(Default, Serialize, Deserialize)]
pub struct Latencies {
    /// How many took no longer than each of the [`LATENCY_BOUNDS_MS`].
    pub within: [i64; LATENCY_BOUNDS_MS.len()],
    /// How many there are in all.
    pub count: i64,
    /// All of their times together.
    pub sum_ms: i64,
}

impl From<Histogram> for Latencies {
    fn from(Histogram { buckets, count, sum_ms }: Histogram) -> Self {
        let within = std::array::from_fn(|place| buckets.get(place).map_or(count, |it| it.count));
        Self { within, count, sum_ms }
    }
}

impl From<Stats> for Figures {
    fn from(stats: Stats) -> Self {
        Self {
            totals: stats.totals,
            live_waiters: stats.live_waiters,
            oldest_waiter_at: stats.oldest_waiter_at,
            ended_waiters: stats.ended_waiters,
            callbacks: stats.callbacks,
            latency: stats.callback_latency.into(),
            storage: stats.storage,
        }
    }
}

impl Figures {
    /// Adds another endpoint's.
    pub fn add(&mut self, other: &Self) {
        self.add_counters(other);
        self.live_waiters += other.live_waiters;
        self.oldest_waiter_at = Date::earlier(self.oldest_waiter_at, other.oldest_waiter_at);
        self.callbacks.add(&other.callbacks);
        self.storage.add(&other.storage);
    }

    /// Adds those of another endpoint's figures that only ever rise.
    pub fn add_counters(&mut self, other: &Self) {
        self.totals.add(&other.totals);
        self.ended_waiters.add(other.ended_waiters);
        for (count, more) in self.latency.within.iter_mut().zip(other.latency.within) {
            *count += more;
        }
        self.latency.count += other.latency.count;
        self.latency.sum_ms += other.latency.sum_ms;
    }
}
