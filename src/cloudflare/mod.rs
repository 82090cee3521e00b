//! The runtime, as Cloudflare provides it. Nothing here decides anything.

mod edge;
mod js;
mod objects;
mod outbound;
mod platform;
mod reply;
mod requests;
mod sender;
mod sockets;
mod storage;
