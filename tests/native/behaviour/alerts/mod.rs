//! What `ALERT_URL` is told, when, and at what cost.

mod kinds;
mod sending;
mod stuck_waiters;
pub mod support;
