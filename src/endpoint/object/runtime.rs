//! What an endpoint's object asks of the platform.

use crate::base::error::Result;
use crate::base::runtime::Runtime;
use crate::model::ids::ObjectName;
use crate::model::place::LocationHint;

/// The platform, as an endpoint's object uses it. Dropping a call's future aborts its fetch.
pub trait EndpointRuntime: Runtime {
    /// How a sender's answer arrives.
    type Outcomes: Outcomes;

    /// Runs a task in the background, keeping the object alive until it ends.
    fn spawn(&self, task: impl Future<Output = ()> + 'static);
    /// When the object's one alarm is set to ring.
    fn alarm(&self) -> impl Future<Output = Result<Option<i64>>>;
    /// Moves the alarm to this time.
    fn set_alarm(&self, at: i64) -> Result<()>;

    /// Sends a message to another endpoint's object, and gives its reply. If the object is new, it is
    /// to be made `near` there.
    fn call(
        &self,
        to: ObjectName,
        near: Option<LocationHint>,
        message: Vec<u8>,
    ) -> impl Future<Output = Result<Vec<u8>>> + use<Self>;

    /// Sends a message to the registry, and gives its reply.
    fn call_registry(&self, message: Vec<u8>) -> impl Future<Output = Result<Vec<u8>>> + use<Self>;

    /// Hands a batch to the named sender, and gives all its lines once it has ended. A busy sender
    /// writes none. It is quicker than [`Self::dispatch`], but takes up a fetch until then, and
    /// cannot be aborted.
    fn call_sender(
        &self,
        sender: &str,
        message: Vec<u8>,
    ) -> impl Future<Output = Result<Vec<u8>>> + use<Self>;

    /// Hands a batch of callbacks to the named sender. `None`: it is busy, and has sent nothing.
    fn dispatch(
        &self,
        sender: &str,
        message: Vec<u8>,
    ) -> impl Future<Output = Result<Option<Self::Outcomes>>> + use<Self>;
}

/// A sender's streamed answer: JSON lines, cut anywhere.
pub trait Outcomes {
    /// The next piece. `None` once the stream has ended or broken.
    fn next_chunk(&mut self) -> impl Future<Output = Option<Vec<u8>>>;
}
