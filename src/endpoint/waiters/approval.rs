//! Approvals: waiters whose own URL is a page, and that only a person's answer resumes.

use crate::base::error::{Error, Result};
use crate::endpoint::store::Tx;
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::model::api::{Approval, Decision};
use crate::model::ids::RowRef;
use crate::model::messages::endpoint::NewWaiter;
use crate::source::Source;

/// An approval endpoint has only approvals, and no other endpoint has any.
pub fn check_source(source: &Source, new: &NewWaiter) -> Result<()> {
    let problem = match (source.is_approval(), new.approval.is_some()) {
        (true, false) => "is required on this endpoint: give a title and choices",
        (false, true) => "needs an endpoint whose source is \"approval\"",
        _ => return Ok(()),
    };
    Err(Error::invalid("approval", problem))
}

/// The waiter that a link leads to, as it is stored, and what it asks. A deleted endpoint's links
/// lead nowhere.
pub fn at_link(tx: &Tx, link: &RowRef) -> Result<(Waiter, Approval)> {
    let waiter = waiters::find(tx.db, link.seq)?.filter(|it| {
        tx.config().exists() && it.seq >= tx.config().first_waiter && it.has_url(link)
    });
    let found = waiter.and_then(|it| it.details.approval.clone().map(|asked| (it, asked)));
    found.ok_or_else(Error::unknown_url)
}

/// The decision that resumed the waiter, if one did and it is still stored.
pub fn decision(tx: &Tx, waiter: &Waiter) -> Result<Option<Decision>> {
    let delivery = waiter.delivery.map(|seq| WholeDelivery::find(tx, seq)).transpose()?.flatten();
    Ok(delivery.and_then(|it| serde_json::from_str(&it.event).ok()))
}
