//! Sources: a request's bytes go in, and verified events come out.
//!
//! A [`Source`] describes how one sender signs, wraps and repeats its events. [`Source::parse`]
//! builds it from an endpoint's config, and [`Source::verify`] is its only reader on ingest.
//!
//! Each part imports only from those above it:
//!
//! | Part | What it does |
//! |---|---|
//! | `request` | Reads a request's headers, body, form and batch |
//! | `scheme` | Checks one proof of who sent it: a signature or a token |
//! | `verify` | Holds a [`Source`], and takes a request through it to events |
//! | `presets` | Describes the providers known by name, a file for each kind |
//! | `config` | Builds a [`Source`] from a preset and its options, or from a custom config |
//! | `pasted`, `event_type` | Tell a slip in a pasted secret, and name an event's type |
//! | `sign`, [`catalog`] | Read a [`Source`] to sign test events, and to describe the presets |

pub mod catalog;
mod config;
mod event_type;
mod pasted;
mod presets;
mod request;
mod scheme;
mod sign;
mod verify;

pub use event_type::event_type;
pub use request::{INGEST_PATH, Refusal, Unverified, form};
pub use scheme::{Key, KeyRequest, keys_in};
pub use sign::SignedRequest;
pub use verify::{Arrival, Event, Provisioning, Source, Verified, WeakSignature};
