//! A delivery that takes several turns. It resumes all of its waiters in the turn that stores it,
//! as far as anyone can tell, but they give up their slots only as its slices reach them.

use serde_json::json;

use super::waiters::Waiter;
use super::{Model, Name, Outcome};
use crate::simulator::op::Op;

impl Model {
    /// Sees which waiters this turn has reached.
    pub(super) fn follow_slices(&mut self, name: Name) {
        let mut unreached = std::mem::take(&mut self.unreached);
        let site = self.site(name);
        unreached.retain(|index| {
            let waiter = &self.waiters[*index];
            waiter.name != name || site.is_stored_as("waiting", waiter.row)
        });
        self.note_if(!unreached.is_empty(), "fan-out takes several turns");
        if site.is_being_deleted {
            let is_cancelled =
                |it: &Waiter| it.name == name && site.is_stored_as("cancelled", it.row);
            self.cancel_for_deletion(self.live_where(is_cancelled));
        }
        self.unreached = unreached;
    }

    /// The waiters that count against the endpoint's limits.
    pub(super) fn slot_holders(&self, name: &str) -> impl Iterator<Item = &Waiter> {
        let unreached = self.unreached.iter().map(|index| &self.waiters[*index]);
        let unreached = unreached.filter(|it| it.expires_at > self.now(it.name));
        self.live().chain(unreached).filter(move |it| it.name == name)
    }

    /// A request is answered once its delivery, or the first copy of its event, has reached every
    /// waiter. What has changed since the turn that took it does not matter.
    pub(super) fn belated_answer(&self, op: &Op, actual: &Outcome) -> Option<Outcome> {
        let (Op::Deliver { event, .. }, Ok(answer)) = (op, actual) else { return None };
        let taken = self.deliveries.iter().rfind(|it| answer["deliveryId"] == it.id.as_str())?;
        assert_eq!(taken.event.id, event.id, "{op:?} was answered with another's delivery");
        Some(Ok(json!({ "deliveryId": taken.id.as_str() })))
    }
}
