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

#[derive(Clone)]
struct KeySet {
    keys: Vec<Key>,
    fetched_at: i64,
    tried_at: i64,
}

/// The sets that were used most recently, by URL.
pub struct KeySets(RefCell<LruCache<String, KeySet>>);

impl Default for KeySets {
    fn default() -> Self {
        Self(LruCache::sparse(CAPACITY).into())
    }
}

/// The keys at `url`, from the cache while they are fresh.
///
/// With `doubted`, the cached keys have just failed a request: only later ones may refuse it.
pub async fn published_keys(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    KeySets(sets): &KeySets,
    source: &Source,
    url: &str,
    doubted: bool,
) -> Result<Vec<Key>> {
    let asked_at = cx.runtime.now();
    let (known, now) = loop {
        let now = cx.runtime.now();
        let known = sets.borrow_mut().get(url).cloned();
        let Some(set) = known.filter(|set| now - set.fetched_at < KEY_SET_STALE_MS) else {
            break (None, now);
        };
        let may_fetch = now - set.tried_at >= REFETCH_MS;
        let will_do = match doubted {
            true => set.fetched_at > asked_at,
            false => now - set.fetched_at < KEY_SET_FRESH_MS || !may_fetch,
        };
        if will_do {
            return Ok(set.keys);
        } else if may_fetch {
            sets.borrow_mut().put(url.into(), KeySet { tried_at: now, ..set.clone() });
            break (Some(set), now);
        } else if now - asked_at > ATTEMPT_MS {
            return Err(unfetched());
        }
        cx.runtime.sleep(POLL_MS).await;
    };
    let vetted = public_url(url, *cx.settings.allow_loopback.get()?)
        .map_err(|problem| Error::unavailable(format!("The provider's key URL {problem}")))?;
    let document =
        within(cx.runtime, ATTEMPT_MS, cx.runtime.get(vetted.as_str(), KEY_SET_BYTES)).await;
    let keys = source.keys_from_set(&document.flatten().unwrap_or_default());
    if keys.is_empty() {
        // Our failure to fetch is no reason for a 4xx, after which a provider may not retry.
        let usable = known.filter(|_| !doubted).map(|set| set.keys);
        return usable.ok_or_else(unfetched);
    }
    sets.borrow_mut()
        .put(url.into(), KeySet { keys: keys.clone(), fetched_at: now, tried_at: now });
    Ok(keys)
}
