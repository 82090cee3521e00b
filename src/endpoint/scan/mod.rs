//! Going through stored records by their content, a bounded share at a time.
//!
//! Nothing is indexed for it, so it costs ingest nothing. [`deliveries`] and [`waiters`] read raw
//! text in blocks, rule most of it out with a [`Sieve`](crate::event::search::Sieve), and read
//! whole only the records that are left. They see no more of the endpoint than the caller may.

mod budget;
mod masking;
pub mod numbering;
mod records;
pub mod sightings;

pub use self::budget::Budget;
pub use self::records::{Scanned, deliveries, waiters};
