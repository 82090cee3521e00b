//! Taking in events a slice at a time, in turn with other requests that need many slices.

use std::rc::Rc;

use super::parts::Actor;
use crate::base::allowance::Share;
use crate::base::error::Result;
use crate::base::limits::BETWEEN_SLICES_MS;
use crate::base::runtime::Bytes;
use crate::endpoint::deliveries::budget::Budget;
use crate::endpoint::deliveries::ingest::Intake;
use crate::endpoint::deliveries::matching::Work;
use crate::endpoint::object::commands;
use crate::endpoint::object::runtime::EndpointRuntime;

impl<R: EndpointRuntime> Actor<R> {
    /// Runs slices until one gives the answer. The first waits for nothing.
    pub(super) async fn take_events(
        self: &Rc<Self>,
        mut intake: Intake<'_>,
        payloads: &impl Bytes,
        mut share: Option<Share>,
    ) -> Result<Vec<u8>> {
        let is_batch = intake.is_batch();
        loop {
            let is_out_of_turn = share.is_none() && self.turns.borrow().is_running;
            let budget = if is_out_of_turn { Budget::out_of_turn } else { Budget::slice };
            let answer = commands::take_events(
                &mut self.store.borrow_mut(),
                &self.runtime,
                &mut intake,
                payloads,
                &mut Work {
                    budget: budget(&self.runtime),
                    passed_over: &mut self.passed_over.borrow_mut(),
                    is_batch,
                },
            );
            if let Some(answer) = self.advance().and(answer).transpose() {
                // A request that came out of turn leaves the index to those that are taking turns.
                if !is_out_of_turn {
                    self.passed_over.take();
                }
                return answer;
            }
            self.next_turn(&mut share, payloads.size()).await?;
        }
    }

    /// Waits for the request's turn. `share` is its part of the memory that such requests may hold.
    pub(super) async fn next_turn(
        self: &Rc<Self>,
        share: &mut Option<Share>,
        bytes: usize,
    ) -> Result<()> {
        if share.is_none() {
            let joined = self.turns.borrow().join(bytes);
            *share = Some(commands::counted(&mut self.store.borrow_mut(), &self.runtime, joined)?);
        }
        let turn = self.turns.borrow_mut().wait();
        if !std::mem::replace(&mut self.turns.borrow_mut().is_running, true) {
            let actor = Rc::clone(self);
            self.runtime.spawn(async move {
                actor.runtime.sleep(BETWEEN_SLICES_MS).await;
                while actor.turns.borrow_mut().give_next() {
                    actor.runtime.sleep(BETWEEN_SLICES_MS).await;
                }
                actor.passed_over.take();
            });
        }
        let _given = turn.await;
        Ok(())
    }
}
