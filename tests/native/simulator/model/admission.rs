//! When a new request may be refused for room or for rate. One that resumes a waiter never may.

use super::{Model, Name, Outcome, is_refused, refuse};
use crate::simulator::plan::SECOND;

const NEARLY_FULL_PERCENT: i64 = 85;

impl Model {
    pub(super) fn check_room(
        &self,
        name: Name,
        resumes: bool,
        actual: &Outcome,
    ) -> Result<(), String> {
        let is_nearly_full = self.is_fuller_than(name, NEARLY_FULL_PERCENT);
        self.note_if(is_nearly_full && resumes, "resumed although full");
        if !is_refused(actual, "storage_full") {
            return Ok(());
        }
        assert!(!resumes, "{name} refused for room an event that a waiter wanted");
        assert!(is_nearly_full, "{name} refused for room, and has plenty");
        assert!(!self.has_room, "{name} refused for room, although nothing must be kept");
        // A turn that went wrong may have failed to make room.
        let unwanted = self.oldest_unwanted(name).filter(|_| self.site(name).is_turn_sound());
        assert!(unwanted.is_none(), "{name} refused for room, yet keeps {unwanted:?}");
        self.platform.note("refused for room");
        refuse("storage_full")
    }

    /// Only new events use the rate, so a refusal needs a second's worth of those before it.
    pub(super) fn check_rate(
        &mut self,
        name: Name,
        resumes: bool,
        actual: &Outcome,
    ) -> Result<(), String> {
        let Some(rate) = self.plan.rate else { return Ok(()) };
        let site = self.site(name);
        let used = site.rate_uses.iter().rev().take_while(|at| **at >= site.now() - SECOND).count();
        self.note_if(used >= rate && resumes, "resumed past the rate");
        if !is_refused(actual, "rate_limited") {
            self.use_rate(name);
            return Ok(());
        }
        assert!(!resumes, "{name} refused for rate an event that a waiter wanted");
        assert!(used >= rate, "{name} refused for rate after {used} new events in a second");
        self.platform.note("refused for rate");
        refuse("rate_limited")
    }

    pub(super) fn use_rate(&mut self, name: Name) {
        let site = self.site_mut(name);
        site.rate_uses.push(site.now());
    }

    /// For when every waiter has ended and every result has been read.
    pub fn expect_room(&mut self) {
        self.has_room = true;
    }
}
