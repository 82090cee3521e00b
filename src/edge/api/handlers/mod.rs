//! The function behind each route, and the checks on its request, by subject.

pub mod callbacks;
pub mod definition;
pub mod deliveries;
pub mod description;
pub mod endpoints;
pub mod erasures;
pub mod explain;
pub mod groups;
pub mod keys;
pub mod metrics;
mod new_approval;
pub mod new_waiter;
pub mod orchestrators;
pub mod overview;
pub mod repairs;
pub mod reseal;
pub mod search;
pub mod secrets;
pub mod test_events;
pub mod waiters;
