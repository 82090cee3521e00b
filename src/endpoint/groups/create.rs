//! Creating a group: idempotency, its rows, and the notices by which its members join it.

use super::{inbox, tell};
use crate::base::digest::sha256;
use crate::base::error::{Code, Error, Result};
use crate::base::limits::REPEATED_MESSAGE_MS;
use crate::base::sql::FAR;
use crate::endpoint::room::{limit, members};
use crate::endpoint::store::Tx;
use crate::endpoint::store::groups::{self, Group, Phase};
use crate::endpoint::store::waiters::{self, Details, Keys, Waiter};
use crate::endpoint::waiters::attach::attach;
use crate::endpoint::waiters::create::{check_not_dropped, with_automatic_tag};
use crate::endpoint::waiters::end;
use crate::endpoint::{ids, sealing};
use crate::model::ids::{RowRef, group_nonce};
use crate::model::messages::endpoint::{CreatedGroup, NewGroup, News, Seat};
use crate::model::status::WaiterStatus;

pub fn create(tx: &mut Tx, new: NewGroup) -> Result<CreatedGroup> {
    // Not scoped to the endpoint as a waiter's key is, since a group outlives its deletion.
    let key: Vec<u8> = sha256(&[b"group ", new.key.as_bytes()]).into_iter().take(16).collect();
    let cached = waiters::by_idempotency_key(tx.db, &key, tx.now)?;
    let is_cached = cached.is_some();
    let seq = match cached {
        Some(waiter) if !tx.view.sees(&waiter) => return Err(new.refusal.unwrap_or_else(reused)),
        Some(waiter) => repeat(tx, waiter, new)?,
        None => insert(tx, new, &key)?,
    };
    inbox::take_own(tx)?;
    as_created(tx, &waiters::get(tx.db, seq)?, is_cached)
}

/// How far a new group has come, for the create that is waiting to answer.
pub fn progress(tx: &mut Tx, id: &RowRef) -> Result<CreatedGroup> {
    let waiter = end::current(tx, id)?;
    as_created(tx, &waiter, true)
}

fn as_created(tx: &Tx, waiter: &Waiter, is_cached: bool) -> Result<CreatedGroup> {
    let Group { id, expires_at, unheard, .. } = groups::get(tx.db, waiter.seq)?;
    Ok(CreatedGroup { id, expires_at, is_cached, status: waiter.status, is_formed: unheard == 0 })
}

fn repeat(tx: &mut Tx, mut waiter: Waiter, new: NewGroup) -> Result<i64> {
    let group = groups::get(tx.db, waiter.seq)?;
    let members = groups::members(tx.db, waiter.seq)?.into_iter().map(|it| it.seat.1);
    if (group.wait_for, group.rest) != (new.wait_for, new.rest) || !members.eq(new.members) {
        return Err(reused());
    }
    if let Some(target) = new.resume {
        attach(tx, &mut waiter, target)?;
    }
    Ok(waiter.seq)
}

fn reused() -> Error {
    Code::IdempotencyKeyReused.error(
        "idempotencyKey: already names a group with other waiters, waitFor or rest. \
         Give each group a key of its own.",
    )
}

fn insert(tx: &mut Tx, new: NewGroup, key: &[u8]) -> Result<i64> {
    check_not_dropped(tx, key)?;
    if let Some(refusal) = new.refusal {
        return Err(refusal);
    }
    limit::check(tx)?;
    let first = new.members.first().ok_or_else(|| Error::invalid("waiters", "is empty"))?;
    let first = waiters::by_id(tx.db, &tx.settings.id_key.get()?.open_waiter(&first.0)?.1)?;
    let target = new.resume.map(|target| sealing::admit(tx, target)).transpose()?;
    let waiter = Waiter {
        seq: tx.state.counters.last_waiter + 1,
        nonce: group_nonce(tx.host),
        url_nonce: None,
        status: WaiterStatus::Waiting,
        created_at: tx.now,
        expires_at: FAR,
        settled_at: None,
        delivery: None,
        delivery_id: None,
        filter: None,
        targets: target.into_iter().map(|target| tx.view.attachment(target)).collect(),
        reads: 0,
        stream: None,
        details: Details {
            tags: with_automatic_tag(tx, new.tags),
            context: new.context,
            extent: new.extent,
            ..Details::bare(first.details.endpoint_id)
        },
    };
    let idempotent_until = if new.is_key_brief { tx.now + REPEATED_MESSAGE_MS } else { FAR };
    let keys = Keys { match_key: None, idempotency_key: Some(key), idempotent_until };
    waiters::insert(tx.db, &waiter, &keys)?;
    if new.is_key_brief {
        // Were it dropped, and its key shed, a repeated message would make a second group.
        members::keep_while_joining(tx, waiter.seq)?;
    }
    tx.state.counters.last_waiter = waiter.seq;
    tx.state.counters.groups.stored += 1;

    let id = ids::waiter(tx, &waiter)?;
    let seats = new.members.iter().enumerate().map(|(position, id)| Seat(position, id.clone()));
    let is_any_remote = tell::members(tx, &id, seats, News::Join)?;
    let group = Group {
        id,
        wait_for: new.wait_for,
        rest: new.rest,
        size: new.members.len(),
        expires_at: new.expires_at,
        unheard: new.members.len(),
        ended: 0,
        resumed: 0,
        timed_out: 0,
        joined_at: is_any_remote.then_some(tx.now),
        phase: Phase::Needed,
    };
    groups::insert(tx.db, waiter.seq, &group, &new.members).map(|()| waiter.seq)
}
