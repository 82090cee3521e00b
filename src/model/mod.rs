//! What the roles have in common: ids, settings, targets, the messages between objects, and the
//! API's types.

pub mod access;
pub mod api;
pub mod aws;
pub mod checks;
pub mod engine;
pub mod environment;
pub mod hidden_urls;
pub mod ids;
pub mod key_cache;
pub mod messages;
pub mod orchestrator;
pub mod partition;
pub mod place;
pub mod public_url;
pub mod relay;
pub mod rotating;
pub mod seal;
pub mod settings;
pub mod status;
pub mod target;
