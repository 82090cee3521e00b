//! The endpoint in brief: its summary for the registry, and its row of the overview.

use super::endpoint::{describe, stats};
use crate::base::error::Result;
use crate::base::limits::MINUTE_MS;
use crate::base::time::earliest;
use crate::endpoint::store::config::{Config, Kin};
use crate::endpoint::store::reporting::Reporting;
use crate::endpoint::store::{Table, Tx, groups, paging};
use crate::model::api::{Date, OverviewRow, Problem, Stats};
use crate::model::ids::split_name;
use crate::model::messages::directory::EndpointFilter;
use crate::model::messages::summary::{Activity, Figures, Summary};

/// A callback that has been pending for this long is past a passing failure.
const OVERDUE_CALLBACK_MS: i64 = 5 * MINUTE_MS;
/// Dropping history keeps an endpoint below this share of its limit, for as long as it has any.
const NEARLY_FULL_PERCENT: i64 = 80;

/// The endpoint as it is now.
pub fn summary(tx: &mut Tx) -> Result<Summary> {
    let stats = stats(tx)?;
    let config = tx.config();
    let tables = [Table::Waiters, Table::Deliveries, Table::Callbacks];
    let [waiters, deliveries, callbacks] =
        tables.map(|table| paging::last(tx.db, table).map(|row| row.created_at));
    let oldest = |table| Ok(paging::first_from(tx.db, table, 0)?.map(|row| row.created_at));
    // Rows that are set aside come back with another release, and could be of any date.
    let set_aside = (tx.state.counters.set_aside > 0).then_some(0);
    let oldest = tables.into_iter().map(oldest).collect::<Result<Vec<_>>>()?;
    Ok(Summary {
        declared_id: config.name(),
        as_of: tx.now,
        created_at: config.exists().then_some(config.created_at),
        tenant_id: config.definition.tenant_id.clone(),
        source: source_name(tx).to_owned(),
        is_in_trouble: config.exists() && stats.iter().any(|it| !problems(tx, it).is_empty()),
        live_groups: groups::count_live(tx.db)?,
        oldest_at: earliest(oldest.into_iter().chain([set_aside])),
        due_at: earliest([tx.state.next_expiry, tx.state.next_due.iter().next().map(|it| it.0)]),
        activity: Activity {
            waiters: waiters?,
            deliveries: deliveries?,
            callbacks: callbacks?,
            changed: 0,
        },
        figures: stats.map(Figures::from),
    })
}

/// A summary for the registry to keep, after which the endpoint tells it of every change.
pub fn to_report(tx: &mut Tx) -> Result<Summary> {
    let summary = summary(tx)?;
    let last = tx.state.counters.reporting.unwrap_or_default();
    let as_of = tx.now.max(last.as_of + 1);
    tx.state.counters.reporting = Some(Reporting { as_of, ..last });
    Ok(Summary { as_of, ..summary })
}

/// The same, when the edge asks. An object that holds nothing stores that it reports, too: its
/// endpoint may be about to be created, and the registry will no longer have it asked.
pub fn enlist(tx: &mut Tx, name: &str) -> Result<Summary> {
    if tx.config().declared_id.is_empty() {
        let (declared_id, partition) = split_name(name);
        let (declared_id, kin) = (declared_id.to_owned(), Kin { partition, ..tx.config().kin });
        tx.save_config(Config { declared_id, kin, updated_at: tx.now, ..tx.config().clone() })?;
    }
    to_report(tx)
}

/// `None` if it is deleted, or the filter does not let it through.
pub fn row(tx: &mut Tx, filter: &EndpointFilter, origin: &str) -> Result<Option<OverviewRow>> {
    let names = [&tx.config().declared_id, source_name(tx)];
    let is_named = names.iter().any(|it| it.to_ascii_lowercase().contains(&filter.name));
    if !tx.config().exists() || !is_named {
        return Ok(None);
    }
    let Some(stats) = stats(tx)? else { return Ok(None) };
    let problems = problems(tx, &stats);
    // Only the edge can tell whether some other partition has one.
    if filter.is_in_trouble && problems.is_empty() && tx.config().definition.partition.is_none() {
        return Ok(None);
    }
    Ok(Some(OverviewRow { endpoint: describe(tx, origin)?, stats, problems }))
}

fn source_name<'a>(tx: &'a Tx) -> &'a str {
    tx.state.parsed.source().map_or("", |source| source.name())
}

fn problems(
    tx: &Tx,
    Stats { callbacks, storage, refusing_since, alerts, .. }: &Stats,
) -> Vec<Problem> {
    let needs_secret = tx.state.parsed.source().is_ok_and(|source| source.needs_secret());
    let is_overdue = |Date(queued_at)| queued_at + OVERDUE_CALLBACK_MS <= tx.now;
    let are_failing = callbacks.failed > 0 || callbacks.oldest_pending_at.is_some_and(is_overdue);
    let all = [
        (Problem::NoSecret, needs_secret && tx.config().secrets.is_empty()),
        (Problem::Refusing, refusing_since.is_some()),
        (Problem::CallbacksFailing, are_failing),
        (Problem::Storage, storage.used_bytes > storage.limit_bytes * NEARLY_FULL_PERCENT / 100),
        (Problem::Alert, !alerts.is_empty()),
    ];
    all.into_iter().filter_map(|(problem, has_it)| has_it.then_some(problem)).collect()
}
