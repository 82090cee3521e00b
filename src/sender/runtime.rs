//! What a sender's object asks of the platform.

use super::call::{Answer, Call};
use crate::base::runtime::Runtime;

/// A sender's object.
pub trait SenderRuntime: Runtime {
    /// Follows no redirect. Dropping the future aborts the call.
    fn send(&self, call: Call) -> impl Future<Output = Answer>;
}
