//! Acting on notices, in order and a bounded share at a time: those from other endpoints, and those
//! that this one has queued for itself.

use super::{member, outcome};
use crate::base::error::Result;
use crate::base::limits::SLICE_ROWS;
use crate::endpoint::outbox::notices::{acknowledge, queue};
use crate::endpoint::store::{State, Tx, notices};
use crate::model::messages::endpoint::{News, Notice, Receipt};

/// Takes notices from another endpoint.
pub fn take(tx: &mut Tx, notices: Vec<Notice>) -> Result<Receipt> {
    let (mut receipt, mut work) = (Receipt::default(), 0);
    for notice in notices {
        if work >= SLICE_ROWS {
            break;
        }
        work += act(tx, notice, &mut receipt.replies)?;
        receipt.taken += 1;
    }
    Ok(receipt)
}

pub fn has_own(state: &State) -> bool {
    state.owed_notices.contains(&state.parsed.object)
}

/// Takes this endpoint's own, and those that they give rise to.
pub fn take_own(tx: &mut Tx) -> Result<()> {
    let (own, mut work) = (tx.state.parsed.object, 0);
    while work < SLICE_ROWS && has_own(tx.state) {
        let mut last = 0;
        for queued in notices::oldest(tx.db, own, SLICE_ROWS - work)? {
            if work >= SLICE_ROWS {
                break;
            }
            // A reply to this endpoint is always queued, behind the notice that it answers.
            work += act(tx, queued.notice, &mut Vec::new())?;
            last = queued.seq;
        }
        acknowledge(tx, own, last)?;
    }
    Ok(())
}

/// Says how many members' worth of work it was.
fn act(tx: &mut Tx, notice: Notice, replies: &mut Vec<Notice>) -> Result<usize> {
    let (size, Notice { group, news }) = (notice.size().max(1), notice);
    let further_work = match news {
        News::Join(seats) => {
            let news = News::Report(member::join(tx, &group, &seats)?);
            let (home, _) = tx.settings.id_key.get()?.open_waiter(&group.0)?;
            // It must not overtake an earlier report, of a member that has since been erased.
            if tx.state.owed_notices.contains(&home) {
                queue(tx, home, &group, news)?;
            } else {
                replies.push(Notice { group, news });
            }
            0
        }
        News::Report(states) => outcome::record(tx, &group, &states)?,
        News::End(seats, rest) => member::leave(tx, &group, &seats, rest)?,
        News::Release(seats) => member::release(tx, &group, &seats).map(|()| 0)?,
    };
    Ok(size + further_work)
}
