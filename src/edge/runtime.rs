//! What the edge asks of the platform.

use crate::base::error::Result;
use crate::base::runtime::{Bytes, Runtime};
use crate::model::ids::ObjectName;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Address {
    Registry,
    Endpoint(ObjectName),
}

/// One request to the stateless Worker.
pub trait EdgeRuntime: Runtime {
    type Body: Bytes;

    /// `None` as soon as the request's body is known to be over `limit`.
    fn read_body(&self, limit: usize) -> impl Future<Output = Result<Option<Self::Body>>>;

    /// A `repeatable` message may be sent again when the platform says that this could help.
    fn call(
        &self,
        to: Address,
        frame: Vec<u8>,
        repeatable: bool,
    ) -> impl Future<Output = Result<Vec<u8>>>;

    /// The body of a 200 answer of at most `limit` bytes.
    fn get(&self, url: &str, limit: usize) -> impl Future<Output = Option<Vec<u8>>>;
}
