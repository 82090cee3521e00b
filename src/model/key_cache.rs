//! What an isolate or an object remembers of the keys that the registry has issued.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::rc::Rc;

use data_encoding::HEXLOWER;
use lru::LruCache;

use crate::base::digest::sha256;
use crate::base::error::{Code, Result};
use crate::base::limits::{CACHED_KEYS, KEY_FRESH_MS, SECOND_MS};
use crate::base::runtime::Runtime;
use crate::model::access::IssuedKey;

/// The least time between two questions about one key, should the first fail or go unanswered.
const ASK_EVERY_MS: i64 = SECOND_MS;
/// Requests cannot await each other, so those that need another's question look this often.
const POLL_MS: i64 = 10;
const CAPACITY: NonZeroUsize = NonZeroUsize::new(CACHED_KEYS).unwrap();

/// All that is stored of a key. A key is 256 random bits, so a slow hash would add nothing.
pub fn hash(key: &str) -> String {
    HEXLOWER.encode(&sha256(&[key.as_bytes()]))
}

/// What the registry said of a key: `None` if it has been deleted.
pub type Answer = Result<Option<Rc<IssuedKey>>>;

/// What a request is to do about a key.
enum Step {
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

/// The registry's latest answers, by hash. However a key is used, the registry is asked once
/// in [`KEY_FRESH_MS`], and never again once it is deleted.
pub struct KeyCache(RefCell<LruCache<String, Slot>>);

impl Default for KeyCache {
    fn default() -> Self {
        Self(LruCache::sparse(CAPACITY).into())
    }
}

impl KeyCache {
    /// The key that has this hash, and a time at which it had not been deleted. It calls `ask` if
    /// it has no fresh answer.
    pub async fn look_up(
        &self,
        runtime: &impl Runtime,
        hash: &str,
        ask: impl AsyncFnOnce() -> Answer,
    ) -> Result<(Rc<IssuedKey>, i64)> {
        let (answer, asked_at) = loop {
            let now = runtime.now();
            match self.next_step(hash, now) {
                Step::Use(answer, asked_at) => break (answer, asked_at),
                Step::Wait => runtime.sleep(POLL_MS).await,
                Step::Ask => {
                    let answer = ask().await;
                    self.note(hash, answer.clone(), now);
                    break (answer, now);
                }
            }
        };
        let deleted = || Code::Unauthorized.error("This key has been deleted.");
        Ok((answer?.ok_or_else(deleted)?, asked_at))
    }

    fn next_step(&self, hash: &str, now: i64) -> Step {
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
