//! Test events, signed as a source's sender would sign them.

mod request;
mod signer;

pub use request::SignedRequest;
