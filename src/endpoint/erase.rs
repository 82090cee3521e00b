//! Removing a record for good, on request or because its time is up.

use serde_json::{Value, json};

use super::letter::Subject;
use super::outbox::Callback;
use super::waiters::Waiter;
use super::{CallbackStatus, Tx, WaiterStatus};
use crate::base::error::{Code, Result};
use crate::base::sql::params;
use crate::model::ids::{Kind, RowRef};

impl Tx<'_> {
    pub(super) fn erase_waiter(&mut self, id: &RowRef) -> Result<Value> {
        let waiter = self.current_waiter(id)?;
        if waiter.status == WaiterStatus::Waiting {
            return Err(Code::StillNeeded.error("This waiter is still waiting. Cancel it first."));
        }
        let callbacks = self.callbacks(&waiter.callbacks())?;
        if callbacks.iter().any(|callback| callback.status == CallbackStatus::Pending) {
            return Err(Code::StillNeeded.error("A callback for this waiter is still pending."));
        }
        if callbacks.iter().any(|callback| callback.status == CallbackStatus::Failed) {
            let remember = "UPDATE deliveries SET never_told = never_told + 1 WHERE seq = ?";
            self.db.write(remember, params![waiter.delivery])?;
        }
        self.remove_waiter(&waiter, callbacks)?;
        Ok(json!({ "id": self.waiter_id(&waiter)?, "erased": true }))
    }

    pub(super) fn remove_waiter(
        &mut self,
        waiter: &Waiter,
        callbacks: Vec<Callback>,
    ) -> Result<()> {
        for mut callback in callbacks {
            match &mut callback.letter.subject {
                // What is left of a batch has another body, so it gets another id.
                Subject::Waiters { waiters, .. } if waiters.len() > 1 => {
                    waiters.retain(|seq| *seq != waiter.seq);
                    self.db.write(
                        "UPDATE callbacks SET letter = ?, nonce = ? WHERE seq = ?",
                        params![
                            serde_json::to_string(&callback.letter)?,
                            Kind::Callback.nonce(self.host),
                            callback.seq
                        ],
                    )?;
                }
                _ => self.delete_callback(callback.seq)?,
            }
        }
        self.db.write("DELETE FROM waiters WHERE seq = ?", params![waiter.seq])
    }

    /// A replay is a copy of the content, so an original and its replays go together. A waiter's
    /// failed callback stays, with nothing left to send, to show that its run was never told.
    pub(super) fn erase_delivery(&mut self, id: &RowRef) -> Result<Value> {
        let named = self.delivery_by_id(id)?;
        let original = named.replay_of.unwrap_or(named.seq);
        let mut family: Vec<(i64,)> =
            self.db.all("SELECT seq FROM deliveries WHERE replay_of = ?", params![original])?;
        family.push((original,));
        for (seq,) in family {
            let Some(delivery) = self.delivery(seq)? else { continue };
            let pending = "SELECT 1 FROM callbacks INDEXED BY pending_callbacks
                           WHERE status = 'pending' AND delivery = ? LIMIT 1";
            if self.db.value::<bool>(pending, params![seq])?.is_some() {
                return Err(Code::StillNeeded
                    .error("A pending callback still carries this delivery, or a replay of it."));
            }
            self.drop_content(&delivery)?;
        }
        Ok(json!({ "id": self.delivery_id(&named)?, "erased": true }))
    }
}
