//! Public keys that a provider publishes at a URL.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::RequestContext;
use crate::base::error::{Error, Result};
use crate::base::limits::{
    ATTEMPT_MS, KEY_SET_BYTES, KEY_SET_FRESH_MS, KEY_SET_STALE_MS, SECOND_MS, VERIFIERS,
};
use crate::base::runtime::within;
use crate::edge::EdgeRuntime;
use crate::model::public_url::public_url;
use crate::source::{Key, Source};

/// A signature that fails may be under a new key. Forgeries can cause one fetch this often.
const REFETCH_MS: i64 = SECOND_MS;
const POLL_MS: i64 = 100;

fn unfetched() -> Error {
    Error::unavailable("The provider's public keys could not be fetched")
}

#[derive(Clone)]
struct KeySet {
    keys: Vec<Key>,
    fetched_at: i64,
    tried_at: i64,
}

#[derive(Default)]
pub struct KeySets(RefCell<BTreeMap<String, KeySet>>);

impl<R: EdgeRuntime> RequestContext<'_, R> {
    /// With `doubted`, the cached keys have just failed a request: only later ones may refuse it.
    pub(super) async fn published_keys(
        &self,
        source: &Source,
        url: &str,
        doubted: bool,
    ) -> Result<Vec<Key>> {
        let asked_at = self.runtime.now();
        let sets = &self.edge.key_sets.0;
        let (known, now) = loop {
            let now = self.runtime.now();
            let known = sets.borrow().get(url).cloned();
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
                sets.borrow_mut().insert(url.into(), KeySet { tried_at: now, ..set.clone() });
                break (Some(set), now);
            } else if now - asked_at > ATTEMPT_MS {
                return Err(unfetched());
            }
            self.runtime.sleep(POLL_MS).await;
        };
        let vetted = public_url(url, *self.settings.allow_loopback.get()?)
            .map_err(|problem| Error::unavailable(format!("The provider's key URL {problem}")))?;
        let document =
            within(self.runtime, ATTEMPT_MS, self.runtime.get(vetted.as_str(), KEY_SET_BYTES))
                .await;
        let keys = source.keys_from_set(&document.flatten().unwrap_or_default());
        if keys.is_empty() {
            // Our failure to fetch is no reason for a 4xx, after which a provider may not retry.
            let usable = known.filter(|_| !doubted).map(|set| set.keys);
            return usable.ok_or_else(unfetched);
        }
        let mut sets = sets.borrow_mut();
        if sets.len() >= VERIFIERS {
            sets.pop_first();
        }
        sets.insert(url.into(), KeySet { keys: keys.clone(), fetched_at: now, tried_at: now });
        Ok(keys)
    }
}
