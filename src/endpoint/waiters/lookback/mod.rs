//! Lookback: a new waiter takes a stored delivery that beat it, and a stream takes them all.
//!
//! Once a set of match paths has been used with it, each arrival stores its key for those paths,
//! and a search is a look-up. What takes longer than a turn, such as a first use on a busy
//! endpoint, is left to the alarm while the edge asks again. The waiter is made in the turn that
//! ends its search, so no delivery falls between the two.

mod budget;
pub mod index;
pub mod queue;
mod search;
mod skim;
mod window;
