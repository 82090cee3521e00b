//! Finding the stored deliveries that come nearest to what a waiter wants, in bounded work.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::base::error::Result;
use crate::base::limits::{EXPLAIN_BYTES, EXPLAIN_DELIVERIES, LOOKBACK_MS};
use crate::base::sql::params;
use crate::base::time::format_date;
use crate::endpoint::Tx;
use crate::endpoint::deliveries::Delivery;
use crate::endpoint::listing::Table;
use crate::endpoint::state::stored_filter;
use crate::endpoint::waiters::Waiter;
use crate::event::filter::Filter;
use crate::event::{Json, Path};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timing {
    AtAnotherUrl,
    Before,
    After,
    During,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Near {
    pub delivery_id: String,
    created_at: String,
    pub paths: Vec<PathCheck>,
    /// Checked only when every path matches, as it is for a real delivery.
    pub filter: Option<FilterMiss>,
    #[serde(skip)]
    pub arrived_at: i64,
    #[serde(skip)]
    pub timing: Timing,
    #[serde(skip)]
    pub was_sent_again: bool,
}

#[derive(Serialize)]
pub struct PathCheck {
    pub path: Path,
    pub expected: String,
    pub actual: Option<String>,
    missing: bool,
    pub matches: bool,
}

#[derive(Serialize)]
pub struct FilterMiss {
    clause: String,
    actual: Option<String>,
    #[serde(skip)]
    pub words: String,
}

impl Near {
    /// It has some of what is wanted.
    pub fn is_close(&self) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|path| path.matches)
    }

    pub fn is_match(&self) -> bool {
        self.filter.is_none() && self.paths.iter().all(|path| path.matches)
    }
}

pub struct Search {
    /// The nearest first.
    pub nearest: Vec<Near>,
    pub searched: usize,
    /// Every delivery since the waiter was created has been looked at.
    pub is_complete: bool,
}

impl Search {
    pub fn best_in_time(&self) -> Option<&Near> {
        self.nearest.iter().find(|near| near.timing == Timing::During)
    }

    pub fn nothing() -> Self {
        Self { nearest: Vec::new(), searched: 0, is_complete: true }
    }
}

/// Selects up to `?3` deliveries among `?1 <= seq < ?2`. With `?4`, only those to that waiter's URL.
macro_rules! candidates {
    ($rest:literal) => {
        concat!(
            "SELECT seq, size FROM deliveries WHERE size IS NOT NULL AND replay_of IS NULL
                AND (?4 IS NULL OR own_url_of = ?4) AND ",
            $rest,
            " LIMIT ?3"
        )
    };
}

/// Rows that a search for one waiter's URL passes over, in each direction.
const OWN_URL_SCAN_ROWS: i64 = 50_000;

impl Tx<'_> {
    pub(super) fn search(&self, waiter: &Waiter) -> Result<Search> {
        let (seqs, is_complete) = self.candidates(waiter)?;
        let filter = waiter.filter.as_deref().map(stored_filter).transpose()?;
        let mut nearest = Vec::new();
        for seq in seqs.iter().rev() {
            nearest.push(self.compare(waiter, filter.as_ref(), &self.kept_delivery(*seq)?)?);
        }
        // A delivery from another time or URL says something only if it has part of what is wanted.
        nearest.retain(|near| near.timing == Timing::During || near.is_close());
        rank(&mut nearest);
        Ok(Search { nearest, searched: seqs.len(), is_complete })
    }

    /// Looks just after the waiter was created, at the latest, just before, and at duplicates.
    fn candidates(&self, waiter: &Waiter) -> Result<(BTreeSet<i64>, bool)> {
        let (created, end) = (waiter.details.after_delivery + 1, self.state.last_delivery + 1);
        let own = waiter.url_nonce.as_ref().map(|_| waiter.seq);
        let mut seqs = BTreeSet::new();
        let mut take = |statement, from: i64, to: i64| {
            let rows: Vec<(i64, usize)> =
                self.db.all(statement, params![from, to, EXPLAIN_DELIVERIES + 1, own])?;
            let mut bytes = 0;
            let affordable = rows.iter().take(EXPLAIN_DELIVERIES).take_while(|(_, size)| {
                let has_room = bytes < EXPLAIN_BYTES;
                bytes += size;
                has_room
            });
            let taken: Vec<_> = affordable.map(|(seq, _)| *seq).collect();
            let took_all = taken.len() == rows.len();
            seqs.extend(taken);
            Ok::<_, crate::base::error::Error>(took_all)
        };
        let (oldest_first, newest_first) = (
            candidates!("seq >= ?1 AND seq < ?2 ORDER BY seq"),
            candidates!("seq >= ?1 AND seq < ?2 ORDER BY seq DESC"),
        );
        let saw_all = take(oldest_first, created, end.min(created + OWN_URL_SCAN_ROWS))?
            && end <= created + OWN_URL_SCAN_ROWS;
        if !saw_all {
            take(newest_first, created.max(end - OWN_URL_SCAN_ROWS), end)?;
        }
        let first = self.config().first_delivery;
        if own.is_none() && waiter.seq >= self.config().first_waiter {
            let day_before =
                self.first_since(Table::Deliveries, waiter.created_at - LOOKBACK_MS)?;
            take(newest_first, day_before.max(first), created)?;
            take(
                candidates!("copied_after >= ?1 AND +seq >= ?2 ORDER BY copied_after"),
                waiter.seq,
                first,
            )?;
        }
        let kept = "SELECT count(*) FROM deliveries WHERE seq >= ? AND size IS NOT NULL";
        let is_complete = saw_all && self.db.value(kept, params![created])? == Some(end - created);
        Ok((seqs, is_complete))
    }

    fn compare(
        &self,
        waiter: &Waiter,
        filter: Option<&Filter>,
        delivery: &Delivery,
    ) -> Result<Near> {
        let (id, event) = (self.delivery_id(delivery)?, self.event(delivery)?);
        let facts = delivery.details.facts(&id, Json::trusted(&event));
        let paths = waiter.details.expected.iter().map(|(path, expected)| {
            let actual = facts.describe(path);
            let matches = facts.text(path).as_deref() == Some(expected);
            PathCheck {
                path: path.clone(),
                expected: expected.clone(),
                missing: actual.is_none(),
                actual,
                matches,
            }
        });
        let paths: Vec<_> = paths.collect();
        let miss = filter
            .filter(|_| paths.iter().all(|it| it.matches))
            .and_then(|it| it.check(&facts).err());
        let filter = miss.map(|miss| FilterMiss {
            words: miss.to_string(),
            clause: miss.clause,
            actual: miss.actual,
        });
        let is_match = filter.is_none() && paths.iter().all(|it| it.matches);
        let ended_at = waiter.settled_at.map(|at| at.min(waiter.expires_at));
        let timing = if delivery.own_url_of.is_some_and(|owner| owner != waiter.seq) {
            Timing::AtAnotherUrl
        } else if delivery.seq <= waiter.details.after_delivery {
            Timing::Before
        } else if is_match || ended_at.is_some_and(|at| delivery.created_at > at) {
            // A match that had come in time would have resumed it.
            Timing::After
        } else {
            Timing::During
        };
        Ok(Near {
            delivery_id: id.clone(),
            created_at: format_date(delivery.created_at),
            paths,
            filter,
            arrived_at: delivery.created_at,
            timing,
            was_sent_again: timing == Timing::Before
                && delivery.copied_after.is_some_and(|last| last >= waiter.seq),
        })
    }
}

/// A value that few deliveries have, such as the order's id, says more than one that many share,
/// such as the event's type. Failing that, a missing path or a near spelling is the likelier slip.
fn rank(nearest: &mut [Near]) {
    let mut holders: BTreeMap<Path, usize> = BTreeMap::new();
    for path in nearest.iter().flat_map(|near| &near.paths).filter(|path| path.matches) {
        *holders.entry(path.path.clone()).or_default() += 1;
    }
    nearest.sort_by_cached_key(|near| {
        let matched: Vec<_> = near.paths.iter().filter(|path| path.matches).collect();
        let commonness: usize = matched.iter().filter_map(|path| holders.get(&path.path)).sum();
        let is_slip = |path: &&PathCheck| {
            path.actual
                .as_ref()
                .is_none_or(|it| it.trim().eq_ignore_ascii_case(path.expected.trim()))
        };
        let slips = near.paths.iter().filter(is_slip).count();
        (Reverse((near.is_match(), matched.len())), commonness, Reverse((near.timing, slips)))
    });
}
