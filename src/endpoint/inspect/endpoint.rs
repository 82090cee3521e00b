//! How the API shows the endpoint itself: its definition, and its figures.

use crate::base::error::Result;
use crate::base::limits::HOUR_MS;
use crate::base::time::format_duration;
use crate::endpoint::store::config::{Config, Status};
use crate::endpoint::store::{Tx, callback_counts, tallies};
use crate::endpoint::waiters::quota;
use crate::endpoint::{alerts, ids, latency, tally};
use crate::model::api::{
    Date, Endpoint, EndpointStatus, HourCounts, RefusalStats, ShownTarget, Stats, StorageStats,
    Subscriber,
};
use crate::source::Source;

pub fn describe(tx: &Tx, origin: &str) -> Result<Endpoint> {
    let config = tx.config();
    let (definition, source) = (&config.definition, tx.state.parsed.source()?);
    let url = ids::endpoint_url(tx, origin)?;
    let subscribers = definition.subscribers.iter();
    Ok(Endpoint {
        id: ids::endpoint(tx)?,
        declared_id: config.declared_id.clone(),
        source: source.name().to_owned(),
        status: match config.status {
            Status::Active => EndpointStatus::Active,
            Status::Inactive => EndpointStatus::Inactive,
            Status::Deleting | Status::Absent => EndpointStatus::Deleting,
        },
        refusing_since: tally::refusing_since(tx.state, tx.volatile).map(Date),
        setup_prompt: setup_steps(config, source, &url),
        url,
        secret_provisioning: source.provisioning(),
        needs_secret: source.needs_secret(),
        secret_set: !config.secrets.is_empty(),
        secret_offered: config.offered_secret.is_some(),
        previous_secrets: config.secrets.len().saturating_sub(1),
        previous_secret_expires_at: config.secrets.iter().filter_map(|it| it.until).max().map(Date),
        tenant_id: definition.tenant_id.clone(),
        external_ref: definition.external_ref.clone(),
        metadata: definition.metadata_or_empty()?,
        dedupe_window: definition.dedupe_window_ms.map(format_duration),
        partition: definition.partition.clone(),
        location_hint: definition.location_hint,
        resume: definition.resume.as_ref().map(|it| ShownTarget { destination: it.destination() }),
        subscribers: subscribers
            .map(|it| Subscriber::new(it.id.clone(), it.filter.clone(), it.target.destination()))
            .collect(),
        live_waiters: quota::live_waiters(tx)?,
        created_at: Date(config.created_at),
        updated_at: Date(config.updated_at),
    })
}

fn setup_steps(config: &Config, source: &Source, url: &str) -> String {
    if source.is_approval() {
        return "Create a waiter with an `approval`, which has a `title` and `choices`.\n\
                Send its `url` to the person who is to decide."
            .into();
    }
    let mut steps = vec![if source.own_urls_only() {
        "Create a waiter with no match, and give its url to the sender.".to_owned()
    } else if source.needs_url_token() {
        format!("Give the provider this URL, with the source's verifyToken: {url}?token=...")
    } else {
        format!("Give the provider this URL: {url}")
    }];
    if source.needs_secret() {
        steps.push(format!("Find the secret: {}", source.setup()));
        steps.push(format!(
            "Store it: PUT /api/v1/webhooks/endpoints/{}/secret with {{\"secret\": \"...\"}}",
            config.declared_id
        ));
    }
    steps.push("Send a test event, and look for it among the endpoint's deliveries.".into());
    steps.join("\n")
}

/// `None` for a deleted endpoint with no callback that needs attention.
pub fn stats(tx: &mut Tx) -> Result<Option<Stats>> {
    let callbacks = callback_counts::stats(tx.db, tx.state.first_uncounted_callback)?;
    if !tx.config().exists() && callbacks.pending + callbacks.failed == 0 {
        return Ok(None);
    }
    let mut by_hour = tally::by_hour(tx)?;
    let mut counts = |hour| by_hour.remove(&hour).unwrap_or_default();
    let this_hour = tx.now / HOUR_MS;
    let refusing_since = tally::refusing_since(tx.state, tx.volatile);
    // The registry has added a deleted endpoint's counts to its sums, and must not get them again.
    let (ended_waiters, callback_latency) = match tx.config().exists() {
        true => (tx.state.counters.ended, latency::histogram(tx)?),
        false => Default::default(),
    };
    Ok(Some(Stats {
        declared_id: tx.config().declared_id.clone(),
        live_waiters: quota::live_waiters(tx)?,
        oldest_waiter_at: quota::oldest_live_at(tx)?.map(Date),
        ended_waiters,
        callbacks,
        callback_latency,
        refusing_since: refusing_since.map(Date),
        refusals: refusals(tx, refusing_since)?,
        alerts: alerts::firing(tx.volatile),
        storage: StorageStats { used_bytes: tx.db.used_bytes(), limit_bytes: tx.storage_limit()? },
        retained_since: Some(Date(retained_since(tx))),
        set_aside: tx.state.counters.set_aside,
        partitions: None,
        totals: counts(tallies::ALL_TIME),
        hours: (this_hour + 1 - tally::CHART_HOURS..=this_hour)
            .map(|hour| HourCounts { hour: Date(hour * HOUR_MS), counts: counts(hour) })
            .collect(),
    }))
}

fn refusals(tx: &Tx, refusing_since: Option<i64>) -> Result<Vec<RefusalStats>> {
    let shown = |refused: tally::Refused| RefusalStats {
        advice: refused.advice().into(),
        is_current: refusing_since.is_some_and(|since| refused.is_among_those_since(since)),
        count: refused.count,
        last_at: Date(refused.last_at),
        reason: refused.reason,
    };
    Ok(tally::all_refusals(tx)?.into_iter().map(shown).collect())
}

fn retained_since(tx: &Tx) -> i64 {
    let counters = &tx.state.counters;
    let dropped_through = counters.eviction.dropped_through.max(counters.dropped_through);
    dropped_through.map_or(0, |time| time + 1).max(tx.config().created_at)
}
