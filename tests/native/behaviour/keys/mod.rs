//! Keys with a role and a scope.

mod lifetime;
mod reading;
mod routes;
mod scopes;
mod support;
mod targets;
