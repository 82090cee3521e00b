//! Keys with a role and a scope.

mod lifetime;
mod reading;
mod routes;
mod scopes;
pub mod support;
mod targets;
