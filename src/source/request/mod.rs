//! Reading a request: its headers, its body as JSON, and the events in a batch. Nothing here knows
//! a key.

mod batch;
mod body;
mod charset;
pub mod edit;
mod field;
pub mod form;
mod meta;
mod refusal;
mod unverified;
mod wrapped;

pub use batch::{Batch, List};
pub use body::{Body, Decoded, Origin};
pub use field::{Field, Scope};
pub use refusal::Refusal;
pub use unverified::{DELIVERY_METHODS, INGEST_PATH, Unverified};
pub use wrapped::{Wrapped, Wrapping};
