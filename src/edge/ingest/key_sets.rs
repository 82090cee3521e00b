//! Public keys and certificates that a provider publishes: fetched, and kept for the next request.

use std::cell::{Cell, RefCell};
use std::num::NonZeroUsize;
use std::rc::Rc;

use lru::LruCache;

use crate::base::error::{Error, Result};
use crate::base::http::Headers;
use crate::base::limits::{
    ATTEMPT_MS, KEY_SET_BYTES, KEY_SET_FRESH_MS, KEY_SET_STALE_MS, SECOND_MS, VERIFIERS,
};
use crate::base::runtime::within;
use crate::edge::context::RequestContext;
use crate::edge::runtime::EdgeRuntime;
use crate::model::public_url::public_url;
use crate::source::{Key, KeyRequest, Refusal, Verified, keys_in};

/// A request may be under a key that we have not seen. Forgeries can cause one fetch this often.
const REFETCH_MS: i64 = SECOND_MS;
const POLL_MS: i64 = 100;
const CAPACITY: NonZeroUsize = NonZeroUsize::new(VERIFIERS).unwrap();

type Verification = std::result::Result<Verified, Refusal>;

/// Our failure to fetch is no reason for a 4xx, after which a provider may not retry.
fn unfetched() -> Error {
    Error::unavailable("The provider's public keys could not be fetched")
}

/// What is known of one fetch, which may be only that it was tried.
#[derive(Clone, Default)]
struct KeySet {
    keys: Option<Rc<[Key]>>,
    fetched_at: i64,
    tried_at: i64,
    failed_at: i64,
}

/// A fetch's URL, headers and body: one account's bad credentials must not fail another's fetch.
type Name = (String, Headers, Option<String>);

/// The answers that were used most recently.
pub struct KeySets(RefCell<LruCache<Name, KeySet>>);

impl Default for KeySets {
    fn default() -> Self {
        Self(LruCache::sparse(CAPACITY).into())
    }
}

/// When one endpoint's requests last had a key fetched that only they had named. They can name any
/// number of keys, so a limit for each key would be none.
#[derive(Default)]
pub struct UnknownKeys(Cell<i64>);

impl KeySets {
    /// What `verify` makes of a request, given the keys that it wants.
    pub async fn verify(
        &self,
        cx: &RequestContext<'_, impl EdgeRuntime>,
        wanted: &KeyRequest,
        unknown: &UnknownKeys,
        verify: impl Fn(&[Key]) -> Verification,
    ) -> Result<Verification> {
        let with = |keys: &[Key]| {
            let fits = |key: &&Key| key.may_be(wanted.key_id.as_deref());
            match keys.iter().filter(fits).cloned().collect::<Vec<_>>() {
                keys if keys.is_empty() => Err(Refusal::SignatureMismatch),
                keys => verify(&keys),
            }
        };
        let keys = self.keys(cx, wanted, unknown, false).await?;
        let has_named_key =
            keys.iter().any(|it| it.id().is_some() && it.id() == wanted.key_id.as_deref());
        match with(&keys) {
            Err(Refusal::SignatureMismatch) if wanted.is_for_set && !has_named_key => {}
            verification => return Ok(verification),
        }
        Ok(with(&self.keys(cx, wanted, unknown, true).await?))
    }

    /// The keys, from the cache while they are fresh.
    ///
    /// With `doubted`, the cached keys have just failed a request: only later ones may refuse it.
    /// Requests that need a fetch share one, whether it succeeds or fails.
    async fn keys(
        &self,
        cx: &RequestContext<'_, impl EdgeRuntime>,
        wanted: &KeyRequest,
        unknown: &UnknownKeys,
        doubted: bool,
    ) -> Result<Rc<[Key]>> {
        let name = (wanted.url.clone(), wanted.headers.clone(), wanted.body.clone());
        let asked_at = cx.runtime.now();
        let (set, now) = loop {
            let now = cx.runtime.now();
            let mut set = self.0.borrow_mut().get(&name).cloned().unwrap_or_default();
            set.keys.take_if(|_| now - set.fetched_at >= KEY_SET_STALE_MS);
            let may_fetch = now - set.tried_at >= REFETCH_MS;
            let will_do = match doubted {
                true => set.fetched_at > asked_at,
                false => now - set.fetched_at < KEY_SET_FRESH_MS || !may_fetch,
            };
            if let Some(keys) = set.keys.clone().filter(|_| will_do) {
                return Ok(keys);
            } else if set.failed_at > asked_at || now - asked_at > ATTEMPT_MS {
                return Err(unfetched());
            } else if may_fetch {
                break (set, now);
            }
            cx.runtime.sleep(POLL_MS).await;
        };
        if !wanted.is_for_set && set.keys.is_none() {
            if now - unknown.0.get() < REFETCH_MS {
                return Err(unfetched());
            }
            unknown.0.set(now);
        }
        self.update(&name, |set| set.tried_at = now);
        let document = fetch(cx, &wanted.url, &wanted.headers, wanted.body.as_deref()).await?;
        let Some(keys) = document.and_then(|it| keys_in(&it, now)).map(Rc::<[Key]>::from) else {
            self.update(&name, |set| set.failed_at = cx.runtime.now());
            return set.keys.filter(|_| !doubted).ok_or_else(unfetched);
        };
        self.update(&name, |set| (set.keys, set.fetched_at) = (Some(Rc::clone(&keys)), now));
        Ok(keys)
    }

    fn update(&self, name: &Name, change: impl FnOnce(&mut KeySet)) {
        change(self.0.borrow_mut().get_or_insert_mut(name.clone(), KeySet::default));
    }
}

/// Confirms a subscription, at a URL that the provider has signed.
pub async fn confirm(cx: &RequestContext<'_, impl EdgeRuntime>, url: &str) -> Result<()> {
    let failed = || Error::unavailable("The subscription could not be confirmed with the provider");
    fetch(cx, url, &Headers::new(), None).await?.map(drop).ok_or_else(failed)
}

async fn fetch(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    url: &str,
    headers: &Headers,
    body: Option<&str>,
) -> Result<Option<Vec<u8>>> {
    let url = public_url(url, *cx.settings.allow_loopback.get()?)
        .map_err(|problem| Error::unavailable(format!("The provider's URL {problem}")))?;
    let fetching = cx.runtime.fetch(url.as_str(), headers, body, KEY_SET_BYTES);
    Ok(within(cx.runtime, ATTEMPT_MS, fetching).await.flatten())
}
