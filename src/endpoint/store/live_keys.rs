//! A Bloom filter of live waiters' match keys. It spares a busy endpoint nearly every look-up that
//! would find nothing, each of which reads a page from disk once the index is large.
//!
//! It may hold keys that have gone, and must never lack one that is live. So whatever gives a
//! waiter a key adds it here, and it starts again whenever the endpoint's state is read afresh.

use super::match_key::MatchKey;
use crate::base::error::Result;
use crate::base::sql::{Db, params};

/// An object that has had fewer deliveries than this may be asleep again before a filter has paid.
const DELIVERIES_WITHOUT: usize = 16;
/// Keys that one delivery reads into a filter that is not yet whole.
const SLICE_KEYS: usize = 2_000;
/// With four bits for each in one word, about one key in 200 is taken for live when it is full.
const KEYS_PER_WORD: usize = 4;
/// Room for new keys, besides half as many as there are. When it is used up the filter is rebuilt.
const SPARE_KEYS: usize = 10_000;
/// A filter is at most 4 MB. With more waiters than that is meant for, it only helps less.
const MOST_WORDS: usize = 512 * 1024;

#[derive(Default)]
pub struct LiveKeys {
    deliveries: usize,
    /// Empty until it is begun.
    words: Vec<u64>,
    room: usize,
    /// The last key that has been read from the index.
    read_through: String,
    is_whole: bool,
}

impl LiveKeys {
    pub(super) fn add(&mut self, key: &str) {
        let Some(key) = MatchKey::parse(key) else { return };
        let (index, bits) = self.place(&key);
        self.words.get_mut(index).into_iter().for_each(|word| *word |= bits);
        self.room = self.room.saturating_sub(1);
    }

    /// Drops those of a delivery's keys that no live waiter can have. There are so many `waiting`.
    pub(super) fn sift(&mut self, db: &Db, keys: &mut Vec<MatchKey>, waiting: usize) -> Result<()> {
        self.deliveries += 1;
        if self.deliveries <= DELIVERIES_WITHOUT {
            return Ok(());
        }
        if self.room == 0 {
            let room = waiting + waiting / 2 + SPARE_KEYS;
            let words = vec![0; (room / KEYS_PER_WORD).min(MOST_WORDS)];
            *self = Self { deliveries: self.deliveries, words, room, ..Self::default() };
        }
        if !self.is_whole {
            self.read_slice(db)?;
        }
        keys.retain(|key| self.may_hold(key));
        Ok(())
    }

    fn may_hold(&self, key: &MatchKey) -> bool {
        let (index, bits) = self.place(key);
        !self.is_whole || self.words.get(index).is_none_or(|word| word & bits == bits)
    }

    fn place(&self, key: &MatchKey) -> (usize, u64) {
        let hash = key.bits();
        let bits = (0..4).fold(0, |bits, n| bits | 1 << (hash >> (6 * n) & 63));
        ((hash >> 32) as usize % self.words.len().max(1), bits)
    }

    fn read_slice(&mut self, db: &Db) -> Result<()> {
        let slice = db.first(
            "SELECT group_concat(probe, ' '), max(probe), count(*) FROM (
                SELECT probe FROM waiters INDEXED BY waiters_by_probe
                WHERE status = 'waiting' AND probe > ? ORDER BY probe LIMIT ?)",
            params![self.read_through, SLICE_KEYS],
        )?;
        let (keys, last, count): (Option<String>, Option<String>, usize) =
            slice.unwrap_or_default();
        keys.iter().flat_map(|keys| keys.split(' ')).for_each(|key| self.add(key));
        (self.read_through, self.is_whole) = (last.unwrap_or_default(), count < SLICE_KEYS);
        Ok(())
    }
}
