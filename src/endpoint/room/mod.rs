//! Keeping storage bounded: sweeps that purge by age, and shedding when room runs short. Both work
//! in slices, and neither touches what a live waiter or a pending callback needs.

pub mod lookback_keys;
pub mod remove;
pub mod sweep;
