//! A waiter's life: created, given targets, and ended exactly once.

pub mod approval;
pub mod attach;
pub mod create;
pub mod criteria;
pub mod elsewhere;
pub mod end;
pub mod lookback;
pub mod match_keys;
pub mod quota;
pub mod settle;
pub mod take;
