//! From a bearer key to its holder.
//!
//! The deployment's own keys are compared with its settings. An issued key carries a MAC, so the
//! registry is never asked about one that was made up.

use std::rc::Rc;

use crate::base::digest::{constant_time_eq, sha256};
use crate::base::error::{Code, Result};
use crate::base::limits::KEY_TRUSTED_MS;
use crate::base::sql::FAR;
use crate::edge::callers::Caller;
use crate::edge::context::RequestContext;
use crate::edge::objects::ask_registry;
use crate::edge::runtime::EdgeRuntime;
use crate::model::access::IssuedKey;
use crate::model::ids::Kind;
use crate::model::key_cache::hash;
use crate::model::messages::registry::Command;
use crate::model::rotating::Rotating;

/// The key in the request's `Authorization` header.
pub fn bearer<'a>(cx: &RequestContext<'a, impl EdgeRuntime>) -> Option<&'a str> {
    let (scheme, key) = cx.request.headers.get("authorization")?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| key.trim())
}

/// The holder of the key that the request bears.
pub async fn identify(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    key: Option<&str>,
) -> Result<Caller> {
    let api_key = cx.settings.api_key.get()?;
    let Some(key) = key else {
        return Err(Code::Unauthorized.error("Send the API key as `Authorization: Bearer <key>`."));
    };
    // Hashed first, so that the time taken does not tell a key's length.
    let given = sha256(&[key.as_bytes()]);
    let opens = |keys: &Rotating<String>| {
        keys.both().any(|key| constant_time_eq(&sha256(&[key.as_bytes()]), &given))
    };
    if opens(api_key) {
        Ok(Caller::Operator)
    } else if cx.settings.waiter_key.get()?.as_ref().is_some_and(opens) {
        Ok(Caller::Run)
    } else if key.starts_with(Kind::Key.prefix()) && cx.settings.id_key.get()?.has_minted_key(key) {
        Ok(Caller::Issued(Box::pin(look_up(cx, &hash(key))).await?.0))
    } else {
        Err(Code::Unauthorized.error("This is not the API key."))
    }
}

/// For a request that goes on for long: fails if its key has been deleted since it began, or else
/// says for how many milliseconds it may go on before it asks again.
pub async fn confirm(cx: &RequestContext<'_, impl EdgeRuntime>) -> Result<i64> {
    let Some(key) = cx.issued_key() else { return Ok(FAR) };
    let (_, asked_at) = Box::pin(look_up(cx, &key.hash)).await?;
    Ok((asked_at + KEY_TRUSTED_MS - cx.runtime.now()).max(0))
}

/// The key that has this hash, and a time at which it had not been deleted.
async fn look_up(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    hash: &str,
) -> Result<(Rc<IssuedKey>, i64)> {
    let ask = async || ask_registry(cx, &Command::FindKey(hash.to_owned())).await;
    cx.keys.look_up(cx.runtime, hash, ask).await
}
