//! What the edge asks of the platform.

use crate::base::error::Result;
use crate::base::http::Headers;
use crate::base::runtime::{Bytes, Runtime};
use crate::base::socket::Socket;
use crate::model::ids::ObjectName;
use crate::model::place::LocationHint;

/// An object that the edge can call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Address {
    /// The one list of endpoints.
    Registry,
    /// One endpoint's object.
    Endpoint(ObjectName),
    /// The same, which is to be made in this region if it is new.
    EndpointNear(ObjectName, LocationHint),
    /// The registry of no jurisdiction, in a deployment that has one.
    UnrestrictedRegistry,
}

/// One request to the stateless Worker.
pub trait EdgeRuntime: Runtime {
    /// Part of a request's body, as the runtime holds it.
    type Body: Bytes;
    /// The server's end of the WebSocket that the request asks for.
    type Socket: Socket;

    /// The length that the request gives for its body, if it gives one.
    fn declared_length(&self) -> Option<usize>;

    /// Reads the body's next `bytes`, or fewer if they are its last. `None` if it was cut short.
    fn read_body_piece(&self, bytes: usize) -> impl Future<Output = Option<Self::Body>>;

    /// Moves bytes out of WASM's memory, to where any request of the isolate can read them.
    fn hold(&self, bytes: Vec<u8>) -> Self::Body;

    /// The means for another request to wake this one, and what this one awaits for that.
    fn bell(&self) -> (Box<dyn FnOnce()>, impl Future<Output = ()>);

    /// Sends a message to an object and gives its reply. A `repeatable` message may be sent again
    /// when the platform says that this could help.
    fn call(
        &self,
        to: Address,
        message: Vec<u8>,
        repeatable: bool,
    ) -> impl Future<Output = Result<Vec<u8>>>;

    /// Hands a batch to the named sender's object, and gives all its lines. A busy one writes none.
    fn call_sender(&self, sender: &str, message: Vec<u8>) -> impl Future<Output = Result<Vec<u8>>>;

    /// Has the named sender's object take the request's WebSocket, and tells it `pass`, which is
    /// ASCII. A 101 answer then completes the handshake.
    fn hand_over_socket(&self, sender: &str, pass: &str) -> impl Future<Output = Result<()>>;

    /// Takes that WebSocket here instead.
    fn accept_socket(&self) -> Result<Self::Socket>;

    /// The visitor's address, if Cloudflare Access let this request in and knows one. The platform
    /// says so itself: no header is believed.
    fn visitor_email(&self) -> impl Future<Output = Result<Option<String>>>;

    /// Fetches a URL, by POST if there is a `body`, and gives the body of a 200 answer of at most
    /// `limit` bytes. A redirect is not followed.
    fn fetch(
        &self,
        url: &str,
        headers: &Headers,
        body: Option<&str>,
        limit: usize,
    ) -> impl Future<Output = Option<Vec<u8>>>;
}
