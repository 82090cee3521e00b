//! Which endpoints a key reaches, and what the registry keeps of a key that it has issued.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::api::{KeyId, Role};
use crate::base::limits::KEY_ENDPOINTS;

/// The endpoints that a key reaches. Any other is as if it had never been created.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scope {
    /// Every endpoint.
    #[default]
    All,
    /// Those that have this `tenantId`, each from when it got it.
    Tenant(String),
    /// Those that have these declared ids, without what deleted namesakes left behind.
    Endpoints(BTreeSet<String>),
}

impl Scope {
    /// Whether it reaches the endpoint that has this id and this tenant.
    pub fn includes(&self, declared_id: &str, tenant_id: Option<&str>) -> bool {
        match self {
            Self::All => true,
            Self::Tenant(tenant) => tenant_id == Some(tenant),
            Self::Endpoints(ids) => ids.contains(declared_id),
        }
    }

    /// Whether it reaches all of a group's members.
    pub fn covers(&self, extent: &Extent) -> bool {
        match self {
            Self::All => true,
            Self::Tenant(tenant) => extent.tenant_id.as_ref() == Some(tenant),
            Self::Endpoints(ids) => extent.endpoints.as_ref().is_some_and(|it| it.is_subset(ids)),
        }
    }

    /// The tenant that it is of, if it is a tenant's.
    pub fn tenant_id(&self) -> Option<&String> {
        if let Self::Tenant(tenant) = self { Some(tenant) } else { None }
    }

    /// The endpoints that it names, if it names any.
    pub fn endpoints(&self) -> Option<&BTreeSet<String>> {
        if let Self::Endpoints(ids) = self { Some(ids) } else { None }
    }
}

/// Where some waiters are, as far as a scope needs to know. By default, only [`Scope::All`] has them.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Extent {
    /// The tenant that all of them belong to, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant_id: Option<String>,
    /// Their endpoints' declared ids. `None` if no key could name them all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub endpoints: Option<BTreeSet<String>>,
}

impl Extent {
    /// That of all the waiters of all the `parts`.
    pub fn of_all(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().reduce(Self::union).unwrap_or_default()
    }

    /// Whether no narrower scope than all has them.
    pub fn is_unknown(&self) -> bool {
        *self == Self::default()
    }

    fn union(self, other: Self) -> Self {
        let endpoints = self.endpoints.zip(other.endpoints).map(|(mut ids, more)| {
            ids.extend(more);
            ids
        });
        Self {
            tenant_id: self.tenant_id.filter(|it| Some(it) == other.tenant_id.as_ref()),
            endpoints: endpoints.filter(|ids| ids.len() <= KEY_ENDPOINTS),
        }
    }
}

/// What an endpoint's object holds a caller to. The default holds it to nothing.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    /// The endpoints that it reaches.
    pub scope: Scope,
    /// It may only look.
    pub is_read_only: bool,
}

/// A key that `POST /keys` made, as the registry stores it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct IssuedKey {
    /// What it is listed and deleted by.
    pub id: KeyId,
    /// The key's SHA-256, in hex. The key itself is stored nowhere.
    pub hash: String,
    /// What its owner called it.
    pub name: String,
    /// The routes that it opens.
    pub role: Role,
    /// The endpoints that it reaches.
    pub scope: Scope,
    /// The relay whose callbacks a `listen` key takes.
    pub relay: Option<String>,
    /// When it was made.
    pub created_at: i64,
}
