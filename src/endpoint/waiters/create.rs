//! Creating a waiter: idempotency, the checks that need stored state, and the row.

use serde_json::value::to_raw_value;

use super::attach::attach;
use super::criteria::Criteria;
use super::lookback::queue::{self, Progress, Searched};
use super::{approval, end, match_keys, quota, take};
use crate::base::error::{Code, Error, Limit, Result};
use crate::base::limits::{CROWDED_PERCENT, TIMEOUT_MAX_MS};
use crate::base::sql::FAR;
use crate::base::time::earliest;
use crate::endpoint::ids;
use crate::endpoint::room::limit;
use crate::endpoint::sealing;
use crate::endpoint::store::config::{Status, checked_filter};
use crate::endpoint::store::waiters::{self, Details, FinalReads, Keys, Stream, Waiter};
use crate::endpoint::store::{Table, Tx, old_keys};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::event::Path;
use crate::event::filter::Filter;
use crate::model::access::Extent;
use crate::model::api::{AlertKind, CreatedWaiter, Date};
use crate::model::checks::check_paths_are_kept;
use crate::model::ids::Kind;
use crate::model::messages::endpoint::{Created, NewWaiter, Reach, StreamEnd};
use crate::model::messages::registry::Grant;
use crate::model::status::WaiterStatus;
use crate::model::target::Target;

pub fn create(
    tx: &mut Tx,
    mut new: NewWaiter,
    grant: Option<Grant>,
    origin: &str,
) -> Result<Created> {
    if let Some(grant) = grant {
        quota::accept(tx, grant);
    }
    accept_either_endpoint_id(tx, &mut new)?;
    let filter = checked_filter(new.filter.as_deref())?;
    let criteria = Criteria { expected: &new.expected, filter: filter.as_ref() };
    let key = new.idempotency_key.as_ref().map(|key| ids::scoped_key(tx, key_space(tx), key));
    // Before every check that time or load could change: a retried run must find its waiter.
    if let Some(mut waiter) = cached_waiter(tx, key.as_deref(), criteria, &new)? {
        if let Some(target) = new.resume {
            attach(tx, &mut waiter, target)?;
        }
        return created(tx, &waiter, true, origin);
    }
    check_creatable(tx, &new, filter.as_ref())?;
    let searched = match new.lookback.as_ref().map(|it| queue::ask(tx, &new, it)).transpose()? {
        Some(Progress::Searching { began_at }) => return Ok(Created::Searching { began_at }),
        Some(Progress::Done(searched)) => *searched,
        None => Searched::default(),
    };
    // One that is resumed at once needs no slot and no shape.
    if let Some(delivery) = searched.found {
        let waiter = insert(tx, new, key.as_deref(), None, searched.since)?;
        take_earlier(tx, &waiter, &searched.earlier)?;
        take::stored(tx, &waiter, &delivery)?;
        return created(tx, &Waiter { status: WaiterStatus::Resumed, ..waiter }, false, origin);
    }
    if let Some(live) = quota::shortfall(tx)? {
        searched.long_search.into_iter().for_each(|search| queue::keep(tx, search));
        return Ok(Created::NeedsQuota { declared_id: tx.config().name(), live });
    }
    let match_key = (!new.expected.is_empty())
        .then(|| match_keys::of_waiter(tx, &new.expected, *tx.settings.shapes.get()?))
        .transpose()?;
    let waiter = insert(tx, new, key.as_deref(), match_key.as_deref(), searched.since)?;
    take_earlier(tx, &waiter, &searched.earlier)?;
    created(tx, &waiter, false, origin)
}

/// A caller that cannot see the last tenant's waiters must not meet their idempotency keys.
fn key_space(tx: &Tx) -> i64 {
    Some(tx.view.first(Table::Waiters)).filter(|it| *it > tx.config().first_waiter).unwrap_or(0)
}

/// Gives a new stream the stored matches that do not end it.
fn take_earlier(tx: &mut Tx, stream: &Waiter, deliveries: &[i64]) -> Result<()> {
    for seq in deliveries {
        let delivery = WholeDelivery::get(tx, *seq)?;
        take::stored(tx, stream, &delivery)?;
    }
    Ok(())
}

/// `webhook.id` reads the declared id. The API takes the `wh_` id wherever it takes that one.
fn accept_either_endpoint_id(tx: &Tx, new: &mut NewWaiter) -> Result<()> {
    let expected = Path::parse("webhook.id").ok().and_then(|path| new.expected.get_mut(&path));
    if let Some(expected) = expected
        && *expected == ids::endpoint(tx)?.0
    {
        expected.clone_from(&tx.config().declared_id);
    }
    Ok(())
}

fn cached_waiter(
    tx: &mut Tx,
    key: Option<&[u8]>,
    criteria: Criteria,
    new: &NewWaiter,
) -> Result<Option<Waiter>> {
    let Some(key) = key else { return Ok(None) };
    let Some(waiter) = waiters::by_idempotency_key(tx.db, key, tx.now)? else {
        return check_not_dropped(tx, key).map(|()| None);
    };
    let filter = checked_filter(waiter.details.written_filter.as_deref())?;
    // A run that is retried after a rematch still has the code that it had.
    let has_match = waiter.details.expected == *criteria.expected
        || waiter.details.created_with.as_ref() == Some(criteria.expected);
    if !has_match || filter.as_ref() != criteria.filter {
        return Err(Code::IdempotencyKeyReused.error(
            "idempotencyKey: already names a waiter with another match or filter. \
             Give each wait a key of its own.",
        ));
    }
    let parsed = |end: Option<&StreamEnd>| {
        end.map(|it| checked_filter(it.until.as_deref()).map(|until| (until, it.max_events)))
            .transpose()
    };
    if parsed(waiter.stream.as_ref().map(|it| &it.end))? != parsed(new.stream.as_ref())? {
        return Err(Code::IdempotencyKeyReused.error(
            "idempotencyKey: already names a waiter with another until or maxEvents. \
             Give each wait a key of its own.",
        ));
    }
    if waiter.details.approval != new.approval {
        return Err(Code::IdempotencyKeyReused.error(
            "idempotencyKey: already names a waiter with another approval. \
             Give each question a key of its own.",
        ));
    }
    end::up_to_date(tx, waiter).map(Some)
}

/// A new waiter under this key would sleep for an event that has been and gone.
pub fn check_not_dropped(tx: &Tx, key: &[u8]) -> Result<()> {
    let has_old_keys = tx.state.counters.eviction.keys_expire_at.is_some();
    if has_old_keys && old_keys::has_idempotency_key(tx.db, key, tx.now)? {
        return Err(Code::ResultExpired.error(
            "idempotencyKey: its wait has ended, and its result was handed over and then dropped \
             for room. To wait for another event, use another key.",
        ));
    }
    Ok(())
}

fn check_creatable(tx: &Tx, new: &NewWaiter, filter: Option<&Filter>) -> Result<()> {
    if tx.config().status != Status::Active {
        return Err(Code::EndpointDisabled.error("This endpoint is disabled. Enable it first."));
    }
    let timeout_ms = new.timeout.deadline(tx.now) - tx.now;
    if timeout_ms <= 0 {
        return Err(Error::invalid("timeout", "must be in the future"));
    }
    if timeout_ms > TIMEOUT_MAX_MS {
        return Err(Limit::Timeout.error("timeout: must be at most 90 days away"));
    }
    if new.key_ttl.is_some_and(|ttl| ttl.deadline(tx.now) <= tx.now) {
        return Err(Error::invalid("idempotencyKeyTTL", "must be in the future"));
    }
    let is_after = new.lookback.as_ref().is_some_and(|it| matches!(it.reach, Reach::After(_)));
    if is_after && new.after_partition.unwrap_or(0) != tx.config().kin.partition {
        return Err(Error::invalid(
            "after",
            "is a delivery in another partition, and partitions share no order. Name one that has \
             the value which this match has at the endpoint's `partition.by`, or use lookback",
        ));
    }
    let source = tx.state.parsed.source()?;
    approval::check_source(source, new)?;
    if source.own_urls_only() && !new.expected.is_empty() {
        return Err(Error::invalid(
            "match",
            "an unsigned endpoint takes deliveries only on waiters' own URLs: leave it out",
        ));
    }
    check_paths_are_kept(source, "match", new.expected.keys())?;
    check_paths_are_kept(source, "filter", filter.into_iter().flat_map(Filter::paths))?;
    let until = checked_filter(new.stream.as_ref().and_then(|it| it.until.as_deref()))?;
    check_paths_are_kept(source, "until", until.iter().flat_map(Filter::paths))?;
    limit::check(tx)
}

fn insert(
    tx: &mut Tx,
    new: NewWaiter,
    idempotency_key: Option<&[u8]>,
    match_key: Option<&str>,
    searched_since: Option<i64>,
) -> Result<Waiter> {
    let target = first_target(tx, new.resume)?;
    let has_own_url = new.expected.is_empty();
    // A stream wants the progress that the source's default is there to pass over.
    let final_status = tx.state.parsed.source()?.final_status_filter();
    let final_status = final_status.filter(|_| has_own_url && new.stream.is_none());
    let waiter = Waiter {
        seq: tx.state.counters.last_waiter + 1,
        nonce: Kind::Waiter.nonce(tx.host),
        url_nonce: has_own_url.then(|| Kind::Url.nonce(tx.host)),
        status: WaiterStatus::Waiting,
        created_at: tx.now,
        expires_at: new.timeout.deadline(tx.now),
        settled_at: None,
        delivery: None,
        delivery_id: None,
        filter: new.filter.clone().or(final_status.map(str::to_owned)),
        targets: target.into_iter().map(|target| tx.view.attachment(target)).collect(),
        reads: 0,
        stream: new.stream.map(|end| Stream { end, reads: FinalReads::default() }),
        details: Details {
            endpoint_id: ids::endpoint(tx)?,
            expected: new.expected,
            written_match: new.written_match,
            written_filter: new.filter,
            tags: with_automatic_tag(tx, new.tags),
            context: new.context,
            after_delivery: tx.state.last_delivery,
            searched_since,
            approval: new.approval,
            extent: Extent::default(),
            created_with: None,
            resolved_by: None,
        },
    };
    let idempotent_until = new.key_ttl.map_or(FAR, |ttl| ttl.deadline(tx.now));
    waiters::insert(tx.db, &waiter, &Keys { match_key, idempotency_key, idempotent_until })?;
    tx.state.counters.last_waiter = waiter.seq;
    tx.state.counters.waiting += 1;
    if quota::is_past(tx, tx.state.counters.waiting, CROWDED_PERCENT) {
        tx.volatile.check_alert_at(AlertKind::WaiterLimit, tx.now);
    }
    tx.state.next_expiry = earliest([tx.state.next_expiry, Some(waiter.expires_at)]);
    Ok(waiter)
}

pub fn with_automatic_tag(tx: &Tx, tags: Vec<String>) -> Vec<String> {
    let automatic = format!("webhook:{}", tx.config().declared_id);
    let own = tags.into_iter().filter(|tag| *tag != automatic);
    std::iter::once(automatic.clone()).chain(own).collect()
}

/// The one that was given, or else the endpoint's, which must open: no run may sleep on a URL that
/// cannot be called.
fn first_target(tx: &mut Tx, given: Option<Target>) -> Result<Option<Target>> {
    match (given, &tx.config().definition.resume) {
        (Some(target), _) => sealing::admit(tx, target).map(Some),
        (None, Some(target)) => sealing::open(tx, target).map(|_| Some(target.clone())),
        (None, None) => Ok(None),
    }
}

fn created(tx: &Tx, waiter: &Waiter, is_cached: bool, origin: &str) -> Result<Created> {
    Ok(Created::Waiter(to_raw_value(&CreatedWaiter {
        id: ids::waiter(tx, waiter)?,
        url: ids::waiter_url(tx, waiter, origin)?,
        expires_at: Date(waiter.expires_at),
        is_cached,
        status: waiter.status,
        searched_since: waiter.details.searched_since.map(Date),
    })?))
}
