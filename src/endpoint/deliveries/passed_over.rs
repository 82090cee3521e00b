//! The waiters that an earlier element of a batch left waiting, because it failed their filters or
//! they are streams. They are indexed by the values that their filters require. Without it, each
//! element would read and test them all again.
//!
//! It only ever says which waiters are worth reading. Their rows decide, so it stays right while
//! waiters are cancelled, resumed or given targets, and those created since are read as usual.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use super::budget::{Budget, Cost};
use crate::base::limits::{MIB, SLICE_ROWS};
use crate::event::filter::Filter;
use crate::event::{EventView, Path};

/// Past this, filters are indexed but not kept parsed: 10,000 of a few clauses fit.
const PARSED_BYTES: usize = 12 * MIB;
/// Past this, the remaining waiters are read for each element.
const INDEXED_BYTES: usize = 20 * MIB;
const ENTRY_BYTES: usize = 40;
const MATCH_KEY_BYTES: usize = 512;
/// Sets of paths that one match key's filters are indexed by. Each costs every element a look-up.
const PATH_SETS: usize = 32;
/// Where the filters go that require no value, or too many kinds.
const EVERY_DELIVERY: u64 = 0;

/// Shared by the batches that are in progress. It must be dropped if a transaction fails.
#[derive(Default)]
pub struct PassedOver {
    by_match_key: BTreeMap<String, Index>,
    bytes: usize,
    /// How many waiters had been renamed when it was begun.
    renamed_waiters: u64,
}

#[derive(Default)]
struct Index {
    /// Every waiter up to here that a delivery could still resume has its entries.
    through: i64,
    path_sets: Vec<Vec<Path>>,
    /// By a hash of the required values, then by waiter. A filter is kept if its hash is shared.
    entries: BTreeMap<(u64, i64), Option<Rc<Filter>>>,
}

/// Of a run of waiters, those that a delivery may resume.
pub struct Shortlist {
    /// In the order of their creation.
    pub waiters: Vec<i64>,
    /// Where the run ends.
    pub through: i64,
}

fn hash(path_set: usize, values: &[impl AsRef<str>]) -> u64 {
    let mut hasher = DefaultHasher::new();
    path_set.hash(&mut hasher);
    values.iter().for_each(|value| value.as_ref().hash(&mut hasher));
    hasher.finish()
}

impl PassedOver {
    /// Starts afresh if some waiter has changed its match key since.
    pub fn notice_renames(&mut self, renamed_waiters: u64) {
        if self.renamed_waiters != renamed_waiters {
            *self = Self { renamed_waiters, ..Self::default() };
        }
    }

    /// The last waiter that has been taken account of, for this match key.
    pub fn through(&self, match_key: &str) -> i64 {
        self.by_match_key.get(match_key).map_or(0, |index| index.through)
    }

    /// Notes that no waiter from the last one kept up to `through` needs keeping.
    pub fn skip_to(&mut self, match_key: &str, through: i64) {
        if let Some(index) = self.by_match_key.get_mut(match_key) {
            index.through = through;
        }
    }

    /// Keeps the next waiter of a match key, and says whether there was room.
    pub fn keep(
        &mut self,
        match_key: &str,
        waiter: i64,
        filter: Option<Filter>,
        budget: &mut Budget,
    ) -> bool {
        if self.bytes > INDEXED_BYTES {
            return false;
        }
        let index = self.by_match_key.entry(match_key.to_owned()).or_insert_with(|| {
            self.bytes += MATCH_KEY_BYTES;
            Index::default()
        });
        let hashes = match &filter {
            Some(filter) => index.hashes_of_filter(filter, &mut self.bytes),
            None => vec![EVERY_DELIVERY],
        };
        budget.spend(Cost::Keys(hashes.len()));
        let is_shared = |hash: &u64| index.entries_after(*hash, 0).next().is_some();
        let is_worth_keeping = self.bytes <= PARSED_BYTES
            && hashes.iter().any(|hash| *hash == EVERY_DELIVERY || is_shared(hash));
        let filter = filter.filter(|_| is_worth_keeping).map(Rc::new);
        self.bytes +=
            hashes.len() * ENTRY_BYTES + filter.as_ref().map_or(0, |it| it.memory_bytes());
        index.entries.extend(hashes.into_iter().map(|hash| ((hash, waiter), filter.clone())));
        index.through = waiter;
        true
    }

    /// The next run of kept waiters beyond `after`. `None` once they have all been passed.
    pub fn shortlist(
        &self,
        match_key: &str,
        after: i64,
        view: &EventView,
        budget: &mut Budget,
    ) -> Option<Shortlist> {
        let index = self.by_match_key.get(match_key).filter(|index| index.through > after)?;
        let under = |hash| index.entries_after(hash, after).take(SLICE_ROWS);
        let mut found: Vec<_> = index.hashes_of_delivery(view).flat_map(under).collect();
        budget.spend(Cost::Keys(index.path_sets.len() + found.len() / 32));
        found.sort_by_key(|(waiter, _)| *waiter);
        found.dedup_by_key(|(waiter, _)| *waiter);
        let mut waiters = Vec::new();
        for (count, (waiter, filter)) in (1..).zip(found) {
            if filter.is_none_or(|filter| filter.passes(view)) {
                waiters.push(waiter);
            }
            budget.spend(Cost::FilterSteps(view.take_steps()));
            if count == SLICE_ROWS || budget.is_overdrawn() {
                return Some(Shortlist { waiters, through: waiter });
            }
        }
        Some(Shortlist { waiters, through: index.through })
    }

    /// Stops offering waiters that have ended to deliveries like this one.
    pub fn forget(&mut self, match_key: &str, ended: &[i64], view: &EventView) {
        let Some(index) = self.by_match_key.get_mut(match_key) else { return };
        for hash in index.hashes_of_delivery(view).collect::<Vec<_>>() {
            for waiter in ended {
                index.entries.remove(&(hash, *waiter));
            }
        }
    }
}

impl Index {
    fn entries_after(&self, hash: u64, after: i64) -> impl Iterator<Item = (i64, Option<&Filter>)> {
        let entries = self.entries.range((hash, after + 1)..=(hash, i64::MAX));
        entries.map(|((_, waiter), filter)| (*waiter, filter.as_deref()))
    }

    fn hashes_of_delivery(&self, view: &EventView) -> impl Iterator<Item = u64> {
        let hashes = self.path_sets.iter().enumerate().filter_map(|(path_set, paths)| {
            let values = paths.iter().map(|path| view.equality_key(path));
            Some(hash(path_set, &values.collect::<Option<Vec<_>>>()?))
        });
        hashes.chain([EVERY_DELIVERY])
    }

    fn hashes_of_filter(&mut self, filter: &Filter, bytes: &mut usize) -> Vec<u64> {
        let hashes = filter.required_values().into_iter().map(|required| {
            let (paths, values): (Vec<_>, Vec<_>) = required.into_iter().unzip();
            self.path_set(&paths, || *bytes += filter.memory_bytes()).map(|it| hash(it, &values))
        });
        hashes.collect::<Option<_>>().unwrap_or_else(|| vec![EVERY_DELIVERY])
    }

    /// Its place in `path_sets`. `None` if it is empty, or there are too many.
    fn path_set(&mut self, paths: &[&Path], on_added: impl FnOnce()) -> Option<usize> {
        let known = self.path_sets.iter().position(|it| it.iter().eq(paths.iter().copied()));
        if known.is_some() || paths.is_empty() || self.path_sets.len() >= PATH_SETS {
            return known;
        }
        on_added();
        self.path_sets.push(paths.iter().copied().cloned().collect());
        Some(self.path_sets.len() - 1)
    }
}
