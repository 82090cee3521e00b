//! The edge's cache of each endpoint's verifier.
//!
//! The cache never has the last word. A request that passes is stored only if the object still has
//! the same version, and one that fails is refused only once a refresh that started later has
//! confirmed that version. Refreshes are a second apart, so a flood of forgeries costs the object
//! one request a second, and a genuine event under a new secret waits a second at most.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::rc::Rc;

use lru::LruCache;

use super::key_sets::UnknownKeys;
use crate::base::digest::constant_time_eq;
use crate::base::error::{Error, Result};
use crate::base::limits::{VERIFIER_REFRESH_MS, VERIFIERS};
use crate::edge::context::RequestContext;
use crate::edge::objects::{Addressee, ask};
use crate::edge::runtime::EdgeRuntime;
use crate::model::ids::{ObjectName, RowRef};
use crate::model::messages::endpoint::{ActiveVerifier, Command, VerifierState};
use crate::model::partition::Partitioning;
use crate::source::{Key, Refusal, Source};

/// Requests cannot await each other, so those that need another's refresh look this often.
const POLL_MS: i64 = 10;
const CAPACITY: NonZeroUsize = NonZeroUsize::new(VERIFIERS).unwrap();

/// One version of what an endpoint's requests are checked against.
pub struct Verifier {
    pub version: i64,
    active: Option<Active>,
}

/// The source and keys of an endpoint that takes deliveries.
pub struct Active {
    pub source: Source,
    keys: Vec<Key>,
    /// When each key expires, if it is for the edge to see to that.
    keys_until: Vec<Option<i64>>,
    pub partitioning: Option<Partitioning>,
    pub unknown_keys: UnknownKeys,
    pub url_nonce: Vec<u8>,
    first_waiter: i64,
}

impl Active {
    fn new(state: ActiveVerifier) -> Result<Self> {
        let source = Source::parse(&state.source).map_err(Error::unavailable)?;
        let until = state.secrets_until.into_iter().chain(std::iter::repeat(None));
        // One that is left from before a change of source may be of no use to this one.
        let usable = |(secret, until): (&String, _)| Some((source.key(secret).ok()?, until));
        let (keys, keys_until) = state.secrets.iter().zip(until).filter_map(usable).unzip();
        let ActiveVerifier { partition: partitioning, url_nonce, first_waiter, .. } = state;
        let unknown_keys = UnknownKeys::default();
        Ok(Self { source, keys, keys_until, partitioning, unknown_keys, url_nonce, first_waiter })
    }

    /// The keys that have not expired.
    pub fn keys_at(&self, now: i64) -> Cow<'_, [Key]> {
        let is_live = |until: &Option<i64>| until.is_none_or(|until| until > now);
        if self.keys_until.iter().all(is_live) {
            return Cow::Borrowed(&self.keys);
        }
        let keys = self.keys.iter().zip(&self.keys_until).filter(|(_, until)| is_live(until));
        keys.map(|(key, _)| key.clone()).collect()
    }
}

impl Verifier {
    fn new(state: VerifierState) -> Result<Self> {
        Ok(Self { version: state.version, active: state.active.map(Active::new).transpose()? })
    }

    /// `None` if this URL leads nowhere. A waiter's own is checked in full by the object.
    pub fn at(&self, partition: u8, url: &RowRef) -> Option<&Active> {
        self.active.as_ref().filter(|active| match url.seq {
            0 => !active.source.own_urls_only() && constant_time_eq(&url.nonce, &active.url_nonce),
            _ if partition > 0 => {
                active.partitioning.as_ref().is_some_and(|it| partition <= it.last())
            }
            waiter => waiter >= active.first_waiter,
        })
    }
}

/// One endpoint's cached verifier, and the state of its refreshes.
#[derive(Default)]
pub struct Slot {
    verifier: Option<Rc<Verifier>>,
    /// Failures against `verifier` that the object has yet to hear of.
    refused: BTreeMap<String, i64>,
    /// Refreshes are numbered, since the clock stands still between awaits.
    started: u64,
    finished: u64,
    failure: Option<Error>,
    next_refresh_at: i64,
}

pub type SharedSlot = Rc<RefCell<Slot>>;

impl Slot {
    /// Notes a refusal, for the next refresh to report.
    pub fn count_refusal(&mut self, against: &Verifier, refusal: Refusal) {
        if self.verifier.as_ref().is_some_and(|current| current.version == against.version) {
            *self.refused.entry(refusal.code().to_owned()).or_default() += 1;
        }
    }

    fn start_refresh(&mut self, now: i64) -> (u64, Command) {
        self.started += 1;
        self.next_refresh_at = now + VERIFIER_REFRESH_MS;
        let version = self.verifier.as_ref().map_or(-1, |verifier| verifier.version);
        (self.started, Command::Verifier { version, refused: std::mem::take(&mut self.refused) })
    }

    fn finish_refresh(&mut self, number: u64, answer: Result<Verifier>) {
        if number < self.finished {
            return;
        }
        self.finished = number;
        self.failure = answer.as_ref().err().cloned();
        let is_news =
            |new: &Verifier| self.verifier.as_ref().is_none_or(|old| old.version != new.version);
        if let Some(verifier) = answer.ok().filter(is_news) {
            self.verifier = Some(Rc::new(verifier));
            self.refused.clear();
            // Only an operator can cause news, so it need not count against the rate.
            self.next_refresh_at = 0;
        }
    }

    /// What refresh `number`, or a later one, came to.
    fn result_of(&self, number: u64) -> Option<Result<Rc<Verifier>>> {
        let result = self.failure.clone().map(Err).or_else(|| self.verifier.clone().map(Ok));
        result.filter(|_| self.finished >= number)
    }
}

/// The slots of the endpoints that had a request most recently.
pub struct Verifiers(RefCell<LruCache<ObjectName, SharedSlot>>);

impl Default for Verifiers {
    fn default() -> Self {
        Self(LruCache::sparse(CAPACITY).into())
    }
}

impl Verifiers {
    /// An endpoint's slot, which is empty if it is new.
    pub fn slot(&self, object: ObjectName) -> SharedSlot {
        Rc::clone(self.0.borrow_mut().get_or_insert(object, SharedSlot::default))
    }
}

/// Any verifier will do to start with.
pub async fn cached_verifier(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    object: ObjectName,
    slot: &SharedSlot,
) -> Result<Rc<Verifier>> {
    let (cached, finished) = (slot.borrow().verifier.clone(), slot.borrow().finished);
    match cached {
        Some(verifier) => Ok(verifier),
        None => await_refresh(cx, object, slot, finished + 1).await,
    }
}

/// A verifier that was asked for after this call.
pub async fn fresh_verifier(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    object: ObjectName,
    slot: &SharedSlot,
) -> Result<Rc<Verifier>> {
    let next = slot.borrow().started + 1;
    await_refresh(cx, object, slot, next).await
}

async fn await_refresh(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    object: ObjectName,
    slot: &SharedSlot,
    number: u64,
) -> Result<Rc<Verifier>> {
    loop {
        if let Some(result) = slot.borrow().result_of(number) {
            return result;
        }
        let now = cx.runtime.now();
        let (started, wait_ms) = (slot.borrow().started, slot.borrow().next_refresh_at - now);
        if wait_ms <= 0 {
            // Also when the request that started the last one has been cancelled.
            let (number, command) = slot.borrow_mut().start_refresh(now);
            let answer = ask(cx, &Addressee::object(object), command).await;
            slot.borrow_mut().finish_refresh(number, answer.and_then(Verifier::new));
        } else {
            cx.runtime.sleep(if started >= number { POLL_MS } else { wait_ms }).await;
        }
    }
}
