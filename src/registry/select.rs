//! Choosing, from the directory, the endpoints that are worth asking.
//!
//! These scan the directory. An index would add a row written to every report and announcement,
//! and one of those costs as much as a thousand rows read.

use super::directory;
use crate::base::error::Result;
use crate::base::sql::{Db, FAR, params};
use crate::model::messages::directory::{
    EndpointFilter, Narrowed, Narrowing, Need, Recent, RecordFilter,
};
use crate::model::messages::registry::Registration;

/// The endpoints of tenant `?1` that may have records of kind `?2` dated from `?3` to `?4`, each
/// with a date that none of those is later than. A summary's counts hold only until it has changed.
macro_rules! holders {
    () => {
        "(SELECT declared_id, ticket, iif(reported_at = 0, ?5, CASE
                WHEN ?2 IN ('waiters', 'live_waiters') THEN waiters_until
                WHEN ?2 = 'deliveries' THEN deliveries_until
                WHEN ?2 IN ('callbacks', 'unaccepted_callbacks') THEN callbacks_until
                ELSE max(waiters_until, deliveries_until, callbacks_until) END) AS newest
          FROM directory
          WHERE newest >= max(?3, 1) AND (reported_at = 0 OR (?1 IS NULL OR tenant_id = ?1) AND (
            changed_until > reported_at OR oldest_at <= ?4 AND CASE ?2
                WHEN 'live_waiters' THEN live_waiters + live_groups
                WHEN 'unaccepted_callbacks' THEN pending + failed + cancelled
                ELSE 1 END)))"
    };
}

/// Up to `count` of the endpoints that `narrowing` lets through, in order of id, starting at `from`.
pub fn narrowed(db: &Db, narrowing: &Narrowing, from: &str, count: usize) -> Result<Narrowed> {
    let tenant = narrowing.tenant_id.as_deref();
    let has_unenlisted = !directory::unenlisted(db, 1)?.is_empty();
    let mut answer = Narrowed { has_unenlisted, ..Narrowed::default() };
    answer.endpoints = match &narrowing.need {
        Need::All => all(db, tenant, from, count)?,
        Need::Existing(filter) => {
            answer.existing = count_existing(db, tenant)?;
            existing(db, tenant, filter, from, count)?
        }
        Need::Holding(filter) => {
            answer.since = recent_since(db, tenant, filter)?;
            let RecordFilter { records, since, until, .. } = *filter;
            let (records, since) = (<&str>::from(records), answer.since.unwrap_or(since));
            db.all(
                concat!(
                    "SELECT declared_id, ticket FROM ",
                    holders!(),
                    " WHERE declared_id >= ?6 ORDER BY declared_id LIMIT ?7"
                ),
                params![tenant, records, since, until, FAR, from, count],
            )?
        }
    };
    Ok(answer)
}

/// Up to `count` of all that may be the tenant's, deleted or not, in order of id from `from`.
pub fn all(db: &Db, tenant: Option<&str>, from: &str, count: usize) -> Result<Vec<Registration>> {
    db.all(
        "SELECT declared_id, ticket FROM directory
         WHERE declared_id >= ?2 AND (?1 IS NULL OR reported_at = 0 OR tenant_id = ?1)
         ORDER BY declared_id LIMIT ?3",
        params![tenant, from, count],
    )
}

/// Deleted ones that are still listed are among them, since asking is how they get off the list. For
/// that reason alone, so are the partitions that are not known to exist.
fn existing(
    db: &Db,
    tenant: Option<&str>,
    EndpointFilter { name, is_in_trouble }: &EndpointFilter,
    from: &str,
    count: usize,
) -> Result<Vec<Registration>> {
    db.all(
        "SELECT declared_id, ticket FROM directory AS it
         WHERE declared_id >= ?2 AND is_listed AND (reported_at = 0
            OR (?1 IS NULL OR tenant_id = ?1) AND (created_at IS NULL OR NOT instr(declared_id, '#'))
                AND (NOT ?4 OR EXISTS (SELECT 1 FROM directory
                    WHERE declared_id >= it.declared_id AND declared_id < it.declared_id || '$'
                        AND (is_in_trouble OR reported_at = 0)))
                AND (instr(lower(declared_id), ?5) OR instr(source, ?5)))
         ORDER BY declared_id LIMIT ?3",
        params![tenant, from, count, i64::from(*is_in_trouble), name],
    )
}

/// `None` if an endpoint that has not reported may or may not be the tenant's.
fn count_existing(db: &Db, tenant: Option<&str>) -> Result<Option<i64>> {
    db.value(
        "SELECT iif(?1 IS NOT NULL AND min(reported_at) = 0, NULL, count(*)) FROM directory
         WHERE is_listed AND NOT instr(declared_id, '#')
            AND (reported_at = 0 OR created_at IS NOT NULL AND (?1 IS NULL OR tenant_id = ?1))",
        params![tenant],
    )
}

fn recent_since(db: &Db, tenant: Option<&str>, filter: &RecordFilter) -> Result<Option<i64>> {
    let RecordFilter { records, since, until, recent } = *filter;
    let Some(Recent { before, count }) = recent else { return Ok(None) };
    db.value(
        concat!(
            "SELECT newest FROM ",
            holders!(),
            " WHERE newest < ?6 ORDER BY newest DESC LIMIT 1 OFFSET ?7"
        ),
        params![tenant, <&str>::from(records), since, until, FAR, before, count],
    )
}
