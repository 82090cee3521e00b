//! Public keys that a provider publishes at a URL.

use std::cell::RefCell;
use std::num::NonZeroUsize;

use lru::LruCache;

use crate::base::error::{Error, Result};
use crate::base::limits::{
    ATTEMPT_MS, KEY_SET_BYTES, KEY_SET_FRESH_MS, KEY_SET_STALE_MS, SECOND_MS, VERIFIERS,
};
use crate::base::runtime::within;
use crate::edge::context::RequestContext;
use crate::edge::runtime::EdgeRuntime;
use crate::model::public_url::public_url;
use crate::source::{Key, Source};

/// A signature that fails may be under a new key. Forgeries can cause one fetch this often.
const REFETCH_MS: i64 = SECOND_MS;
const POLL_MS: i64 = 100;
const CAPACITY: NonZeroUsize = NonZeroUsize::new(VERIFIERS).unwrap();

fn unfetched() -> Error {
    Error::unavailable("The provider's public keys could not be fetched")
}

/// What is known of one URL, which may be only that it was tried.
#[derive(Clone, Default)]
struct KeySet {
    keys: Vec<Key>,
    fetched_at: i64,
    tried_at: i64,
    failed_at: i64,
}

/// The sets that were used most recently, by URL.
pub struct KeySets(RefCell<LruCache<String, KeySet>>);

impl Default for KeySets {
    fn default() -> Self {
        Self(LruCache::sparse(CAPACITY).into())
    }
}

impl KeySets {
    fn update<T>(&self, url: &str, change: impl FnOnce(&mut KeySet) -> T) -> T {
        change(self.0.borrow_mut().get_or_insert_mut(url.into(), KeySet::default))
    }
}

/// The keys at `url`, from the cache while they are fresh.
///
/// With `doubted`, the cached keys have just failed a request: only later ones may refuse it.
/// Requests that need a fetch share one, whether it succeeds or fails.
pub async fn published_keys(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    sets: &KeySets,
    source: &Source,
    url: &str,
    doubted: bool,
) -> Result<Vec<Key>> {
    let asked_at = cx.runtime.now();
    let (fallback, now) = loop {
        let now = cx.runtime.now();
        let set = sets.update(url, |set| set.clone());
        let is_usable = !set.keys.is_empty() && now - set.fetched_at < KEY_SET_STALE_MS;
        let may_fetch = now - set.tried_at >= REFETCH_MS;
        let will_do = match doubted {
            true => set.fetched_at > asked_at,
            false => now - set.fetched_at < KEY_SET_FRESH_MS || !may_fetch,
        };
        if is_usable && will_do {
            return Ok(set.keys);
        } else if set.failed_at > asked_at || now - asked_at > ATTEMPT_MS {
            return Err(unfetched());
        } else if may_fetch {
            break (Some(set.keys).filter(|_| is_usable && !doubted), now);
        }
        cx.runtime.sleep(POLL_MS).await;
    };
    let vetted = public_url(url, *cx.settings.allow_loopback.get()?)
        .map_err(|problem| Error::unavailable(format!("The provider's key URL {problem}")))?;
    sets.update(url, |set| set.tried_at = now);
    let document =
        within(cx.runtime, ATTEMPT_MS, cx.runtime.get(vetted.as_str(), KEY_SET_BYTES)).await;
    let keys = source.keys_from_set(&document.flatten().unwrap_or_default());
    if keys.is_empty() {
        sets.update(url, |set| set.failed_at = cx.runtime.now());
        // Our failure to fetch is no reason for a 4xx, after which a provider may not retry.
        return fallback.ok_or_else(unfetched);
    }
    sets.update(url, |set| (set.keys, set.fetched_at) = (keys.clone(), now));
    Ok(keys)
}
