//! The bodies that an isolate holds, and which one gives way when they would not all fit.
//!
//! A burst of genuine deliveries waits its turn and loses nothing. One request at a time is exempt
//! from the limit, so half-read bodies cannot all wait for each other. Only senders that hold
//! memory to no purpose lead to an eviction.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use crate::base::limits::{HELD_BODY_BYTES, SECOND_MS, SMALL_BODIES_BYTES};
use crate::base::runtime::Bytes;

/// A stalled upload seldom comes alone, and waiting for each of a crowd to show itself would starve
/// the rest. So for this long after one is evicted, a later upload may evict any earlier one.
const SUSPICION_MS: i64 = 5 * SECOND_MS;
/// A body that has not grown for this long, and has not noticed, is that of a request which has died.
const ABANDONED_MS: i64 = 5 * SECOND_MS;

/// How far a body has come, which decides who may evict it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// It is being read.
    Arriving,
    /// It is being read, and its sender has kept us waiting. Anyone may evict it.
    Stalled,
    /// It is being verified or stored, and is never evicted.
    InUse,
    /// It is kept only in case the endpoint has a new secret. It is evicted first.
    Aside,
}

/// One request's need for memory.
#[derive(Clone, Copy)]
pub struct Claim {
    /// From [`Budget::next_turn`], when the request arrived.
    pub id: u64,
    /// All that it will hold, with what it holds already.
    pub bytes: usize,
    /// Small requests have memory that large ones cannot take, and never wait for an upload.
    pub is_small: bool,
}

struct Held {
    /// Kept here, so that an eviction frees them before their own request next runs.
    pieces: Vec<Box<dyn Bytes>>,
    bytes: usize,
    stage: Stage,
    /// The turn in which it last grew, and the time.
    grown_in: u64,
    grown_at: i64,
}

impl Held {
    /// One that has begun to come may only be waiting for memory, and is sure to be dropped.
    fn is_abandoned(&self, now: i64) -> bool {
        self.pieces.is_empty() && now >= self.grown_at + ABANDONED_MS
    }
}

#[derive(Default)]
struct Ledger {
    bodies: BTreeMap<u64, Held>,
    /// The bytes of all but the exempt body.
    counted: usize,
    exempt: Option<u64>,
    suspicious_until: i64,
}

/// The memory for bodies that one isolate's requests share.
#[derive(Default)]
pub struct Budget {
    ledger: RefCell<Ledger>,
    turns: Cell<u64>,
}

impl Budget {
    /// Numbers events in order, since the clock stands still between awaits.
    pub fn next_turn(&self) -> u64 {
        self.turns.update(|turns| turns + 1);
        self.turns.get()
    }

    /// Grants the claim if it fits or can be made to. Otherwise its request must wait.
    pub(super) fn grant(&self, claim: Claim, now: i64) -> bool {
        let ledger = &mut *self.ledger.borrow_mut();
        let held = ledger.bodies.get(&claim.id).map_or(0, |body| body.bytes);
        let more = claim.bytes.saturating_sub(held);
        let limit = HELD_BODY_BYTES + if claim.is_small { SMALL_BODIES_BYTES } else { 0 };
        while ledger.exempt != Some(claim.id) {
            if more == 0 || ledger.counted + more <= limit {
                ledger.counted += more;
                break;
            } else if ledger.exempt.is_none() {
                ledger.exempt = Some(claim.id);
                ledger.counted -= held;
            } else if !ledger.evict_for(claim, now) {
                return false;
            }
        }
        let new = || Held {
            pieces: Vec::new(),
            bytes: 0,
            stage: Stage::Arriving,
            grown_in: 0,
            grown_at: 0,
        };
        let body = ledger.bodies.entry(claim.id).or_insert_with(new);
        body.bytes += more;
        (body.grown_in, body.grown_at) = (self.next_turn(), now);
        true
    }

    /// Whether this body has been granted memory, and has not been evicted since.
    pub(super) fn holds(&self, id: u64) -> bool {
        self.ledger.borrow().bodies.contains_key(&id)
    }

    pub(super) fn set_stage(&self, id: u64, stage: Stage) {
        self.ledger.borrow_mut().bodies.entry(id).and_modify(|body| body.stage = stage);
    }

    /// Lets any request that needs the memory have this body's.
    pub fn set_aside(&self, id: u64) {
        self.set_stage(id, Stage::Aside);
    }

    pub(super) fn append(&self, id: u64, piece: Box<dyn Bytes>) {
        self.ledger.borrow_mut().bodies.entry(id).and_modify(|body| body.pieces.push(piece));
    }

    /// Copies a body in whole.
    pub(super) fn read_all(&self, id: u64) -> Vec<u8> {
        match self.ledger.borrow().bodies.get(&id).map_or(&[][..], |body| &body.pieces) {
            [only] => only.read_all(),
            pieces => {
                let mut all = Vec::with_capacity(pieces.iter().map(|piece| piece.size()).sum());
                pieces.iter().for_each(|piece| all.extend(piece.read_all()));
                all
            }
        }
    }

    pub(super) fn release(&self, id: u64) {
        self.ledger.borrow_mut().remove(id);
    }
}

impl Ledger {
    /// Evicts the stalest body that must give way to this claim, if there is one.
    fn evict_for(&mut self, claim: Claim, now: i64) -> bool {
        let outranks_earlier = claim.is_small || now < self.suspicious_until;
        let gives_way = |id: u64, body: &Held| match body.stage {
            Stage::Aside | Stage::Stalled => id != claim.id,
            Stage::Arriving if body.is_abandoned(now) => id != claim.id,
            Stage::Arriving => outranks_earlier && id < claim.id,
            Stage::InUse => false,
        };
        let candidates = self.bodies.iter().filter(|(id, body)| gives_way(**id, body));
        let first = candidates.min_by_key(|(_, it)| (it.stage != Stage::Aside, it.grown_in));
        let Some((&id, body)) = first else { return false };
        if body.stage == Stage::Stalled {
            self.suspicious_until = now + SUSPICION_MS;
        }
        self.remove(id);
        true
    }

    fn remove(&mut self, id: u64) {
        let bytes = self.bodies.remove(&id).map_or(0, |body| body.bytes);
        if self.exempt.take_if(|exempt| *exempt == id).is_none() {
            self.counted -= bytes;
        }
    }
}
