//! Taking verified events: each is checked for being a duplicate, offered to the waiters and the
//! subscribers, and stored. Start with [`ingest::Intake`].
//!
//! An ordinary request is one transaction. A large batch, or a delivery with very many waiters, is
//! taken in slices of a bounded [`budget`], and other requests run between them.

mod admission;
pub mod budget;
pub mod decision;
mod dedupe;
mod distribute;
pub mod fan_out;
pub mod ingest;
pub mod matching;
pub mod passed_over;
pub mod record;
pub mod replay;
pub mod welcome;
