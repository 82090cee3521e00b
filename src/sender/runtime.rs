//! What a sender's object asks of the platform: to make a call, or to hold a relay's sockets.

use crate::base::error::Result;
use crate::base::http::Headers;
use crate::base::runtime::Runtime;
use crate::base::socket::Socket;
use crate::base::sql::Sql;
use crate::model::ids::ObjectName;

/// A sender's object. Dropping a call's future aborts its fetch.
pub trait SenderRuntime: Runtime {
    /// A WebSocket that the object has taken.
    type Socket: HeldSocket;

    /// Makes one attempt. It follows no redirect.
    fn send(&self, call: Call) -> impl Future<Output = Answer>;
    /// The time as receivers have it, which calls are dated by. It differs from `now` only under
    /// `hookwait/testing`, once a test has moved the clock.
    fn receivers_now(&self) -> i64 {
        self.now()
    }

    /// The sockets that are open, with those that it took before it last lost its memory.
    fn sockets(&self) -> Vec<Self::Socket>;
    /// The object's database. One that is never written to costs nothing.
    fn storage(&self) -> Box<dyn Sql>;
    /// Moves the object's one alarm to this time.
    fn set_alarm(&self, at: i64) -> Result<()>;
    /// Sends a message to an endpoint's object, and gives its reply.
    fn call(&self, to: ObjectName, message: Vec<u8>) -> impl Future<Output = Result<Vec<u8>>>;
    /// Sends a message to the registry, and gives its reply.
    fn call_registry(&self, message: Vec<u8>) -> impl Future<Output = Result<Vec<u8>>>;
}

/// A socket that the platform keeps open, at no cost, while its object is out of memory.
pub trait HeldSocket: Socket {
    /// Keeps a short text with it.
    fn set_note(&self, note: &str);
    /// That text.
    fn note(&self) -> Option<String>;
    /// When the platform last answered its ping.
    fn pinged_at(&self) -> Option<i64>;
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
        headers: Headers,
        /// JSON.
        body: Vec<u8>,
    },
    /// A POST to one of AWS's JSON APIs, whose errors are told apart by name.
    Aws {
        /// The service's endpoint.
        url: String,
        /// Signed already.
        headers: Headers,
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
    /// AWS answered, but not with a 2xx.
    AwsRefused {
        /// The HTTP status.
        status: u16,
        /// The header `X-Amzn-ErrorType`, or else the body's `__type`. Empty if there is neither.
        error_type: String,
    },
    /// The POST got a 307 or a 308, which ask for the same request at another URL.
    Moved {
        /// Which of the two.
        status: u16,
        /// Its `Location` header.
        location: String,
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
