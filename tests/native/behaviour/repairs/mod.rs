//! What an operator does about runs that missed their events.

mod cancel;
mod explain;
mod rematch;
mod resolve;
mod support;
