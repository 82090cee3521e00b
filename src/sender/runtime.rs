//! What a sender's object asks of the platform: to make a call, and say what came back.

use crate::base::runtime::Runtime;

/// A sender's object.
pub trait SenderRuntime: Runtime {
    /// Makes one attempt. It follows no redirect, and dropping the future aborts it.
    fn send(&self, call: Call) -> impl Future<Output = Answer>;
}

/// One attempt, ready to go.
pub enum Call {
    /// An HTTP POST.
    Post {
        /// The service binding to send it through, if not the internet.
        binding: Option<String>,
        /// Can be a credential, so it is never logged.
        url: String,
        /// Signed already.
        headers: Vec<(&'static str, String)>,
        /// JSON.
        body: Vec<u8>,
    },
    /// An event for an instance of a Cloudflare Workflow.
    SendEvent {
        /// The Workflow's binding.
        binding: String,
        /// The instance that is waiting.
        instance_id: String,
        /// The type that it waits for.
        event_type: String,
        /// The callback's body, as JSON.
        payload: Vec<u8>,
    },
}

/// What came back from a [`Call`].
pub enum Answer {
    /// The POST got a response.
    Status {
        /// Its HTTP status.
        status: u16,
        /// Its `Retry-After` header.
        retry_after: Option<String>,
    },
    /// The POST got none. Carries no detail, because a runtime's message can quote the URL.
    Unreachable,
    /// Nothing came in the time that an attempt has.
    TimedOut,
    /// The Workflows binding took the event.
    EventSent,
    /// What the Workflows binding threw.
    EventRefused(String),
}
