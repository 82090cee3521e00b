//! Whether a new delivery is let in. One that resumes a waiter is let in past the storage limit's
//! full share and, within a bound, past the rate limit: other traffic must not cost a run its event.

use crate::base::error::{Code, Error, Result};
use crate::base::limits::{HANDSHAKES_PER_SECOND, RESUMES_PAST_RATE_PER_SECOND};
use crate::endpoint::room::limit;
use crate::endpoint::store::Tx;

/// What one request has taken of the endpoint's rates. A batch counts once, however long it is.
#[derive(Default)]
pub struct Admission {
    is_within_rate: bool,
    has_resumed_past_rate: bool,
}

/// On what terms a new delivery is stored. Each error is the answer if it is not.
pub enum Terms {
    Always,
    IfItResumes(Error),
    Never(Error),
}

impl Admission {
    /// The terms for the request's next new delivery.
    pub fn terms(&mut self, tx: &mut Tx) -> Result<Terms> {
        let limit = *tx.settings.ingest_per_second.get()?;
        self.is_within_rate = self.is_within_rate || tx.volatile.ingest_rate.admit(limit, tx.now);
        if self.is_within_rate {
            return terms_of_room(tx);
        }
        let refusal = over("WEBHOOK_INGEST_MAX_PER_SECOND");
        let may_resume = self.has_resumed_past_rate
            || tx.volatile.resume_rate.would_admit(resumes_per_second(tx)?, tx.now);
        Ok(if may_resume { Terms::IfItResumes(refusal) } else { Terms::Never(refusal) })
    }

    /// Notes that one of the request's deliveries has resumed a waiter.
    pub fn resumed(&mut self, tx: &mut Tx) -> Result<()> {
        if !self.is_within_rate && !self.has_resumed_past_rate {
            let per_second = resumes_per_second(tx)?;
            self.has_resumed_past_rate = tx.volatile.resume_rate.admit(per_second, tx.now);
        }
        Ok(())
    }
}

/// The terms for a delivery that uses no rate.
pub fn terms_of_room(tx: &Tx) -> Result<Terms> {
    match limit::check(tx) {
        Err(full) if full.code == Code::StorageFull => Ok(Terms::IfItResumes(full)),
        checked => checked.map(|()| Terms::Always),
    }
}

/// Anyone who knows the URL can send a ping or an offer, so those have a rate of their own.
pub fn admit_handshake(tx: &mut Tx) -> Result<()> {
    let is_admitted = tx.volatile.handshake_rate.admit(HANDSHAKES_PER_SECOND, tx.now);
    if is_admitted { Ok(()) } else { Err(over("its rate of handshakes")) }
}

fn resumes_per_second(tx: &Tx) -> Result<i64> {
    Ok(RESUMES_PAST_RATE_PER_SECOND.max(*tx.settings.ingest_per_second.get()?))
}

fn over(limit: &str) -> Error {
    Code::RateLimited.error(format!("This endpoint is over {limit}. Try again in a second."))
}
