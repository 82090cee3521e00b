//! The messages between the edge and the objects.

pub mod endpoint;
pub mod registry;
pub mod sender;
