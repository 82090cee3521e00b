//! The `config` document: what the endpoint is, and its secrets.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::database::Database;
use super::documents;
use crate::base::error::{Error, Result};
use crate::event::filter::Filter;
use crate::model::access::Scope;
use crate::model::api::EndpointSnapshot;
use crate::model::ids::{ObjectName, partition_name};
use crate::model::messages::endpoint::Definition;
use crate::model::seal::{DataKey, Fingerprints};
use crate::source::Source;

const NAME: &str = "config";

/// Where an endpoint is in its life.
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
    /// The registry may have forgotten the registration with this ticket, or any older one.
    pub retired_ticket: i64,
    pub id_nonce: Vec<u8>,
    pub url_nonce: Vec<u8>,
    /// Earlier rows belong to a deleted endpoint of the same name.
    pub first_waiter: i64,
    pub first_delivery: i64,
    /// Where its tenant's rows begin, if that is not where its own do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant_from: Option<FirstRows>,
    /// The tenant that it last had, while it has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub former_tenant: Option<String>,
    pub created_at: i64,
    pub updated_at: i64,
    pub definition: Definition,
    /// By subscriber, the first delivery that it could get. Earlier ones were for a namesake.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub subscribed_from: BTreeMap<String, i64>,
    /// The current secret comes first.
    pub secrets: Vec<Secret>,
    pub offered_secret: Option<String>,
    #[serde(default)]
    pub is_offer_contested: bool,
    /// Sealed. The last seals targets' URLs. There is another only if a master key went missing.
    #[serde(default)]
    pub data_keys: Vec<String>,
    /// The change of master key that the last reseal made.
    pub rotation: Option<Fingerprints>,
    #[serde(default, skip_serializing_if = "Kin::is_alone")]
    pub kin: Kin,
}

/// How an object stands to the others of its name. It outlives a deletion.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Kin {
    /// Which partition this is. The first, which owns the config, is 0.
    pub partition: u8,
    /// In the first: the highest that any endpoint of this name has had.
    pub last_ever: u8,
    /// In the others: the version of the first's config that this one copies.
    pub followed_version: i64,
}

impl Kin {
    pub fn is_alone(&self) -> bool {
        *self == Self::default()
    }
}

/// A point in the endpoint's history, as the first rows that came after it.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct FirstRows {
    pub waiter: i64,
    pub delivery: i64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Secret {
    pub sealed: String,
    /// Set once it has been replaced.
    pub until: Option<i64>,
}

impl Config {
    /// What the registry lists this object as.
    pub fn name(&self) -> String {
        partition_name(&self.declared_id, self.kin.partition)
    }

    /// The number of the endpoint's last partition.
    pub fn last_partition(&self) -> u8 {
        self.definition.partition.as_ref().map_or(0, |it| it.last())
    }

    pub fn without_offer(self) -> Self {
        Self { offered_secret: None, is_offer_contested: false, ..self }
    }

    /// Earlier rows are those of a deleted endpoint of the same name.
    pub fn first_rows(&self) -> FirstRows {
        FirstRows { waiter: self.first_waiter, delivery: self.first_delivery }
    }

    /// Earlier rows are not its tenant's.
    pub fn first_of_tenant(&self) -> FirstRows {
        self.tenant_from.unwrap_or(self.first_rows())
    }

    /// Earlier deliveries came to a deleted namesake, or for the tenant before this waiter's.
    pub fn first_delivery_for(&self, waiter: i64) -> i64 {
        let of_tenant = Some(self.first_of_tenant()).filter(|first| waiter >= first.waiter);
        of_tenant.map_or(0, |first| first.delivery).max(self.first_delivery)
    }

    /// A deleted endpoint stays in the scopes that it was in.
    pub fn is_in(&self, scope: &Scope) -> bool {
        scope.includes(&self.declared_id, self.definition.tenant_id.as_deref())
    }

    pub fn exists(&self) -> bool {
        matches!(self.status, Status::Active | Status::Inactive)
    }
}

/// The config, with what is worth parsing only once.
pub struct ParsedConfig {
    pub config: Config,
    pub object: ObjectName,
    source: Result<Source>,
    /// One for each subscriber.
    pub filters: Vec<Result<Option<Filter>>>,
    /// Opened when first needed. `None` for each that the master key does not open.
    pub data_keys: OnceCell<Vec<Option<DataKey>>>,
    /// Made for the first delivery.
    pub snapshot: OnceCell<Result<EndpointSnapshot>>,
}

impl ParsedConfig {
    pub(super) fn new(config: Config) -> Rc<Self> {
        let Definition { source, subscribers, .. } = &config.definition;
        Rc::new(Self {
            object: ObjectName::of(&config.name()),
            source: Source::parse(source).map_err(Error::unavailable),
            filters: subscribers.iter().map(|it| checked_filter(it.filter.as_deref())).collect(),
            data_keys: OnceCell::new(),
            snapshot: OnceCell::new(),
            config,
        })
    }

    /// The object of the endpoint's first partition, which its own id and its URLs name.
    pub fn first_object(&self) -> ObjectName {
        self.object.partition(self.config.kin.partition)
    }

    pub fn source(&self) -> Result<&Source> {
        self.source.as_ref().map_err(Error::clone)
    }
}

/// Parses a filter that parsed when it was given. If it no longer does, we fail rather than guess.
pub fn checked_filter(text: Option<&str>) -> Result<Option<Filter>> {
    let filter = text.map(Filter::parse).transpose();
    filter.map_err(|_| Error::unavailable("A stored filter no longer parses"))
}

pub(super) fn load(db: &Database) -> Result<Config> {
    documents::load(db, NAME)
}

pub(super) fn save(db: &Database, config: &Config) -> Result<()> {
    documents::save(db, NAME, config)
}
