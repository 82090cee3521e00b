//! hookwait: sleep a workflow run until a verified webhook arrives.
//!
//! ```text
//! provider ─▶ edge ─────▶ endpoint (one object each) ─────▶ sender ──────▶ orchestrator
//!             verifies    dedupes, matches, settles, queues  signs, sends
//! ```
//!
//! A module imports only from those above it, and the four roles never import one another:
//!
//! | Module | Job | Start with |
//! |---|---|---|
//! | [`base`] | Plumbing that knows nothing of webhooks | [`base::error::Error`] |
//! | [`event`] | Exact JSON, paths and filters | [`event::EventView`] |
//! | [`source`] | A provider's bytes in, verified events out | [`source::Source`] |
//! | [`model`] | What the roles share: ids, settings, messages, the API's types | [`model::messages`] |
//! | [`registry`] | Role: the list of endpoints, and the waiter quota | [`registry::Registry`] |
//! | [`sender`] | Role: signing and sending callbacks | [`sender::Sender`] |
//! | [`endpoint`] | Role: one endpoint's waiters, deliveries and outbox | [`endpoint::Actor`] |
//! | [`edge`] | Role: the stateless Worker | [`edge::Edge`] |
//! | `cloudflare` | The only code that knows where it runs | |
//!
//! What must stay true:
//!
//! 1. An operation, or each slice of a long one, is one synchronous transaction, which also writes
//!    the callbacks that it causes. Work
//!    too large for one goes in slices, each of which is such a transaction.
//! 2. A waiter settles once. The order of commits decides, not the clock.
//! 3. Work that is left always has an alarm, set before the work is acknowledged or begun.
//! 4. Memory is only a cache. Any object may die between any two steps.
//! 5. No input can panic, and every amount of work has a bound in [`base::limits`].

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
