//! Moving every endpoint to the current master key.
//!
//! The old key is deleted on this route's word, while any isolate or object may still have the old
//! settings. So each step names the key: the caller to the edge, the edge to each object and to the
//! registry, and one page to the next.

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::limits::ENDPOINTS_PER_REQUEST;
use crate::edge::api::paging::{AFTER, cursor, encode_cursor};
use crate::edge::api::query::{Parameter, Query};
use crate::edge::api::route::{Args, Reply};
use crate::edge::context::RequestContext;
use crate::edge::objects::{Addressee, ask, ask_registry, pooled};
use crate::edge::runtime::EdgeRuntime;
use crate::model::api::{Pagination, Resealed};
use crate::model::environment::misconfigured;
use crate::model::messages::endpoint::{Command, Resealing};
use crate::model::messages::registry::{self, Registration};
use crate::model::seal::{FINGERPRINT_CHARS, Fingerprints};

pub const KEY: Parameter = Parameter::text(
    "key",
    "The fingerprint of the new master key. The answer is 503 while the Worker has another.",
);

/// Every endpoint before `from` is sealed under `key`.
#[derive(Serialize, Deserialize)]
struct Progress {
    key: String,
    from: String,
}

pub async fn reseal(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let keys = &cx.settings.master_key.get()?.fingerprints;
    check_meant(keys, &args.query)?;
    let key = &keys.current;
    // Pages that another key or another release got through count for nothing.
    let progress = cursor(&args.query, &AFTER)?.and_then(|it| serde_json::from_value(it).ok());
    let from =
        progress.filter(|it: &Progress| it.key == *key).map(|it| it.from).unwrap_or_default();

    let count = ENDPOINTS_PER_REQUEST + 1;
    let list = registry::Command::ListToReseal { keys: keys.clone(), from, count };
    let mut entries: Vec<Registration> = ask_registry(cx, &list)
        .await
        .map_err(|error| unfinished("no endpoint was asked", &error))?;
    let after =
        |entry: &Registration| Progress { key: key.clone(), from: entry.declared_id.clone() };
    let next = entries.get(ENDPOINTS_PER_REQUEST).map(|entry| encode_cursor(&after(entry)));
    entries.truncate(ENDPOINTS_PER_REQUEST);
    let (mut resealed, mut emptied) = (0, Vec::new());
    let answers = pooled(entries.iter().map(|entry| reseal_one(cx, entry, key))).await;
    for (entry, answer) in entries.into_iter().zip(answers) {
        let Resealing { has_secrets, may_have_records } = answer?;
        resealed += usize::from(has_secrets);
        emptied.extend((!may_have_records).then_some(entry));
    }
    let done = next.is_none();
    let report = registry::Command::Resealed { keys: keys.clone(), emptied, is_last: done };
    ask_registry::<()>(cx, &report).await?;
    let pagination = Pagination { next: next.clone(), previous: None };
    let Fingerprints { current: key, previous: previous_key } = keys.clone();
    Ok(serde_json::to_vec(&Resealed { done, key, next, pagination, previous_key, resealed })?)
}

/// This isolate may itself be one that the new key has yet to reach.
fn check_meant(keys: &Fingerprints, query: &Query) -> Result<()> {
    let meant = query.parsed(&KEY, &format!("{FINGERPRINT_CHARS} hex digits"), |text| {
        let is_fingerprint =
            text.len() == FINGERPRINT_CHARS && text.bytes().all(|it| it.is_ascii_hexdigit());
        is_fingerprint.then(|| text.to_ascii_lowercase())
    })?;
    // Such an isolate cannot tell that there is no rotation from not having heard of it.
    if meant.is_none() && keys.previous.is_none() {
        let problem = "is not set here, and can take 5 minutes to reach every part of the Worker. \
                       Keep the old master key. To reseal without it, name the current one in `key`";
        return Err(misconfigured("HOOKWAIT_MASTER_KEY_PREVIOUS", problem));
    }
    if let Some(meant) = meant.filter(|meant| *meant != keys.current) {
        return Err(Error::unavailable(format!(
            "HOOKWAIT_MASTER_KEY has the fingerprint {} here, not {meant}. A new key can take 5 \
             minutes to reach every part of the Worker",
            keys.current
        )));
    }
    if keys.previous.as_ref() == Some(&keys.current) {
        let problem = "is the same as HOOKWAIT_MASTER_KEY_PREVIOUS. Set the new key, or wait for \
                       it to reach every part of the Worker";
        return Err(misconfigured("HOOKWAIT_MASTER_KEY", problem));
    }
    Ok(())
}

async fn reseal_one(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    entry: &Registration,
    key: &str,
) -> Result<Resealing> {
    let answer =
        ask(cx, &Addressee::listed(&entry.declared_id), Command::ResealUnder { key: key.into() })
            .await;
    answer.map_err(|error| unfinished(&format!("{} is not resealed", entry.declared_id), &error))
}

fn unfinished(what: &str, cause: &Error) -> Error {
    cause.code.error(format!("Keep the old master key: {what}. {cause}"))
}
