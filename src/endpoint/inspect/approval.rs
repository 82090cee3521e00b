//! What an approval's page shows.

use crate::base::error::Result;
use crate::endpoint::store::Tx;
use crate::endpoint::store::config::Status;
use crate::endpoint::waiters::approval;
use crate::model::ids::RowRef;
use crate::model::messages::endpoint::{ApprovalView, Stage};
use crate::model::status::WaiterStatus;

/// Writes nothing, not even a timeout that is overdue, and does not hand the result over.
pub fn view(tx: &Tx, link: &RowRef) -> Result<ApprovalView> {
    let (waiter, approval) = approval::at_link(tx, link)?;
    let (until, at) = (waiter.expires_at, waiter.settled_at.unwrap_or(waiter.expires_at));
    let stage = match waiter.status {
        WaiterStatus::Waiting if until <= tx.now => Stage::TimedOut { at: until },
        WaiterStatus::Waiting if tx.config().status != Status::Active => Stage::Paused,
        WaiterStatus::Waiting => Stage::Open { until },
        WaiterStatus::TimedOut => Stage::TimedOut { at: until },
        WaiterStatus::Cancelled => Stage::Withdrawn { at },
        WaiterStatus::Resumed => {
            Stage::Decided { choice: approval::decision(tx, &waiter)?.map(|it| it.choice), at }
        }
    };
    Ok(ApprovalView { approval, stage })
}
