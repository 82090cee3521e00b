//! Who is calling, and what this isolate remembers of the keys that the registry has issued.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::rc::Rc;

use lru::LruCache;

use crate::base::error::Result;
use crate::base::limits::{CACHED_KEYS, KEY_FRESH_MS, SECOND_MS};
use crate::model::access::{Access, IssuedKey, Scope};
use crate::model::api::Role;

/// The least time between two questions about one key, should the first fail or go unanswered.
const ASK_EVERY_MS: i64 = SECOND_MS;
const CAPACITY: NonZeroUsize = NonZeroUsize::new(CACHED_KEYS).unwrap();

/// The holder of the key that a request bears.
pub enum Caller {
    /// Of `HOOKWAIT_API_KEY`.
    Operator,
    /// Of `HOOKWAIT_WAITER_KEY`.
    Run,
    /// Of a key that `POST /keys` made.
    Issued(Rc<IssuedKey>),
}

impl Caller {
    pub fn role(&self) -> Role {
        match self {
            Self::Operator => Role::Operator,
            Self::Run => Role::Run,
            Self::Issued(key) => key.role,
        }
    }

    /// `None` for the deployment's own keys.
    pub fn issued_key(&self) -> Option<&IssuedKey> {
        if let Self::Issued(key) = self { Some(key) } else { None }
    }

    /// What objects must hold it to, if anything.
    pub fn access(&self) -> Option<Access> {
        let IssuedKey { role, scope, .. } = self.issued_key()?;
        let is_read_only = *role != Role::Run;
        (is_read_only || *scope != Scope::All)
            .then(|| Access { scope: scope.clone(), is_read_only })
    }
}

/// What the registry said of a key: `None` if it has been deleted.
pub type Answer = Result<Option<Rc<IssuedKey>>>;

/// What a request is to do about a key.
pub enum Step {
    /// Go by this answer, which was asked for at this time.
    Use(Answer, i64),
    /// Ask the registry, and [`KeyCache::note`] its answer.
    Ask,
    /// Look again soon: another request is asking.
    Wait,
}

#[derive(Default)]
struct Slot {
    answer: Option<(Answer, i64)>,
    may_ask_at: i64,
}

/// The registry's latest answers, by hash. However a key is used, this isolate asks about it once
/// in [`KEY_FRESH_MS`], and never again once it is deleted.
pub struct KeyCache(RefCell<LruCache<String, Slot>>);

impl Default for KeyCache {
    fn default() -> Self {
        Self(LruCache::sparse(CAPACITY).into())
    }
}

impl KeyCache {
    pub fn next_step(&self, hash: &str, now: i64) -> Step {
        let mut slots = self.0.borrow_mut();
        let slot = slots.get_or_insert_mut(hash.to_owned(), Slot::default);
        let holds = |(answer, asked_at): &&(Answer, i64)| match answer {
            Ok(Some(_)) => now < asked_at + KEY_FRESH_MS,
            Ok(None) => true,
            Err(_) => now < slot.may_ask_at,
        };
        if let Some((answer, asked_at)) = slot.answer.as_ref().filter(holds) {
            return Step::Use(answer.clone(), *asked_at);
        }
        if now < slot.may_ask_at {
            return Step::Wait;
        }
        *slot = Slot { answer: None, may_ask_at: now + ASK_EVERY_MS };
        Step::Ask
    }

    /// Keeps an answer, unless the key is known to be deleted.
    pub fn note(&self, hash: &str, answer: Answer, asked_at: i64) {
        let mut slots = self.0.borrow_mut();
        let slot = slots.get_or_insert_mut(hash.to_owned(), Slot::default);
        if !matches!(slot.answer, Some((Ok(None), _))) {
            slot.answer = Some((answer, asked_at));
        }
    }
}
