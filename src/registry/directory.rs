//! The directory: a row for each endpoint that may have records, with what it last said of itself.
//!
//! An endpoint that has not reported is taken to hold anything, so it is always asked. That is how
//! all of a small deployment's stay, at no cost to them. Once there are more than
//! [`FEW_ENDPOINTS`], the edge enlists each one, and from then on it reports by itself.

use crate::base::error::Result;
use crate::base::limits::{FEW_ENDPOINTS, NAMED_IN_METRICS};
use crate::base::sql::{Db, Stored, params};
use crate::model::ids::split_name;
use crate::model::messages::registry::Registration;
use crate::model::messages::summary::{Activity, Figures, Summary};

/// Notes an endpoint that is about to be made. Its object may have been emptied since it last
/// reported, and so have stopped. A partition has metrics of its own if its endpoint has.
pub fn add(db: &Db, declared_id: &str, ticket: i64) -> Result<()> {
    db.write(
        "INSERT INTO directory (declared_id, ticket, is_named)
         VALUES (?1, ?2, coalesce(
            (SELECT is_named FROM directory WHERE declared_id = ?4),
            (SELECT count(*) FROM directory WHERE is_named AND NOT instr(declared_id, '#')) < ?3))
         ON CONFLICT DO UPDATE SET ticket = ?2, is_listed = 1, reported_at = 0",
        params![declared_id, ticket, NAMED_IN_METRICS, split_name(declared_id).0],
    )
}

/// Notes that an endpoint is off the list, unless it has been registered since `ticket`.
pub fn unlist(db: &Db, declared_id: &str, ticket: i64) -> Result<()> {
    db.write(
        "UPDATE directory SET is_listed = 0 WHERE declared_id = ? AND ticket = ?",
        params![declared_id, ticket],
    )
}

/// Drops the last trace of an endpoint that is off the list, unless it has been registered since.
pub fn remove(db: &Db, entry: &Registration) -> Result<()> {
    db.write(
        "DELETE FROM directory WHERE declared_id = ? AND ticket = ? AND NOT is_listed",
        params![entry.declared_id, entry.ticket],
    )
}

/// Whether there are too many endpoints to ask them all.
fn is_large(db: &Db) -> Result<bool> {
    let beyond_few = "SELECT 1 FROM directory LIMIT 1 OFFSET ?";
    Ok(db.value::<bool>(beyond_few, params![FEW_ENDPOINTS])?.is_some())
}

/// Up to `count` of the [`unenlisted`], and if endpoints report, each partition of the one that has
/// `changed`.
pub fn to_enlist(db: &Db, changed: Option<&str>, count: usize) -> Result<Vec<Registration>> {
    let mut entries = unenlisted(db, count)?;
    entries.retain(|entry| Some(split_name(&entry.declared_id).0) != changed);
    entries.extend(db.all(
        "SELECT declared_id, ticket FROM directory
         WHERE declared_id >= ?1 AND declared_id < ?1 || '$' AND (?2 OR reported_at > 0)",
        params![changed, i64::from(is_large(db)?)],
    )?);
    Ok(entries)
}

/// Up to `count` endpoints that should be reporting, and are not known to be.
pub fn unenlisted(db: &Db, count: usize) -> Result<Vec<Registration>> {
    if !is_large(db)? {
        return Ok(Vec::new());
    }
    db.all(
        "SELECT declared_id, ticket FROM directory INDEXED BY unreported WHERE reported_at = 0
         LIMIT ?",
        params![count],
    )
}

/// Raises the dates that bound an endpoint's records.
pub fn note_activity(db: &Db, declared_id: &str, activity: Activity) -> Result<()> {
    let Activity { waiters, deliveries, callbacks, changed } = activity;
    db.write(
        "UPDATE directory SET waiters_until = max(waiters_until, ?2),
            deliveries_until = max(deliveries_until, ?3), callbacks_until = max(callbacks_until, ?4),
            changed_until = max(changed_until, ?5)
         WHERE declared_id = ?1
            AND (waiters_until < ?2 OR deliveries_until < ?3 OR callbacks_until < ?4 OR changed_until < ?5)",
        params![declared_id, waiters, deliveries, callbacks, changed],
    )
}

/// Stores a summary, unless a later one has overtaken it.
pub fn note_summary(db: &Db, summary: &Summary) -> Result<()> {
    let Summary { declared_id, as_of, figures, .. } = summary;
    note_activity(db, declared_id, summary.activity)?;
    keep_counters_if_deleted(db, summary)?;
    let none = Figures::default();
    let Figures { live_waiters, callbacks, .. } = figures.as_ref().unwrap_or(&none);
    db.write(
        "UPDATE directory SET reported_at = ?2, created_at = ?3, tenant_id = ?4, source = ?5,
            is_in_trouble = ?6, oldest_at = ?7, live_waiters = ?8, live_groups = ?9, pending = ?10,
            failed = ?11, cancelled = ?12, figures = ?13, due_at = ?14
         WHERE declared_id = ?1 AND reported_at < ?2",
        params![
            declared_id,
            as_of,
            summary.created_at,
            summary.tenant_id,
            summary.source,
            i64::from(summary.is_in_trouble),
            summary.oldest_at,
            live_waiters,
            summary.live_groups,
            callbacks.pending,
            callbacks.failed,
            callbacks.cancelled,
            figures.as_ref().map(serde_json::to_string).transpose()?,
            summary.due_at,
        ],
    )
}

/// The counters of deleted endpoints that had no metrics of their own.
pub fn departed(db: &Db) -> Result<Figures> {
    let stored = db.value("SELECT figures FROM departed", &[])?;
    Ok(stored.map_or_else(Figures::default, |Stored(figures)| figures))
}

/// A sum of counters must not fall: Prometheus would take all that is left of it for an increase.
fn keep_counters_if_deleted(db: &Db, summary: &Summary) -> Result<()> {
    let last = db.value(
        "SELECT figures FROM directory WHERE declared_id = ?1 AND reported_at < ?2 AND NOT is_named
            AND created_at IS NOT NULL AND created_at IS NOT ?3",
        params![summary.declared_id, summary.as_of, summary.created_at],
    )?;
    let Some(Stored(last)) = last else { return Ok(()) };
    let mut all = departed(db)?;
    all.add_counters(&last);
    db.write("UPDATE departed SET figures = ?", params![serde_json::to_string(&all)?])
}
