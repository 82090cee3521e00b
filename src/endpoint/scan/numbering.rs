//! One numbering of waiters and deliveries, so that one cursor can go through both. Every delivery
//! has a higher number than every waiter.

use std::ops::Range;

use crate::endpoint::store::Table;

/// Past any `seq`, of which an id holds 40 bits.
const NUMBERS_PER_TABLE: i64 = 1 << 41;

/// The number of a row.
pub fn of(table: Table, seq: i64) -> i64 {
    if table == Table::Deliveries { NUMBERS_PER_TABLE + seq } else { seq }
}

/// The table and the `seq` that a number stands for.
pub fn row(number: i64) -> (Table, i64) {
    match number.checked_sub(NUMBERS_PER_TABLE).filter(|seq| *seq >= 0) {
        Some(seq) => (Table::Deliveries, seq.min(NUMBERS_PER_TABLE)),
        None => (Table::Waiters, number.max(0)),
    }
}

/// The table's rows among the `numbers`.
pub fn rows(table: Table, numbers: &Range<i64>) -> Range<i64> {
    let seq = |number: i64| number.saturating_sub(of(table, 0)).clamp(0, NUMBERS_PER_TABLE);
    seq(numbers.start)..seq(numbers.end)
}
