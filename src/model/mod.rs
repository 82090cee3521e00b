//! What the roles have in common.

pub mod api;
pub mod checks;
pub mod ids;
pub mod messages;
pub mod orchestrator;
pub mod seal;
pub mod settings;
pub mod status;
pub mod target;
