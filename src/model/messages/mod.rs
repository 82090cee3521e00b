//! The messages between the edge and the objects, by the role that receives them.
//!
//! During a deploy each side can be of another release. Serialised names therefore never change,
//! unknown fields are ignored, and what cannot be read is an error that is worth a retry.
//! `tests/native/messages.rs` pins the bytes.

pub mod connection;
pub mod directory;
pub mod endpoint;
pub mod registry;
pub mod sender;
pub mod summary;
