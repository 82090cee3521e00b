//! Creating a waiter: idempotency, the limits, and the row.

use serde::Serialize;
use serde_json::value::to_raw_value;

use super::state::{Status, earliest, stored_filter};
use super::waiters::{Attachment, Details, Waiter};
use super::{Tx, WaiterStatus};
use crate::base::error::{Code, Error, Limit, Result};
use crate::base::limits::TIMEOUT_MAX_MS;
use crate::base::sql::{FAR, params};
use crate::base::time::format_date;
use crate::event::Path;
use crate::model::checks::check_headers_are_kept;
use crate::model::ids::Kind;
use crate::model::messages::endpoint::{Created, NewWaiter};
use crate::model::messages::registry::{Grant, Holding};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CreatedView {
    id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    expires_at: String,
    is_cached: bool,
    status: WaiterStatus,
}

impl Tx<'_> {
    pub(super) fn create(
        &mut self,
        mut new: NewWaiter,
        grant: Option<Grant>,
        origin: &str,
    ) -> Result<Created> {
        if let Some(grant) = grant.filter(|grant| grant.epoch > self.state.counters.grant.epoch) {
            self.state.counters.grant = grant;
        }
        self.accept_either_endpoint_id(&mut new)?;
        let key = new.idempotency_key.as_ref().map(|key| self.scoped_key(0, key.as_bytes()));
        // Before every check that time or load could change: a retried run must find its waiter.
        if let Some(waiter) = self.cached_waiter(key.as_deref(), &new)? {
            return self.created(&waiter, true, origin);
        }
        self.check_creatable(&new)?;
        let earlier = new.lookback_ms.map(|ms| self.look_back(&new, ms)).transpose()?.flatten();
        // One that is resumed at once needs no slot.
        if let Some(live) = earlier.is_none().then(|| self.lease_shortfall()).transpose()?.flatten()
        {
            return Ok(Created::NeedsQuota {
                declared_id: self.config().declared_id.clone(),
                live,
            });
        }
        let needs_probe = earlier.is_none() && !new.expected.is_empty();
        let probe = needs_probe.then(|| self.probe_for(&new.expected)).transpose()?;
        let mut waiter = self.insert_waiter(new, key, probe)?;
        if let Some(delivery) = earlier {
            waiter = self.resume_from(waiter, &delivery)?;
        }
        self.created(&waiter, false, origin)
    }

    /// `webhook.id` reads the declared id. The API takes the `wh_` id wherever it takes that one.
    fn accept_either_endpoint_id(&self, new: &mut NewWaiter) -> Result<()> {
        let expected = Path::parse("webhook.id").ok().and_then(|path| new.expected.get_mut(&path));
        if let Some(expected) = expected
            && *expected == self.endpoint_id()?
        {
            expected.clone_from(&self.config().declared_id);
        }
        Ok(())
    }

    fn cached_waiter(&mut self, key: Option<&[u8]>, new: &NewWaiter) -> Result<Option<Waiter>> {
        let known = "SELECT seq FROM waiters WHERE key = ? AND key_until > ?";
        let seq = key.map(|key| self.db.value(known, params![key, self.now])).transpose()?;
        let Some(seq) = seq.flatten() else { return Ok(None) };
        let waiter = self.kept_waiter(seq)?;
        let parsed = |filter: &Option<String>| filter.as_deref().map(stored_filter).transpose();
        if waiter.details.expected != new.expected
            || parsed(&waiter.details.written_filter)? != parsed(&new.filter)?
        {
            return Err(Code::IdempotencyKeyReused.error(
                "idempotencyKey: already names a waiter with another match or filter. \
                 Give each wait a key of its own.",
            ));
        }
        let mut waiter = self.time_out_if_due(waiter)?;
        if let Some(target) = &new.resume {
            self.attach(&mut waiter, target.clone())?;
        }
        Ok(Some(waiter))
    }

    fn check_creatable(&self, new: &NewWaiter) -> Result<()> {
        if self.config().status != Status::Active {
            return Err(Code::EndpointDisabled.error("This endpoint is disabled. Enable it first."));
        }
        let timeout_ms = new.timeout.deadline(self.now) - self.now;
        if timeout_ms <= 0 {
            return Err(Error::invalid("timeout", "must be in the future"));
        }
        if timeout_ms > TIMEOUT_MAX_MS {
            return Err(Limit::Timeout.error("timeout: must be at most 90 days away"));
        }
        if new.key_ttl.is_some_and(|ttl| ttl.deadline(self.now) <= self.now) {
            return Err(Error::invalid("idempotencyKeyTTL", "must be in the future"));
        }
        let source = self.state.setup.source()?;
        if source.own_urls_only() && !new.expected.is_empty() {
            return Err(Error::invalid(
                "match",
                "an unsigned endpoint takes deliveries only on waiters' own URLs: leave it out",
            ));
        }
        check_headers_are_kept(source, "match", new.expected.keys())?;
        if let Some(filter) = &new.filter {
            check_headers_are_kept(source, "filter", stored_filter(filter)?.paths())?;
        }
        self.check_room()
    }

    /// The count of live waiters, if one more would pass this endpoint's lease.
    fn lease_shortfall(&self) -> Result<Option<i64>> {
        let live = self.live_waiters()?;
        let limit = *self.settings.waiters_per_endpoint.get()?;
        if live >= limit {
            return Err(Limit::Endpoint.error(format!(
                "This endpoint already has {limit} live waiters. Cancel some, or raise \
                 WEBHOOK_WAITER_MAX_PER_ENDPOINT."
            )));
        }
        let grant = self.state.counters.grant;
        let is_covered =
            grant.limit == *self.settings.waiters_per_environment.get()? && live < grant.total;
        Ok((!is_covered).then_some(live))
    }

    /// Gives back the part of the lease that is not in use. Taking on `epoch` voids any grant up to
    /// it that is still on its way here.
    pub(super) fn release(&mut self, epoch: i64) -> Result<Holding> {
        let total = self.live_waiters()?;
        let grant = &mut self.state.counters.grant;
        *grant = Grant { epoch: grant.epoch.max(epoch), total, ..*grant };
        let epoch = grant.epoch;
        Ok(Holding { declared_id: self.config().declared_id.clone(), epoch, total })
    }

    fn insert_waiter(
        &mut self,
        new: NewWaiter,
        key: Option<Vec<u8>>,
        probe: Option<String>,
    ) -> Result<Waiter> {
        let setup = self.setup();
        let has_own_url = new.expected.is_empty();
        let final_status = setup.source()?.final_status_filter().filter(|_| has_own_url);
        let target = new.resume.or_else(|| setup.config.definition.resume.clone());
        let automatic_tag = format!("webhook:{}", setup.config.declared_id);
        let tags = new.tags.into_iter().filter(|tag| *tag != automatic_tag);
        let waiter = Waiter {
            seq: self.state.counters.last_waiter + 1,
            nonce: Kind::Waiter.nonce(self.host),
            url_nonce: has_own_url.then(|| Kind::Url.nonce(self.host)),
            status: WaiterStatus::Waiting,
            created_at: self.now,
            expires_at: new.timeout.deadline(self.now),
            settled_at: None,
            delivery: None,
            delivery_id: None,
            filter: new.filter.clone().or(final_status.map(str::to_owned)),
            targets: target
                .into_iter()
                .map(|target| Attachment { target, callback: None })
                .collect(),
            details: Details {
                endpoint_id: self.endpoint_id()?,
                expected: new.expected,
                written_match: new.written_match,
                written_filter: new.filter,
                tags: std::iter::once(automatic_tag.clone()).chain(tags).collect(),
                context: new.context,
                after_delivery: self.state.last_delivery,
            },
        };
        self.db.write(
            "INSERT INTO waiters (seq, nonce, url_nonce, status, probe, key, key_until, created_at,
                expires_at, filter, targets, details)
             VALUES (?, ?, ?, 'waiting', ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                waiter.seq,
                waiter.nonce,
                waiter.url_nonce,
                probe,
                key,
                new.key_ttl.map_or(FAR, |ttl| ttl.deadline(self.now)),
                waiter.created_at,
                waiter.expires_at,
                waiter.filter,
                serde_json::to_string(&waiter.targets)?,
                serde_json::to_string(&waiter.details)?,
            ],
        )?;
        self.state.counters.last_waiter = waiter.seq;
        self.state.counters.waiting += 1;
        self.state.next_expiry = earliest([self.state.next_expiry, Some(waiter.expires_at)]);
        Ok(waiter)
    }

    fn created(&self, waiter: &Waiter, is_cached: bool, origin: &str) -> Result<Created> {
        Ok(Created::Waiter(to_raw_value(&CreatedView {
            id: self.waiter_id(waiter)?,
            url: self.waiter_url(waiter, origin)?,
            expires_at: format_date(waiter.expires_at),
            is_cached,
            status: waiter.status,
        })?))
    }
}
