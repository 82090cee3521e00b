//! The two ways in: a message, and the alarm.

use std::rc::Rc;

use super::parts::Actor;
use super::polls::Known;
use super::shared::AnswerPart;
use crate::base::codec;
use crate::base::error::Result;
use crate::base::limits::{ANNOUNCEMENT_WAIT_MS, LARGE_MESSAGE_BYTES, SMALL_EVENT_BYTES};
use crate::base::runtime::{Bytes, within};
use crate::endpoint::deliveries::ingest::Intake;
use crate::endpoint::object::commands;
use crate::endpoint::object::runtime::EndpointRuntime;
use crate::model::messages::endpoint::{Command, Message};

impl<R: EndpointRuntime> Actor<R> {
    /// Answers one message from the edge.
    pub async fn handle(self: &Rc<Self>, request: impl Bytes) -> Vec<u8> {
        self.handle_in_turns(request, async |_, answer| answer()).await
    }

    /// The same, with each part of a shared call answered from inside `in_turn`, which is how a
    /// simulation sees what each one did.
    pub async fn handle_in_turns(
        self: &Rc<Self>,
        request: impl Bytes,
        in_turn: impl AsyncFnMut(&Vec<u8>, AnswerPart) -> Option<Vec<u8>>,
    ) -> Vec<u8> {
        let reply = codec::encode_reply(self.answer(request, in_turn).await);
        // A large reply is a read's, and must not stay in memory across an await.
        let announced = (reply.len() <= SMALL_EVENT_BYTES)
            .then(|| self.reporter.borrow_mut().until_announced(&mut self.store.borrow_mut()));
        if let Some(announced) = announced.flatten()
            && within(&self.runtime, ANNOUNCEMENT_WAIT_MS, announced).await.is_none()
        {
            self.reporter.borrow_mut().stop_waiting();
        }
        reply
    }

    /// Does a slice of the timed work. An error means that the alarm could not be armed again, and
    /// the platform must retry. A failure of the work is none: six would make it drop the alarm.
    pub fn on_alarm(self: &Rc<Self>) -> Result<()> {
        self.alarm.note_rung();
        self.batches_this_invocation.set(0);
        self.is_called_by_peer.set(false);
        self.background.borrow_mut().run(&mut self.store.borrow_mut(), &self.runtime);
        self.advance()
    }

    async fn answer(
        self: &Rc<Self>,
        request: impl Bytes,
        in_turn: impl AsyncFnMut(&Vec<u8>, AnswerPart) -> Option<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        self.alarm.learn(&self.runtime).await?;
        self.batches_this_invocation.set(0);
        let mut share = None;
        if request.size() > LARGE_MESSAGE_BYTES && self.turns.borrow().is_running {
            self.next_turn(&mut share, request.size()).await?;
        }
        let message = codec::header(&request).map(Message::unwrapped)?;
        self.is_called_by_peer.set(message.command.is_from_peer());
        if let Command::Ingest(ingest) = &message.command
            && let Some(intake) = Intake::of(ingest)
        {
            // Boxed, so that a held poll does not carry its state.
            return Box::pin(self.take_events(intake, &request, share)).await;
        }
        match &message.command {
            Command::Shared(parts) => {
                return Box::pin(self.answer_parts(&request, parts, in_turn)).await;
            }
            Command::Waiter { waiter, hold_ms, ended, .. } => {
                self.hold(&message, waiter, ended.map(Known::Endings), *hold_ms).await
            }
            Command::Events { waiter, after, hold_ms, .. } => {
                self.hold(&message, waiter, Some(Known::Events(*after)), *hold_ms).await;
            }
            _ => {}
        }
        let changes_config = message.command.changes_config();
        let answer = commands::handle(&mut self.store.borrow_mut(), &self.runtime, message);
        // No 200 goes out for work that no alarm would finish.
        let answer = self.advance().and(answer)?;
        if changes_config {
            Box::pin(self.until_spread()).await?;
        }
        Ok(answer)
    }
}
