//! What one seed is run with. Each fault is left out of many seeds, so that the rest can get deep.

use fastrand::Rng;
use rusqlite::config::DbConfig;
use serde_json::json;

use super::op::BATCH_URL;
use crate::world::{Faults, REGISTRY, World};

pub const SECOND: i64 = 1_000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

pub const NAMES: [&str; 4] = ["shop", "bank", "mail", "jobs"];
pub const ISOLATES: usize = 3;
/// Waiters for one event: enough to need more than six senders at once.
pub const CROWD: usize = 50;

pub const LARGEST_PADDING: usize = 12_000;
/// Pages are small where room is, so that a few records fill an endpoint.
const SMALL_PAGE_BYTES: i64 = 512;
/// The most that one turn stores. An endpoint learns of a disk's limit from a turn that failed.
const TURN_BYTES: i64 = 20_000;

/// What bounds each endpoint's database, in bytes.
#[derive(Debug, Clone, Copy)]
pub enum Limit {
    Setting(i64),
    /// The platform's own, which the core is not told.
    Disk(i64),
}

impl Limit {
    /// The least that an endpoint may take its limit to be.
    pub fn least_bytes(self) -> i64 {
        match self {
            Self::Setting(bytes) => bytes,
            Self::Disk(bytes) => bytes - TURN_BYTES,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Clocks {
    Agree,
    Differ,
    /// They differ, and an object's can step back when it restarts.
    StepBack,
}

/// A deploy during the storm, which takes minutes to reach some parts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Deploy {
    Rotation,
    /// The reseal is done before the last endpoint is made, on an object with the old keys.
    RotationThenEndpoint,
    Upgrade,
}

#[derive(Debug, Clone, Copy)]
pub struct Plan {
    pub endpoints: usize,
    pub environment_limit: usize,
    pub endpoint_limit: usize,
    pub shape_limit: usize,
    pub concurrency: usize,
    pub retention_ms: i64,
    /// `None`: the source's own, which is a week.
    pub dedupe_ms: Option<i64>,
    pub faults: Faults,
    /// The share of callbacks that are not accepted.
    pub receiver_trouble: f64,
    /// One destination is down for the whole storm.
    pub has_outage: bool,
    /// The orchestrator that takes batches is behind the relay.
    pub relays_batches: bool,
    /// How much more often than usual endpoints are changed and deleted.
    pub churn: u32,
    pub limit: Option<Limit>,
    /// The most bytes that an event is padded with.
    pub padding: usize,
    /// New events a second.
    pub rate: Option<usize>,
    pub clocks: Clocks,
    pub deploy: Option<Deploy>,
    /// One endpoint gets so many events that a lookback takes several turns.
    pub has_flood: bool,
    /// So little that a delivery takes a turn for every waiter or two.
    pub slice_ns: Option<i64>,
}

pub fn pick<T: Copy>(dice: &mut Rng, choices: &[T]) -> T {
    choices[dice.usize(..choices.len())]
}

impl Plan {
    pub fn new(dice: &mut Rng) -> Self {
        use Deploy::{Rotation, RotationThenEndpoint, Upgrade};
        let environment_limit = pick(dice, &[2, 3, 5, 8, 8, 12, 12, 30, CROWD + 10]);
        let (limit, has_crowd) = (dice.i64(55_000..90_000), environment_limit > CROWD);
        let limit = match dice.u8(..10) {
            0..3 => Some(Limit::Setting(limit)),
            3 if !has_crowd => Some(Limit::Disk(limit + TURN_BYTES / 2)),
            _ => None,
        };
        let rate = (dice.u8(..5) == 0).then(|| pick(dice, &[1, 2, 4]));
        // The model knows an endpoint's time only while its newest record stays.
        let stepping = if limit.is_some() { Clocks::Differ } else { Clocks::StepBack };
        Self {
            endpoints: dice.usize(2..=NAMES.len()),
            environment_limit,
            endpoint_limit: pick(dice, &[environment_limit * 2 / 3 + 1, 1_000, 1_000]),
            shape_limit: pick(dice, &[2, 25, 25]),
            concurrency: pick(dice, &[1, 7, 96]),
            retention_ms: pick(dice, &[2 * HOUR, 2 * DAY, 30 * DAY]),
            dedupe_ms: pick(dice, &[None, None, None, Some(MINUTE), Some(0)]),
            faults: faults(dice),
            receiver_trouble: pick(dice, &[0.0, 0.2, 0.5]),
            has_outage: dice.u8(..if has_crowd { 2 } else { 14 }) == 0,
            relays_batches: dice.u8(..3) == 0,
            churn: pick(dice, &[1, 1, 2, 5]),
            limit,
            padding: limit.map_or(0, |_| pick(dice, &[2_000, 6_000, LARGEST_PADDING])),
            rate,
            clocks: pick(dice, &[Clocks::Agree, Clocks::Differ, stepping]),
            deploy: dice.bool().then(|| pick(dice, &[Rotation, RotationThenEndpoint, Upgrade])),
            has_flood: limit.is_none() && rate.is_none() && dice.u8(..16) == 0,
            slice_ns: pick(dice, &[None, None, Some(1), Some(80_000)]).filter(|_| rate.is_none()),
        }
    }

    pub fn has_crowd(&self) -> bool {
        self.environment_limit > CROWD
    }

    pub fn names(&self) -> &'static [&'static str] {
        &NAMES[..self.endpoints]
    }

    pub fn world(&self, seed: u64) -> World {
        let batch = match self.relays_batches {
            true => json!({ "type": "http", "relay": "laptop", "path": "/batch", "batch": true }),
            false => json!({ "type": "http", "url": BATCH_URL, "batch": true }),
        };
        let world = World::new(seed)
            .with_var("WEBHOOK_WAITER_MAX_PER_ENVIRONMENT", self.environment_limit)
            .with_var("WEBHOOK_WAITER_MAX_PER_ENDPOINT", self.endpoint_limit)
            .with_var("WEBHOOK_WAITER_MAX_SHAPES", self.shape_limit)
            .with_var("WEBHOOK_CALLBACK_CONCURRENCY", self.concurrency)
            .with_var("WEBHOOK_RETENTION", format!("{}ms", self.retention_ms))
            .with_var("ORCHESTRATORS", json!({ "batch": batch }));
        if let Some(rate) = self.rate {
            world.set_var("WEBHOOK_INGEST_MAX_PER_SECOND", rate);
        }
        // Or SQLite compiles a statement again whenever its LIMIT is bound: a third of a seed's time.
        for name in self.names().iter().chain([&REGISTRY]) {
            world.db(name).set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true).unwrap();
        }
        for name in self.names().iter().filter(|_| self.limit.is_some()) {
            world.db(name).pragma_update(None, "page_size", SMALL_PAGE_BYTES).unwrap();
        }
        match self.limit {
            Some(Limit::Setting(bytes)) => world.set_var("WEBHOOK_STORAGE_LIMIT", bytes),
            Some(Limit::Disk(bytes)) => {
                self.names().iter().for_each(|name| world.cap_storage(name, Some(bytes)));
            }
            None => {}
        }
        let is_memory_moot = self.limit.is_none() && !self.has_flood;
        world.platform.slice_ns.update(|usual| self.slice_ns.unwrap_or(usual));
        world.platform.can_rehearse_storing.set(is_memory_moot);
        world
    }
}

pub fn faults(dice: &mut Rng) -> Faults {
    let latency_ms = pick(dice, &[1, 10, 80]);
    let mut up_to = |most: f64| most * pick(dice, &[0.0, 0.25, 1.0]);
    Faults {
        latency_ms,
        mishap: up_to(0.25),
        lost_message: up_to(0.08),
        late_message: up_to(0.1),
        repeated_message: up_to(0.1),
        lost_alarm: up_to(0.1),
        late_alarm: up_to(0.6),
        repeated_alarm: up_to(0.2),
        sender_death: up_to(0.2),
        carrier_death: up_to(0.3),
    }
}
