//! Recording what came of an attempt.

use serde_json::json;

use super::retry;
use crate::base::error::Result;
use crate::base::runtime::random;
use crate::endpoint::store::{Tx, callbacks, unless_unreadable};
use crate::model::messages::sender::Verdict;

/// An attempt that has ended.
pub struct Attempt {
    pub callback: i64,
    /// The lease that it was made under.
    pub leased_until: i64,
    pub verdict: Verdict,
}

pub fn record(tx: &mut Tx, attempt: &Attempt) -> Result<()> {
    let Attempt { callback: seq, leased_until, ref verdict } = *attempt;
    let error = match verdict {
        Verdict::Accepted => return callbacks::accept(tx.db, seq, leased_until, tx.now),
        Verdict::Skipped => None,
        Verdict::Retry { error, .. } | Verdict::NoSuchRun { error } | Verdict::Final { error } => {
            Some(error)
        }
    };
    let callback = unless_unreadable(callbacks::find(tx.db, seq))?.flatten();
    let Some(callback) = callback.filter(|it| it.leased_until == leased_until) else {
        return Ok(());
    };
    let Some(error) = error else {
        tx.state.note_due(&callback.destination, callback.due_at);
        return callbacks::unlease(tx.db, seq);
    };
    let [jitter] = random(tx.host);
    let next_attempt = retry::next_attempt(&callback.round, verdict, tx.now, jitter);
    callbacks::fail(tx.db, seq, error, next_attempt, tx.now)?;
    if let Some(at) = next_attempt {
        tx.state.note_due(&callback.destination, at);
    }
    let event = if next_attempt.is_some() { "callbacks_retrying" } else { "callbacks_failed" };
    tx.warn(event, 1, json!({ "destination": callback.destination, "error": error }));
    Ok(())
}
