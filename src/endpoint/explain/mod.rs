//! "Why is my run still waiting?" Each cause that is named has been seen in storage.

mod nearest;

use serde::Serialize;
use serde_json::{Value, json};

use super::state::Status;
use super::waiters::Waiter;
use super::{CallbackStatus, Tx, WaiterStatus};
use crate::base::error::Result;
use crate::base::limits::MINUTE_MS;
use crate::base::time::{format_date, format_duration};
use crate::event::shorten;
use crate::model::ids::RowRef;
use crate::source::Refusal;
use nearest::{Near, Search, Timing};

/// Deliveries shown, and the most that are named as causes.
const NEAREST: usize = 5;
/// A refusal this long before the waiter still shows a fault in the set-up.
const REFUSALS_BEFORE_MS: i64 = 10 * MINUTE_MS;

#[derive(Serialize)]
pub(super) struct Explanation {
    id: String,
    status: WaiterStatus,
    summary: String,
    causes: Vec<Finding>,
    nearest: Vec<Near>,
    searched: Value,
}

#[derive(Serialize)]
struct Finding {
    kind: &'static str,
    message: String,
    #[serde(flatten)]
    data: Value,
}

impl Finding {
    fn new(kind: &'static str, message: impl Into<String>, data: Value) -> Self {
        Self { kind, message: message.into(), data }
    }

    fn of(near: &Near, kind: &'static str, what: &str) -> Self {
        Self::new(
            kind,
            format!("Delivery {} {what}", near.delivery_id),
            json!({ "deliveryId": near.delivery_id }),
        )
    }
}

impl Tx<'_> {
    pub(super) fn explain(&mut self, id: &RowRef) -> Result<Explanation> {
        let waiter = self.current_waiter(id)?;
        let mut causes = Vec::new();
        let mut search = Search::nothing();
        if waiter.status != WaiterStatus::Resumed {
            search = self.search(&waiter)?;
            causes.extend(self.endpoint_causes(&waiter)?);
            causes.extend(
                search.nearest.iter().take(NEAREST).flat_map(|near| missed_match(&waiter, near)),
            );
            let refusals = self.refusal_causes(&waiter)?;
            // A delivery that nearly matched says more than a refused request, which may be junk.
            if search.best_in_time().is_some_and(Near::is_close) {
                causes.extend(near_misses(&search).into_iter().chain(refusals));
            } else {
                causes.extend(refusals.into_iter().chain(near_misses(&search)));
            }
        }
        causes.extend(self.callback_causes(&waiter)?);
        search.nearest.truncate(NEAREST);
        Ok(Explanation {
            id: self.waiter_id(&waiter)?,
            status: waiter.status,
            summary: summary(&waiter, causes.first()),
            causes,
            nearest: search.nearest,
            searched: json!({ "deliveries": search.searched, "complete": search.is_complete }),
        })
    }

    fn endpoint_causes(&self, waiter: &Waiter) -> Result<Vec<Finding>> {
        let config = self.config();
        let mut causes = Vec::new();
        if waiter.status != WaiterStatus::Waiting || !config.exists() {
            return Ok(causes);
        }
        if config.status == Status::Inactive {
            let message = "The endpoint is disabled, so it takes no deliveries. Enable it.";
            causes.push(Finding::new("endpoint_disabled", message, json!({})));
        }
        if config.secrets.is_empty() && self.state.setup.source()?.needs_secret() {
            let message = "The endpoint has no secret, so no delivery can be verified. Set it.";
            causes.push(Finding::new("no_secret", message, json!({})));
        }
        Ok(causes)
    }

    fn refusal_causes(&mut self, waiter: &Waiter) -> Result<Vec<Finding>> {
        let period = waiter.created_at - REFUSALS_BEFORE_MS..=waiter.settled_at.unwrap_or(self.now);
        let causes = self.refusals_during(period)?.into_iter().map(|refused| {
            let advice = Refusal::from_code(&refused.reason).map_or("", Refusal::message);
            let last_at = format_date(refused.last_at);
            let requests = if refused.count == 1 { "request" } else { "requests" };
            let message = format!(
                "The endpoint refused {} {requests} ({}), the last at {last_at}. {advice}",
                refused.count, refused.reason
            );
            let data =
                json!({ "reason": refused.reason, "count": refused.count, "lastAt": last_at });
            Finding::new("refused", message.trim_end(), data)
        });
        Ok(causes.collect())
    }

    fn callback_causes(&self, waiter: &Waiter) -> Result<Vec<Finding>> {
        let causes = self.callbacks(&waiter.callbacks())?.into_iter().filter_map(|callback| {
            let next = match callback.status {
                CallbackStatus::Accepted => return None,
                CallbackStatus::Pending => {
                    format!("It is tried again at {}.", format_date(callback.due_at))
                }
                CallbackStatus::Failed => {
                    "It was given up: redeliver it once the cause is mended.".into()
                }
            };
            let (destination, attempts, error) =
                (callback.destination, callback.attempts, callback.round.last_error?);
            let message = format!(
                "The callback to {destination} failed on attempt {attempts}: {error}. {next}"
            );
            let data =
                json!({ "destination": destination, "attempts": attempts, "lastError": error });
            Some(Finding::new("callback_failing", message, data))
        });
        Ok(causes.collect())
    }
}

/// A delivery that has everything the waiter wants, and why it did not count.
fn missed_match(waiter: &Waiter, near: &Near) -> Vec<Finding> {
    if !near.is_match() {
        return Vec::new();
    }
    let mut causes = Vec::new();
    match near.timing {
        Timing::Before => {
            let early = format_duration((waiter.created_at - near.arrived_at).max(1));
            let what = format!(
                "matches, but came {early} before the waiter. Create the waiter before the call \
                 that causes the webhook, or give it a lookback."
            );
            causes.push(Finding::of(near, "arrived_before_waiter", &what));
        }
        Timing::After => {
            causes.push(Finding::of(
                near,
                "arrived_after_waiter",
                "matches, but came after the waiter had ended.",
            ));
        }
        Timing::AtAnotherUrl => {
            let what =
                "matches, but came to another waiter's own URL, which resumes only that waiter.";
            causes.push(Finding::of(near, "wrong_url", what));
        }
        Timing::During => {}
    }
    if near.was_sent_again {
        let what = "was sent again after the waiter was created. That copy would have matched, but \
                    was dropped as a duplicate.";
        causes.push(Finding::of(near, "duplicate_dropped", what));
    }
    causes
}

/// What kept the best of the deliveries that came in time from matching.
fn near_misses(search: &Search) -> Vec<Finding> {
    let Some(near) = search.best_in_time() else {
        let is_unexplained = search.is_complete && !search.nearest.iter().any(Near::is_match);
        let message = "No delivery has reached this waiter's URL since it was created. Check that \
                       the provider has the URL and sends this kind of event.";
        return is_unexplained
            .then(|| Finding::new("no_deliveries", message, json!({})))
            .into_iter()
            .collect();
    };
    let paths = near.paths.iter().filter(|path| !path.matches).map(|path| match &path.actual {
        None => Finding::of(
            near,
            "path_missing",
            &format!("has no {}; the waiter expects {:?}.", path.path, shorten(&path.expected)),
        ),
        Some(actual) => {
            let what = format!(
                "has {} = {actual:?}; the waiter expects {:?}.",
                path.path,
                shorten(&path.expected)
            );
            Finding::of(near, "value_mismatch", &what)
        }
    });
    let filter = near.filter.iter().map(|miss| {
        Finding::of(near, "filter_failed", &format!("failed the filter: {}.", miss.words))
    });
    paths.chain(filter).collect()
}

fn summary(waiter: &Waiter, first_cause: Option<&Finding>) -> String {
    let ended_at = format_date(waiter.settled_at.unwrap_or(waiter.expires_at));
    let state = match waiter.status {
        WaiterStatus::Waiting => format!("Still waiting, until {ended_at}."),
        WaiterStatus::TimedOut => format!("Timed out at {ended_at}."),
        WaiterStatus::Cancelled => format!("Cancelled at {ended_at}."),
        WaiterStatus::Resumed => {
            format!(
                "Resumed at {ended_at} by delivery {}.",
                waiter.delivery_id.as_deref().unwrap_or_default()
            )
        }
    };
    first_cause.map_or_else(|| state.clone(), |cause| format!("{state} {}", cause.message))
}
