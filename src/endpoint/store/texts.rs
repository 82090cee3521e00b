//! The raw text of many waiters or deliveries at once, for a scan by content.
//!
//! Each value that a statement returns is costly to bring into WASM, whatever its size. So SQLite
//! joins a block of rows into three values, and they are cut apart again here.

use super::database::Database;
use super::paging::{Place, Span};
use crate::base::error::Result;
use crate::base::limits::KIB;
use crate::base::sql::params;

/// The rows in a full block.
pub const BLOCK_ROWS: usize = 128;
/// The text of a larger row is left out, so that a block stays within the 2 MB of one value.
const ROW_BYTES: usize = 12 * KIB;

/// Consecutive rows of one table.
pub struct Block {
    entries: Vec<Entry>,
    contents: Vec<u8>,
    details: Vec<u8>,
}

/// A row's `seq`, `created_at` and `batch`, and the lengths of its two texts if they are here.
type Entry = (i64, i64, Option<i64>, Option<usize>, Option<usize>);

/// One row of a [`Block`].
pub struct RawRow<'a> {
    pub place: Place,
    /// The row in `batches` that holds a delivery's headers, if it came in one.
    pub batch: Option<i64>,
    /// A delivery's event or a waiter's `stream`, then its `details`. `None` if the row is large or
    /// damaged, and must be read by itself.
    pub texts: Option<[&'a str; 2]>,
}

/// The statements for a block of `$table`, oldest first and newest first.
macro_rules! select {
    ($table:literal, $batch:literal, $content:literal, $bytes:literal) => {
        [select!($table, $batch, $content, $bytes, "ASC"), select!($table, $batch, $content, $bytes, "DESC")]
    };
    ($table:literal, $batch:literal, $content:literal, $bytes:literal, $order:literal) => {
        concat!(
            "SELECT json_group_array(json_array(seq, created_at, batch, length(content), length(details))) AS entries,
                CAST(group_concat(content, '') AS BLOB) AS contents,
                CAST(group_concat(details, '') AS BLOB) AS details
             FROM (SELECT seq, created_at, ", $batch, " AS batch,
                    iif(", $bytes, " <= ?3, CAST(", $content, " AS BLOB), NULL) AS content,
                    iif(", $bytes, " <= ?3, CAST(details AS BLOB), NULL) AS details
                FROM ", $table, " WHERE seq >= ?1 AND seq < ?2 ORDER BY seq ", $order, " LIMIT ?4)"
        )
    };
}

/// The block of deliveries that the span starts with.
pub fn deliveries(db: &Database, span: &Span) -> Result<Block> {
    block(db, select!("deliveries", "batch", "event", "size + length(details)"), span)
}

/// The block of waiters that the span starts with.
pub fn waiters(db: &Database, span: &Span) -> Result<Block> {
    let statements = select!(
        "waiters",
        "NULL",
        "coalesce(stream, '')",
        "length(CAST(coalesce(stream, '') || details AS BLOB))"
    );
    block(db, statements, span)
}

fn block(db: &Database, [oldest, newest]: [&'static str; 2], span: &Span) -> Result<Block> {
    let statement = if span.is_newest_first { newest } else { oldest };
    let (entries, contents, details): (String, Option<_>, Option<_>) = db
        .sql
        .first(statement, params![span.seqs.start, span.seqs.end, ROW_BYTES, BLOCK_ROWS])?
        .unwrap_or_default();
    Ok(Block {
        entries: serde_json::from_str(&entries)?,
        contents: contents.unwrap_or_default(),
        details: details.unwrap_or_default(),
    })
}

impl Block {
    /// In the span's order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = RawRow<'_>> {
        fn take<'a>(bytes: &mut &'a [u8], length: Option<usize>) -> Option<&'a str> {
            str::from_utf8(bytes.split_off(..length?)?).ok()
        }
        let (mut contents, mut details) = (self.contents.as_slice(), self.details.as_slice());
        self.entries.iter().map(move |&(seq, created_at, batch, content_bytes, details_bytes)| {
            let texts = take(&mut contents, content_bytes).zip(take(&mut details, details_bytes));
            RawRow { place: Place { seq, created_at }, batch, texts: texts.map(Into::into) }
        })
    }
}
