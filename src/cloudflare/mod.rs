//! The runtime, as Cloudflare provides it. Nothing here decides anything.
//!
//! `glue/` is the JavaScript side: the module's entry points, and helpers that build in one call
//! what would take Rust many.

mod calls;
mod edge;
mod http;
mod js;
mod objects;
mod outbound;
mod platform;
mod requests;
mod sender;
mod sockets;
mod storage;
mod tasks;
