//! Sealing the URLs that 0.1.0 stored plain.
//!
//! A target is copied from the config to waiters, and from both to callbacks. They are sealed in
//! that order, each backfill starting the next, so that no plain copy is made behind one.

use std::ops::Range;

use crate::base::error::Result;
use crate::endpoint::sealing;
use crate::endpoint::store::backfills::{self, Backfill};
use crate::endpoint::store::{Table, Tx, callbacks, unless_unreadable, waiters};

pub const CONFIG: &str = "urls_of_config";
pub const WAITERS: &str = "urls_of_waiters";
pub const CALLBACKS: &str = "urls_of_callbacks";

pub fn of_config(tx: &mut Tx, _: Range<i64>) -> Result<()> {
    let mut config = tx.config().clone();
    sealing::seal_definition(tx, &mut config)?;
    tx.save_config_keeping_version(config)?;
    start(tx, WAITERS, Table::Waiters, tx.state.counters.last_waiter)
}

pub fn of_waiters(tx: &mut Tx, rows: Range<i64>) -> Result<()> {
    for seq in rows.clone() {
        let waiter = unless_unreadable(waiters::find(tx.db, seq))?.flatten();
        let waiter = waiter.filter(|it| it.targets.iter().any(|it| sealing::is_plain(&it.target)));
        let Some(mut waiter) = waiter else { continue };
        for attachment in &mut waiter.targets {
            attachment.target = sealing::seal(tx, attachment.target.clone())?;
        }
        waiters::save_targets(tx.db, &waiter)?;
    }
    if tx.state.backfills.iter().any(|it| it.name == WAITERS && it.left.end > rows.end) {
        return Ok(());
    }
    start(tx, CALLBACKS, Table::Callbacks, tx.state.last_callback)
}

/// Each keeps its nonce, and so its id. The target is no part of its body.
pub fn of_callbacks(tx: &mut Tx, rows: Range<i64>) -> Result<()> {
    for seq in rows {
        let callback = unless_unreadable(callbacks::find(tx.db, seq))?.flatten();
        let callback = callback.filter(|it| sealing::is_plain(&it.spec.target));
        let Some(mut callback) = callback else { continue };
        callback.spec.target = sealing::seal(tx, callback.spec.target)?;
        callbacks::rewrite(tx.db, seq, &callback.spec, &callback.nonce)?;
    }
    Ok(())
}

/// It has one slice even if the table is empty, so that it starts the next.
fn start(tx: &mut Tx, name: &str, table: Table, last: i64) -> Result<()> {
    let first = tx.first_row(table)?.unwrap_or(last);
    let backfill = Backfill { name: name.into(), left: first..last + 1 };
    backfills::save(tx.db, &backfill)?;
    tx.state.backfills.push(backfill);
    Ok(())
}
