//! Keeping the other partitions up to date, from the first.
//!
//! Each is sent the config as it is now, until it has acknowledged that version. Storage holds only
//! the version that all of them have, so after a crash the alarm goes through them again. A change
//! is answered once that version has reached its own.
//!
//! The same message asks whether they have accepted anything, once requests are being refused. The
//! edge reports its refusals to the first partition, which sees only a share of the deliveries.

use futures_channel::oneshot;

use crate::base::codec::{self, MessageWriter};
use crate::base::error::{Error, Result};
use crate::base::limits::{CALLBACK_LEASE_MS, MINUTE_MS, PARTITIONS_IN_FLIGHT, REFUSING_MS};
use crate::base::runtime::Host;
use crate::endpoint::admin::follow;
use crate::endpoint::store::counters::Told;
use crate::endpoint::store::{Store, Tx};
use crate::endpoint::tally;
use crate::model::ids::{ObjectName, partition_name};
use crate::model::messages::endpoint::{Command, Followed, Message};
use crate::model::messages::registry;
use crate::model::place::LocationHint;

const FIRST_RETRY_MS: i64 = 100;
/// A busy endpoint's first partition accepts a delivery within this time, and so asks nobody.
const REFUSALS_PATIENCE_MS: i64 = REFUSING_MS / 3;

/// A message that is on its way, for one partition.
pub struct Sent {
    partition: u8,
    pub errand: Errand,
}

#[derive(Clone, Copy)]
pub enum Errand {
    /// To the registry, which must list the partition before that may hold anything.
    Register,
    Tell {
        to: ObjectName,
        near: Option<LocationHint>,
        news: Told,
    },
}

#[derive(Clone, Default)]
struct Peer {
    told: Told,
    is_unlisted: bool,
    /// Kept only until it has been used. An object that is emptied forgets which ones are void.
    ticket: i64,
    /// When to try again or, while a message is on its way, by when that will have ended.
    not_before: i64,
    pause_ms: i64,
    is_busy: bool,
}

/// It is only memory.
#[derive(Default)]
pub struct Spreader {
    /// From partition 1 on.
    peers: Vec<Peer>,
    in_flight: usize,
    /// Each change's version. Dropping a sender lets its request answer.
    waiting: Vec<(i64, oneshot::Sender<()>)>,
}

impl Spreader {
    /// How many of the endpoint's fetches it is using.
    pub fn in_flight(&self) -> usize {
        self.in_flight
    }

    /// Resolves once the present config has reached every partition. `None` if it has.
    pub fn until_spread(&mut self, store: &Store) -> Option<oneshot::Receiver<()>> {
        let version = store.cached_state().filter(|it| it.is_spreading())?.parsed.config.version;
        let (sender, receiver) = oneshot::channel();
        self.waiting.retain(|(_, sender)| !sender.is_canceled());
        self.waiting.push((version, sender));
        Some(receiver)
    }

    /// When there may next be something to send. Without `has_free_fetch`, only a death matters.
    pub fn next_wake(&self, store: &Store, has_free_fetch: bool, now: i64) -> Option<i64> {
        let has_room = has_free_fetch && self.in_flight < PARTITIONS_IN_FLIGHT;
        let (at, _) = self.next(store)?;
        Some(if has_room { at } else { at.max(now + CALLBACK_LEASE_MS) })
    }

    /// The partition that is due soonest, of those that have something to hear.
    fn next(&self, store: &Store) -> Option<(i64, u8)> {
        let state = store.cached_state().filter(|it| it.parsed.config.kin.last_ever > 0)?;
        let version = state.is_spreading().then_some(state.parsed.config.version);
        let since = tally::refusing(state, &store.volatile).map(|it| it.since);
        let due = |told: Told| match since {
            _ if Some(told.version) < version => Some(0),
            Some(since) if told.refusing_since < since => Some(since + REFUSALS_PATIENCE_MS),
            _ => None,
        };
        let of_all = due(state.counters.told)?;
        let of_partition = |partition: u8| match self.peers.get(usize::from(partition) - 1) {
            Some(peer) => Some((due(peer.told)?.max(peer.not_before), partition)),
            None => Some((of_all, partition)),
        };
        (1..=state.parsed.config.kin.last_ever).filter_map(of_partition).min()
    }

    /// The next message that is due, which must be answered with [`Spreader::finish`].
    pub fn next_message(&mut self, store: &mut Store, host: &dyn Host) -> Option<(Sent, Vec<u8>)> {
        let has_room = self.in_flight < PARTITIONS_IN_FLIGHT;
        let (_, partition) = self.next(store).filter(|(at, _)| has_room && *at <= host.now())?;
        let state = store.cached_state()?;
        let unasked = Peer { told: state.counters.told, ..Peer::default() };
        self.peers.resize(state.parsed.config.kin.last_ever.into(), unasked);
        let peer = self.peers.get_mut(usize::from(partition) - 1).filter(|it| !it.is_busy)?;
        match store.transact(host, |tx| message(tx, partition, peer)) {
            Ok((errand, message)) => {
                (peer.is_busy, peer.not_before) = (true, host.now() + CALLBACK_LEASE_MS);
                self.in_flight += 1;
                Some((Sent { partition, errand }, message))
            }
            Err(error) => {
                peer.back_off(store, host, &error);
                None
            }
        }
    }

    /// Takes in a partition's reply, or the registry's.
    pub fn finish(
        &mut self,
        store: &mut Store,
        host: &dyn Host,
        sent: Sent,
        reply: Result<Vec<u8>>,
    ) {
        self.in_flight -= 1;
        let place = usize::from(sent.partition) - 1;
        let answer = reply.and_then(codec::decode_reply);
        let outcome = match sent.errand {
            Errand::Register => answer.and_then(|it| codec::parse(&it)).map(|ticket| {
                if let Some(peer) = self.peers.get_mut(place) {
                    (peer.ticket, peer.is_unlisted) = (ticket, false);
                }
            }),
            Errand::Tell { news, .. } => answer
                .and_then(|it| codec::parse(&it))
                .and_then(|followed| self.note_followed(store, host, place, news, &followed)),
        };
        let Some(peer) = self.peers.get_mut(place) else { return };
        (peer.is_busy, peer.not_before) = (false, 0);
        match outcome {
            Ok(()) => peer.pause_ms = 0,
            Err(Error { unlisted: Some(_), .. }) => peer.is_unlisted = true,
            Err(error) => peer.back_off(store, host, &error),
        }
    }

    fn note_followed(
        &mut self,
        store: &mut Store,
        host: &dyn Host,
        place: usize,
        news: Told,
        followed: &Followed,
    ) -> Result<()> {
        if !followed.is_done {
            return Ok(());
        }
        let others = self.peers.iter().enumerate().filter(|(at, _)| *at != place);
        let of_all = others.fold(news, |all, (_, Peer { told, .. })| Told {
            version: all.version.min(told.version),
            refusing_since: all.refusing_since.min(told.refusing_since),
        });
        store.transact(host, |tx| {
            tx.state.counters.told = of_all;
            followed.accepted_at.map_or(Ok(()), |at| tally::note_accepted_elsewhere(tx, at))
        })?;
        self.peers.get_mut(place).into_iter().for_each(|peer| (peer.told, peer.ticket) = (news, 0));
        self.waiting.retain(|(version, _)| *version > of_all.version);
        Ok(())
    }
}

impl Peer {
    fn back_off(&mut self, store: &mut Store, host: &dyn Host, error: &Error) {
        self.pause_ms = (2 * self.pause_ms).clamp(FIRST_RETRY_MS, MINUTE_MS);
        self.not_before = host.now() + self.pause_ms;
        store.volatile.logs.error(host, "partition_error", error);
    }
}

fn message(tx: &Tx, partition: u8, peer: &Peer) -> Result<(Errand, Vec<u8>)> {
    let config = tx.config();
    let keys = tx.settings.master_key.get().ok().map(|key| key.fingerprints.clone());
    if peer.is_unlisted {
        let declared_id = partition_name(&config.declared_id, partition);
        let register = registry::Command::Register { declared_id, keys };
        return Ok((Errand::Register, MessageWriter::default().finish(&register)?));
    }
    let follow = follow::message(tx, partition);
    let refusing_since = follow.refusing_since.unwrap_or(0).max(peer.told.refusing_since);
    let errand = Errand::Tell {
        to: tx.state.parsed.object.partition(partition),
        near: config.definition.location_hint,
        news: Told { version: follow.version, refusing_since },
    };
    let master_key = keys.filter(|_| config.exists()).map(|it| it.current);
    let message = Message::between_objects(Command::Follow(Box::new(follow)));
    Ok((
        errand,
        MessageWriter::default().finish(&Message { ticket: peer.ticket, master_key, ..message })?,
    ))
}
