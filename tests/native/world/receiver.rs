//! Every destination that a callback can have. It keeps what it gets and answers as it is told to.

use std::cell::RefCell;

use hookwait::base::http::Headers;
use hookwait::sender::{Answer, Call};
use serde_json::Value;

use super::platform::Platform;

/// One attempt, as it arrived.
#[derive(Debug, Clone)]
pub struct Received {
    pub at: i64,
    /// When its batch left the endpoint, among the executor's ids.
    pub handed_over: u64,
    /// For a Workflows event: `workflow:{instance id}/{event type}`.
    pub url: String,
    pub headers: Headers,
    pub text: String,
}

impl Received {
    /// The `webhook-id`.
    pub fn id(&self) -> &str {
        &self.headers["webhook-id"]
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reaction {
    /// A Workflows binding takes any status as success.
    Status(u16),
    RetryAfter(u16, String),
    /// A 307 or a 308, with its `Location`.
    Moved(u16, String),
    Slow {
        ms: i64,
        status: u16,
    },
    Hang,
    Unreachable,
    /// What a Workflows binding throws, or the type of the error that AWS gives with a 400.
    Throw(String),
}

type Script = Box<dyn FnMut(&Received) -> Reaction>;

#[derive(Default)]
pub struct Receiver {
    pub received: RefCell<Vec<Received>>,
    /// The service binding of each POST that went through one.
    pub bindings_used: RefCell<Vec<String>>,
    pub script: RefCell<Option<Script>>,
}

impl Receiver {
    pub async fn answer(&self, platform: &Platform, call: Call) -> Answer {
        match call {
            Call::Post { binding, url, headers, body } => {
                self.bindings_used.borrow_mut().extend(binding);
                self.post(platform, url, headers, body).await
            }
            Call::Aws { url, headers, body } => match self.post(platform, url, headers, body).await
            {
                Answer::EventRefused(error_type) => Answer::AwsRefused { status: 400, error_type },
                Answer::Status { status: status @ 300.., .. } => {
                    Answer::AwsRefused { status, error_type: String::new() }
                }
                answer => answer,
            },
            Call::SendEvent { instance_id, event_type, payload, .. } => {
                let url = format!("workflow:{instance_id}/{event_type}");
                match self.post(platform, url, Headers::new(), payload).await {
                    Answer::Status { .. } => Answer::EventSent,
                    failure => failure,
                }
            }
        }
    }

    pub async fn post(
        &self,
        platform: &Platform,
        url: String,
        headers: Headers,
        body: Vec<u8>,
    ) -> Answer {
        let (at, handed_over) = (platform.now(), platform.batch_in_hand.get());
        let received =
            Received { at, handed_over, url, headers, text: String::from_utf8(body).unwrap() };
        let scripted = self.script.borrow_mut().as_mut().map(|script| script(&received));
        let reaction = scripted.unwrap_or(Reaction::Status(200));
        platform.trace(format_args!("callback {} {} -> {reaction:?}", received.url, received.text));
        self.received.borrow_mut().push(received);
        let (status, retry_after) = match reaction {
            Reaction::Status(status) => (status, None),
            Reaction::RetryAfter(status, header) => (status, Some(header)),
            Reaction::Slow { ms, status } => {
                platform.executor.sleep(ms).await;
                (status, None)
            }
            Reaction::Moved(status, location) => return Answer::Moved { status, location },
            Reaction::Hang => std::future::pending().await,
            Reaction::Unreachable => return Answer::Unreachable,
            Reaction::Throw(message) => return Answer::EventRefused(message),
        };
        Answer::Status { status, retry_after }
    }
}
