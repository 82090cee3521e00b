//! What is stored of a waiter.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::endpoint::store::config::checked_filter;
use crate::endpoint::store::database::{Database, Table};
use crate::event::Path;
use crate::event::filter::Filter;
use crate::model::access::Extent;
use crate::model::api::{Approval, Author, DeliveryId, EndpointId};
use crate::model::ids::{RowRef, is_group_nonce};
use crate::model::messages::endpoint::{RawJson, StreamEnd};
use crate::model::status::WaiterStatus;
use crate::model::target::Target;

pub struct Waiter {
    pub seq: i64,
    pub nonce: Vec<u8>,
    /// Set if it has a URL of its own.
    pub url_nonce: Option<Vec<u8>>,
    pub status: WaiterStatus,
    pub created_at: i64,
    /// [`FAR`](crate::base::sql::FAR) for a live group, whose members hold the deadlines.
    pub expires_at: i64,
    pub settled_at: Option<i64>,
    pub delivery: Option<i64>,
    pub delivery_id: Option<DeliveryId>,
    /// The filter in force, which may be the source's default.
    pub filter: Option<String>,
    pub targets: Vec<Attachment>,
    pub details: Details,
    /// How often its result has been read, counted until it is handed over.
    pub reads: usize,
    pub stream: Option<Stream>,
}

/// What a waiter that takes many events has besides.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stream {
    pub end: StreamEnd,
    pub reads: FinalReads,
}

/// The reads that reached an ended stream's end, counted until it is handed over. One reader may
/// make one of each kind.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FinalReads {
    pub with_last_event: usize,
    pub empty: usize,
}

/// One of a waiter's targets.
#[derive(Clone, Serialize, Deserialize)]
pub struct Attachment {
    pub target: Target,
    /// Set once the waiter has settled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub callback: Option<i64>,
    /// Set if a tenant's key gave it. The waiter then takes no other tenant's delivery.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant: Option<String>,
}

/// What only a repair changes and no query filters by, bar the tags.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Details {
    pub endpoint_id: EndpointId,
    pub expected: BTreeMap<Path, String>,
    pub written_match: Option<RawJson>,
    pub written_filter: Option<String>,
    pub tags: Vec<String>,
    pub context: Option<RawJson>,
    /// The last delivery committed before this waiter.
    pub after_delivery: i64,
    /// Set if its lookback could not see the start of its window.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub searched_since: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
    /// Where a group's members are.
    #[serde(default, skip_serializing_if = "Extent::is_unknown")]
    pub extent: Extent,
    /// What `expected` was until a rematch first changed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created_with: Option<BTreeMap<Path, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolved_by: Option<Author>,
}

/// All that settling needs of a live waiter.
#[derive(Clone)]
pub struct Live {
    pub seq: i64,
    pub targets: Vec<Attachment>,
}

impl Details {
    /// Those of a waiter that waits for no delivery.
    pub fn bare(endpoint_id: EndpointId) -> Self {
        Self {
            endpoint_id,
            expected: BTreeMap::new(),
            written_match: None,
            written_filter: None,
            tags: Vec::new(),
            context: None,
            after_delivery: 0,
            searched_since: None,
            approval: None,
            extent: Extent::default(),
            created_with: None,
            resolved_by: None,
        }
    }
}

impl Attachment {
    pub fn with_callback(&self) -> Option<(&Target, i64)> {
        Some((&self.target, self.callback?))
    }
}

impl Waiter {
    pub fn is_waiting(&self) -> bool {
        self.status == WaiterStatus::Waiting
    }

    pub fn has_url(&self, url: &RowRef) -> bool {
        self.url_nonce.as_ref().is_some_and(|nonce| url.has_nonce(nonce))
    }

    pub fn is_group(&self) -> bool {
        is_group_nonce(&self.nonce)
    }

    pub fn as_live(&self) -> Live {
        Live { seq: self.seq, targets: self.targets.clone() }
    }

    /// The row numbers of its callbacks.
    pub fn callbacks(&self) -> Vec<i64> {
        self.targets.iter().filter_map(|attachment| attachment.callback).collect()
    }

    pub fn parsed_filter(&self, db: &Database) -> Result<Option<Filter>> {
        filter_in_force(db, self.seq, self.filter.as_deref(), &self.targets)
    }
}

impl Stream {
    pub fn parsed_until(&self, db: &Database, waiter: i64) -> Result<Option<Filter>> {
        db.understood(Table::Waiters, waiter, checked_filter(self.end.until.as_deref()))
    }
}

/// An endpoint can be given to another tenant, whose events must not go to the last one's targets.
pub(super) fn filter_in_force(
    db: &Database,
    seq: i64,
    text: Option<&str>,
    targets: &[Attachment],
) -> Result<Option<Filter>> {
    let filter = db.understood(Table::Waiters, seq, checked_filter(text))?;
    let Some(tenant) = targets.iter().find_map(|it| it.tenant.as_ref()) else { return Ok(filter) };
    let path = Path::parse("webhook.tenantId").map_err(Error::unavailable)?;
    Ok(Some(Filter::narrowed(filter, &path, tenant)))
}
