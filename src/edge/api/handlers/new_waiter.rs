//! The body of a create, and every check on it that needs no stored state.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::base::error::{Error, Result};
use crate::base::input::{self, Texts};
use crate::base::limits::{
    CONTEXT_BYTES, IDEMPOTENCY_KEY_CHARS, LOOKBACK_MS, MATCH_PATHS, MATCH_VALUE_BYTES, NAME_CHARS,
    NUMBER_DIGITS, TAGS, TIMEOUT_DEFAULT_MS,
};
use crate::base::time::{parse_date, parse_duration};
use crate::event::{Json, Path};
#[cfg(not(target_arch = "wasm32"))]
use crate::model::api::schema;
use crate::model::checks;
use crate::model::messages::endpoint::{NewWaiter, RawJson, Timeout};
use crate::model::settings::Settings;
use crate::model::target::TargetRequest;

/// What to wait for, for how long, and whom to tell.
#[derive(Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WaiterRequest {
    /// Omit it and the waiter gets its own URL.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "Option<schema::Match>"))]
    r#match: Option<RawJson>,
    /// Checked after the match.
    filter: Option<String>,
    /// A duration or an ISO date: 24 hours by default, 90 days at most.
    timeout: Option<String>,
    /// Words to find it by, which its callbacks carry.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(extend("maxItems" = TAGS)))]
    tags: Option<Texts>,
    /// A create that repeats this key answers the waiter that the first one made.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(length(max = IDEMPOTENCY_KEY_CHARS)))]
    idempotency_key: Option<String>,
    /// A duration or an ISO date. Without it the key lasts as long as its waiter is kept.
    #[serde(rename = "idempotencyKeyTTL")]
    idempotency_key_ttl: Option<String>,
    /// Whom to call when it ends. The endpoint's `resume` by default.
    resume: Option<TargetRequest>,
    /// Any JSON up to 4 KiB, echoed in the callback.
    context: Option<RawJson>,
    /// Also take the earliest matching delivery stored this recently: 24 hours at most.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "Option<schema::Duration>"))]
    lookback: Option<String>,
}

impl WaiterRequest {
    /// The waiter to store.
    pub fn checked(self, settings: &Settings) -> Result<NewWaiter> {
        let expected = self.r#match.as_deref().map(expected).transpose()?.unwrap_or_default();
        self.filter.iter().try_for_each(|filter| checks::filter("filter", filter).map(drop))?;
        self.context
            .iter()
            .try_for_each(|it| checks::check_json_size("context", it, CONTEXT_BYTES))?;
        self.idempotency_key.iter().try_for_each(|key| {
            input::check_length("idempotencyKey", key, IDEMPOTENCY_KEY_CHARS)
        })?;
        let timeout = self.timeout.map(|text| deadline("timeout", &text)).transpose()?;
        Ok(NewWaiter {
            lookback_ms: self
                .lookback
                .map(|text| lookback_ms(&text, &expected))
                .transpose()?
                .filter(|ms| *ms > 0),
            expected,
            written_match: self.r#match,
            filter: self.filter,
            timeout: timeout.unwrap_or(Timeout::After(TIMEOUT_DEFAULT_MS)),
            tags: tags(self.tags.map(Texts::into_vec).unwrap_or_default())?,
            context: self.context,
            idempotency_key: self.idempotency_key,
            key_ttl: self
                .idempotency_key_ttl
                .map(|text| deadline("idempotencyKeyTTL", &text))
                .transpose()?,
            resume: self.resume.map(|target| target.vetted("resume", settings)).transpose()?,
        })
    }
}

/// Read from the JSON's own text, so that a 64-bit id keeps every digit.
fn expected(written: &RawValue) -> Result<BTreeMap<Path, String>> {
    let members = Json::parse(written.get()).ok().and_then(Json::members);
    let members =
        members.ok_or_else(|| Error::invalid("match", "must be an object of paths and values"))?;
    let members: Vec<_> = members.take(MATCH_PATHS + 1).collect();
    if !(1..=MATCH_PATHS).contains(&members.len()) {
        let problem = format!(
            "must have 1 to {MATCH_PATHS} paths. For a waiter with its own URL, leave it out"
        );
        return Err(Error::invalid("match", problem));
    }
    let mut expected = BTreeMap::new();
    for (name, value) in members {
        let invalid = |problem: String| Error::invalid("match", format!("{name:?}: {problem}"));
        let path = Path::parse(&name).map_err(|problem| invalid(problem.to_string()))?;
        let text = value.scalar().filter(|text| text.len() <= MATCH_VALUE_BYTES).ok_or_else(|| {
            invalid(format!(
                "the value must be a boolean, a number of up to {NUMBER_DIGITS} digits or a string \
                 of up to {MATCH_VALUE_BYTES} bytes"
            ))
        })?;
        if expected.insert(path, text.into_owned()).is_some() {
            return Err(invalid("this path is given twice".into()));
        }
    }
    Ok(expected)
}

fn deadline(field: &str, text: &str) -> Result<Timeout> {
    let timeout =
        parse_duration(text).map(Timeout::After).or_else(|| parse_date(text).map(Timeout::At));
    timeout.ok_or_else(|| {
        Error::invalid(
            field,
            "must be a duration such as 30m or 1h30m, or an ISO 8601 date with an offset",
        )
    })
}

fn lookback_ms(text: &str, expected: &BTreeMap<Path, String>) -> Result<i64> {
    match input::duration("lookback", text)? {
        _ if expected.is_empty() => Err(Error::invalid("lookback", "needs a match")),
        ms if ms > LOOKBACK_MS => Err(Error::invalid("lookback", "must be at most 24h")),
        ms => Ok(ms),
    }
}

fn tags(given: Vec<String>) -> Result<Vec<String>> {
    if given.len() > TAGS {
        return Err(Error::invalid("tags", format!("a waiter takes up to {TAGS}")));
    }
    let mut tags = Vec::new();
    for tag in given {
        input::check_length("tags", &tag, NAME_CHARS)?;
        if !tags.contains(&tag) {
            tags.push(tag);
        }
    }
    Ok(tags)
}
