//! What the API shows of an endpoint and its records.

pub mod approval;
pub mod callbacks;
pub mod deliveries;
pub mod endpoint;
pub mod explain;
mod page;
pub mod search;
pub mod streams;
pub mod summary;
pub mod waiters;
