//! One request's body: read against a deadline, and counted until it is dropped.

use std::pin::pin;

use super::budget::{Budget, Claim, Stage};
use crate::base::limits::{BODY_PIECE_BYTES, KIB, SMALL_BODY_BYTES, UPLOAD_MS};
use crate::base::runtime::{Bytes, within};
use crate::edge::runtime::EdgeRuntime;
use crate::source::Refusal;

/// Counted for a request's own headers and state, so that empty bodies have a limit too.
const REQUEST_BYTES: usize = 8 * KIB;
/// Requests cannot wake each other, so one that waits for its sender looks up this often.
const SILENCE_MS: i64 = 250;
/// An upload's lag grows by this with each silence, and falls by one with each piece. So a trickle
/// adds up, while the odd silence of a busy isolate, which is not the sender's doing, does not.
const SILENCE_LAG: usize = 4;
/// The lag at which an upload counts as stalled: two seconds of nothing.
const STALLED_LAG: usize = 8 * SILENCE_LAG;
/// How often a request that waits for memory asks again.
const RETRY_MS: i64 = 25;

/// A body, and the memory that its request may hold.
pub struct Upload<'a, R> {
    budget: &'a Budget,
    runtime: &'a R,
    id: u64,
    declared_length: Option<usize>,
    deadline: i64,
    size: usize,
}

impl<'a, R: EdgeRuntime> Upload<'a, R> {
    /// Reads the whole body, if it has at most `limit` bytes, comes in time and can be held.
    pub async fn read(
        budget: &'a Budget,
        id: u64,
        runtime: &'a R,
        limit: usize,
    ) -> Result<Self, Refusal> {
        let declared_length = runtime.declared_length();
        if declared_length.is_some_and(|length| length > limit) {
            return Err(Refusal::TooLarge);
        }
        let deadline = runtime.now() + UPLOAD_MS;
        let mut upload = Self { budget, runtime, id, declared_length, deadline, size: 0 };
        let mut lag = 0;
        loop {
            // One byte past the limit is enough to refuse it by.
            let wanted = BODY_PIECE_BYTES.min(limit + 1 - upload.size);
            upload.reserve(declared_length.unwrap_or(wanted).min(wanted)).await?;
            let piece = upload.next_piece(wanted, &mut lag).await?;
            lag = lag.saturating_sub(1);
            let is_last = piece.size() < wanted;
            upload.size += piece.size();
            if upload.size > limit {
                return Err(Refusal::TooLarge);
            }
            budget.append(id, Box::new(piece));
            if is_last {
                return upload.keep().map(|()| upload);
            }
        }
    }

    async fn next_piece(&self, wanted: usize, lag: &mut usize) -> Result<R::Body, Refusal> {
        let mut reading = pin!(self.runtime.read_body_piece(wanted));
        loop {
            let piece = within(self.runtime, SILENCE_MS, reading.as_mut()).await;
            if !self.budget.holds(self.id) {
                return Err(Refusal::TooBusy);
            }
            match piece {
                _ if self.runtime.now() >= self.deadline => return Err(Refusal::UnfinishedBody),
                Some(piece) => return piece.ok_or(Refusal::UnfinishedBody),
                None => *lag += SILENCE_LAG,
            }
            if *lag >= STALLED_LAG {
                self.budget.set_stage(self.id, Stage::Stalled);
            }
        }
    }

    /// Whether the request may now hold `more` bytes besides its body.
    pub fn try_reserve(&self, more: usize) -> bool {
        let bytes = REQUEST_BYTES + self.size + more;
        let is_small = bytes.max(self.declared_length.unwrap_or(0)) <= SMALL_BODY_BYTES;
        self.budget.grant(Claim { id: self.id, bytes, is_small }, self.runtime.now())
    }

    /// Waits until it may.
    pub async fn reserve(&self, more: usize) -> Result<(), Refusal> {
        while !self.try_reserve(more) {
            self.runtime.sleep(RETRY_MS).await;
            let is_evicted = self.size > 0 && !self.budget.holds(self.id);
            if is_evicted || self.runtime.now() >= self.deadline {
                return Err(Refusal::TooBusy);
            }
        }
        Ok(())
    }

    /// Protects the body from eviction, unless it is too late.
    pub fn keep(&self) -> Result<(), Refusal> {
        self.budget.set_stage(self.id, Stage::InUse);
        self.budget.holds(self.id).then_some(()).ok_or(Refusal::TooBusy)
    }

    /// Copies in a body that is being kept.
    pub fn read_all(&self) -> Vec<u8> {
        self.budget.read_all(self.id)
    }
}

impl<R> Drop for Upload<'_, R> {
    fn drop(&mut self) {
        self.budget.release(self.id);
    }
}
