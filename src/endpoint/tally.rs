//! Counts for the dashboard, metrics and explain. They cost a delivery no write: deliveries are
//! tallied when someone looks, when many have gathered, or just before they are dropped.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde_json::json;

use super::latency;
use super::store::counters::Refusing;
use super::store::volatile::{Refusals, Volatile};
use super::store::{State, Tx, callback_counts, deliveries, tallies};
use crate::base::error::{Error, Result};
use crate::base::limits::{HOUR_MS, REFUSING_MS, SECOND_MS, SLICE_ROWS};
use crate::model::api::{AlertKind, Counts};
use crate::source::Refusal;

pub const CHART_HOURS: i64 = 24;
/// Deliveries that are tallied at once. The alarm does it whenever this many have gathered.
const TALLY_ROWS: i64 = 10_000;
/// A flood of refusals writes its counts this often.
const REFUSAL_SAVE_MS: i64 = 30 * SECOND_MS;
/// The last of them are written after this much quiet, before an idle object can be evicted.
const REFUSAL_QUIET_MS: i64 = 5 * SECOND_MS;
const DUPLICATE: &str = "duplicate";
const REFUSED: &str = "refused:";

/// The requests that were refused for one reason.
pub struct Refused {
    pub reason: String,
    pub count: i64,
    pub last_at: i64,
}

impl Refused {
    /// The cause, and how to mend it.
    pub fn advice(&self) -> &'static str {
        match self.reason.as_str() {
            "rate_limited" => {
                "They came faster than the endpoint takes them. If that is usual, raise \
                 WEBHOOK_INGEST_MAX_PER_SECOND."
            }
            "storage_full" => {
                "Its storage was nearly full of records that are still needed. Get its pending \
                 callbacks accepted, or cancel them."
            }
            "not_configured" => "A setting is missing or wrong. The health check names it.",
            code => Refusal::from_code(code).map_or(
                "The fault was on hookwait's side, and the Worker's logs say what it was.",
                Refusal::message,
            ),
        }
    }

    /// Whether it is one of the reasons for which the endpoint has been refusing since that time.
    pub fn is_among_those_since(&self, since: i64) -> bool {
        self.last_at >= since && may_be_a_webhook(&self.reason)
    }

    fn of_tally((kind, count, last_at): (String, i64, i64)) -> Option<Self> {
        Some(Self { reason: kind.strip_prefix(REFUSED)?.to_owned(), count, last_at })
    }
}

/// A browser, or a chat that previews a link, asks for the URL with no event to lose.
fn may_be_a_webhook(reason: &str) -> bool {
    reason != Refusal::MethodNotAllowed.code()
}

/// Adds to the total, and to the hour's count if it is on the chart. The evictor tallies old
/// deliveries, and on a full disk has no room for their hours.
fn add(tx: &Tx, kind: &str, at: i64, count: i64) -> Result<()> {
    let charted = Some(at / HOUR_MS).filter(|hour| *hour >= first_kept_hour(tx));
    let mut hours = charted.into_iter().chain([tallies::ALL_TIME]);
    hours.try_for_each(|hour| tallies::add(tx.db, hour, kind, count, at))
}

fn first_kept_hour(tx: &Tx) -> i64 {
    tx.now / HOUR_MS - CHART_HOURS
}

pub fn duplicate(tx: &Tx) -> Result<()> {
    add(tx, DUPLICATE, tx.now, 1)
}

/// Counts the deliveries up to `seq`, and a slice more, so that a purge does not pay for each row.
pub fn deliveries_through(tx: &mut Tx, seq: i64) -> Result<()> {
    let from = tx.state.counters.tallied_through;
    if seq <= from {
        return Ok(());
    }
    let through = seq.saturating_add_unsigned(SLICE_ROWS as u64).min(tx.state.last_delivery);
    for (fate, at, count) in deliveries::count_by_hour(tx.db, from + 1..through + 1)? {
        add(tx, &fate, at, count)?;
    }
    tx.state.counters.tallied_through = through;
    tallies::delete_hours_before(tx.db, first_kept_hour(tx))
}

/// Whether a whole slice of deliveries has yet to be tallied.
pub fn is_behind(state: &State) -> bool {
    state.last_delivery - state.counters.tallied_through >= TALLY_ROWS
}

/// Tallies a slice of deliveries: all that are left, unless it [`is_behind`].
pub fn catch_up(tx: &mut Tx) -> Result<()> {
    let affordable = tx.state.counters.tallied_through + TALLY_ROWS;
    deliveries_through(tx, tx.state.last_delivery.min(affordable))
}

/// Whether a whole slice of older callbacks has yet to be counted.
pub fn are_callbacks_behind(state: &State) -> bool {
    callback_counts::is_behind(state.first_uncounted_callback, state.last_callback)
}

/// Counts that slice.
pub fn count_callbacks(tx: &mut Tx) -> Result<()> {
    if are_callbacks_behind(tx.state) {
        let State { first_uncounted_callback: first, last_callback: last, .. } = tx.state;
        *first = callback_counts::count_more(tx.db, *first, *last)?;
        latency::catch_up(tx)?;
    }
    Ok(())
}

/// A later endpoint of the same name counts from nothing.
pub fn forget_all(tx: &mut Tx) -> Result<()> {
    tx.state.counters.tallied_through = tx.state.last_delivery;
    tx.volatile.refusals = Refusals::default();
    tx.state.counters.refusing = None;
    tallies::delete_all(tx.db)
}

/// Counts requests that the edge refused, given by reason.
pub fn refusals(tx: &mut Tx, refused: BTreeMap<String, i64>) {
    if refused.is_empty() || !tx.config().exists() {
        return;
    }
    let reasons: Vec<_> = refused.keys().collect();
    tx.warn("refusals", refused.values().sum(), json!({ "reasons": reasons }));
    for (reason, count) in refused {
        note_refused(tx.volatile, reason, count, tx.now);
    }
}

/// Counts a delivery or a create that this object refused with 429 or 503.
pub fn refusal(volatile: &mut Volatile, error: &Error, now: i64) {
    if matches!(error.code.status(), 429 | 503) {
        note_refused(volatile, <&str>::from(error.code).into(), 1, now);
    }
}

/// Only in memory for now, so that a refusal writes nothing.
fn note_refused(volatile: &mut Volatile, reason: String, count: i64, now: i64) {
    volatile.check_alert_at(AlertKind::Refusals, now + REFUSING_MS);
    let refusals = &mut volatile.refusals;
    if refusals.unsaved.is_empty() {
        refusals.save_by = now + REFUSAL_SAVE_MS;
    }
    if may_be_a_webhook(&reason) {
        refusals.since.get_or_insert(now);
    }
    let unsaved = refusals.unsaved.entry(reason).or_default();
    *unsaved = (unsaved.0 + count, now);
}

/// The run of refusals that no accepted delivery has ended.
pub fn refusing(state: &State, volatile: &Volatile) -> Option<Refusing> {
    let stored = state.counters.refusing;
    let unmended =
        |since| Refusing { since: stored.map_or(since, |it| it.since), is_mended: false };
    volatile.refusals.since.map(unmended).or(stored).filter(|_| state.parsed.config.exists())
}

/// When that run began, unless a change to the endpoint may have ended it.
pub fn refusing_since(state: &State, volatile: &Volatile) -> Option<i64> {
    refusing(state, volatile).filter(|it| !it.is_mended).map(|it| it.since)
}

/// A provider's event has been stored, now or before.
pub fn note_accepted(tx: &mut Tx) {
    (tx.state.counters.refusing, tx.volatile.refusals.since) = (None, None);
}

/// Another partition accepted a delivery at this time. Only what was refused since then counts.
pub fn note_accepted_elsewhere(tx: &mut Tx, at: i64) -> Result<()> {
    let Some(run) = refusing(tx.state, tx.volatile).filter(|it| it.since <= at) else {
        return Ok(());
    };
    let later = all_refusals(tx)?.into_iter().find(|it| it.is_among_those_since(at + 1));
    note_accepted(tx);
    tx.state.counters.refusing = later.map(|it| Refusing { since: it.last_at, ..run });
    tx.volatile.check_alert_at(AlertKind::Refusals, tx.now);
    Ok(())
}

/// The secret or the source has changed, so earlier refusals no longer say what comes next.
pub fn note_mended(tx: &mut Tx) {
    let refusing = refusing(tx.state, tx.volatile);
    tx.state.counters.refusing = refusing.map(|it| Refusing { is_mended: true, ..it });
    tx.volatile.refusals.since = None;
}

pub fn refusals_due(refusals: &Refusals) -> Option<i64> {
    let last_at = refusals.unsaved.values().map(|(_, at)| *at).max()?;
    Some(refusals.save_by.min(last_at + REFUSAL_QUIET_MS))
}

pub fn save_refusals(tx: &mut Tx) -> Result<()> {
    let unsaved = std::mem::take(&mut tx.volatile.refusals.unsaved);
    if unsaved.is_empty() || !tx.config().exists() {
        return Ok(());
    }
    tx.state.counters.refusing = refusing(tx.state, tx.volatile);
    for (reason, (count, at)) in unsaved {
        add(tx, &format!("{REFUSED}{reason}"), at, count)?;
    }
    tallies::delete_hours_before(tx.db, first_kept_hour(tx))
}

/// Counted by the hour, so a count may reach up to an hour outside the period.
pub fn refusals_during(tx: &Tx, period: RangeInclusive<i64>) -> Result<Vec<Refused>> {
    let mut unsaved = tx.volatile.refusals.unsaved.clone();
    unsaved.retain(|_, (_, at)| *at >= *period.start() && *at / HOUR_MS <= period.end() / HOUR_MS);
    Ok(merged(unsaved, tallies::during(tx.db, period)?))
}

/// Since the endpoint was created.
pub fn all_refusals(tx: &Tx) -> Result<Vec<Refused>> {
    Ok(merged(tx.volatile.refusals.unsaved.clone(), tallies::totals(tx.db)?))
}

/// The latest reason first. Nothing is saved for it, so a full disk cannot stop it.
fn merged(
    mut by_reason: BTreeMap<String, (i64, i64)>,
    tallies: Vec<(String, i64, i64)>,
) -> Vec<Refused> {
    for saved in tallies.into_iter().filter_map(Refused::of_tally) {
        let (count, last_at) = by_reason.entry(saved.reason).or_default();
        (*count, *last_at) = (*count + saved.count, saved.last_at.max(*last_at));
    }
    let refused = |(reason, (count, last_at))| Refused { reason, count, last_at };
    let mut all: Vec<_> = by_reason.into_iter().map(refused).collect();
    all.sort_by_key(|it| Reverse(it.last_at));
    all
}

/// Everything counted so far, by hour since 1970, with the totals under [`tallies::ALL_TIME`].
pub fn by_hour(tx: &mut Tx) -> Result<BTreeMap<i64, Counts>> {
    save_refusals(tx)?;
    catch_up(tx)?;
    let mut by_hour: BTreeMap<i64, Counts> = BTreeMap::new();
    for (hour, kind, count) in tallies::all(tx.db)? {
        let counts = by_hour.entry(hour).or_default();
        *match kind.as_str() {
            "routed" => &mut counts.routed,
            "unmatched" => &mut counts.unmatched,
            "filtered" => &mut counts.filtered,
            DUPLICATE => &mut counts.duplicate,
            _ => counts.refused.entry(kind.trim_start_matches(REFUSED).to_owned()).or_default(),
        } += count;
    }
    Ok(by_hour)
}
