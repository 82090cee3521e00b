//! The outbox's other queue: notices about groups, for other endpoints and for this one.
//!
//! Like a callback, a notice is queued in the transaction that causes it, and sent afterwards.
//! Unlike one, it is no business of the user's, keeps its order, and is never given up. It needs no
//! lease: it stays first in its queue until it is acknowledged, and a repeat is harmless.

use std::collections::BTreeMap;

use serde_json::json;

use crate::base::codec::{self, MessageWriter};
use crate::base::error::{Error, Result};
use crate::base::limits::{CALLBACK_LEASE_MS, MINUTE_MS, NOTICES_IN_FLIGHT, SECOND_MS, SLICE_ROWS};
use crate::base::runtime::Host;
use crate::endpoint::store::{State, Store, Tx, notices};
use crate::model::api::WaiterId;
use crate::model::ids::ObjectName;
use crate::model::messages::endpoint::{Command, Message, News, Notice, Receipt};

const FIRST_RETRY_MS: i64 = SECOND_MS / 4;
/// Failures are logged once the pause has grown to this, by when they have lasted about as long.
const WORRYING_RETRY_MS: i64 = 16 * SECOND_MS;

pub fn queue(tx: &mut Tx, to: ObjectName, group: &WaiterId, news: News) -> Result<()> {
    tx.state.counters.groups.last_notice += 1;
    let notice = Notice { group: group.clone(), news };
    notices::insert(tx.db, to, tx.state.counters.groups.last_notice, &notice)?;
    tx.state.owed_notices.insert(to);
    Ok(())
}

/// Drops the notices for `to`, up to and including this one.
pub fn acknowledge(tx: &mut Tx, to: ObjectName, seq: i64) -> Result<()> {
    if !notices::delete_through(tx.db, to, seq)? {
        tx.state.owed_notices.remove(&to);
    }
    Ok(())
}

/// Notices on their way to one endpoint.
pub struct Sent {
    pub to: ObjectName,
    seqs: Vec<i64>,
}

/// Sends notices to other endpoints, one message at a time to each. It is only memory.
#[derive(Default)]
pub struct Courier {
    /// By endpoint: when its message will surely have ended.
    in_flight: BTreeMap<ObjectName, i64>,
    /// By endpoint: when to try again, and how long that pause is.
    failing: BTreeMap<ObjectName, (i64, i64)>,
    /// Endpoints take turns, from after this one.
    last: Option<ObjectName>,
}

impl Courier {
    /// Each endpoint that is owed notices and has none on the way, with when they may go.
    fn upcoming<'a>(&'a self, state: &'a State) -> impl Iterator<Item = (i64, ObjectName)> + 'a {
        let has_room = self.in_flight.len() < NOTICES_IN_FLIGHT;
        let others = state.owed_notices.iter().filter(|to| **to != state.parsed.object);
        let idle =
            others.take_while(move |_| has_room).filter(|to| !self.in_flight.contains_key(to));
        idle.map(|to| (self.failing.get(to).map_or(0, |(at, _)| *at), *to))
    }

    /// How many messages are on their way.
    pub fn in_flight(&self) -> usize {
        self.in_flight.len()
    }

    /// When there may next be something to send. Without `has_free_fetch`, only a death matters.
    pub fn next_wake(&self, state: &State, has_free_fetch: bool) -> Option<i64> {
        let due = self.upcoming(state).filter(|_| has_free_fetch).map(|(at, _)| at);
        due.chain(self.in_flight.values().copied()).min()
    }

    /// The next message that is due, which must be answered with [`Courier::finish`].
    pub fn next_message(&mut self, store: &mut Store, host: &dyn Host) -> Option<(Sent, Vec<u8>)> {
        let now = host.now();
        let due = self.upcoming(store.cached_state()?).filter(|(at, _)| *at <= now);
        let to = due.map(|(_, to)| to).min_by_key(|to| (Some(*to) <= self.last, *to))?;
        self.last = Some(to);
        let read = store.transact(host, |tx| {
            let oldest = notices::oldest(tx.db, to, SLICE_ROWS)?.into_iter();
            let (seqs, notices) = oldest.map(|it| (it.seq, it.notice)).unzip();
            let message = MessageWriter::default()
                .finish(&Message::between_objects(Command::Notices(notices)))?;
            Ok((Sent { to, seqs }, message))
        });
        match &read {
            Ok(_) => drop(self.in_flight.insert(to, now + CALLBACK_LEASE_MS)),
            Err(error) => self.back_off(store, host, to, error),
        }
        read.ok()
    }

    /// Drops the notices that were taken, and queues the replies for this endpoint.
    pub fn finish(
        &mut self,
        store: &mut Store,
        host: &dyn Host,
        sent: Sent,
        reply: Result<Vec<u8>>,
    ) {
        self.in_flight.remove(&sent.to);
        let receipt = reply.and_then(codec::decode_reply).and_then(|it| codec::parse(&it));
        let recorded = receipt.and_then(|Receipt { taken, replies }| {
            store.transact(host, |tx| {
                for Notice { group, news } in replies {
                    queue(tx, tx.state.parsed.object, &group, news)?;
                }
                let last = sent.seqs.iter().take(taken).next_back();
                acknowledge(tx, sent.to, last.copied().unwrap_or(0))
            })
        });
        match recorded {
            Ok(()) => drop(self.failing.remove(&sent.to)),
            Err(error) => self.back_off(store, host, sent.to, &error),
        }
    }

    fn back_off(&mut self, store: &mut Store, host: &dyn Host, to: ObjectName, error: &Error) {
        let ms = self.failing.get(&to).map_or(FIRST_RETRY_MS, |(_, ms)| (2 * ms).min(MINUTE_MS));
        self.failing.insert(to, (host.now() + ms, ms));
        if ms >= WORRYING_RETRY_MS {
            let fields = json!({ "object": to.to_string(), "error": error.message });
            let _logged = store.transact(host, |tx| {
                tx.warn("group_notices_retrying", 1, fields);
                Ok(())
            });
        }
    }
}
