//! Counting many endpoints from the summaries in the directory.

use std::collections::BTreeMap;

use super::{directory, select};
use crate::base::error::Result;
use crate::base::limits::{
    ENDPOINTS_PER_REQUEST, FEW_ENDPOINTS, MINUTE_MS, NAMED_IN_METRICS, REFRESHED_SUMMARIES,
    SLICE_ROWS,
};
use crate::base::sql::{Db, FromRow, Row, Stored, params};
use crate::model::api::Totals;
use crate::model::ids::split_name;
use crate::model::messages::directory::{Plan, Survey};
use crate::model::messages::summary::Figures;

/// An endpoint that has not reported this long after it had work to do may have lost its alarm, which
/// any request sets again.
const OVERDUE_MS: i64 = 5 * MINUTE_MS;

/// The declared id of a row's endpoint, whichever partition the row is for.
macro_rules! endpoint {
    () => {
        "substr(declared_id, 1, instr(declared_id || '#', '#') - 1)"
    };
}

/// How the edge can best come by the figures of the tenant's endpoints, or of all.
pub fn plan(db: &Db, tenant: Option<&str>, now: i64) -> Result<Plan> {
    let all = select::all(db, tenant, "", FEW_ENDPOINTS + 1)?;
    if all.len() <= FEW_ENDPOINTS {
        return Ok(Plan::AskAll(all));
    }
    let mut stale = directory::unenlisted(db, ENDPOINTS_PER_REQUEST)?;
    stale.extend(db.all(
        "SELECT declared_id, ticket FROM directory
         WHERE reported_at > 0 AND (?1 IS NULL OR tenant_id = ?1)
            AND (changed_until > reported_at OR max(due_at, reported_at) < ?2)
         ORDER BY (max(due_at, reported_at) < ?2) IS TRUE DESC, changed_until DESC LIMIT ?3",
        params![tenant, now - OVERDUE_MS, REFRESHED_SUMMARIES],
    )?);
    Ok(Plan::Refresh(stale))
}

impl FromRow for Survey {
    fn from_row(row: &mut Row) -> Result<Self> {
        let totals = Totals {
            endpoints: row.take()?,
            in_trouble: row.take()?,
            live_waiters: row.take()?,
            pending_callbacks: row.take()?,
            failed_callbacks: row.take()?,
            uncounted: row.take()?,
        };
        let (live_groups, cancelled_callbacks) = (row.take()?, row.take()?);
        Ok(Self { totals, live_groups, cancelled_callbacks, ..Self::default() })
    }
}

/// The sums over the tenant's endpoints, or over all.
pub fn totals(db: &Db, tenant: Option<&str>) -> Result<Survey> {
    let survey = db.first(
        concat!(
            "SELECT count(iif(instr(declared_id, '#'), NULL, created_at)),
                count(DISTINCT iif(is_in_trouble, ",
            endpoint!(),
            ", NULL)), total(live_waiters),
                total(pending), total(failed), (SELECT count(DISTINCT ",
            endpoint!(),
            ")
                    FROM directory WHERE reported_at = 0 AND figures IS NULL),
                total(live_groups), total(cancelled)
             FROM directory WHERE ?1 IS NULL OR tenant_id = ?1"
        ),
        params![tenant],
    )?;
    Ok(survey.unwrap_or_default())
}

/// The same with each one's figures or, past [`NAMED_IN_METRICS`], with most of them summed.
pub fn with_figures(db: &Db, tenant: Option<&str>) -> Result<Survey> {
    let mut survey = totals(db, tenant)?;
    let names_all = survey.totals.endpoints <= NAMED_IN_METRICS as i64;
    if !names_all && tenant.is_none() {
        survey.others = Some(directory::departed(db)?);
    }
    let (mut after, mut named) = (0, BTreeMap::<String, Option<Figures>>::new());
    loop {
        let slice: Vec<(i64, String, bool, Stored<Figures>)> = db.all(
            "SELECT seq, declared_id, is_named, figures FROM directory
             WHERE seq > ?2 AND figures IS NOT NULL AND (?1 IS NULL OR tenant_id = ?1)
             ORDER BY seq LIMIT ?3",
            params![tenant, after, SLICE_ROWS],
        )?;
        let Some((last, ..)) = slice.last() else {
            return Ok(Survey { named: named.into_iter().collect(), ..survey });
        };
        after = *last;
        for (_, declared_id, is_named, Stored(figures)) in slice {
            if is_named || names_all {
                let sums = named.entry(split_name(&declared_id).0.to_owned()).or_default();
                sums.get_or_insert_default().add(&figures);
            } else {
                survey.others.get_or_insert_default().add(&figures);
            }
        }
    }
}
