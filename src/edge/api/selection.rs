//! The endpoints that a request is about, and the one way to go through them.
//!
//! `filter[endpoint]`, `filter[tenantId]` and the key's scope each narrow them. The registry leaves
//! out those that it knows cannot matter, and each one's object has the last word.
//!
//! Each partition is gone through as an endpoint is. The registry lists them all. Of an endpoint that
//! is named they are not known until its first object says so, and the walk then begins again.

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use super::lookup::{ENDPOINT, endpoint};
use super::query::{Parameter, Query};
use crate::base::error::{Code, Error, Result};
use crate::base::limits::ENDPOINTS_PER_REQUEST;
use crate::edge::context::RequestContext;
use crate::edge::objects::{Addressee, ask, ask_registry, check_not_hidden, pooled};
use crate::edge::runtime::EdgeRuntime;
use crate::model::ids::ObjectName;
use crate::model::messages::directory::{Narrowed, Narrowing, Need, Selected};
use crate::model::messages::endpoint::Command;
use crate::model::messages::registry;

/// Narrows a route that spans endpoints to one customer's.
pub const TENANT: Parameter =
    Parameter::text("filter[tenantId]", "Only the endpoints that have this `tenantId`.");

/// Marks a sealed name, and is what that is bound to. No declared id has it.
const SEALED: &str = "#";

/// Which endpoints a request is about.
pub struct Selection {
    /// Those that the request or its key names, in order of name. `None`: the registry has them.
    named: Option<Vec<Addressee>>,
    /// What `filter[tenantId]` says.
    tenant_filter: Option<String>,
    /// That, or else the tenant of the key.
    tenant_id: Option<String>,
    /// The last partition of each named endpoint that has turned out to have several.
    last_partitions: RefCell<BTreeMap<ObjectName, u8>>,
}

/// As many of a [`Selection`]'s endpoints as were asked for, in order of name.
pub struct Batch {
    pub endpoints: Vec<Addressee>,
    /// Where the rest begin, if there are more.
    pub next: Option<String>,
    /// What else the registry said. Its `endpoints` are the same ones.
    pub narrowed: Narrowed,
}

impl Selection {
    /// What the query's filters and the key's scope leave.
    pub fn of(cx: &RequestContext<'_, impl EdgeRuntime>, query: &Query) -> Result<Self> {
        let ids = query.list(&ENDPOINT);
        if ids.len() > ENDPOINTS_PER_REQUEST {
            let problem = format!("may name at most {ENDPOINTS_PER_REQUEST} endpoints");
            return Err(Error::invalid(ENDPOINT.label, problem));
        }
        let mut named = if ids.is_empty() {
            cx.scope().endpoints().map(|ids| ids.iter().map(|id| Addressee::in_scope(id)).collect())
        } else {
            Some(ids.iter().map(|id| endpoint(cx, id)).collect::<Result<Vec<_>>>()?)
        };
        if let Some(named) = &mut named {
            named.sort();
            named.dedup_by_key(|endpoint| endpoint.object);
            named.sort_by(|one, other| one.name().cmp(other.name()));
        }
        let tenant_filter = query.one(&TENANT)?.map(str::to_owned);
        let tenant_id = cx.scope().tenant_id().or(tenant_filter.as_ref()).cloned();
        if tenant_filter.is_some() && tenant_filter != tenant_id {
            named = Some(Vec::new());
        }
        Ok(Self { named, tenant_filter, tenant_id, last_partitions: RefCell::default() })
    }

    /// This endpoint alone, unless the query asks for another tenant's.
    pub fn only(endpoint: Addressee, query: &Query) -> Result<Self> {
        let tenant_filter = query.one(&TENANT)?.map(str::to_owned);
        Ok(Self {
            named: Some(vec![endpoint]),
            tenant_filter,
            tenant_id: None,
            last_partitions: RefCell::default(),
        })
    }

    /// This one of them alone, or none if it is surely not among them.
    pub fn narrowed_to(self, object: ObjectName) -> Self {
        Self { named: Some(self.including(object).into_iter().collect()), ..self }
    }

    /// Its endpoints and their known partitions, if the registry is not needed to find them. A
    /// partition's name sorts after its endpoint's, and tells a later page how many there are.
    pub fn named(&self) -> Option<Vec<Addressee>> {
        let known = self.last_partitions.borrow();
        let partitions = |first: &Addressee| match known.get(&first.object) {
            None => vec![first.clone()],
            Some(last) => {
                let other =
                    |it| first.partition(it).renamed(format!("{}#{it:03}/{last}", first.name()));
                std::iter::once(first.partition(0)).chain((1..=*last).map(other)).collect()
            }
        };
        Some(self.named.as_ref()?.iter().flat_map(partitions).collect())
    }

    /// Whether some endpoint that it names is known to have partitions.
    pub fn has_partitions(&self) -> bool {
        !self.last_partitions.borrow().is_empty()
    }

    /// Repeats a walk that only reads, for as long as it meets partitions that were not known.
    pub async fn walk<T>(&self, attempt: impl AsyncFn() -> Result<T>) -> Result<T> {
        loop {
            match attempt().await {
                Err(Error { partitions: Some(_), .. }) => {}
                outcome => return outcome,
            }
        }
    }

    /// Learns what a cursor says, if it stopped among a named endpoint's partitions.
    fn recall(&self, from: &str) -> Option<()> {
        let (name, numbers) = from.split_once('#')?;
        let first = self.named.as_ref()?.iter().find(|it| it.name() == name)?;
        let last = numbers.split_once('/')?.1.parse().ok()?;
        self.last_partitions.borrow_mut().insert(first.object, last).map(drop)
    }

    /// The tenant that all of its endpoints have, if it is narrowed to one.
    pub fn tenant_id(&self) -> Option<String> {
        self.tenant_id.clone()
    }

    /// How to address an object that a cursor or an id names, unless it is surely not among these.
    pub fn including(&self, object: ObjectName) -> Option<Addressee> {
        match &self.named {
            Some(named) => named.iter().find_map(|it| {
                Some(it.partition(it.object.partition_of(object)? ^ it.partition_number()))
            }),
            None => Some(Addressee::among_all(object)),
        }
    }

    /// Up to `count` of its endpoints that may have what is needed, starting at the name `from`.
    pub async fn batch(
        &self,
        cx: &RequestContext<'_, impl EdgeRuntime>,
        need: Need,
        from: &str,
        count: usize,
    ) -> Result<Batch> {
        let from = unsealed(cx, from)?;
        self.recall(&from);
        // A page of the endpoints themselves has no place for their partitions.
        let is_of_endpoints = matches!(need, Need::Existing(_));
        let named = if is_of_endpoints { self.named.clone() } else { self.named() };
        let (mut endpoints, narrowed): (Vec<_>, _) = match named {
            Some(named) => {
                let left = named.into_iter().filter(|it| it.name() >= from.as_str());
                (left.collect(), Narrowed::default())
            }
            None => {
                let narrowing = Some(Narrowing { tenant_id: self.tenant_id(), need });
                let list = registry::Command::List { from, count: count + 1, narrowing };
                let narrowed = match ask_registry(cx, &list).await? {
                    Selected::Plain(endpoints) => Narrowed { endpoints, ..Narrowed::default() },
                    Selected::Narrowed(narrowed) => narrowed,
                };
                let listed = narrowed.endpoints.iter().map(|it| Addressee::listed(&it.declared_id));
                (listed.collect(), narrowed)
            }
        };
        let next = endpoints.get(count).map(|it| sealed(cx, it.name())).transpose()?;
        endpoints.truncate(count);
        Ok(Batch { endpoints, next, narrowed })
    }

    /// An endpoint's answer. `None` if it turns out not to be among these.
    pub async fn ask<T: DeserializeOwned>(
        &self,
        cx: &RequestContext<'_, impl EdgeRuntime>,
        endpoint: &Addressee,
        command: Command,
    ) -> Result<Option<T>> {
        let may_be_missing = endpoint.is_among_all()
            || endpoint.partition_number() > 0
            || self.tenant_filter.is_some();
        match ask(cx, &endpoint.clone().if_of_tenant(self.tenant_filter.clone()), command).await {
            Err(Error { code: Code::WebhookEndpointNotFound, .. }) if may_be_missing => {
                // A walk over all has begun at the registry, which would have refused it.
                if self.named.is_some() && self.tenant_filter.is_some() {
                    Box::pin(check_not_hidden(cx)).await?;
                }
                Ok(None)
            }
            answer => answer.map(Some).inspect_err(|error| {
                let last = error.partitions.iter().map(|it| (endpoint.object, it.last_ever));
                self.last_partitions.borrow_mut().extend(last);
            }),
        }
    }

    /// Asks several, and gives their answers in order. One that cannot answer fails them all: a
    /// partial list would mislead.
    pub async fn ask_each<T: DeserializeOwned>(
        &self,
        cx: &RequestContext<'_, impl EdgeRuntime>,
        endpoints: &[Addressee],
        command: impl Fn() -> Command,
    ) -> Result<Vec<Option<T>>> {
        pooled(endpoints.iter().map(|to| self.ask(cx, to, command()))).await.into_iter().collect()
    }
}

/// A name as a cursor may hold it. An endpoint that has yet to report could be any tenant's, so a
/// tenant's key must not read it.
fn sealed(cx: &RequestContext<'_, impl EdgeRuntime>, name: &str) -> Result<String> {
    if cx.scope().tenant_id().is_none() {
        return Ok(name.to_owned());
    }
    Ok(SEALED.to_owned() + &cx.settings.master_key.get()?.seal(cx.runtime, SEALED, name)?)
}

fn unsealed(cx: &RequestContext<'_, impl EdgeRuntime>, name: &str) -> Result<String> {
    let Some(sealed) = name.strip_prefix(SEALED) else { return Ok(name.to_owned()) };
    let name = cx.settings.master_key.get()?.open(SEALED, sealed);
    name.map_err(|_| Error::invalid("page", "must be a cursor from an earlier page of this list"))
}
