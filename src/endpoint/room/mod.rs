//! Keeping an endpoint from filling up.
//!
//! One [`evictor`] walks the history, oldest first, in slices run by the alarm. Age and a shortage
//! of room only move its cut-off. `holds` says what it must leave, and [`limit`] refuses new work
//! once little but that is left.

pub mod evictor;
pub mod free;
mod holds;
pub mod limit;
pub mod lookback_keys;
pub mod members;
pub mod remove;
pub mod results;
mod retention;
pub mod size_trial;
mod walk;
