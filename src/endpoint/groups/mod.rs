//! Groups: waiters that wait for other waiters, on this endpoint or on others.
//!
//! A group lives on its first member's endpoint, as a row in `waiters` that has no match and no
//! deadline, and holds no slot. It and its members talk only by notices, even on one endpoint:
//!
//! 1. `create` stores the group, and queues a `Join` for each endpoint that has members.
//! 2. `member` answers with a `Report` of how each is doing. Settling a member queues another.
//! 3. `outcome` records the reports. Once every member has reported it may end the group, which
//!    queues the group's callbacks and an `End` for the members that still wait.
//! 4. `release` sends a `Release` when the group's run has no more use for the members.
//!
//! `inbox` acts on notices, a bounded share at a time.

pub mod create;
pub mod inbox;
pub mod member;
pub mod outcome;
pub mod release;
mod tell;
