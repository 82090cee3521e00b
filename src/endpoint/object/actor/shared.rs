//! A call that several requests share. Each part is a transaction of its own, so one that fails
//! fails alone, and all become durable in one commit.
//!
//! The parts together get one slice of work, and none may wait. Whatever needs more is left undone,
//! and its request sends it again alone, so that it holds up no other's answer.

use std::ops::Range;
use std::rc::Rc;

use super::parts::Actor;
use crate::base::codec;
use crate::base::error::Result;
use crate::base::runtime::Bytes;
use crate::endpoint::deliveries::budget::{Budget, Cost};
use crate::endpoint::deliveries::ingest::Intake;
use crate::endpoint::deliveries::matching::Work;
use crate::endpoint::deliveries::passed_over::PassedOver;
use crate::endpoint::object::commands;
use crate::endpoint::object::runtime::EndpointRuntime;
use crate::model::messages::endpoint::{Command, Message, shared};

/// Answers one part of a shared call, or leaves it undone.
pub type AnswerPart<'a> = &'a mut dyn FnMut() -> Option<Vec<u8>>;

impl<R: EndpointRuntime> Actor<R> {
    pub(super) async fn answer_parts(
        self: &Rc<Self>,
        request: &impl Bytes,
        parts: &[Range<usize>],
        mut in_turn: impl AsyncFnMut(&Vec<u8>, AnswerPart) -> Option<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let is_out_of_turn = self.turns.borrow().is_running;
        let budget = if is_out_of_turn { Budget::out_of_turn } else { Budget::slice };
        let passed_over = &mut PassedOver::default();
        let mut work = Work { budget: budget(&self.runtime), passed_over, is_batch: false };
        let mut replies = Vec::new();
        for part in parts {
            let part = request.read(part.clone());
            let answer = &mut || self.answer_part(&part, &mut work).transpose();
            replies.push(in_turn(&part, &mut || answer().map(codec::encode_reply)).await);
        }
        shared::answer(replies)
    }

    fn answer_part(self: &Rc<Self>, part: &Vec<u8>, work: &mut Work) -> Result<Option<Vec<u8>>> {
        let message = codec::header(part).map(Message::unwrapped)?;
        if work.budget.is_spent() || !message.command.can_share_a_call() {
            return Ok(None);
        }
        self.gather();
        let answer = {
            let store = &mut self.store.borrow_mut();
            if let Command::Ingest(ingest) = &message.command
                && let Some(mut intake) = Intake::of(ingest)
            {
                commands::take_event_or_nothing(store, &self.runtime, &mut intake, part, work)
            } else {
                work.budget.spend(Cost::Rows(2));
                commands::handle(store, &self.runtime, message).map(Some)
            }
        };
        self.advance().and(answer)
    }
}
