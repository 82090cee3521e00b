//! Taking verified events: each is checked for being a duplicate, offered to the waiters and the
//! subscribers, and stored, all in one transaction.

mod admission;
mod dedupe;
mod distribute;
pub mod ingest;
mod matching;
mod record;
pub mod replay;
