//! Which of an endpoint's records the caller of a transaction may see.

use super::callbacks::{self, Callback};
use super::config::{Config, FirstRows};
use super::database::{Database, Table, unless_unreadable};
use super::waiters::{self, Attachment, Waiter};
use crate::base::error::Result;
use crate::base::sql::FAR;
use crate::model::access::{Access, Extent, Scope};
use crate::model::target::Target;

/// A caller's part of the endpoint. The default is all of it.
#[derive(Default)]
pub struct View {
    pub access: Access,
    first: FirstRows,
}

impl View {
    pub fn of(access: Access, config: &Config) -> Self {
        let first = match &access.scope {
            Scope::All => FirstRows::default(),
            scope if !config.is_in(scope) => FirstRows { waiter: FAR, delivery: FAR },
            Scope::Tenant(_) => config.first_of_tenant(),
            Scope::Endpoints(_) => config.first_rows(),
        };
        Self { access, first }
    }

    /// Leaves out, besides, what came before the endpoint's present tenant.
    pub fn narrow_to_tenant(&mut self, config: &Config) {
        let FirstRows { waiter, delivery } = config.first_of_tenant();
        self.first.waiter = self.first.waiter.max(waiter);
        self.first.delivery = self.first.delivery.max(delivery);
    }

    /// No earlier row of the table is shown. A callback goes by what it is about.
    pub fn first(&self, table: Table) -> i64 {
        match table {
            Table::Waiters => self.first.waiter,
            Table::Deliveries => self.first.delivery,
            Table::Callbacks => 0,
        }
    }

    /// A group is seen only with all of its members, since it tells of them and can cancel them.
    pub fn sees(&self, waiter: &Waiter) -> bool {
        waiter.seq >= self.first.waiter
            && (!waiter.is_group() || self.access.scope.covers(&waiter.details.extent))
    }

    /// A target as this caller attaches it.
    pub fn attachment(&self, target: Target) -> Attachment {
        Attachment { target, callback: None, tenant: self.access.scope.tenant_id().cloned() }
    }

    /// `waiter` is the first that the callback reports on. A subscriber's has none.
    pub fn sees_callback(&self, callback: &Callback, waiter: Option<&Waiter>) -> bool {
        match waiter {
            Some(waiter) => self.sees(waiter),
            None => callback.delivery.unwrap_or(0) >= self.first.delivery,
        }
    }

    /// Those of these callbacks that a list would show, so that a change in bulk takes no others.
    pub fn seen_callbacks(&self, db: &Database, seqs: Vec<i64>) -> Result<Vec<i64>> {
        if self.access.scope == Scope::All && self.first.waiter.max(self.first.delivery) <= 1 {
            return Ok(seqs);
        }
        let is_seen = |seq| {
            let callback = callbacks::get(db, seq)?;
            let first = callback.spec.recipient.waiters().first();
            let waiter = first.map(|seq| waiters::get(db, *seq)).transpose()?;
            Ok(self.sees_callback(&callback, waiter.as_ref()))
        };
        let mut seen = Vec::new();
        for seq in seqs {
            seen.extend((unless_unreadable(is_seen(seq))? == Some(true)).then_some(seq));
        }
        Ok(seen)
    }
}

/// What a scope must cover to see this waiter.
pub fn extent_of(waiter: &Waiter, config: &Config) -> Extent {
    let (is_tenants, is_current) =
        (waiter.seq >= config.first_of_tenant().waiter, waiter.seq >= config.first_waiter);
    let own = Extent {
        tenant_id: config.definition.tenant_id.clone().filter(|_| is_tenants),
        endpoints: is_current.then(|| [config.declared_id.clone()].into()),
    };
    Extent::of_all(
        [own].into_iter().chain(waiter.is_group().then(|| waiter.details.extent.clone())),
    )
}
