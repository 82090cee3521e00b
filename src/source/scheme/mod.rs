//! Proving who sent a request: keys, and the signatures and tokens that are checked with them.

mod certificate;
mod encoding;
mod jwt;
mod key;
mod key_format;
mod proof;
mod public_key;
mod published;
mod signature;
mod timestamp;
mod token;
pub mod twilio;

pub use encoding::Encoding;
pub use jwt::{Jwt, JwtAlgorithm};
pub use key::Key;
pub use key_format::{KeyFormat, PublicKeyEncoding};
pub use proof::{Proof, Proven, check_any};
pub use public_key::{PublicAlgorithm, PublicKey};
pub use published::{Credentials, KEY_ID, KeyPlace, KeyRequest, PublishedKeys, SECRET, keys_in};
pub use signature::{Algorithm, Carrier, Framed, Label, Layout, Part, Signature};
pub use timestamp::{TimeFormat, Timestamp};
pub use token::{Token, same_secret};
