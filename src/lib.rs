//! hookwait: sleep a workflow run until a verified webhook arrives.
//!
//! ```text
//! provider ─▶ api (the edge) ─▶ endpoint (one object each) ─▶ callback (senders) ─▶ orchestrator
//!             source: verify    dedupe, match, settle, outbox   sign, send
//! ```
//!
//! - [`api`] validates and routes. It asks objects through [`protocol`], packed by [`frame`].
//! - [`source`] turns a provider's bytes into verified events; [`event`] and [`filter`] read them.
//! - [`endpoint`] holds the waiters, deliveries and callbacks; [`registry`] lists the endpoints.
//! - [`runtime`] and [`sql`] are all that those need from the world. `cloudflare` provides it, and
//!   is the only code that knows where it runs. The tests provide it too, in virtual time.
//!
//! What must stay true:
//!
//! 1. One operation is one synchronous transaction, which also writes the callbacks it causes.
//! 2. A waiter settles once. The order of commits decides, not the clock.
//! 3. Work that is left always has an alarm, set before the work is acknowledged or begun.
//! 4. Memory is only a cache. Any object may die between any two steps.
//! 5. No input can panic, and every amount of work has a bound in [`limits`].

pub mod base;
#[cfg(target_arch = "wasm32")]
mod cloudflare;
pub mod edge;
pub mod endpoint;
pub mod event;
pub mod model;
pub mod registry;
pub mod sender;
pub mod source;
