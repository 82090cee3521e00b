//! The `callback_counts` table: how many callbacks are pending, failed and cancelled.
//!
//! While they are few, their indexes are counted. For a backlog, each block of older rows has its
//! counts stored, which the schema's triggers keep true, and the newest rows are counted on demand.
//! So a callback that is accepted in good time, even in a large fan-out, writes no count.

use super::database::{Database, Table};
use super::paging;
use crate::base::error::{Error, Result};
use crate::base::limits::INDEX_ROWS;
use crate::base::sql::{FromRow, Row, params};
use crate::model::api::{CallbackStats, Date};
use crate::model::messages::sender::RUN_NOT_WAITING;

/// Row numbers in a block. The triggers have this figure too.
const BLOCK: i64 = 1_000;
/// The newest rows, which are left out of the blocks. As many more are added to them at once.
const RECENT: i64 = INDEX_ROWS as i64;

/// Pending, failed and cancelled.
type Counts = (i64, i64, i64);

/// The first row number that no block counts.
pub(super) fn first_uncounted(db: &Database) -> Result<i64> {
    let last: Option<i64> = db.sql.value("SELECT max(block) FROM callback_counts", &[])?;
    Ok(last.map_or(0, |block| (block + 1) * BLOCK))
}

/// Whether [`count_more`] has a whole slice to count.
pub fn is_behind(first_uncounted: i64, last_callback: i64) -> bool {
    last_callback - first_uncounted >= 2 * RECENT
}

/// Stores the counts of the next blocks, and returns the first row number after them.
pub fn count_more(db: &Database, first_uncounted: i64, last_callback: i64) -> Result<i64> {
    let first = paging::first_from(db, Table::Callbacks, first_uncounted)?;
    let end = first.map_or(last_callback, |row| row.seq + RECENT).min(last_callback - RECENT);
    let end = end / BLOCK * BLOCK;
    db.sql.write("DELETE FROM callback_counts WHERE pending + failed + cancelled = 0", &[])?;
    db.sql.write(
        "INSERT INTO callback_counts
         SELECT seq / CAST(?3 AS INTEGER), sum(status = 'pending'), sum(status = 'failed'),
            sum(status = 'cancelled')
         FROM callbacks WHERE seq >= ?1 AND seq < ?2 AND +status != 'accepted' GROUP BY 1",
        params![first_uncounted, end, BLOCK],
    )?;
    // The last block always has a row, since that is what says how far the counts go.
    let last = "INSERT INTO callback_counts VALUES (?, 0, 0, 0) ON CONFLICT DO NOTHING";
    db.sql.write(last, params![end / BLOCK - 1])?;
    Ok(end)
}

/// How many there are of each status, each counted no further than `most`.
pub(super) fn indexed(db: &Database, most: i64) -> Result<Counts> {
    let counts = db.sql.first(
        "SELECT
            (SELECT count(*) FROM (SELECT 1 FROM callbacks INDEXED BY pending_callbacks
                WHERE status = 'pending' LIMIT ?1)) AS pending,
            (SELECT count(*) FROM (SELECT 1 FROM callbacks INDEXED BY failed_callbacks
                WHERE status = 'failed' LIMIT ?1)) AS failed,
            (SELECT count(*) FROM (SELECT 1 FROM cancelled_callbacks LIMIT ?1)) AS cancelled",
        params![most],
    )?;
    Ok(counts.unwrap_or_default())
}

/// Whether any callback is pending or failed.
pub fn any_needs_attention(db: &Database) -> Result<bool> {
    indexed(db, 1).map(|(pending, failed, _)| pending + failed > 0)
}

/// Callbacks of one status whose latest attempt failed.
#[derive(Default)]
pub struct Failures {
    pub count: i64,
    /// Those of them that have been failing for long.
    pub lasting: i64,
    /// Of the one that failed last: when, where and how.
    pub latest: Option<(i64, String, String)>,
    /// There are more of the status than were read.
    pub is_partial: bool,
}

impl FromRow for Failures {
    fn from_row(row: &mut Row) -> Result<Self> {
        let (count, lasting, is_partial) = (row.take()?, row.take()?, row.take()?);
        let at: Option<i64> = row.take()?;
        let latest = at.map(|at| Ok::<_, Error>((at, row.take()?, row.take()?))).transpose()?;
        Ok(Self { count, lasting, latest, is_partial })
    }
}

/// Of those that are pending, and of those that were given up. One has been failing for long if it
/// began by `long_ago`, and has failed again or has yet to be retried.
pub fn failures(db: &Database, long_ago: i64) -> Result<(Failures, Failures)> {
    macro_rules! of {
        ($status:literal) => {
            concat!(
                "SELECT total(has_failed), total(has_failed AND is_lasting), count(*) = ?2,
                    max(iif(has_failed, updated_at, NULL)), destination, last_error
                 FROM (SELECT updated_at, destination, last_error, instr(last_error, ?3) != 1 AS has_failed,
                        round_from <= ?1 AND (failures > 1 OR updated_at <= ?1) AS is_lasting
                    FROM callbacks INDEXED BY ", $status, "_callbacks
                    WHERE status = '", $status, "' LIMIT ?2)"
            )
        };
    }
    let read = |statement| {
        let params = params![long_ago, RECENT, RUN_NOT_WAITING];
        db.sql.first(statement, params).map(Option::unwrap_or_default)
    };
    Ok((read(of!("pending"))?, read(of!("failed"))?))
}

/// Exact, but for a backlog that the blocks have yet to reach, as just after an upgrade. Its figures
/// are too low until they do.
pub fn stats(db: &Database, first_uncounted: i64) -> Result<CallbackStats> {
    let (mut pending, mut failed, mut cancelled) = indexed(db, RECENT)?;
    let mut oldest: Option<i64> = db.sql.value(
        "SELECT min(seq) FROM (SELECT seq, last_error FROM callbacks INDEXED BY pending_callbacks
            WHERE status = 'pending' LIMIT ?) WHERE instr(last_error, ?) IS NOT 1",
        params![RECENT, RUN_NOT_WAITING],
    )?;
    if [pending, failed, cancelled].contains(&RECENT) {
        let (all, first_pending) = from_blocks(db, first_uncounted)?;
        (pending, failed, cancelled) =
            (all.0.max(pending), all.1.max(failed), all.2.max(cancelled));
        oldest = oldest.into_iter().chain(first_pending).min();
    }
    let oldest = oldest.map(|seq| paging::first_from(db, Table::Callbacks, seq)).transpose()?;
    let oldest_pending_at = oldest.flatten().map(|row| Date(row.created_at));
    Ok(CallbackStats { pending, failed, cancelled, oldest_pending_at })
}

/// The counts of the blocks and of the rows after them, and the first row that is pending.
fn from_blocks(db: &Database, first_uncounted: i64) -> Result<(Counts, Option<i64>)> {
    // With room for what has been queued since the alarm fell due.
    let most = 3 * RECENT;
    let sums = db.sql.first(
        "SELECT total(pending), total(failed), total(cancelled), min(iif(pending, start, NULL)) FROM (
            SELECT block * ?3 AS start, pending, failed, cancelled FROM callback_counts
            UNION ALL
            SELECT seq, status = 'pending', status = 'failed', status = 'cancelled' FROM callbacks
            WHERE seq >= ?1 AND seq < ?1 + ?2)",
        params![first_uncounted, most, BLOCK],
    )?;
    let (pending, failed, cancelled, start): (_, _, _, Option<i64>) = sums.unwrap_or_default();
    let first_pending = db.sql.value(
        "SELECT seq FROM callbacks WHERE seq >= ?1 AND seq < ?1 + ?2 AND +status = 'pending'
            AND instr(last_error, ?3) IS NOT 1 ORDER BY seq LIMIT 1",
        params![start, BLOCK, RUN_NOT_WAITING],
    )?;
    Ok(((pending, failed, cancelled), first_pending))
}
