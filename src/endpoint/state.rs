//! What an endpoint keeps in memory between operations. All of it can be read again from storage,
//! and is, whenever a transaction's fate is in doubt.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::retention::Sweep;
use super::schema::MIGRATIONS;
use super::shapes::Shape;
use crate::base::error::{Error, Result};
use crate::base::sql::{Db, Stored, params};
use crate::event::filter::Filter;
use crate::model::ids::ObjectName;
use crate::model::messages::endpoint::Definition;
use crate::model::messages::registry::Grant;
use crate::source::Source;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Active,
    Inactive,
    /// Closed, with live waiters still to cancel.
    Deleting,
    /// Never created, or deleted. What the endpoint left behind stays until it is purged.
    #[default]
    Absent,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Config {
    pub declared_id: String,
    pub status: Status,
    /// Rises with every change, so that the edge's cached verifier can be told from this one.
    pub version: i64,
    /// The registry may have forgotten the entry with this ticket, or any older one.
    pub retired_ticket: i64,
    pub id_nonce: Vec<u8>,
    pub url_nonce: Vec<u8>,
    /// Earlier rows belong to a deleted endpoint of the same name.
    pub first_waiter: i64,
    pub first_delivery: i64,
    pub created_at: i64,
    pub updated_at: i64,
    pub definition: Definition,
    /// The current secret comes first.
    pub secrets: Vec<Secret>,
    pub offered_secret: Option<String>,
    #[serde(default)]
    pub is_offer_contested: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Secret {
    pub sealed: String,
    /// Set once it has been replaced.
    pub until: Option<i64>,
}

impl Config {
    pub fn without_offer(self) -> Self {
        Self { offered_secret: None, is_offer_contested: false, ..self }
    }

    pub fn exists(&self) -> bool {
        matches!(self.status, Status::Active | Status::Inactive)
    }
}

/// One row for every running figure, so that an operation pays for one write at most.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Counters {
    /// Waiters that are not settled, even if their time is up.
    pub waiting: i64,
    pub last_waiter: i64,
    pub grant: Grant,
    /// Deliveries up to here are counted in `tallies`. No row number up to here is used again.
    pub tallied_through: i64,
    /// No delivery before this one has content.
    pub first_kept: i64,
    /// When the latest delivery that was shed or purged arrived. Lookback cannot see that far.
    pub dropped_through: Option<i64>,
    /// The age, as a time, of the oldest record that no sweep has reached.
    pub unswept_since: Option<i64>,
    /// When to look again at what a sweep had to leave.
    pub sweep_again_at: Option<i64>,
}

/// The config, with what is worth parsing only once.
pub struct Setup {
    pub config: Config,
    pub object: ObjectName,
    source: Result<Source>,
    /// One for each subscriber.
    pub filters: Vec<Option<Result<Filter>>>,
}

impl Setup {
    pub fn new(config: Config) -> Rc<Self> {
        let Definition { source, subscribers, .. } = &config.definition;
        let filters = subscribers.iter().map(|it| it.filter.as_deref().map(stored_filter));
        Rc::new(Self {
            object: ObjectName::of(&config.declared_id),
            source: Source::parse(source).map_err(Error::unavailable),
            filters: filters.collect(),
            config,
        })
    }

    pub fn source(&self) -> Result<&Source> {
        self.source.as_ref().map_err(Error::clone)
    }
}

/// A stored filter parsed when it was given. If it no longer does, we fail rather than guess.
pub fn stored_filter(text: &str) -> Result<Filter> {
    Filter::parse(text).map_err(|_| Error::unavailable("A stored filter no longer parses"))
}

pub struct State {
    /// The tables were made by the open transaction, and stay only if it creates an endpoint.
    pub is_blank: bool,
    pub setup: Rc<Setup>,
    pub counters: Counters,
    pub shapes: Rc<Vec<Shape>>,
    pub last_delivery: i64,
    pub last_callback: i64,
    /// Never runs backwards, so rows are in order of time as well as of `seq`.
    pub clock: i64,
    /// No waiter expires before this.
    pub next_expiry: Option<i64>,
    /// For each destination with pending callbacks, a time before which none can be sent.
    pub next_due: BTreeMap<String, i64>,
    pub sweep: Sweep,
}

impl State {
    pub fn load(db: &Db) -> Result<Self> {
        let is_blank = db.migrate(MIGRATIONS)? == 0;
        let counters: Counters = document(db, "counters")?;
        let last = |statement| Ok::<_, Error>(db.first(statement, &[])?.unwrap_or((0_i64, 0_i64)));
        let waiter = last("SELECT seq, created_at FROM waiters ORDER BY seq DESC LIMIT 1")?;
        let delivery = last("SELECT seq, created_at FROM deliveries ORDER BY seq DESC LIMIT 1")?;
        let callback = last("SELECT seq, created_at FROM callbacks ORDER BY seq DESC LIMIT 1")?;
        let next_due = db.all::<(String, i64)>(
            "SELECT destination, min(max(due_at, leased_until)) FROM callbacks
             WHERE status = 'pending' GROUP BY destination",
            &[],
        )?;
        Ok(Self {
            is_blank,
            setup: Setup::new(document(db, "config")?),
            counters,
            shapes: Rc::new(db.all("SELECT id, paths FROM shapes", &[])?),
            last_delivery: delivery.0.max(counters.tallied_through),
            last_callback: callback.0,
            clock: waiter.1.max(delivery.1).max(callback.1),
            next_expiry: next_expiry(db)?,
            next_due: next_due.into_iter().collect(),
            sweep: Sweep::default(),
        })
    }

    pub fn note_due(&mut self, destination: &str, at: i64) {
        match self.next_due.get_mut(destination) {
            Some(due) => *due = at.min(*due),
            None => drop(self.next_due.insert(destination.to_owned(), at)),
        }
    }
}

pub fn next_expiry(db: &Db) -> Result<Option<i64>> {
    db.value("SELECT min(expires_at) FROM waiters WHERE status = 'waiting'", &[])
}

/// The earliest of the times that are set.
pub fn earliest(times: impl IntoIterator<Item = Option<i64>>) -> Option<i64> {
    times.into_iter().flatten().min()
}

fn document<T: DeserializeOwned + Default>(db: &Db, name: &str) -> Result<T> {
    let stored = db.value("SELECT json FROM documents WHERE name = ?", params![name])?;
    Ok(stored.map_or_else(T::default, |Stored(document)| document))
}

pub fn save_document(db: &Db, name: &str, document: &impl Serialize) -> Result<()> {
    db.write(
        "INSERT INTO documents VALUES (?1, ?2) ON CONFLICT DO UPDATE SET json = ?2",
        params![name, serde_json::to_string(document)?],
    )
}
