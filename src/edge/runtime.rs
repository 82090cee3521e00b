//! What the edge asks of the platform.

use crate::base::error::Result;
use crate::base::runtime::{Bytes, Runtime};
use crate::model::ids::ObjectName;

/// An object that the edge can call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Address {
    /// The one list of endpoints.
    Registry,
    /// One endpoint's object.
    Endpoint(ObjectName),
}

/// One request to the stateless Worker.
pub trait EdgeRuntime: Runtime {
    /// A request's body, as the runtime holds it.
    type Body: Bytes;

    /// Reads the request's body. `None` as soon as it is known to be over `limit`.
    fn read_body(&self, limit: usize) -> impl Future<Output = Result<Option<Self::Body>>>;

    /// Sends a message to an object and gives its reply. A `repeatable` message may be sent again
    /// when the platform says that this could help.
    fn call(
        &self,
        to: Address,
        message: Vec<u8>,
        repeatable: bool,
    ) -> impl Future<Output = Result<Vec<u8>>>;

    /// Fetches a URL, and gives the body of a 200 answer of at most `limit` bytes.
    fn get(&self, url: &str, limit: usize) -> impl Future<Output = Option<Vec<u8>>>;
}
