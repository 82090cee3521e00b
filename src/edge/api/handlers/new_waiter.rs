//! The body of a create, and every check on it that needs no stored state.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::new_approval::ApprovalRequest;
use crate::base::error::{Error, Result};
use crate::base::input::{self, Texts};
use crate::base::limits::{
    CONTEXT_BYTES, IDEMPOTENCY_KEY_CHARS, LOOKBACK_MS, MATCH_PATHS, MATCH_VALUE_BYTES, NAME_CHARS,
    NUMBER_DIGITS, STREAM_EVENTS, TAGS, TIMEOUT_DEFAULT_MS,
};
use crate::base::time::{parse_date, parse_duration};
use crate::edge::api::lookup::delivery_of;
use crate::event::{Json, Path};
use crate::model::api::Approval;
#[cfg(not(target_arch = "wasm32"))]
use crate::model::api::{DeliveryId, schema};
use crate::model::checks;
use crate::model::ids::{ObjectName, RowRef};
use crate::model::messages::endpoint::{
    Lookback, NewWaiter, Pick, RawJson, Reach, StreamEnd, Timeout,
};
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
    /// Makes it a stream, which takes every match up to the first that passes this filter.
    until: Option<String>,
    /// Makes it a stream, which ends with this many events if `until` has not ended it.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(range(min = 1, max = STREAM_EVENTS)))]
    max_events: Option<i64>,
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
    /// A target that you mean to attach later. It is checked as `resume` is, and not attached.
    pub(super) check_resume: Option<TargetRequest>,
    /// Any JSON up to 4 KiB, echoed in the callback.
    context: Option<RawJson>,
    /// Also take a matching delivery stored this recently: 24 hours at most.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "Option<schema::Duration>"))]
    lookback: Option<String>,
    /// A lookback that starts just after this delivery, which is at most 24 hours old.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "Option<DeliveryId>"))]
    after: Option<String>,
    /// Which stored match `lookback` or `after` takes. The earliest by default.
    pick: Option<Pick>,
    /// On an `approval` endpoint, and required there: what the page at its `url` asks.
    approval: Option<ApprovalRequest>,
}

impl WaiterRequest {
    /// The waiter to store in this endpoint's object.
    pub fn checked(mut self, settings: &Settings, object: ObjectName) -> Result<NewWaiter> {
        let approval = self.approval()?;
        let expected = self.r#match.as_deref().map(expected).transpose()?.unwrap_or_default();
        self.filter.iter().try_for_each(|filter| checks::filter("filter", filter).map(drop))?;
        check_labels(self.context.as_deref(), self.idempotency_key.as_deref())?;
        let after = self.after.as_ref().filter(|_| self.lookback.is_none());
        let after = after.map(|id| delivery_of(settings, object, "after", id)).transpose()?;
        let (after_partition, after) = after.unzip();
        let lookback = self.lookback(after)?;
        let stream = self.stream()?;
        let timeout = self.timeout.map(|text| deadline("timeout", &text)).transpose()?;
        Ok(NewWaiter {
            lookback,
            after_partition: after_partition.filter(|it| *it > 0),
            began_at: None,
            stream,
            approval,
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

    fn stream(&self) -> Result<Option<StreamEnd>> {
        if self.until.is_none() && self.max_events.is_none() {
            return Ok(None);
        }
        self.until.iter().try_for_each(|until| checks::filter("until", until).map(drop))?;
        let max_events = self.max_events.unwrap_or(STREAM_EVENTS);
        if !(1..=STREAM_EVENTS).contains(&max_events) {
            return Err(Error::invalid("maxEvents", format!("must be from 1 to {STREAM_EVENTS}")));
        }
        if self.pick.is_some() {
            return Err(Error::invalid("pick", "a stream takes every stored match: leave it out"));
        }
        Ok(Some(StreamEnd { until: self.until.clone(), max_events }))
    }

    fn approval(&mut self) -> Result<Option<Approval>> {
        let Some(approval) = self.approval.take() else { return Ok(None) };
        let others = [
            ("match", self.r#match.is_some()),
            ("filter", self.filter.is_some()),
            ("lookback", self.lookback.is_some()),
            ("after", self.after.is_some()),
            ("until", self.until.is_some()),
            ("maxEvents", self.max_events.is_some()),
        ];
        match others.into_iter().find(|(_, is_given)| *is_given) {
            Some((field, _)) => {
                Err(Error::invalid(field, "an approval ends with its first answer: leave it out"))
            }
            None => approval.checked().map(Some),
        }
    }

    fn lookback(&self, after: Option<RowRef>) -> Result<Option<Lookback>> {
        let (field, reach) = match (&self.lookback, after) {
            (Some(_), _) if self.after.is_some() => {
                return Err(Error::invalid("after", "takes the place of lookback: give only one"));
            }
            (Some(text), _) => ("lookback", Reach::Back(lookback_ms(text)?)),
            (None, Some(delivery)) => ("after", Reach::After(delivery)),
            (None, None) if self.pick.is_some() => {
                return Err(Error::invalid("pick", "needs lookback or after"));
            }
            (None, None) => return Ok(None),
        };
        if self.r#match.is_none() {
            return Err(Error::invalid(field, "needs a match"));
        }
        let is_empty = matches!(reach, Reach::Back(0));
        Ok((!is_empty).then(|| Lookback { reach, pick: self.pick.unwrap_or_default() }))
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

fn lookback_ms(text: &str) -> Result<i64> {
    let ms = Some(input::duration("lookback", text)?).filter(|ms| *ms <= LOOKBACK_MS);
    ms.ok_or_else(|| Error::invalid("lookback", "must be at most 24h"))
}

/// Checks the sizes of what the caller knows a wait by.
pub fn check_labels(context: Option<&RawValue>, idempotency_key: Option<&str>) -> Result<()> {
    context.iter().try_for_each(|it| checks::check_json_size("context", it, CONTEXT_BYTES))?;
    let check_key = |key| input::check_length("idempotencyKey", key, IDEMPOTENCY_KEY_CHARS);
    idempotency_key.into_iter().try_for_each(check_key)
}

/// The tags that were given, each once.
pub fn tags(given: Vec<String>) -> Result<Vec<String>> {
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
