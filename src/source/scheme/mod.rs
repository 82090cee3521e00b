//! Proving who sent a request: keys, and the signatures and tokens that are checked with them.

mod encoding;
mod key;
mod key_format;
pub mod netlify;
mod proof;
mod public_key;
mod signature;
mod timestamp;
mod token;
pub mod twilio;

pub use encoding::Encoding;
pub use key::{Key, keys_from_set};
pub use key_format::{KeyFormat, PublicKeyEncoding};
pub use proof::{Proof, Proven, check_any};
pub use public_key::{PublicAlgorithm, PublicKey};
pub use signature::{Algorithm, Carrier, Label, Layout, Part, Signature};
pub use timestamp::{TimeFormat, Timestamp};
pub use token::{Token, same_secret};
