//! What an endpoint's object asks of the platform.

use crate::base::error::Result;
use crate::base::runtime::Runtime;

/// An endpoint's object.
pub trait EndpointRuntime: Runtime {
    type Outcomes: Outcomes;

    fn spawn(&self, task: impl Future<Output = ()> + 'static);
    fn alarm(&self) -> impl Future<Output = Result<Option<i64>>>;
    fn set_alarm(&self, at: i64) -> Result<()>;

    /// Hands a flight to the named sender. `None`: it is busy, and has sent nothing.
    fn dispatch(
        &self,
        sender: &str,
        frame: Vec<u8>,
    ) -> impl Future<Output = Result<Option<Self::Outcomes>>> + use<Self>;
}

/// A sender's streamed answer: JSON lines, cut anywhere.
pub trait Outcomes {
    /// `None` once the stream has ended or broken.
    fn next_chunk(&mut self) -> impl Future<Output = Option<Vec<u8>>>;
}
