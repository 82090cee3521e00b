//! The endpoint as a Durable Object: messages come in, and the one alarm rings.

mod access;
mod actor;
mod alarm;
mod background;
mod commands;
mod reporter;
mod routing;
mod runtime;
mod spreader;
mod turns;
mod watchers;

pub use self::actor::Actor;
pub use self::runtime::{EndpointRuntime, Outcomes};
