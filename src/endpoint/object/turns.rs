//! Requests that need many slices take turns: one slice runs, then whatever else has come, then the
//! next request's slice. However many there are, a bystander meets one slice at a time.

use std::collections::VecDeque;

use futures_channel::oneshot;

use crate::base::allowance::{Allowance, Share};
use crate::base::error::{Code, Result};
use crate::base::limits::{KIB, SLICED_REQUESTS_BYTES};

/// The least that a request counts for, which also bounds how long a round takes.
const LEAST_BYTES: usize = 64 * KIB;

#[derive(Default)]
pub struct Turns {
    /// Dropping a sender gives its request the turn.
    waiting: VecDeque<oneshot::Sender<()>>,
    bytes: Allowance,
    /// A task is handing out turns, as it does for as long as any request takes them.
    pub is_running: bool,
}

impl Turns {
    /// Lets a request of this size take turns, for as long as it holds the share.
    pub fn join(&self, bytes: usize) -> Result<Share> {
        self.bytes.clone().take(bytes.max(LEAST_BYTES), SLICED_REQUESTS_BYTES).ok_or_else(|| {
            Code::RateLimited
                .error("This endpoint is busy with other large requests. Try again in a second.")
        })
    }

    /// Resolves at the request's next turn.
    pub fn wait(&mut self) -> oneshot::Receiver<()> {
        let (sender, receiver) = oneshot::channel();
        self.waiting.push_back(sender);
        receiver
    }

    /// Gives the next turn, and says whether anyone was waiting for it.
    pub fn give_next(&mut self) -> bool {
        self.is_running = self.waiting.pop_front().is_some();
        self.is_running
    }
}
