//! What a new release does to stored records, in slices by the alarm, while the endpoint serves.

use std::ops::Range;

use super::{plain_urls, tenancy};
use crate::base::error::{Error, Result};
use crate::base::limits::SLICE_ROWS;
use crate::base::sql::FAR;
use crate::endpoint::sealing;
use crate::endpoint::store::backfills::Backfill;
use crate::endpoint::store::due_times::DueTimes;
use crate::endpoint::store::{
    State, Table, Tx, backfills, old_keys, set_aside, unless_unreadable, waiters,
};
use crate::endpoint::waiters::match_keys;
use crate::model::settings::Settings;

/// Brings the rows in a range of `seq` up to date.
type Step = fn(&mut Tx, Range<i64>) -> Result<()>;

/// By the name that a migration gives in `backfills`. Until one has ended, code must also read
/// rows in the form that they had before.
const BACKFILLS: &[(&str, Step)] = &[
    ("tombstones", move_tombstones),
    (tenancy::BACKFILL, tenancy::recover),
    (plain_urls::CONFIG, plain_urls::of_config),
    (plain_urls::WAITERS, plain_urls::of_waiters),
    (plain_urls::CALLBACKS, plain_urls::of_callbacks),
];

/// The first backfill that can go on. Sealing waits for a master key that works, and holds up
/// nothing meanwhile.
pub fn next_backfill<'a>(state: &'a State, settings: &Settings) -> Option<&'a Backfill> {
    let seals =
        |name| [plain_urls::CONFIG, plain_urls::WAITERS, plain_urls::CALLBACKS].contains(&name);
    let can_seal = || sealing::can_seal(settings, &state.parsed.config);
    state.backfills.iter().find(|it| !seals(it.name.as_str()) || can_seal())
}

/// One slice of the next backfill.
pub fn backfill(tx: &mut Tx) -> Result<()> {
    let Some(mut backfill) = next_backfill(tx.state, tx.settings).cloned() else { return Ok(()) };
    let step = BACKFILLS.iter().find(|(name, _)| *name == backfill.name).map(|(_, step)| step);
    let step = step.ok_or_else(|| Error::unavailable("A backfill is not known to this release"))?;
    let end = backfill.left.end.min(backfill.left.start.saturating_add_unsigned(SLICE_ROWS as u64));
    step(tx, backfill.left.start..end)?;
    backfill.left.start = end;
    backfills::save(tx.db, &backfill)?;
    tx.state.backfills.retain(|it| it.name != backfill.name);
    tx.state.backfills.splice(..0, Some(backfill).filter(|it| !it.left.is_empty()));
    Ok(())
}

fn move_tombstones(tx: &mut Tx, seqs: Range<i64>) -> Result<()> {
    if let Some(until) = old_keys::take_tombstones(tx.db, seqs, tx.now)? {
        tx.state.counters.eviction.note_key(until);
    }
    Ok(())
}

/// Puts back a slice of the rows that another release set aside, for this one to try.
pub fn put_back(tx: &mut Tx) -> Result<()> {
    if !tx.state.may_put_back {
        return Ok(());
    }
    let rows = set_aside::by_other_releases(tx.db, SLICE_ROWS)?;
    tx.state.may_put_back = rows.len() == SLICE_ROWS;
    for (table, seq) in rows {
        let moved = set_aside::put_back(tx.db, table, seq)?;
        tx.state.counters.set_aside -= moved.rows;
        tx.state.counters.waiting += moved.live_waiters;
        if table == Table::Waiters && moved.live_waiters > 0 {
            unless_unreadable(restore_match_key(tx, seq))?;
        }
    }
    tx.state.next_expiry = waiters::next_expiry(tx.db)?;
    tx.state.next_due = DueTimes::load(tx.db)?;
    Ok(())
}

/// Its shape may have been pruned while it was away. It had a slot then, so no limit applies.
fn restore_match_key(tx: &mut Tx, seq: i64) -> Result<()> {
    let expected = waiters::get(tx.db, seq)?.details.expected;
    if expected.is_empty() {
        return Ok(());
    }
    let key = match_keys::of_waiter(tx, &expected, FAR)?;
    waiters::save_match_key(tx.db, seq, &key)
}
