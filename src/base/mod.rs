//! What every other folder builds on: errors, limits, time, hashing, SQL and the message codec.

pub mod allowance;
pub mod codec;
pub mod digest;
pub mod error;
pub mod exact_alloc;
pub mod http;
pub mod input;
pub mod limits;
#[cfg(target_arch = "wasm32")]
pub(crate) mod native_crypto;
pub mod runtime;
pub mod socket;
pub mod sql;
pub mod throttle;
pub mod time;
pub mod unicode;
