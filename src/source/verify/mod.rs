//! A source's description, and the steps that take a request through it to events.
//!
//! Start with `steps`, which calls the rest in order.

mod answer;
mod handshake;
mod identity;
mod method;
mod pin;
mod redact;
mod source;
mod steps;
mod unsigned_handshake;
mod url_extras;
mod verified;

pub use answer::{Accepted, Answers};
pub use handshake::{Handshake, Reply};
pub use identity::Identity;
pub use pin::{Pin, URL_TOKEN_PARAMETER};
pub use source::{Provisioning, Source};
pub use unsigned_handshake::{GetHandshake, UnsignedHandshake};
pub use verified::{Arrival, Event, Verified, WeakSignature};
